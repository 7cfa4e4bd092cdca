// Command apps consumes a topic with one of three Go clients. ../README.md has its arguments.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
)

type app struct {
	brokers                      []string
	group, topic, mode, instance string
	pause                        time.Duration
}

var libraries = map[string]func(app, context.Context) error{
	"franz-go": app.runFranz,
	"sarama":   app.runSarama,
	"kafka-go": app.runKafkaGo,
}

func main() {
	args := map[string]string{}
	for _, word := range os.Args[1:] {
		key, value, _ := strings.Cut(word, "=")
		args[key] = value
	}
	pause, err := time.ParseDuration(args["pause-ms"] + "ms")
	if err != nil {
		log.Fatal(err)
	}
	run, known := libraries[args["library"]]
	if !known {
		log.Fatalf("no library %q", args["library"])
	}
	a := app{strings.Split(args["bootstrap"], ","), args["group"], args["topic"], args["mode"], args["instance"], pause}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	if err := run(a, ctx); err != nil {
		log.Fatal(err)
	}
}

func (a app) handle(partition int32, offset int64) {
	fmt.Println(partition, offset)
	time.Sleep(a.pause)
}
