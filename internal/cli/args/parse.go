package args

import (
	"cmp"
	"slices"
	"strings"
)

// Parse reads words by the rules of the Java tool's parser: one dash serves as well as two, a value follows "=" or
// is the next word, and nothing is abbreviated. The first word that belongs to no flag names the action, and the
// others are its operands. Parse goes on after an error, so that the result holds every flag.
func (g Grammar) Parse(words []string) (Line, error) {
	p := &parser{Grammar: g, rest: words, line: Line{values: map[*Flag][]string{}}}
	for len(p.rest) > 0 {
		switch word := p.next(); {
		case p.flagsEnded || !LooksLikeFlag(word):
			p.plain = append(p.plain, Stray{Word: word, After: p.previous, literal: p.flagsEnded})
			p.previous = nil
		case word == "--" && !g.FlagsOnly:
			p.flagsEnded = true
		default:
			p.readFlag(word)
		}
	}
	wordsErr := p.readPlainWords()
	if p.err != nil {
		return p.line, p.err
	}
	return p.line, wordsErr
}

type parser struct {
	Grammar
	rest []string
	line Line
	// plain holds the words that are neither a flag nor its value.
	plain []Stray
	// previous is the flag before the next word.
	previous *Flag
	// flagsEnded is set after "--".
	flagsEnded bool
	// err is the first mistake in a flag.
	err *UsageError
}

func (p *parser) next() string {
	word := p.rest[0]
	p.rest = p.rest[1:]
	return word
}

// action returns the action whose word has been read, or nil.
func (p *parser) action() *Action {
	if len(p.plain) == 0 {
		return nil
	}
	return p.ActionNamed(p.plain[0].Word)
}

func (p *parser) readFlag(word string) {
	name, value, hasValue := strings.Cut(word, "=")
	f := p.FlagNamed(name)
	p.previous = f
	if f == nil {
		name = strings.TrimPrefix(name[1:], "-")
		p.err = cmp.Or(p.err, Usage("unknown flag --%s", name).WithHint("%s", p.flagHint(name)))
		return
	}
	if !hasValue && len(p.rest) > 0 && p.takesNext(f, name == "-"+f.Short) {
		value, hasValue = p.next(), true
	}
	err := p.add(f, value, hasValue)
	if err != nil && !hasValue && len(p.rest) > 0 {
		err = err.WithHint("%s", p.valueHint(f, p.rest[0]))
	}
	p.err = cmp.Or(p.err, err)
}

// takesNext never takes a flag for a value, even a mistyped one: behind an unset
// shell variable, that could swallow --dry-run. One dash may start a value, as in -5 and -PT1H.
func (p *parser) takesNext(f *Flag, typedShort bool) bool {
	next := p.rest[0]
	switch arity := p.action().ArityOf(f); {
	case arity == NoValue:
		return false
	case arity == OptionalValue && len(p.plain) == 0 && p.actionOf(f) == nil && p.ActionNamed(next) != nil:
		return false // as in "--state list"
	case next == "-" || !hasDash(next):
		return true
	case arity == OptionalValue || next == "-h":
		return false
	}
	// Scripts that are older than the short flags may have -g as a value. They have no word and no short flag.
	if name, _, _ := strings.Cut(next, "="); p.FlagNamed(name) != nil && (typedShort || p.action() != nil) {
		return false
	}
	rest, plainDash := strings.CutPrefix(next, "-")
	return plainDash && !hasDash(rest) && len(p.nearestFlags(next)) == 0
}

// actionOf returns the action that f chooses, or nil.
func (g Grammar) actionOf(f *Flag) *Action {
	if i := slices.IndexFunc(g.Actions, func(a *Action) bool { return a.Flag == f }); i >= 0 {
		return g.Actions[i]
	}
	return nil
}

func (p *parser) add(f *Flag, value string, hasValue bool) *UsageError {
	repeated := len(p.line.values[f]) > 0
	p.line.note(f)
	switch {
	case !hasValue && (f.Arity == OneValue || f.Arity == ManyValues):
		return Usage("%s needs a value: %s %s", f, f, f.Value)
	case !hasValue:
		return nil
	case f.Arity == NoValue:
		return Usage("%s takes no value", f).WithHint("%s", f.MisuseHint)
	case repeated && f.Arity != ManyValues:
		return Usage("%s is given more than once", f)
	}
	p.line.values[f] = append(p.line.values[f], value)
	if value == "" && !f.MayBeEmpty && (!p.Java || !f.JavaTakesEmpty) {
		return f.EmptyError()
	}
	return nil
}
