package top

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/words"
	"github.com/kgroups/kgroups/status"
)

// groupsScreen is the status list, with the selected group's worst finding below it.
type groupsScreen struct {
	*model
	order  status.Order
	filter string

	list   list
	titles string
	// built is what the list was made from. With thousands of groups, making it for each key would be felt.
	built listInputs
	// tentative is set while the selected group has no verdict.
	tentative bool
}

type listInputs struct {
	version, width int
	order          status.Order
	filter         string
}

func (s *groupsScreen) title() string {
	problems := 0
	for _, e := range s.board.groups {
		if e.line.Health == status.Problem {
			problems++
		}
	}
	title := words.Plural(len(s.board.groups), "group")
	if problems > 0 {
		title += fmt.Sprintf(", %d with a problem", problems)
	}
	return title
}

func (s *groupsScreen) build() {
	inputs := listInputs{s.board.version, s.style.Width, s.order, s.filter}
	if inputs == s.built {
		return
	}
	s.built = inputs
	wanted := strings.ToLower(s.filter)
	lines := slices.DeleteFunc(s.board.lines(), func(l status.Line) bool {
		name, verdict := strings.ToLower(l.Group), strings.ToLower(l.Word())
		return !strings.Contains(name, wanted) && !strings.HasPrefix(verdict, wanted)
	})
	status.Sort(lines, s.order)
	rows := render.StatusTable(lines, s.board.readAt, s.inner())
	items := make([]item, len(lines))
	for i, l := range lines {
		items[i] = item{id: l.Group, lines: rows[i+1 : i+2], stale: s.board.groups[l.Group].stale}
	}
	s.titles = gutter + rows[0]
	s.list.set(items)
	// A group that led the list only before the verdicts came must not take the window away from the problems.
	if s.tentative && !s.touched {
		s.list.at = 0
	}
	s.tentative = len(lines) == 0 || lines[s.list.at].Health == status.Open
}

// selected is nil if no group is listed.
func (s *groupsScreen) selected() *entry {
	s.build()
	if len(s.list.items) == 0 {
		return nil
	}
	return s.board.groups[s.list.items[s.list.at].id]
}

func (s *groupsScreen) draw(height int) []string {
	e := s.selected()
	switch {
	case e == nil && s.filter != "":
		return s.style.Wrap("", fmt.Sprintf("No group matches '%s'. Esc shows them all.", s.filter))
	case e == nil:
		return s.style.Wrap("", "No group is visible. Kafka hides those that the user may not describe.")
	}
	// The pane has one height for all groups, so that the list stands still as the selection moves.
	const titlesAndRule = 2
	rowCount := max(min(len(s.list.items), height-titlesAndRule-min(height*2/5, 12)), 1)
	rows, _ := s.list.draw(s.model, rowCount)
	label := fmt.Sprintf("%d of %d, by %s", s.list.at+1, len(s.list.items), s.order)
	if s.filter != "" {
		label += fmt.Sprintf(", matching '%s'", render.Escape(s.filter))
	}
	return slices.Concat([]string{s.titles}, rows, []string{s.rule(label)},
		cut(s.pane(e), height-titlesAndRule-len(rows)))
}

func (s *groupsScreen) pane(e *entry) (lines []string) {
	if f := e.line.Finding; f != nil {
		lines = s.findingTexts([]kgroups.Finding{*f}, s.style)[0].Lines
	} else {
		lines = s.style.Wrap("", s.withoutFinding(e))
	}
	for _, c := range s.board.common {
		if slices.Contains(c.Groups, e.line.Group) {
			lines = append(render.CommonLines(c, s.style), lines...)
		}
	}
	return lines
}

func (m *model) findingTexts(findings []kgroups.Finding, style render.Style) []render.FindingText {
	advise := func(f kgroups.Finding) render.Advice { return m.source.Advise(f).Advice }
	texts := render.FindingTexts(findings, advise, style)
	for i := range texts {
		texts[i].Lines = fold(texts[i].Lines, style.Width)
	}
	return texts
}

// withoutFinding explains the verdict on a group that has no finding to do so.
func (m *model) withoutFinding(e *entry) string {
	switch name := e.line.Group; {
	case e.line.Err != nil:
		return fmt.Sprintf("Group '%s' could not be checked in full: %v", name, e.line.Err)
	case e.line.Health == status.Open && m.board.logErr != nil:
		return fmt.Sprintf("It is too early to tell how group '%s' stands. The coordinator's log would tell sooner: %v",
			name, m.board.logErr)
	case e.line.Health == status.Open:
		return fmt.Sprintf("It is too early to tell how group '%s' stands.", name)
	default:
		return fmt.Sprintf("No problem found in group '%s'.", name)
	}
}

func (s *groupsScreen) keys() (keys []binding) {
	if e := s.selected(); e != nil {
		keys = append(keys, binding{"enter", "open", func() tea.Cmd { return s.openGroup(e.line.Group) }})
		var advice Advice
		if e.line.Finding != nil {
			advice = s.source.Advise(*e.line.Finding)
		}
		keys = append(keys, s.cureKey(advice))
	}
	keys = append(keys, binding{"/", "filter", just(s.askForFilter)}, binding{"s", "sort", just(s.sortByNext)})
	if s.filter != "" {
		keys = append(keys, binding{"esc", "all groups", just(func() { s.filter = "" })})
	}
	return append(keys, s.list.keys()...)
}

func (s *groupsScreen) askForFilter() {
	s.prompt = &prompt{lead: "/", typed: []rune(s.filter), changed: func(text string) { s.filter = text },
		entered: func(string) tea.Cmd { return nil }}
}

func (s *groupsScreen) sortByNext() {
	orders := status.Orders()
	s.order = orders[(slices.Index(orders, s.order)+1)%len(orders)]
}

func (*groupsScreen) leave() {}
