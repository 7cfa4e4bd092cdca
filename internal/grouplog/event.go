package grouplog

import (
	"time"

	"github.com/kgroups/kgroups/group"
)

// Event is what one record says. It is one of the types in this file, and shares no memory with the record.
type Event interface{ event() }

// OffsetCommitted is a commit. In a transaction it waits for its producer's TransactionEnded.
type OffsetCommitted struct {
	group.TopicPartition
	Offset   int64
	Metadata string
	// TopicID is zero unless the record names it, as from Kafka 4.1 on.
	TopicID       [16]byte
	Transactional bool
	ProducerID    int64
}

// OffsetDeleted is the deletion or expiry of a partition's commit.
type OffsetDeleted struct{ group.TopicPartition }

// TransactionEnded is a producer's marker. It names no group.
type TransactionEnded struct {
	ProducerID int64
	Committed  bool
}

// ClassicGroup is the whole state of a classic group.
type ClassicGroup struct {
	Generation int32
	Members    []ClassicMember
}

// ClassicMember is a member of a ClassicGroup.
type ClassicMember struct {
	Member
	// Assignment is in the encoding of the group's protocol.
	Assignment []byte
}

// ClassicGroupDeleted is a classic group's end, or its conversion to another kind.
type ClassicGroupDeleted struct{}

// Member says who a member is. As an Event, it is one of a KIP-848 or streams group.
type Member struct {
	ID, InstanceID, ClientID, Host string
	// SessionTimeout is zero unless the member speaks the classic protocol.
	SessionTimeout time.Duration
}

// MemberAssigned is a new epoch or assignment for a member of a KIP-848 or streams group.
type MemberAssigned struct {
	ID                   string
	Epoch, PreviousEpoch int32
}

// MemberDeleted is the end of a member of a KIP-848 or streams group. It comes once for each of the member's keys.
type MemberDeleted struct{ ID string }

func (OffsetCommitted) event()     {}
func (OffsetDeleted) event()       {}
func (TransactionEnded) event()    {}
func (ClassicGroup) event()        {}
func (ClassicGroupDeleted) event() {}
func (Member) event()              {}
func (MemberAssigned) event()      {}
func (MemberDeleted) event()       {}
