package diagnosis

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

var (
	trial          = flag.Bool("trial", false, "run the trial, which takes minutes")
	clientFilter   = flag.String("clients", "", "try only the clients whose id matches this `regexp`")
	scenarioFilter = flag.String("scenarios", "", "try only the scenarios whose id matches this `regexp`")
	recordDir      = flag.String("record", "",
		"keep each cell's evidence and right answer in this `folder`, relative to the checkout")
	otherBinary = flag.String("kgroups", "", "try this `binary` and not the checkout's")
	stagger     = flag.Duration("stagger", 3*time.Second,
		"the time between the starts of two cells; a longer one loads the machine less")
)

type client struct {
	id, title string
	library   kafkatest.Library
	mode      kafkatest.Mode
	// warmUp is long enough for a few commits.
	warmUp time.Duration
}

var clients = []client{
	{"java", "Java", kafkatest.Java, "", time.Minute},
	{"java-848", "Java, KIP-848", kafkatest.Java, kafkatest.ModeKIP848, time.Minute},
	{"streams", "Kafka Streams", kafkatest.Streams, "", 100 * time.Second},
	{"librdkafka", "librdkafka", kafkatest.Librdkafka, "", time.Minute},
	{"franz-go", "franz-go", kafkatest.Franz, "", time.Minute},
	{"sarama", "sarama", kafkatest.Sarama, "", time.Minute},
}

func (c client) onJVM() bool { return c.library == kafkatest.Java || c.library == kafkatest.Streams }

// commitsByTheClock reports whether the client also commits offsets that have not changed.
func (c client) commitsByTheClock() bool { return c.library == kafkatest.Java }

// cell is one scenario on one client.
type cell struct {
	scenario scenario
	client   client
	// result stays nil if the scenario did not come about.
	result *result
}

func (c *cell) name() string { return c.scenario.id + "." + c.client.id }

func TestTrial(t *testing.T) {
	if !*trial {
		t.Skip("make diagnosis-trial runs it")
	}
	cells := chooseCells(t, scenarios, clients)
	large := chooseCells(t, []scenario{largeLog}, clients[:1])
	if len(cells)+len(large) == 0 {
		t.Fatalf("-clients %q and -scenarios %q leave nothing to try", *clientFilter, *scenarioFilter)
	}
	s := startSite(t, slices.Concat(cells, large))
	fmt.Println("The answers are kept in", s.answersDir)

	// A starved member looks sick. Starts that are staggered and mixed spread the costly moments.
	var running sync.WaitGroup
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(cells)) {
		running.Go(func() { t.Run(cells[i].name(), func(t *testing.T) { cells[i].run(t, s) }) })
		time.Sleep(*stagger)
	}
	running.Wait()
	if len(cells) > 0 {
		fmt.Print("\n", report(cells), "\n")
	}
	for _, c := range large {
		t.Run(c.name(), func(t *testing.T) { c.runOnLargeLog(t, s) })
	}
	fmt.Println("The answers are kept in", s.answersDir)
}

func chooseCells(t *testing.T, scenarios []scenario, clients []client) (cells []*cell) {
	wantScenario, err := regexp.Compile(*scenarioFilter)
	must(t, err)
	wantClient, err := regexp.Compile(*clientFilter)
	must(t, err)
	for _, s := range scenarios {
		for _, c := range clients {
			if wantScenario.MatchString(s.id) && wantClient.MatchString(c.id) && s.notFor != c.library {
				cells = append(cells, &cell{scenario: s, client: c})
			}
		}
	}
	return cells
}

func (c *cell) run(t *testing.T, s *site) {
	g := startGroup(t, s, c)
	g.play()
	c.result = g.finish()
	for i, u := range users {
		if score := c.result.scores[i]; len(score.accused)+len(score.removed) > 0 {
			t.Errorf("%s: healthy members accused: %v, removed: %v", u.title, score.accused, score.removed)
		}
	}
}
