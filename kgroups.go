// Package kgroups inspects and repairs Kafka groups: it finds the member that is stuck, removes members, and resets
// offsets in a way that can be undone. It tells classic, KIP-848, share and streams groups apart by itself.
//
// Make a [Client] with [New], and choose groups with [Groups] or [AllGroups]. Each operation is one method, with a
// struct of options and a result:
//
//   - To look: [Client.List], [Client.Describe], [Client.Watch], [Client.Peek] and [Client.ExportOffsets].
//   - To find out what is wrong: [Client.Diagnose], [Client.Check] and [Client.History].
//   - To remove members: [Client.RemoveMembers] or [Client.RemoveMembersFromGroups], then [Client.WaitForRemoval].
//   - To change offsets: [Client.ResetOffsets], [Client.DeleteOffsets], [Client.DeleteGroups] and [Client.Undo].
//
// A change that would probably do harm stops at a [Hazard], and its DryRun option shows the plan. What is read is
// declared in package group. Packages diagnose, check and history judge that data without a broker.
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
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/wire"
)

// Client operates on the groups of one cluster. It is safe for concurrent use.
type Client struct {
	kafka   *kgo.Client
	contact *wire.Contact
	// pin is nil if any cluster will do.
	pin *pin
}

// New returns a Client that borrows cl. The caller keeps cl and closes it.
func New(cl *kgo.Client) *Client {
	return &Client{kafka: cl, contact: new(wire.Contact)}
}

// route starts an operation.
func (c *Client) route(ctx context.Context) *wire.Router {
	r := wire.NewRouter(ctx, c.kafka, wire.ErrorBuilders{
		Broker:   func(addr string, err error) error { return &BrokerError{Addr: addr, Err: err} },
		Deadline: func(done, total int, needed time.Duration) error { return &DeadlineError{done, total, needed} },
	})
	r.Contact = c.contact
	if c.pin != nil {
		r.CheckCluster, r.CheckEachBroker = c.pin.check, c.pin.EachBroker
	}
	return r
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
