package kgroups

import (
	"context"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/observe"
)

// DescribeOptions say what Describe reads. The zero value reads members only.
type DescribeOptions struct {
	// Detail is one of the Detail constants here or in package group, or several joined with |.
	Detail Detail
}

// Describe reads groups of any kind. A group or partition that cannot be read
// carries its own error and spoils no other. It needs DESCRIBE on the groups and
// their topics; Kafka silently leaves out commits on topics that the user may not describe.
// From DetailLag on, an unreadable assignment is an error too, since owners are then missing.
func (c *Client) Describe(ctx context.Context, groups GroupSelection, opts DescribeOptions) (Snapshot, error) {
	if err := groups.validate(); err != nil {
		return Snapshot{}, err
	}
	r := c.route(ctx)
	defer r.Close()
	s, listErr := observe.Describe(ctx, r, groups.toRead(), opts.Detail)
	return s, observe.Errors(s, listErr, opts.Detail.Includes(group.DetailLagInUse))
}
