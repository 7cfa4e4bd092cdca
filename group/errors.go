package group

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Why a group, or its lag, is not known.
var (
	ErrNotFound = errors.New("no such group")
	// ErrOtherKind is what a [*KindError] matches.
	ErrOtherKind = errors.New("another kind of group")
	// ErrAssignment is an assignment that is no consumer's.
	ErrAssignment = errors.New("cannot decode the assignment")
	// ErrNoCommit is a partition without a commit to start from, or to measure from.
	ErrNoCommit = errors.New("no committed offset")
	// ErrNeverBegun matches ErrNoCommit.
	ErrNeverBegun error = noCommitError("records but no committed offset, so the lag is unknown")
	ErrBeyondEnd        = errors.New("the commit lies beyond the log's end, so what was read is unknown")
	ErrNoShareLag       = errors.New("the broker does not tell the lag, which for a share group takes Kafka 4.2")

	errNoPartitions = noCommitError("no commit and no assignment, so the lag is unknown; " +
		"Kafka hides topics that the user may not describe")
	errOmitted = noCommitError("partitions without an owner or a commit were not read, so the lag is unknown")
)

type noCommitError string

func (e noCommitError) Error() string { return string(e) }
func (e noCommitError) Unwrap() error { return ErrNoCommit }

// Error is the failure of one group, or of some of its partitions.
type Error struct {
	Group string
	// Partitions is empty if the error is about the group or one of its members.
	Partitions []TopicPartition
	Err        error
}

func (e *Error) Error() string {
	if len(e.Partitions) == 0 {
		return fmt.Sprintf("group '%s': %v", e.Group, e.Err)
	}
	return fmt.Sprintf("group '%s', %s: %v", e.Group, SomePartitions(e.Partitions), e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// KindError is a group of a kind that the operation does not take, or was not told to. It matches ErrOtherKind.
type KindError struct {
	// Kind is empty for a classic group that reads no topics, such as Connect's.
	Kind Kind

	name, wanted string
}

func (e *KindError) Error() string {
	return fmt.Sprintf("%v: this is a %s group, not a %s group", ErrOtherKind, e.name, e.wanted)
}

func (e *KindError) Unwrap() error { return ErrOtherKind }

// KindError returns the error that the group is of none of the wanted kinds.
func (g *Group) KindError(wanted ...Kind) error {
	if len(wanted) == len(Kinds()) {
		wanted = []Kind{KindConsumer}
	}
	var names []string
	for _, kind := range wanted {
		names = append(names, string(kind))
	}
	return &KindError{Kind: g.Traits().Kind, name: g.Traits().Name, wanted: strings.Join(names, " or ")}
}

// Require marks the group as failed, and drops its partitions, if it is of none of the kinds.
func (g *Group) Require(kinds []Kind) {
	if g.Type != "" && !slices.Contains(kinds, g.Traits().Kind) {
		g.Err, g.Partitions = g.KindError(kinds...), nil
	}
}
