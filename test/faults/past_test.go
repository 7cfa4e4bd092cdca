package faults

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/fakelog"
)

// A group's past is so many rounds of commits. Those on audit begin late.
const rounds, firstRoundOfAudit, roundGap = 8, 3, 20 * time.Second

func instant(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func pastItem(group string, p partition, when string) item {
	return item{aspect: pastCommit, group: group, partition: p, when: when}
}

func logOf(group string) partition { return partition{offsetsTopic, fakelog.PartitionOf(group)} }

// writePast writes the coordinator's log, which the embedded broker does not keep.
// A missing group ends with its deletion. It returns the time of each round.
func (c *command) writePast(w *world, rng *rand.Rand) (times []time.Time) {
	w.past = state{}
	began, today := time.Now().Add(-10*time.Minute), w.state()
	var deletions []*kgo.Record
	for round := range rounds {
		at := began.Add(time.Duration(round) * roundGap)
		var records []*kgo.Record
		for _, g := range w.groups {
			for _, p := range partitions {
				if p.topic == audit && round < firstRoundOfAudit {
					continue
				}
				offset := logStart + rng.Int64N(18)
				if now, exists := today[partitionItem(commit, g.name, p)]; exists && round == rounds-1 {
					offset = now
				}
				w.past[pastItem(g.name, p, instant(at))] = offset
				records = append(records, commitRecord(g, p, offset, at))
				if today.of(groupItem(existence, g.name)) == gone && round == rounds-1 {
					tp := kgroups.TopicPartition{Topic: p.topic, Partition: p.number}
					deletions = append(deletions, fakelog.CommitDeleted(g.name, tp, at.Add(roundGap)))
				}
			}
		}
		w.produce(records...)
		times = append(times, at)
	}
	w.produce(deletions...)
	for _, g := range w.groups {
		log := logOf(g.name)
		must(w.t, w.Fake.MoveTopicPartition(log.topic, log.number, w.Fake.CoordinatorFor(g.name)))
	}
	c.sends(kmsg.ListOffsets, kmsg.Fetch, kmsg.Fetch, kmsg.Fetch)
	return times
}

// writeOldCommits gives each group a record in the coordinator's log, which counts as unreadable for one without.
func (w *world) writeOldCommits() {
	for _, g := range w.groups {
		w.produce(commitRecord(g, partitions[0], logStart, recordsWritten))
	}
}

func commitRecord(g *group, p partition, offset int64, at time.Time) *kgo.Record {
	return fakelog.Commit(g.name, kgroups.TopicPartition{Topic: p.topic, Partition: p.number}, offset, at)
}

// keepFirstBatches has a short log take many fetches, as a long one does, so that a fault can fall between them.
func keepFirstBatches(resp *kmsg.FetchResponse, topic string) {
	const lengthAt, lengthEnd = 8, 12
	for _, t := range resp.Topics {
		for i, p := range t.Partitions {
			if t.Topic == topic && len(p.RecordBatches) >= lengthEnd {
				size := lengthEnd + int(binary.BigEndian.Uint32(p.RecordBatches[lengthAt:]))
				t.Partitions[i].RecordBatches = p.RecordBatches[:min(size, len(p.RecordBatches))]
			}
		}
	}
}

// addMissing returns a group that the broker does not have, and that the state covers from now on.
func (w *world) addMissing() *group {
	g := &group{name: "missing"}
	w.groups = append(w.groups, g)
	return g
}

func history(c *command, w *world, rng *rand.Rand) {
	g := pick(rng, w.groups...)
	if oneIn(rng, 4) {
		g = w.addMissing()
	}
	c.add("--history", "--verbose")
	c.on(g)
	times := c.writePast(w, rng)
	// The window is read twice: for gaps, and for the timeline.
	c.shows, c.logs, c.fetches = []aspect{pastCommit}, []partition{logOf(g.name)}, 2*rounds
	if oneIn(rng, 2) {
		since := instant(times[2])
		c.add("--since", since)
		maps.DeleteFunc(w.past, func(i item, _ int64) bool { return i.when < since })
	}
}

func toCommitsAt(c *command, w *world, rng *rand.Rand) {
	c.add("--reset-offsets")
	if oneIn(rng, 4) {
		c.on(w.addMissing())
	} else {
		c.onSome(w, rng)
	}
	round := rng.IntN(rounds - 1)
	then := c.writePast(w, rng)[round]
	c.add("--to-commits-at", instant(then.Add(pick(rng, 0, roundGap-time.Millisecond))))
	topic, scope := somePartitions(rng)
	if oneIn(rng, 2) || topic == audit && round < firstRoundOfAudit {
		scope = partitions
		c.add("--all-topics")
	} else {
		c.add("--topic", topic)
	}
	for _, g := range c.groups {
		c.logs = append(c.logs, logOf(g.name))
	}
	c.fetches = (round + 1) * len(c.groups)
	c.resetTo(rng, scope, func(i item) int64 { return w.past.of(pastItem(i.group, i.partition, instant(then))) })
}

// fromHistory reads a timeline that has an event for each commit.
func (r report) fromHistory(c *command, stdout string) (_ report, err error) {
	latest := ""
	note := func(p partition, when string, offset *int64) {
		i := pastItem(c.groups[0].name, p, when)
		if _, twice := r.shown[i]; twice || when < latest {
			err = fmt.Errorf("the %s comes twice, or too late", i)
		}
		latest = when
		r.show(i, offset)
	}
	if !c.json {
		readTimeline(stdout, note)
		r.saysCutShort = strings.Contains(stdout, "The timeline is cut short")
		r.saysWhole = stdout != "" && !r.saysCutShort
		return r, err
	}
	var doc struct {
		Events []struct {
			Time    time.Time
			Offsets []struct {
				Topic     string
				Partition int32
				To        *int64
			}
		}
		Coverage *struct{ Finished bool }
	}
	if err := json.Unmarshal([]byte(stdout), &doc); err != nil {
		return r, err
	}
	for _, e := range doc.Events {
		for _, move := range e.Offsets {
			note(partition{move.Topic, move.Partition}, instant(e.Time), move.To)
		}
	}
	if doc.Coverage != nil {
		r.saysWhole, r.saysCutShort = doc.Coverage.Finished, !doc.Coverage.Finished
	}
	return r, err
}

// commitLine matches "orders:0  to 5" and "orders:0  3 -> 5", which is in the headline if it is the event's only
// commit.
var commitLine = regexp.MustCompile(`(\w+):(\d+)\b.* (?:to|->) (\d+)`)

func readTimeline(stdout string, note func(p partition, when string, offset *int64)) {
	when := ""
	for line := range strings.Lines(stdout) {
		if strings.HasPrefix(line, "The ") {
			return
		}
		if !strings.HasPrefix(line, " ") {
			when, line, _ = strings.Cut(line, " ")
		}
		if found := commitLine.FindStringSubmatch(line); found != nil {
			note(partitionOf(found[1], found[2]), when, number(found[3]))
		}
	}
}

// pastBehind returns the partition of the coordinator's log that an item depends on, if any.
func (tr *trial) pastBehind(i item) []partition {
	// The log tells whether a member that is removed by force had been alive.
	if tr.past == nil && !tr.force && !slices.Contains(tr.args, "--not-in") {
		return nil
	}
	return []partition{logOf(i.group)}
}

func (tr *trial) historySaysWhetherItIsWhole() {
	if tr.name != "history" {
		return
	}
	switch missing := tr.missing(); {
	case tr.saysWhole && len(missing) > 0:
		tr.lie("the timeline passes for whole without the %s", missing[0])
	case tr.succeeded() && !tr.saysWhole:
		tr.lie("exit 0 with a timeline that was not read to its end")
	case len(tr.shown) > 0 && !tr.saysWhole && !tr.saysCutShort:
		tr.lie("the timeline just stops")
	}
}

// deleteIdle has a time for which all groups without members have been idle, or one for which none has.
func deleteIdle(c *command, w *world, rng *rand.Rand) {
	idleFor := pick(rng, "5m", "5m", "1h")
	c.add("--delete", "--idle-for", idleFor, "--execute")
	c.allGroups = true
	c.sends(kmsg.ListGroups, kmsg.DescribeGroups, kmsg.OffsetFetch)
	c.writePast(w, rng)
	c.writes, c.fetches = []kmsg.Key{kmsg.DeleteGroups}, rounds
	c.groups = w.groups
	for _, g := range w.groups {
		if len(g.members) > 0 {
			continue
		}
		c.logs = append(c.logs, logOf(g.name))
		if idleFor == "5m" {
			c.goals[groupItem(existence, g.name)] = gone
		}
	}
}
