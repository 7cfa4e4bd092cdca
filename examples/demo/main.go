// Command demo shows kgroups rescuing a consumer group on an embedded cluster.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

func main() {
	binary := flag.String("kgroups", "kgroups", "the kgroups command to run")
	sandbox := flag.Bool("sandbox", false, "leave the cluster running, to try commands on")
	flag.Parse()
	if err := run(*binary, *sandbox); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(binary string, sandbox bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	s, err := openShop(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	if sandbox {
		return s.leaveRunning(ctx, binary)
	}
	return s.tell(ctx, binary)
}

func (s *shop) tell(ctx context.Context, binary string) error {
	state, err := os.MkdirTemp("", "kgroups-demo-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(state) }()

	// kgroups runs a command line, checks its exit code, and returns its output.
	kgroups := func(wantExit int, args ...string) (string, error) {
		fmt.Printf("\n$ kgroups %s\n", strings.Join(args, " "))
		var out strings.Builder
		cmd := exec.CommandContext(ctx, binary, args...)
		cmd.Env = append(os.Environ(),
			"KGROUPS_BOOTSTRAP_SERVER="+s.server(), "KGROUPS_COMMAND_CONFIG=", "XDG_STATE_HOME="+state)
		cmd.Stdout, cmd.Stderr = io.MultiWriter(os.Stdout, &out), os.Stderr
		if err := cmd.Run(); cmd.ProcessState == nil {
			return "", err
		}
		if exit := cmd.ProcessState.ExitCode(); exit != wantExit {
			return "", fmt.Errorf("kgroups exited %d, not %d", exit, wantExit)
		}
		return out.String(), nil
	}

	fmt.Printf("# Three static consumers of group '%s' keep up with topic '%s'.\n", group, topic)
	if _, err := kgroups(0, "describe", group, "--summary"); err != nil {
		return err
	}

	fmt.Println("\n# One crashes. Kafka holds its partitions for it for 30 minutes, and they fall behind.")
	if err := s.crash(ctx); err != nil {
		return err
	}
	if _, err := kgroups(0, "describe", group); err != nil {
		return err
	}

	fmt.Println("\n# Which member is it? On Kafka the coordinator's log tells at once. " +
		"The embedded cluster has none, so kgroups watches.")
	diagnosis, err := kgroups(3, "diagnose", group, "--window", "5s")
	if err != nil {
		return err
	}
	_, suggested, found := strings.Cut(diagnosis, " remove ")
	if !found {
		return fmt.Errorf("the diagnosis names no member to remove")
	}
	suggested, _, _ = strings.Cut(suggested, "\n")

	fmt.Println("\n# Is it a record that it cannot process? These are the next that it would have read.")
	if _, err := kgroups(0, "peek", group, "--topic", topic+":2", "--records", "2"); err != nil {
		return err
	}

	fmt.Println("\n# Remove it, and see who takes over.")
	if _, err := kgroups(0, strings.Fields("remove "+suggested+" --wait")...); err != nil {
		return err
	}

	fmt.Println("\n# The survivors have caught up.")
	if err := s.awaitLag(ctx, func(lags []int64) bool { return slices.Max(lags) < 10 }); err != nil {
		return err
	}
	_, err = kgroups(0, "describe", group)
	return err
}

func (s *shop) leaveRunning(ctx context.Context, binary string) error {
	if err := s.crash(ctx); err != nil {
		return err
	}
	fmt.Printf(`A cluster is running, and one consumer of group '%[3]s' has crashed. In another terminal:

  export KGROUPS_BOOTSTRAP_SERVER=%[2]s
  %[1]s describe %[3]s --watch
  %[1]s diagnose %[3]s --window 5s
  %[1]s remove %[3]s --stalled --window 5s --wait
  %[1]s reset %[3]s --all-topics --shift-by -10 --force --dry-run

Ctrl-C stops it.
`, binary, s.server(), group)
	<-ctx.Done()
	return nil
}
