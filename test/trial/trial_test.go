package trial

import (
	"flag"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

var (
	trial        = flag.Bool("trial", false, "run the trial of every client, which takes minutes")
	runs         = flag.Int("runs", 6, "forced resets in each cell of the trial's table")
	clientFilter = flag.String("clients", "", "try only the clients whose id matches this `regexp`")
)

type client struct {
	id, title string
	library   kafkatest.Library
	mode      kafkatest.Mode
}

var clients = []client{
	{"java", "Java", kafkatest.Java, ""},
	{"java-cooperative", "Java, cooperative", kafkatest.Java, kafkatest.ModeCooperative},
	{"java-848", "Java, KIP-848", kafkatest.Java, kafkatest.ModeKIP848},
	{"streams", "Kafka Streams", kafkatest.Streams, ""},
	{"librdkafka", "librdkafka", kafkatest.Librdkafka, ""},
	{"franz-go", "franz-go", kafkatest.Franz, ""},
	{"franz-go-848", "franz-go, KIP-848", kafkatest.Franz, kafkatest.ModeKIP848},
	{"sarama", "sarama", kafkatest.Sarama, ""},
	{"kafka-go", "kafka-go", kafkatest.KafkaGo, ""},
	{"kafkajs", "kafkajs", kafkatest.KafkaJS, ""},
	{"aiokafka", "aiokafka", kafkatest.AIOKafka, ""},
}

var brokers = []struct {
	id, heading string
	settings    map[string]string
}{
	{"default", "", nil},
	{"no-delay", ", no initial delay", map[string]string{"group.initial.rebalance.delay.ms": "0"}},
}

// series is what one client did on one broker.
type series struct {
	rewinds, skips []outcome
	exits          int
}

func TestTrial(t *testing.T) {
	if !*trial {
		t.Skip("make rewind-trial runs it")
	}
	chosen := chooseClients(t)
	var clusters []*kafkatest.Cluster
	for _, b := range brokers {
		clusters = append(clusters, startBroker(t, b.settings))
	}
	// The series mostly wait, so all run at once, whatever -parallel says.
	var running sync.WaitGroup
	results := make([][]series, len(chosen))
	for i, cl := range chosen {
		results[i] = make([]series, len(brokers))
		for j, b := range brokers {
			running.Go(func() { t.Run(cl.id+"/"+b.id, func(t *testing.T) { results[i][j].run(t, clusters[j], cl) }) })
		}
	}
	running.Wait()
	fmt.Print("\n", table(chosen, results), "\n")
}

func chooseClients(t *testing.T) (chosen []client) {
	filter, err := regexp.Compile(*clientFilter)
	if err != nil {
		t.Fatal(err)
	}
	for _, cl := range clients {
		if filter.MatchString(cl.id) {
			chosen = append(chosen, cl)
		}
	}
	if len(chosen) == 0 || *runs < 1 {
		t.Fatalf("-clients %q and -runs %d leave nothing to try", *clientFilter, *runs)
	}
	return chosen
}

// run rewinds and skips in turn. Every other skip goes to the end of the log, where no later
// commit hides a stale one, and the rewind that follows it meets idle members.
func (s *series) run(t *testing.T, c *kafkatest.Cluster, cl client) {
	var g *group
	force := func(from int64, to target) outcome {
		if g == nil {
			g = startGroup(t, c, kafkatest.AppOptions{Library: cl.library, Mode: cl.mode}, from)
		}
		result := g.force(t, to)
		if result == held && int64(to) != logEnd {
			g.work(t)
		}
		s.exits, g.exits = s.exits+g.exits, 0
		if result != held {
			// Where the members stand is now in doubt, so the next run gets new ones.
			g.kill()
			g = nil
		}
		return result
	}
	for run := range *runs {
		s.rewinds = append(s.rewinds, force(high, target(low)))
		s.skips = append(s.skips, force(low, []target{target(logEnd), target(high + low)}[run%2]))
	}
}

func table(chosen []client, results [][]series) string {
	var out strings.Builder
	row := func(cells ...string) { fmt.Fprintf(&out, "| %s |\n", strings.Join(cells, " | ")) }
	headings := []string{"Client"}
	for _, b := range brokers {
		headings = append(headings, "Rewind"+b.heading, "Skip"+b.heading)
	}
	row(append(headings, "Processes that exited")...)
	fmt.Fprintln(&out, strings.Repeat("| --- ", len(headings)+1)+"|")
	for i, cl := range chosen {
		cells, exits := []string{cl.title}, 0
		for _, s := range results[i] {
			cells, exits = append(cells, cell(s.rewinds), cell(s.skips)), exits+s.exits
		}
		row(append(cells, fmt.Sprint(exits))...)
	}
	return out.String()
}

func cell(outcomes []outcome) string {
	const notJudged outcome = "not judged"
	counts := map[outcome]int{notJudged: *runs - len(outcomes)}
	for _, o := range outcomes {
		counts[o]++
	}
	var parts []string
	for _, o := range []outcome{held, unknown, failed, falseSuccess, notJudged} {
		if counts[o] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[o], o))
		}
	}
	return strings.Join(parts, ", ")
}
