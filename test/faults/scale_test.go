package faults

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/kgroups/kgroups/internal/kafkatest"
	"github.com/kgroups/kgroups/test/clitest"
)

// allocations returns the bytes that each command takes, with the share of the embedded broker and the proxy.
func allocations(t *testing.T, groups, partitions int, lines []string) []float64 {
	w := plainWorld(t, kfake.SeedTopics(int32(partitions), "wide"))
	var csv strings.Builder
	for i := range groups * partitions {
		fmt.Fprintf(&csv, "g%d,wide,%d,0\n", i/partitions, i%partitions)
	}
	var costs []float64
	for _, line := range lines {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		w.run(t.Context(), &command{args: strings.Fields(line), stdin: csv.String()}, kafkatest.Patience).
			Expect(t, 0, clitest.Stdout(fmt.Sprint("g", groups-1)))
		runtime.ReadMemStats(&after)
		costs = append(costs, float64(after.TotalAlloc-before.TotalAlloc))
	}
	return costs
}

func TestTenTimesTheInputCostsAboutTenTimesAsMuch(t *testing.T) {
	lines := []string{
		"--reset-offsets --from-file - --execute",
		"--describe --all-groups",
		"--describe --all-groups --json",
		"--export-offsets --all-groups",
		"--reset-offsets --all-groups --all-topics --shift-by 1 --execute",
		"--delete --all-groups",
	}
	for name, sizes := range map[string]struct{ groups, partitions, moreGroups, morePartitions int }{
		"groups":     {50, 10, 500, 10},
		"partitions": {2, 300, 2, 3000},
	} {
		t.Run(name, func(t *testing.T) {
			small := allocations(t, sizes.groups, sizes.partitions, lines)
			large := allocations(t, sizes.moreGroups, sizes.morePartitions, lines)
			for i, line := range lines {
				t.Logf("%.1f times: %s", large[i]/small[i], line)
				if large[i] > 15*small[i] {
					t.Errorf("%s took %.0f bytes instead of %.0f", line, large[i], small[i])
				}
			}
		})
	}
}
