package cli

import (
	"context"
	"errors"
	"regexp/syntax"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/connect"
	"github.com/kgroups/kgroups/internal/cli/render"
)

var (
	flagValidateRegex = &args.Flag{Name: "validate-regex", Arity: args.OneValue, Value: "REGEX", Java: true,
		MayBeEmpty: true,
		Help:       "Check a pattern for a KIP-848 subscription, in RE2 syntax. Needs no broker."}
)

var validateRegexAction = &action{
	Action:   args.Action{Word: "validate-regex", Flag: flagValidateRegex, Operand: flagValidateRegex},
	operands: "REGEX",
	parse:    func(line args.Line) (options, error) { return validateRegexOptions{line.Value(flagValidateRegex)}, nil },
}

type validateRegexOptions struct{ pattern string }

func (validateRegexOptions) needs() needs { return needs{offline: true} }

func (o validateRegexOptions) run(_ context.Context, out *output, _ *connect.Cluster) error {
	err := kgroups.ValidateRegex(o.pattern)
	out.document = &render.RegexDocument{Regex: o.pattern, Valid: err == nil}
	if wrong, ok := errors.AsType[*syntax.Error](err); ok && out.text() {
		out.Printf("The regular expression `%s` is invalid: %s.", o.pattern, wrong.Code)
	} else if out.text() {
		out.Printf("The regular expression `%s` is valid.", o.pattern)
	}
	return err
}
