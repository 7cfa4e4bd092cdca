package render

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// PartitionRates remembers the recent past of one group's partitions.
type PartitionRates struct {
	trends map[kgroups.TopicPartition]*trend
}

// Add takes the next reading of the group.
func (r *PartitionRates) Add(at time.Time, g kgroups.Group) {
	trends := make(map[kgroups.TopicPartition]*trend, len(g.Partitions))
	for _, p := range g.Partitions {
		trends[p.TopicPartition] = cmp.Or(r.trends[p.TopicPartition], &trend{})
		trends[p.TopicPartition].add(at, p)
	}
	r.trends = trends
}

// Table returns the group's partitions, those with a problem first, and then the titles and a row for each.
func (r *PartitionRates) Table(
	g kgroups.Group, findings []kgroups.Finding, now time.Time, style Style,
) ([]kgroups.Partition, []string) {
	const titleCommit, titleEnd, titleIn, titleOut, titleOwner = "COMMIT", "END", "IN/s", "OUT/s", "OWNER"
	marks := marksOf(findings)
	partitions := problemsFirst(g, marks)
	t := ownTable("PARTITION", titleVerdict, titleCommit, titleEnd, titleLag, titleAge, titleTrend, titleIn, titleOut,
		titleOwner)
	colours := []string{bold}
	const longestName = 28
	names := make(map[string]string, len(g.Members))
	for _, m := range g.Members {
		names[m.ID] = withoutMiddle(Escape(words.Members(g.Members).Name(m)), longestName)
	}
	for _, p := range partitions {
		mark, trend := marks[trendKey{g.Name, p.TopicPartition}], r.trends[p.TopicPartition]
		expired, _ := p.Expired()
		rates := trend.cells()
		t.add(p.Name(), orMissing(mark), offset(p.Commit), offset(logOf(p).End))
		t.add(markExpired(numberIf(p.Lag()), expired), spanIf(p.TimeLag(now)), trend.sparkline(trendWidth))
		t.add(rates[0], rates[1], ownerNames(p, names))
		colours = append(colours, colourOfMark(mark))
	}
	t.fit(style.Width, titleEnd, titleTrend, titleCommit, titleIn, titleOut)
	return partitions, style.paintEach(colours, t.lines())
}

func ownerNames(p kgroups.Partition, namesByID map[string]string) string {
	if p.Share != nil && len(p.Share.Owners) > 0 {
		return words.Plural(len(p.Share.Owners), "member")
	}
	owners := each.Map(allOwners(p.Owner, p.OtherOwners), func(m *kgroups.Member) string { return namesByID[m.ID] })
	return orMissing(strings.Join(owners, ", "))
}

func colourOfMark(mark string) string {
	if mark == "" {
		return ""
	}
	return red
}

// MemberRows returns the group's members by name, and then the titles and a row for each.
func MemberRows(g kgroups.Group, findings []kgroups.Finding, style Style) ([]kgroups.Member, []string) {
	const titleClient, longestAssignment = "CLIENT-ID", 32
	marks := map[string]string{}
	for _, f := range slices.Backward(findings) {
		for _, m := range f.Members {
			if f.Problem() {
				marks[m.ID] = labelOf(f)
			}
		}
	}
	members := slices.SortedStableFunc(slices.Values(g.Members), func(a, b kgroups.Member) int {
		return cmp.Compare(a.Label(), b.Label())
	})
	t := ownTable("MEMBER", titleVerdict, "HOST", titleClient, "PARTITIONS")
	colours := []string{bold}
	for _, m := range members {
		assignment := Partitions(m.Assignment)
		if style.Width > 0 && len(assignment) > max(longestAssignment, style.Width/3) {
			assignment = words.Plural(len(m.Assignment), "partition")
		}
		t.add(words.Members(g.Members).BesideHost(m), orMissing(marks[m.ID]), orMissing(m.Host), orMissing(m.ClientID),
			assignment)
		colours = append(colours, colourOfMark(marks[m.ID]))
	}
	t.fit(style.Width, titleClient)
	return members, style.paintEach(colours, t.lines())
}
