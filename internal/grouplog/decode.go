package grouplog

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/logs"
)

// The types of key that are decoded.
const (
	oldCommitKey          = 0
	commitKey             = 1
	classicGroupKey       = 2
	consumerMemberKey     = 5
	consumerAssignmentKey = 8
	streamsMemberKey      = 19
	streamsAssignmentKey  = 22
)

// flexibleVersion is the newest version of commits and classic groups, and their first with compact fields.
const flexibleVersion = 4

var errMalformed = errors.New("it is malformed")

// GroupOf returns the name of a record's group, as a part of its key. It is not ok for a marker.
func GroupOf(r *logs.Record) (name []byte, ok bool) {
	key := kbin.Reader{Src: r.Key}
	key.Int16()
	name = key.Span(int(key.Int16()))
	return name, key.Ok() && !r.Control
}

// Decode returns what a record says, or nil if it is of another type.
func Decode(r *logs.Record) (Event, error) {
	if r.Control {
		if marker, ok := markerOf(r); ok {
			return marker, nil
		}
		return nil, nil
	}
	key := fields{Reader: kbin.Reader{Src: r.Key}}
	keyType := key.Int16()
	key.Span(int(key.Int16())) // the group, which is never null
	value := fields{Reader: kbin.Reader{Src: r.Value}}
	var newest int16
	if keyType <= classicGroupKey {
		newest = flexibleVersion
	}
	if r.Value != nil {
		value.version = value.Int16()
		value.compact = value.version == newest
	}
	var event Event
	switch deleted := r.Value == nil; keyType {
	case oldCommitKey, commitKey:
		tp := group.TopicPartition{Topic: key.text(), Partition: key.Int32()}
		if deleted {
			event = OffsetDeleted{tp}
		} else {
			event = value.commit(tp, r)
		}
	case classicGroupKey:
		if event = (ClassicGroupDeleted{}); !deleted {
			event = value.classicGroup()
		}
	case consumerMemberKey, streamsMemberKey, consumerAssignmentKey, streamsAssignmentKey:
		switch id := key.text(); {
		case deleted:
			event = MemberDeleted{id}
		case keyType == consumerMemberKey, keyType == streamsMemberKey:
			event = value.member(id, keyType)
		default:
			event = MemberAssigned{ID: id, Epoch: value.Int32(), PreviousEpoch: value.Int32()}
		}
	default:
		return nil, nil
	}
	switch {
	case value.version < 0 || value.version > newest:
		return nil, fmt.Errorf("its version, %d, is unknown", value.version)
	case !key.Ok() || !value.Ok():
		return nil, errMalformed
	}
	return event, nil
}

func unreadableAt(offset int64, err error) error {
	return fmt.Errorf("cannot read the group's record at offset %d of %s: %w", offset, OffsetsTopic, err)
}

// markerOf reads a control record. It is not ok unless that ends a transaction.
func markerOf(r *logs.Record) (marker TransactionEnded, ok bool) {
	key := kbin.Reader{Src: r.Key}
	key.Int16()
	verdict := kmsg.ControlRecordKeyType(key.Int16())
	marker = TransactionEnded{ProducerID: r.ProducerID, Committed: verdict == kmsg.ControlRecordKeyTypeCommit}
	return marker, key.Ok() && (marker.Committed || verdict == kmsg.ControlRecordKeyTypeAbort)
}

// fields reads a key or a value, in the plain or the compact encoding.
type fields struct {
	kbin.Reader
	version int16
	compact bool
}

// sized reads a string or bytes, given how to read a plain length. Null is empty.
func (f *fields) sized(plainLength func(*fields) int) []byte {
	if f.compact {
		return f.Span(max(int(f.Uvarint())-1, 0))
	}
	return f.Span(max(plainLength(f), 0))
}

func (f *fields) skipText() []byte { return f.sized(func(f *fields) int { return int(f.Int16()) }) }
func (f *fields) text() string     { return string(f.skipText()) }
func (f *fields) bytes() []byte    { return f.sized(func(f *fields) int { return int(f.Int32()) }) }

func (f *fields) count() int32 {
	if f.compact {
		return f.CompactArrayLen()
	}
	return f.ArrayLen()
}

func (f *fields) millis() time.Duration { return time.Duration(f.Int32()) * time.Millisecond }

// tags reads the tags that end a struct, and returns the one numbered 0.
func (f *fields) tags() (first []byte) {
	if !f.compact {
		return nil
	}
	for n := f.Uvarint(); n > 0 && f.Ok(); n-- {
		if tag, data := f.Uvarint(), f.Span(int(f.Uvarint())); tag == 0 {
			first = data
		}
	}
	return first
}

func (f *fields) commit(tp group.TopicPartition, r *logs.Record) OffsetCommitted {
	c := OffsetCommitted{TopicPartition: tp, Offset: f.Int64(), Transactional: r.Transactional, ProducerID: r.ProducerID}
	if f.version >= 3 {
		f.Int32() // leader epoch
	}
	c.Metadata = f.text()
	f.Int64() // the time, which an old client may have set by its own clock
	copy(c.TopicID[:], f.tags())
	return c
}

func (f *fields) classicGroup() (g ClassicGroup) {
	f.skipText() // protocol type
	g.Generation = f.Int32()
	f.skipText() // protocol
	f.skipText() // leader
	if f.version >= 2 {
		f.Int64() // time of the state
	}
	for n := f.count(); n > 0 && f.Ok(); n-- {
		m := Member{ID: f.text()}
		if f.version >= 3 {
			m.InstanceID = f.text()
		}
		m.ClientID, m.Host = f.text(), f.text()
		if f.version >= 1 {
			f.Int32() // rebalance timeout
		}
		m.SessionTimeout = f.millis()
		f.bytes() // subscription
		g.Members = append(g.Members, ClassicMember{m, bytes.Clone(f.bytes())})
		f.tags()
	}
	return g
}

func (f *fields) member(id string, keyType int16) Member {
	m := Member{ID: id, InstanceID: f.text()}
	f.skipText() // rack
	m.ClientID, m.Host = f.text(), f.text()
	if keyType == streamsMemberKey {
		return m
	}
	for n := f.count(); n > 0 && f.Ok(); n-- {
		f.skipText() // topic
	}
	f.skipText() // regex
	f.Int32()    // rebalance timeout
	f.skipText() // assignor
	// A struct that may be null begins with a byte that says whether it is.
	if classic := (fields{Reader: kbin.Reader{Src: f.tags()}}); classic.Int8() == 1 {
		m.SessionTimeout = classic.millis()
	}
	return m
}
