package diagnose

import (
	"fmt"
	"time"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// result is what one rule has to say of one group. Its zero value says nothing.
type result struct {
	// findings need no Kind, Group, Type or Abandoned. Those are filled in.
	findings []Finding
	doubts   []doubt
	// needsMoreSamples is set if watching for longer could change the result. A doubt implies it.
	needsMoreSamples bool
	// usesSessionTimeout is set if a finding says more once the group's session timeout is known.
	usesSessionTimeout bool
}

// doubt is something that looks wrong, but has not lasted long enough to tell. It is reported as Undecided.
type doubt struct {
	// member is the zero Member if the doubt is about none.
	member     group.Member
	partitions []group.Partition
	// decidedAfter is how long it would have to last, or zero if nothing tells.
	decidedAfter time.Duration
	evidence     string
}

func (r *result) report(f Finding) { r.findings = append(r.findings, f) }
func (r *result) doubt(d doubt)    { r.doubts = append(r.doubts, d) }

// reportPartitions reports nothing if there are no partitions. It ends the evidence with their names.
func (r *result) reportPartitions(partitions []group.Partition, evidence string) {
	if len(partitions) > 0 {
		r.report(Finding{Partitions: partitions, Evidence: evidence + ": " + namesOf(partitions)})
	}
}

func namesOf(partitions []group.Partition) string {
	return words.Some(each.Map(partitions, group.Partition.Name))
}

func nameAndHost(m group.Member) string { return fmt.Sprintf("%s (host %s)", m.Name(), m.Host) }

func timeOfDay(t time.Time) string { return t.UTC().Format("15:04:05 UTC") }

func totalLag(partitions []group.Partition) (total int64) {
	for _, p := range partitions {
		lag, _ := p.Lag()
		total += max(lag, 0)
	}
	return total
}

// describeLag keeps a partition without a commit from passing for one without lag.
func describeLag(partitions []group.Partition) string {
	switch {
	case each.All(partitions, func(p group.Partition) bool { return p.Commit.Valid }):
		return fmt.Sprint("lag ", totalLag(partitions))
	case each.All(partitions, func(p group.Partition) bool { return !p.Commit.Valid }):
		return "records but no commit"
	}
	return fmt.Sprint("lag over ", totalLag(partitions))
}
