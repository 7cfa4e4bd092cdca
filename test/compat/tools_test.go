package compat

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kgroups/kgroups/internal/cli"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

// result is all that one run of a tool shows.
type result struct {
	exit           int
	stdout, stderr string
	// changes is what the run did to the broker: see world.changes.
	changes string
}

func (r result) String() string {
	const shown = 600
	return fmt.Sprintf("exit %d, changes %q\nstdout %q\nstderr %q", r.exit, r.changes, r.stdout,
		r.stderr[:min(shown, len(r.stderr))])
}

// tool runs a command line.
type tool func(t *testing.T, args []string) result

// startJava returns the Java tool. One JVM serves all runs, since each would take seconds to start.
func startJava(t *testing.T, jars kafkatest.Distribution) tool {
	theirInput, requests, err := os.Pipe()
	must(t, err)
	answers, theirOutput, err := os.Pipe()
	must(t, err)
	cmd := jars.Java("-Dorg.slf4j.simpleLogger.defaultLogLevel=off", "testdata/Driver.java")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirInput, theirOutput, os.Stderr
	process, err := kafkatest.Start(cmd)
	must(t, err)
	closeAll(theirInput, theirOutput)
	t.Cleanup(func() {
		process.Kill()
		closeAll(requests, answers)
	})

	lines := bufio.NewReader(answers)
	return func(t *testing.T, args []string) result {
		for _, arg := range args {
			fmt.Fprintf(requests, "%x,", arg)
		}
		fmt.Fprintln(requests)
		must(t, answers.SetReadDeadline(time.Now().Add(kafkatest.Patience)))
		line, err := lines.ReadString('\n')
		if err != nil {
			process.Kill() // a late answer would be taken for the next run's
			t.Fatalf("the Java tool did not answer: %v", err)
		}
		fields := strings.Split(strings.TrimSpace(line), ",")
		exit, err := strconv.Atoi(fields[0])
		must(t, err)
		return result{exit: exit, stdout: fromHex(t, fields[1]), stderr: fromHex(t, fields[2])}
	}
}

func fromHex(t *testing.T, digits string) string {
	text, err := hex.DecodeString(digits)
	must(t, err)
	return string(text)
}

// kgroupsNamed returns kgroups as it runs when started under a name.
func kgroupsNamed(program string) tool {
	return func(t *testing.T, args []string) result {
		var stdout, stderr strings.Builder
		env := map[string]string{"XDG_STATE_HOME": t.TempDir()}
		exit := cli.Run(kafkatest.Context(t), append([]string{program}, args...),
			cli.Streams{In: strings.NewReader(""), Out: &stdout, Err: &stderr,
				Getenv: func(name string) string { return env[name] }})
		return result{exit: exit, stdout: stdout.String(), stderr: stderr.String()}
	}
}

func closeAll(closers ...io.Closer) {
	for _, c := range closers {
		c.Close()
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
