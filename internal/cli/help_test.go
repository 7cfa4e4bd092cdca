package cli

import (
	"strings"
	"testing"
)

func TestHelpExamplesAreValid(t *testing.T) {
	for _, action := range actions {
		for _, example := range action.examples {
			if _, err := parseRequest("kgroups", strings.Fields(example)); err != nil {
				t.Errorf("kgroups %s: %v", example, err)
			}
		}
	}
}

func TestHelpExplainsEveryFlag(t *testing.T) {
	for _, a := range actions {
		for _, f := range a.flags {
			if a.helpOf(f) == "" {
				t.Errorf("%s has no help after %s", f, a.Word)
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
	for _, a := range actions {
		if !strings.Contains(text, a.help().Term) || !strings.Contains(text, a.summary) {
			t.Errorf("%s has no line", a.Word)
		}
	}
}

func TestHelpOfAnActionHasItsOwnFlagsOnly(t *testing.T) {
	for _, a := range actions {
		text := helpText(t, "help", a.Word)
		for _, f := range a.flags {
			if !strings.Contains(text, a.flagHelp(f).Term) {
				t.Errorf("the help of %s lacks %s", a.Word, f)
			}
		}
		if strings.Contains(text, "--connect-to") || !strings.Contains(text, "kgroups help shared") {
			t.Errorf("the help of %s should only point to the shared flags:\n%s", a.Word, text)
		}
		if a != helpAction && (helpText(t, a.Word, "-h") != text || helpText(t, a.Flag.String(), "--help") != text) {
			t.Errorf("the help of %s depends on how it is asked for", a.Word)
		}
	}
}

func TestTheSharedHelpIsWhole(t *testing.T) {
	text := helpText(t, "help", "shared")
	for _, f := range sharedFlags {
		if !strings.Contains(text, f.String()) {
			t.Errorf("it lacks %s", f)
		}
	}
	if !strings.Contains(text, "Exit codes") {
		t.Error("it lacks the exit codes")
	}
}
