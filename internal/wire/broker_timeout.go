package wire

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// timedRequest tells franz-go how long the broker may take to answer. franz-go normally works that out from the
// request's type, but the wrapper outgoing hides the type.
type timedRequest struct {
	*outgoing
	millis int32
}

func (p timedRequest) Timeout() int32 { return p.millis }

// withBrokerTimeout wraps the requests that a broker may take long to answer: JoinGroup, and ListOffsets by time.
// They get the timeout that they state, but at most half of the remaining time, so that a silent broker is still
// noticed. Other requests must not be wrapped, because franz-go would move them to another connection.
func withBrokerTimeout(ctx context.Context, out *outgoing) kmsg.Request {
	fit := func(millis int32) int32 {
		if deadline, ok := ctx.Deadline(); ok {
			return int32(max(1, min(int64(millis), time.Until(deadline).Milliseconds()/2)))
		}
		return millis
	}
	req := out.Request
	if c, ok := req.(capped); ok {
		req = c.Request
	}
	switch req := req.(type) {
	case *kmsg.ListOffsetsRequest:
		// Only a search by time can go to remote storage.
		if slices.ContainsFunc(req.Topics, searchesByTime) {
			req.TimeoutMillis = fit(req.TimeoutMillis)
			return timedRequest{out, req.TimeoutMillis}
		}
	case *kmsg.JoinGroupRequest:
		return timedRequest{out, fit(req.RebalanceTimeoutMillis)}
	}
	return out
}

func searchesByTime(t kmsg.ListOffsetsRequestTopic) bool {
	return slices.ContainsFunc(t.Partitions, func(p kmsg.ListOffsetsRequestTopicPartition) bool {
		return p.Timestamp >= 0
	})
}
