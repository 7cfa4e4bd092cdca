package kgroups

import (
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// The layers below have twins of the public types, since none may import this package. These convert.

func mapOrNil[From, To any](from []From, convert func(From) To) []To {
	if from == nil {
		return nil
	}
	return each.Map(from, convert)
}

func (tp TopicPartition) twin() wire.TopicPartition { return wire.TopicPartition(tp) }

func partitionsOf(twins []wire.TopicPartition) []TopicPartition {
	return mapOrNil(twins, func(tp wire.TopicPartition) TopicPartition { return TopicPartition(tp) })
}

func memberOf(m kind.Member) Member {
	return Member{ID: m.ID, InstanceID: m.InstanceID, ClientID: m.ClientID, Host: m.Host, Epoch: m.Epoch, Protocol: GroupType(m.Protocol),
		Assignment: partitionsOf(m.Assignment), AssignmentUnreadable: m.AssignmentUnreadable, Target: partitionsOf(m.Target), Tasks: tasksOf(m.Tasks)}
}

func tasksOf(t *kind.Tasks) *StreamsTasks {
	if t == nil {
		return nil
	}
	convert := func(tasks []kind.Task) []StreamsTask {
		return mapOrNil(tasks, func(t kind.Task) StreamsTask { return StreamsTask(t) })
	}
	return &StreamsTasks{t.ProcessID, convert(t.Active), convert(t.Standby), convert(t.WarmUp)}
}

// twin holds what it takes to make the member leave.
func (m Member) twin() kind.Member {
	return kind.Member{ID: m.ID, InstanceID: m.InstanceID, Protocol: kind.Type(m.Protocol)}
}

func partitionOf(c *kind.Commit) Partition {
	commit := Offset{Err: c.Err}
	if c.Err == nil && !c.None {
		commit.At, commit.Valid = c.Offset, c.Offset >= 0
	}
	return Partition{TopicPartition: TopicPartition(c.TopicPartition), Commit: commit, LeaderEpoch: c.LeaderEpoch, Metadata: c.Metadata}
}

func logOf(b *logs.Bounds) Log { return Log{Offset(b.Start), Offset(b.Stable), Offset(b.End)} }
