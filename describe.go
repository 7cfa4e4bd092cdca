package kgroups

import (
	"cmp"
	"context"
	"slices"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// Detail says how much of a group is read. Each level includes those before it.
type Detail int

// The levels of detail.
const (
	// DetailMembers reads state, members and assignments.
	DetailMembers Detail = iota
	// DetailCommits adds Group.Partitions, with the committed offsets.
	DetailCommits
	// DetailLag adds the end of each log, and the partitions of the group's
	// topics that have neither an owner nor a commit.
	DetailLag
	// DetailLogs adds each log's start and last stable offset.
	DetailLogs
)

// DescribeOptions say what Describe reads. The zero value reads members only.
type DescribeOptions struct {
	Detail Detail
	// TimeLag implies DetailLag and fills Partition.Unread where there is lag,
	// by fetching from the commit on. It needs READ on the topics; where that
	// is missing, Unread carries the error and Describe does not fail.
	TimeLag bool
	// LogStart adds each log's start to DetailLag, for Partition.Expired.
	LogStart bool
	// OnlyInUse leaves out the partitions that have neither an owner nor a commit, as Kafka's own table does.
	// Group.TotalLag and Group.TimeLag then cannot tell that they are incomplete.
	OnlyInUse bool
	// CommitTimes implies DetailCommits and fills Partition.CommitTime from the tail of the coordinator's log.
	// That needs READ on __consumer_offsets. Where it cannot be read, Snapshot.LogErr says why and Describe does not fail.
	CommitTimes bool
}

// Describe reads groups of any kind. A group or partition that cannot be read
// carries its own error and spoils no other. It needs DESCRIBE on the groups and
// their topics; Kafka silently leaves out commits on topics that the user may not describe.
// From DetailLag on, an unreadable assignment is an error too, since owners are then missing.
func (c *Client) Describe(ctx context.Context, groups GroupSelection, opts DescribeOptions) (Snapshot, error) {
	if err := groups.validate(); err != nil {
		return Snapshot{}, err
	}
	r := c.route(ctx)
	defer r.Close()
	s, listErr := describe(ctx, r, groups.forReading(), opts)
	return s, s.errs(listErr, opts.Detail >= DetailLag || opts.TimeLag)
}

// describe returns the error of an incomplete listing only.
func describe(ctx context.Context, r *wire.Router, groups GroupSelection, opts DescribeOptions) (Snapshot, error) {
	if opts.TimeLag {
		opts.Detail = max(opts.Detail, DetailLag)
	}
	if opts.CommitTimes {
		opts.Detail = max(opts.Detail, DetailCommits)
	}
	s, listErr := readSnapshot(ctx, r, groups, reading{commits: opts.Detail >= DetailCommits, logsFollow: opts.Detail >= DetailLag})
	for i := range s.Groups {
		s.Groups[i].require(groups.readable())
	}
	logsCtx := ctx
	if opts.TimeLag {
		var cancel context.CancelFunc
		logsCtx, cancel = wire.Step(ctx)
		defer cancel()
	}
	whole := opts.Detail >= DetailLag && !opts.OnlyInUse
	if whole {
		completeTopics(logsCtx, r, s.Groups)
	}
	switch {
	case opts.Detail >= DetailLogs:
		attachLogs(logsCtx, r, s.Groups, logs.Start, logs.Stable, logs.End)
	case opts.Detail < DetailLag:
	// Without a commit, it takes the log's start to tell that there is nothing to read.
	case opts.LogStart || whole && slices.ContainsFunc(s.Groups, Group.lacksCommits):
		attachLogs(logsCtx, r, s.Groups, logs.Start, logs.End)
	default:
		attachLogs(logsCtx, r, s.Groups, logs.End)
	}
	for i := range s.Groups {
		s.Groups[i].dropImplied(r)
	}
	if opts.CommitTimes {
		timesCtx, cancel := wire.OptionalStep(ctx, logPatience)
		defer cancel()
		s.LogErr = readCommitTimes(timesCtx, r, s.Groups)
	}
	if opts.TimeLag {
		findUnread(ctx, r, s.Groups, func(_ *Group, p *Partition) Offset { return p.Commit })
	}
	return s, listErr
}

// errs joins the listing's error and those of the groups and partitions.
func (s Snapshot) errs(listErr error, ownersMatter bool) error {
	f := failures{listErr}
	for _, g := range s.Groups {
		if f.group(g.Name, g.Err); g.Err != nil {
			continue
		}
		for i := range g.Partitions {
			p := &g.Partitions[i]
			if err := p.Err(); err != nil || p.Unread != nil {
				f.partition(g.Name, p.TopicPartition, cmp.Or(err, p.Unread.fault()))
			}
		}
		if ownersMatter {
			f.group(g.Name, g.ownersErr())
		}
	}
	return f.err()
}

// fault returns why the search failed, unless a permission is all that it lacked.
func (u *Unread) fault() error {
	if u == nil || wire.IsDenied(u.Offset.Err) {
		return nil
	}
	return u.Offset.Err
}

// completeTopics gives each group all partitions of its topics, since one without a commit can hide any lag.
// It returns the topics that cannot be looked up. Those also fail on the partitions that are listed.
func completeTopics(ctx context.Context, r *wire.Router, groups []Group) map[string]error {
	used := each.Map(groups, func(g Group) []string {
		return slices.Compact(each.Map(g.Partitions, func(p Partition) string { return p.Topic }))
	})
	topics, err := r.AwaitTopics(ctx, sortedSet(slices.Concat(used...)), false)
	errs := map[string]error{}
	for i := range groups {
		for _, name := range used[i] {
			if err != nil || topics[name].Err != nil {
				errs[name] = cmp.Or(err, topics[name].Err)
			}
		}
		groups[i].addMissing(topics, used[i])
		groups[i].dropImplied(r)
	}
	return errs
}

// addMissing adds the partitions of the named topics that have neither an owner nor a commit.
func (g *Group) addMissing(topics map[string]wire.Topic, names []string) {
	if g.Err != nil {
		return
	}
	var missing []Partition
	for _, name := range names {
		for partition := range int32(len(topics[name].Leaders)) {
			p := blankPartition(TopicPartition{name, partition})
			if g.partition(p.TopicPartition) != nil {
				continue
			}
			if g.traits().SharedPartitions {
				p.Share = &SharePartition{}
			}
			missing = append(missing, p)
		}
	}
	g.addPartitions(missing)
}

func (g Group) lacksCommits() bool {
	return slices.ContainsFunc(g.Partitions, func(p Partition) bool { return !p.Commit.Valid })
}

// dropImplied drops the partitions that a task implies and that do not exist. A topology that
// merges two topics has as many tasks as the larger has partitions. The topics must have been looked up.
func (g *Group) dropImplied(r *wire.Router) {
	if !slices.ContainsFunc(g.Members, func(m Member) bool { return m.Tasks != nil }) {
		return
	}
	g.Partitions = slices.DeleteFunc(g.Partitions, func(p Partition) bool {
		if p.Owner == nil || p.Owner.Tasks == nil || p.Commit != (Offset{}) {
			return false
		}
		leaders := r.KnownTopic(p.Topic).Leaders
		return len(leaders) > 0 && int(p.Partition) >= len(leaders)
	})
}

// attachLogs reads one Log for each partition, however many groups are on it.
func attachLogs(ctx context.Context, r *wire.Router, groups []Group, queries ...logs.Query) {
	shared, bounds := map[string]map[int32]*Log{}, logs.Set{}
	// Partitions come in runs of one topic, and its name is the slow part of a look-up.
	var topic string
	var ofTopic map[int32]*Log
	for _, g := range groups {
		for i := range g.Partitions {
			p := &g.Partitions[i]
			if ofTopic == nil || p.Topic != topic {
				if topic = p.Topic; shared[topic] == nil {
					shared[topic] = map[int32]*Log{}
				}
				ofTopic = shared[topic]
			}
			if p.Log = ofTopic[p.Partition]; p.Log == nil {
				p.Log = &Log{}
				ofTopic[p.Partition] = p.Log
				bounds.Add(p.twin())
			}
		}
	}
	bounds.Read(ctx, r, queries...)
	for tp, b := range bounds {
		*shared[tp.Topic][tp.Partition] = logOf(b)
	}
}

// findUnread fills Unread of the partitions for which from gives an offset below the log's end.
func findUnread(ctx context.Context, r *wire.Router, groups []Group, from func(*Group, *Partition) Offset) {
	var partitions []*Partition
	var positions []logs.Position
	for i := range groups {
		g := &groups[i]
		for j := range g.Partitions {
			p := &g.Partitions[j]
			if offset := from(g, p); offset.Valid && p.Log.End.Valid && offset.At < p.Log.End.At {
				partitions, positions = append(partitions, p), append(positions, logs.Position{TopicPartition: p.twin(), Offset: offset.At})
			}
		}
	}
	found := logs.FirstRecords(ctx, r, positions)
	for i, p := range partitions {
		first := found[positions[i]]
		p.Unread = &Unread{Offset: Offset(first.Offset), Time: first.Time, Transactional: first.Transactional}
	}
}
