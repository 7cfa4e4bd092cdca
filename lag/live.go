package lag

import (
	"github.com/kgroups/kgroups/group"
)

// SinceCommits returns about how much of a group's lag has arrived since its recent commits, by the pace at which the
// logs grew from an earlier reading. A Curve leaves that out, so a point that extends one must too.
func (c Curve) SinceCommits(earlier, now group.Snapshot, name string) (offsets int64) {
	g, between := now.Group(name), now.Time.Sub(earlier.Time)
	if g == nil || between <= 0 {
		return 0
	}
	for _, p := range g.Partitions {
		before, age := earlier.Partition(name, p.TopicPartition), now.Time.Sub(p.CommitTime)
		lag, known := p.Lag()
		if !known || before == nil || before.Log == nil || !before.Log.End.Valid || p.Log == nil ||
			age > freshFor(c.CommitInterval) {
			continue
		}
		arrived := float64(p.Log.End.At-before.Log.End.At) * age.Seconds() / between.Seconds()
		offsets += max(min(int64(arrived), lag), 0)
	}
	return offsets
}
