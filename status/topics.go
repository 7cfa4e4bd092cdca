package status

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/kgroups/kgroups/diagnose"
	"github.com/kgroups/kgroups/group"
)

// Topic is how the groups stand on one topic.
type Topic struct {
	Name string
	// Lines has the lag and age of each group on this topic alone, and no Flow. The verdict is the whole group's.
	Lines []Line
	// Lag is the sum over the groups, and Age the greatest. Unless they are complete, they may be more.
	Lag                      int64
	Age                      time.Duration
	LagComplete, AgeComplete bool
}

// Topics returns each topic that a group reads. The topics, and the lines of each, come in the order that is asked for.
func (s Status) Topics(by Order) []Topic {
	groups, topics := group.Snapshot{Groups: s.Groups}, map[string]*Topic{}
	// A group that could not be read may be on any topic.
	unread := func(g group.Group) bool { return g.Err != nil && len(g.Partitions) == 0 }
	complete := !slices.ContainsFunc(s.Groups, unread)
	for _, l := range s.Lines {
		g := *groups.Group(l.Group)
		for rest := g.Partitions; len(rest) > 0; rest = rest[len(g.Partitions):] {
			name := rest[0].Topic
			g.Partitions = rest
			if end := slices.IndexFunc(rest, func(p group.Partition) bool { return p.Topic != name }); end >= 0 {
				g.Partitions = rest[:end]
			}
			l := l
			l.Flow = diagnose.Flow{}
			l.Ages = slices.DeleteFunc(slices.Clone(l.Ages), func(a diagnose.TopicAge) bool { return a.Topic != name })
			l.measure(g)
			t := cmp.Or(topics[name], &Topic{Name: name, LagComplete: complete, AgeComplete: complete})
			t.add(l)
			topics[name] = t
		}
	}
	// A topic sorts as a line would that has its sums and its worst verdict.
	var standIns []Line
	for t := range maps.Values(topics) {
		Sort(t.Lines, ByVerdict)
		standIns = append(standIns, Line{Group: t.Name, Health: t.Lines[0].Health, Finding: t.Lines[0].Finding,
			Lag: group.LagTotal{Lag: t.Lag}, Age: t.Age})
		Sort(t.Lines, by)
	}
	Sort(standIns, by)
	sorted := make([]Topic, len(standIns))
	for i, l := range standIns {
		sorted[i] = *topics[l.Group]
	}
	return sorted
}

func (t *Topic) add(l Line) {
	t.Lines = append(t.Lines, l)
	t.Lag, t.LagComplete = t.Lag+l.Lag.Lag, t.LagComplete && l.Lag.Complete
	t.Age, t.AgeComplete = max(t.Age, l.Age), t.AgeComplete && l.AgeComplete
}
