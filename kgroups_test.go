package kgroups_test

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

func errOf[T any](_ T, err error) error { return err }

// behindProxy returns a cluster with topic t of 100 records, and a client that reaches it through the proxy.
func behindProxy(t *testing.T) (*kafkatest.Cluster, *kafkatest.Proxy, *kgroups.Client) {
	t.Helper()
	c := kafkatest.Fake(t)
	c.CreateTopic(t, "t", 1)
	c.Produce(t, "t", 100, 0)
	proxy := c.Proxy(t, 0)
	return c, proxy, kgroups.New(c.NewClient(t, kgo.SeedBrokers(proxy.Addrs[0])))
}

func TestZeroValuesSendNothing(t *testing.T) {
	_, proxy, client := behindProxy(t)
	ctx, g := t.Context(), kgroups.Groups("g")
	for name, err := range map[string]error{
		"no ids":        errOf(client.RemoveMembers(ctx, "g")),
		"an empty id":   errOf(client.RemoveMembers(ctx, "g", "")),
		"no group name": errOf(client.RemoveMembers(ctx, "", "m")),
		"ids and all": errOf(client.RemoveMembersFromConsumerGroup(ctx, "g",
			kgroups.RemoveMembersOptions{Members: []string{"m"}, All: true})),
		"all of all groups": errOf(client.RemoveMembersFromGroups(ctx, kgroups.AllGroups(),
			kgroups.RemoveMembersOptions{All: true})),
		"no groups":      errOf(client.DeleteGroups(ctx, kgroups.Groups(), kgroups.DeleteOptions{})),
		"zero selection": errOf(client.Describe(ctx, kgroups.GroupSelection{}, kgroups.DescribeOptions{})),
		"no target":      errOf(client.ResetOffsets(ctx, g, kgroups.ResetOptions{AllTopics: true})),
		"no scope":       errOf(client.ResetOffsets(ctx, g, kgroups.ResetOptions{To: kgroups.ToLatest()})),
		"the zero time": errOf(
			client.ResetOffsets(ctx, g, kgroups.ResetOptions{To: kgroups.ToTime(time.Time{}), AllTopics: true})),
		"no topics": errOf(client.DeleteOffsets(ctx, "g", kgroups.DeleteOffsetsOptions{})),
		"empty partitions": errOf(client.DeleteOffsets(ctx, "g",
			kgroups.DeleteOffsetsOptions{Topics: []kgroups.TopicSelection{{Topic: "t", Partitions: []int32{}}}})),
		"no diagnosed": errOf(client.Diagnose(ctx, kgroups.Groups(), kgroups.DiagnoseOptions{})),
		"a negative offset": errOf(
			client.ResetOffsets(ctx, g, kgroups.ResetOptions{To: kgroups.ToOffsets([]kgroups.GroupOffsets{{Group: "g",
				Commits: []kgroups.Commit{{TopicPartition: kgroups.TopicPartition{Topic: "t"}, Offset: -1}}}})})),
		"no outcome": errOf(client.WaitForRemoval(ctx,
			kgroups.Removal{Group: "g", Members: []kgroups.MemberResult{{Requested: "m"}}}, kgroups.WaitOptions{})),
		"two offsets": errOf(client.ResetOffsets(ctx, g,
			kgroups.ResetOptions{To: kgroups.ToOffsets([]kgroups.GroupOffsets{{Group: "g", Commits: []kgroups.Commit{
				{TopicPartition: kgroups.TopicPartition{Topic: "t"}, Offset: 1},
				{TopicPartition: kgroups.TopicPartition{Topic: "t"}, Offset: 2}}}})})),
	} {
		if !errors.Is(err, kgroups.ErrInvalidOptions) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if sent := proxy.Requests(); len(sent) > 0 {
		t.Errorf("sent %v", sent)
	}
}

func TestCancellingEndsARemovalAsUnknown(t *testing.T) {
	c, proxy, client := behindProxy(t)
	c.Consume(t, kafkatest.ConsumerOptions{Group: "g", Topic: "t", InstanceID: "m"})
	c.AwaitStable(t, "g", 1, 1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key == kmsg.LeaveGroup {
			cancel()
			call.Hang()
		}
	})
	removal, err := client.RemoveMembers(ctx, "g", "m")
	if !errors.Is(err, context.Canceled) || !errors.Is(err, kgroups.ErrOutcomeUnknown) ||
		removal.Members[0].Outcome != kgroups.OutcomeUnknown {
		t.Errorf("%+v, %v", removal, err)
	}
}

func TestOneClientServesManyGoroutines(t *testing.T) {
	c, _, client := behindProxy(t)
	var callers sync.WaitGroup
	for i := range int64(20) {
		group := kafkatest.Name("g")
		callers.Go(func() {
			opts := kgroups.ResetOptions{To: kgroups.ToOffset(i), Topics: []kgroups.TopicSelection{{Topic: "t"}}}
			_, resetErr := client.ResetOffsets(kafkatest.Context(t), kgroups.Groups(group), opts)
			_, describeErr := client.Describe(kafkatest.Context(t), kgroups.AllGroups(),
				kgroups.DescribeOptions{Detail: kgroups.DetailLogs})
			if have := c.Committed(t, group, "t"); errors.Join(resetErr, describeErr) != nil ||
				!maps.Equal(have, map[int32]int64{0: i}) {
				t.Errorf("%s is at %v: %v, %v", group, have, resetErr, describeErr)
			}
		})
	}
	callers.Wait()
}

// refuseCommit answers as a coordinator does when a member has rejoined first.
func refuseCommit(call *kafkatest.Call) {
	call.Reply(&kmsg.OffsetCommitResponse{Topics: []kmsg.OffsetCommitResponseTopic{{Topic: "t",
		Partitions: []kmsg.OffsetCommitResponseTopicPartition{{ErrorCode: kerr.UnknownMemberID.Code}}}}})
}

// The member's last commit shows that it was alive. It never comes back, so the outcome stays unknown.
func TestAForcedShiftCountsOnce(t *testing.T) {
	for name, c := range map[string]struct {
		// meddle sees each commit, counted from one.
		meddle    func(call *kafkatest.Call, nth int64)
		loseLeave bool
		wantErr   error
		wantKept  int64
	}{
		"when its answer is lost": {func(call *kafkatest.Call, nth int64) {
			if nth == 1 {
				call.Forward()
				call.Cut()
			}
		}, false, kgroups.ErrOutcomeUnknown, 40},
		"when the removal's answer is lost": {func(*kafkatest.Call, int64) {}, true, kgroups.ErrOutcomeUnknown, 40},
		"after lost races": {func(call *kafkatest.Call, nth int64) {
			if nth <= 3 {
				refuseCommit(call)
			}
		}, false, kgroups.ErrOutcomeUnknown, 40},
		"or not at all": {func(call *kafkatest.Call, _ int64) { refuseCommit(call) }, false,
			kgroups.ErrGroupActive, 50},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster, proxy, client := behindProxy(t)
			cluster.Commit(t, "g", "t", map[int32]int64{0: 100})
			member := cluster.Consume(t, kafkatest.ConsumerOptions{Group: "g", Topic: "t", InstanceID: "m"})
			cluster.AwaitStable(t, "g", 1, 1)
			member.Kill()

			var commits atomic.Int64
			proxy.Intercept(func(call *kafkatest.Call) {
				switch call.Key {
				case kmsg.JoinGroup: // which leaves only the race
					call.Reply(&kmsg.JoinGroupResponse{ErrorCode: kerr.GroupMaxSizeReached.Code})
				case kmsg.LeaveGroup: // the member's last commit, after the plan was made
					if call.Request().(*kmsg.LeaveGroupRequest).Members[0].MemberID == "" {
						return
					}
					call.Forward()
					cluster.Commit(t, "g", "t", map[int32]int64{0: 50})
					if c.loseLeave {
						call.Cut()
					}
				case kmsg.OffsetCommit:
					c.meddle(call, commits.Add(1))
				}
			})
			var backups []kgroups.Backup
			ctx, cancel := context.WithTimeout(t.Context(), kafkatest.Patience/4)
			defer cancel()
			_, err := client.ResetOffsets(ctx, kgroups.Groups("g"),
				kgroups.ResetOptions{To: kgroups.ShiftBy(-10), AllTopics: true, Force: true, Grace: time.Millisecond,
					Backup: func(b kgroups.Backup) error { backups = append(backups, b); return nil }})

			if kept := cluster.Committed(t, "g", "t")[0]; !errors.Is(err, c.wantErr) || kept != c.wantKept {
				t.Fatalf("the commit is %d, want %d: %v", kept, c.wantKept, err)
			}
			if c.wantKept == 40 && (backups[0].Groups[0].Commits[0].Offset != 100 ||
				backups[len(backups)-1].Groups[0].Commits[0].Offset != 50) {
				t.Errorf("want a backup of 100 before and of 50 after, have %+v", backups)
			}
		})
	}
}

func TestCommitsMovingInAnEmptyGroupAreNoticed(t *testing.T) {
	for _, dryRun := range []bool{true, false} {
		cluster, proxy, client := behindProxy(t)
		cluster.Commit(t, "g", "t", map[int32]int64{0: 1})
		opts := kgroups.ResetOptions{To: kgroups.ToLatest(), AllTopics: true, DryRun: dryRun}
		if resets, err := client.ResetOffsets(kafkatest.Context(t), kgroups.Groups("g"), opts); err != nil ||
			resets[0].CommitsMoving {
			t.Fatalf("a quiet group: %+v, %v", resets, err)
		}
		proxy.Intercept(func(call *kafkatest.Call) {
			if call.Key == kmsg.ListOffsets {
				cluster.Commit(t, "g", "t", map[int32]int64{0: 2})
			}
		})
		resets, err := client.ResetOffsets(kafkatest.Context(t), kgroups.Groups("g"), opts)
		if !resets[0].CommitsMoving || dryRun && (err != nil || len(resets[0].Hazards) != 1) ||
			!dryRun && !errors.Is(err, kgroups.ErrOutcomeUnknown) {
			t.Errorf("dry run %v: %+v, %v", dryRun, resets, err)
		}
	}
}

func TestAGroupWithSignsOfOutsidersIsWatchedOnlyIfItCanBeReset(t *testing.T) {
	cluster, proxy, client := behindProxy(t)
	cluster.CreateTopic(t, "uncommitted", 1)
	var asAConsumer kadm.Offsets
	asAConsumer.Add(kadm.Offset{Topic: "t", At: 1, LeaderEpoch: 0})
	if err := cluster.Admin.CommitAllOffsets(kafkatest.Context(t), "g", asAConsumer); err != nil {
		t.Fatal(err)
	}
	const readsWithoutAWatch = 2
	var reads atomic.Int32
	proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key == kmsg.OffsetFetch && reads.Add(1) > readsWithoutAWatch {
			cluster.Commit(t, "g", "t", map[int32]int64{0: 2})
		}
	})
	shift := func(topic string) ([]kgroups.GroupReset, error) {
		reads.Store(0)
		return client.ResetOffsets(kafkatest.Context(t), kgroups.Groups("g"),
			kgroups.ResetOptions{To: kgroups.ShiftBy(1),
				Topics: []kgroups.TopicSelection{{Topic: topic}}, DryRun: true})
	}
	if _, err := shift("uncommitted"); !errors.Is(err, kgroups.ErrNoCommit) || reads.Load() > readsWithoutAWatch {
		t.Errorf("after %d reads: %v", reads.Load(), err)
	}
	if resets, err := shift("t"); err != nil || !resets[0].CommitsMoving {
		t.Errorf("%+v, %v", resets, err)
	}
}

func TestAResetWaitsForTheGroupToStop(t *testing.T) {
	cluster, proxy, client := behindProxy(t)
	member := cluster.Consume(t, kafkatest.ConsumerOptions{Group: "g", Topic: "t"})
	cluster.AwaitStable(t, "g", 1, 1)
	var looks atomic.Int64
	proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key == kmsg.DescribeGroups && looks.Add(1) == 3 {
			member.Stop()
		}
		if call.Key == kmsg.LeaveGroup {
			leaving := call.Request().(*kmsg.LeaveGroupRequest).Members[0]
			if leaving.InstanceID == nil || !strings.HasPrefix(*leaving.InstanceID, "kgroups-hold-") {
				t.Errorf("the reset removed %s", leaving.MemberID)
			}
		}
	})
	opts := kgroups.ResetOptions{To: kgroups.ToOffset(7), Topics: []kgroups.TopicSelection{{Topic: "t"}},
		Wait: kafkatest.Patience / 2}
	_, err := client.ResetOffsets(kafkatest.Context(t), kgroups.Groups("g"), opts)
	if have := cluster.Committed(t, "g", "t")[0]; err != nil || have != 7 {
		t.Errorf("the commit is %d after %v: %v", have, proxy.Requests(), err)
	}
}

func TestALeaderlessPartitionSpoilsOnlyItself(t *testing.T) {
	cluster, proxy, client := behindProxy(t)
	cluster.CreateTopic(t, "u", 2)
	cluster.Produce(t, "u", 9, 0, 1)
	cluster.Commit(t, "g", "u", map[int32]int64{0: 5, 1: 5})
	proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key != kmsg.Metadata {
			return
		}
		for _, topic := range call.Forward().(*kmsg.MetadataResponse).Topics {
			for i, p := range topic.Partitions {
				if p.Partition == 1 {
					topic.Partitions[i].Leader, topic.Partitions[i].ErrorCode = -1, kerr.LeaderNotAvailable.Code
				}
			}
		}
	})
	opts := kgroups.ResetOptions{To: kgroups.ToLatest(), AllTopics: true, AllOrNothing: true}
	resets, err := client.ResetOffsets(kafkatest.Context(t), kgroups.Groups("g"), opts)
	if have := cluster.Committed(t, "g", "u"); !errors.Is(err, kerr.LeaderNotAvailable) ||
		!maps.Equal(have, map[int32]int64{0: 5, 1: 5}) {
		t.Errorf("all or nothing: the commits are %v: %+v, %v", have, resets, err)
	}
	opts.AllOrNothing = false
	resets, err = client.ResetOffsets(kafkatest.Context(t), kgroups.Groups("g"), opts)
	if have := cluster.Committed(t, "g", "u"); !errors.Is(err, kerr.LeaderNotAvailable) ||
		!maps.Equal(have, map[int32]int64{0: 9, 1: 5}) {
		t.Errorf("the commits are %v: %+v, %v", have, resets, err)
	}
}

func TestAForcedResetOfAllTopicsTakesOwnedPartitionsWithoutACommit(t *testing.T) {
	cluster, _, client := behindProxy(t)
	cluster.CreateTopic(t, "quiet", 2)
	member := cluster.Consume(t, kafkatest.ConsumerOptions{Group: "g", Topic: "quiet", InstanceID: "m"})
	cluster.AwaitStable(t, "g", 1, 2)
	member.Kill()
	_, err := client.ResetOffsets(kafkatest.Context(t), kgroups.Groups("g"),
		kgroups.ResetOptions{To: kgroups.ToEarliest(), AllTopics: true, Force: true, Grace: time.Millisecond})
	if have := cluster.Committed(t, "g", "quiet"); err != nil || !maps.Equal(have, map[int32]int64{0: 0, 1: 0}) {
		t.Errorf("the commits are %v: %v", have, err)
	}
}

func TestAForcedResetIsUnknownWhileACooperativeMemberIsStillOut(t *testing.T) {
	t.Parallel()
	cluster, _, client := behindProxy(t)
	member := cluster.Consume(t, kafkatest.ConsumerOptions{Group: "g", Topic: "t", Cooperative: true})
	cluster.AwaitStable(t, "g", 1, 1)
	member.Kill() // from outside, the same as one with a long heartbeat interval
	cluster.Produce(t, "t", 1, 0)
	resets, err := client.ResetOffsets(kafkatest.Context(t), kgroups.Groups("g"),
		kgroups.ResetOptions{To: kgroups.ToEarliest(), AllTopics: true, Force: true, Grace: time.Millisecond})
	if !errors.Is(err, kgroups.ErrOutcomeUnknown) || !resets[0].AtRisk {
		t.Errorf("%+v, %v", resets, err)
	}
}

func TestAFailedFetchFailsTimeLag(t *testing.T) {
	cluster, _, client := behindProxy(t)
	cluster.Commit(t, "g", "t", map[int32]int64{0: 1})
	cluster.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: "t", Count: -1})
	if _, err := client.Describe(kafkatest.Context(t), kgroups.Groups("g"),
		kgroups.DescribeOptions{Detail: kgroups.DetailTimeLag}); !errors.Is(err, kerr.UnknownServerError) {
		t.Error(err)
	}
}

func TestABlindRemovalThatTheCoordinatorDisownsIsUnknown(t *testing.T) {
	c, proxy, client := behindProxy(t)
	c.Consume(t, kafkatest.ConsumerOptions{Group: "g", Topic: "t", InstanceID: "m"})
	c.AwaitStable(t, "g", 1, 1)
	proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key != kmsg.FindCoordinator && call.Key != kmsg.LeaveGroup {
			return
		}
		switch resp := call.Forward().(type) {
		case *kmsg.FindCoordinatorResponse:
			resp.Coordinators[0].ErrorCode = kerr.GroupAuthorizationFailed.Code
		case *kmsg.LeaveGroupResponse:
			if resp.ErrorCode == 0 && resp.Members[0].ErrorCode == 0 {
				resp.ErrorCode = kerr.NotCoordinator.Code
			}
		}
	})
	removal, err := client.RemoveMembers(kafkatest.Context(t), "g", "m")
	if !errors.Is(err, kgroups.ErrOutcomeUnknown) || removal.Members[0].Outcome != kgroups.OutcomeUnknown {
		t.Errorf("%+v, %v", removal, err)
	}
}
