package group

import (
	"testing"
	"time"
)

func TestAMeterForgetsAndStartsAnewAtAReset(t *testing.T) {
	var m RateMeter
	add := func(second, commit int64) {
		end := OffsetAt(100_000 + 10*second)
		m.Add(time.Unix(second, 0), Partition{Commit: OffsetAt(commit), Log: &Log{End: end}})
	}
	for second := range int64(1001) {
		add(second, 20*second)
	}
	rate, _ := m.Rate()
	wait, ever := rate.CatchUp()
	if rate != (RecordRate{10, 20, 90_000}) || wait != 150*time.Minute || !ever || len(m.readings) > mostReadings {
		t.Errorf("%+v and %s from %d readings", rate, wait, len(m.readings))
	}
	add(1001, 0)
	if rate, known := m.Rate(); known {
		t.Errorf("a rewind is no rate: %+v", rate)
	}
}
