// Package kgroups inspects and repairs Kafka consumer groups: it removes
// members, finds the one that is stuck, and reads, resets and deletes offsets.
// Classic and KIP-848 groups are told apart without being asked.
//
// # Conventions
//
// Every operation retries passing faults until its context ends, so give the
// context a deadline. Part of the time is kept back for later steps, so that one
// dead broker cannot cost the healthy brokers' answers.
//
// An operation that fails in part returns its filled result and an error.
// Results are sorted and carry an error per item; the returned error joins them,
// each as a [*GroupError]. Errors wrap this package's sentinels and franz-go's
// kerr values, for [errors.Is].
//
// No zero value destroys anything, and an empty list never means "all". The
// package never prints, logs, exits or reads the environment.
package kgroups

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/wire"
)

// Client operates on the groups of one cluster. It is safe for concurrent use.
type Client struct {
	kafka *kgo.Client
}

// New returns a Client that borrows cl. The caller keeps cl and closes it.
func New(cl *kgo.Client) *Client {
	return &Client{kafka: cl}
}

// route starts an operation.
func (c *Client) route(ctx context.Context) *wire.Router {
	return wire.NewRouter(ctx, c.kafka, wire.Blame{
		Broker:   func(addr string, err error) error { return &BrokerError{Addr: addr, Err: err} },
		Deadline: func(done, total int, needed time.Duration) error { return &DeadlineError{done, total, needed} },
	})
}

// GroupSelection says which groups an operation is about. The zero value
// selects none, which every operation refuses.
type GroupSelection struct {
	names []string
	// listed is set if the groups are found by a listing. Nobody named them, so one that does not fit is passed over in silence.
	listed bool
	// everything is set if nothing narrows that listing, which some changes guard against.
	everything bool
	// unnamed is set if the first of names is empty on purpose.
	unnamed bool
}

// Groups selects groups by name. Repeats count once.
func Groups(names ...string) GroupSelection {
	return GroupSelection{names: sortedSet(names)}
}

// UnnamedGroup selects the group whose name is empty, which a client without a
// group id may have committed to. Groups refuses that name, as a likely mistake.
func UnnamedGroup() GroupSelection { return GroupSelection{}.AndUnnamed() }

// AndUnnamed adds the group of UnnamedGroup to a selection.
func (s GroupSelection) AndUnnamed() GroupSelection {
	if s.listed || s.unnamed {
		return s
	}
	return GroupSelection{names: append([]string{""}, s.names...), unnamed: true}
}

// AllGroups selects every consumer group that the user may describe. If some
// broker's groups cannot be listed, an operation that reads returns the others
// with an error, and one that writes changes nothing.
func AllGroups() GroupSelection {
	return GroupSelection{listed: true, everything: true}
}

// maxNameLen is the most that the protocol's 16-bit lengths can carry.
const maxNameLen = 1<<15 - 1

func (s GroupSelection) validate() error {
	if !s.listed && len(s.names) == 0 {
		return invalid("no group is selected")
	}
	if s.unnamed {
		return validateNames("group name", s.names[1:])
	}
	return validateNames("group name", s.names)
}

func validateNames(what string, names []string) error {
	for _, name := range names {
		if name == "" || len(name) > maxNameLen {
			return invalid("a %s must be 1 to %d bytes long", what, maxNameLen)
		}
	}
	return nil
}

// Outcome says what became of one item of an operation that changes something.
type Outcome string

// The outcomes of an item.
const (
	// OutcomePlanned is what a dry run would have done.
	OutcomePlanned Outcome = "planned"
	// OutcomeDone is confirmed by the broker, or by looking afterwards.
	OutcomeDone Outcome = "done"
	// OutcomeAbsent is a member that was not in the group.
	OutcomeAbsent Outcome = "absent"
	// OutcomeRestarted is a static member whose instance joined anew between
	// the describing and the removing. The new member was left alone.
	OutcomeRestarted Outcome = "restarted"
	// OutcomeFailed did not happen.
	OutcomeFailed Outcome = "failed"
	// OutcomeUnknown was sent, and whether it happened could not be found out.
	OutcomeUnknown Outcome = "unknown"
)

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
