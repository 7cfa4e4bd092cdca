//go:build !linux && !darwin && !windows

package backup

import "errors"

// These systems have no such call, so publish goes on to a hard link.
func renameExclusive(_, _ string) error { return errors.ErrUnsupported }
