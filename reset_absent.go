package kgroups

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/observe"
	"github.com/kgroups/kgroups/internal/wire"
	"github.com/kgroups/kgroups/internal/words"
)

// recentCommit is how long a commit counts as a sign that its member is alive.
const recentCommit = time.Minute

// checkAbsentMembers fails if a removed member has not returned although it showed signs of life.
// It may only be blocked, and some clients then commit their old position to the empty group.
func (w *resetWatch) checkAbsentMembers(ctx context.Context) error {
	if len(w.last.Members) >= w.toReturn {
		return nil
	}
	returned := map[string]bool{}
	for _, back := range assessRecovery(w.last, w.before.Members, nil).Returned {
		returned[back.Removed.ID] = true
	}
	absent := slices.DeleteFunc(slices.Clone(w.before.Members), func(m Member) bool {
		return returned[m.ID] || m.Away()
	})

	logCtx, cancel := wire.Step(ctx) // the outcome depends on it, so it waits out a broker's restart
	defer cancel()
	before := []Group{{Name: w.Group, Partitions: slices.Clone(w.before.Partitions)}}
	logErr := observe.ReadCommitTimes(logCtx, w.router, before)
	alive := slices.DeleteFunc(absent, func(m Member) bool { return !w.showedLife(m, &before[0], logErr == nil) })
	if len(alive) == 0 {
		return nil
	}
	return fmt.Errorf("the offsets were committed, but %s showed signs of life and did not come back, "+
		"and may yet overwrite them; to be sure, %s", words.Some(each.Map(alive, Member.Name)), resetAgain)
}

// showedLife judges a member as it was described. before has the times of its commits, if logged is set.
func (w *resetWatch) showedLife(m Member, before *Group, logged bool) bool {
	var committedSince, committedLately bool
	for _, tp := range m.Assignment {
		then := before.PartitionOrBlank(tp)
		committedLately = committedLately || w.began.Sub(then.CommitTime) < recentCommit
		if i, found := slices.BinarySearchFunc(w.done, tp, (*PartitionReset).Compare); found {
			committedSince = committedSince || group.Moved(then.Commit, w.done[i].Old)
		}
	}
	// A dynamic member has sent a heartbeat within its session, which is short. A static one that has
	// committed lately may well have crashed since, and is feared only if its client commits after a removal.
	dynamic := m.InstanceID == ""
	if w.before.Hints.MayCommitLate {
		return committedSince || committedLately || dynamic || !logged
	}
	return committedSince || committedLately && dynamic
}
