package kgroups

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
)

// ListOptions narrow a listing. An empty list does not narrow it.
type ListOptions struct {
	// States needs Kafka 2.6 or later.
	States []GroupState
	Types  []GroupType
}

// Listing is one group of a listing.
type Listing struct {
	Name string
	Type GroupType
	// State is empty before Kafka 2.6.
	State GroupState

	coordinator int32
	typeIsKnown bool
}

// List returns the consumer groups that the user may describe, sorted by name.
// If some are out of reach, because a broker is down or a coordinator is still
// loading, it returns the others and an error.
func (c *Client) List(ctx context.Context, opts ListOptions) ([]Listing, error) {
	r := c.route(ctx)
	defer r.close()
	listings, err := r.list(ctx)
	if len(opts.States) > 0 && slices.ContainsFunc(listings, func(l Listing) bool { return l.State == "" }) {
		return nil, fmt.Errorf("%w: listing by state needs Kafka 2.6 or later", ErrBrokerTooOld)
	}
	return slices.DeleteFunc(listings, func(l Listing) bool {
		return len(opts.States) > 0 && !slices.Contains(opts.States, l.State) ||
			len(opts.Types) > 0 && !slices.Contains(opts.Types, l.Type)
	}), err
}

// list asks every broker anew on each try, since the groups of one that failed
// may have moved to one that had answered.
func (r *router) list(ctx context.Context) ([]Listing, error) {
	var fullest []Listing
	err := r.retry(ctx, func() error {
		if err := r.discover(ctx, offsetsTopic); err != nil {
			return err
		}
		listings, err := r.listOnce(ctx)
		if err == nil || len(listings) >= len(fullest) {
			fullest = listings
		}
		if err != nil {
			return fmt.Errorf("the list of groups is incomplete: %w", err)
		}
		return nil
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range fullest {
		r.coordinators[l.Name] = l.coordinator
	}
	return fullest, err
}

func (r *router) listOnce(ctx context.Context) ([]Listing, error) {
	nodes, census := r.nodes(), r.newCensus()
	answers := make([][]answer, len(nodes))
	var brokers sync.WaitGroup
	for i, node := range nodes {
		brokers.Go(func() { answers[i] = r.pipeline(ctx, node, census.around(kmsg.NewPtrListGroupsRequest())...) })
	}
	brokers.Wait()

	var listings []Listing
	var errs []error
	for i, node := range nodes {
		listed := answers[i][len(answers[i])/2]
		if listed.err != nil {
			errs = append(errs, listed.err)
			continue
		}
		resp := listed.resp.(*kmsg.ListGroupsResponse)
		if err := kerr.ErrorForCode(resp.ErrorCode); err != nil {
			errs = append(errs, fmt.Errorf("broker %s: %w", r.broker(node).Addr(), err))
		}
		for _, g := range resp.Groups {
			if groupType := parseGroupType(g.GroupType); isConsumerGroup(groupType, g.ProtocolType) {
				listings = append(listings, Listing{g.Group, groupType, GroupState(g.GroupState), node, g.GroupType != ""})
			}
		}
	}
	slices.SortFunc(listings, func(a, b Listing) int { return cmp.Compare(a.Name, b.Name) })
	listings = slices.CompactFunc(listings, func(a, b Listing) bool { return a.Name == b.Name })
	if len(errs) == 0 {
		return listings, census.check(answers, nodes)
	}
	return listings, plain(strings.ReplaceAll(errors.Join(errs...).Error(), "\n", "; "), errs...)
}

// parseGroupType takes a broker that names no type to have classic groups only.
func parseGroupType(name string) GroupType {
	for _, known := range []GroupType{TypeClassic, TypeConsumer, TypeShare, TypeStreams} {
		if strings.EqualFold(name, string(known)) {
			return known
		}
	}
	return cmp.Or(GroupType(name), TypeClassic)
}
