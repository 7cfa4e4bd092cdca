package top

import (
	"context"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
	"github.com/kgroups/kgroups/status"
)

// groupScreen shows one group: its line and chart, and then its findings, partitions, members and events.
type groupScreen struct {
	*model
	name  string
	past  past
	rates render.PartitionRates
	// stopReading ends the reading of the past.
	stopReading context.CancelFunc

	list list
	// sections holds the first item of each.
	sections []int
}

func (m *model) openGroup(name string) tea.Cmd {
	s := &groupScreen{model: m, name: name, past: past{interval: m.opts.Interval}, stopReading: func() {}}
	m.open(s)
	s.follow()
	return s.readPast()
}

func (s *groupScreen) title() string { return "group " + s.name }

func (s *groupScreen) leave() { s.stopReading() }

// follow takes in the latest reading.
func (s *groupScreen) follow() {
	if e := s.board.groups[s.name]; e != nil && !e.stale {
		s.rates.Add(e.readAt, e.group)
		s.past.extend(e.readAt, e.group, e.line)
	}
}

// readPast reads the log once. From then on the readings extend the chart.
func (s *groupScreen) readPast() tea.Cmd {
	e := s.board.groups[s.name]
	if e == nil {
		return nil
	}
	s.stopReading()
	ctx, cancel := context.WithCancel(s.ctx)
	s.stopReading = cancel
	since := chartBegins(e.line, s.now())
	return func() tea.Msg {
		curve, err := s.source.Past(ctx, s.name, since)
		return update(just(func() {
			if ctx.Err() == nil {
				s.past.set(curve, err)
			}
		}))
	}
}

func (s *groupScreen) draw(height int) []string {
	e := s.board.groups[s.name]
	if e == nil {
		s.list, s.sections = list{}, nil
		return s.style.Wrap("", fmt.Sprintf("Group '%s' is no longer there.", s.name))
	}
	// The group's line stays in sight, and so does the chart if the window is high.
	const highWindow, leastChart, mostChart = 36, 8, 20
	rows := render.StatusTable([]status.Line{e.line}, e.readAt, s.inner())
	fixed := []string{gutter + rows[0], s.marked(rows[1], false, e.stale)}
	chart := s.chart(min(max(height*2/5, leastChart), mostChart))
	if height >= highWindow {
		fixed, chart = append(fixed, chart...), nil
	}
	s.build(e, chart)
	lines, below := s.list.draw(s.model, max(height-len(fixed)-1, 1))
	if below > 0 {
		lines = append(lines, s.rule(words.Plural(below, "more line")))
	}
	return append(fixed, lines...)
}

// chart always has the same height, so that nothing jumps when the past has been read.
func (s *groupScreen) chart(height int) []string {
	lines := make([]string, height)
	if !s.past.read {
		lines[1] = gutter + "Reading the group's past..."
		return lines
	}
	var notes []string
	if s.past.err != nil {
		notes = s.paintAll(yellow, s.style.Wrap("", "The past was not read in full: "+s.past.err.Error()))
	}
	for _, gap := range render.GapNotes(s.past.curve) {
		notes = append(notes, s.style.Wrap("", gap)...)
	}
	notes = cut(notes, 2)
	size := render.Size{Width: s.style.Width, Height: height - len(notes)}
	copy(lines, append(render.Lag{Style: s.style}.Chart(s.past.curve, size), notes...))
	return lines
}

// build makes the list. The lines of lead scroll with it.
func (s *groupScreen) build(e *entry, lead []string) {
	var items []item
	s.sections = nil
	section := func(label, titles, ifNone string, own []item) {
		above := append(lead, s.rule(label))
		if len(own) == 0 {
			own = []item{{id: label, lines: s.inner().Wrap("", ifNone)}}
		} else if titles != "" {
			above = append(above, gutter+titles)
		}
		own[0].above, lead = above, nil
		s.sections, items = append(s.sections, len(items)), append(items, own...)
	}
	section("Findings", "", s.withoutFinding(e), s.findingItems(e))
	titles, partitions := s.partitionItems(e)
	section("Partitions", titles, "It has no commit and no assignment.", partitions)
	titles, members := s.memberItems(e)
	section("Members", titles, "It has no members.", members)
	section("Events, newest first", "", "None is known.", s.eventItems(e))
	s.list.set(items)
}

func (s *groupScreen) findingItems(e *entry) (items []item) {
	for _, f := range s.findingTexts(e.findings, s.inner()) {
		advice := s.source.Advise(f.Finding)
		id := fmt.Sprint("finding ", f.Kind, each.Map(f.Members, kgroups.Member.Name))
		for slices.ContainsFunc(items, func(other item) bool { return other.id == id }) {
			id += "+"
		}
		items = append(items, item{id: id, lines: f.Lines,
			keys: func() (keys []binding) {
				if advice.Look != nil {
					keys = append(keys, s.runKey("enter", advice.Look.Word, *advice.Look))
				}
				return append(keys, s.cureKey(advice))
			}})
	}
	return items
}

func (s *groupScreen) partitionItems(e *entry) (titles string, items []item) {
	partitions, rows := s.rates.Table(e.group, e.findings, e.readAt, s.inner())
	for i, p := range partitions {
		items = append(items, item{id: "partition " + p.Name(), lines: rows[i+1 : i+2], keys: func() []binding {
			return []binding{s.runKey("enter", "records", s.source.Peek(s.name, p))}
		}})
	}
	return rows[0], items
}

func (s *groupScreen) memberItems(e *entry) (titles string, items []item) {
	members, rows := render.MemberRows(e.group, e.findings, s.inner())
	for i, member := range members {
		items = append(items, item{id: "member " + member.Name(), lines: rows[i+1 : i+2]})
	}
	return rows[0], items
}

// eventItems has those of the log, and after its end those that the readings have shown.
func (s *groupScreen) eventItems(e *entry) []item {
	lines := render.Lag{Style: s.style}.AllEvents(s.past.curve)
	for _, event := range e.events {
		if event.time.After(s.past.until) {
			clock := s.past.curve.Clock(event.time)
			lines = append(lines, render.EventLine("", clock, string(event.Kind), event.Detail))
		}
	}
	items := make([]item, len(lines))
	for i, line := range lines {
		items[len(lines)-1-i] = item{id: fmt.Sprint("event ", i), lines: fold([]string{line}, s.inner().Width)}
	}
	return items
}

func (s *groupScreen) keys() []binding {
	again := binding{"r", "", s.readPast}
	if s.past.err != nil {
		again.hint = "read again"
	}
	return append(s.list.keys(),
		binding{"tab", "next part", just(func() { s.jump(1) })},
		binding{"shift+tab", "", just(func() { s.jump(-1) })},
		again)
}

// jump selects the first item of another section, and shows as much of that as it can.
func (s *groupScreen) jump(by int) {
	if count := len(s.sections); count > 0 {
		next, _ := slices.BinarySearch(s.sections, s.list.at+1)
		s.list.bringToTop(s.sections[(next-1+by+count)%count])
	}
}
