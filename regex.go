package kgroups

import (
	"regexp/syntax"
	"slices"
)

// ValidateRegex checks a pattern for a KIP-848 subscription, which brokers read
// in RE2 syntax. Its error is a [*syntax.Error].
func ValidateRegex(pattern string) error {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return err
	}
	// Go allows a name to be used twice, and a broker does not.
	names := re.CapNames()
	for i, name := range names {
		if name != "" && slices.Contains(names[:i], name) {
			return &syntax.Error{Code: "duplicate capture group name", Expr: name}
		}
	}
	return nil
}
