// Kadmreset moves every commit of every group to one offset with a plain kadm loop. It neither
// checks, backs up nor verifies. It is the benchmark's baseline for the least that a reset can do.
//
//	kadmreset HOST:PORT OFFSET
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	if err := resetAll(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func resetAll(ctx context.Context, args []string) error {
	if len(args) != 2 {
		return errors.New("usage: kadmreset HOST:PORT OFFSET")
	}
	offset, err := strconv.ParseInt(args[1], 10, 64)
	if err != nil {
		return err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(args[0]))
	if err != nil {
		return err
	}
	defer client.Close()
	admin := kadm.NewClient(client)
	groups, err := admin.ListGroups(ctx)
	if err != nil {
		return err
	}
	commits := admin.FetchManyOffsets(ctx, groups.Groups()...)
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	fmt.Fprintln(out, "GROUP TOPIC PARTITION NEW-OFFSET")
	for _, group := range groups.Groups() {
		var offsets kadm.Offsets
		commits[group].Fetched.Each(func(old kadm.OffsetResponse) {
			offsets.AddOffset(old.Topic, old.Partition, offset, -1)
			fmt.Fprintln(out, group, old.Topic, old.Partition, offset)
		})
		if err := admin.CommitAllOffsets(ctx, group, offsets); err != nil {
			return err
		}
	}
	return errors.Join(commits.Error(), out.Flush())
}
