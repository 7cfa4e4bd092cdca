package diagnosis

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// selectors are the ways in which --remove-members chooses by itself.
var selectors = [...]string{"stalled", "silent"}

// answers is what one user was told about one group.
type answers struct {
	diagnosis reply
	removals  [len(selectors)]reply
}

// reply holds what the score needs from the documents of --diagnose and --remove-members.
type reply struct {
	Findings []finding
	Groups   []struct{ Members []member }

	took time.Duration
	// failed is exit code 1: a refusal, or something that could not be checked.
	failed bool
	// missing is set if there was no document.
	missing bool
}

type finding struct {
	Kind    string
	Problem bool
	Members []member
}

type member struct{ MemberID, Outcome string }

// inquiry is all the questions about one group, asked at the same time.
type inquiry struct {
	// answers are in the order of users.
	answers []answers
	done    chan struct{}
}

func (q *inquiry) over() bool {
	select {
	case <-q.done:
		return true
	default:
		return false
	}
}

func (s *site) inquire(t *testing.T, cell, group string) *inquiry {
	q := &inquiry{answers: make([]answers, len(users)), done: make(chan struct{})}
	var asking sync.WaitGroup
	for i, u := range users {
		asking.Go(func() { q.answers[i].diagnosis = s.diagnose(t, u, cell, group) })
		for j, selector := range selectors {
			asking.Go(func() {
				q.answers[i].removals[j] = s.run(t, u, cell, selector, "--remove-members", "--"+selector, "--dry-run",
					"--group", group)
			})
		}
		if s.recorder != "" {
			asking.Go(func() { s.record(t, u, cell, group) })
		}
	}
	go func() {
		asking.Wait()
		close(q.done)
	}()
	t.Cleanup(func() { <-q.done })
	return q
}

func (s *site) diagnose(t *testing.T, u user, cell, group string) reply {
	return s.run(t, u, cell, "diagnose", "--diagnose", "--group", group)
}

// run runs kgroups and keeps what it wrote.
func (s *site) run(t *testing.T, u user, cell, question string, args ...string) (r reply) {
	ctx, cancel := context.WithTimeout(t.Context(), kafkatest.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, s.binary,
		append(args, "--json", "--bootstrap-server", s.loginAddr(), "--command-config", s.config(u))...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	start := time.Now()
	stdout, exit := cmd.Output()
	r.took = time.Since(start)

	path := filepath.Join(s.answersDir, cell+"."+u.name+"."+question)
	code := cmd.ProcessState.ExitCode()
	err := errors.Join(os.WriteFile(path+".json", stdout, 0o644),
		os.WriteFile(path+".txt", fmt.Appendf(nil, "exit %d after %s\n%s", code, r.took, &stderr), 0o644),
		json.Unmarshal(stdout, &r))
	const failure, notAsWanted = 1, 3
	r.failed = code == failure
	r.missing = err != nil || exit != nil && code != failure && code != notAsWanted
	if r.missing {
		t.Errorf("%s: no answer to --%s: %v\n%.300s", u.title, question, errors.Join(exit, err), &stderr)
	}
	return r
}

func (s *site) record(t *testing.T, u user, cell, group string) {
	ctx, cancel := context.WithTimeout(t.Context(), kafkatest.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, s.recorder, "-test.run", "^TestRecordEvidence$", "-record.bootstrap", s.loginAddr(),
		"-record.config", s.config(u), "-record.group", group, "-record.out",
		filepath.Join(s.recordDir, cell+"."+u.name+".json"))
	cmd.Dir = kafkatest.RepoRoot()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%s: recording: %v\n%.400s", u.title, err, out)
	}
}

// keepTruth writes the right answer beside the answers, and beside the recorded evidence.
func (s *site) keepTruth(cell string, right truth) error {
	text, err := json.Marshal(right)
	for _, dir := range []string{s.answersDir, s.recordDir} {
		if dir != "" {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, cell+".truth.json"), append(text, '\n'), 0o644))
		}
	}
	return err
}
