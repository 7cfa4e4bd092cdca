package kgroups

import (
	"context"
	"fmt"
	"slices"

	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/wire"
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
}

// List returns the consumer groups that the user may describe, sorted by name.
// If some are out of reach, because a broker is down or a coordinator is still
// loading, it returns the others and an error.
func (c *Client) List(ctx context.Context, opts ListOptions) ([]Listing, error) {
	r := c.route(ctx)
	defer r.Close()
	found, err := listConsumerGroups(ctx, r)
	listings := mapOrNil(found, func(l kind.Listing) Listing { return Listing{l.Name, GroupType(l.Type), GroupState(l.State)} })
	if len(opts.States) > 0 && slices.ContainsFunc(listings, func(l Listing) bool { return l.State == "" }) {
		return nil, fmt.Errorf("%w: listing by state needs Kafka 2.6 or later", ErrBrokerTooOld)
	}
	return slices.DeleteFunc(listings, func(l Listing) bool {
		return len(opts.States) > 0 && !slices.Contains(opts.States, l.State) ||
			len(opts.Types) > 0 && !slices.Contains(opts.Types, l.Type)
	}), err
}

func listConsumerGroups(ctx context.Context, r *wire.Router) ([]kind.Listing, error) {
	listings, err := kind.List(ctx, r)
	return slices.DeleteFunc(listings, func(l kind.Listing) bool { return !kind.Of(l.Type, l.ProtocolType).Traits().Consumers }), err
}
