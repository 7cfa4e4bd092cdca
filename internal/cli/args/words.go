package args

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kgroups/kgroups/internal/each"
)

// Stray is a word that belongs to no flag.
type Stray struct {
	Word string
	// After is the flag before the word, or nil.
	After *Flag
	// literal is set after "--".
	literal bool
}

// readPlainWords turns the action's word into its flag, and the words after that into values of its operand.
func (p *parser) readPlainWords() error {
	if len(p.plain) == 0 {
		return nil
	}
	if p.Java {
		p.line.Strays = p.plain
		return nil
	}
	if s, found := p.restOfSecret(); found {
		return p.StrayError(p.line, s)
	}
	first, operands, a := p.plain[0], p.plain[1:], p.action()
	switch {
	case a == nil:
		return p.unknownWord(first, p.flaggedAction())
	case p.line.Has(a.Flag):
		return Usage("'%s' and %s are the same action: give one", a.Word, a.Flag)
	}

	p.line.action = a
	p.line.note(a.Flag)
	if err := p.checkOperands(a, operands); err != nil {
		return err
	}
	if len(operands) > 0 {
		p.line.operands = each.Map(operands, func(s Stray) string { return s.Word })
		p.line.note(a.Operand)
		p.line.values[a.Operand] = slices.Concat(p.line.operands, p.line.values[a.Operand])
	}
	return nil
}

// restOfSecret finds the words that a space has split off a login in a URL. They must not be taken for groups.
func (p *parser) restOfSecret() (Stray, bool) {
	i := slices.IndexFunc(p.plain, func(s Stray) bool { return s.After != nil && s.After.Secret })
	if i < 0 || strings.Contains(p.line.Value(p.plain[i].After), "@") {
		return Stray{}, false
	}
	return p.plain[i], slices.ContainsFunc(p.plain[i:], func(s Stray) bool { return strings.Contains(s.Word, "@") })
}

// flaggedAction returns the first action that is chosen by its flag, or nil.
func (p *parser) flaggedAction() *Action {
	for _, f := range p.line.order {
		if a := p.actionOf(f); a != nil {
			return a
		}
	}
	return nil
}

func (p *parser) checkOperands(a *Action, operands []Stray) error {
	if len(operands) == 0 {
		if a.Flag.Arity == OneValue {
			return Usage("%s needs a value: kgroups %s %s", a.Word, a.Word, a.Flag.Value)
		}
		return nil
	}
	for i, s := range operands {
		switch {
		case a.Operand == nil:
			return p.StrayError(p.line, s)
		case s.Word == "" && !a.Operand.MayBeEmpty:
			empty := a.Operand.EmptyError()
			empty.Message = fmt.Sprintf("a word after '%s' is empty", a.Word)
			return empty
		case !s.literal && s.Word != "-" && hasDash(s.Word):
			return p.StrayError(p.line, s)
		case i > 0 && a.Operand.Arity != ManyValues:
			return p.surplus(s, fmt.Sprintf("%s takes one %s", a.Word, a.Operand.Value), "")
		case a.Changes && (i > 0 || len(p.line.Values(a.Operand)) > 0):
			// Otherwise "delete billing dry-run" would delete billing, and then look for a group named dry-run.
			rule := fmt.Sprintf("%s takes only one %s as a plain word", a.Word, a.Operand.Name)
			if i == 0 {
				rule += ", and none beside " + a.Operand.String()
			}
			return p.surplus(s, rule, fmt.Sprintf("For several, give each with %s.", a.Operand))
		case a.Changes && p.namesOption(bareName(s.Word)):
			return Usage("'%s' is the name of a flag", s.Word).
				WithHint("%s If it is the %s, write %s=%s", p.flagHint(s.Word), a.Operand.Value, a.Operand, s.Word)
		}
	}
	return nil
}

// surplus refuses a word that the action has no room for.
func (p *parser) surplus(s Stray, rule, hint string) error {
	err := p.StrayError(p.line, s)
	err.Message += ": " + rule
	err.Hint = cmp.Or(err.Hint, hint)
	return err
}

// unknownWord refuses a first plain word that names no action. flagged is the action that a flag chose, or nil.
func (p *parser) unknownWord(s Stray, flagged *Action) error {
	err := p.StrayError(p.line, s)
	switch {
	case p.FlagsOnly || hasDash(s.Word):
	case flagged == nil:
		return Usage("unknown action '%s'", s.Word).WithHint("%s", p.ActionHint(s.Word))
	case err.Hint == "" && flagged.Operand != nil && flagged.Operand.Arity == ManyValues &&
		!p.line.Has(flagged.Operand):
		err.Hint = fmt.Sprintf("Write %s %s, or the word '%s' in place of %s.", flagged.Operand, s.Word, flagged.Word,
			flagged.Flag)
	}
	return err
}
