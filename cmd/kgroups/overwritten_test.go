package main

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

func resetLine(offset int) string {
	return fmt.Sprint("--reset-offsets --group G --topic T --execute --to-offset ", offset)
}

var changesOfOffsets = map[string]string{
	"reset":          resetLine(1),
	"delete":         "--delete --group G",
	"delete-offsets": "--delete-offsets --group G --topic T",
}

// withoutTheLog returns a proxy that denies the coordinator's log, as a broker does to a user without ACLs on it.
func (s scene) withoutTheLog(t *testing.T) *kafkatest.Proxy {
	t.Helper()
	proxy := s.Proxy(t, 0)
	proxy.Intercept(func(call *kafkatest.Call) {
		if call.Key != kmsg.Metadata {
			return
		}
		resp, _ := call.Forward().(*kmsg.MetadataResponse)
		for i := 0; resp != nil && i < len(resp.Topics); i++ {
			if topic := &resp.Topics[i]; topic.Topic != nil && *topic.Topic == coordinatorLog {
				topic.ErrorCode, topic.Partitions = kerr.TopicAuthorizationFailed.Code, nil
			}
		}
	})
	return proxy
}

// javaSceneAt5 has a Java consumer that has read five records on each of two partitions, and committed.
func javaSceneAt5(t *testing.T, mode kafkatest.Mode) (scene, *kafkatest.Consumer) {
	t.Helper()
	s := hostedScene(t, 2)
	s.produce(t, 5)
	app := s.hostApp(t, kafkatest.AppOptions{Library: kafkatest.Java, Mode: mode})
	s.awaitCaughtUp(t)
	return s, app
}

func TestAChangeUnderAnAssignConsumerIsRefused(t *testing.T) {
	t.Parallel()
	refusesAll := func(t *testing.T, s scene, proxy *kafkatest.Proxy) {
		tests := map[string]func(*testing.T){}
		for name, line := range changesOfOffsets {
			tests[name] = func(t *testing.T) { s.refusesThrough(t, proxy, line, "overwritten") }
		}
		sideBySide(t, tests)
	}
	sideBySide(t, map[string]func(*testing.T){
		"idle": func(t *testing.T) {
			s, _ := javaSceneAt5(t, kafkatest.ModeAssign)
			refusesAll(t, s, s.Proxy(t, 0))
			s.standsAt(t, map[int32]int64{0: 5, 1: 5})

			// A refusal comes just after a commit, so the second reset finds a tool's commit as the last one.
			s.refusesFor(t, resetLine(1), "overwritten")
			s.changes(t, resetLine(1)+" --accept overwritten", wentThrough)
			s.refusesFor(t, resetLine(2), "overwritten")
			s.awaitCaughtUp(t)
			s.changes(t, changesOfOffsets["delete-offsets"]+" --accept overwritten", wentThrough)
			s.awaitCaughtUp(t)
			s.changes(t, changesOfOffsets["delete"]+" --accept overwritten", wentThrough)
		},
		"busy": func(t *testing.T) {
			s, _ := javaSceneAt5(t, kafkatest.ModeAssign)
			s.traffic(t, 10_000)
			sideBySide(t, map[string]func(*testing.T){
				"with the log":    func(t *testing.T) { refusesAll(t, s, s.Proxy(t, 0)) },
				"without the log": func(t *testing.T) { refusesAll(t, s, s.withoutTheLog(t)) },
			})
		},
		// The group looks like any that has stopped.
		"in a group that had members": func(t *testing.T) {
			s, member := javaSceneAt5(t, "")
			member.Stop()
			s.produce(t, 1)
			s.hostApp(t, kafkatest.AppOptions{Library: kafkatest.Java, Mode: kafkatest.ModeAssign})
			s.awaitCaughtUp(t)
			refusesAll(t, s, s.Proxy(t, 0))
		},
	})
}

func TestWithoutTheLogAnIdleAssignConsumerLeavesAChangeUnknown(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){}
	for name, line := range changesOfOffsets {
		tests[name] = func(t *testing.T) {
			s, _ := javaSceneAt5(t, kafkatest.ModeAssign)
			s.changeAt(t, s.withoutTheLog(t).Addrs[0], line, "exit 1, unknown")
			s.awaitCaughtUp(t)
		}
	}
	sideBySide(t, tests)
}

func TestAConsumerThatHasJustStoppedOverwritesNothing(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){}
	for name, mode := range map[string]kafkatest.Mode{
		"classic": "", "KIP-848": kafkatest.ModeKIP848, "assign": kafkatest.ModeAssign,
	} {
		for view, logged := range map[string]bool{" with the log": true, " without the log": false} {
			tests[name+view] = func(t *testing.T) {
				s, app := javaSceneAt5(t, mode)
				server := s.Bootstrap()
				if !logged {
					server = s.withoutTheLog(t).Addrs[0]
				}
				app.Stop()
				// The undo brings back the consumer's leader epoch, which makes its commit look like the consumer's.
				s.changeAt(t, server, undoLineOf(t, s.changeAt(t, server, resetLine(0), wentThrough)), wentThrough)
				s.standsAt(t, map[int32]int64{0: 5, 1: 5})
				for _, offset := range []int{4, 3, 2, 1} {
					s.changeAt(t, server, resetLine(offset), wentThrough)
				}
				s.standsAt(t, map[int32]int64{0: 1, 1: 1})
			}
		}
	}
	sideBySide(t, tests)
}
