package lag

import (
	"testing"
	"time"

	"github.com/kgroups/kgroups/group"
)

func TestWhatCameSinceARecentCommitIsNoLag(t *testing.T) {
	// Each log grows by 1,000 a second. The first partition was committed 3 s ago, and the second has stood for 20 s.
	reading := func(second int64) group.Snapshot {
		g := group.Group{Name: "g"}
		for i, committed := range []int64{97, 80} {
			g.Partitions = append(g.Partitions, group.Partition{
				TopicPartition: group.TopicPartition{Topic: "t", Partition: int32(i)},
				Commit:         group.OffsetAt(1000 * committed), CommitTime: time.Unix(committed, 0),
				Log: &group.Log{Start: group.OffsetAt(0), End: group.OffsetAt(1000 * second)},
			})
		}
		return group.Snapshot{Time: time.Unix(second, 0), Groups: []group.Group{g}}
	}
	c := Curve{CommitInterval: 5 * time.Second}
	if have := c.SinceCommits(reading(98), reading(100), "g"); have != 3000 {
		t.Errorf("want 3000, have %d", have)
	}
	if have := c.SinceCommits(group.Snapshot{}, reading(100), "g"); have != 0 {
		t.Errorf("without an earlier reading, have %d", have)
	}
}
