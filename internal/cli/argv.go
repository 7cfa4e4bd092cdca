package cli

import (
	"fmt"
	"slices"
	"strings"
)

// usageError is a command line that is wrong. Nothing has been sent.
type usageError struct{ message, hint string }

func (e *usageError) Error() string { return e.message }

func usage(format string, args ...any) *usageError {
	return &usageError{message: fmt.Sprintf(format, args...)}
}

func (e *usageError) withHint(format string, args ...any) *usageError {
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
	// strays holds the words that belong to no flag, if java is set.
	strays []stray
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
func parse(words []string) (arguments, error) { return parseAs(false, words) }

// parseAs leaves stray words and an empty group for later checks, if java is set.
func parseAs(java bool, words []string) (arguments, error) {
	args := arguments{values: map[*flag][]string{}, java: java}
	flags := allFlags()
	flags["h"] = flagHelp
	var errs []error
	var previous *flag
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		if !looksLikeFlag(word) {
			if java {
				args.strays = append(args.strays, stray{word, previous})
			} else {
				errs = append(errs, strayWord(word, previous, args))
			}
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
		f := flags[name]
		if previous = f; f == nil {
			errs = append(errs, usage("unknown flag --%s", name).withHint("%s", flagHint(name)))
			continue
		}
		if !hasValue && len(words) > 0 && takesNext(f, words[0]) {
			value, hasValue, words = words[0], true, words[1:]
		}
		if err := args.add(f, value, hasValue); err != nil {
			if !hasValue && len(words) > 0 {
				err = err.withHint("%s", valueHint(f, words[0]))
			}
			errs = append(errs, err)
		}
	}
	if len(errs) > 0 {
		return args, errs[0]
	}
	return args, nil
}

func looksLikeFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

// takesNext never takes a flag for a value, even a mistyped one: behind an unset
// shell variable, that could swallow --dry-run. One dash may start a value, as in -5 and -PT1H.
func takesNext(f *flag, next string) bool {
	switch {
	case f.arity == noValue:
		return false
	case next == "-" || !hasDash(next):
		return true
	}
	rest, plainDash := strings.CutPrefix(next, "-")
	return f.arity != optionalValue && plainDash && !hasDash(rest) && next != "-h" && len(nearestFlags(next)) == 0
}

func (a *arguments) add(f *flag, value string, hasValue bool) *usageError {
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
		return usage("%s takes no value", f).withHint("%s", memberHint(f))
	case repeated && f.arity != manyValues:
		return usage("%s is given more than once", f)
	}
	a.values[f] = append(a.values[f], value)
	switch {
	case value != "" || f.arity == optionalValue && f.java || f == flagValidateRegex || f == flagReason:
		return nil
	case f != flagGroup:
		return usage("%s is empty", f).withHint("Is a shell variable unset?")
	case a.java:
		return nil
	}
	return errEmptyGroup()
}

func errEmptyGroup() *usageError {
	return usage("%s is empty", flagGroup).
		withHint("Is a shell variable unset? For the group whose name is empty, give %s.", flagUnnamedGroup)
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
	case previous == flagProxy: // the word may be the rest of a password
		return usage("unexpected word after the value of %s", flagProxy).withHint("Write a space in the login as %%20.")
	case resemblesFlag(word) && (hasDash(word) || previous == nil || previous.arity != manyValues || allFlags()[word] != nil):
		return err.withHint("%s", flagHint(word))
	case previous != nil && previous.arity == manyValues:
		return err.withHint("Repeat the flag for each value: %s %s %s %s", previous, args.value(previous), previous, word)
	}
	return err.withHint("%s", memberHint(previous))
}
