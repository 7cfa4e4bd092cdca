package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups"
)

// These bound what a watch remembers.
const (
	trendLength = 60
	// rateSpan is long enough to even out the steps of a consumer that commits every few seconds.
	rateSpan = 15 * time.Second
)

// point is a partition, or the sum of a group's, at one moment.
type point struct {
	time        time.Time
	end, commit int64
	lag         int64
	// partitions is how many are added up. Points of different sets do not compare.
	partitions int
}

// trend is the recent past of a partition or a group.
type trend struct {
	lags   []int64
	points []point
}

func (t *trend) add(p point) {
	t.lags = append(t.lags, p.lag)
	t.lags = slices.Delete(t.lags, 0, max(0, len(t.lags)-trendLength))
	if n := len(t.points); n > 0 && (t.points[n-1].partitions != p.partitions || t.points[n-1].commit > p.commit || t.points[n-1].end > p.end) {
		t.points = t.points[:0] // a reset or a new partition is no rate
	}
	t.points = append(t.points, p)
	for len(t.points) > trendLength || len(t.points) > 2 && p.time.Sub(t.points[1].time) >= rateSpan {
		t.points = slices.Delete(t.points, 0, 1)
	}
}

// rates returns records per second.
func (t *trend) rates() (produced, consumed float64, known bool) {
	if t == nil || len(t.points) < 2 {
		return 0, 0, false
	}
	first, last := t.points[0], t.points[len(t.points)-1]
	seconds := last.time.Sub(first.time).Seconds()
	return float64(last.end-first.end) / seconds, float64(last.commit-first.commit) / seconds, seconds > 0
}

// ordinaryLag is what piles up between two commits of a consumer that keeps up.
func (t *trend) ordinaryLag() float64 {
	const defaultCommitInterval = 5 * time.Second
	produced, consumed, _ := t.rates()
	return min(produced, consumed) * defaultCommitInterval.Seconds()
}

// cells returns the produce rate, the consume rate and the time to catch up.
func (t *trend) cells() []string {
	produced, consumed, known := t.rates()
	if !known {
		return []string{missing, missing, missing}
	}
	catchUp := "never"
	if lag := float64(t.lags[len(t.lags)-1]); lag <= t.ordinaryLag() {
		catchUp = "keeps up"
	} else if seconds := lag / (consumed - produced); consumed > produced && seconds < 1e8 {
		catchUp = span(time.Duration(seconds * float64(time.Second)))
	}
	return []string{rate(produced), rate(consumed), catchUp}
}

func rate(perSecond float64) string {
	if perSecond > 0 && perSecond < 10 {
		return fmt.Sprintf("%.1f", perSecond)
	}
	return fmt.Sprintf("%.0f", perSecond)
}

// sparkline scales from zero, so that a steady lag does not look like a wild one.
func (t *trend) sparkline(width int) string {
	if t == nil {
		return missing
	}
	bars := []rune("▁▂▃▄▅▆▇█")
	lags := t.lags[max(0, len(t.lags)-width):]
	highest := max(float64(slices.Max(lags)), t.ordinaryLag(), 1)
	var b strings.Builder
	for _, lag := range lags {
		b.WriteRune(bars[int(float64(max(lag, 0))/highest*float64(len(bars)-1))])
	}
	return b.String()
}

// event is a change between two samples.
type event struct {
	time   time.Time
	group  string
	kind   string
	detail string
}

func changesOf(before, now *kgroups.Group, at time.Time) []event {
	var events []event
	if before.State != now.State {
		events = append(events, event{at, now.Name, "state", fmt.Sprintf("%s -> %s", before.State, now.State)})
	}
	onlyIn := func(kind string, a, b *kgroups.Group) {
		ids := map[string]bool{}
		for _, m := range b.Members {
			ids[m.ID] = true
		}
		for _, m := range a.Members {
			if !ids[m.ID] {
				events = append(events, event{at, now.Name, kind, m.Name()})
			}
		}
	}
	onlyIn("left", before, now)
	onlyIn("joined", now, before)
	return events
}
