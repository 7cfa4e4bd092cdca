package render

import (
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups"
)

// trendLength bounds what a watch remembers.
const trendLength = 30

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
		catchUp = Span(wait)
	}
	return []string{perSecond(rate.Produced), perSecond(rate.Consumed), catchUp}
}

func perSecond(records float64) string {
	if records > 0 && records < 10 {
		return fmt.Sprintf("%.1f", records)
	}
	return fmt.Sprintf("%.0f", records)
}

func (t *trend) sparkline(width int) string {
	if t == nil || len(t.lags) == 0 {
		return missing
	}
	rate, _ := t.rate()
	return sparkline(t.lags[max(0, len(t.lags)-width):], rate.OrdinaryLag())
}
