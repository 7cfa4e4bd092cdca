package faults

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups/internal/cli"
	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

type result = clitest.Result

// countdown ends a watch after some samples, each of which is one write.
type countdown struct {
	strings.Builder
	left int
	stop func()
}

func (c *countdown) Write(p []byte) (int, error) {
	c.left--
	if c.left == 0 {
		c.stop()
	}
	return c.Builder.Write(p)
}

// run runs a command in this process, through the proxy.
func (w *world) run(ctx context.Context, c *command, timeout time.Duration) result {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stdout, stderr := &countdown{left: c.samples, stop: stop}, &strings.Builder{}
	args := slices.Concat([]string{"kgroups", "--bootstrap-server", strings.Join(w.proxy.Addrs, ","), "--timeout",
		fmt.Sprint(timeout.Milliseconds())}, c.args)
	exit := cli.Run(ctx, args, cli.Streams{In: strings.NewReader(c.stdin), Out: stdout, Err: stderr,
		Getenv: func(name string) string {
			return map[string]string{"XDG_STATE_HOME": w.stateHome, "XDG_CONFIG_HOME": w.configHome}[name]
		}})
	return result{Exit: exit, Stdout: stdout.String(), Stderr: stderr.String()}
}

func (w *world) runLine(line string) result {
	return w.run(w.t.Context(), &command{args: strings.Fields(line)}, kafkatest.Patience)
}

// slack is how long past its deadline a command may run, for the sake of busy machines.
const slack = 15 * time.Second

// play runs a command under a schedule of faults.
func (w *world) play(c *command, s schedule, timeout time.Duration) *trial {
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	tr := &trial{command: c, schedule: s, before: w.state()}
	if c.source.takesTheFaults() {
		tr.saboteur, tr.victim = w.sabotage(schedule{}, interrupt), c.source.elsewhere.sabotage(s, interrupt)
	} else {
		tr.saboteur = w.sabotage(s, interrupt)
		tr.victim = tr.saboteur
	}
	proxies := []*kafkatest.Proxy{w.proxy}
	if c.source != nil && c.source.elsewhere != nil {
		w.nameCluster(sourceCluster, c.source.elsewhere)
		proxies = append(proxies, c.source.elsewhere.proxy)
	}

	finished := make(chan result, 1)
	go func() { finished <- w.run(ctx, c, timeout) }()
	deadline := timeout*time.Duration(max(1, c.samples)) + c.extra
	select {
	case tr.result = <-finished:
	case <-time.After(deadline + slack):
		w.t.Fatalf("%v is still running %s after its deadline of %s, under %v", c.args, slack, deadline, s.all())
	}

	// A request that the command has given up on may still reach the broker.
	kafkatest.Eventually(w.t, func() error {
		for _, proxy := range proxies {
			if open := proxy.Connections(); open > 0 {
				return fmt.Errorf("%v left %d connections open", c.args, open)
			}
		}
		return nil
	})
	tr.after = w.state()
	return tr
}
