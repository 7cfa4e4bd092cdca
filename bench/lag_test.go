//go:build linux

package bench

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// row is a line of a tool's lag table.
type row struct {
	place
	standing
}

// lagReader finds the rows in a tool's output. They belong to group unless the output names one.
type lagReader func(stdout, group string) []row

func checkLag(rows []row, want standings) error {
	seen := make(map[place]bool, len(want))
	for _, r := range rows {
		right, exists := want[r.place]
		switch {
		case !exists || seen[r.place]:
			return fmt.Errorf("a row for %v is repeated or belongs to no commit", r.place)
		case r.standing != right:
			return fmt.Errorf("%v is shown as %+v, and is %+v", r.place, r.standing, right)
		}
		seen[r.place] = true
	}
	if len(seen) != len(want) {
		return fmt.Errorf("%d of %d partitions are shown", len(seen), len(want))
	}
	return nil
}

// readTable reads tables by their titles, of which those for commit and log end vary.
func readTable(commitTitle, endTitle string) lagReader {
	return func(stdout, group string) (rows []row) {
		var titles []string
		for line := range strings.Lines(stdout) {
			cells := strings.Fields(line)
			cell := func(title string) string {
				if i := slices.Index(titles, title); i >= 0 && i < len(cells) {
					return cells[i]
				}
				return ""
			}
			switch {
			case slices.Contains(cells, "LAG"):
				titles = cells
			case len(cells) == 2 && cells[0] == "GROUP":
				group = cells[1]
			default:
				if name := cell("GROUP"); name != "" {
					group = name
				}
				rows = appendRow(rows, group, cell("TOPIC"), cell("PARTITION"), cell(commitTitle), cell(endTitle),
					cell("LAG"))
			}
		}
		return rows
	}
}

var readJavaTable = readTable("CURRENT-OFFSET", "LOG-END-OFFSET")

// readKaf reads rows of four numbers under a line that names their topic.
func readKaf(stdout, group string) (rows []row) {
	offsets, _, _ := strings.Cut(stdout, "Members:")
	var topic string
	for line := range strings.Lines(offsets) {
		switch cells := strings.Fields(line); len(cells) {
		case 1:
			topic = strings.TrimSuffix(cells[0], ":")
		case 4:
			rows = appendRow(rows, group, topic, cells...)
		}
	}
	return rows
}

// appendRow takes partition, commit, end and lag, and passes over a line where one is no number.
func appendRow(rows []row, group, topic string, cells ...string) []row {
	var n [4]int64
	for i := range n {
		var err error
		n[i], err = strconv.ParseInt(cells[i], 10, 64)
		if err != nil {
			return rows
		}
	}
	return append(rows, row{place{group, topic, int32(n[0])}, standing{n[1], n[2], n[3]}})
}

func TestWrongLagIsNoticed(t *testing.T) {
	const titles, first = "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG\n", "g t 0 3 5 2\n"
	want := standings{{"g", "t", 0}: {3, 5, 2}, {"g", "t", 1}: {4, 9, 5}}
	must(t, checkLag(readJavaTable(titles+first+"g t 1 4 9 5\n", ""), want))
	for _, second := range []string{"", first, "g t 1 4 9 6", "g t 1 5 10 5", "g t 1 - 9 -", "other t 1 4 9 5"} {
		if checkLag(readJavaTable(titles+first+second, ""), want) == nil {
			t.Errorf("%q passed as the second row", second)
		}
	}
}
