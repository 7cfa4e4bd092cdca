package top

import "github.com/kgroups/kgroups/internal/words"

// page is a window on text.
type page struct {
	// top is the first line in the window, which had height lines when last drawn.
	top, height int
}

func (p *page) scroll(by int) { p.top = max(p.top+by, 0) }

func (p *page) keys() []binding { return moveKeys(p.height, p.scroll) }

func (p *page) draw(m *model, lines []string, height int) []string {
	if len(lines) <= height {
		p.top = 0
		return lines
	}
	p.height = height - 1
	p.top = min(p.top, len(lines)-p.height)
	label, until := "the end", p.top+p.height
	if until < len(lines) {
		label = words.Plural(len(lines)-until, "more line")
	}
	return append(lines[p.top:until:until], m.rule(label))
}
