package kgroups

import (
	"context"
	"slices"

	"github.com/kgroups/kgroups/internal/observe"
)

// ListOptions narrow a listing. An empty list does not narrow it.
type ListOptions struct {
	Types  []GroupType
	Kinds  []GroupKind
	Filter GroupFilter
}

// List returns the consumer, share and streams groups that the user may describe, sorted by name.
// If some are out of reach, because a broker is down or a coordinator is still
// loading, it returns the others and an error.
func (c *Client) List(ctx context.Context, opts ListOptions) ([]Listing, error) {
	selection := GroupSelection{listed: true, filter: opts.Filter}.OfKinds(opts.Kinds...)
	if err := selection.validate(); err != nil {
		return nil, err
	}
	r := c.route(ctx)
	defer r.Close()
	listings, err := observe.List(ctx, r, selection.toRead())
	return slices.DeleteFunc(listings, func(l Listing) bool {
		return len(opts.Types) > 0 && !slices.Contains(opts.Types, l.Type)
	}), err
}
