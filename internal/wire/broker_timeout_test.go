package wire

import (
	"context"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestOnlyRequestsThatABrokerMayHoldGetMoreTime(t *testing.T) {
	listOffsets := func(timestamp int64) kmsg.Request {
		return WithMaxVersion(&kmsg.ListOffsetsRequest{TimeoutMillis: 30_000, Topics: []kmsg.ListOffsetsRequestTopic{
			{Partitions: []kmsg.ListOffsetsRequestTopicPartition{{Timestamp: timestamp}}},
		}}, 11)
	}
	extra := func(left time.Duration, req kmsg.Request) int32 {
		ctx, cancel := context.WithTimeout(t.Context(), left)
		defer cancel()
		if timed, ok := withBrokerTimeout(ctx, &outgoing{Request: req}).(kmsg.TimeoutRequest); ok {
			return timed.Timeout()
		}
		return -1
	}
	for req, want := range map[kmsg.Request]int32{
		listOffsets(5):  30_000,
		listOffsets(-1): -1,
		&kmsg.JoinGroupRequest{RebalanceTimeoutMillis: 7}: 7,
		&kmsg.OffsetCommitRequest{}:                       -1,
	} {
		if got := extra(time.Hour, req); got != want {
			t.Errorf("%+v: %d, want %d", req, got, want)
		}
	}
	req := listOffsets(5)
	if got := extra(10*time.Second, req); got > 5000 ||
		got != req.(capped).Request.(*kmsg.ListOffsetsRequest).TimeoutMillis {
		t.Errorf("near the deadline: %d", got)
	}
}
