package wire

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// patient tells franz-go how long the broker may hold a request. It knows that
// from a request's type, which outgoing hides.
type patient struct {
	*outgoing
	millis int32
}

func (p patient) Timeout() int32 { return p.millis }

// withPatience gives a request that the broker may rightly hold the time that it
// states, but no more than half of what is left, so that a silent broker is still noticed.
// Other requests must stay as they are: franz-go would move them to another connection.
func withPatience(ctx context.Context, out *outgoing) kmsg.Request {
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
			return patient{out, req.TimeoutMillis}
		}
	case *kmsg.JoinGroupRequest:
		return patient{out, fit(req.RebalanceTimeoutMillis)}
	}
	return out
}

func searchesByTime(t kmsg.ListOffsetsRequestTopic) bool {
	return slices.ContainsFunc(t.Partitions, func(p kmsg.ListOffsetsRequestTopicPartition) bool { return p.Timestamp >= 0 })
}

// Progressed notes that a broker has served one round of a long piece of work, so that it is not blamed if the time runs out.
func (r *Router) Progressed(node int32, began time.Time) { r.pace.succeeded(node, began) }
