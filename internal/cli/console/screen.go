package console

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
)

// Escape sequences of the live view.
const (
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l" // the other Screen, no cursor, no wrapping
	leaveScreen = "\x1b[?7h\x1b[?25h\x1b[?1049l"
	goHome      = "\x1b[H"
	clearLine   = "\x1b[2K"
	clearBelow  = "\x1b[J"
)

// Screen draws a view in place, and again when the window changes size.
type Screen struct {
	terminal *os.File
	stop     chan struct{}
	resizer  sync.WaitGroup

	mu   sync.Mutex
	view *render.Watch
	size render.Size
}

// OpenScreen takes over stdout, which must be a terminal, until the screen is closed.
func (c *Console) OpenScreen(view *render.Watch) *Screen {
	c.stopProgress()
	s := &Screen{terminal: c.Out.(*os.File), view: view, stop: make(chan struct{})}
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

func (s *Screen) measure() render.Size {
	width, height, err := term.GetSize(int(s.terminal.Fd()))
	if err != nil || width == 0 || height == 0 {
		return render.Size{Width: 80, Height: 24}
	}
	return render.Size{Width: width, Height: height}
}

// Show adds a sample to the view, and draws it.
func (s *Screen) Show(sample kgroups.Sample, faults []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.view.Add(sample, faults)
	s.draw()
}

func (s *Screen) draw() {
	s.size = s.measure()
	lines := s.view.Frame(s.size)
	frame := goHome + clearLine + strings.Join(lines, "\r\n"+clearLine)
	if len(lines) < s.size.Height {
		frame += "\r\n" + clearBelow
	}
	fmt.Fprint(s.terminal, frame)
}

// Close gives the terminal back as it was.
func (s *Screen) Close() {
	close(s.stop)
	s.resizer.Wait()
	fmt.Fprint(s.terminal, leaveScreen)
}
