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
// may have moved to one that had answered. If no try is whole, it returns all that any has seen.
func (r *router) list(ctx context.Context) ([]Listing, error) {
	var seen []Listing
	err := r.retry(ctx, func() error {
		if err := r.discover(ctx, offsetsTopic); err != nil {
			return err
		}
		listings, err := r.listOnce(ctx)
		if err != nil {
			seen = sortListings(append(listings, seen...))
			return fmt.Errorf("the list of groups is incomplete: %w", err)
		}
		seen = sortListings(listings)
		return nil
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range seen {
		r.coordinators[l.Name] = l.coordinator
	}
	return seen, err
}

// sortListings keeps the first listing of each name.
func sortListings(listings []Listing) []Listing {
	slices.SortStableFunc(listings, func(a, b Listing) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(listings, func(a, b Listing) bool { return a.Name == b.Name })
}

// listBrokers returns each broker's answers. While the slowest is awaited, which
// may be until time is up, those that have failed get further tries.
func (r *router) listBrokers(ctx context.Context, nodes []int32, census census) [][]answer {
	ask := func(ctx context.Context, node int32) ([]answer, error) {
		answers := r.pipeline(ctx, node, census.around(kmsg.NewPtrListGroupsRequest())...)
		return answers, r.listError(node, middle(answers))
	}
	answers := make([][]answer, len(nodes))
	meanwhile, stop := context.WithCancel(ctx)
	var firstTries, brokers sync.WaitGroup
	firstTries.Add(len(nodes))
	for i, node := range nodes {
		brokers.Go(func() {
			var err error
			answers[i], err = ask(ctx, node)
			firstTries.Done()
			for a := firstAttempt(); err != nil && r.worthRepeating(&a, err) && a.next(meanwhile); {
				var again []answer
				if again, err = ask(meanwhile, node); err == nil && meanwhile.Err() == nil {
					answers[i] = again
				}
			}
		})
	}
	firstTries.Wait()
	stop()
	brokers.Wait()
	return answers
}

func middle(answers []answer) answer { return answers[len(answers)/2] }

func (r *router) listError(node int32, listed answer) error {
	if listed.err != nil {
		return listed.err
	}
	if err := kerr.ErrorForCode(listed.resp.(*kmsg.ListGroupsResponse).ErrorCode); err != nil {
		return fmt.Errorf("broker %s: %w", r.broker(node).Addr(), err)
	}
	return nil
}

func (r *router) listOnce(ctx context.Context) ([]Listing, error) {
	nodes, census := r.nodes(), r.newCensus()
	answers := r.listBrokers(ctx, nodes, census)

	var listings []Listing
	var errs []error
	for i, node := range nodes {
		listed := middle(answers[i])
		if err := r.listError(node, listed); err != nil {
			errs = append(errs, err)
		}
		resp, ok := listed.resp.(*kmsg.ListGroupsResponse)
		if !ok {
			continue
		}
		for _, g := range resp.Groups {
			if groupType := parseGroupType(g.GroupType); isConsumerGroup(groupType, g.ProtocolType) {
				listings = append(listings, Listing{g.Group, groupType, GroupState(g.GroupState), node, g.GroupType != ""})
			}
		}
	}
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
