package grouplog

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/logs"
)

func epochOf(keyType int16, epoch int32) logs.Record {
	return logs.Record{Key: key(keyType, "g"), Value: append(kbin.AppendInt32([]byte{0, 0}, epoch), 0)}
}

// dynamic is a member without an instance id.
func dynamic(id string) logs.Record {
	r := member(id)
	r.Value = []byte(strings.Replace(string(r.Value), "\x09instance", "\x00", 1))
	return r
}

func dynamicClassic(generation int32, ids ...string) logs.Record {
	value := kmsg.GroupMetadataValue{Version: 3, Generation: generation}
	for _, id := range ids {
		value.Members = append(value.Members, kmsg.GroupMetadataValueMember{MemberID: id})
	}
	return logs.Record{Key: key(classicGroupKey, "g"), Value: value.AppendTo(nil)}
}

// request is records that share a time. An empty one stands for a gap.
type request []logs.Record

func timelineOf(from int64, requests []request) (told []string, l *timeline) {
	l = newTimeline("g", from, func(m group.TimelineEntry) { told = append(told, tell(m)) })
	offset := from
	for i, records := range requests {
		if len(records) == 0 {
			offset++
		}
		for _, r := range records {
			r.Offset = offset
			r.Timestamp = int64(i + 1)
			l.add(&r)
			offset++
		}
	}
	l.flush()
	return told, l
}

// skipped counts the records that were not used.
type skipped struct{ Unknown, Unreadable, Aborted, Open int }

func tell(m group.TimelineEntry) string {
	words := []string{fmt.Sprintf("%d%c", m.Time.UnixMilli(), "?-+"[m.Occupancy])}
	add := func(holds bool, word string) {
		if holds {
			words = append(words, word)
		}
	}
	for _, c := range m.Commits {
		add(true, fmt.Sprint(c.Offset))
	}
	add(!m.Written.Equal(m.Time), fmt.Sprint("written@", m.Written.UnixMilli()))
	add(len(m.Deleted) > 0, "offsets-gone")
	if t := m.Change; t != nil {
		for i, members := range [][]group.Membership{t.Joined, t.Found, t.Left, t.Away} {
			for _, member := range members {
				add(true, []string{"joined:", "found:", "left:", "away:"}[i]+member.ID)
			}
		}
		for _, r := range t.Replaced {
			add(true, r.Old.ID+">"+r.New.ID)
		}
		add(t.Rebalanced, fmt.Sprint("epoch:", t.Epoch))
		add(t.Emptied, "emptied")
		add(t.Deleted, "deleted")
	}
	add(m.Gaps > 0, fmt.Sprint("gaps:", m.Gaps))
	return strings.Join(words, " ")
}

func TestTimelineEntries(t *testing.T) {
	epoch := func(n int32) logs.Record { return epochOf(consumerGroupKey, n) }
	joins := func(who logs.Record, id string, n int32) request { return request{who, epoch(n), assigned(id, n, 0)} }
	leaves := func(id string, n int32) request {
		return request{tombstone(assigned(id, 0, 0)), tombstone(member(id)), epoch(n)}
	}
	gap := request{}
	// In want, the time is followed by - for an empty group, + for one with members, and ? if that is unknown.
	for name, test := range map[string]struct {
		from    int64
		log     []request
		want    []string
		skipped skipped
	}{
		"a classic group's life": {
			log: []request{{dynamicClassic(0)}, {dynamicClassic(1, "a")}, {commit(5)}, {dynamicClassic(2, "b")},
				{dynamicClassic(3)},
				{tombstone(commit(0)), tombstone(classic(0))}},
			want: []string{"1-", "2+ joined:a epoch:1", "3+ 5", "4+ joined:b left:a epoch:2", "5- left:b emptied",
				"6- offsets-gone deleted"}},
		"a classic group that was there before": {from: 9,
			log:  []request{{commit(5)}, {classic(4, "a1")}, {classic(4, "b1")}},
			want: []string{"1? 5", "2+ found:a", "3+ a>b"}},
		"a KIP-848 group's life": {
			log: []request{joins(member("a"), "a", 2), {assigned("a", -2, 2)},
				{tombstone(assigned("a", 0, 0)), tombstone(member("a")), member("b"), assigned("b", 0, 0)},
				leaves("b", 3), {tombstone(epoch(0))}},
			want: []string{"1+ joined:a epoch:2", "2+ away:a", "3+ a>b", "4- left:b emptied", "5- deleted"}},
		"a KIP-848 group that was there before is not known to be empty": {from: 9,
			log: []request{{assigned("a", 7, 6)}, joins(dynamic("b"), "b", 8), leaves("a", 9), leaves("b", 10),
				leaves("c", 11), {commit(1)}},
			want: []string{"1+ found:a", "2+ joined:b epoch:8", "3+ left:a epoch:9", "4? left:b epoch:10",
				"5? left:c epoch:11", "6? 1"}},
		"conversions change no member": {
			log: []request{{dynamicClassic(1, "a")},
				{tombstone(classic(0)), dynamic("a"), epoch(1), assigned("a", 1, 1)},
				{tombstone(member("a")), tombstone(epoch(0)), dynamicClassic(1, "a")}},
			want: []string{"1+ joined:a epoch:1", "2+", "3+"}},
		"a conversion that compaction has cut is no deletion": {
			log: []request{gap, {tombstone(classic(0))}, gap, {commit(1)}}, want: []string{"2? gaps:1", "4? 1 gaps:2"}},
		"a commit that outlived its members' record is not from outside": {
			log:  []request{gap, {commit(5)}, {dynamicClassic(2)}, gap, {commit(6)}},
			want: []string{"2? 5 gaps:1", "3- emptied gaps:1", "5- 6 gaps:2"}},
		"a repeated key shows that compaction has ended": {
			log: []request{gap, {commit(5)}, {commit(6)}}, want: []string{"2? 5 gaps:1", "3- 6 gaps:1"}},
		"a compacted KIP-848 group is known from its own record on": {
			log:  []request{gap, {dynamic("a")}, gap, {epoch(5)}, gap, leaves("a", 6)},
			want: []string{"2+ found:a gaps:1", "4+ epoch:5 gaps:2", "6- left:a emptied gaps:3"}},
		"a share group": {
			log: []request{{shareMember("a"), epochOf(shareGroupKey, 2)},
				{{Key: key(shareMemberKey, "g", "a")}, epochOf(shareGroupKey, 3)}},
			want: []string{"1+ joined:a epoch:2", "2- left:a emptied"}},
		"transactions": {
			log: []request{{inTransaction(7, commit(1))}, {marker(7, no)}, {inTransaction(7, commit(2))},
				{marker(8, yes)}, {marker(7, yes)},
				{inTransaction(7, commit(3))}},
			want: []string{"5- 2 written@3"}, skipped: skipped{Aborted: 1, Open: 1}},
		"a transaction that was overtaken": {
			log: []request{{inTransaction(7, commit(1))}, {commit(2)}, {marker(7, yes)}}, want: []string{"2- 2"}},
		"two commits in a millisecond": {
			log: []request{{commit(9), commit(1)}}, want: []string{"1- 9", "1- 1"}},
		"other groups, unknown types and versions": {
			log: []request{{commitOf("other", 3, 1), {Key: key(99, "other")}, {Key: key(99, "g")},
				{Key: key(6, "g")}, commit(2)},
				{commitOf("g", 5, 3)}, {commit(4)}},
			want: []string{"1- 2", "3? 4 gaps:1"}, skipped: skipped{Unknown: 1, Unreadable: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			have, l := timelineOf(test.from, test.log)
			if diff := cmp.Diff(test.want, have); diff != "" {
				t.Error(diff)
			}
			open, _ := l.transactions.waiting()
			if counts := (skipped{l.unknown, l.unreadable, l.transactions.aborted, open}); counts != test.skipped {
				t.Errorf("counted %+v", counts)
			}
		})
	}
}
