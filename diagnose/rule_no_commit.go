package diagnose

import "slices"

// NoCommit is partitions that hold records and have no commit, in a group that has commits on others.
const NoCommit FindingKind = "no-commit"

func findNoCommit(f *facts) (r result) {
	committed := func(p partitionState) bool { return p.Commit.Valid }
	if f.judgedAsShareGroup() || !slices.ContainsFunc(f.partitions, committed) {
		return r
	}
	r.reportPartitions(
		f.partitionsWhere(func(p partitionState) bool { return !committed(p) && p.holdsRecords() && !p.backlog }),
		"there are records but no commit yet, so progress cannot be judged")
	return r
}
