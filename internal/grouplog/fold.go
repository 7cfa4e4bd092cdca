package grouplog

import (
	"maps"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
)

const (
	// thinning is how close commits must follow each other for some to be left out.
	thinning = 250 * time.Millisecond
	// memory is how far back a log that is followed is remembered.
	memory = 15 * time.Minute
)

// fold is what the stretches of one log partition, taken in order, add up to. Times are in milliseconds.
type fold struct {
	groups map[string]*groupFold
	// open holds the commits that wait for each producer's marker.
	open map[int64][]entry
	// begin is where the first stretch began, and next is the offset after the last record.
	begin, next int64
	// gapEnd is the offset after the last gap, or 0.
	gapEnd                 int64
	started                bool
	from, until, newLeader int64
	epoch                  int32
}

type groupFold struct {
	partitions map[group.TopicPartition]*partitionFold
	roster
	// unreadable is the group's last record that could not be decoded.
	unreadable entry
}

type partitionFold struct {
	commits []group.TimedCommit
	// decidedAt is the log offset of the last commit or deletion that took effect.
	decidedAt int64
	deleted   bool
}

func newFold(begin int64) *fold {
	return &fold{groups: map[string]*groupFold{}, open: map[int64][]entry{}, begin: begin, next: begin}
}

func (f *fold) group(name string) *groupFold {
	g := f.groups[name]
	if g == nil {
		g = &groupFold{partitions: map[group.TopicPartition]*partitionFold{}, roster: newRoster(f.begin == 0)}
		f.groups[name] = g
	}
	return g
}

func (g *groupFold) partition(tp group.TopicPartition) *partitionFold {
	p := g.partitions[tp]
	if p == nil {
		p = &partitionFold{}
		g.partitions[tp] = p
	}
	return p
}

// add takes the stretch that follows the last.
func (f *fold) add(s *stretch) {
	if s.records == 0 {
		return
	}
	if !f.started {
		f.from = s.first.time
	} else if s.firstEpoch != f.epoch {
		f.newLeader = s.first.time
	}
	if s.afterGap.offset > 0 {
		f.gapEnd, f.from = s.afterGap.offset, max(f.from, s.afterGap.time)
	} else if s.first.offset != f.next {
		f.gapEnd, f.from = s.first.offset, max(f.from, s.first.time)
	}
	f.started, f.next, f.epoch = true, s.next, s.lastEpoch
	f.until, f.newLeader = max(f.until, s.newest), max(f.newLeader, s.newLeader)
	for _, e := range s.entries {
		f.apply(e)
	}
}

func (f *fold) apply(e entry) {
	switch event := e.event.(type) {
	case nil:
		f.group(e.group).unreadable = e
	case OffsetCommitted:
		if event.Transactional {
			f.open[event.ProducerID] = append(f.open[event.ProducerID], e)
		} else {
			f.commit(e, e.time)
		}
	case TransactionEnded:
		if event.Committed {
			for _, waiting := range f.open[event.ProducerID] {
				f.commit(waiting, e.time)
			}
		}
		delete(f.open, event.ProducerID)
	case OffsetDeleted:
		*f.group(e.group).partition(event.TopicPartition) = partitionFold{decidedAt: e.offset, deleted: true}
	default:
		f.group(e.group).follow(e, f.gapEnd)
	}
}

func (f *fold) commit(e entry, millis int64) {
	event := e.event.(OffsetCommitted)
	p := f.group(e.group).partition(event.TopicPartition)
	if e.offset < p.decidedAt {
		return // overtaken while its transaction was open
	}
	c, n := group.TimedCommit{Time: time.UnixMilli(millis), Offset: event.Offset}, len(p.commits)
	// A new coordinator's clock may be behind.
	if n > 0 && c.Time.Before(p.commits[n-1].Time) {
		c.Time = p.commits[n-1].Time
	}
	// Both ends of a burst stay, so that the pauses around it keep their length.
	if n >= 2 && c.Time.Sub(p.commits[n-1].Time) < thinning && p.commits[n-1].Time.Sub(p.commits[n-2].Time) < thinning {
		n--
	}
	p.commits, p.decidedAt = append(p.commits[:n], c), e.offset
}

// since returns the commits from a time on, and the last one before.
func (p *partitionFold) since(from time.Time) []group.TimedCommit {
	i, _ := slices.BinarySearchFunc(p.commits, from, func(c group.TimedCommit, t time.Time) int { return c.Time.Compare(t) })
	return p.commits[max(i-1, 0):]
}

// forget drops what is older than memory.
func (f *fold) forget() {
	f.from = max(f.from, f.until-memory.Milliseconds())
	from := time.UnixMilli(f.from)
	for _, g := range f.groups {
		for _, p := range g.partitions {
			p.commits = p.since(from)
		}
		g.forget(from)
	}
}

// meets reports whether reading further back would add nothing that is needed.
func (f *fold) meets(need Need) bool {
	g, compacted := f.group(need.Group), f.gapEnd > 0
	if need.Span > 0 && (!g.seen && !need.OnlyCommits || !compacted && f.until-f.from < need.Span.Milliseconds()) {
		return false
	}
	commits := need.Commits
	if compacted {
		commits = min(commits, 1)
	}
	return commits <= 0 || !slices.ContainsFunc(need.Partitions, func(tp group.TopicPartition) bool {
		p := g.partitions[tp]
		return p == nil || !p.deleted && len(p.commits) < commits
	})
}

// past returns a copy of what is known of a group.
func (f *fold) past(name string) (*group.Timeline, error) {
	if !f.started {
		return &group.Timeline{}, nil
	}
	past := &group.Timeline{From: time.UnixMilli(f.from), Until: time.UnixMilli(f.until)}
	g := f.groups[name]
	if g == nil {
		return past, nil
	}
	if g.unreadable.err != nil && g.unreadable.time >= f.from {
		return nil, g.unreadable.err
	}
	for _, tp := range slices.SortedFunc(maps.Keys(g.partitions), group.TopicPartition.Compare) {
		if commits := g.partitions[tp].since(past.From); len(commits) > 0 {
			past.Partitions = append(past.Partitions, group.CommitSeries{TopicPartition: tp, Commits: slices.Clone(commits)})
		}
	}
	past.Regrouped = g.changed
	past.Members = g.since(past.From, time.UnixMilli(f.newLeader))
	return past, nil
}
