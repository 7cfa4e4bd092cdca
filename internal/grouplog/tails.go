package grouplog

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// Need says how far back to read for a group.
type Need struct {
	Group string
	// Commits is how many to find on each of Partitions.
	Partitions []group.TopicPartition
	Commits    int
	// Span is the time to cover, back from Past.Until. If it is positive, the last record of the members
	// is sought too, unless OnlyCommits is set.
	Span        time.Duration
	OnlyCommits bool
}

// Tails remembers the ends of the log that it has read. Its zero value is ready. It is for one goroutine at a time.
type Tails struct {
	// budget is defaultBudget if it is zero.
	budget budget
	// partitions is the topic's count, or 0 before it is known.
	partitions int
	tails      map[group.TopicPartition]*tail
	// err is why the last Read could not begin.
	err error
	// refusal is a missing topic or permission, which is not asked about again.
	refusal error
}

var errNotRead = errors.New("the group's part of " + OffsetsTopic + " was not read")

// Read goes back through the log as far as the needs ask and the budget allows. For a group that
// it has read before it only adds what is new. Past tells of any failure.
func (t *Tails) Read(ctx context.Context, r *wire.Router, needs []Need) {
	if len(needs) == 0 || t.refusal != nil {
		return
	}
	topic, err := t.lookUp(ctx, r, needs)
	if t.err = err; err != nil {
		if wire.IsDenied(err) || errors.Is(err, wire.ErrNoSuchPartition) {
			t.refusal = err
		}
		return
	}
	if t.partitions != len(topic.Leaders) {
		t.partitions, t.tails = len(topic.Leaders), map[group.TopicPartition]*tail{}
	}
	due := t.enrol(needs)
	// Each broker is asked on its own, so that one that is down holds up no other's groups.
	byLeader := map[int32]logs.Set{}
	for tp := range due {
		leader := topic.Leaders[tp.Partition]
		if byLeader[leader] == nil {
			byLeader[leader] = logs.Set{}
		}
		byLeader[leader].Add(tp)
	}
	rd := &reading{router: r, budget: cmp.Or(t.budget, defaultBudget)}
	share := min(rd.partitionBytes, rd.totalBytes/int64(len(due)))
	var tasks sync.WaitGroup
	for _, set := range byLeader {
		tasks.Go(func() {
			set.Read(ctx, r, logs.Start, logs.End)
			for tp, bounds := range set {
				tail := due[tp]
				if tail.err = cmp.Or(bounds.Start.Err, bounds.End.Err); tail.err == nil {
					tasks.Go(func() { tail.err = rd.update(ctx, tail, bounds.Start.At, bounds.End.At, share) })
				}
			}
		})
	}
	tasks.Wait()
	for _, tail := range due {
		if wire.IsDenied(tail.err) {
			t.refusal = tail.err
		}
	}
}

// lookUp returns the topic, and at first makes sure that it may be read.
func (t *Tails) lookUp(ctx context.Context, r *wire.Router, needs []Need) (wire.Topic, error) {
	first := t.partitions == 0
	topic, err := lookUpLog(ctx, r, first)
	if err != nil {
		return topic, err
	}
	if first && topic.Allowed <= 0 && len(needs) > 1 {
		// The metadata did not tell, so one fetch goes ahead of the many.
		ctx, cancel := context.WithTimeout(ctx, defaultBudget.time)
		defer cancel()
		want := logs.Want{TopicPartition: partitionOf(needs[0].Group, len(topic.Leaders)), Budget: 1, NoPayload: true,
			Each: func(*logs.Record) bool { return false }}
		if err := logs.Read(ctx, r, logs.Raw, []logs.Want{want})[0].Err; wire.IsDenied(err) {
			return topic, err
		}
	}
	return topic, nil
}

// enrol notes the needs, and returns the tails that they are in. Groups that nobody asks for any more are dropped.
func (t *Tails) enrol(needs []Need) map[group.TopicPartition]*tail {
	due, now := map[group.TopicPartition]*tail{}, time.Now()
	for _, need := range needs {
		tp := partitionOf(need.Group, t.partitions)
		if t.tails[tp] == nil {
			t.tails[tp] = &tail{TopicPartition: tp, groups: map[string]*asked{}}
		}
		tail := t.tails[tp]
		if tail.groups[need.Group] == nil {
			tail.fold = nil // its records were passed over
		}
		tail.groups[need.Group], due[tp] = &asked{need, now}, tail
	}
	for _, tail := range t.tails {
		maps.DeleteFunc(tail.groups, func(_ string, a *asked) bool { return now.Sub(a.at) > memory })
		if tail.fold != nil {
			maps.DeleteFunc(tail.fold.groups, func(name string, _ *groupFold) bool { return tail.groups[name] == nil })
		}
	}
	return due
}

// Timeline returns a group's past as of the last Read of its partition, or why that failed. Later Reads do not change it.
func (t *Tails) Timeline(name string) (*group.Timeline, error) {
	if err := cmp.Or(t.refusal, t.err); err != nil {
		return nil, err
	}
	if t.partitions == 0 {
		return nil, errNotRead
	}
	switch tail := t.tails[partitionOf(name, t.partitions)]; {
	case tail == nil || tail.groups[name] == nil:
		return nil, errNotRead
	case tail.err != nil:
		return nil, tail.err
	default:
		return tail.fold.past(name)
	}
}
