package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

type faultKind string

// Faults that pass, and so must not show in the result.
const (
	answerLost       faultKind = "answer lost"
	connectionCut    faultKind = "connection cut"
	answerTruncated  faultKind = "answer truncated"
	answerShortened  faultKind = "answer shortened"
	errorAfterActing faultKind = "error after acting"
	throttled        faultKind = "throttled"
	connectionStalls faultKind = "connection stalls"
	coordinatorMoves faultKind = "coordinator moves"
	coordinatorLoads faultKind = "coordinator loads"
	coordinatorAway  faultKind = "coordinator away"
	leadersMove      faultKind = "leaders move"
	brokerRestarts   faultKind = "broker restarts"
)

// Faults that last.
const (
	brokerDown     faultKind = "broker down"
	brokerSilent   faultKind = "broker silent"
	brokerDies     faultKind = "broker dies"
	groupFails     faultKind = "group fails"
	groupHidden    faultKind = "group hidden"
	partitionFails faultKind = "partition fails"
	interrupted    faultKind = "interrupted"
	// fetchesFail begins in the middle of a reading.
	fetchesFail faultKind = "fetches fail"
)

// What members do between the describing and the acting.
const (
	memberJoins    faultKind = "member joins"
	memberLeaves   faultKind = "member leaves"
	memberRestarts faultKind = "member restarts"
)

var (
	passingKinds = []faultKind{answerLost, connectionCut, answerTruncated, answerShortened, errorAfterActing, throttled,
		connectionStalls, coordinatorMoves, coordinatorLoads, coordinatorAway, leadersMove, brokerRestarts}
	// Any command can meet the commonKinds.
	commonKinds = []faultKind{brokerDown, brokerSilent, brokerDies, groupFails, groupHidden, partitionFails,
		interrupted}
	lastingKinds = append([]faultKind{fetchesFail}, commonKinds...)
	churnKinds   = []faultKind{memberJoins, memberLeaves, memberRestarts, memberRestarts}
)

type fault struct {
	kind faultKind
	// The fault strikes at a request of kind trigger, after letting skip of them pass.
	trigger kmsg.Key
	skip    int
	// acts says whether the broker still carries that request out.
	acts bool
	span time.Duration
	err  *kerr.Error

	// The victims. node is the broker that got the request, unless the fault is there from the start.
	node      int32
	group     *group
	partition partition

	struck time.Time
}

func (f *fault) String() string {
	return fmt.Sprintf("%s (at %s after %d, acts %t, span %s, broker %d, group %s, partition %v, %s, struck %t)",
		f.kind, f.trigger.Name(), f.skip, f.acts, f.span, f.node, f.group.name, f.partition, f.err.Message,
		!f.struck.IsZero())
}

func (f *fault) is(kinds ...faultKind) bool { return f != nil && slices.Contains(kinds, f.kind) }

func (f *fault) killsBroker() bool { return f.is(brokerDown, brokerSilent, brokerDies) }

func (f *fault) fromTheStart() bool {
	return f.is(brokerDown, brokerSilent, groupFails, groupHidden, partitionFails)
}

// schedule is the faults of one case. Having one disturbance at most keeps it clear what is to blame.
type schedule struct {
	passing []*fault
	// disturbance is a lasting fault, a member's doing, or nil.
	disturbance *fault
	// alteration is nil if the answers are left as the broker gave them.
	alteration *alteration
}

func (s schedule) all() []*fault {
	if s.disturbance == nil {
		return s.passing
	}
	return append(slices.Clone(s.passing), s.disturbance)
}

func newFault(kind faultKind, c *command, rng *rand.Rand) *fault {
	f := &fault{kind: kind, trigger: pick(rng, c.requests...), skip: pick(rng, 0, 0, 0, 1, 2), acts: oneIn(rng, 2),
		span: pick(rng, 50*time.Millisecond, 300*time.Millisecond, time.Second, 4*time.Second),
		err:  kerr.UnknownServerError,
		node: rng.Int32N(brokers), group: pick(rng, c.victims()...),
		partition: pick(rng, slices.Concat(partitions, c.logs, c.logs)...)}
	if len(c.writes) > 0 && (!oneIn(rng, 3) || f.is(churnKinds...) || f.is(errorAfterActing)) {
		f.trigger, f.skip = pick(rng, c.writes...), pick(rng, 0, 0, 0, 1)
	}
	if f.is(fetchesFail) || f.trigger == kmsg.Fetch && c.fetches > 0 {
		f.trigger, f.skip = kmsg.Fetch, rng.IntN(c.fetches)
	}
	switch kind {
	case memberLeaves, memberRestarts:
		for _, g := range c.groups {
			if slices.ContainsFunc(g.members, func(m member) bool { return m.instanceID != "" }) {
				f.group, f.skip = g, 0
			}
		}
	case errorAfterActing:
		f.err = pick(rng, kerr.RequestTimedOut, kerr.NotCoordinator, kerr.CoordinatorNotAvailable)
	case groupFails:
		f.err = pick(rng, kerr.GroupAuthorizationFailed, kerr.UnknownServerError, kerr.CoordinatorLoadInProgress)
	case groupHidden:
		f.err = kerr.GroupAuthorizationFailed
	case partitionFails, fetchesFail:
		f.err = pick(rng, kerr.TopicAuthorizationFailed, kerr.UnknownServerError, kerr.KafkaStorageError)
	}
	return f
}

func newSchedule(c *command, rng *rand.Rand) (s schedule) {
	if c.source.takesTheFaults() {
		c = c.asSeenBySource()
	}
	switch chance := rng.IntN(10); {
	case c.fetches > 0 && oneIn(rng, 3):
		s.disturbance = newFault(fetchesFail, c, rng)
	case chance < 4:
		s.disturbance = newFault(pick(rng, commonKinds...), c, rng)
	case chance < 7 && len(c.writes) > 0:
		s.disturbance = newFault(pick(rng, churnKinds...), c, rng)
	}
	// Kafka leaves a hidden group out of listings, and the embedded broker cannot remove from a KIP-848 group unseen.
	if d := s.disturbance; d.is(groupHidden) && (c.allGroups || d.group.kip848) {
		d.kind = groupFails
	}

	// One stall takes a third of the timeout, which is all that a sample of --diagnose has.
	mayStall := !s.usesUpTimeout() && c.name != "diagnose"
	for range 1 + rng.IntN(3) {
		f := newFault(pick(rng, passingKinds...), c, rng)
		if f.is(connectionStalls) && !mayStall || f.is(coordinatorMoves, leadersMove) && s.disturbance.killsBroker() {
			f.kind = answerLost
		}
		mayStall = mayStall && !f.is(connectionStalls)
		if s.usesUpTimeout() || c.name == "diagnose" {
			f.span = min(f.span, 50*time.Millisecond)
		}
		s.passing = append(s.passing, f)
	}
	return s
}

func (s schedule) usesUpTimeout() bool {
	return s.disturbance.killsBroker() ||
		s.disturbance.is(groupFails, partitionFails, fetchesFail) && s.disturbance.err.Retriable
}

// timeouts returns a case's timeouts, shortest first. Only a case that waits for its timeout has a short one.
func (s schedule) timeouts() []time.Duration {
	// outlastsFaults is a third for a stall, and then enough for the other passing faults.
	const brief, outlastsFaults = 4 * time.Second, 36 * time.Second
	switch {
	case s.usesUpTimeout():
		return []time.Duration{brief, outlastsFaults, kafkatest.Patience}
	case slices.ContainsFunc(s.passing, func(f *fault) bool { return f.is(connectionStalls) }):
		return []time.Duration{outlastsFaults, kafkatest.Patience}
	}
	return []time.Duration{kafkatest.Patience}
}
