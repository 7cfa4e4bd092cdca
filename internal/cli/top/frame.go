package top

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// The looks, as parameters of the terminal's SGR sequence.
const (
	bold    = "1"
	faint   = "2"
	reverse = "7"
	red     = "31"
	yellow  = "33"
)

// View implements tea.Model.
func (m *model) View() tea.View {
	view := tea.NewView(strings.Join(m.frame(), "\n"))
	view.AltScreen = true
	return view
}

// frame returns the lines of the window: the head, the front screen and the foot.
func (m *model) frame() []string {
	if m.style.Width == 0 || m.style.Height == 0 {
		return nil
	}
	head := append([]string{m.titleLine()}, m.faultLines()...)
	body := make([]string, max(m.style.Height-len(head)-len(m.foot()), 0))
	if len(body) > 0 {
		copy(body, m.front().draw(len(body)))
	}
	lines := slices.Concat(head, body, m.foot()) // The hints are about what has just been drawn.
	return each.Map(lines[len(lines)-m.style.Height:], func(line string) string {
		return ansi.Truncate(line, m.style.Width, "…")
	})
}

func (m *model) titleLine() string {
	age := max(m.now().Sub(m.board.readAt), 0)
	when, look := m.board.readAt.UTC().Format("15:04:05 UTC"), reverse
	// A reading takes time too.
	if age > 2*m.opts.Interval+3*time.Second || m.board.lost {
		when, look = "FIGURES "+render.Span(age)+" OLD", reverse+";"+red
	}
	cluster := m.opts.Cluster
	if m.opts.NoChanges != nil {
		cluster += " (read-only)"
	}
	room := m.style.Width - len(when) - len("  ")
	title := render.Escape(m.front().title())
	// The cluster stays in sight beside a long title, and the other way round.
	cluster = ansi.Truncate(render.Escape(cluster), max(room-ansi.StringWidth(title)-len("  "), room/3), "…")
	return m.style.Paint(look, padded(ansi.Truncate(cluster+"  "+title, room, "…"), room)+"  "+when)
}

// faultLines say what could not be read, in few lines.
func (m *model) faultLines() (lines []string) {
	const most = 3
	for _, fault := range m.board.faults {
		lines = append(lines, m.style.Wrap("", "Error: "+fault)...)
	}
	lines = m.paintAll(red, cut(lines, most))
	if b := &m.board; b.stale > 0 && b.oldest.Before(b.readAt) {
		lines = append(lines, m.style.Paint(yellow, fmt.Sprintf("The figures of %s, marked %s, are up to %s old.",
			words.Plural(b.stale, "group"), staleMark, render.Span(m.now().Sub(b.oldest)))))
	}
	return lines
}

func (m *model) foot() []string {
	switch {
	case m.changing:
		return []string{m.style.Paint(yellow, "Changing the group. Ctrl-C interrupts that, and quits.")}
	case m.prompt != nil:
		return m.promptLines()
	case m.notice != "":
		return m.paintAll(yellow, m.style.Wrap("", m.notice))
	}
	var hints []string
	for _, b := range m.keys() {
		if b.hint != "" {
			hints = append(hints, m.style.Paint(bold, b.key)+" "+b.hint)
		}
	}
	// The last hints say how to get help and how to get out.
	const kept = 2
	for len(hints) > kept && ansi.StringWidth(strings.Join(hints, "  ")) > m.style.Width {
		hints = slices.Delete(hints, len(hints)-kept-1, len(hints)-kept)
	}
	return []string{strings.Join(hints, "  ")}
}

// inner is the style of what stands beside the gutter.
func (m *model) inner() render.Style {
	style := m.style
	style.Width = max(style.Width-len(gutter), 1)
	return style
}

func (m *model) paintAll(look string, lines []string) []string {
	return each.Map(lines, func(line string) string { return m.style.Paint(look, line) })
}

// rule returns a line across the window, with a label in it.
func (m *model) rule(label string) string {
	if label != "" {
		label = "─ " + label + " "
	}
	return m.style.Paint(faint, label+strings.Repeat("─", max(m.style.Width-ansi.StringWidth(label), 0)))
}

func padded(line string, width int) string {
	return line + strings.Repeat(" ", max(width-ansi.StringWidth(line), 0))
}
