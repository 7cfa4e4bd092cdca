// Kadmlag prints the lag of groups with kadm.Lag and as little else as it can:
// the benchmark's baseline for a program that one would write for oneself.
//
//	kadmlag HOST:PORT [GROUP...]
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	if err := printLag(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func printLag(args []string) error {
	if len(args) == 0 {
		return errors.New("usage: kadmlag HOST:PORT [GROUP...]")
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(args[0]))
	if err != nil {
		return err
	}
	defer client.Close()
	lags, err := kadm.NewClient(client).Lag(context.Background(), args[1:]...)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	fmt.Fprintln(out, "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID")
	for _, group := range lags.Sorted() {
		for _, p := range group.Lag.Sorted() {
			owner := "-"
			if p.Member != nil {
				owner = p.Member.MemberID
			}
			fmt.Fprintln(out, group.Group, p.Topic, p.Partition, p.Commit.At, p.End.Offset, p.Lag, owner)
		}
	}
	return errors.Join(lags.Error(), out.Flush())
}
