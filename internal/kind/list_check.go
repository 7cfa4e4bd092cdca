package kind

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/grouplog"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// listCheck finds out whether the brokers' ListGroups responses are complete. A broker silently leaves out the
// groups whose partition of __consumer_offsets has no coordinator, or is moving to another one. A user without
// DESCRIBE on that topic gets an empty listCheck, which checks nothing.
type listCheck struct {
	partitions int
	// probes holds a made-up group name for each partition, if the user may describe those groups. Describing one
	// shows whether a broker serves its partition. Metadata is not enough, because it names a new leader before
	// that broker has loaded the groups.
	probes []string
}

func newListCheck(partitions int, mayProbe func() bool) listCheck {
	c := listCheck{partitions: partitions}
	for i := 0; i < partitions && mayProbe(); i++ {
		c.probes = append(c.probes, probeName(rune(i)))
	}
	return c
}

// probeName returns names whose Java hash codes are consecutive. Kafka picks a group's partition by that hash code,
// so each name falls on another partition.
func probeName(i rune) string {
	const javaHashBase = 31
	return "kgroups-probe-" + string([]rune{'A' + i/javaHashBase, 'A' + i%javaHashBase})
}

// tryOneProbe describes one made-up group in the background, to learn whether the user may. Refused probes prove
// nothing, and each adds a line to the broker's authorizer log, so the rest are sent only if this one is allowed.
func tryOneProbe(ctx context.Context, r *wire.Router) (allowed func() bool, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	verdict := make(chan bool, 1)
	go func() {
		resp, _ := r.AskAny(ctx, func() kmsg.Request {
			return &kmsg.DescribeGroupsRequest{Groups: []string{probeName(0)}}
		})
		described, ok := resp.(*kmsg.DescribeGroupsResponse)
		answered := ok && len(described.Groups) > 0
		verdict <- !answered || described.Groups[0].ErrorCode != kerr.GroupAuthorizationFailed.Code
	}()
	allowed = sync.OnceValue(func() bool { return <-verdict })
	return allowed, func() { cancel(); allowed() }
}

// brokerReport is what one broker said about __consumer_offsets just before and after it listed its groups.
type brokerReport struct {
	before, after coordinatorView
	// knownEnds holds the partitions whose log end offset the broker gave, or refused for good. A new leader
	// withholds the offset until it knows that the last writes are replicated. Until then it also hides the groups
	// that those writes created.
	knownEnds []int32
	err       error
}

// coordinatorView is how a broker sees the offsets topic at one moment.
type coordinatorView struct {
	leaders []int32
	// epochs holds the leader epochs, which change even if the leadership moved away and came back.
	epochs map[int32]int32
	// serves holds the probes that got no retriable error, such as NOT_COORDINATOR. A probe that was not authorized
	// proves nothing, and is counted as served.
	serves []string
}

// around returns one call that sends list between the requests that fill report.
func (c listCheck) around(report *brokerReport, list wire.Call) wire.Call {
	if c.partitions == 0 {
		return list
	}
	partitions := make([]group.TopicPartition, c.partitions)
	for i := range partitions {
		partitions[i] = group.TopicPartition{Topic: grouplog.OffsetsTopic, Partition: int32(i)}
	}
	ends := logs.End.Call(partitions, func(tp group.TopicPartition, end group.Offset) {
		if code, isAnswer := errors.AsType[*kerr.Error](end.Err); end.Err == nil || isAnswer && !code.Retriable {
			report.knownEnds = append(report.knownEnds, tp.Partition)
		} else if !isAnswer && !errors.Is(end.Err, wire.ErrUnanswered) {
			report.err = end.Err
		}
	})
	return wire.Join(ends, report.readLeaders(&report.before), report.probe(c.probes, &report.before),
		list, report.probe(c.probes, &report.after), report.readLeaders(&report.after))
}

func (r *brokerReport) readLeaders(view *coordinatorView) wire.Call {
	return wire.One(wire.MetadataRequest([]string{grouplog.OffsetsTopic}), func(a wire.Answer) {
		r.err = cmp.Or(r.err, a.Err)
		if a.Err != nil {
			return
		}
		resp := a.Resp.(*kmsg.MetadataResponse)
		view.leaders, view.epochs = wire.ParseTopics(resp)[grouplog.OffsetsTopic].Leaders, map[int32]int32{}
		for _, t := range resp.Topics {
			for _, p := range t.Partitions {
				view.epochs[p.Partition] = p.LeaderEpoch
			}
		}
	})
}

func (r *brokerReport) probe(probes []string, view *coordinatorView) wire.Call {
	if len(probes) == 0 {
		return wire.Call{}
	}
	return wire.One(&kmsg.DescribeGroupsRequest{Groups: probes}, func(a wire.Answer) {
		r.err = cmp.Or(r.err, a.Err)
		if a.Err != nil {
			return
		}
		for _, g := range a.Resp.(*kmsg.DescribeGroupsResponse).Groups {
			if !kerr.IsRetriable(kerr.ErrorForCode(g.ErrorCode)) {
				view.serves = append(view.serves, g.Group)
			}
		}
	})
}

var (
	errOffline = failure.Reword("some groups have no coordinator: part of "+grouplog.OffsetsTopic+" is offline",
		kerr.CoordinatorNotAvailable)
	errMoving = failure.Reword("coordinators are moving", kerr.NotCoordinator)
)

// decide returns why the lists of the brokers that were asked may be incomplete, or nil. It sends no request.
func (c listCheck) decide(reports []brokerReport, asked []int32) error {
	moving := false
	served, endKnown := map[string]bool{}, map[int32]bool{}
	for _, r := range reports {
		if r.err != nil {
			return r.err
		}
		if slices.ContainsFunc(r.after.leaders, func(leader int32) bool { return !slices.Contains(asked, leader) }) {
			return errOffline
		}
		if !maps.Equal(r.before.epochs, r.after.epochs) || !slices.Equal(r.after.leaders, reports[0].after.leaders) {
			moving = true
		}
		for _, probe := range r.after.serves {
			if slices.Contains(r.before.serves, probe) {
				served[probe] = true
			}
		}
		for _, partition := range r.knownEnds {
			endKnown[partition] = true
		}
	}
	if moving || len(served) < len(c.probes) || len(endKnown) < c.partitions {
		return errMoving
	}
	return nil
}
