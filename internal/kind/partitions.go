package kind

import (
	"slices"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/wire"
)

// setPartitions joins a described group's assignments with its commits.
func setPartitions(g *group.Group, c Commits) {
	g.Partitions = c.AsPartitions()
	var uncommitted []group.Partition
	for i := range g.Members {
		owner := &g.Members[i]
		for _, tp := range owner.Assignment {
			if p := g.Partition(tp); p != nil {
				p.Owner = owner
				continue
			}
			p := group.BlankPartition(tp)
			p.Commit.Err, p.Owner = c.Err, owner
			uncommitted = append(uncommitted, p)
		}
	}
	g.AddPartitions(uncommitted)
	if g.Traits().SharedPartitions {
		sharePartitions(g, c.Lags)
	}
}

// sharePartitions gives each partition all its owners in place of one, and the broker's lag.
func sharePartitions(g *group.Group, lags map[group.TopicPartition]int64) {
	for i := range g.Partitions {
		p := &g.Partitions[i]
		p.Owner, p.Share = nil, &group.SharePartition{}
		p.Share.Lag, p.Share.LagKnown = lags[p.TopicPartition]
	}
	for _, m := range g.Members {
		for _, tp := range m.Assignment {
			share := g.Partition(tp).Share
			share.Owners = append(share.Owners, m.ID)
		}
	}
}

// AddMissing adds the partitions of the named topics that have neither an owner nor a commit.
func AddMissing(g *group.Group, topics map[string]wire.Topic, names []string) {
	if g.Err != nil {
		return
	}
	var missing []group.Partition
	for _, name := range names {
		for partition := range int32(len(topics[name].Leaders)) {
			p := group.BlankPartition(group.TopicPartition{Topic: name, Partition: partition})
			if g.Partition(p.TopicPartition) != nil {
				continue
			}
			if g.Traits().SharedPartitions {
				p.Share = &group.SharePartition{}
			}
			missing = append(missing, p)
		}
	}
	g.AddPartitions(missing)
}

// DropImplied drops the partitions that a streams group's tasks imply but that do not exist. They arise when a
// topology merges two topics, since it has as many tasks as the larger topic has partitions. The topics must have
// been looked up.
func DropImplied(r *wire.Router, g *group.Group) {
	if !slices.ContainsFunc(g.Members, func(m group.Member) bool { return m.Tasks != nil }) {
		return
	}
	g.Partitions = slices.DeleteFunc(g.Partitions, func(p group.Partition) bool {
		if p.Owner == nil || p.Owner.Tasks == nil || p.Commit != (group.Offset{}) {
			return false
		}
		leaders := r.KnownTopic(p.Topic).Leaders
		return len(leaders) > 0 && int(p.Partition) >= len(leaders)
	})
}
