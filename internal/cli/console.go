package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/hangup"
)

// console buffers the two output streams, and keeps their order where they lead to one place.
type console struct {
	Streams
	out, err *bufio.Writer
	// rawErr is unbuffered, and safe for concurrent use.
	rawErr       io.Writer
	interleaved  bool
	stopProgress func()
	doing        func() string
	// detach ends all writing to stderr.
	detach func()
}

func newConsole(s Streams) *console {
	rawErr := &lockedWriter{w: s.Err}
	return &console{Streams: s, out: bufio.NewWriterSize(s.Out, 64<<10), err: bufio.NewWriter(rawErr),
		rawErr: rawErr, detach: rawErr.detach, interleaved: sameDestination(s.Out, s.Err), stopProgress: func() {}}
}

type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}

// detach drops all later writes. A dial that was given up can still log after the command has ended.
func (l *lockedWriter) detach() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.w = io.Discard
}

func sameDestination(a, b io.Writer) bool {
	stat := func(w io.Writer) os.FileInfo {
		if f, ok := w.(*os.File); ok {
			if info, err := f.Stat(); err == nil && info.Mode()&os.ModeDevice == 0 {
				return info
			}
		}
		return nil
	}
	return isTerminal(a) && isTerminal(b) || os.SameFile(stat(a), stat(b))
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// canRedraw reports whether w is a terminal that takes escape sequences.
func (c *console) canRedraw(w io.Writer) bool { return isTerminal(w) && c.Getenv("TERM") != "dumb" }

func (c *console) style() render.Style {
	return render.Style{Colour: c.canRedraw(c.Out) && c.Getenv("NO_COLOR") == ""}
}

func (c *console) stdout() io.Writer { return c.switchTo(c.out, c.err) }
func (c *console) stderr() io.Writer { return c.switchTo(c.err, c.out) }

func (c *console) switchTo(stream, other *bufio.Writer) io.Writer {
	c.stopProgress()
	if c.interleaved {
		_ = other.Flush()
	}
	return stream
}

// notef writes a line to stderr. Names in it stay text.
func (c *console) notef(format string, args ...any) {
	fmt.Fprintln(c.stderr(), render.Escape(fmt.Sprintf(format, args...)))
}

// noteNow is notef past the buffers, and over the progress line. Any goroutine may call it.
func (c *console) noteNow(format string, args ...any) {
	line := render.Escape(fmt.Sprintf(format, args...))
	if c.canRedraw(c.Err) {
		line = "\r" + clearLine + line
	}
	fmt.Fprintln(c.rawErr, line)
}

func (c *console) warnf(format string, args ...any)  { c.notef("Warning: "+format, args...) }
func (c *console) errorf(format string, args ...any) { c.notef("Error: "+format, args...) }

// printf writes a line to stdout. Names in it stay text.
func (c *console) printf(format string, args ...any) {
	fmt.Fprintln(c.stdout(), render.Escape(fmt.Sprintf(format, args...)))
}

// flush reports whether stdout still takes output.
func (c *console) flush() bool {
	_ = c.err.Flush()
	return c.out.Flush() == nil
}

// finish returns the first error in writing results. A reader that has had enough is none.
func (c *console) finish() error {
	c.stopProgress()
	c.flush()
	if err := c.out.Flush(); !hangup.Is(err) {
		return err
	}
	return nil
}

// progress shows, on a terminal and after a second, what is taking time. The next output clears it.
func (c *console) progress(doing string) { c.progressOf(func() string { return doing }) }

// resumeProgress goes on after a line of output.
func (c *console) resumeProgress() { c.progressOf(c.doing) }

// progressOf is progress for a text that changes. doing is called from another goroutine.
func (c *console) progressOf(doing func() string) {
	c.stopProgress()
	c.flush()
	c.doing = doing
	if !c.canRedraw(c.Err) {
		return
	}
	const clearLine = "\r" + clearLine
	stop := make(chan struct{})
	var ticker sync.WaitGroup
	ticker.Go(func() {
		tick := time.NewTicker(time.Second)
		defer tick.Stop()
		for seconds := 1; ; seconds++ {
			select {
			case <-tick.C:
				fmt.Fprintf(c.rawErr, "%s%s... %ds", clearLine, doing(), seconds)
			case <-stop:
				if seconds > 1 {
					fmt.Fprint(c.rawErr, clearLine)
				}
				return
			}
		}
	})
	c.stopProgress = sync.OnceFunc(func() {
		close(stop)
		ticker.Wait()
	})
}
