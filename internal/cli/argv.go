package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kgroups/kgroups/internal/nearest"
)

// usageError is a command line that is wrong. Nothing has been sent.
type usageError struct{ message, hint string }

func (e *usageError) Error() string { return e.message }

func usage(format string, args ...any) *usageError {
	return &usageError{message: fmt.Sprintf(format, args...)}
}

func (e *usageError) hinting(format string, args ...any) *usageError {
	e.hint = fmt.Sprintf(format, args...)
	return e
}

// arguments holds the flags of a command line, with their values.
type arguments struct {
	values map[*flag][]string
	// order holds each flag once, as typed.
	order []*flag
	// java is set if the command stands in for the Java tool.
	java bool
}

func (a arguments) has(f *flag) bool { _, given := a.values[f]; return given }

func (a arguments) value(f *flag) string {
	if values := a.values[f]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// among returns those of the flags that were given.
func (a arguments) among(flags ...*flag) []*flag {
	return slices.DeleteFunc(slices.Clone(flags), func(f *flag) bool { return !a.has(f) })
}

// parse reads words by the rules of the Java tool's parser: one dash serves as
// well as two, a value follows "=" or is the next word, and nothing is
// abbreviated. It goes on after an error, so that the result holds every flag.
func parse(words []string) (arguments, error) {
	args := arguments{values: map[*flag][]string{}}
	flags := allFlags()
	flags["h"] = flagHelp
	var errs []error
	var previous *flag
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		if !looksLikeFlag(word) {
			errs = append(errs, strayWord(word, previous, args))
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
		f := flags[name]
		if previous = f; f == nil {
			errs = append(errs, unknownFlag(name, flags))
			continue
		}
		if !hasValue && len(words) > 0 && takesNext(f, words[0], flags) {
			value, hasValue, words = words[0], true, words[1:]
		}
		if err := args.add(f, value, hasValue); err != nil {
			errs = append(errs, err)
		}
	}
	if len(errs) > 0 {
		return args, errs[0]
	}
	return args, nil
}

func looksLikeFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

// takesNext never takes a flag for a value: behind an unset shell variable, that could swallow --dry-run.
func takesNext(f *flag, next string, flags map[string]*flag) bool {
	if f.arity == noValue || !looksLikeFlag(next) {
		return f.arity != noValue
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(next[1:], "-"), "=")
	return f.arity != optionalValue && flags[name] == nil
}

func (a *arguments) add(f *flag, value string, hasValue bool) error {
	repeated := len(a.values[f]) > 0
	if !a.has(f) {
		a.order, a.values[f] = append(a.order, f), nil
	}
	switch {
	case !hasValue && (f.arity == oneValue || f.arity == manyValues):
		return usage("%s needs a value: %s %s", f, f, f.value)
	case !hasValue:
		return nil
	case f.arity == noValue:
		return usage("%s takes no value", f).hinting("%s", memberHint(f))
	case repeated && f.arity != manyValues:
		return usage("%s is given more than once", f)
	}
	a.values[f] = append(a.values[f], value)
	if value == "" && f.arity != optionalValue && f != flagValidateRegex && f != flagReason {
		return usage("%s is empty", f).hinting("Is a shell variable unset?")
	}
	return nil
}

func memberHint(f *flag) string {
	if f == flagMembers {
		return "Did you mean --member ID? --members is a view of --describe."
	}
	return ""
}

func strayWord(word string, previous *flag, args arguments) error {
	err := usage("unexpected word '%s'", word)
	switch {
	case previous != nil && previous.arity == manyValues:
		return err.hinting("Repeat the flag for each value: %s %s %s %s", previous, args.value(previous), previous, word)
	case allFlags()[word] != nil:
		return err.hinting("Did you mean --%s?", word)
	}
	return err.hinting("%s", memberHint(previous))
}

func unknownFlag(name string, flags map[string]*flag) error {
	err := usage("unknown flag --%s", name)
	names := slices.DeleteFunc(slices.Collect(maps.Keys(flags)), func(name string) bool { return len(name) == 1 })
	if likely := nearest.Likely(name, names, 2); len(likely) > 0 {
		return err.hinting("Did you mean --%s?", strings.Join(likely, " or --"))
	}
	return err
}
