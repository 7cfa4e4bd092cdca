package group

import "slices"

// Suspect is a record, or a run of them, that differs from those that a group handled just before its commit.
// It is a hint: nothing in Kafka tells which record a consumer fails on.
type Suspect struct {
	// Offset is the record's. Last is that of the last one in a row that differs in the same way.
	Offset, Last int64
	// Records counts the records from Offset to Last, and MoreAlike the later ones that differ in the same way,
	// as far as the log was searched.
	Records, MoreAlike int
	Reason             SuspectReason
	// Detail completes the sentence "The record ...". It holds no content of any record.
	Detail string
	// GoodBefore counts the records between the commit and Offset that are not aborted, and that decode and are no
	// Skippable suspects. A skip passes over them too.
	GoodBefore int
	// Skippable is set if a reset to Last+1 can help. It cannot if the records are sound and only their
	// compression is new, or if the difference goes on.
	Skippable bool
}

// SuspectReason says how a Suspect differs.
type SuspectReason string

// The reasons, from the most telling to the least.
const (
	// SuspectUndecodable has a key or value that does not fit its schema, or lacks the format of those before it.
	SuspectUndecodable SuspectReason = "undecodable"
	// SuspectSchema has another schema id in its key or value.
	SuspectSchema SuspectReason = "other-schema"
	// SuspectNull has a null value.
	SuspectNull SuspectReason = "null-value"
	// SuspectSize is far larger.
	SuspectSize SuspectReason = "large"
	// SuspectCompression is in a batch with another compression.
	SuspectCompression SuspectReason = "other-compression"
	// SuspectAborted belongs to an aborted transaction, which only a read_uncommitted consumer gets.
	SuspectAborted SuspectReason = "aborted"
)

// SuspectSearch is what a search from one commit on has found.
type SuspectSearch struct {
	// Suspects is in order of offset, and has the first run of each difference.
	Suspects []Suspect
	// Searched counts the records that were looked at from the commit on, and Compared those before it.
	Searched, Compared int
	// Err says why the log could not be read. There are no suspects then.
	Err error
}

// ToSkip returns the first suspect that a skip can help with, or nil.
func (s SuspectSearch) ToSkip() *Suspect {
	if i := slices.IndexFunc(s.Suspects, func(s Suspect) bool { return s.Skippable }); i >= 0 {
		return &s.Suspects[i]
	}
	return nil
}

// KeySample tells how the keys of a partition's newest records are spread.
type KeySample struct {
	// Records counts the records of the sample, and NullKeys those of them without a key.
	Records, NullKeys int
	// Commonest is the commonest key, cut to 256 bytes, or nil if all are null. Count is how many records have it.
	Commonest []byte
	Count     int
	// Err says why the log could not be read.
	Err error
}

// Share returns the part of the sample that has the commonest key, from 0 to 1.
func (s KeySample) Share() float64 { return float64(s.Count) / float64(max(s.Records, 1)) }
