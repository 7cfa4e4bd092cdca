package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/grouplog"
	"github.com/kgroups/kgroups/internal/wire"
)

// Listing is one group of a listing.
type Listing struct {
	group.Listing
	ProtocolType string
	// TypeIsKnown is false if the broker names no types, and Classic is assumed.
	TypeIsKnown bool

	coordinator int32
}

// List returns the groups of every kind, sorted by name, and tells r their coordinators.
//
// Each try asks every broker again, since the groups of a broker that failed may have moved to one that had already
// answered. If no try gives a complete list, List returns every group that it saw, and an error.
func List(ctx context.Context, r *wire.Router) ([]Listing, error) {
	mayProbe, stop := tryOneProbe(ctx, r)
	defer stop()
	var seen []Listing
	begun := false
	err := r.LookUp(ctx, func() error {
		if err := r.Discover(ctx, grouplog.OffsetsTopic); err != nil {
			return err
		}
		begun = true
		listings, err := listOnce(ctx, r, newListCheck(len(r.KnownTopic(grouplog.OffsetsTopic).Leaders), mayProbe))
		if err != nil {
			seen = sortListings(append(listings, seen...))
			return err
		}
		seen = sortListings(listings)
		return nil
	})
	for _, l := range seen {
		r.NoteCoordinator(l.Name, l.coordinator)
	}
	if err != nil && begun {
		err = fmt.Errorf("the list of groups is incomplete: %w", err)
	}
	return seen, err
}

// sortListings keeps the first listing of each name.
func sortListings(listings []Listing) []Listing {
	slices.SortStableFunc(listings, func(a, b Listing) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(listings, func(a, b Listing) bool { return a.Name == b.Name })
}

// brokerList holds one broker's groups, and its report for the listCheck.
type brokerList struct {
	listings []Listing
	report   brokerReport
	err      error
}

func listOnce(ctx context.Context, r *wire.Router, c listCheck) ([]Listing, error) {
	nodes := r.Nodes()
	var listings []Listing
	var reports []brokerReport
	var errs []error
	for _, list := range listBrokers(ctx, r, nodes, c) {
		listings, reports = append(listings, list.listings...), append(reports, list.report)
		if list.err != nil {
			errs = append(errs, list.err)
		}
	}
	if len(errs) == 0 {
		return listings, c.decide(reports, nodes)
	}
	return listings, failure.Reword(strings.ReplaceAll(errors.Join(errs...).Error(), "\n", "; "), errs...)
}

// listBrokers asks each broker. While the slowest is awaited, which may be
// until time is up, those that have failed get further tries.
func listBrokers(ctx context.Context, r *wire.Router, nodes []int32, c listCheck) []brokerList {
	lists := make([]brokerList, len(nodes))
	meanwhile, stop := context.WithCancel(ctx)
	var firstTries, brokers sync.WaitGroup
	firstTries.Add(len(nodes))
	for i, node := range nodes {
		brokers.Go(func() {
			lists[i] = listBroker(ctx, r, node, c)
			firstTries.Done()
			tried := false
			_ = r.Retry(meanwhile, func() error {
				if !tried {
					tried = true
					return lists[i].err
				}
				again := listBroker(meanwhile, r, node, c)
				if again.err == nil && meanwhile.Err() == nil {
					lists[i] = again
				}
				return again.err
			})
		})
	}
	firstTries.Wait()
	stop()
	brokers.Wait()
	return lists
}

func listBroker(ctx context.Context, r *wire.Router, node int32, c listCheck) (list brokerList) {
	r.Send(ctx, node, c.around(&list.report, wire.One(kmsg.NewPtrListGroupsRequest(), func(a wire.Answer) {
		list.err = a.Err
		if a.Err != nil {
			return
		}
		resp := a.Resp.(*kmsg.ListGroupsResponse)
		if err := kerr.ErrorForCode(resp.ErrorCode); err != nil {
			list.err = fmt.Errorf("broker %s: %w", r.Broker(node).Addr(), err)
		}
		for _, g := range resp.Groups {
			listed := group.Listing{Name: g.Group, Type: parseType(g.GroupType), State: group.State(g.GroupState)}
			list.listings = append(list.listings, Listing{listed, g.ProtocolType, g.GroupType != "", node})
		}
	})))
	return list
}
