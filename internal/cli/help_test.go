package cli

import (
	"strings"
	"testing"
)

func TestHelpExamplesAreValid(t *testing.T) {
	for _, action := range actions() {
		for _, example := range action.examples {
			args, err := parse(strings.Fields(example))
			if err == nil {
				_, err = (&app{args: args}).prepare()
			}
			if err != nil {
				t.Errorf("kgroups %s: %v", example, err)
			}
		}
	}
}

func TestHelpExplainsEveryFlag(t *testing.T) {
	for _, a := range actions() {
		for _, f := range a.flags {
			if a.helpOf(f) == "" {
				t.Errorf("%s has no help after %s", f, a.flag)
			}
		}
	}
}

func helpText(t *testing.T, words ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	streams := Streams{Out: &stdout, Err: &stderr, Getenv: func(string) string { return "" }}
	if exit := Run(t.Context(), append([]string{"kgroups"}, words...), streams); exit != exitDone {
		t.Fatalf("%q: exit %d: %s", words, exit, stderr.String())
	}
	return stdout.String()
}

func TestHelpFitsOneScreen(t *testing.T) {
	text := helpText(t, "--help")
	if lines := strings.Count(text, "\n"); lines > 23 { // the prompt takes the 24th
		t.Errorf("the help has %d lines", lines)
	}
	for line := range strings.SplitSeq(text, "\n") {
		if len(line) > 80 {
			t.Errorf("too wide: %s", line)
		}
	}
	for _, a := range actions() {
		if !strings.Contains(text, a.usage(a)) || !strings.Contains(text, a.summary) {
			t.Errorf("%s has no line", a.flag)
		}
	}
}

func TestHelpOfAnActionIsWhole(t *testing.T) {
	for _, a := range actions() {
		text := helpText(t, a.String(), "--help")
		for _, f := range allFlags() {
			if a.takes(f) && !strings.Contains(text, f.usage(a)) {
				t.Errorf("the help of %s lacks %s", a.flag, f)
			}
		}
		if !strings.Contains(text, "Exit codes") {
			t.Errorf("the help of %s lacks the exit codes", a.flag)
		}
	}
}
