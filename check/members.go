package check

import (
	"fmt"
	"slices"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

func (g *meter) stable(m *Measurement) {
	m.decide(g.group.State == group.StateStable, string(g.group.State))
}

func (g *meter) members(m *Measurement) {
	present := len(slices.DeleteFunc(slices.Clone(g.group.Members), group.Member.Away))
	m.Measured = int64(present)
	m.decide(m.Measured >= m.Limit, fmt.Sprint(present)+g.awayNote())
}

func (g *meter) awayNote() string {
	away := slices.DeleteFunc(slices.Clone(g.group.Members), func(m group.Member) bool { return !m.Away() })
	if len(away) == 0 {
		return ""
	}
	return "; away: " + words.Some(each.Map(away, group.Member.Name))
}

func (g *meter) owned(m *Measurement) {
	owned := map[group.TopicPartition]bool{}
	for _, member := range g.group.Members {
		for _, tp := range member.Assignment {
			// In a classic rebalance Kafka shows who owned them before.
			owned[tp] = owned[tp] || !member.Away() && !g.group.StoppedToRebalance()
		}
	}
	var unowned, contested []group.TopicPartition
	for _, p := range g.group.Partitions {
		if !owned[p.TopicPartition] {
			unowned = append(unowned, p.TopicPartition)
		} else if len(p.OtherOwners) > 0 {
			contested = append(contested, p.TopicPartition)
		}
	}
	m.Partitions = group.SortPartitions(slices.Concat(unowned, contested))
	m.Measured = m.Limit - int64(len(m.Partitions))
	evidence := fmt.Sprintf("%d of %d", m.Measured, m.Limit)
	switch {
	case m.Limit == 0:
		evidence = "no partition is assigned"
	case len(unowned) > 0 && len(unowned) < len(g.group.Partitions):
		evidence += "; unowned: " + group.SomePartitions(unowned)
	}
	if len(contested) > 0 {
		evidence += "; several owners: " + group.SomePartitions(contested)
	}
	m.decide(m.Limit > 0 && m.Measured == m.Limit, evidence+g.awayNote())
	g.doubt(m, func(group.Partition) error { return nil })
}
