package kgroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/observe"
	"github.com/kgroups/kgroups/internal/wire"
)

// rebalanceTimeout covers the delays of a group's first rebalance.
const rebalanceTimeout = 7 * time.Second

const resetAgain = "stop the application and reset again"

var (
	errOverwritten   = errors.New("the offsets were committed, and then overwritten by a client; " + resetAgain)
	errUnwatched     = errors.New("the offsets were committed, but could not be watched until the members were back")
	errRemovalUndone = errors.New("the offsets were committed, " +
		"but a new coordinator has brought the removed members back; " + resetAgain)
	errPositionsKept = errors.New("the offsets were committed, " +
		"but cooperative members may rejoin with their old positions, as franz-go's do, " +
		"and would overwrite them; to be sure, " + resetAgain)
)

// verify takes back the success of a reset that did not hold, or may not.
func (t *resetTask) verify(ctx context.Context) {
	if len(t.removed) == 0 && !t.result.CommitsMoving && !t.mayHaveOutsider {
		return
	}
	done := t.result.with(OutcomeDone)
	if len(done) == 0 {
		return
	}
	if err := t.whyItMayNotHold(ctx, done); err != nil {
		_, t.result.Err = giveUp(true, err)
		for _, p := range done {
			p.Outcome, p.Err = OutcomeUnknown, t.result.Err
		}
	}
}

// whyItMayNotHold returns why the partitions that were committed may not stay so, or nil.
func (t *resetTask) whyItMayNotHold(ctx context.Context, done []*PartitionReset) error {
	switch {
	case len(t.removed) > 0:
	case t.toleratesOutsiders:
		return nil
	case t.result.CommitsMoving:
		return errOutsider
	default:
		return awaitOutsider(ctx, t.router, t.Group, t.Offsets(), func(now kind.Commits) bool {
			return each.All(done, func(p *PartitionReset) bool {
				return !group.Moved(t.expected(p), now.Of(p.TopicPartition).Commit)
			})
		})
	}
	w := &resetWatch{resetTask: t, done: done}
	err := w.run(ctx)
	// With nothing to commit and no join under way, a member hears of its removal by heartbeat, and lets go.
	if errors.Is(err, errPositionsKept) && t.before.State == StateStable && t.tries == 1 &&
		hadNothingToRead(ctx, t.router, t.before) {
		err = nil
	}
	if err != nil {
		return err
	}
	return w.checkAbsentMembers(ctx)
}

// resetWatch watches a group from the commit of a forced reset until its members are back at work.
type resetWatch struct {
	*resetTask
	done []*PartitionReset
	// commits and last are the latest look, without our own member.
	commits kind.Commits
	last    *Group
	// assigned is set once a member may have got partitions, and with them a right to commit.
	assigned bool
}

func (w *resetWatch) run(ctx context.Context) error {
	allBack := func() bool { return len(w.last.Members) >= w.toReturn }
	if _, err := w.until(ctx, w.grace, allBack); err != nil {
		return err
	}
	if w.hold.Held() && len(w.last.Members) > 0 &&
		(w.mayKeepPositions || w.hidMembers || w.before.Hints.MayCommitLate) {
		if err := w.router.AtCoordinator(ctx, w.Group, w.drain); err != nil {
			return fmt.Errorf("%w: %w", errUnwatched, err)
		}
	}
	w.release()
	if len(w.last.Members) == 0 {
		return w.doubt(false)
	}

	// Kept positions show in the first rebalance only. After a second, members own partitions by right.
	clean := true
	stable, err := w.until(ctx, min(w.grace, rebalanceTimeout), func() bool {
		clean = clean && !w.last.Hints.KeptPositions
		w.mayKeepPositions = w.mayKeepPositions || w.last.Hints.MayKeepPositions
		return w.last.State == StateStable
	})
	err = cmp.Or(err, w.doubt(stable && clean && allBack()))
	if err != nil {
		return err
	}
	// A commit that was in flight at the removal can be sent again on rejoining.
	_, err = w.until(ctx, w.lateCommitWait(), func() bool { return false })
	return err
}

func (w *resetWatch) lateCommitWait() time.Duration { return min(w.grace, time.Second) }

func (w *resetWatch) doubt(seenToLetGo bool) error {
	if w.mayKeepPositions && !seenToLetGo {
		return errPositionsKept
	}
	return nil
}

// drain commits again after the members have had the chance to send their stale commits.
func (w *resetWatch) drain(ctx context.Context, node int32) error {
	if drained, err := w.hold.Drain(ctx, node); err != nil || !drained {
		return err
	}
	wire.Sleep(ctx, w.lateCommitWait())
	write, verdicts := w.write(w.done)
	w.router.Send(ctx, node, write)
	return cmp.Or(each.Map(verdicts, func(verdict kind.Verdict) error { return verdict.Err })...)
}

// until looks at the group until reached is true or the timeout has passed, and fails if the
// reset is seen to be undone.
func (w *resetWatch) until(ctx context.Context, timeout time.Duration, reached func() bool) (bool, error) {
	p := wire.PollFor(timeout, pollInterval/2)
	for p.Next(ctx) {
		if err := w.router.AtCoordinator(ctx, w.Group, w.read); err != nil {
			return false, fmt.Errorf("%w: %w", errUnwatched, err)
		}
		if err := w.check(); err != nil || reached() {
			return err == nil, err
		}
	}
	if !p.Last() {
		return false, fmt.Errorf("%w: %w", errUnwatched, ctx.Err())
	}
	return false, nil
}

// read takes the commits first: if the group has no assignment even afterwards, no member made them.
func (w *resetWatch) read(ctx context.Context, node int32) error {
	read, result := readCommits(w.Offsets(), w.Group)
	w.router.Send(ctx, node, read)
	w.commits = result()
	if w.commits.Err != nil {
		return w.commits.Err
	}
	w.last = w.look(ctx, node)
	if w.last.Err == nil && w.hold.Held() {
		return w.hold.Heartbeat(ctx, node)
	}
	return w.last.Err
}

func (w *resetWatch) check() error {
	g := w.last
	// Kafka stores a classic group's members only at the end of a rebalance.
	isBack := func(m MemberResult) bool { return g.Member(m.ID) != nil }
	if !g.Traits().Epochs && slices.ContainsFunc(w.removed, isBack) {
		return errRemovalUndone
	}
	w.assigned = w.assigned || !w.hold.Held() && !g.StoppedToRebalance() && len(g.Members) > 0
	for _, p := range w.done {
		// A member that goes on from the new offset never commits below it.
		now := w.commits.Of(p.TopicPartition).Commit
		if group.Moved(w.expected(p), now) && (!w.assigned || !now.Valid || now.At < p.New.At) {
			return errOverwritten
		}
	}
	return nil
}

// hadNothingToRead reports whether every log still ends where the group had committed.
func hadNothingToRead(ctx context.Context, r *wire.Router, g *Group) bool {
	now := []Group{{Partitions: slices.Clone(g.Partitions)}}
	observe.AttachLogs(ctx, r, now, logs.Start, logs.End)
	return each.All(now[0].Partitions, func(p Partition) bool {
		return p.Err() == nil && (p.Commit == p.Log.End || !p.Commit.Valid && p.Log.Start == p.Log.End)
	})
}
