package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
)

func prepareWatch(args arguments, groups kgroups.GroupSelection) (job, error) {
	interval, intervalErr := args.duration(flagInterval, 2*time.Second)
	window, windowErr := args.window()
	return job{endless: true, run: func(ctx context.Context, a *app, cl *cluster) error {
		// A view that stands still for the whole timeout looks like a hang.
		timeout := cl.timeout
		if !args.has(flagTimeout) {
			timeout = min(timeout, 10*time.Second)
		}
		opts := kgroups.WatchOptions{Interval: interval, Window: window, Timeout: timeout, TimeLag: args.has(flagTimeLag)}
		return a.watch(ctx, cl, groups, opts)
	}}, firstOf(intervalErr, windowErr)
}

// watch goes on after errors. It stops only if the first sample shows no group, which is more likely a mistake than a fault.
func (a *app) watch(ctx context.Context, cl *cluster, groups kgroups.GroupSelection, opts kgroups.WatchOptions) error {
	view := &render.Watch{Partitions: !a.args.lists() && !a.args.has(flagSummary), TimeLag: opts.TimeLag}
	var live *screen
	first := true
	a.progress("Waiting for the cluster")
	for sample, err := range cl.client.Watch(ctx, groups, opts) {
		if first && err != nil && !slices.ContainsFunc(sample.Groups, func(g kgroups.Group) bool { return g.Err == nil }) {
			return a.report(ctx, cl, err)
		}
		if first && a.text() && a.canRedraw(a.Out) {
			view.Style = a.style()
			live = a.openScreen(view)
			defer live.close()
		}
		first = false
		faults := cl.messages(leaves(err))
		if opts.TimeLag {
			faults = append(faults, cl.messages(unreadErrors(sample.Snapshot))...)
		}
		if live != nil {
			live.show(sample, faults)
		} else if !a.appendSample(cl, view, sample, faults, err) {
			break
		}
	}
	if first {
		return a.report(ctx, cl, errors.New("interrupted before the first sample"))
	}
	return nil
}

// appendSample prints a sample below the last, and reports whether anyone is still reading.
func (a *app) appendSample(cl *cluster, view *render.Watch, sample kgroups.Sample, faults []string, err error) bool {
	view.Add(sample, faults)
	for _, fault := range faults {
		a.errorf("%s", fault)
	}
	if a.text() {
		fmt.Fprintf(a.stdout(), "%s\n\n", strings.Join(view.Frame(render.Size{}), "\n"))
	} else {
		render.WriteJSON(a.stdout(), flagWatch.name, cl.reference(), view.JSON(cl.advise), leaves(err), true)
	}
	return a.flush()
}

// Escape sequences of the live view.
const (
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l" // the other screen, no cursor, no wrapping
	leaveScreen = "\x1b[?7h\x1b[?25h\x1b[?1049l"
	goHome      = "\x1b[H"
	clearLine   = "\x1b[2K"
	clearBelow  = "\x1b[J"
)

// screen draws a view in place, and again when the window changes size.
type screen struct {
	terminal *os.File
	stop     chan struct{}
	resizer  sync.WaitGroup

	mu   sync.Mutex
	view *render.Watch
	size render.Size
}

func (a *app) openScreen(view *render.Watch) *screen {
	a.stopProgress()
	s := &screen{terminal: a.Out.(*os.File), view: view, stop: make(chan struct{})}
	fmt.Fprint(s.terminal, enterScreen)
	// Polling works on every platform, unlike SIGWINCH.
	s.resizer.Go(func() {
		for tick := time.Tick(200 * time.Millisecond); ; {
			select {
			case <-s.stop:
				return
			case <-tick:
				s.mu.Lock()
				if s.size != s.measure() {
					s.draw()
				}
				s.mu.Unlock()
			}
		}
	})
	return s
}

func (s *screen) measure() render.Size {
	width, height, err := term.GetSize(int(s.terminal.Fd()))
	if err != nil || width == 0 || height == 0 {
		return render.Size{Width: 80, Height: 24}
	}
	return render.Size{Width: width, Height: height}
}

func (s *screen) show(sample kgroups.Sample, faults []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.view.Add(sample, faults)
	s.draw()
}

func (s *screen) draw() {
	s.size = s.measure()
	lines := s.view.Frame(s.size)
	frame := goHome + clearLine + strings.Join(lines, "\r\n"+clearLine)
	if len(lines) < s.size.Height {
		frame += "\r\n" + clearBelow
	}
	fmt.Fprint(s.terminal, frame)
}

func (s *screen) close() {
	close(s.stop)
	s.resizer.Wait()
	fmt.Fprint(s.terminal, leaveScreen)
}
