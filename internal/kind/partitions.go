package kind

import (
	"sort"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/wire"
)

// setPartitions joins a described group's assignments with its commits.
func setPartitions(g *group.Group, c Commits) {
	g.Partitions = c.AsPartitions()
	var uncommitted []group.Partition
	for _, m := range g.Members {
		for _, tp := range m.Assignment {
			if g.Partition(tp) == nil {
				p := group.BlankPartition(tp)
				p.Commit.Err = c.Err
				uncommitted = append(uncommitted, p)
			}
		}
	}
	g.AddPartitions(uncommitted)
	if g.Traits().SharedPartitions {
		sharePartitions(g, c.Lags)
	} else {
		setOwners(g)
	}
}

func setOwners(g *group.Group) {
	for i := range g.Members {
		m := &g.Members[i]
		for _, tp := range m.Assignment {
			if p := g.Partition(tp); p.Owner == nil {
				p.Owner = m
			} else {
				p.OtherOwners = append(p.OtherOwners, m)
			}
		}
	}
}

// sharePartitions gives each partition the members that read it, and the broker's lag.
func sharePartitions(g *group.Group, lags map[group.TopicPartition]int64) {
	for i := range g.Partitions {
		p := &g.Partitions[i]
		p.Share = &group.SharePartition{}
		p.Share.Lag, p.Share.LagKnown = lags[p.TopicPartition]
	}
	for _, m := range g.Members {
		for _, tp := range m.Assignment {
			share := g.Partition(tp).Share
			share.Owners = append(share.Owners, m.ID)
		}
	}
}

// Unused returns the partitions of the group's topics that have neither an owner nor a commit. It goes by what is
// known of the topics, and sends no request.
func Unused(r *wire.Router, g *group.Group) (unused []group.TopicPartition) {
	if g.Err != nil {
		return nil
	}
	for rest := g.Partitions; len(rest) > 0; {
		topic := rest[0].Topic
		count := sort.Search(len(rest), func(i int) bool { return rest[i].Topic != topic })
		listed := rest[:count]
		rest = rest[count:]
		for partition := range int32(len(r.KnownTopic(topic).Leaders)) {
			for len(listed) > 0 && listed[0].Partition < partition {
				listed = listed[1:]
			}
			if len(listed) == 0 || listed[0].Partition != partition {
				unused = append(unused, group.TopicPartition{Topic: topic, Partition: partition})
			}
		}
	}
	return unused
}

// AddUnused adds the partitions that Unused returns to the group's.
func AddUnused(r *wire.Router, g *group.Group) {
	g.AddPartitions(each.Map(Unused(r, g), func(tp group.TopicPartition) group.Partition {
		p := group.BlankPartition(tp)
		if g.Traits().SharedPartitions {
			p.Share = &group.SharePartition{}
		}
		return p
	}))
}
