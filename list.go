package kgroups

import (
	"context"
	"fmt"
	"slices"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/wire"
)

// ListOptions narrow a listing. An empty list does not narrow it.
type ListOptions struct {
	// States needs Kafka 2.6 or later.
	States []GroupState
	Types  []GroupType
	Kinds  []GroupKind
	Filter GroupFilter
}

// Listing is one group of a listing.
type Listing struct {
	Name string
	Type GroupType
	// State is empty before Kafka 2.6.
	State GroupState
}

// List returns the consumer, share and streams groups that the user may describe, sorted by name.
// If some are out of reach, because a broker is down or a coordinator is still
// loading, it returns the others and an error.
func (c *Client) List(ctx context.Context, opts ListOptions) ([]Listing, error) {
	selection := GroupSelection{listed: true, filter: opts.Filter}.OfKinds(opts.Kinds...).forReading()
	if err := selection.validate(); err != nil {
		return nil, err
	}
	r := c.route(ctx)
	defer r.Close()
	listings, err := listingsOf(ctx, r, selection)
	if len(opts.States) > 0 && slices.ContainsFunc(listings, func(l Listing) bool { return l.State == "" }) {
		return nil, fmt.Errorf("%w: listing by state needs Kafka 2.6 or later", ErrBrokerTooOld)
	}
	return slices.DeleteFunc(listings, func(l Listing) bool {
		return len(opts.States) > 0 && !slices.Contains(opts.States, l.State) ||
			len(opts.Types) > 0 && !slices.Contains(opts.Types, l.Type)
	}), err
}

// listingsOf describes the groups only if a filter asks what a listing does not tell.
func listingsOf(ctx context.Context, r *wire.Router, selection GroupSelection) ([]Listing, error) {
	if len(selection.filter.Topics) == 0 {
		found, err := listGroups(ctx, r, selection)
		if len(selection.filter.States) == 0 || all(found, func(l kind.Listing) bool { return l.State != "" }) {
			return mapOrNil(found, func(l kind.Listing) Listing { return Listing{l.Name, GroupType(l.Type), GroupState(l.State)} }), err
		}
	}
	s, listErr := readSnapshot(ctx, r, selection, reading{})
	var listings []Listing
	for _, g := range s.Groups {
		if g.Err == nil {
			listings = append(listings, Listing{g.Name, g.Type, g.State})
		}
	}
	return listings, s.errs(listErr, false)
}

func listGroups(ctx context.Context, r *wire.Router, selection GroupSelection) ([]kind.Listing, error) {
	if err := selection.checkSupported(ctx, r); err != nil {
		return nil, err
	}
	listings, err := kind.List(ctx, r)
	kinds, passes := selection.changeable(), selection.filter.forListings()
	return slices.DeleteFunc(listings, func(l kind.Listing) bool {
		return !slices.Contains(kinds, GroupKind(kind.Of(l.Type, l.ProtocolType).Traits().Family)) || !passes(l)
	}), err
}

func (s GroupSelection) checkSupported(ctx context.Context, r *wire.Router) error {
	return kind.CheckSupported(ctx, r, each.Map(s.changeable(), func(k GroupKind) kind.Family { return kind.Family(k) }))
}
