package kgroups

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/wire"
)

// Snapshot is a set of groups at one moment.
type Snapshot struct {
	// Time is when the commits had been read. The logs were read just after,
	// so that timing alone never makes lag negative.
	Time time.Time
	// Groups is sorted by name.
	Groups []Group
	// LogErr says why DescribeOptions.CommitTimes could not read the coordinator's log.
	LogErr error
}

func (s Snapshot) group(name string) *Group {
	return findByName(s.Groups, name, func(g *Group) string { return g.Name })
}

// findByName returns the item of a sorted slice that has the name, or nil.
func findByName[T any](items []T, name string, nameOf func(*T) string) *T {
	i, found := sort.Find(len(items), func(i int) int { return cmp.Compare(name, nameOf(&items[i])) })
	if !found {
		return nil
	}
	return &items[i]
}

func (s Snapshot) partition(group string, tp TopicPartition) *Partition {
	if g := s.group(group); g != nil {
		return g.partition(tp)
	}
	return nil
}

// reading says what a snapshot asks for, besides the members.
type reading struct {
	commits bool
	// permissions asks what the user may do to each group.
	permissions bool
	// removal checks that the coordinator can remove members.
	removal bool
	// logsFollow prepares for reading the logs while the coordinators answer.
	logsFollow bool
}

// manyGroups is from how many groups on it pays to ask for all topics' leaders
// in advance, rather than a round trip later for those that the groups read.
const manyGroups = 16

// errLostInHandover is no proof of a deletion: a coordinator that has just taken
// over hides the last writes, for a moment or until the next one.
var errLostInHandover = wire.RetryBriefly(errors.New("it was listed, and then moved to a coordinator that does not show it"))

// readSnapshot reads groups of any kind. Its error is that of an incomplete listing.
func readSnapshot(ctx context.Context, r *wire.Router, selection GroupSelection, what reading) (Snapshot, error) {
	groups, listErr := selectGroups(ctx, r, selection)
	onlyToFilter := !what.commits && len(selection.filter.Topics) > 0
	what.commits = what.commits || onlyToFilter
	ctx, cancel := wire.Step(ctx)
	defer cancel()

	var prefetch sync.WaitGroup
	defer prefetch.Wait()
	if what.logsFollow && selection.listed && len(groups) >= manyGroups {
		// Whatever this misses is asked for again by name.
		prefetch.Go(func() { _ = r.LoadTopics(ctx, nil, what.permissions) })
	}

	// A search of groups would read those that other batches are filling.
	names, byName := make([]string, len(groups)), make(map[string]*Group, len(groups))
	for i, g := range groups {
		names[i], byName[g.Name] = g.Name, &groups[i]
	}
	listedBy := r.KnownCoordinators()
	errs := r.AtCoordinators(ctx, names, wire.GroupsPerRequest, func(ctx context.Context, node int32, names []string) map[string]error {
		if what.logsFollow && !selection.listed {
			r.Warm()
		}
		batch := each.Map(names, func(name string) *Group { return byName[name] })
		readGroups(ctx, r, node, batch, what)
		errs := map[string]error{}
		for _, g := range batch {
			if selection.listed && node != listedBy[g.Name] && errors.Is(g.Err, ErrGroupNotFound) {
				g.State, g.Err = "", errLostInHandover
			}
			if g.Err != nil {
				errs[g.Name] = g.Err
			}
		}
		return errs
	})
	for name, err := range errs {
		byName[name].Err = err
	}
	if selection.listed {
		// Nobody asked for a group that was deleted since the listing.
		groups = slices.DeleteFunc(groups, func(g Group) bool { return errors.Is(g.Err, ErrGroupNotFound) || !selection.filter.takes(g) })
	}
	for i := 0; onlyToFilter && i < len(groups); i++ {
		groups[i].Partitions = nil
	}
	return Snapshot{Time: time.Now(), Groups: groups}, listErr
}

// selectGroups returns the selected groups, with as much of them as a listing tells.
func selectGroups(ctx context.Context, r *wire.Router, selection GroupSelection) ([]Group, error) {
	if !selection.listed {
		if err := selection.checkSupported(ctx, r); err != nil {
			return nil, err
		}
		return each.Map(selection.names, func(name string) Group { return Group{Name: name} }), nil
	}
	ctx, cancel := wire.Step(ctx)
	defer cancel()
	listings, err := listGroups(ctx, r, selection)
	return each.Map(listings, func(l kind.Listing) Group {
		if !l.TypeIsKnown {
			return Group{Name: l.Name}
		}
		return Group{Name: l.Name, Type: GroupType(l.Type)}
	}), err
}

// readGroup reads one group from a broker known to coordinate it.
func readGroup(ctx context.Context, r *wire.Router, node int32, name string) *Group {
	g := &Group{Name: name}
	readGroups(ctx, r, node, []*Group{g}, reading{})
	return g
}

func readGroups(ctx context.Context, r *wire.Router, node int32, groups []*Group, what reading) {
	read := each.Map(groups, func(g *Group) *kind.Group { return &kind.Group{Name: g.Name, Type: kind.Type(g.Type)} })
	kind.Read(ctx, r, node, read, kind.Reading{Commits: what.commits, Permissions: what.permissions, Removal: what.removal})
	coordinator := Broker(r.Broker(node))
	for i, g := range read {
		*groups[i] = Group{Name: g.Name, Type: GroupType(g.Type), ProtocolType: g.ProtocolType, State: GroupState(g.State),
			Coordinator: coordinator, Assignor: g.Assignor, Epoch: g.Epoch, TargetEpoch: g.TargetEpoch,
			Members: mapOrNil(g.Members, memberOf), InternalTopics: g.InternalTopics, Err: g.Err, hints: g.Hints}
		if what.commits {
			groups[i].setCommits(commitsOf(g.Commits))
		}
		if what.commits && groups[i].traits().SharedPartitions {
			groups[i].sharePartitions(g.Commits.Lags)
		}
	}
}

// sharePartitions gives each partition all its owners in place of one, and the broker's lag.
func (g *Group) sharePartitions(lags map[wire.TopicPartition]int64) {
	for i := range g.Partitions {
		p := &g.Partitions[i]
		p.Owner, p.Share = nil, &SharePartition{}
		p.Share.Lag, p.Share.LagKnown = lags[p.twin()]
	}
	for _, m := range g.Members {
		for _, tp := range m.Assignment {
			share := g.partition(tp).Share
			share.Owners = append(share.Owners, m.ID)
		}
	}
}

// setCommits joins a described group's assignments with its commits.
func (g *Group) setCommits(c commits) {
	g.Partitions = c.partitions()
	var uncommitted []Partition
	for i := range g.Members {
		owner := &g.Members[i]
		for _, tp := range owner.Assignment {
			if p := g.partition(tp); p != nil {
				p.Owner = owner
			} else {
				uncommitted = append(uncommitted, Partition{TopicPartition: tp, Commit: Offset{Err: c.err}, LeaderEpoch: -1, Owner: owner})
			}
		}
	}
	g.addPartitions(uncommitted)
}
