// Package args reads a command line: its flags, its action word, and the plain words that follow that.
// It knows no flag by name. The command hands it a Grammar, and reads typed values from the Line.
package args

import (
	"fmt"
	"slices"
	"strings"
)

// Arity says how a flag takes values.
type Arity int

// The arities.
const (
	NoValue Arity = iota
	OneValue
	ManyValues
	OptionalValue
)

// Flag defines one flag, for the parser, the help, the man page and completion alike.
type Flag struct {
	Name string
	// Short is a second name, of one letter.
	Short string
	Arity Arity
	// Value names the flag's value in the help.
	Value string
	Help  string
	// Java is set for the flags of kafka-consumer-groups.sh.
	Java bool

	// An empty value is refused, since it usually comes from an unset shell variable. MayBeEmpty allows it always,
	// and JavaTakesEmpty when standing in for the Java tool.
	MayBeEmpty, JavaTakesEmpty bool
	// EmptyHint is added to the refusal of an empty value, and MisuseHint to other refusals of this flag.
	EmptyHint, MisuseHint string
	// Secret is set if the value may hold a password, so that no word after it is repeated in an error.
	Secret bool
}

func (f *Flag) String() string { return "--" + f.Name }

// With returns the words for the flag and a value, keeping a value that starts with a dash from being read as a flag.
func (f *Flag) With(value string) []string {
	if value != "-" && hasDash(value) {
		return []string{f.String() + "=" + value}
	}
	return []string{f.String(), value}
}

// EmptyError is the refusal of an empty value.
func (f *Flag) EmptyError() *UsageError {
	return Usage("%s is empty", f).WithHint("%s", strings.TrimSpace("Is a shell variable unset? "+f.EmptyHint))
}

// Action is what the parser knows of an action. Its word is another spelling of its flag.
type Action struct {
	Word string
	Flag *Flag
	// Operand is the flag whose values may follow Word as plain words. It may be Flag itself, or nil.
	Operand *Flag
	// Changes is set if the action can change a group. It then takes only one plain word.
	Changes bool
	// Valueless holds the flags that take an optional value elsewhere, but none with this action.
	Valueless []*Flag
}

// ArityOf returns the arity that a flag has with the action, which may be nil.
func (a *Action) ArityOf(f *Flag) Arity {
	if a != nil && slices.Contains(a.Valueless, f) {
		return NoValue
	}
	return f.Arity
}

// Grammar is all that a command line may hold.
type Grammar struct {
	Actions []*Action
	// Flags holds every flag by its name.
	Flags map[string]*Flag
	// FlagsOnly turns off the action words, "--" and all short flags but -h.
	FlagsOnly bool
	// Java keeps stray words in Line.Strays, where they would otherwise be refused.
	Java bool
}

// ActionNamed returns the action with that word, or nil.
func (g Grammar) ActionNamed(word string) *Action {
	i := slices.IndexFunc(g.Actions, func(a *Action) bool { return a.Word == word })
	if i < 0 || g.FlagsOnly {
		return nil
	}
	return g.Actions[i]
}

// FlagNamed returns the flag that a word such as --group, -group or -g stands for, or nil.
func (g Grammar) FlagNamed(word string) *Flag {
	if !LooksLikeFlag(word) {
		return nil
	}
	name := strings.TrimPrefix(word[1:], "-")
	if len(name) != 1 || g.FlagsOnly && name != "h" {
		return g.Flags[name]
	}
	for _, f := range g.Flags {
		if f.Short == name {
			return f
		}
	}
	return nil
}

// IsPlain reports whether value may follow the action's word as it is. Otherwise it needs its flag.
func (g Grammar) IsPlain(a *Action, value string) bool {
	return value != "" && !hasDash(value) && (!a.Changes || !g.namesOption(value))
}

// namesOption reports whether word is a flag without its dashes, such as dry-run or help.
// The flags of the other actions do not count: a group may well be named history.
func (g Grammar) namesOption(word string) bool {
	f := g.Flags[word]
	return f != nil && (g.actionOf(f) == nil || word == "help")
}

// LooksLikeFlag reports whether the parser reads word as a flag.
func LooksLikeFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

// IsValue reports whether word is sure to be read as the value of the flag before it.
func IsValue(word string) bool { return !hasDash(word) }

// UsageError is a command line that is wrong. Nothing has been sent.
type UsageError struct{ Message, Hint string }

func (e *UsageError) Error() string { return e.Message }

// Usage returns a UsageError without a hint.
func Usage(format string, a ...any) *UsageError {
	return &UsageError{Message: fmt.Sprintf(format, a...)}
}

// WithHint adds what to do next.
func (e *UsageError) WithHint(format string, a ...any) *UsageError {
	e.Hint = fmt.Sprintf(format, a...)
	return e
}
