package kgroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/wire"
)

// ErrCheckFailed means that a condition of a Check was measured and does not hold.
var ErrCheckFailed = errors.New("a condition does not hold")

// CheckOptions hold the conditions that each group must meet. If none is set, they are ConditionStable and ConditionOwned.
type CheckOptions struct {
	// MinMembers leaves out static members that are away. A dead member counts until its session ends.
	MinMembers *int
	// MaxLag bounds Group.TotalLag, which counts transaction markers too.
	MaxLag *int64
	// MaxTimeLag bounds Group.TimeLag. Where there is lag, it needs READ on the topics.
	MaxTimeLag *time.Duration
	// CaughtUp wants every record read that the logs held when Check began. Transaction markers and aborted
	// records do not count, and those of an open transaction do. Telling them apart needs READ on the topics.
	CaughtUp bool

	// Wait is for how long to look again, once a second, until all conditions hold. Zero looks once.
	Wait time.Duration
	// Timeout bounds each look of a wait, by default to 30 seconds. The context needs time for Wait and one look.
	Timeout time.Duration
	// Progress, if set, gets each look after which the wait goes on. It must not change it.
	Progress func(CheckResult)
}

// CheckCondition is one thing that a check wants of a group.
type CheckCondition string

// The conditions, in the order of a result.
const (
	// ConditionStable wants StateStable. It has no numbers.
	ConditionStable CheckCondition = "stable"
	// ConditionOwned wants an owner, who is not away, for each partition of the topics on which
	// the group has an assignment or a commit. It measures how many of them have one.
	ConditionOwned      CheckCondition = "owned"
	ConditionMinMembers CheckCondition = "min-members"
	ConditionMaxLag     CheckCondition = "max-lag"
	// ConditionMaxTimeLag measures milliseconds.
	ConditionMaxTimeLag CheckCondition = "max-time-lag"
	// ConditionCaughtUp measures the offsets left to go, on the partitions that have a record left.
	ConditionCaughtUp CheckCondition = "caught-up"
)

// CheckVerdict says whether a condition holds, or all of several.
type CheckVerdict string

// The verdicts. Among several, CheckUnknown outweighs CheckFails, and both outweigh CheckHolds.
const (
	CheckHolds   CheckVerdict = "holds"
	CheckFails   CheckVerdict = "fails"
	CheckUnknown CheckVerdict = "unknown"
)

func (v CheckVerdict) and(other CheckVerdict) CheckVerdict {
	if v == CheckHolds || other == CheckUnknown {
		return other
	}
	return v
}

// CheckResult is the last look of a check.
type CheckResult struct {
	// Verdict is also CheckUnknown if no group was found, or some could not be listed.
	Verdict CheckVerdict
	// Time is when the groups were read.
	Time time.Time
	// Groups is sorted by name.
	Groups []GroupCheck
}

// GroupCheck is how one group meets the conditions.
type GroupCheck struct {
	Group string
	// Type and State are empty if the group could not be described.
	Type       GroupType
	State      GroupState
	Verdict    CheckVerdict
	Conditions []CheckMeasurement
}

// CheckMeasurement is one condition on one group.
type CheckMeasurement struct {
	Condition CheckCondition
	Verdict   CheckVerdict
	// Measured is to be at least, or at most, Limit. If Err is set, it covers only what is known.
	Measured, Limit int64
	// Evidence is what was measured, for people. Its wording may change.
	Evidence string
	// Partitions holds, sorted, those that are in the way: unknown, unowned, too old or behind, or the one with the most lag.
	Partitions []TopicPartition
	// Err is the first reason why part of the group could not be measured. The verdict
	// is then CheckUnknown, or CheckFails if the known part of a lag exceeds the limit.
	Err error
}

// checkInterval is slower than pollInterval, since a look may fetch from every partition.
const checkInterval = time.Second

// Check tells whether groups of any kind meet conditions, and changes nothing. Its error is nil only if all hold.
// It matches ErrCheckFailed if one does not, ErrWaitExpired if a wait ran out, and each cause of a CheckUnknown.
// A missing group, a selection that finds none and an incomplete lag within its limit are CheckUnknown.
//
// A wait outlasts missing groups and passing faults. It ends early on what waiting does not mend, such as a
// refused login or a missing DESCRIBE.
func (c *Client) Check(ctx context.Context, groups GroupSelection, opts CheckOptions) (CheckResult, error) {
	if err := cmp.Or(opts.validate(), groups.validate()); err != nil {
		return CheckResult{Verdict: CheckUnknown}, err
	}
	k := &checker{client: c, groups: groups, opts: opts, ends: map[TopicPartition]int64{}}
	if opts.Wait == 0 {
		return k.look(ctx).judge(opts)
	}
	var result CheckResult
	var err error
	for p := wire.PollFor(opts.Wait, checkInterval); p.Next(ctx); {
		lookCtx, cancel := context.WithTimeout(ctx, cmp.Or(opts.Timeout, lastLook))
		facts := k.look(lookCtx)
		cancel()
		expired := !time.Now().Before(p.Until)
		if ctx.Err() != nil && !expired && result.Verdict != "" {
			break // the look before says more than one that was cut short
		}
		switch result, err = facts.judge(opts); {
		case err == nil || k.hopeless(facts):
			return result, err
		case expired:
			return result, errors.Join(err, fmt.Errorf("%w after %s", ErrWaitExpired, opts.Wait))
		case opts.Progress != nil:
			opts.Progress(result)
		}
	}
	return result, errors.Join(err, failure.Reword("stopped before the wait was over", ctx.Err()))
}

func (o CheckOptions) validate() error {
	if isNegative(o.MinMembers) || isNegative(o.MaxLag) || isNegative(o.MaxTimeLag) || min(o.Wait, o.Timeout) < 0 {
		return invalid("a limit or a duration is negative")
	}
	return nil
}

func isNegative[N ~int | ~int64](n *N) bool { return n != nil && *n < 0 }

func (o CheckOptions) readsLogs() bool { return o.MaxLag != nil || o.MaxTimeLag != nil || o.CaughtUp }
func (o CheckOptions) isDefault() bool { return o.MinMembers == nil && !o.readsLogs() }

// hopeless reports whether a look met a fault that waiting does not mend. A missing READ is none: it matters only while there is lag.
func (k *checker) hopeless(f checkFacts) bool {
	errs := []error{f.listErr}
	for _, g := range f.Groups {
		errs = append(errs, g.Err)
	}
	for _, err := range f.topicErrs {
		errs = append(errs, err)
	}
	return slices.ContainsFunc(errs, func(err error) bool {
		// Once the cluster has let us in, a broker's refusal is more likely its coming or going.
		if refusal, ok := errors.AsType[*BrokerError](err); ok && !wire.IsNetworkFault(refusal.Err) && !k.admitted {
			return true
		}
		return wire.IsDenied(err) || wire.IsAny(err, ErrNotConsumerGroup, ErrBrokerTooOld, ErrWrongCluster)
	})
}
