package render

import (
	"cmp"
	"slices"
	"time"

	"github.com/kgroups/kgroups"
)

// total is a group with its lag.
type total struct {
	group *kgroups.Group
	kgroups.LagTotal
}

func (t total) String() string {
	if !t.Complete && t.Counted > 0 {
		return markExpired(number(t.Lag), t.Expired) + "+"
	}
	return markExpired(numberIf(t.Lag, t.Complete), t.Expired)
}

// IncompleteLegend explains the mark on a total that leaves partitions out.
const IncompleteLegend = "A total that ends in + is incomplete: some partitions have no commit, " +
	"have one beyond the log's end, or could not be read."

// ExpiredLegend explains the mark on a lag that counts deleted records.
const ExpiredLegend = "A lag marked * counts offsets that are already deleted."

func markExpired(lag string, expired int64) string {
	if expired > 0 {
		return lag + "*"
	}
	return lag
}

// Marks says which marks a table has used.
type Marks struct{ Incomplete, Expired bool }

// worstFirst puts unreadable groups on top, since their lag could be anything.
func worstFirst(groups []kgroups.Group) []total {
	totals := make([]total, len(groups))
	for i := range groups {
		totals[i] = total{&groups[i], groups[i].TotalLag()}
	}
	readable := func(t total) int {
		if t.group.Err != nil {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(totals, func(a, b total) int {
		return cmp.Or(cmp.Compare(readable(a), readable(b)), cmp.Compare(b.Lag, a.Lag))
	})
	return totals
}

// Summary writes a line per group, worst first.
func Summary(w *Text, s kgroups.Snapshot, withTimeLag bool) (marks Marks) {
	titles := []string{"GROUP", "STATE", "MEMBERS", "TOTAL-LAG", "WORST-PARTITION", "WORST-LAG"}
	if withTimeLag {
		titles = append(titles, "TIME-LAG")
	}
	t := ownTable(titles...)
	for _, sum := range worstFirst(s.Groups) {
		g := sum.group
		worst := missing
		if sum.WorstLag > 0 {
			worst = sum.Worst.Name()
		}
		t.add(g.Name, orMissing(string(g.State)), numberIf(len(g.Members), g.State != ""),
			sum.String(), worst, numberIf(sum.WorstLag, sum.WorstLag > 0))
		if withTimeLag {
			t.add(oldestUnread(g, s.Time))
		}
		marks = Marks{marks.Incomplete || !sum.Complete && sum.Counted > 0, marks.Expired || sum.Expired > 0}
	}
	t.write(w, dropped("WORST-LAG"), shortened("GROUP", longName), dropped("WORST-PARTITION"), dropped("MEMBERS"),
		shortened("GROUP", shortestName))
	return marks
}

func oldestUnread(g *kgroups.Group, now time.Time) string {
	oldest, complete := g.TimeLag(now)
	return atLeast(Span(oldest), oldest > 0, complete)
}
