package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kgroups/kgroups/internal/nearest"
)

// isDash includes what word processors and chats make of a hyphen.
func isDash(r rune) bool { return unicode.Is(unicode.Dash, r) }

func hasDash(word string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(word))
	return isDash(first)
}

// bareName returns the name that a word would have as a flag.
func bareName(word string) string {
	name, _, _ := strings.Cut(strings.TrimLeftFunc(strings.TrimSpace(word), isDash), "=")
	return name
}

// nearestFlags returns the names of the flags that a word may have meant.
func nearestFlags(word string) []string {
	flags, name := allFlags(), bareName(word)
	if flags[name] != nil {
		return []string{name}
	}
	return nearest.Likely(name, slices.Collect(maps.Keys(flags)), 2)
}

func flagHint(word string) string {
	if likely := nearestFlags(word); len(likely) > 0 {
		return fmt.Sprintf("Did you mean --%s?", strings.Join(likely, " or --"))
	}
	return ""
}

// valueHint explains a word that was not taken as the value of f.
func valueHint(f *flag, word string) string {
	hint := fmt.Sprintf("If '%s' is the value, write %s=%s", word, f, word)
	if known := flagNamed(word); known != nil {
		return hint
	}
	return strings.TrimSpace(flagHint(word) + " " + hint)
}

// resemblesFlag reports whether a stray word is likely a flag whose dashes were lost or spoilt.
func resemblesFlag(word string) bool {
	// Two slips turn most short words into some flag: "true" into "type".
	const short = 4
	name, likely := bareName(word), nearestFlags(word)
	if hasDash(word) {
		return name != ""
	}
	return len(likely) > 0 && (len(name) > short || strings.HasPrefix(likely[0], strings.ToLower(name)))
}

// stray is a word that belongs to no flag, with the flag before it.
type stray struct {
	word  string
	after *flag
}

// checkStrayWords passes over stray words as the Java tool does, but for one that may have been meant to hold a change back.
func checkStrayWords(a *action, args arguments) (warnings []string, err error) {
	for _, s := range args.strays {
		denies := s.after == flagExecute && slices.Contains([]string{"false", "no", "0"}, strings.ToLower(s.word))
		if a.willChange(args) && (denies || resemblesFlag(s.word)) {
			return nil, strayWord(s.word, s.after, args)
		}
		warnings = append(warnings, fmt.Sprintf("the word '%s' belongs to no flag, and is ignored", s.word))
	}
	return warnings, nil
}
