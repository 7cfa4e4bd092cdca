package cli

import (
	"errors"
	"regexp/syntax"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
)

func validateRegexAction() *action {
	return &action{flag: flagValidateRegex,
		prepare: func(args arguments) (job, error) {
			return job{runOffline: func(a *app) error { return a.validateRegex(args.value(flagValidateRegex)) }}, nil
		}}
}

func (a *app) validateRegex(pattern string) error {
	err := kgroups.ValidateRegex(pattern)
	a.document = &render.RegexDocument{Regex: pattern, Valid: err == nil}
	if wrong, ok := errors.AsType[*syntax.Error](err); ok && a.text() {
		a.printf("The regular expression `%s` is invalid: %s.", pattern, wrong.Code)
	} else if a.text() {
		a.printf("The regular expression `%s` is valid.", pattern)
	}
	return err
}
