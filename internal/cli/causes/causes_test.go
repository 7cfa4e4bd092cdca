package causes

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
)

func TestLeavesSplitsOnlyWhatWasJoined(t *testing.T) {
	sentence := fmt.Errorf("%w\nbecause of %w", io.EOF, io.ErrClosedPipe)
	got := Leaves(errors.Join(errors.Join(io.ErrShortWrite, sentence), io.ErrNoProgress))
	if want := []error{io.ErrShortWrite, sentence, io.ErrNoProgress}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
