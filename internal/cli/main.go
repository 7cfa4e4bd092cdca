package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"
)

// timeAfterSignal is how long the command has to leave a held group, end the record and report.
const timeAfterSignal = 3 * time.Second

// Main runs the command as this process, and returns the exit code.
func Main() int {
	// A closed pipe must not kill a command that has yet to say how to undo its change.
	signal.Ignore(syscall.SIGPIPE)

	streams := Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Getenv: os.Getenv}
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		defer runtime.KeepAlive(tuneCollector())
	}

	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	code := make(chan int, 1)
	go func() { code <- Run(ctx, os.Args, streams) }()
	select {
	case c := <-code:
		return c
	case <-ctx.Done():
	}

	// A second signal kills at once, and output that nobody reads is not waited for.
	// A terminal that closes sends SIGHUP twice, itself and through the shell.
	signal.Ignore(syscall.SIGHUP)
	stop()
	select {
	case c := <-code:
		return c
	case <-time.After(timeAfterSignal):
		return exitFailed
	}
}

// tuneCollector has a small job collect less garbage than Go would, and a large one hold less.
// The ballast is never touched, so it takes no memory, but it spaces out the collections of a small heap.
func tuneCollector() (ballast []byte) {
	const ballastSize, firstLimit, softLimit, growthPercent = 32 << 20, 64 << 20, 900 << 20, 25
	// A limit sets off the first collection.
	// Unlike a percentage, it still holds if a busy process is late with the clean-up.
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(firstLimit)
	runtime.AddCleanup(new(*byte), func(struct{}) {
		debug.SetGCPercent(growthPercent)
		debug.SetMemoryLimit(softLimit)
	}, struct{}{})
	return make([]byte, ballastSize)
}
