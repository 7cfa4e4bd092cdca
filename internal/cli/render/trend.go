package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups"
)

// trendLength bounds what a watch remembers.
const trendLength = 60

// trend is the recent past of a partition or a group.
type trend struct {
	meter kgroups.RateMeter
	lags  []int64
}

func (t *trend) add(at time.Time, partitions ...kgroups.Partition) {
	if t.meter.Add(at, partitions...) {
		rate, _ := t.meter.Rate()
		t.lags = append(t.lags, rate.Lag)
		t.lags = slices.Delete(t.lags, 0, max(0, len(t.lags)-trendLength))
	}
}

func (t *trend) rate() (kgroups.RecordRate, bool) {
	if t == nil {
		return kgroups.RecordRate{}, false
	}
	return t.meter.Rate()
}

// cells returns the produce rate, the consume rate and the time to catch up.
func (t *trend) cells() []string {
	rate, known := t.rate()
	if !known {
		return []string{missing, missing, missing}
	}
	catchUp := "never"
	if wait, ever := rate.CatchUp(); ever && wait == 0 {
		catchUp = "keeps up"
	} else if ever {
		catchUp = span(wait)
	}
	return []string{perSecond(rate.Produced), perSecond(rate.Consumed), catchUp}
}

func perSecond(records float64) string {
	if records > 0 && records < 10 {
		return fmt.Sprintf("%.1f", records)
	}
	return fmt.Sprintf("%.0f", records)
}

// sparkline scales from zero, so that a steady lag does not look like a wild one.
func (t *trend) sparkline(width int) string {
	if t == nil || len(t.lags) == 0 {
		return missing
	}
	bars := []rune("▁▂▃▄▅▆▇█")
	rate, _ := t.rate()
	lags := t.lags[max(0, len(t.lags)-width):]
	highest := max(float64(slices.Max(lags)), rate.OrdinaryLag(), 1)
	var b strings.Builder
	for _, lag := range lags {
		b.WriteRune(bars[int(float64(lag)/highest*float64(len(bars)-1))])
	}
	return b.String()
}
