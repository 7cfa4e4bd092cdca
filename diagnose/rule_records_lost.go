package diagnose

import "fmt"

// RecordsLost is a commit below the start of its log.
const RecordsLost FindingKind = "records-lost"

func findRecordsLost(f *facts) (r result) {
	below := f.partitionsWhere(func(p partitionState) bool { return p.belowStart })
	var gone int64
	for _, p := range below {
		gone += p.Log.Start.At - p.FinishedTo()
	}
	r.reportPartitions(below,
		fmt.Sprintf("%d offsets were deleted unread; the commit lies below the log's start", gone))
	return r
}
