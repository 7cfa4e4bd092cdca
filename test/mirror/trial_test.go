// Package mirror_test moves groups between two real brokers, with Kafka's MirrorMaker 2 between them.
package mirror_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

var trial = flag.Bool("trial", false, "run the trial, which starts two brokers and MirrorMaker")

func TestMain(m *testing.M) { os.Exit(kafkatest.Run(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const (
	topic, mirrored = "orders", "source.orders"
	// The source loses its first records before the mirror starts, so that the offsets differ.
	deleted, perRound = 50, 600
	groupsPerPhase    = 25
)

// The partitions, by what their records are like.
const (
	ordered int32 = iota
	equalTimes
	unordered
	transactional
	partitions
)

type site struct {
	source, target *kafkatest.Cluster
	home           string
	random         *rand.Rand
	producer       *kgo.Client
	written        int
	// records holds the source's committed records by partition.
	records [partitions][]*kgo.Record
}

// produce adds a round of records, each with a value of its own, to every partition.
func (s *site) produce(t *testing.T) {
	ctx, base := kafkatest.Context(t), time.Now().Add(-time.Hour).Truncate(time.Hour)
	for range perRound / 10 {
		var batch []*kgo.Record
		for range 10 {
			s.written++
			for partition, ms := range []int{
				s.written, s.written / 100, s.written + s.random.IntN(400) - 200, s.written,
			} {
				batch = append(batch,
					&kgo.Record{Topic: topic, Partition: int32(partition), Key: fmt.Append(nil, s.written%7),
						Value: fmt.Append(nil, s.written), Timestamp: base.Add(time.Duration(ms) * time.Millisecond)})
			}
		}
		commits := s.random.IntN(4) > 0
		must(t, s.producer.BeginTransaction())
		for cl, inTransaction := range map[*kgo.Client]bool{s.source.Client: false, s.producer: true} {
			own := slices.DeleteFunc(slices.Clone(batch),
				func(r *kgo.Record) bool { return r.Partition == transactional != inTransaction })
			must(t, cl.ProduceSync(ctx, own...).FirstErr())
		}
		must(t, s.producer.EndTransaction(ctx, kgo.TransactionEndTry(commits)))
		for _, r := range batch {
			if commits || r.Partition != transactional {
				s.records[r.Partition] = append(s.records[r.Partition], r)
			}
		}
	}
}

func ends(t *testing.T, c *kafkatest.Cluster, topic string) (offsets [partitions]int64, err error) {
	listed, err := c.Admin.ListEndOffsets(kafkatest.Context(t), topic)
	for partition, end := range listed[topic] {
		if partition >= 0 {
			offsets[partition] = end.Offset
		}
	}
	return offsets, errors.Join(err, listed.Error())
}

// awaitMirror returns the mirror's records, once it has the source's last one on each partition.
func (s *site) awaitMirror(t *testing.T) (copies [partitions][]*kgo.Record) {
	consumer := s.target.NewClient(t, kgo.ConsumeTopics(mirrored), kgo.MetadataMinAge(100*time.Millisecond),
		kgo.MetadataMaxAge(time.Second))
	defer consumer.Close()
	ctx, complete := kafkatest.Context(t), map[int32]bool{}
	for len(complete) < int(partitions) {
		fetches := consumer.PollFetches(ctx)
		must(t, ctx.Err())
		for _, r := range fetches.Records() {
			copies[r.Partition] = append(copies[r.Partition], r)
			if originals := s.records[r.Partition]; string(r.Value) == string(originals[len(originals)-1].Value) {
				complete[r.Partition] = true
			}
		}
	}
	return copies
}

// move is one partition of a group that was moved.
type move struct {
	Partition int32
	NewOffset int64
	Source    struct {
		Offset int64
		Basis  string
	}
}

// moveGroups commits groups at the first record, at the end and at random, and moves each with the built command.
func (s *site) moveGroups(t *testing.T) (moves []move) {
	end, err := ends(t, s.source, topic)
	must(t, err)
	for i := range groupsPerPhase {
		group, commits := kafkatest.Name("group"), map[int32]int64{}
		for partition := range partitions {
			commits[partition] = []int64{deleted, end[partition],
				deleted + s.random.Int64N(end[partition]-deleted)}[min(i, 2)]
		}
		s.source.Commit(t, group, topic, commits)
		args := []string{"--cluster", "new", "--reset-offsets", "--group", group, "--from-group", group,
			"--from-cluster", "old", "--mirror-prefix", "source."}
		if i == 2 {
			t.Logf("kgroups %s\n%s", strings.Join(args, " "), s.kgroups(t, (*exec.Cmd).CombinedOutput, args...))
		}
		var doc struct{ Groups []struct{ Partitions []move } }
		must(t, json.Unmarshal(s.kgroups(t, (*exec.Cmd).Output, append(args, "--execute", "--json")...), &doc))
		committed := s.target.Committed(t, group, mirrored)
		for _, m := range doc.Groups[0].Partitions {
			if len(committed) != int(partitions) || committed[m.Partition] != m.NewOffset ||
				commits[m.Partition] != m.Source.Offset {
				t.Fatalf("%v became %v, but the command says %+v", commits, committed, m)
			}
			moves = append(moves, m)
		}
	}
	return moves
}

func (s *site) kgroups(t *testing.T, run func(*exec.Cmd) ([]byte, error), args ...string) []byte {
	cmd := exec.Command(kafkatest.Binary(t), args...)
	cmd.Env = []string{"HOME=" + s.home}
	out, err := run(cmd)
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, out)
	}
	return out
}

// judge counts the committed records that a consumer gets from each new offset on, against those unread in the source.
func (s *site) judge(t *testing.T, phase string, moves []move, copies [partitions][]*kgo.Record) {
	// A record is copiedAgain if it is only read twice because the mirror holds it twice.
	type tally struct{ moves, skipped, repeated, copiedAgain, skippedByOffset int }
	tallies := map[string]*tally{}
	for _, m := range moves {
		if tallies[m.Source.Basis] == nil {
			tallies[m.Source.Basis] = &tally{}
		}
		sum, firstCopy, lastCopy := tallies[m.Source.Basis], map[string]int64{}, map[string]int64{}
		for _, r := range copies[m.Partition] {
			if _, seen := firstCopy[string(r.Value)]; !seen {
				firstCopy[string(r.Value)] = r.Offset
			}
			lastCopy[string(r.Value)] = r.Offset
		}
		sum.moves++
		for _, r := range s.records[m.Partition] {
			at, copied := lastCopy[string(r.Value)]
			unread, comes := r.Offset >= m.Source.Offset, copied && at >= m.NewOffset
			if unread && !comes {
				sum.skipped++
			}
			if !unread && comes && firstCopy[string(r.Value)] < m.NewOffset {
				sum.copiedAgain++
			} else if !unread && comes {
				sum.repeated++
			}
			if unread && at < m.Source.Offset {
				sum.skippedByOffset++
			}
		}
	}
	for basis, sum := range tallies {
		t.Logf("%-22s %-16s %3d partitions: %d records skipped, %d read twice, %d copied again; "+
			"the source's own offsets would skip %d",
			phase, basis, sum.moves, sum.skipped, sum.repeated, sum.copiedAgain, sum.skippedByOffset)
		if basis == "unproven" {
			t.Errorf("%s: copies were taken for records that were written to the mirror directly", phase)
		}
		if sum.skipped > 0 {
			t.Errorf("%s: %d records were skipped", phase, sum.skipped)
		}
	}
}

func newSite(t *testing.T) *site {
	s := &site{home: t.TempDir(), random: rand.New(rand.NewPCG(1, 2)),
		source: kafkatest.StartReal(t, kafkatest.RealOptions{}),
		target: kafkatest.StartReal(t, kafkatest.RealOptions{ClusterID: "a2dyb3Vwcy10ZXN0LTAwMg"})}
	dir := filepath.Join(s.home, ".config", "kgroups", "clusters")
	must(t, os.MkdirAll(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "old.properties"),
		[]byte("kgroups.read.only=true\nbootstrap.servers="+s.source.Bootstrap()), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "new.properties"), []byte("bootstrap.servers="+s.target.Bootstrap()),
		0o600))
	s.source.CreateTopic(t, topic, partitions)
	s.producer = s.source.NewClient(t, kgo.TransactionalID("trial"), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0))
	s.produce(t)
	var first kadm.Offsets
	for partition := range partitions {
		first.AddOffset(topic, partition, deleted, -1)
	}
	gone, err := s.source.Admin.DeleteRecords(kafkatest.Context(t), first)
	must(t, errors.Join(err, gone.Error()))
	return s
}

func TestTrial(t *testing.T) {
	if !*trial {
		t.Skip("run by make mirror-trial")
	}
	s := newSite(t)
	mirrorMaker := kafkatest.StartMirrorMaker(t, s.source, s.target, topic)
	copies := s.awaitMirror(t)
	whole := s.moveGroups(t)
	s.judge(t, "a whole mirror", whole, copies)
	for _, m := range whole {
		if m.Partition != transactional && m.Source.Basis != "same-record" && m.Source.Basis != "after-last-read" {
			t.Errorf("a whole mirror gave no exact place: %+v", m)
		}
	}

	// MirrorMaker saves its progress once a minute, so after a kill it may copy records again.
	mirrorMaker.Kill()
	s.produce(t)
	lagging := s.moveGroups(t)
	kafkatest.StartMirrorMaker(t, s.source, s.target, topic)
	copies = s.awaitMirror(t)
	t.Logf("after its restart the mirror holds %d records of partition 0, and the source %d", len(copies[ordered]),
		len(s.records[ordered])-deleted)
	s.judge(t, "a mirror that lagged", lagging, copies)
	s.judge(t, "a restarted mirror", s.moveGroups(t), copies)
}
