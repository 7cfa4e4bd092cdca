package cli

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/cli/args"
)

// FuzzArguments takes a command line with NUL between its words, which no word can hold.
func FuzzArguments(f *testing.F) {
	for _, a := range actions {
		for _, example := range a.examples {
			f.Add(strings.ReplaceAll(example, " ", "\x00"))
		}
	}
	for _, line := range []string{
		"-list -state=Stable,,Empty --timeout 010",
		"--remove-members --group g --member --dry-run",
		"--remove-members --all-groups --member-regex (a|b)* --owner-of t:0,1, " +
			"--client-host /::1 --stalled --window PT5S",
		"--reset-offsets --group=-g --topic t --to-datetime 2026-03-04T10:30 --wait --wait-timeout 1m",
		"--delete -- - --group",
		"delete -- --dry-run",
		"--state list -b h describe -- -a b",
		"--remove-members --group g --member m --reason --dryrun",
	} {
		f.Add(strings.ReplaceAll(line, " ", "\x00"))
	}

	f.Fuzz(func(t *testing.T, line string) {
		refusedAsUsage := func(err error) {
			if wrong, ok := errors.AsType[*args.UsageError](err); err != nil &&
				(!ok || wrong == nil || wrong.Message == "") {
				t.Errorf("%#v is no usage error", err)
			}
		}
		words := strings.Split(line, "\x00")
		for _, program := range []string{"kgroups", "kafka-consumer-groups"} {
			r, err := parseRequest(program, words)
			refusedAsUsage(err)
			if err == nil && (r.options == nil || r.options.needs().extraTime < 0) {
				t.Errorf("%s accepted the line and made the options %+v", program, r.options)
			}
			if err == nil && slices.Contains(words, flagDryRun.String()) && r.options.needs().changing {
				t.Errorf("%s changes a group in spite of %s", program, flagDryRun)
			}
		}

		parsed, err := grammar().Parse(words)
		refusedAsUsage(err)
		if !slices.Contains(words, "--") {
			checkNoFlagWasSwallowed(t, words, parsed)
		}
		if err != nil {
			return
		}
		if again, err := grammar().Parse(parsed.Spell()); err != nil || !slices.Equal(again.Spell(), parsed.Spell()) {
			t.Errorf("%q is read back as %q, %v", parsed.Spell(), again.Spell(), err)
		}
		for _, a := range actions {
			if a.parse != nil {
				_, err := a.parse(parsed)
				refusedAsUsage(err)
			}
		}
	})
}

func checkNoFlagWasSwallowed(t *testing.T, words []string, line args.Line) {
	if slices.Contains(words, flagDryRun.String()) && !line.Has(flagDryRun) {
		t.Errorf("%s was taken for a value", flagDryRun)
	}
	for _, f := range line.Flags() {
		for _, value := range line.Values(f) {
			if strings.HasPrefix(value, "--") && !strings.Contains(strings.Join(words, " "), "="+value) {
				t.Errorf("%s was taken for a value of %s", value, f)
			}
		}
	}
}
