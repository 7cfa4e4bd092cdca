package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kgroups/kgroups/internal/cli"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

// TestScripts runs testdata/*.txtar on both brokers with both protocols. Each
// script has a group $G and a topic $T of four partitions to itself.
func TestScripts(t *testing.T) {
	t.Parallel()
	for _, broker := range []string{"fake", "real"} {
		for _, protocol := range protocols {
			t.Run(broker+"-"+string(protocol), func(t *testing.T) {
				t.Parallel()
				testscript.Run(t, testscript.Params{
					Dir:  "testdata",
					Cmds: scriptCommands(),
					Condition: func(name string) (bool, error) {
						if name == "states" { // in a listing
							return broker == "fake" || kafkatest.Jars(t).AtLeast(2, 6), nil
						}
						return name == broker || name == string(protocol), nil
					},
					Setup: func(env *testscript.Env) error { return setUpScript(env, broker, protocol) },
				})
			})
		}
	}
}

// script is the state of one script.
type script struct {
	*testscript.TestScript
	scene
	t         testing.TB
	consumers map[string]*kafkatest.Consumer
}

type scriptKey struct{}

func setUpScript(env *testscript.Env, broker string, protocol kafkatest.Protocol) error {
	t := env.T().(testing.TB)
	var cluster *kafkatest.Cluster
	if broker == "real" {
		cluster = kafkatest.Real(t)
	} else {
		cluster = kafkatest.Fake(t)
	}
	s := &script{scene: newScene(t, cluster, protocol, 4), t: t, consumers: map[string]*kafkatest.Consumer{}}
	env.Values[scriptKey{}] = s
	env.Setenv("G", s.group)
	env.Setenv("T", s.topic)
	env.Setenv("KGROUPS_BOOTSTRAP_SERVER", cluster.Bootstrap())
	env.Setenv("XDG_STATE_HOME", filepath.Join(env.WorkDir, "state"))
	return nil
}

func scriptCommands() map[string]func(*testscript.TestScript, bool, []string) {
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for name, command := range map[string]func(*script, []string){
		"kgroups":   func(s *script, args []string) { s.exit(append([]string{"0"}, args...)) },
		"exit":      (*script).exit,
		"paste":     (*script).paste,
		"produce":   (*script).produce,
		"traffic":   func(s *script, _ []string) { s.traffic(s.t, 1<<20) },
		"expire":    (*script).expire,
		"commit":    func(s *script, args []string) { s.Commit(s.t, args[0], s.topic, s.offsets(args[1:])) },
		"committed": (*script).committed,
		"consume":   (*script).consume,
		"crash":     func(s *script, args []string) { s.consumers[args[0]].Kill() },
		"stop":      func(s *script, args []string) { s.consumers[args[0]].Stop() },
		"stable":    (*script).stable,
		"caught-up": func(s *script, _ []string) { s.awaitCaughtUp(s.t) },
		"members":   (*script).members,
	} {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			s := ts.Value(scriptKey{}).(*script)
			s.TestScript = ts
			command(s, args)
		}
	}
	return commands
}

func (s *script) number(word string) int {
	n, err := strconv.Atoi(word)
	s.Check(err)
	return n
}

// exit CODE ARGS... runs kgroups and checks its exit code. Its stdin is the file "stdin".
func (s *script) exit(args []string) {
	input, _ := os.ReadFile(s.MkAbs("stdin"))
	streams := cli.Streams{In: strings.NewReader(os.Expand(string(input), s.Getenv)), Out: s.Stdout(), Err: s.Stderr(),
		Getenv: s.Getenv}
	if code := cli.Run(s.t.Context(), append([]string{"kgroups"}, args[1:]...), streams); code != s.number(args[0]) {
		s.Fatalf("exit code %d", code)
	}
}

// paste FILE has a shell run the first command that the file suggests.
func (s *script) paste(args []string) {
	command := regexp.MustCompile(`kgroups --bootstrap-server .*`).FindString(s.ReadFile(args[0]))
	if command == "" {
		s.Fatalf("%s suggests no command", args[0])
	}
	s.Setenv("PATH", filepath.Dir(kafkatest.Binary(s.t))+string(os.PathListSeparator)+s.Getenv("PATH"))
	s.Check(s.Exec("bash", "-c", command))
}

// produce COUNT [AGE] adds records to each partition.
func (s *script) produce(args []string) {
	age, err := time.ParseDuration(append(args, "0s")[1])
	s.Check(err)
	s.ProduceAt(s.t, time.Now().Add(-age), s.topic, s.number(args[0]), kafkatest.Partitions(s.partitions)...)
}

// expire OFFSET deletes the records before it in partition 0.
func (s *script) expire(args []string) {
	var before kadm.Offsets
	before.AddOffset(s.topic, 0, int64(s.number(args[0])), -1)
	deleted, err := s.Admin.DeleteRecords(kafkatest.Context(s.t), before)
	s.Check(err)
	s.Check(deleted.Error())
}

// offsets reads one offset for each partition, from partition 0 on. "-" is none.
func (s *script) offsets(words []string) map[int32]int64 {
	offsets := map[int32]int64{}
	for partition, word := range words {
		if word != "-" {
			offsets[int32(partition)] = int64(s.number(word))
		}
	}
	return offsets
}

// committed GROUP OFFSET... checks the broker's commits.
func (s *script) committed(args []string) {
	if have := s.Committed(s.t, args[0], s.topic); !maps.Equal(have, s.offsets(args[1:])) {
		s.Fatalf("the commits are %v", have)
	}
}

// consume static|dynamic NAME... starts consumers whose client id is their name.
func (s *script) consume(args []string) {
	for _, name := range args[1:] {
		opts := s.member(kafkatest.Franz, "")
		opts.ClientID = name
		if args[0] == "static" {
			opts.InstanceID = name
		}
		s.consumers[name] = s.Consume(s.t, opts)
	}
}

// stable COUNT waits for that many members, and sets $ID_name to each one's member id.
func (s *script) stable(args []string) {
	for _, m := range s.awaitMembers(s.t, s.number(args[0])).Members {
		s.Setenv("ID_"+m.ClientID, m.ID)
	}
}

// members NAME... checks who is in the group.
func (s *script) members(want []string) {
	var have []string
	for _, m := range s.Describe(s.t, s.group).Members {
		have = append(have, m.ClientID)
	}
	slices.Sort(have)
	if fmt.Sprint(have) != fmt.Sprint(want) {
		s.Fatalf("the members are %v", have)
	}
}
