package diagnose

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
)

// shareReading is a partition of a share group. A start of -1 is none,
// and open counts the offsets behind an open transaction.
type shareReading struct{ logStart, start, lag, end, open int64 }

// shareStory builds eleven samples of a share group with one partition.
func shareStory(owners []string, at func(i int64) shareReading) (snapshots []group.Snapshot) {
	for i := range int64(11) {
		r := at(i)
		p := group.Partition{TopicPartition: tp(0), Share: &group.SharePartition{Owners: owners},
			Log: &group.Log{
				Start: group.OffsetAt(r.logStart), Stable: group.OffsetAt(r.end - r.open), End: group.OffsetAt(r.end),
			},
			Unread: &group.Unread{}}
		if next := max(r.start, r.logStart); next < r.end {
			p.Unread.Offset = group.OffsetAt(next)
		}
		if r.start >= 0 {
			p.Commit = group.OffsetAt(r.start)
			p.Share.Lag = r.lag
			p.Share.LagKnown = true
		}
		g := group.Group{Name: "g", Type: group.TypeShare, State: group.StateStable, Partitions: []group.Partition{p},
			Members: each.Map(owners, func(id string) group.Member { return group.Member{ID: id} })}
		snapshots = append(snapshots, group.Snapshot{Time: time.Unix(i, 0), Groups: []group.Group{g}})
	}
	return snapshots
}

func TestJudgeShareGroups(t *testing.T) {
	for name, c := range map[string]struct {
		at      func(i int64) shareReading
		unowned bool
		want    FindingKind
	}{
		"idle": {at: func(int64) shareReading { return shareReading{end: 20} }},
		"idle, past retention": {at: func(int64) shareReading {
			return shareReading{logStart: 20, end: 20}
		}},
		"idle since it began": {at: func(int64) shareReading {
			return shareReading{start: -1, end: 20}
		}},
		"idle until late": {at: func(i int64) shareReading {
			return shareReading{lag: i / 9 * 50, end: 20 + i/9*50}
		}},
		"idle until early": {at: func(i int64) shareReading {
			return shareReading{lag: min(i, 1), end: 20 + min(i, 1)}
		}, want: Undecided},
		"busy": {at: func(i int64) shareReading {
			return shareReading{start: 10 * i, lag: 3, end: 10*i + 5}
		}},
		"one record in one out": {at: func(i int64) shareReading {
			return shareReading{start: i / 9, lag: 1, end: 2 + i/9}
		}},
		"a first batch, flooded": {at: func(i int64) shareReading {
			return shareReading{lag: 1000*(i+1) - i/9*500, end: 1000 * (i + 1)}
		}},
		"a trickle, flooded": {at: func(i int64) shareReading {
			return shareReading{start: i, lag: 999 * (i + 1), end: 1000 * (i + 1)}
		}},
		"its first records": {at: func(i int64) shareReading {
			return shareReading{start: i/10*21 - 1, lag: 90, end: 20 + 10*i}
		}},
		"behind a transaction": {at: func(int64) shareReading {
			return shareReading{lag: 5, end: 25, open: 5}
		}, want: OpenTransaction},

		"stuck": {at: func(int64) shareReading {
			return shareReading{lag: 5, end: 25}
		}, want: GroupStalled},
		"stuck, as locks expire": {at: func(i int64) shareReading {
			return shareReading{start: i / 6 * 20, lag: 5, end: 25}
		}, want: GroupStalled},
		"stuck, with records written between the reads": {want: GroupStalled,
			at: func(i int64) shareReading { return shareReading{lag: 5 + 1000*i, end: 25 + 1000*i + 9*i} }},
		"stuck from the start": {at: func(i int64) shareReading {
			return shareReading{start: -1, end: 20 + 10*i}
		}, want: Undecided},

		"stopped when done": {unowned: true, at: func(int64) shareReading {
			return shareReading{end: 20}
		}},
		"stopped": {unowned: true, at: func(int64) shareReading {
			return shareReading{lag: 5, end: 25}
		}, want: UnownedBacklog},
		"stopped, past retention": {unowned: true, at: func(int64) shareReading {
			return shareReading{logStart: 25, lag: 5, end: 25}
		}, want: RecordsLost},
	} {
		owners := []string{"a"}
		if c.unowned {
			owners = nil
		}
		d := Judge(shareStory(owners, c.at))
		have := fmt.Sprint(each.Map(d.Findings, func(f Finding) FindingKind { return f.Kind }))
		if have != fmt.Sprintf("[%s]", c.want) || d.Groups[0].Err != nil {
			t.Errorf("%s: want [%s], have %s and the error %v", name, c.want, have, d.Groups[0].Err)
		}
	}
}

func TestOnlyUnfinishedRecordsOfAShareGroupExpire(t *testing.T) {
	snapshots := shareStory(nil, func(int64) shareReading { return shareReading{logStart: 27, lag: 10, end: 30} })
	p := snapshots[0].Groups[0].Partitions[0]
	if expired, known := p.Expired(); expired != 7 || !known {
		t.Errorf("20 of the 27 deleted records were finished, and %d count as expired", expired)
	}
	if f := Judge(snapshots).Findings[0]; !strings.HasPrefix(f.Evidence, "7 offsets") {
		t.Errorf("%s: %s", f.Kind, f.Evidence)
	}
	for _, s := range snapshots {
		*s.Groups[0].Partitions[0].Share = group.SharePartition{}
	}
	for _, f := range Judge(snapshots).Findings {
		if f.Kind == RecordsLost {
			t.Errorf("the broker tells no lag, and yet: %s", f.Evidence)
		}
	}
}
