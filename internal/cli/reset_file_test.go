package cli

import (
	"context"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/cli/console"
)

// endlessRows repeats a row, and has the deadline pass after 3 MiB.
type endlessRows struct {
	context.Context
	sent    int
	expired chan struct{}
}

func (e *endlessRows) Read(p []byte) (int, error) {
	const row = "other,orders,0,1\n"
	for i := range p {
		p[i], e.sent = row[e.sent%len(row)], e.sent+1
		if e.sent == 7<<19 {
			close(e.expired)
		}
	}
	return len(p), nil
}

func (e *endlessRows) Done() <-chan struct{} { return e.expired }

func (e *endlessRows) Err() error {
	select {
	case <-e.expired:
		return context.DeadlineExceeded
	default:
		return nil
	}
}

func TestTheDeadlineEndsAnEndlessFile(t *testing.T) {
	rows := &endlessRows{Context: t.Context(), expired: make(chan struct{})}
	o := &resetOptions{fromFile: "-", selection: selection{names: []string{"billing"}}}
	_, _, err := o.readOffsetsFile(rows, &output{Console: console.New(Streams{In: rows})})
	if err == nil || !strings.HasPrefix(err.Error(), "stdin: the time ran out after 3 MiB were read") {
		t.Errorf("got %v", err)
	}
}
