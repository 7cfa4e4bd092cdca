package render

import (
	"slices"
	"strings"
	"testing"
)

func TestAVeryLongCellPadsNoOtherRow(t *testing.T) {
	for _, newTable := range []func() *table{
		func() *table { return ownTable("GROUP", "LAG") },
		func() *table { return javaTable(fitted("GROUP", 15), fixed("LAG", 0)) },
	} {
		with, without, long := newTable(), newTable(), strings.Repeat("g", 16_000)
		with.add("billing", "1", long, "2")
		without.add("billing", "1")
		got := with.lines()
		if !slices.Equal(got[:2], without.lines()) || !slices.Equal(strings.Fields(got[2]), []string{long, "2"}) {
			t.Errorf("got %.80q", got)
		}
	}
}

func TestColumnsFitLongTopicsAndAssignments(t *testing.T) {
	topic, assignment := strings.Repeat("t", 249), "orders:"+strings.Repeat("100,", 500)
	table := javaTable(fitted("TOPIC", 15), fittedList("ASSIGNMENT", 20), fixed("N", 0))
	table.add(topic, assignment, "1", "t", "-", "2")
	for _, line := range table.lines() {
		if want := len(topic + " " + assignment + " 1"); len(line) != want {
			t.Errorf("a line has %d bytes, want %d", len(line), want)
		}
	}
}
