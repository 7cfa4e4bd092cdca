package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// Watch turns a series of samples into text for a pipe, or JSON. It remembers a bounded past.
type Watch struct {
	// Partitions adds a row for each partition to the row for each group.
	Partitions bool
	TimeLag    bool

	sample kgroups.Sample
	trends map[trendKey]*trend
}

// trendKey has no partition for the trend of a whole group.
type trendKey struct {
	group string
	kgroups.TopicPartition
}

// Add takes the next sample, and the messages of its errors.
func (w *Watch) Add(sample kgroups.Sample, faults []string) {
	w.sample = sample
	if len(sample.Groups) == 0 && len(faults) > 0 {
		return
	}
	trends := map[trendKey]*trend{}
	extend := func(key trendKey, partitions ...kgroups.Partition) {
		trends[key] = cmp.Or(w.trends[key], &trend{})
		trends[key].add(sample.Time, partitions...)
	}
	for _, g := range sample.Groups {
		extend(trendKey{group: g.Name}, g.Partitions...)
		for i := 0; w.Partitions && i < len(g.Partitions); i++ {
			extend(trendKey{g.Name, g.Partitions[i].TopicPartition}, g.Partitions[i])
		}
	}
	w.trends = trends
}

// marksOf returns the word for each group and partition that has a problem.
func marksOf(findings []kgroups.Finding) map[trendKey]string {
	marks := map[trendKey]string{}
	for _, f := range findings {
		if !f.Problem() {
			continue
		}
		keys := each.Map(f.Partitions, func(p kgroups.Partition) trendKey {
			return trendKey{f.Group, p.TopicPartition}
		})
		for _, key := range append(keys, trendKey{group: f.Group}) {
			marks[key] = cmp.Or(marks[key], labelOf(f))
		}
	}
	return marks
}

func labelOf(f kgroups.Finding) string { return cmp.Or(f.Kind.Label(), "PROBLEM") }

// problemsFirst lets the other partitions keep their places from sample to sample.
func problemsFirst(g kgroups.Group, marks map[trendKey]string) []kgroups.Partition {
	return slices.SortedStableFunc(slices.Values(g.Partitions), func(a, b kgroups.Partition) int {
		return strings.Compare(marks[trendKey{g.Name, b.TopicPartition}], marks[trendKey{g.Name, a.TopicPartition}])
	})
}

func (w *Watch) findings() []kgroups.Finding {
	if w.sample.Diagnosis == nil {
		return nil
	}
	return w.sample.Diagnosis.Findings
}

// unchecked returns the groups that the diagnosis could not check in full.
func (w *Watch) unchecked() []kgroups.Group {
	if w.sample.Diagnosis == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(w.sample.Diagnosis.Groups), func(g kgroups.Group) bool {
		return g.Err == nil
	})
}

// Lines returns the text of the latest sample.
func (w *Watch) Lines() []string {
	title := w.sample.Time.Format(time.DateTime) + "  " + words.Plural(len(w.sample.Groups), "group")
	if w.sample.Diagnosis == nil {
		title += "  (too early to tell what is stalled)"
	}
	lines := append([]string{title}, w.rows()...)
	if foot := w.foot(); len(foot) > 0 {
		lines = slices.Concat(lines, []string{""}, each.Map(foot, Escape))
	}
	return lines
}

func (w *Watch) foot() (lines []string) {
	for _, f := range w.findings() {
		if f.Problem() {
			lines = append(lines, fmt.Sprintf("%s in '%s': %s", f.Kind, f.Group, f.Evidence))
		}
	}
	if unchecked := w.unchecked(); len(unchecked) > 0 {
		lines = append(lines, fmt.Sprintf("%s not checked in full; '%s': %v", words.Plural(len(unchecked), "group"),
			unchecked[0].Name, unchecked[0].Err))
	}
	if slices.ContainsFunc(w.sample.Groups, func(g kgroups.Group) bool { return g.TotalLag().Expired > 0 }) {
		lines = append(lines, ExpiredLegend)
	}
	clock := w.sample.Time.Format(time.TimeOnly)
	for _, e := range w.sample.Events {
		lines = append(lines, fmt.Sprintf("%s  %s  %s %s", clock, e.Group, e.Kind, e.Detail))
	}
	return lines
}

func (w *Watch) rows() []string {
	titles := []string{"GROUP/PARTITION", "LAG", "TREND", "IN/s", "OUT/s", "CATCH-UP"}
	if w.TimeLag {
		titles = append(titles, "TIME-LAG")
	}
	t := ownTable(append(titles, "STATE/OWNER")...)
	marks := marksOf(w.findings())
	add := func(key trendKey, name, lag, age, last string) {
		if mark := marks[key]; mark != "" {
			last = mark + " " + last
		}
		trend := w.trends[key]
		if lag == missing {
			trend = nil
		}
		t.add(name, lag, trend.sparkline(trendLength))
		cells := trend.cells()
		if marks[key] != "" && trend != nil {
			cells[len(cells)-1] = "never" // a group's healthy partitions must not hide the stalled ones
		} else if strings.HasSuffix(lag, "+") && cells[len(cells)-1] != "never" {
			cells[len(cells)-1] = missing // nor those whose lag is unknown
		}
		t.add(cells...)
		if w.TimeLag {
			t.add(age)
		}
		t.add(last)
	}
	for _, sum := range worstFirst(w.sample.Groups) {
		g := sum.group
		state := missing
		if g.State != "" {
			state = string(g.State) + ", " + words.Plural(len(g.Members), "member")
		}
		add(trendKey{group: g.Name}, g.Name, sum.String(), oldestUnread(g, w.sample.Time), state)
		if !w.Partitions {
			continue
		}
		for _, p := range problemsFirst(*g, marks) {
			expired, _ := p.Expired()
			add(trendKey{g.Name, p.TopicPartition}, "  "+p.Name(), markExpired(numberIf(p.Lag()), expired),
				spanIf(p.TimeLag(w.sample.Time)), ownersWithHosts(p))
		}
	}
	return t.lines()
}
