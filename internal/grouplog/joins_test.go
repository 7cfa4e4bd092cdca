package grouplog

import (
	"context"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/internal/wire"
)

func (s *subject) joinsSince(since time.Time, classic bool) *Joins {
	ctx := kafkatest.Context(s.t)
	r := wire.NewRouter(ctx, s.NewClient(s.t), wire.ErrorBuilders{
		Broker:   func(_ string, err error) error { return err },
		Deadline: func(int, int, time.Duration) error { return context.DeadlineExceeded },
	})
	defer r.Close()
	joins := ReadJoins(ctx, r, map[string]bool{s.group: classic}, since)[s.group]
	must(s.t, joins.Err)
	return joins
}

// nextMillisecond returns a time that every record so far is before, and every later one is not.
func nextMillisecond() time.Time {
	next := time.Now().Truncate(time.Millisecond).Add(time.Millisecond)
	time.Sleep(time.Until(next))
	return next
}

func TestAJoinIsFoundBehindOtherGroupsCommits(t *testing.T) {
	t.Parallel()
	s := newSubject(t, kafkatest.Real(t), 50)
	s.join(kafkatest.Classic, "old")
	old := s.AwaitStable(t, s.group, 1, 50).Members[0]
	since := nextMillisecond()
	s.join(kafkatest.Classic, "new")
	newcomer, _ := s.AwaitStable(t, s.group, 2, 50).Member("new")
	s.await(func(p *group.Timeline) bool { return len(p.Members) == 2 })
	s.fill(s.neighbour(), 40, firstStep/40+1, 0)

	joins := s.joinsSince(since, true)
	if len(joins.Before) != 1 || !joins.Before[old.ID] || joins.Written[newcomer.ID].Before(since) {
		t.Errorf("since %s: %+v", since, joins)
	}
}

func TestJoinsOfShareAndStreamsGroups(t *testing.T) {
	t.Parallel()
	kafkatest.SkipUnlessItRunsAllKinds(t)
	for kind, join := range map[string]func(s *subject, id string){
		"share": func(s *subject, id string) {
			beat := &kmsg.ShareGroupHeartbeatRequest{
				GroupID: s.group, MemberID: id, SubscribedTopicNames: []string{s.topic},
			}
			resp, err := s.AskCoordinator(s.t, s.group, beat)
			must(s.t, err)
			must(s.t, kerr.ErrorForCode(resp.(*kmsg.ShareGroupHeartbeatResponse).ErrorCode))
		},
		"streams": func(s *subject, id string) {
			none := []kmsg.TaskIDs{}
			beat := &kmsg.StreamsGroupHeartbeatRequest{Group: s.group, MemberID: id, ProcessID: &id,
				RebalanceTimeoutMillis: 60_000,
				ActiveTasks:            none, StandbyTasks: none, WarmupTasks: none,
				Topology: &kmsg.StreamsGroupHeartbeatRequestTopology{
					Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{{SubtopologyID: "0",
						SourceTopics: []string{s.topic}}},
				}}
			resp, err := s.AskCoordinator(s.t, s.group, beat)
			must(s.t, err)
			must(s.t, kerr.ErrorForCode(resp.(*kmsg.StreamsGroupHeartbeatResponse).ErrorCode))
		},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newSubject(t, kafkatest.Real(t), 2)
			s.Commit(t, s.neighbourOnceKnown(), s.topic, map[int32]int64{0: 0})
			join(s, "old")
			since := nextMillisecond()
			join(s, "new")
			if joins := s.joinsSince(since, false); len(joins.Written) != 1 || joins.Written["new"].Before(since) {
				t.Errorf("since %s: %+v", since, joins)
			}
		})
	}
}

// neighbourOnceKnown is for a commit that waits until the group's coordinator has loaded.
func (s *subject) neighbourOnceKnown() string {
	read(s.t, s.Addrs, &s.tails, Need{Group: s.group})
	return s.neighbour()
}
