package faults

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sys/unix"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

var (
	manyGroups = flag.Int("groups", 150, "how many groups TestSIGTERMDuringALargeReset has")
	wideTopic  = flag.Int("partitions", 30, "how many partitions each of those has")
)

var offsetChanges = []string{rewind, "--delete --group billing", "--delete-offsets --group billing --topic orders"}

// settled returns the state once no request is on its way.
func (w *world) settled() state {
	kafkatest.Eventually(w.t, func() error {
		if open := w.proxy.Connections(); open > 0 {
			return fmt.Errorf("%d connections are open", open)
		}
		return nil
	})
	w.proxy.Intercept(func(*kafkatest.Call) {})
	return w.state()
}

// expectTrue fails if a record and the broker disagree on what has happened since a state.
func (w *world) expectTrue(r record, before state) {
	w.t.Helper()
	after := w.settled()
	if lies := r.deniedBy(before, before.changesTo(after), after); len(lies) > 0 {
		w.t.Errorf("%d lies, such as: %s", len(lies), lies[0])
	}
}

// expectUndo runs an undo, which must bring back the commits and groups of a state.
func (w *world) expectUndo(line string, want state) {
	w.t.Helper()
	r := w.process(line).finish()
	r.Expect(w.t, 0)
	if left := want.withoutMembers().changesTo(w.state().withoutMembers()); len(left) > 0 {
		w.t.Errorf("the undo left %d items changed, %.300s: %s", len(left), fmt.Sprint(left), r)
	}
}

// startAt starts a process, and calls f while its nth request of a kind waits at the proxy.
func (w *world) startAt(p *process, key kmsg.Key, nth int32, f func(*kafkatest.Call)) {
	var seen atomic.Int32
	started := make(chan struct{})
	defer close(started)
	w.proxy.Intercept(func(call *kafkatest.Call) {
		<-started
		if call.Key == key && seen.Add(1) == nth {
			f(call)
		}
	})
	must(w.t, p.Start())
}

// killCase is a change to kill, after an earlier one if it is an undo.
type killCase struct {
	earlier, line string
	// goesOn repeats the killed undo, in place of undoing it.
	goesOn bool
}

func TestSIGKILLAtEachRequestLeavesAWayBack(t *testing.T) {
	const both, toThree = " --group billing --group search", " --topic orders --to-offset 3 --execute"
	const reset = "--reset-offsets --group missing" + both + toThree
	for name, test := range map[string]killCase{
		"reset":          {line: reset},
		"forced reset":   {line: "--reset-offsets --group running --force --grace 1ms" + toThree},
		"delete":         {line: "--delete" + both},
		"delete-offsets": {line: "--delete-offsets --group billing --topic orders"},
		"undo":           {earlier: reset, line: "--undo --execute"},
		"undo again":     {earlier: reset, line: "--undo --execute", goesOn: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			requests, _ := test.killAt(t, kmsg.ApiVersions, 0)
			killedMidway := false
			for key, count := range requests {
				for nth := range int32(count) {
					t.Run(fmt.Sprint(key.Name(), nth+1), func(t *testing.T) {
						_, midway := test.killAt(t, key, nth+1)
						killedMidway = killedMidway || midway
					})
				}
			}
			if !killedMidway {
				t.Error("no kill came after a change")
			}
		})
	}
}

// killAt lets the broker act on a request, and kills the command before the answer. With 0 the command is spared.
// It returns the requests that were sent, and whether the kill came after a change.
func (c killCase) killAt(t *testing.T, key kmsg.Key, nth int32) (requests map[kmsg.Key]int, midway bool) {
	w := plainWorld(t)
	w.addIdle("billing")
	w.addIdle("search")
	w.addRunning("running")
	w.addMissing()
	first := w.state()
	if c.earlier != "" {
		// Past the proxy, which counts the requests of the command under test.
		w.process(c.earlier+" --bootstrap-server "+w.Bootstrap()).finish().Expect(t, 0)
	}
	before, earlier, p := w.state(), len(w.records()), w.process(c.line)
	w.startAt(p, key, nth, func(call *kafkatest.Call) {
		if key != kmsg.ApiVersions && key != kmsg.JoinGroup { // a join would wait for other requests
			call.Forward()
		}
		_ = p.Process.Kill() // it may have ended without this answer
		call.Cut()
	})
	r := p.finish()
	killed, changed := r.Exit == -1, before.changesTo(w.settled())
	requests, records := w.proxy.Requests(), w.records()
	if len(records) == earlier {
		if len(changed) > 0 || !killed {
			t.Errorf("no record of %v: %s", changed, r)
		}
		return requests, false
	}
	if len(changed) > 0 && !strings.Contains(r.Stderr, records[0].ID) {
		t.Errorf("the record was not named before the change: %s", r)
	}
	w.expectTrue(records[0], before)
	if c.goesOn {
		w.expectUndo("--undo "+records[1].ID+" --execute", first)
	} else {
		w.expectUndo("--undo --execute --grace 1ms", before)
	}
	return requests, killed && len(changed) > 0
}

// A limit on the size of files stands in for a full disk: a write takes what fits, and then fails.
func TestFullDiskBeforeThePlanIsWhole(t *testing.T) {
	w := plainWorld(t)
	w.addIdle("billing")
	before := w.state()
	for _, blocks := range []string{"0", "1"} {
		for _, line := range offsetChanges {
			r := w.process(line, "/bin/sh", "-c", `ulimit -f `+blocks+` && exec "$@"`, "sh").finish()
			r.Expect(t, 1, clitest.Stderr("cannot be recorded"))
			if left := w.stateFiles(); !maps.Equal(before, w.state()) || len(left) > 0 || undoLineOf(r) != "" {
				t.Errorf("%s left %v and the files %v: %s", line, w.state(), left, r)
			}
		}
	}
}

func (w *world) stateFiles() []string {
	paths, err := filepath.Glob(filepath.Join(w.recordFolder(), "*"))
	must(w.t, err)
	return paths
}

func TestFullDiskAfterThePlanIsWhole(t *testing.T) {
	for _, room := range []int64{0, 20} {
		w := plainWorld(t)
		w.addIdle("billing")
		before, p := w.state(), w.process(rewind)
		w.startAt(p, kmsg.OffsetCommit, 1, func(*kafkatest.Call) {
			paths, _ := filepath.Glob(filepath.Join(w.recordFolder(), "*"))
			info, err := os.Stat(strings.Join(paths, " and "))
			if err == nil {
				size := uint64(info.Size() + room)
				err = unix.Prlimit(p.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: size}, nil)
			}
			if err != nil {
				t.Error(err)
			}
		})
		r := p.finish()
		r.Expect(t, 1, clitest.Stderr("Error: the record has the old offsets"))
		records := w.records()
		if len(records) != 1 || records[0].Outcome != unknown || !w.standsAt("billing", 3) {
			t.Fatalf("the records are %+v, and the state is %v", records, w.state())
		}
		w.expectTrue(records[0], before)
		w.expectUndo(undoLineOf(r), before)
	}
}

func TestUnwritableFolder(t *testing.T) {
	newWorld := func(t *testing.T) *world {
		w := plainWorld(t)
		w.addIdle("billing")
		// Not even root can make a folder where a file is.
		must(t, os.WriteFile(filepath.Join(w.stateHome, "kgroups"), nil, 0o600))
		return w
	}
	for _, line := range offsetChanges {
		t.Run(strings.Fields(line)[0], func(t *testing.T) {
			w := newWorld(t)
			before := w.state()
			w.process(line).finish().Expect(t, 1, clitest.Stderr("--no-backup"))
			if !maps.Equal(before, w.state()) {
				t.Fatalf("%v was left without a record", w.state())
			}

			dir := t.TempDir()
			r := w.process(line + " --backup " + filepath.Join(dir, "old.csv")).finish()
			r.Expect(t, 0)
			beside, err := filepath.Glob(filepath.Join(dir, "old.*.jsonl"))
			must(t, err)
			if len(beside) != 1 || !strings.Contains(undoLineOf(r), beside[0]) {
				t.Fatalf("the records beside the backup are %v: %s", beside, r)
			}
			w.expectTrue(w.changesJSON(beside[0])[0], before)
			// The folder is as unwritable for the undo, and the line must work as it is printed.
			w.expectUndo(undoLineOf(r), before)

			r = w.process(line + " --no-backup").finish()
			r.Expect(t, 0)
			if maps.Equal(before, w.state()) || undoLineOf(r) != "" {
				t.Errorf("--no-backup changed nothing, or promises an undo: %s", r)
			}
		})
	}
	t.Run("removal", func(t *testing.T) {
		w := newWorld(t)
		g := w.addRunning("running")
		w.process("--remove-members --group running --member pod-1").finish().
			Expect(t, 0, clitest.Stderr("Warning: the change cannot"))
		if w.state().of(memberItem(g.name, g.members[1].id)) != gone || !w.standsAt(g.name, startingCommit) {
			t.Errorf("the removal left %v", w.state())
		}
	})
	t.Run("the Java tool's name", func(t *testing.T) {
		w := newWorld(t)
		p := w.process(rewind + " --bootstrap-server " + w.proxy.Addrs[0])
		p.Args[0] = "kafka-consumer-groups.sh"
		r := p.finish()
		r.Expect(t, 0, clitest.Stderr("the change cannot be recorded"))
		if !w.standsAt("billing", 3) || undoLineOf(r) != "" {
			t.Errorf("the state is %v: %s", w.state(), r)
		}
	})
}

func largeWorld(t *testing.T) *world {
	w := plainWorld(t, kfake.SeedTopics(int32(*wideTopic), "wide"))
	commits := kmsg.OffsetCommitRequestTopic{Topic: "wide"}
	for _, number := range kafkatest.Partitions(int32(*wideTopic)) {
		commits.Partitions = append(commits.Partitions,
			kmsg.OffsetCommitRequestTopicPartition{Partition: number, Offset: 1})
	}
	w.Produce(t, "wide", 1, kafkatest.Partitions(int32(*wideTopic))...)
	for n := range *manyGroups {
		g := &group{name: fmt.Sprint("g", n)}
		w.groups = append(w.groups, g)
		w.ask(g.name, "setup", &kmsg.OffsetCommitRequest{Version: 5, Group: g.name, Generation: -1,
			Topics: []kmsg.OffsetCommitRequestTopic{commits}})
	}
	return w
}

func TestSIGTERMDuringALargeReset(t *testing.T) {
	for _, test := range []struct{ midway, stuck bool }{{true, false}, {true, true}, {false, true}} {
		t.Run(fmt.Sprintf("%+v", test), func(t *testing.T) {
			t.Parallel()
			w := largeWorld(t)
			before, p := w.state(), w.process("--reset-offsets --all-groups --all-topics --to-earliest --execute")
			pager, stdout, err := os.Pipe()
			must(t, err)
			defer func() { _, _ = pager.Close(), stdout.Close() }()
			if test.stuck {
				p.Stdout = stdout
			}
			// Half of the commits pass, so the command cannot end before the signal has come.
			var commits atomic.Int32
			reached := make(chan struct{})
			signalIsDue := sync.OnceFunc(func() { close(reached) })
			w.proxy.Intercept(func(call *kafkatest.Call) {
				if test.midway && call.Key == kmsg.OffsetCommit && int(commits.Add(1)) > *manyGroups/2 {
					call.Hang()
					signalIsDue()
				}
			})
			must(t, p.Start())
			go func() {
				// The table is more than a pipe holds.
				_, _ = pager.Read(make([]byte, 1))
				signalIsDue()
			}()
			select {
			case <-reached:
			case <-kafkatest.Context(t).Done():
				t.Fatalf("the moment for the signal never came: %s", p.finish())
			}
			must(t, p.Process.Signal(syscall.SIGTERM))
			r := p.finish()
			r.Expect(t, 1, clitest.Stderr("To undo: ", "Interrupted with "))

			records := w.records()
			if len(records) != 1 {
				t.Fatalf("%d records: %s", len(records), r)
			}
			w.expectTrue(records[0], before)
			claims, _ := records[0].claims()
			outcomes := map[string]int{}
			for _, c := range claims {
				outcomes[c.outcome]++
			}
			t.Logf("%v; %d were changed", outcomes, len(before.changesTo(w.state())))
			if len(claims) != *manyGroups**wideTopic || (outcomes[done] < len(claims)) != test.midway {
				t.Errorf("the record has %v", outcomes)
			}
			w.expectUndo(undoLineOf(r), before)
		})
	}
}

const forcedRewind = rewind + " --force --grace 1h"

func TestSIGHUPLeavesNoMemberBehind(t *testing.T) {
	for _, twice := range []bool{false, true} {
		w := plainWorld(t)
		w.addRunning("billing")
		before, p := w.state(), w.process(forcedRewind)
		var holding, leaving atomic.Bool
		started := make(chan struct{})
		w.proxy.Intercept(func(call *kafkatest.Call) {
			// The first comes during the grace, and the second while the command is leaving the group.
			<-started
			inGrace := call.Key == kmsg.Heartbeat && w.isHeld("billing") && w.standsAt("billing", 3)
			first := inGrace && !holding.Swap(true)
			if first || twice && holding.Load() && call.Key == kmsg.LeaveGroup && !leaving.Swap(true) {
				if err := p.Process.Signal(syscall.SIGHUP); err != nil {
					t.Error(err)
				}
			}
		})
		must(t, p.Start())
		close(started)
		r := p.finish()
		r.Expect(t, 1, clitest.Stderr("To undo: "))
		if w.isHeld("billing") || !holding.Load() || leaving.Load() != twice {
			t.Fatalf("still held: %t, signals: %t and %t: %s", w.isHeld("billing"), holding.Load(), leaving.Load(), r)
		}
		w.expectTrue(w.records()[0], before)
		w.expectUndo(undoLineOf(r), before)
	}
}

func TestSIGHUPIsIgnoredUnderNohup(t *testing.T) {
	kafkatest.Need(t, "nohup")
	w := plainWorld(t)
	w.addRunning("billing")
	w.writeOldCommits()
	p := w.process(rewind+" --force --grace 200ms", "nohup")
	w.startAt(p, kmsg.OffsetCommit, 1, func(*kafkatest.Call) {
		if err := p.Process.Signal(syscall.SIGHUP); err != nil {
			t.Error(err)
		}
	})
	r := p.finish()
	r.Expect(t, 0)
	if w.isHeld("billing") || !w.standsAt("billing", 3) || strings.Contains(r.Stderr, "Interrupted") {
		t.Errorf("the state is %v: %s", w.state(), r)
	}
}
