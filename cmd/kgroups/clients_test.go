package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// sideBySide runs subtests all at once. They wait for a client's timers, and would hold up the tests that have work.
func sideBySide(t *testing.T, tests map[string]func(*testing.T)) {
	t.Helper()
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

// hostedScene is a scene whose applications run in the shared JVM.
func hostedScene(t *testing.T, partitions int32) scene {
	t.Helper()
	kafkatest.RealHost(t)
	return newScene(t, kafkatest.Real(t), kafkatest.Classic, partitions)
}

func (s scene) hostApp(t *testing.T, opts kafkatest.AppOptions) *kafkatest.Consumer {
	t.Helper()
	opts.Group, opts.Topic = s.group, s.topic
	return kafkatest.RealHost(t).StartApp(t, opts)
}

// awaitLastRecords waits until the applications have been handed the last record of each partition.
func (s scene) awaitLastRecords(t *testing.T, apps ...*kafkatest.Consumer) {
	t.Helper()
	for partition, end := range s.logEnds(t) {
		last := kafkatest.Position{Partition: partition, Offset: end - 1}
		kafkatest.Eventually(t, func() error {
			for _, app := range apps {
				if slices.Contains(app.Records(), last) {
					return nil
				}
			}
			return fmt.Errorf("%+v is unread", last)
		})
	}
}

// changeDocument is what the JSON of all changes has in common.
type changeDocument struct {
	Record *struct{ Path string }
	Groups []struct {
		Outcome             string
		Partitions, Members []struct{ Outcome string }
		Hazards             []struct {
			Kind       string
			Partitions []struct {
				Topic     string
				Partition int32
			}
		}
		Error struct{ Code string }
	}
}

// verdictOf words the first group's result, as in "exit 1, failed, overwritten".
func verdictOf(t *testing.T, r result) string {
	t.Helper()
	g := clitest.Decode[changeDocument](t, r).Groups[0]
	words := []string{fmt.Sprint("exit ", r.Exit), g.Outcome}
	for _, item := range slices.Concat(g.Partitions, g.Members) {
		words = append(words, item.Outcome)
	}
	for _, hazard := range g.Hazards {
		words = append(words, hazard.Kind)
	}
	return strings.Join(slices.Compact(slices.DeleteFunc(words, func(word string) bool { return word == "" })), ", ")
}

const wentThrough = "exit 0, done"

// changeAt runs a line with --json, and fails unless it ends in the verdict. G and T stand for the group and the topic.
func (s scene) changeAt(t *testing.T, server, line, want string) result {
	t.Helper()
	args := strings.Fields(line + " --json")
	for i, word := range args {
		if name, ok := map[string]string{"G": s.group, "T": s.topic}[word]; ok {
			args[i] = name
		}
	}
	r := run(t, server, args...)
	if have := verdictOf(t, r); have != want {
		t.Fatalf("%s: want %q, have %q with %s", line, want, have, r)
	}
	return r
}

func (s scene) changes(t *testing.T, line, want string) result {
	t.Helper()
	return s.changeAt(t, s.Bootstrap(), line, want)
}

// refusesThrough also sees to it that nothing is sent that could change the group.
func (s scene) refusesThrough(t *testing.T, proxy *kafkatest.Proxy, line, hazard string) result {
	t.Helper()
	r := s.changeAt(t, proxy.Addrs[0], line, "exit 1, failed, "+hazard)
	writes := []kmsg.Key{kmsg.OffsetCommit, kmsg.OffsetDelete, kmsg.DeleteGroups, kmsg.LeaveGroup, kmsg.JoinGroup}
	for _, key := range writes {
		if proxy.Requests()[key] > 0 {
			t.Fatalf("%s was refused, but sent %s", line, key.Name())
		}
	}
	return r
}

func (s scene) refusesFor(t *testing.T, line, hazard string) result {
	t.Helper()
	return s.refusesThrough(t, s.Proxy(t, 0), line, hazard)
}

// undoLineOf returns the line that undoes a change.
func undoLineOf(t *testing.T, r result) string {
	t.Helper()
	return "--undo " + clitest.Decode[changeDocument](t, r).Record.Path + " --execute"
}
