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

// census finds out whether the brokers' lists are whole. Without an error, they leave out the
// groups whose partition of the offsets topic has no coordinator or is changing hands.
// A user without DESCRIBE on that topic gets an empty census, which checks nothing.
type census struct {
	partitions int
	// probes names a made-up group on each partition, if the user may describe those. Metadata alone
	// does not do: it names a new leader before that broker has taken the groups up.
	probes []string
}

func newCensus(partitions int, mayProbe func() bool) census {
	c := census{partitions: partitions}
	for i := 0; i < partitions && mayProbe(); i++ {
		c.probes = append(c.probes, probeName(rune(i)))
	}
	return c
}

// probeName gives names that Java hashes to consecutive numbers, which is how Kafka places a group.
func probeName(i rune) string {
	const javaHashBase = 31
	return "kgroups-probe-" + string([]rune{'A' + i/javaHashBase, 'A' + i%javaHashBase})
}

// tryOneProbe finds out, while the brokers are discovered, whether probes are allowed. Each
// refusal is a line in a broker's authorizer log, and tells the census nothing.
func tryOneProbe(ctx context.Context, r *wire.Router) (allowed func() bool, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	verdict := make(chan bool, 1)
	go func() {
		resp, _ := r.AskAny(ctx, func() kmsg.Request { return &kmsg.DescribeGroupsRequest{Groups: []string{probeName(0)}} })
		described, ok := resp.(*kmsg.DescribeGroupsResponse)
		verdict <- !ok || len(described.Groups) == 0 || described.Groups[0].ErrorCode != kerr.GroupAuthorizationFailed.Code
	}()
	allowed = sync.OnceValue(func() bool { return <-verdict })
	return allowed, func() { cancel(); allowed() }
}

// censusReport is what one broker said just before and after its list.
type censusReport struct {
	before, after coordinatorView
	// toldEnds holds the partitions whose log end it told. A new leader does not until it knows that
	// the last writes are replicated, and until then hides the groups that those writes created.
	toldEnds []int32
	err      error
}

// coordinatorView is how a broker sees the offsets topic at one moment.
type coordinatorView struct {
	leaders []int32
	// epochs show even a leader that went and came back.
	epochs map[int32]int32
	// serves holds the probes that it did not send elsewhere. A refusal tells nothing, and counts too.
	serves []string
}

// around returns list between the calls that fill report.
func (c census) around(report *censusReport, list wire.Call) wire.Call {
	if c.partitions == 0 {
		return list
	}
	partitions := make([]group.TopicPartition, c.partitions)
	for i := range partitions {
		partitions[i] = group.TopicPartition{Topic: grouplog.OffsetsTopic, Partition: int32(i)}
	}
	ends := logs.End.Call(partitions, func(tp group.TopicPartition, end group.Offset) {
		if code, isAnswer := errors.AsType[*kerr.Error](end.Err); end.Err == nil || isAnswer && !code.Retriable {
			report.toldEnds = append(report.toldEnds, tp.Partition)
		} else if !isAnswer && !errors.Is(end.Err, wire.ErrUnanswered) {
			report.err = end.Err
		}
	})
	return wire.Join(ends, report.readLeaders(&report.before), report.probe(c.probes, &report.before),
		list, report.probe(c.probes, &report.after), report.readLeaders(&report.after))
}

func (r *censusReport) readLeaders(view *coordinatorView) wire.Call {
	return wire.One(wire.MetadataRequest([]string{grouplog.OffsetsTopic}), func(a wire.Answer) {
		if r.err = cmp.Or(r.err, a.Err); a.Err != nil {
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

func (r *censusReport) probe(probes []string, view *coordinatorView) wire.Call {
	if len(probes) == 0 {
		return wire.Call{}
	}
	return wire.One(&kmsg.DescribeGroupsRequest{Groups: probes}, func(a wire.Answer) {
		if r.err = cmp.Or(r.err, a.Err); a.Err != nil {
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
	errOffline = failure.Reword("some groups have no coordinator: part of "+grouplog.OffsetsTopic+" is offline", kerr.CoordinatorNotAvailable)
	errMoving  = failure.Reword("coordinators are moving", kerr.NotCoordinator)
)

// decide returns why the lists of the brokers that were asked may not be whole, or nil. It is pure.
func (c census) decide(reports []censusReport, asked []int32) error {
	moving := false
	served, told := map[string]bool{}, map[int32]bool{}
	for _, r := range reports {
		if r.err != nil {
			return r.err
		}
		if slices.ContainsFunc(r.after.leaders, func(leader int32) bool { return !slices.Contains(asked, leader) }) {
			return errOffline
		}
		moving = moving || !maps.Equal(r.before.epochs, r.after.epochs) || !slices.Equal(r.after.leaders, reports[0].after.leaders)
		for _, probe := range r.after.serves {
			if slices.Contains(r.before.serves, probe) {
				served[probe] = true
			}
		}
		for _, partition := range r.toldEnds {
			told[partition] = true
		}
	}
	if moving || len(served) < len(c.probes) || len(told) < c.partitions {
		return errMoving
	}
	return nil
}
