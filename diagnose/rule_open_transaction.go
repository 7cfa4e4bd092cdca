package diagnose

// OpenTransaction is lag that waits behind an open transaction.
const OpenTransaction FindingKind = "open-transaction"

func findOpenTransactions(f *facts) (r result) {
	if f.judgedAsShareGroup() {
		r.reportPartitions(f.sharedWith(waitsForATransaction),
			"the lag lies behind an open transaction, which holds up a read_committed share group and no other")
		return r
	}
	r.reportPartitions(f.partitionsWhere(func(p partitionState) bool { return p.behindTransaction }),
		"the lag lies behind an open transaction, which holds up read_committed consumers and no others")
	return r
}
