// Package clitest checks what a run of the kgroups command left behind.
//
// Check a fact in the JSON, with Field or one of the helpers built on it. Use Stdout and Stderr only where the wording
// or the layout is the subject of the test, or where the JSON does not have the fact.
package clitest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// Result is what a user sees of a command.
type Result struct {
	Exit           int
	Stdout, Stderr string
}

func (r Result) String() string {
	return fmt.Sprintf("exit %d\nstdout:\n%.10000s\nstderr:\n%.10000s", r.Exit, r.Stdout, r.Stderr)
}

// Expect reports each want that the output does not meet, and ends the test if the exit code is another.
func (r Result) Expect(t testing.TB, exit int, wants ...Want) {
	t.Helper()
	if r.Exit != exit {
		t.Fatalf("want exit %d, have %s", exit, r)
	}
	for _, want := range wants {
		if err := want.check(r, want.values); err != nil {
			t.Errorf("%v, in %s", err, r)
		}
	}
}

// Want is a condition on one of a command's two streams.
type Want struct {
	values []string
	check  func(r Result, values []string) error
}

// Map returns the want with each of its phrases or values rewritten, for tests that use placeholders.
func (w Want) Map(rewrite func(string) string) Want {
	w.values = slices.Clone(w.values)
	for i, value := range w.values {
		w.values[i] = rewrite(value)
	}
	return w
}

// Stdout wants each of the phrases on stdout.
func Stdout(phrases ...string) Want {
	return Want{phrases, func(r Result, phrases []string) error { return contains("stdout", r.Stdout, phrases) }}
}

// Stderr wants each of the phrases on stderr.
func Stderr(phrases ...string) Want {
	return Want{phrases, func(r Result, phrases []string) error { return contains("stderr", r.Stderr, phrases) }}
}

func contains(stream, output string, phrases []string) error {
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			return fmt.Errorf("want %q on %s", phrase, stream)
		}
	}
	return nil
}

// Decode returns the JSON document on stdout.
func Decode[T any](t testing.TB, r Result) (doc T) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), &doc); err != nil {
		t.Fatalf("%v in %s", err, r)
	}
	return doc
}
