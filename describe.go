package kgroups

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/each"
)

// Detail says how much of a group is read. Each level includes those before it.
type Detail int

// The levels of detail.
const (
	// DetailMembers reads state, members and assignments.
	DetailMembers Detail = iota
	// DetailCommits adds Group.Partitions, with the committed offsets.
	DetailCommits
	// DetailLag adds the end of each log.
	DetailLag
	// DetailLogs adds each log's start and last stable offset, and the partitions
	// of assigned topics that have neither an owner nor a commit.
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
}

// Snapshot is a set of groups at one moment.
type Snapshot struct {
	// Time is when the commits had been read. The logs were read just after,
	// so that timing alone never makes lag negative.
	Time time.Time
	// Groups is sorted by name.
	Groups []Group
}

func (s Snapshot) group(name string) *Group {
	i, found := slices.BinarySearchFunc(s.Groups, name, func(g Group, name string) int { return cmp.Compare(g.Name, name) })
	if !found {
		return nil
	}
	return &s.Groups[i]
}

func (s Snapshot) failures() failures {
	var f failures
	for _, g := range s.Groups {
		f.group(g.Name, g.Err)
		for _, p := range g.Partitions {
			if g.Err == nil {
				f.partition(g.Name, p.TopicPartition, cmp.Or(p.Err(), p.Unread.fault()))
			}
		}
	}
	return f
}

// Describe reads consumer groups. A group or partition that cannot be read
// carries its own error and spoils no other. It needs DESCRIBE on the groups and
// their topics; Kafka silently leaves out commits on topics that the user may not describe.
// From DetailLag on, an unreadable assignment is an error too, since owners are then missing.
func (c *Client) Describe(ctx context.Context, groups GroupSelection, opts DescribeOptions) (Snapshot, error) {
	if err := groups.validate(); err != nil {
		return Snapshot{}, err
	}
	r := c.route(ctx)
	defer r.close()
	return r.describe(ctx, groups, opts)
}

func (r *router) describe(ctx context.Context, groups GroupSelection, opts DescribeOptions) (Snapshot, error) {
	if opts.TimeLag {
		opts.Detail = max(opts.Detail, DetailLag)
	}
	s, listErr := r.snapshot(ctx, groups, reading{commits: opts.Detail >= DetailCommits, logsFollow: opts.Detail >= DetailLag})
	for i := range s.Groups {
		s.Groups[i].requireConsumers()
	}
	if opts.Detail >= DetailLag {
		logsCtx, cancel := context.WithCancel(ctx)
		if opts.TimeLag {
			cancel()
			logsCtx, cancel = stage(ctx)
		}
		defer cancel()
		queries := []logQuery{logEnd}
		if opts.Detail >= DetailLogs {
			queries = []logQuery{logStart, logStable, logEnd}
			r.addUnowned(logsCtx, s.Groups)
		} else if opts.LogStart {
			queries = []logQuery{logStart, logEnd}
		}
		r.attachLogs(logsCtx, s.Groups, queries...)
	}
	if opts.TimeLag {
		r.findUnread(ctx, s.Groups, func(_ *Group, p *Partition) Offset { return p.Commit })
	}
	f := slices.Insert(s.failures(), 0, listErr)
	for i := 0; i < len(s.Groups) && opts.Detail >= DetailLag; i++ {
		f.group(s.Groups[i].Name, s.Groups[i].ownersErr())
	}
	return s, f.err()
}

// reading says what a snapshot asks the coordinators for, besides the members.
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
var errLostInHandover = doubtful{errors.New("it was listed, and then moved to a coordinator that does not show it")}

// snapshot reads groups of any kind. Its error is that of an incomplete listing.
func (r *router) snapshot(ctx context.Context, selection GroupSelection, what reading) (Snapshot, error) {
	groups, listErr := r.resolve(ctx, selection)
	ctx, cancel := stage(ctx)
	defer cancel()

	var prefetch sync.WaitGroup
	defer prefetch.Wait()
	if what.logsFollow && selection.all && len(groups) >= manyGroups {
		// Whatever this misses is asked for again by name.
		prefetch.Go(func() { _ = r.loadTopics(ctx, nil, what.permissions) })
	}

	s := Snapshot{Groups: groups}
	// A search of s would read the groups that other batches are filling.
	names, byName := make([]string, len(groups)), make(map[string]*Group, len(groups))
	for i, g := range groups {
		names[i], byName[g.Name] = g.Name, &groups[i]
	}
	listedBy := r.knownCoordinators()
	errs := r.atCoordinators(ctx, names, groupsPerRequest, func(ctx context.Context, node int32, names []string) map[string]error {
		if what.logsFollow {
			r.warm()
		}
		batch := each.Map(names, func(name string) *Group { return byName[name] })
		r.readGroups(ctx, node, batch, what)
		errs := map[string]error{}
		for _, g := range batch {
			if selection.all && node != listedBy[g.Name] && isAny(g.Err, ErrGroupNotFound) {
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
	if selection.all {
		// A group that was deleted since the listing is no longer one of "all".
		s.Groups = slices.DeleteFunc(s.Groups, func(g Group) bool { return isAny(g.Err, ErrGroupNotFound) })
	}
	s.Time = time.Now()
	return s, listErr
}

// resolve returns the selected groups, with as much of them as a listing tells.
func (r *router) resolve(ctx context.Context, selection GroupSelection) ([]Group, error) {
	if !selection.all {
		groups := make([]Group, len(selection.names))
		for i, name := range selection.names {
			groups[i].Name = name
		}
		return groups, nil
	}
	ctx, cancel := stage(ctx)
	defer cancel()
	listings, err := r.list(ctx)
	groups := make([]Group, len(listings))
	for i, l := range listings {
		groups[i].Name = l.Name
		if l.typeIsKnown {
			groups[i].Type = l.Type
		}
	}
	return groups, err
}

// readGroup reads one group's members from a broker known to coordinate it.
func (r *router) readGroup(ctx context.Context, node int32, name string) *Group {
	g := &Group{Name: name}
	r.readGroups(ctx, node, []*Group{g}, reading{})
	return g
}

// readGroups fills a batch of groups from their coordinator, in one round trip
// unless some are missing or of another kind.
func (r *router) readGroups(ctx context.Context, node int32, groups []*Group, what reading) {
	reqs := describeRequests(groups, what.permissions, TypeConsumer, TypeClassic)
	describes := len(reqs)
	if what.commits {
		reqs = append(reqs, commitsRequest(groupNames(groups)...))
	}
	if what.removal {
		reqs = append(reqs, versionsRequest())
	}
	answers := r.pipeline(ctx, node, reqs...)
	coordinator := r.broker(node)
	fillGroups(groups, coordinator, r.nameTopics(ctx, node, answers[:describes]))

	// Both kinds are asked for again: a group can change kind between two requests.
	missing := slices.DeleteFunc(slices.Clone(groups), func(g *Group) bool { return !isAny(g.Err, ErrGroupNotFound) })
	if len(missing) > 0 {
		reqs := describeRequests(missing, what.permissions, TypeClassic, TypeConsumer, TypeShare, TypeStreams)
		fillGroups(missing, coordinator, r.nameTopics(ctx, node, r.pipeline(ctx, node, reqs...)))
		if what.commits && slices.ContainsFunc(missing, func(g *Group) bool { return g.Err == nil }) {
			// The commits were read while the coordinator did not know the group.
			answers[describes] = r.pipeline(ctx, node, commitsRequest(groupNames(groups)...))[0]
		}
	}
	if what.commits {
		commits := r.collectCommits(ctx, node, groupNames(groups), answers[describes])
		for _, g := range groups {
			g.setCommits(commits[g.Name])
		}
	}
	if !what.commits {
		r.findStopped(ctx, node, groups)
	}
	if what.removal {
		requireBatchedLeave(groups, answers[len(answers)-1])
	}
}

func groupNames(groups []*Group) []string {
	names := make([]string, len(groups))
	for i, g := range groups {
		names[i] = g.Name
	}
	return names
}

// operations is the broker's bit set of what the user may do to a resource.
type operations int32

// forbid reports whether the broker said that op is not allowed. Whoever gets
// an answer may describe, so a set without that is the broker not telling.
func (o operations) forbid(op kmsg.ACLOperation) bool {
	return o > 0 && o&(1<<kmsg.ACLOperationDescribe) != 0 && o&(1<<op) == 0
}
