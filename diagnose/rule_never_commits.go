package diagnose

import "time"

// NeverCommits is a group with members and records, and no commit at all.
const NeverCommits FindingKind = "never-commits"

func findNeverCommits(f *facts) (r result) {
	if !f.progressIsJudged() || f.hasCommits {
		return r
	}
	var allowed time.Duration
	switch {
	case f.streams:
		allowed = allowance(streamsCommitInterval, f.streams)
	case !f.windowExplicit:
		allowed = unknownIntervalWait
	}
	owned := f.partitionsWhere(func(p partitionState) bool { return p.holdsRecords() && p.steadyOwner != "" })
	switch {
	case len(owned) == 0:
	case f.windowFull && f.observed() >= allowed:
		r.reportPartitions(owned, "there are records and members, but no commit; "+
			"the group is stalled, has had nothing to read, or keeps its offsets outside Kafka")
	default:
		r.doubt(doubt{
			partitions:   owned,
			decidedAfter: allowed,
			evidence:     "there are records and members, but no commit yet",
		})
	}
	return r
}
