//go:build linux

package bench

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
)

type growthKey struct{ broker, job string }

// measureGrowth compares the two largest sizes, where start-up hides the least. Each has a cluster
// of its own so that they can take turns: the machine's speed varies by more than is to be found.
func (b *benchmark) measureGrowth(t *testing.T, broker string, large *dataset) {
	own := slices.IndexFunc(b.tools, func(tl tool) bool { return tl.name == toolKgroups })
	if len(b.sizes) < 2 || own < 0 || !b.wants(jobDescribeAll) && !b.wants(jobResetAll) {
		return
	}
	small, few, many := startDataset(t, broker), b.sizes[len(b.sizes)-2], b.sizes[len(b.sizes)-1]
	measure := func(name string, jobOn func(*dataset, testing.TB, int) job) {
		if !b.wants(name) {
			return
		}
		progress("%s %s: growth", broker, name)
		onFew := newTrial(t, b.tools[own], jobOn(small, t, few))
		onMany := newTrial(t, b.tools[own], jobOn(large, t, many))
		var fewRuns, manyRuns series
		for round := 0; round <= *repeatsFlag && cmp.Or(fewRuns.err, manyRuns.err) == nil; round++ {
			fewRuns.record(onFew.timed(b.stopwatch, small.Addrs, *capFlag))
			manyRuns.record(onMany.timed(b.stopwatch, large.Addrs, *capFlag))
		}
		if err := cmp.Or(fewRuns.err, manyRuns.err); isFailure(err) {
			t.Errorf("growth of %s: %v", name, err)
		} else if err != nil {
			b.growth[growthKey{broker, name}] = finding{"capped", undecided}
		} else {
			fewRuns.samples, manyRuns.samples = fewRuns.samples[1:], manyRuns.samples[1:] // the first run is untimed
			f := judgeGrowth(&fewRuns, &manyRuns)
			f.figure = fmt.Sprintf("%s to %s groups: %s", thousands(few), thousands(many), f.figure)
			b.growth[growthKey{broker, name}] = f
		}
	}
	measure(jobDescribeAll, (*dataset).describeAll)
	measure(jobResetAll, (*dataset).resetAll)
}

func judgeGrowth(few, many *series) finding {
	output := float64(many.samples[0].outputBytes) / float64(few.samples[0].outputBytes)
	elapsed, memory := seconds(many)/seconds(few), many.peakMiB()/few.peakMiB()
	return judge(max(elapsed, memory) <= output,
		fmt.Sprintf("output %.1fx, time %.1fx, memory %.1fx", output, elapsed, memory))
}

func TestGrowthVerdicts(t *testing.T) {
	few := &series{samples: []sample{{elapsed: 10, peakKiB: 10, outputBytes: 10}}}
	for many, want := range map[sample]verdict{
		{elapsed: 100, peakKiB: 100, outputBytes: 100}: met,
		{elapsed: 101, peakKiB: 10, outputBytes: 100}:  missed,
		{elapsed: 10, peakKiB: 101, outputBytes: 100}:  missed,
	} {
		if got := judgeGrowth(few, &series{samples: []sample{many}}); got.verdict != want {
			t.Errorf("%+v: %v, want %s", many, got, want)
		}
	}
}
