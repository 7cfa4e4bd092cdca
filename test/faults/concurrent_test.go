package faults

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

const crowd = 20

// atOnce runs a crowd of processes, and holds them at a kind of request until all have sent one.
func (w *world) atOnce(gate kmsg.Key, line func(n int) string) []result {
	kafkatest.Binary(w.t) // a cold build must not use up the gate's patience
	ctx := kafkatest.Context(w.t)
	var mu sync.Mutex
	arrived, open := 0, make(chan struct{})
	w.proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key != gate {
			return
		}
		mu.Lock()
		arrived++
		if arrived == crowd {
			close(open)
		}
		mu.Unlock()
		select {
		case <-open:
		case <-ctx.Done():
		}
	})
	results := make([]result, crowd)
	var running sync.WaitGroup
	for n := range crowd {
		p := w.process(line(n))
		running.Go(func() { results[n] = p.finish() })
	}
	running.Wait()
	return results
}

func TestTwentyRemovalsOfOneMember(t *testing.T) {
	w := plainWorld(t)
	g := w.addRunning("billing")
	want := w.state()
	delete(want, memberItem(g.name, g.members[1].id))

	removed := 0
	remove := func(int) string { return "--remove-members --group billing --member pod-1" }
	for _, r := range w.atOnce(kmsg.LeaveGroup, remove) {
		if strings.HasSuffix(strings.TrimSpace(r.Stdout), "  removed") {
			removed++
			r.Expect(t, 0)
		} else {
			r.Expect(t, 0, clitest.Stdout("already gone"))
		}
	}
	if have := w.state(); removed != 1 || !maps.Equal(have, want) {
		t.Errorf("%d commands claim the removal, and left %v instead of %v", removed, have, want)
	}
}

func TestTwentyDeletionsOfOneGroup(t *testing.T) {
	w := plainWorld(t)
	w.addRunning("billing")
	deleted := 0
	const line = "--delete --group billing --force --grace 1ms"
	for _, r := range w.atOnce(kmsg.LeaveGroup, func(int) string { return line }) {
		if r.Exit == 0 {
			deleted++
		} else {
			r.Expect(t, 1, clitest.Stderr("no such group"))
		}
	}
	recorded := 0
	for _, r := range w.records() {
		if claims, _ := r.claims(); claims[groupItem(existence, "billing")].outcome != failed {
			recorded++
		}
	}
	if deleted != 1 || len(w.state()) > 0 || recorded != 1 {
		t.Errorf("%d commands and %d records claim the deletion, and left %v", deleted, recorded, w.state())
	}
}

// csvAt returns the backup of one group that stands at one offset everywhere.
func csvAt(offset int64) string {
	return fmt.Sprintf("audit,0,%[1]d\naudit,1,%[1]d\norders,0,%[1]d\norders,1,%[1]d\norders,2,%[1]d\norders,3,%[1]d\n",
		offset)
}

func (w *world) standsAt(group string, offset int64) bool {
	now := w.read(group)
	for _, p := range partitions {
		if now.of(partitionItem(commit, group, p)) != offset {
			return false
		}
	}
	return true
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func TestTwentyResetsOfOneGroup(t *testing.T) {
	w := plainWorld(t)
	w.addIdle("billing")
	target := func(n int) int64 { return logStart + int64(n)%8 }
	results := w.atOnce(kmsg.OffsetCommit, func(n int) string {
		return fmt.Sprint("--reset-offsets --group billing --all-topics --execute --to-offset ", target(n))
	})

	held := false
	for n, r := range results {
		if r.Exit != 0 {
			r.Expect(t, 1, clitest.Stderr("overwritten by another client", "To check: "))
		}
		held = held || r.Exit == 0 && w.standsAt("billing", target(n))
	}
	if !held {
		t.Errorf("no command that succeeded asked for %v", w.state())
	}
	records := w.records()
	for _, r := range records {
		_, old := r.claims()
		for _, p := range partitions {
			if saved := old.of(partitionItem(commit, "billing", p)); saved != startingCommit {
				t.Errorf("%s has %d for the old commit on %v", r.Path, saved, p)
			}
		}
	}
	if len(records) != crowd {
		t.Errorf("the folder holds %d records", len(records))
	}
}

func TestTwentyRecordsInOneFolderEachUndoTheirOwn(t *testing.T) {
	w := plainWorld(t)
	for n := range crowd {
		w.add(&group{name: fmt.Sprint("g", n)}, func(partition) int64 { return logStart + int64(n)%18 })
	}
	before := w.state()
	results := w.atOnce(kmsg.OffsetFetch, func(n int) string { return fmt.Sprint("--delete --group g", n) })
	if left := w.state(); len(left) > 0 {
		t.Fatalf("left over: %v", left)
	}
	for _, r := range results {
		r.Expect(t, 0)
		w.process(undoLineOf(r)).finish().Expect(t, 0)
	}
	if after := w.state(); !maps.Equal(after, before) {
		t.Errorf("undoing led to %v instead of %v", after, before)
	}
}

func TestTwentyCommandsNameOneBackupFile(t *testing.T) {
	w := plainWorld(t)
	for n := range crowd {
		w.addIdle(fmt.Sprint("g", n))
	}
	path := filepath.Join(t.TempDir(), "old.csv")
	winners := 0
	deleteOwn := func(n int) string { return fmt.Sprintf("--delete --group g%d --backup %s", n, path) }
	for n, r := range w.atOnce(kmsg.OffsetFetch, deleteOwn) {
		if deleted := w.read(fmt.Sprint("g", n)) == nil; deleted {
			winners++
			r.Expect(t, 0)
		} else {
			r.Expect(t, 1, clitest.Stderr("for lack of a backup"))
		}
	}
	if saved := readFile(t, path); winners != 1 || saved != csvAt(startingCommit) {
		t.Errorf("%d groups were deleted, and the backup holds %q", winners, saved)
	}
}
