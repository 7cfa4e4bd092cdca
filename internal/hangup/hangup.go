// Package hangup recognises the errors of a pipe or connection whose other end has gone.
package hangup

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"syscall"
)

// Windows has numbers of its own, which syscall's POSIX names do not match.
const (
	errorBrokenPipe syscall.Errno = 109
	errorNoData     syscall.Errno = 232
	wsaConnAborted  syscall.Errno = 10053
	wsaConnReset    syscall.Errno = 10054
)

// Is reports whether err means that the other end has closed.
func Is(err error) bool {
	causes := []error{io.EOF, io.ErrUnexpectedEOF, syscall.EPIPE, syscall.ECONNRESET}
	if runtime.GOOS == "windows" {
		causes = append(causes, errorBrokenPipe, errorNoData, wsaConnAborted, wsaConnReset)
	}
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}
