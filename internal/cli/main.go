package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"time"
)

// Main runs the command as this process, and returns the exit code.
func Main() int {
	// A closed pipe must not kill a command that has yet to say how to undo its change.
	signal.Ignore(syscall.SIGPIPE)

	streams := Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Getenv: os.Getenv}
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		ballast, spareMemory := tuneCollector()
		defer runtime.KeepAlive(ballast)
		streams.SpareMemory = spareMemory
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	code := make(chan int, 1)
	go func() { code <- Run(ctx, os.Args, streams) }()
	select {
	case c := <-code:
		return c
	case <-ctx.Done():
	}

	// A second signal kills at once, and output that nobody reads is not waited for.
	stop()
	select {
	case c := <-code:
		return c
	case <-time.After(3 * time.Second):
		return exitFailed
	}
}

// How far the heap may grow between two collections.
const growthPercent, frugalGrowthPercent = 40, 12

// tuneCollector has a small job collect less garbage than Go would, and a large one hold less.
// The ballast is never touched, so it takes no memory, but it puts off the first collections.
func tuneCollector() (ballast []byte, spareMemory func()) {
	const ballastSize, beforeFirst, softLimit = 32 << 20, 24 << 20, 900 << 20
	// Until its first collection Go applies the percentage to 4 MiB, so the ballast itself would set one off in every command.
	const firstPercent = 100 * (ballastSize + beforeFirst) / (4 << 20)
	debug.SetGCPercent(firstPercent)
	debug.SetMemoryLimit(softLimit)
	afterFirst := sync.OnceFunc(func() { debug.SetGCPercent(growthPercent) })
	runtime.AddCleanup(new(*byte), func(run func()) { run() }, afterFirst)
	return make([]byte, ballastSize), func() {
		afterFirst() // so that it cannot undo the next line
		debug.SetGCPercent(frugalGrowthPercent)
	}
}
