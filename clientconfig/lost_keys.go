package clientconfig

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kgroups/kgroups/clientconfig/internal/properties"
)

// ErrLostKey means that a file sets a guard or a tunnel in a way that would have no effect.
var ErrLostKey = errors.New("would have no effect")

// ownAssignments finds text that sets one of ownKeys, in their order. It is stricter where there is no equals sign,
// since a host, a user or a file may well be named kgroups-read-only.
func ownAssignments() []*regexp.Regexp {
	const equals = `["']?\s*=`
	return []*regexp.Regexp{
		regexp.MustCompile(`(?i)kgroups?[._-]?cluster[._-]?id` + equals + `|kgroups\.cluster\.id["']?[:\s]+\S`),
		regexp.MustCompile(`(?i)kgroups?[._-]?read[._-]?only(` + equals + `|[:\s"']+true\b)`),
		regexp.MustCompile(`(?i)kgroups[._-]connect[._-]to` + equals),
		regexp.MustCompile(`(?i)kgroups[._-]proxy` + equals),
	}
}

// checkOwnKeysCount refuses a file in which one of ownKeys is written in a way that has no effect. Its errors quote
// nothing from the file, because the text around such a key may be a password.
func checkOwnKeysCount(raw []byte, text string, entries []properties.Entry) error {
	lines := splitLines(text)
	isUTF16 := bytes.HasPrefix(raw, []byte{0xff, 0xfe}) || bytes.HasPrefix(raw, []byte{0xfe, 0xff})
	for k, assignment := range ownAssignments() {
		if isUTF16 && assignment.Match(raw) {
			return lostKey(ownKeys[k], len(lines), "it was added as UTF-8 to a file in UTF-16; save the file as UTF-8")
		}
		for i, line := range lines {
			for _, at := range assignment.FindAllStringIndex(line, -1) {
				cause := whyLost(line[:at[0]], line[at[0]:], i+1, entries)
				if cause != "" {
					return lostKey(ownKeys[k], i+1, cause)
				}
			}
		}
	}
	return checkGuardsNotOverridden(entries)
}

func lostKey(key string, line int, cause string) error {
	return fmt.Errorf("%s (line %d) %w: %s", key, line, ErrLostKey, cause)
}

// whyLost says why an assignment has no effect, given the text before it on its line. It returns "" if the
// assignment takes effect, or is meant as a comment.
func whyLost(before, assignment string, line int, entries []properties.Entry) string {
	const joined = "it is joined to the text before it, which may have lacked a line end; give it a line of its own"
	start := slices.IndexFunc(entries, func(e properties.Entry) bool { return e.Line == line })
	word := strings.TrimSpace(before)
	switch {
	case startsComment(before):
		if endsCommentAbruptly(before, assignment) {
			return joined
		}
		return ""
	case start >= 0 && resemblesOwnKey(entries[start].Key) && !strings.ContainsFunc(before, isAlphanumeric):
		return "" // the line's own key; configureOwnKeys checks its spelling
	case word == "":
		return fmt.Sprintf("line %d ends in a backslash, which continues it here; remove the backslash", line-1)
	case word == "export" || word == "set":
		return fmt.Sprintf("'%s' stands in front of it, and this is no shell script; remove the word", word)
	case strings.HasSuffix(before, " ") || strings.HasSuffix(before, "\t"):
		return "other text stands in front of it; give it a line of its own"
	}
	return joined
}

// startsComment also takes the comments of other formats, whose author did not mean to set a key either.
func startsComment(text string) bool {
	return regexp.MustCompile(`^\s*([#!]|;+\s|//\s)|\s#`).MatchString(text)
}

// endsCommentAbruptly tells "# productionKEY=true" from "#KEY=true", "# set KEY=true" and "# (KEY=true)".
func endsCommentAbruptly(before, assignment string) bool {
	return regexp.MustCompile(`[^\s#!]$`).MatchString(before) &&
		regexp.MustCompile(`^[\w.-]+\s*[=:]\s*[^\s"'`+"`"+`)]+\s*$`).MatchString(assignment)
}

// checkGuardsNotOverridden refuses a guard that a later line takes back. Switching one on is fine.
func checkGuardsNotOverridden(entries []properties.Entry) error {
	last := byKey(entries)
	for _, entry := range entries {
		value, final := trim(entry.Value), trim(last[entry.Key].Value)
		if entry.Key == keyClusterID && value != "" && value != final ||
			entry.Key == keyReadOnly && strings.EqualFold(value, "true") && !strings.EqualFold(final, "true") {
			cause := fmt.Sprintf("line %d gives it another value; remove one of the two", last[entry.Key].Line)
			return lostKey(entry.Key, entry.Line, cause)
		}
	}
	return nil
}
