package kind

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/wire"
)

// SessionTimeout asks a group's coordinator how long it waits for a heartbeat.
// It is zero for a classic group, where each member brings its own.
func SessionTimeout(ctx context.Context, r *wire.Router, node int32, groupName string, k Kind) (time.Duration, error) {
	name := k.protocol().sessionConfig
	if name == "" {
		return 0, nil
	}
	answer := r.Pipeline(ctx, node, &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: groupName, ConfigNames: []string{name}},
	}})[0]
	resp, ok := answer.Resp.(*kmsg.DescribeConfigsResponse)
	if !ok {
		return 0, unanswered(answer).Err
	}
	for _, resource := range resp.Resources {
		if err := (wire.Permission{Group: kmsg.ACLOperationDescribeConfigs}).Check(resource.ErrorCode); err != nil {
			if resource.ErrorCode == kerr.InvalidRequest.Code {
				err = fmt.Errorf("%w: it has no settings for groups", wire.ErrBrokerTooOld)
			}
			return 0, err
		}
		for _, config := range resource.Configs {
			if ms, err := strconv.ParseInt(wire.Text(config.Value), 10, 32); config.Name == name && err == nil {
				return time.Duration(ms) * time.Millisecond, nil
			}
		}
	}
	return 0, fmt.Errorf("%s: %w", name, wire.ErrUnanswered)
}
