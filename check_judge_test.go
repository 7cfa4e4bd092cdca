package kgroups

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
)

var checkedAt = time.Unix(1_000_000, 0)

// atRest is a Stable group that has read both its partitions, one for each member, to their fixed ends at 100.
func atRest(name string) Group {
	g := Group{Name: name, Type: TypeConsumer, State: StateStable, Members: []Member{{ID: "a"}, {ID: "b"}}}
	for i := range g.Members {
		tp, end := TopicPartition{Topic: "t", Partition: int32(i)}, group.OffsetAt(100)
		g.Members[i].Assignment = []TopicPartition{tp}
		g.Partitions = append(g.Partitions, Partition{TopicPartition: tp, Commit: end, Owner: &g.Members[i],
			Log: &Log{Start: group.OffsetAt(0), Stable: end, End: end}})
	}
	return g
}

func factsOf(groups ...Group) checkFacts {
	return checkFacts{Snapshot: Snapshot{Time: checkedAt, Groups: groups}, ends: map[TopicPartition]int64{{Topic: "t", Partition: 0}: 100, {Topic: "t", Partition: 1}: 100}}
}

func recordAt(offset int64, age time.Duration) *Unread {
	return &Unread{Offset: group.OffsetAt(offset), Time: checkedAt.Add(-age)}
}

// inShort writes a group's conditions as "holds 2, unknown".
func inShort(g GroupCheck) string {
	return strings.Join(each.Map(g.Conditions, func(m CheckMeasurement) string {
		if m.Verdict == CheckUnknown || m.Condition == ConditionStable {
			return string(m.Verdict)
		}
		return fmt.Sprint(m.Verdict, " ", m.Measured)
	}), ", ")
}

func expectCheck(t *testing.T, f checkFacts, opts CheckOptions, want, evidence string, cause error) {
	t.Helper()
	result, err := f.judge(opts)
	if have := inShort(result.Groups[0]); have != want {
		t.Errorf("have %q, want %q", have, want)
	}
	if have := fmt.Sprint(result.Groups[0].Conditions); !strings.Contains(have, evidence) {
		t.Errorf("%q is not in %s", evidence, have)
	}
	if errors.Is(err, ErrCheckFailed) != strings.Contains(want, "fails") || cause != nil && !errors.Is(err, cause) ||
		(err == nil) != (result.Verdict == CheckHolds) || (result.Verdict == CheckUnknown) != (cause != nil) {
		t.Errorf("%s with error %v, want cause %v", result.Verdict, err, cause)
	}
}

func TestCheckOfMembers(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*checkFacts, *Group)
		// byDefault is of stable and owned, and two of two members.
		byDefault, two, evidence string
		cause                    error
	}{
		"healthy": {edit: func(*checkFacts, *Group) {}, byDefault: "holds, holds 2", two: "holds 2", evidence: "2 of 2"},
		"empty": {edit: func(_ *checkFacts, g *Group) { g.State, g.Members = StateEmpty, nil },
			byDefault: "fails, fails 0", two: "fails 0", evidence: "Empty"},
		"a member is away": {edit: func(_ *checkFacts, g *Group) { g.Members[1].Epoch = -2 },
			byDefault: "holds, fails 1", two: "fails 1", evidence: "1 of 2; unowned: t:1; away: b"},
		"a member without partitions": {edit: func(_ *checkFacts, g *Group) { g.Members[1].Assignment = nil },
			byDefault: "holds, fails 1", two: "holds 2"},
		"subscribed to nothing that exists": {edit: func(_ *checkFacts, g *Group) { g.Members, g.Partitions = []Member{{ID: "a"}, {ID: "b"}}, nil },
			byDefault: "holds, fails 0", two: "holds 2", evidence: "no partition is assigned"},
		"reconciling": {edit: func(_ *checkFacts, g *Group) { g.State = StateReconciling }, byDefault: "fails, holds 2", two: "holds 2"},
		"a classic rebalance shows former owners": {edit: func(_ *checkFacts, g *Group) { g.Type, g.State = TypeClassic, StatePreparingRebalance },
			byDefault: "fails, fails 0", two: "holds 2"},
		"an unreadable assignment": {edit: func(_ *checkFacts, g *Group) { g.Members[0].AssignmentUnreadable = true },
			byDefault: "holds, unknown", two: "holds 2", cause: group.ErrAssignment},
		"a topic that may have more partitions": {
			edit:      func(f *checkFacts, _ *Group) { f.topicErrs = map[string]error{"t": kerr.TopicAuthorizationFailed} },
			byDefault: "holds, unknown", two: "holds 2", cause: kerr.TopicAuthorizationFailed},
		"missing": {edit: func(_ *checkFacts, g *Group) { *g = Group{Name: "g", Err: ErrGroupNotFound} },
			byDefault: "unknown, unknown", two: "unknown", cause: ErrGroupNotFound},
	} {
		t.Run(name, func(t *testing.T) {
			f := factsOf(atRest("g"))
			c.edit(&f, &f.Groups[0])
			expectCheck(t, f, CheckOptions{}, c.byDefault, c.evidence, c.cause)
			expectCheck(t, f, CheckOptions{MinMembers: new(2)}, c.two, "", f.Groups[0].Err)
		})
	}
}

func TestCheckOfLag(t *testing.T) {
	opts := CheckOptions{MaxLag: new(int64(10)), MaxTimeLag: new(time.Minute), CaughtUp: true}
	forbidden := &Unread{Offset: Offset{Err: kerr.TopicAuthorizationFailed}}
	logOf := func(start, stable, end int64) *Log {
		return &Log{Start: group.OffsetAt(start), Stable: group.OffsetAt(stable), End: group.OffsetAt(end)}
	}
	// Each case replaces partition 1, whose end was fixed at 100. want is of lag, time lag and caught up.
	for name, c := range map[string]struct {
		commit         int64
		log            *Log
		unread         *Unread
		share          *SharePartition
		want, evidence string
		cause          error
	}{
		"at the end":      {commit: 100, want: "holds 0, holds 0, holds 0"},
		"at the limits":   {commit: 90, unread: recordAt(90, time.Minute), want: "holds 10, holds 60000, fails 10", evidence: "10 to go (on t:1)"},
		"past the limits": {commit: 89, unread: recordAt(89, time.Minute+time.Millisecond), want: "fails 11, fails 60001, fails 11", evidence: "1m1s"},
		"written since":   {commit: 100, log: logOf(0, 150, 150), unread: recordAt(100, time.Second), want: "fails 50, holds 1000, holds 0"},
		"behind, and written since": {commit: 95, log: logOf(0, 150, 150), unread: recordAt(95, time.Second),
			want: "fails 55, holds 1000, fails 5"},
		"only markers and aborted records": {commit: 80, unread: &Unread{}, want: "fails 20, holds 0, holds 0"},
		"a marker, and a record since":     {commit: 99, log: logOf(0, 101, 101), unread: recordAt(100, 0), want: "holds 2, holds 0, holds 0"},
		"an open transaction": {commit: 98, log: logOf(0, 98, 100), unread: recordAt(98, 0),
			want: "holds 2, holds 0, fails 2", evidence: "a transaction is open on t:1"},
		"read into an open transaction": {commit: 100, log: logOf(0, 98, 100), want: "holds 0, holds 0, holds 0"},
		"deleted unread":                {commit: 95, log: logOf(100, 100, 100), unread: &Unread{}, want: "holds 5, holds 0, fails 5"},
		"a deleted marker":              {commit: 99, log: logOf(100, 100, 100), unread: &Unread{}, want: "holds 1, holds 0, holds 0"},
		"no READ":                       {commit: 99, unread: forbidden, want: "holds 1, unknown, unknown", cause: kerr.TopicAuthorizationFailed},
		"no timestamp": {commit: 99, unread: &Unread{Offset: group.OffsetAt(99), Time: time.UnixMilli(-1)},
			want: "holds 1, unknown, fails 1", cause: errNoTimestamp},
		"no commit on records":      {commit: -1, unread: recordAt(0, 0), want: "unknown, unknown, unknown", evidence: "0, not counting t:1", cause: ErrNoCommit},
		"no commit on an empty log": {commit: -1, log: logOf(100, 100, 100), want: "holds 0, holds 0, holds 0"},
		"no commit on what came since": {commit: -1, log: logOf(100, 105, 105),
			want: "unknown, unknown, holds 0", cause: ErrNoCommit},
		"beyond the end": {commit: 120, want: "unknown, unknown, unknown", cause: group.ErrBeyondEnd},
		"beyond the end of an empty log": {commit: 120, log: logOf(100, 100, 100),
			want: "unknown, unknown, unknown", cause: group.ErrBeyondEnd},
		"no leader": {commit: 100, log: &Log{End: Offset{Err: kerr.LeaderNotAvailable}},
			want: "unknown, unknown, unknown", cause: kerr.LeaderNotAvailable},
		"shared, with a trailing start": {commit: 50, share: &SharePartition{LagKnown: true}, unread: recordAt(50, time.Hour),
			want: "holds 0, holds 0, holds 0"},
		"shared, partly finished": {commit: 50, share: &SharePartition{Lag: 3, LagKnown: true}, unread: recordAt(50, time.Hour),
			want: "holds 3, fails 3600000, fails 3"},
		"shared, on a broker that tells no lag": {commit: 100, share: &SharePartition{}, want: "unknown, unknown, holds 0", cause: group.ErrNoShareLag},
	} {
		t.Run(name, func(t *testing.T) {
			g := atRest("g")
			p := &g.Partitions[1]
			if p.Commit, p.Unread, p.Share = group.OffsetAt(c.commit), c.unread, c.share; c.log != nil {
				p.Log = c.log
			}
			expectCheck(t, factsOf(g), opts, c.want, c.evidence, c.cause)
			if result, _ := factsOf(g).judge(opts); g.TotalLag().Complete != (result.Groups[0].Conditions[0].Verdict != CheckUnknown) {
				t.Errorf("the check is %+v, and the total %+v", result, g.TotalLag())
			}
		})
	}
	t.Run("no partition at all", func(t *testing.T) {
		g := Group{Name: "g", State: StateEmpty}
		expectCheck(t, factsOf(g), opts, "unknown, unknown, unknown", "", ErrNoCommit)
		if g.TotalLag().Complete {
			t.Error("the total is complete")
		}
	})
	for name, hide := range map[string]func(*Group){
		"no commit":                func(g *Group) { g.Partitions[1].Commit = Offset{} },
		"a commit beyond the end":  func(g *Group) { g.Partitions[1].Commit = group.OffsetAt(9000) },
		"no leader":                func(g *Group) { g.Partitions[1].Log.End = Offset{Err: kerr.LeaderNotAvailable} },
		"an unreadable assignment": func(g *Group) { g.Members[1].AssignmentUnreadable = true },
	} {
		t.Run("over the limits in spite of "+name, func(t *testing.T) {
			g := atRest("g")
			g.Partitions[0].Commit, g.Partitions[0].Unread = group.OffsetAt(50), recordAt(50, time.Hour)
			hide(&g)
			expectCheck(t, factsOf(g), opts, "fails 50, fails 3600000, fails 50", "", nil)
			_, timeComplete := g.TimeLag(checkedAt)
			total := g.TotalLag()
			if total.Lag != 50 || total.Complete || timeComplete {
				t.Errorf("the total is %+v, and the time lag complete: %t", total, timeComplete)
			}
		})
	}
}

func TestCheckOfSeveralGroups(t *testing.T) {
	good, bad, missing := atRest("good"), Group{Name: "bad", State: StateEmpty}, Group{Name: "missing", Err: ErrGroupNotFound}
	for _, c := range []struct {
		groups  []Group
		listErr error
		want    CheckVerdict
		cause   error
	}{
		{groups: []Group{good, good}, want: CheckHolds},
		{groups: []Group{good, bad}, want: CheckFails, cause: ErrCheckFailed},
		{groups: []Group{bad, good}, want: CheckFails, cause: ErrCheckFailed},
		{groups: []Group{bad, missing}, want: CheckUnknown, cause: ErrCheckFailed},
		{groups: []Group{missing, bad, good}, want: CheckUnknown, cause: ErrGroupNotFound},
		{groups: []Group{good}, listErr: kerr.CoordinatorLoadInProgress, want: CheckUnknown, cause: kerr.CoordinatorLoadInProgress},
		{want: CheckUnknown, cause: ErrGroupNotFound},
	} {
		f := factsOf(c.groups...)
		f.listErr = c.listErr
		if result, err := f.judge(CheckOptions{}); result.Verdict != c.want || !errors.Is(err, c.cause) {
			t.Errorf("%v: %s, %v; want %s, %v", each.Map(c.groups, func(g Group) string { return g.Name }), result.Verdict, err, c.want, c.cause)
		}
	}
}
