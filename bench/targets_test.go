//go:build linux

package bench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"
)

// The most trips that kgroups may take.
var tripTargets = map[string]int{jobDescribeAll: 8, jobDescribeOne: 9, jobRemove: 7, jobResetOne: 11}

type verdict string

const (
	met         verdict = "met"
	missed      verdict = "**missed**"
	undecided   verdict = "undecided"
	notMeasured verdict = "not measured"
)

// finding is the figure that a target is judged by, and the verdict.
type finding struct {
	figure  string
	verdict verdict
}

var noFinding = finding{"", notMeasured}

func judge(holds bool, figure string) finding {
	if holds {
		return finding{figure, met}
	}
	return finding{figure, missed}
}

func (b *benchmark) targetRows() (rows [][]string) {
	add := func(job, target string, f finding) {
		rows = append(rows, []string{job, target, f.figure, string(f.verdict)})
	}
	fake := func(job string, size int, tool string) *result { return b.find(fakeBroker, job, size, tool) }
	trips := func(title, job string, size int) {
		add(title, fmt.Sprintf("%d trips or fewer", tripTargets[job]),
			withinTrips(fake(job, size, toolKgroups), tripTargets[job]))
	}
	faster := func(title, broker, job string, size int, peer string, factor float64) {
		add(title, fmt.Sprintf("%gx as fast as %s", factor, peer),
			ahead(b.find(broker, job, size, toolKgroups), b.find(broker, job, size, peer), seconds, factor))
	}
	againstJava := func(title, job string, size int, factor float64) {
		faster(title+" (real)", realBroker, job, size, toolJava, factor)
		ours, java := b.find(realBroker, job, size, toolKgroups), b.find(realBroker, job, size, toolJava)
		add(title+" (real)", "5x less memory than java", ahead(ours, java, (*series).peakMiB, 5))
	}

	const thousand, tenThousand = "Describe all, 1,000 groups", "Describe all, 10,000 groups"
	trips(thousand, jobDescribeAll, 1000)
	faster(thousand, fakeBroker, jobDescribeAll, 1000, toolKadm, 2)
	add(thousand, "aim: 3x as fast as "+toolKadm,
		ahead(fake(jobDescribeAll, 1000, toolKgroups), fake(jobDescribeAll, 1000, toolKadm), seconds, 3))
	faster(thousand, fakeBroker, jobDescribeAll, 1000, toolRpk, 10)
	faster(tenThousand, fakeBroker, jobDescribeAll, 10000, toolKadm, 2)
	add(tenThousand, "under 100 MiB", underMiB(fake(jobDescribeAll, 10000, toolKgroups), 100))
	trips("Describe one group", jobDescribeOne, 0)
	trips("Remove a member", jobRemove, 0)
	trips("Reset one group, with its backup", jobResetOne, 0)
	add("`--help`", "no slower than the fastest peer", b.helpAgainstFastestPeer())
	againstJava("Describe one group", jobDescribeOne, 0, 50)
	againstJava("Reset one group", jobResetOne, 0, 50)
	againstJava(thousand, jobDescribeAll, 1000, 20)
	for _, broker := range allBrokers {
		add("Describe all ("+broker+")", "time and memory grow no faster than the output",
			cmp.Or(b.growth[growthKey{broker, jobDescribeAll}], noFinding))
		add("Reset all ("+broker+")", "time and memory grow no faster than the output",
			cmp.Or(b.growth[growthKey{broker, jobResetAll}], noFinding))
		add("Describe by `--group-regex` ("+broker+")", "at most twice the time of a listing",
			b.filterAgainstListing(broker))
	}
	return append(rows, b.costRows()...)
}

func (b *benchmark) filterAgainstListing(broker string) finding {
	size := slices.Max(b.sizes)
	filter, list := b.find(broker, jobFilter, size, toolKgroups), b.find(broker, jobList, size, toolKgroups)
	if filter == nil || list == nil || filter.direct.err != nil || list.direct.err != nil {
		return noFinding
	}
	ratio := seconds(&filter.direct) / seconds(&list.direct)
	return judge(ratio <= 2, fmt.Sprintf("%.2fx", ratio))
}

func seconds(s *series) float64 { return s.median().Seconds() }

func withinTrips(r *result, most int) finding {
	if r == nil || r.trafficErr != nil {
		return noFinding
	}
	return judge(r.traffic.trips <= most, fmt.Sprint(r.traffic.trips))
}

func underMiB(r *result, limit float64) finding {
	if r == nil || r.direct.err != nil {
		return noFinding
	}
	return judge(r.direct.peakMiB() < limit, fmt.Sprintf("%.1f MiB", r.direct.peakMiB()))
}

// ahead judges whether the peer's cost is factor times ours. A capped peer's cost is a lower bound.
func ahead(ours, peer *result, cost func(*series) float64, factor float64) finding {
	if ours == nil || peer == nil || ours.direct.err != nil || cost(&peer.direct) == 0 {
		return noFinding
	}
	ratio := cost(&peer.direct) / cost(&ours.direct)
	f := judge(ratio >= factor, fmt.Sprintf("%.2fx", ratio))
	if errors.Is(peer.direct.err, errCapped) {
		f.figure = "over " + f.figure + " (capped)"
		if f.verdict == missed {
			f.verdict = undecided
		}
	}
	return f
}

func (b *benchmark) helpAgainstFastestPeer() finding {
	var fastest *result
	for _, peer := range peers {
		r := b.find("", jobHelp, 0, peer.name)
		if r != nil && r.direct.err == nil && (fastest == nil || r.direct.median() < fastest.direct.median()) {
			fastest = r
		}
	}
	f := ahead(b.find("", jobHelp, 0, toolKgroups), fastest, seconds, 1)
	if f != noFinding {
		f.figure += " as fast as " + fastest.tool
	}
	return f
}

func TestVerdicts(t *testing.T) {
	took := func(elapsed time.Duration, err error) *result {
		r := &result{}
		r.direct.record(sample{elapsed: elapsed}, err)
		return r
	}
	for _, c := range []struct {
		peer *result
		want verdict
	}{
		{took(2*time.Second, nil), met},
		{took(1999*time.Millisecond, nil), missed},
		{took(3*time.Second, errCapped), met},
		{took(time.Second, errCapped), undecided},
		{took(3*time.Second, errors.New("wrong result")), notMeasured},
		{nil, notMeasured},
	} {
		if got := ahead(took(time.Second, nil), c.peer, seconds, 2); got.verdict != c.want {
			t.Errorf("against %+v: %v, want %s", c.peer, got, c.want)
		}
	}
}
