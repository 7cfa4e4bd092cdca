package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

const defaultUndoSeeds = 4

var (
	undoSeeds = flag.Uint64("undo-seeds", defaultUndoSeeds, "how many seeds TestRandomChangesAreUndoneInReverse runs")
	undoSeed  = flag.Uint64("undo-seed", 1, "its first seed; -undo-seed N -undo-seeds 1 repeats seed N")
	undoWatch = flag.Bool("undo-watch", false, "have its undos watch for assign() consumers, which takes seconds each")
)

func TestRandomChangesAreUndoneInReverse(t *testing.T) {
	t.Parallel()
	kafkatest.OnBoth(t, func(t *testing.T, c *kafkatest.Cluster) {
		logs := newUndoLogs(t, c)
		var effective sync.Map
		var seeds sync.WaitGroup
		slots := make(chan struct{}, defaultUndoSeeds)
		for n := range *undoSeeds {
			slots <- struct{}{}
			seeds.Go(func() {
				defer func() { <-slots }()
				t.Run(fmt.Sprint("seed=", *undoSeed+n), func(t *testing.T) {
					w := newUndoWorld(t, logs, *undoSeed+n)
					for _, step := range w.changeAtRandom() {
						effective.Store(step.way, true)
					}
					w.undoInReverse()
				})
			})
		}
		seeds.Wait()
		// The test must not pass because its changes are refused.
		for _, way := range logs.ways() {
			if _, seen := effective.Load(way); !seen && *undoSeeds >= defaultUndoSeeds && !t.Failed() {
				t.Errorf("%s never changed anything", way)
			}
		}
	})
}

// undoLogs is the topics that all seeds share. Each partition holds the offsets from undoLogStart up to undoLogEnd.
type undoLogs struct {
	*kafkatest.Cluster
	topics        []string
	lacksTopicIDs bool
}

const undoPartitions, undoLogStart, undoLogEnd = 3, 4, 30

func newUndoLogs(t *testing.T, c *kafkatest.Cluster) undoLogs {
	logs := undoLogs{Cluster: c, topics: []string{kafkatest.Name("a"), kafkatest.Name("b")}}
	all := kafkatest.Partitions(undoPartitions)
	var starts kadm.Offsets
	for _, topic := range logs.topics {
		c.CreateTopic(t, topic, undoPartitions)
		for hours := 3; hours > 0; hours-- {
			c.ProduceAt(t, time.Now().Add(-time.Duration(hours)*time.Hour), topic, undoLogEnd/3, all...)
		}
		for _, partition := range all {
			starts.AddOffset(topic, partition, undoLogStart, -1)
		}
	}
	deleted, err := c.Admin.DeleteRecords(kafkatest.Context(t), starts)
	must(t, errors.Join(err, deleted.Error()))
	topics, err := c.Admin.ListTopics(kafkatest.Context(t), logs.topics[0])
	must(t, err)
	logs.lacksTopicIDs = topics[logs.topics[0]].ID == kadm.TopicID{}
	return logs
}

func (l undoLogs) ways() []string {
	ways := strings.Fields(`--to-earliest --to-latest --to-current --to-offset --shift-by --to-datetime --by-duration
		--from-group --from-file --delete --delete-offsets --undo`)
	if l.Fake == nil { // the embedded broker keeps no log of commits
		ways = append(ways, "--to-commits-at")
	}
	return ways
}

// undoWorld is one seed's stopped groups.
type undoWorld struct {
	undoLogs
	t   *testing.T
	rng *rand.Rand
	// groups is by the value of --group-type. The last of each does not exist at first.
	groups map[string][]string
	began  time.Time
	steps  []undoStep
	// trail is all that has been run, for the log of a failure.
	trail []string
}

type undoStep struct {
	way    string
	before groupsHeld
	// undo is the printed line's arguments.
	undo []string
}

func anyOf[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func newUndoWorld(t *testing.T, logs undoLogs, seed uint64) *undoWorld {
	w := &undoWorld{undoLogs: logs, t: t, rng: rand.New(rand.NewPCG(seed, 0)), groups: map[string][]string{}}
	kinds := []string{"simple", "classic"}
	if w.HasConsumerProtocol() {
		kinds = append(kinds, "kip848")
	}
	if w.Fake != nil || w.Jars.AtLeast(4, 2) {
		kinds = append(kinds, "share", "share")
	}
	if w.Fake == nil && w.Jars.AtLeast(4, 2) {
		kinds = append(kinds, "streams", "streams")
	}
	for _, kind := range kinds {
		name, groupType := kafkatest.Name(kind), "consumer"
		if kind == "share" || kind == "streams" {
			groupType = kind
		}
		w.groups[groupType] = append(w.groups[groupType], name)
		w.found(name, kind)
		for _, topic := range w.topics {
			w.commitAtRandom(name, topic, kind == "share")
		}
	}
	for groupType := range w.groups {
		w.groups[groupType] = append(w.groups[groupType], kafkatest.Name("missing-"+groupType))
	}
	w.began = time.Now()
	return w
}

// found gives a group its kind, by a member that joins and leaves.
func (w *undoWorld) found(group, kind string) {
	switch kind {
	case "classic":
		joinByHand(w.t, w.Client, group, "consumer")
		left, err := w.Admin.LeaveGroup(kafkatest.Context(w.t), kadm.LeaveGroup(group).InstanceIDs("worker"))
		must(w.t, errors.Join(err, left.Error()))
	case "kip848":
		for _, epoch := range []int32{0, -1} {
			resp, err := w.AskCoordinator(w.t, group, &kmsg.ConsumerGroupHeartbeatRequest{Group: group,
				MemberID: "founder", MemberEpoch: epoch, RebalanceTimeoutMillis: 60_000,
				SubscribedTopicNames: w.topics, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{}})
			must(w.t, err)
			must(w.t, kerr.ErrorForCode(resp.(*kmsg.ConsumerGroupHeartbeatResponse).ErrorCode))
		}
	case "streams":
		w.StoppedStreamsGroup(w.t, group, w.topics[0], map[int32]int64{0: undoLogStart})
	}
}

func (w *undoWorld) anyOffset() int64 {
	inside := undoLogStart + w.rng.Int64N(undoLogEnd-undoLogStart)
	var highest int64 = undoLogEnd + 500
	if w.lacksTopicIDs { // an offset beyond the end then looks like one of another log, and does not come back
		highest = undoLogEnd
	}
	return anyOf(w.rng, inside, inside, inside, inside, 0, undoLogStart-1, undoLogEnd, highest)
}

func (w *undoWorld) commitAtRandom(group, topic string, share bool) {
	starts := map[int32]int64{}
	var commits kadm.Offsets
	for partition := range int32(undoPartitions) {
		if w.rng.IntN(4) == 0 {
			continue
		}
		at := w.anyOffset()
		starts[partition] = at
		commits.Add(kadm.Offset{Topic: topic, Partition: partition, At: anyOf(w.rng, at, at, at, at, at, -1, -2, -77),
			LeaderEpoch: anyOf[int32](w.rng, -1, 0, 7),
			Metadata:    anyOf(w.rng, "", "AgAAAZX0", "a,\"b\"\n\x00<é>", strings.Repeat("m", 4096))})
	}
	if len(starts) > 0 && share {
		w.SetStartOffsets(w.t, group, topic, starts)
	} else if len(starts) > 0 {
		// kadm would put its own word in the place of empty metadata.
		req := &kmsg.OffsetCommitRequest{Group: group, Generation: -1, RetentionTimeMillis: -1,
			Topics: []kmsg.OffsetCommitRequestTopic{{Topic: topic}}}
		for _, c := range commits.Sorted() {
			req.Topics[0].Partitions = append(req.Topics[0].Partitions, kmsg.OffsetCommitRequestTopicPartition{
				Partition: c.Partition, Offset: c.At, LeaderEpoch: c.LeaderEpoch, Metadata: &c.Metadata})
		}
		resp, err := req.RequestWith(kafkatest.Context(w.t), w.Client)
		must(w.t, err)
		for _, p := range resp.Topics[0].Partitions {
			must(w.t, kerr.ErrorForCode(p.ErrorCode))
		}
	}
}

// groupsHeld is what the broker holds of a world.
type groupsHeld struct {
	exists  map[string]bool
	commits map[commitPlace]heldCommit
}

type commitPlace struct {
	group, topic string
	partition    int32
}

type heldCommit struct {
	offset   int64
	epoch    int32
	metadata string
}

func (w *undoWorld) read() groupsHeld {
	held := groupsHeld{map[string]bool{}, map[commitPlace]heldCommit{}}
	listed, err := w.Admin.ListGroups(kafkatest.Context(w.t))
	must(w.t, err)
	for groupType, groups := range w.groups {
		for _, group := range groups {
			_, held.exists[group] = listed[group]
			if !held.exists[group] {
				continue
			}
			if groupType == "share" {
				for _, topic := range w.topics {
					for partition, at := range w.StartOffsets(w.t, group, topic) {
						held.commits[commitPlace{group, topic, partition}] = heldCommit{offset: at}
					}
				}
				continue
			}
			fetched, err := w.Admin.FetchOffsets(kafkatest.Context(w.t), group)
			must(w.t, errors.Join(err, fetched.Error()))
			fetched.Each(func(c kadm.OffsetResponse) {
				held.commits[commitPlace{group, c.Topic, c.Partition}] = heldCommit{c.At, c.LeaderEpoch, c.Metadata}
			})
		}
	}
	return held
}

// differences lists the commits that are not as they were, and the groups that are new.
// A group without commits holds nothing to bring back.
func (was groupsHeld) differences(now groupsHeld) (lines []string) {
	inWords := func(held groupsHeld, place commitPlace) string {
		if c, exists := held.commits[place]; exists {
			return fmt.Sprintf("%d (epoch %d, metadata %.20q)", c.offset, c.epoch, c.metadata)
		}
		return "none"
	}
	places := maps.Clone(was.commits)
	maps.Copy(places, now.commits)
	for place := range places {
		if then := inWords(was, place); then != inWords(now, place) || was.commits[place] != now.commits[place] {
			lines = append(lines, fmt.Sprintf("%v was %s, and is %s", place, then, inWords(now, place)))
		}
	}
	for group, exists := range now.exists {
		if exists && !was.exists[group] {
			lines = append(lines, group+" did not exist")
		}
	}
	slices.Sort(lines)
	return lines
}

func (w *undoWorld) run(args ...string) result {
	r := run(w.t, w.Bootstrap(), args...)
	w.trail = append(w.trail, fmt.Sprintf("%s: exit %d", strings.Join(args, " "), r.Exit))
	return r
}

func (w *undoWorld) fail(why string, r result) {
	w.t.Helper()
	w.t.Fatalf("%s\nafter\n%s\n%s", why, strings.Join(w.trail, "\n"), r)
}

// changeAtRandom takes each way twice, in any order, and returns the steps that changed a commit.
func (w *undoWorld) changeAtRandom() (effective []undoStep) {
	ways := slices.Repeat(w.ways(), 2)
	w.rng.Shuffle(len(ways), func(i, j int) { ways[i], ways[j] = ways[j], ways[i] })
	now := w.read()
	for _, way := range ways {
		if way == "--undo" && len(w.steps) == 0 {
			continue
		}
		// A change may fail in whole or in part, as on a missing group.
		r := w.run(append(w.anyChange(way), "--accept", "moved-on,other-log,skips,overwritten,unproven")...)
		step := undoStep{way: way, before: now}
		now = w.read()
		changed := step.before.differences(now)
		_, line, printed := strings.Cut(r.Stderr, "To undo: kgroups ")
		if r.Exit > 1 || len(changed) > 0 && !printed {
			w.fail("wrong usage, or no way back from: "+strings.Join(changed, "\n"), r)
		}
		line, _, _ = strings.Cut(line, "\n")
		if printed {
			// No word has a space or a quote of its own.
			step.undo = strings.Fields(strings.ReplaceAll(line, "'", ""))
			w.steps = append(w.steps, step)
		}
		if len(changed) > 0 {
			effective = append(effective, step)
		}
	}
	return effective
}

func (w *undoWorld) anyChange(way string) []string {
	if way == "--undo" {
		return slices.Clone(anyOf(w.rng, w.steps...).undo)
	}
	groupType := anyOf(w.rng, slices.Sorted(maps.Keys(w.groups))...)
	all := slices.Clone(w.groups[groupType])
	w.rng.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	groups := all[:1+w.rng.IntN(len(all))]
	switch way {
	case "--delete-offsets":
		groups = groups[:1]
	case "--from-group":
		groups = groups[:min(len(groups), len(all)-1)]
	}
	args := []string{"--group-type", groupType, way}
	for _, group := range groups {
		args = slices.Insert(args, 0, "--group", group)
	}
	topic := anyOf(w.rng, w.topics...)
	scope := anyOf(w.rng, []string{"--topic", topic}, []string{"--topic", topic + ":0,2"},
		[]string{"--topic", w.topics[0], "--topic", w.topics[1]}, []string{"--all-topics"})
	ago := time.Duration(30+60*w.rng.IntN(4)) * time.Minute
	switch way {
	case "--delete":
		return args
	case "--delete-offsets":
		return append(args, "--topic", anyOf(w.rng, topic, topic, topic+":1"))
	case "--to-offset":
		args = append(args, fmt.Sprint(w.anyOffset()))
	case "--shift-by":
		args = append(args, anyOf(w.rng, "-100", "-3", "1", "100"))
	case "--to-datetime":
		args = append(args, time.Now().Add(-ago).UTC().Format(time.RFC3339))
	case "--by-duration":
		args = append(args, ago.String())
	case "--to-commits-at":
		args = append(args, w.began.UTC().Format("2006-01-02T15:04:05.000Z"))
	case "--from-group":
		args = append(args, all[len(all)-1])
		if scope[0] == "--all-topics" {
			scope = nil
		}
	case "--from-file":
		args, scope = append(args, w.anyFile(groups)), nil
	}
	if groupType != "consumer" && (len(scope) == 0 || scope[0] != "--all-topics") {
		args = append(args, "--create")
	}
	return slices.Concat(args, scope, []string{"--reset-offsets", "--execute"})
}

func (w *undoWorld) anyFile(groups []string) string {
	var rows []byte
	for _, group := range groups {
		for _, topic := range w.topics {
			rows = fmt.Appendf(rows, "%s,%s,%d,%d\n", group, topic, w.rng.IntN(undoPartitions), w.anyOffset())
		}
	}
	path := filepath.Join(w.t.TempDir(), "offsets.csv")
	must(w.t, os.WriteFile(path, rows, 0o600))
	return path
}

func (w *undoWorld) undoInReverse() {
	for _, step := range slices.Backward(w.steps) {
		if !*undoWatch { // a fresh commit with a leader epoch looks like an assign() consumer's
			step.undo = append(step.undo, "--accept", "overwritten")
		}
		r := w.run(step.undo...)
		if left := step.before.differences(w.read()); len(left) > 0 || r.Exit != 0 {
			w.fail("the undo of "+step.way+" failed, or left:\n"+strings.Join(left, "\n"), r)
		}
	}
}
