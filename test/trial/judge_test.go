package trial

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

const (
	// leftovers is how many records from its old position a member may still receive once
	// kgroups has ended. An honest one needs 220 at most: five seconds until its heartbeat
	// is refused and two fetches, or one fetch from a moment when it had all partitions.
	leftovers = 400
	// proof is how many records from the new position, in a row, show that a member has moved.
	proof = 20
	// silence is how long a group at the end of the log must be still. With nothing to
	// receive, only time shows that no commit is to come. It exceeds a default commit interval.
	silence = 7 * time.Second
)

// target is the offset that a reset moves every partition to.
type target int64

func (to target) isRewind() bool { return int64(to) < high }

// isOld reports whether a record lies in the part of the log that the reset leaves.
func (to target) isOld(r kafkatest.Position) bool {
	return int64(to) == logEnd || (r.Offset < high) != to.isRewind()
}

// judge follows a group after kgroups has reported success, and returns why that was
// untrue, or nil. before and after are the marks at the command's start and end.
func (g *group) judge(t *testing.T, to target, before, after marks) (verdict error) {
	t.Helper()
	var settledAt marks
	var stillSince time.Time
	last := after
	kafkatest.Eventually(t, func() error {
		g.restartExited(t)
		settled, now := g.settled(t), g.mark()
		if !settled || settledAt == (marks{}) {
			settledAt = now
		}
		if !settled || now != last || stillSince.IsZero() {
			last, stillSince = now, time.Now()
		}
		moved := settled && to.allHaveMoved(g.since(settledAt))
		faults := []error{to.checkLeftovers(g.since(after)), to.checkNoReturn(g.since(before))}
		if moved {
			faults = append(faults, to.checkNothingMissed(g.since(before)))
		}
		verdict = errors.Join(faults...)
		switch {
		case verdict != nil:
			return nil //nolint:nilerr // a verdict ends the wait
		case int64(to) == logEnd && time.Since(stillSince) >= silence:
			verdict = g.checkCommits(t, to)
			return nil
		case moved:
			// A stale commit does no harm if the members that have moved replace it.
			return g.checkCommits(t, to)
		}
		return fmt.Errorf("no verdict on the reset to %d: settled is %v, and %s", to, settled, g.history(before))
	})
	return verdict
}

func (g *group) history(since marks) string {
	var all [][]span
	for _, received := range g.since(since) {
		all = append(all, spans(received))
	}
	return fmt.Sprint("the members received ", all)
}

func (to target) checkLeftovers(received [members][]kafkatest.Position) error {
	for i, records := range received {
		old := slices.DeleteFunc(records, func(r kafkatest.Position) bool { return !to.isOld(r) })
		if len(old) > leftovers {
			return fmt.Errorf("member %d reads on from the old position", i)
		}
	}
	return nil
}

// checkNoReturn finds a member that went back to the old position on a partition where it had been at the new one.
func (to target) checkNoReturn(received [members][]kafkatest.Position) error {
	for i, records := range received {
		moved := map[int32]bool{}
		for _, r := range records {
			if moved[r.Partition] && to.isOld(r) {
				return fmt.Errorf("member %d went back to the old position of partition %d", i, r.Partition)
			}
			moved[r.Partition] = !to.isOld(r)
		}
	}
	return nil
}

func (to target) allHaveMoved(received [members][]kafkatest.Position) bool {
	partitions := map[int32]bool{}
	for _, records := range received {
		latest := records[max(0, len(records)-proof):]
		if len(latest) < proof || !onOnePartition(latest) || slices.ContainsFunc(latest, to.isOld) {
			return false
		}
		partitions[latest[0].Partition] = true
	}
	return len(partitions) == members
}

// checkNothingMissed wants each partition read from exactly the target. Repeats are any rebalance's right.
func (to target) checkNothingMissed(received [members][]kafkatest.Position) error {
	offsets := map[int32][]int64{}
	for _, r := range slices.Concat(received[:]...) {
		if !to.isOld(r) {
			offsets[r.Partition] = append(offsets[r.Partition], r.Offset)
		}
	}
	for partition, read := range offsets {
		slices.Sort(read)
		for i, offset := range slices.Compact(read) {
			if want := int64(to) + int64(i); offset != want {
				return fmt.Errorf("partition %d was read at %d where %d was due", partition, offset, want)
			}
		}
	}
	return nil
}

func (g *group) checkCommits(t *testing.T, to target) error {
	t.Helper()
	commits := g.Committed(t, g.app.Group, topic)
	for partition := range int32(members) {
		if at := commits[partition]; at < int64(to) || to.isRewind() && at >= high {
			return fmt.Errorf("the commit of partition %d is back at %d", partition, at)
		}
	}
	return nil
}
