package kgroups_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

// A broker that serves a connection's requests side by side can answer either read out of turn.
func TestReadsOutOfTurnSpoilNeitherAResetNorItsBackup(t *testing.T) {
	cluster, proxy, client := behindProxy(t)
	cluster.Commit(t, "g", "t", map[int32]int64{0: 70})
	var reads atomic.Int64
	proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key != kmsg.OffsetFetch {
			return
		}
		if offset, early := map[int64]int64{2: 5, 3: 70}[reads.Add(1)]; early {
			call.Forward().(*kmsg.OffsetFetchResponse).Groups[0].Topics[0].Partitions[0].Offset = offset
		}
	})
	var backup kgroups.Backup
	_, err := client.ResetOffsets(kafkatest.Context(t), kgroups.Groups("g"),
		kgroups.ResetOptions{To: kgroups.ToOffset(5), AllTopics: true,
			Backup: func(b kgroups.Backup) error { backup = b; return nil }})
	if err != nil || backup.Groups[0].Commits[0].Offset != 70 {
		t.Errorf("the backup is %+v: %v", backup, err)
	}
}

func TestARemovedMemberThatCommitsAsAnOutsider(t *testing.T) {
	for name, c := range map[string]struct {
		held     bool
		wantErr  error
		wantKept int64
	}{
		"is refused while the group is held": {true, nil, 5},
		"is noticed where it cannot be held": {false, kgroups.ErrOutcomeUnknown, 100},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster, proxy, client := behindProxy(t)
			member := cluster.Consume(t, kafkatest.ConsumerOptions{Group: "g", Topic: "t"})
			cluster.AwaitStable(t, "g", 1, 1)
			member.Kill()

			var late sync.Once
			proxy.Intercept(func(call *kafkatest.Call) {
				if call.Key == kmsg.JoinGroup && !c.held {
					call.Reply(&kmsg.JoinGroupResponse{ErrorCode: kerr.InconsistentGroupProtocol.Code})
				}
				if call.Key == kmsg.DescribeGroups && proxy.Requests()[kmsg.OffsetCommit] > 0 {
					late.Do(func() {
						var old kadm.Offsets
						old.AddOffset("t", 0, 100, -1)
						_, _ = cluster.Admin.CommitOffsets(t.Context(), "g", old)
					})
				}
			})
			_, err := client.ResetOffsets(kafkatest.Context(t), kgroups.Groups("g"),
				kgroups.ResetOptions{To: kgroups.ToOffset(5), AllTopics: true, Force: true, Grace: time.Millisecond})
			if kept := cluster.Committed(t, "g", "t")[0]; !errors.Is(err, c.wantErr) || kept != c.wantKept {
				t.Errorf("the commit is %d, want %d: %v", kept, c.wantKept, err)
			}
			if left := cluster.Describe(t, "g").Members; len(left) > 0 {
				t.Errorf("the group still has %v", left)
			}
		})
	}
}

func TestAStoppedStreamsApplicationIsKnownByItsCommits(t *testing.T) {
	cluster, _, client := behindProxy(t)
	for metadata, want := range map[string]bool{"AgAAAZtek8Ka": true, "Av//////////": true, "": false,
		"pod-1234567890ab": false} {
		commit := kadm.Offsets{}
		commit.Add(kadm.Offset{Topic: "t", At: 9, LeaderEpoch: -1, Metadata: metadata})
		if err := cluster.Admin.CommitAllOffsets(t.Context(), "g", commit); err != nil {
			t.Fatal(err)
		}
		resets, err := client.ResetOffsets(kafkatest.Context(t), kgroups.Groups("g"),
			kgroups.ResetOptions{To: kgroups.ToEarliest(), AllTopics: true, DryRun: true})
		if err != nil || resets[0].Streams != want {
			t.Errorf("metadata %q: %+v, %v", metadata, resets, err)
		}
	}
}
