package kgroups

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/grouplog"
	"github.com/kgroups/kgroups/internal/wire"
)

// The causes that callers may want to tell apart. A missing permission matches
// kerr.GroupAuthorizationFailed or kerr.TopicAuthorizationFailed, and a broker
// that gave no answer is a [*BrokerError].
var (
	// ErrInvalidOptions means that the call was wrong and nothing was sent.
	ErrInvalidOptions   = errors.New("invalid options")
	ErrGroupNotFound    = group.ErrNotFound
	ErrNotConsumerGroup = group.ErrOtherKind
	ErrBrokerTooOld     = wire.ErrBrokerTooOld
	// ErrLogUnavailable means that History, Lag or ToCommitsAt found the coordinator's log denied, hidden or without
	// the group. No retry mends that.
	ErrLogUnavailable = grouplog.ErrUnavailable
	// ErrMemberNotFound is an id or a selector that matched no member.
	ErrMemberNotFound = errors.New("no such member")
	// ErrMemberRestarted goes with OutcomeRestarted.
	ErrMemberRestarted = errors.New("member restarted")
	// ErrMemberReturned means that a removed member has joined again.
	ErrMemberReturned = errors.New("member returned")
	// ErrGroupActive means that members stand in the way of a reset or a deletion.
	ErrGroupActive = errors.New("group is active")
	// ErrNoOffsets is a group, or a named topic, that the target has nothing for.
	ErrNoOffsets = errors.New("no offsets for the group")
	// ErrNoCommit is a partition on which ShiftBy has nothing to start from, or Check nothing to measure from.
	ErrNoCommit = group.ErrNoCommit
	// ErrRefused is a guard against touching more than was meant, or against holding too many records.
	ErrRefused = errors.New("refused")
	// ErrWaitExpired means that the time to wait ran out, or was too short to tell whether a removed member hangs.
	ErrWaitExpired = errors.New("wait ran out")
	// ErrOutcomeUnknown goes with OutcomeUnknown.
	ErrOutcomeUnknown = errors.New("outcome unknown")
)

// BrokerError is a request that a broker gave no usable answer to: it is out of
// reach, or the TLS handshake or the login failed.
type BrokerError struct {
	// Addr is host:port, or several of them if no bootstrap server answered.
	Addr string
	Err  error
}

func (e *BrokerError) Error() string {
	if !wire.IsNetworkFault(e.Err) {
		return fmt.Sprintf("cannot use the broker at %s: %v", e.Addr, e.Err)
	}
	return fmt.Sprintf("broker unreachable at %s: %v", e.Addr, e.Err)
}

func (e *BrokerError) Unwrap() error { return e.Err }

// HolderError means that the member as which a reset joined a group may still be in it.
type HolderError = group.HolderError

// DeadlineError is a context that ended although no broker had fallen silent. It matches context.DeadlineExceeded.
type DeadlineError struct {
	// Done of Total groups or partitions had been through the step that was cut short. Both are 0 if it was a look-up.
	Done, Total int
	// Needed is about how long the operation would have taken until the end of that step. Later steps come on top.
	Needed time.Duration
}

func (e *DeadlineError) Error() string {
	switch {
	case e.Total == 0:
		return "time ran out while groups or topics were being looked up"
	case e.Done == 0:
		return fmt.Sprintf("time ran out with 0 of %d groups or partitions through this step", e.Total)
	}
	return fmt.Sprintf("time ran out while the cluster was still answering, "+
		"with %d of %d groups or partitions through this step", e.Done, e.Total)
}

func (e *DeadlineError) Unwrap() error { return context.DeadlineExceeded }

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalidOptions, fmt.Sprintf(format, args...))
}

// giveUp returns the outcome and error of an item that was not confirmed.
func giveUp(mayHaveHappened bool, err error) (Outcome, error) {
	if mayHaveHappened {
		return OutcomeUnknown, fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
	}
	return OutcomeFailed, err
}
