package kgroups

import "regexp/syntax"

// ValidateRegex checks a pattern for a KIP-848 subscription, which brokers read
// in RE2 syntax. Its error is a [*syntax.Error].
func ValidateRegex(pattern string) error {
	_, err := syntax.Parse(pattern, syntax.Perl)
	return err
}
