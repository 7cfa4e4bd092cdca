package diagnosis

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const quick = 2 * time.Second

// report returns, in Markdown, a table of the cells for each user and then the totals.
func report(cells []*cell) string {
	var out strings.Builder
	for i, u := range users {
		fmt.Fprintf(&out, "%s:\n\n%s\n", u.title, markdown(grid(cells, i)))
	}
	rows := [][]string{{""}}
	for i, u := range users {
		rows[0] = append(rows[0], u.title)
		for j, total := range totals(cells, i) {
			if i == 0 {
				rows = append(rows, []string{total.title})
			}
			rows[j+1] = append(rows[j+1], total.value)
		}
	}
	return out.String() + markdown(rows)
}

func markdown(rows [][]string) string {
	var out strings.Builder
	for _, row := range slices.Insert(rows, 1, slices.Repeat([]string{"---"}, len(rows[0]))) {
		fmt.Fprintf(&out, "| %s |\n", strings.Join(row, " | "))
	}
	return out.String()
}

// grid has a row for each scenario and a column for each client.
func grid(cells []*cell, user int) [][]string {
	headings := []string{"Scenario"}
	for _, cl := range clients {
		if slices.ContainsFunc(cells, func(c *cell) bool { return c.client == cl }) {
			headings = append(headings, cl.title)
		}
	}
	rows := [][]string{headings}
	for _, c := range cells {
		if rows[len(rows)-1][0] != c.scenario.id {
			rows = append(rows, append([]string{c.scenario.id}, slices.Repeat([]string{"n/a"}, len(headings)-1)...))
		}
		rows[len(rows)-1][slices.Index(headings, c.client.title)] = c.verdict(user)
	}
	return rows
}

func (c *cell) verdict(user int) string {
	if c.result == nil {
		return "**not set up**"
	}
	s := c.result.scores[user]
	var words []string
	say := func(when bool, format string, args ...any) {
		if when {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	switch {
	case c.scenario.fault == none:
		say(len(s.accused)+len(s.removed)+len(s.vague) == 0, "clear")
	case c.result.expelled:
		say(true, "expelled by Kafka")
	case len(s.named) > 0:
		say(true, "named (%s)", strings.Join(s.named, ", "))
	default:
		say(c.result.traceable, "**missed**")
		say(!c.result.traceable, "no trace")
	}
	say(len(s.accused) > 0, "**%d accused**", len(s.accused))
	say(len(s.removed) > 0, "**%d removed**", len(s.removed))
	say(len(s.vague) > 0, "%s", strings.Join(s.vague, ", "))
	say(s.undecided, "undecided")
	say(s.failed, "**exit 1**")
	say(s.incomplete, "**an answer is missing**")
	return strings.Join(append(words, seconds(s.took)), ", ")
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.1f s", d.Seconds()) }

type total struct{ title, value string }

func totals(cells []*cell, user int) []total {
	var healthy, accused, removed, healthyGroups, vague, traceable, named, sickRemoved, traceless, expelled, undecided,
		flawed int
	var times []time.Duration
	count := func(n *int, when bool) {
		if when {
			*n++
		}
	}
	for _, c := range cells {
		if c.result == nil {
			flawed++
			continue
		}
		r, s, sick := c.result, c.result.scores[user], c.scenario.fault != none
		healthy, accused, removed = healthy+members-1, accused+len(s.accused), removed+len(s.removed)
		count(&healthy, !sick)
		count(&healthyGroups, !sick)
		count(&vague, !sick && len(s.vague) > 0)
		count(&traceable, r.traceable)
		count(&named, r.traceable && len(s.named) > 0)
		count(&sickRemoved, r.traceable && s.sickRemoved)
		count(&traceless, sick && !r.traceable && !r.expelled)
		count(&expelled, r.expelled)
		count(&undecided, s.undecided)
		count(&flawed, s.failed || s.incomplete)
		times = append(times, s.took)
	}
	return []total{
		{"Healthy members accused", share(accused, healthy)},
		{"Healthy members removed", share(removed, healthy)},
		{"Healthy groups with a problem that names no member", share(vague, healthyGroups)},
		{"Sick ones named, of those that leave any trace", share(named, traceable)},
		{"Sick ones that a dry run removes, of the same", share(sickRemoved, traceable)},
		{"Sick ones not counted", fmt.Sprintf("%d without a trace, %d expelled by Kafka", traceless, expelled)},
		{"Answers with the note `undecided`", share(undecided, len(times))},
		{"Time to the answer", timing(times)},
		{"Cells not set up or not answered in full", share(flawed, len(cells))},
	}
}

func share(part, whole int) string {
	if part == 0 {
		return fmt.Sprintf("0 of %d", whole)
	}
	return fmt.Sprintf("%d of %d (%.1f%%)", part, whole, 100*float64(part)/float64(whole))
}

func timing(times []time.Duration) string {
	if len(times) == 0 {
		return "n/a"
	}
	slices.Sort(times)
	under, _ := slices.BinarySearch(times, quick)
	return fmt.Sprintf("median %s, worst %s, %d of %d under %s",
		seconds(times[len(times)/2]), seconds(times[len(times)-1]), under, len(times), seconds(quick))
}
