package cli

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

// FuzzArguments takes a command line with NUL between its words, which no word can hold.
func FuzzArguments(f *testing.F) {
	for _, a := range actions() {
		for _, example := range a.examples {
			f.Add(strings.ReplaceAll(example, " ", "\x00"))
		}
	}
	for _, line := range []string{
		"-list -state=Stable,,Empty --timeout 010",
		"--remove-members --group g --member --dry-run",
		"--remove-members --all-groups --member-regex (a|b)* --owner-of t:0,1, --client-host /::1 --stalled --window PT5S",
		"--reset-offsets --group=-g --topic t --to-datetime 2026-03-04T10:30 --wait --wait-timeout 1m",
		"--delete -- - --group",
		"--remove-members --group g --member m --reason --dryrun",
	} {
		f.Add(strings.ReplaceAll(line, " ", "\x00"))
	}

	f.Fuzz(func(t *testing.T, line string) {
		refusedAsUsage := func(err error) {
			if wrong, ok := errors.AsType[*usageError](err); err != nil && (!ok || wrong == nil || wrong.message == "") {
				t.Errorf("%#v is no usage error", err)
			}
		}
		words := strings.Split(line, "\x00")
		args, err := parse(words)
		refusedAsUsage(err)
		if slices.Contains(words, flagDryRun.String()) && !args.has(flagDryRun) {
			t.Errorf("%s was taken for a value", flagDryRun)
		}
		for f, values := range args.values {
			for _, value := range values {
				if strings.HasPrefix(value, "--") && !strings.Contains(line, "="+value) {
					t.Errorf("%s was taken for a value of %s", value, f)
				}
			}
		}
		if err != nil {
			return
		}
		if again, err := parse(spell(args)); err != nil || !slices.Equal(spell(again), spell(args)) {
			t.Errorf("%q is read back as %q, %v", spell(args), spell(again), err)
		}

		_, err = chooseAction(args)
		refusedAsUsage(err)
		_, err = args.timeout()
		refusedAsUsage(err)
		for _, a := range actions() {
			for _, args.java = range []bool{false, true} {
				_, err := checkFlagsApply(a, args)
				refusedAsUsage(err)
				j, err := a.prepare(args)
				if refusedAsUsage(err); err == nil && ((j.run == nil) == (j.runOffline == nil) || j.extraTime < 0) {
					t.Errorf("%s accepted the line and made the job %+v", a.flag, j)
				}
			}
		}
	})
}

// spell writes flags as the commands that are printed for pasting do.
func spell(args arguments) (words []string) {
	for _, f := range args.order {
		if len(args.values[f]) == 0 {
			words = append(words, f.String())
		}
		for _, value := range args.values[f] {
			words = append(words, withValue(f, value)...)
		}
	}
	return words
}
