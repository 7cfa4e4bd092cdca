package render

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/kgroups/kgroups"
)

// total is a group's lag, added up.
type total struct {
	group *kgroups.Group
	lag   int64
	// counted is how many partitions have a known lag, and complete whether that is all.
	counted  int
	complete bool
	worst    *kgroups.Partition
	worstLag int64
	// expired is the part of lag whose records are deleted.
	expired int64
}

func addUp(g *kgroups.Group) total {
	t := total{group: g, complete: g.Err == nil}
	for i, p := range g.Partitions {
		lag, known := p.Lag()
		if !known {
			// A log that holds no records has no lag, commit or not.
			log := logOf(p)
			t.complete = t.complete && p.Err() == nil && log.End.Valid && log.End.At == log.Start.At
			continue
		}
		t.counted++
		expired, _ := p.Expired()
		t.lag, t.expired = t.lag+max(lag, 0), t.expired+expired
		if lag > t.worstLag {
			t.worst, t.worstLag = &g.Partitions[i], lag
		}
	}
	return t
}

func (t total) known() bool { return t.complete || t.counted > 0 }

func (t total) String() string {
	if !t.complete && t.counted > 0 {
		return markExpired(number(t.lag), t.expired) + "+"
	}
	return markExpired(numberIf(t.lag, t.complete), t.expired)
}

// ExpiredLegend explains the mark on a lag that counts deleted records.
const ExpiredLegend = "A lag marked * counts records that are already deleted."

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
		totals[i] = addUp(&groups[i])
	}
	readable := func(t total) int {
		if t.group.Err != nil {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(totals, func(a, b total) int { return cmp.Or(cmp.Compare(readable(a), readable(b)), cmp.Compare(b.lag, a.lag)) })
	return totals
}

// Summary writes a line per group, worst first.
func Summary(w io.Writer, s kgroups.Snapshot, withTimeLag bool) (marks Marks) {
	titles := []string{"GROUP", "STATE", "MEMBERS", "TOTAL-LAG", "WORST-PARTITION", "WORST-LAG"}
	if withTimeLag {
		titles = append(titles, "TIME-LAG")
	}
	t := ownTable(titles...)
	for _, sum := range worstFirst(s.Groups) {
		g := sum.group
		worst := missing
		if sum.worst != nil {
			worst = sum.worst.Name()
		}
		t.add(g.Name, orMissing(string(g.State)), numberIf(len(g.Members), g.State != ""), sum.String(), worst, numberIf(sum.worstLag, sum.worst != nil))
		if withTimeLag {
			t.add(oldestUnread(g, s.Time))
		}
		marks = Marks{marks.Incomplete || !sum.complete && sum.counted > 0, marks.Expired || sum.expired > 0}
	}
	t.write(w)
	return marks
}

func oldestUnread(g *kgroups.Group, now time.Time) string {
	var oldest time.Duration
	complete := len(g.Partitions) > 0
	for _, p := range g.Partitions {
		age, known := timeLag(p, now)
		oldest, complete = max(oldest, age), complete && known
	}
	if !complete && oldest > 0 {
		return span(oldest) + "+"
	}
	return spanIf(oldest, complete)
}
