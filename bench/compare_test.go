//go:build linux

package bench

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// result is how one tool did on one job.
type result struct {
	broker, job, title, tool string
	size                     int
	targets                  []target

	direct, delayed series
	traffic         traffic
	// trafficErr says why the traffic is incomplete or missing.
	trafficErr error
}

// series is a tool's timed runs under one condition.
type series struct {
	samples []sample
	// err says why there are no samples; with errCapped, bound is the run that was ended.
	err   error
	bound sample
}

// notRun is the reason for leaving a measurement out.
type notRun string

func (n notRun) Error() string { return "not run: " + string(n) }

func isFailure(err error) bool {
	_, skipped := errors.AsType[notRun](err)
	return err != nil && !skipped && !errors.Is(err, errCapped)
}

func (s *series) record(got sample, err error) {
	s.samples = append(s.samples, got)
	if err != nil {
		*s = series{err: err, bound: got}
	}
}

// wantsMore reports whether another run fits into allowance. The first three get thrice as much.
func (s *series) wantsMore(allowance time.Duration) bool {
	runs := len(s.samples)
	if s.err != nil || runs >= *repeatsFlag {
		return false
	}
	if runs < 3 {
		allowance *= 3
	}
	return runs == 0 || s.median()*time.Duration(runs+1) <= allowance
}

func (s *series) times() []time.Duration {
	times := make([]time.Duration, len(s.samples))
	for i, got := range s.samples {
		times[i] = got.elapsed
	}
	return times
}

// median is a lower bound if the series was capped, and zero if it has no runs.
func (s *series) median() time.Duration {
	if errors.Is(s.err, errCapped) {
		return s.bound.elapsed
	}
	return median(s.times())
}

func (s *series) peakMiB() float64 {
	var peak int64
	if errors.Is(s.err, errCapped) {
		peak = s.bound.peakKiB
	}
	for _, got := range s.samples {
		peak = max(peak, got.peakKiB)
	}
	return float64(peak) / 1024
}

func median(times []time.Duration) time.Duration {
	if len(times) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

type contender struct {
	*trial
	*result
}

// compare measures every tool that can do the job. c is nil for a job without a cluster.
func (b *benchmark) compare(t *testing.T, broker string, c *kafkatest.Cluster, j job) {
	addrs := []string{""}
	if c != nil {
		addrs = c.Addrs
	}
	var contenders []contender
	for _, tl := range b.tools {
		if tl.commands[j.command] == "" || tl.name == toolJava && broker == fakeBroker {
			continue
		}
		progress("%s %s: checking and counting %s", broker, j.title, tl.name)
		r := &result{broker: broker, job: j.name, title: j.title, size: j.size, tool: tl.name, targets: j.targets}
		k := contender{newTrial(t, tl, j), r}
		contenders = append(contenders, k)
		if j.once {
			k.direct.record(k.timed(b.stopwatch, addrs, kafkatest.Patience))
			k.trafficErr = notRun("it runs once")
			continue
		}
		b.qualify(k, addrs)
		if c != nil {
			b.count(k, c)
		}
	}

	progress("%s %s: timing", broker, j.title)
	isCostJob := slices.Contains(costJobs, j.name)
	if !j.once {
		b.takeTurns(contenders, addrs, *capFlag/5, func(r *result) *series { return &r.direct })
	}
	if isCostJob {
		for _, k := range contenders {
			k.delayed.err = notRun("a cost job")
		}
	} else if c != nil && *delayFlag > 0 {
		b.timeDelayed(contenders, c.Proxy(t, *delayFlag).Addrs)
	}
	for _, k := range contenders {
		b.results = append(b.results, k.result)
		for _, err := range []error{k.direct.err, k.trafficErr, k.delayed.err} {
			if k.result.tool == toolKgroups && isFailure(err) {
				t.Errorf("%s: %v", j.title, err)
			}
		}
	}
	if *profileFlag != "" && (j.size > 0 || isCostJob && j.exitCode == 0) {
		b.profile(t, broker, addrs, j)
	}
}

// qualify has the tool show, in an untimed run, that it gets the job right.
func (b *benchmark) qualify(k contender, addrs []string) {
	smaller := b.smaller(k.result)
	switch {
	case smaller != nil && smaller.direct.err != nil:
		k.direct.err = notRun("failed or was capped on fewer groups")
	case k.size > 0 && k.result.tool != toolKgroups && time.Since(b.began) > *budgetFlag:
		k.direct.err = notRun("the benchmark's time was used up")
	default:
		if got, err := k.timed(b.stopwatch, addrs, *capFlag); err != nil {
			k.direct.record(got, err)
		}
	}
}

func (b *benchmark) count(k contender, c *kafkatest.Cluster) {
	smaller := b.smaller(k.result)
	switch {
	case k.direct.err != nil:
		k.trafficErr = notRun("no result without delay")
	case smaller != nil && smaller.trafficErr != nil:
		k.trafficErr = notRun("capped on fewer groups")
	case k.result.tool == toolKadmLoop:
		k.trafficErr = notRun("it takes a trip for each group")
	default:
		k.traffic, k.trafficErr = k.counted(newLockstep(k.t, c, k.trial.job.observe), *capFlag)
	}
}

func (b *benchmark) timeDelayed(contenders []contender, addrs []string) {
	for _, k := range contenders {
		smaller := b.smaller(k.result)
		switch {
		case k.direct.err != nil:
			k.delayed.err = notRun("no result without delay")
		case time.Duration(k.traffic.trips)*2**delayFlag >= *capFlag:
			k.delayed.err = notRun(fmt.Sprintf("its trips alone pass the cap of %s", *capFlag))
		case smaller != nil && smaller.delayed.err != nil:
			k.delayed.err = notRun("capped on fewer groups")
		}
	}
	b.takeTurns(contenders, addrs, *capFlag/15, func(r *result) *series { return &r.delayed })
}

// takeTurns runs the tools in rounds, so that a slow spell of the machine falls on all.
func (b *benchmark) takeTurns(
	contenders []contender, addrs []string, allowance time.Duration, pick func(*result) *series,
) {
	for range *repeatsFlag {
		for _, k := range contenders {
			if s := pick(k.result); s.wantsMore(allowance) {
				s.record(k.timed(b.stopwatch, addrs, *capFlag))
			}
		}
	}
}

// smaller returns the same tool's result on the next smaller number of groups, or nil.
func (b *benchmark) smaller(r *result) *result {
	if i := slices.Index(b.sizes, r.size); i > 0 {
		return b.find(r.broker, r.job, b.sizes[i-1], r.tool)
	}
	return nil
}

func (b *benchmark) find(broker, job string, size int, tool string) *result {
	for _, r := range b.results {
		if r.broker == broker && r.job == job && r.size == size && r.tool == tool {
			return r
		}
	}
	return nil
}
