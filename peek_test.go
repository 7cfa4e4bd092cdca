package kgroups

import (
	"testing"

	"github.com/kgroups/kgroups/group"
)

func TestAShareGroupPeeksByWhatItHasFinished(t *testing.T) {
	for lag, want := range map[int64]PeekStanding{0: StandingCaughtUp, 2: StandingBehind, 10: StandingBelowStart} {
		p := Partition{
			Commit: group.OffsetAt(0),
			Share:  &SharePartition{Lag: lag, LagKnown: true},
			Log:    &Log{Start: group.OffsetAt(27), Stable: group.OffsetAt(30), End: group.OffsetAt(30)},
			Unread: &Unread{Offset: group.OffsetAt(27)},
		}
		if have := planPeek(p).Standing; have != want {
			t.Errorf("a lag of %d: want %s, have %s", lag, want, have)
		}
	}
}
