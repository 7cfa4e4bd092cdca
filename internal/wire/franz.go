package wire

import "strings"

// franz-go exports no value for these errors, so they are known by their wording.
// franz_test.go provokes each.

func saysUnsupported(err error) bool {
	return strings.Contains(err.Error(), "broker is too old") || strings.Contains(err.Error(), "request key is unknown")
}

func saysConnectionDied(err error) bool { return strings.Contains(err.Error(), "connection has died") }
