package wire

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
)

func TestRequestsBehindAStallShareItsCause(t *testing.T) {
	silence := &net.OpError{Op: "read", Err: os.ErrDeadlineExceeded}
	hangUp := &net.OpError{Op: "read", Err: io.EOF}
	answers := []Answer{
		{Err: hangUp, sent: true},
		{Err: silence, sent: true},
		{Err: hangUp, sent: true},
		{Err: hangUp, sent: true},
		{sent: true},
	}
	propagateReadTimeout(answers)
	for i, want := range []error{hangUp, silence, silence, silence, nil} {
		if !errors.Is(answers[i].Err, want) {
			t.Errorf("answer %d: %v, want %v", i, answers[i].Err, want)
		}
	}
}
