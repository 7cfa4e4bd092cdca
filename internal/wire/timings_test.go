package wire

import (
	"context"
	"errors"
	"io"
	"os"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

var errNeedsTime = errors.New("needs more time")

// anHourIn returns a router that started an hour ago, so that no wait of a test is long by its measure.
func anHourIn(t *testing.T) *Router {
	r := NewRouter(t.Context(), nil, ErrorBuilders{
		Broker:   func(_ string, err error) error { return err },
		Deadline: func(int, int, time.Duration) error { return errNeedsTime },
	})
	r.timings.started = time.Now().Add(-time.Hour)
	t.Cleanup(r.Close)
	return r
}

// step has broker 0 end its tries in the faults, and then in none.
func step(ctx context.Context, r *Router, faults ...error) error {
	s := scatter[string]{router: r, batch: 1,
		locate: func(_ context.Context, keys []string, _ bool) (map[int32][]string, map[string]error) {
			return map[int32][]string{0: keys}, nil
		},
		send: func(_ context.Context, _ int32, keys []string) (errs map[string]error) {
			if len(faults) > 0 {
				errs, faults = FailAll(keys, faults[0]), faults[1:]
			}
			return errs
		}}
	return s.run(ctx, []string{"g"})["g"]
}

func endedAgo(t *testing.T, ago time.Duration) context.Context {
	ctx, cancel := context.WithDeadline(t.Context(), time.Now().Add(-ago))
	t.Cleanup(cancel)
	return ctx
}

func TestALastStepThatIsCutShortIsJudgedByTheStepsBefore(t *testing.T) {
	silent := brokerFailure{context.DeadlineExceeded}
	for name, test := range map[string]struct {
		before  []error
		excused bool
	}{
		"answered":               {nil, true},
		"refused":                {[]error{kerr.GroupIDNotFound}, true},
		"hung up, then answered": {[]error{brokerFailure{io.EOF}}, true},
		"hung up, then refused":  {[]error{brokerFailure{io.EOF}, kerr.GroupIDNotFound}, true},
		"hung up for good":       {[]error{brokerFailure{io.EOF}, brokerFailure{os.ErrInvalid}}, false},
	} {
		t.Run(name, func(t *testing.T) {
			r, ended := anHourIn(t), endedAgo(t, 0)
			_ = step(t.Context(), r, test.before...)
			if err := r.LookUp(ended, func() error { return silent }); errors.Is(err, errNeedsTime) != test.excused {
				t.Errorf("a look-up: %v", err)
			}
			if err := step(ended, r, silent); errors.Is(err, errNeedsTime) != test.excused {
				t.Errorf("a scatter: %v", err)
			}
		})
	}
}

func TestALookUpThatWasBeingRetriedKeepsItsFault(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	tries := 0
	err := anHourIn(t).LookUp(ctx, func() error {
		tries++
		if tries == 1 {
			return brokerFailure{io.EOF}
		}
		<-ctx.Done()
		return brokerFailure{ctx.Err()}
	})
	if !errors.Is(err, io.EOF) {
		t.Error(err)
	}
}

func TestSilenceCountsUpToTheDeadline(t *testing.T) {
	ended := endedAgo(t, 30*time.Minute)
	deadline, _ := ended.Deadline()
	for silence, want := range map[time.Duration]bool{time.Minute: true, 20 * time.Minute: false} {
		if got := anHourIn(t).timings.wasResponsive(ended, 0, deadline.Add(-silence)); got != want {
			t.Errorf("after %s of silence: under way is %v", silence, got)
		}
	}
}
