package kgroups

import (
	"context"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/observe"
)

// DescribeOptions say what Describe reads. The zero value reads members only.
type DescribeOptions struct {
	Detail Detail
	// TimeLag is DetailTimeLag, LogStart DetailExpired, OnlyInUse DetailLagInUse, and CommitTimes DetailCommitTimes.
	TimeLag, LogStart, OnlyInUse, CommitTimes bool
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
	d := opts.Detail
	if opts.TimeLag {
		d |= DetailTimeLag
	}
	if opts.LogStart && d.Includes(DetailLag) {
		d |= group.DetailExpired
	}
	if opts.CommitTimes {
		d |= group.DetailCommitTimes
	}
	if opts.OnlyInUse {
		d &^= DetailLag &^ group.DetailLagInUse
	}
	s, listErr := observe.Describe(ctx, r, groups.toRead(), d)
	return s, observe.Errors(s, listErr, d.Includes(group.DetailLagInUse))
}
