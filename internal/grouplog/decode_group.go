package grouplog

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/kgroups/kgroups/internal/logs"
)

// GroupType is Kafka's name for the protocol that runs a group.
type GroupType string

const (
	classicType  GroupType = "Classic"
	consumerType GroupType = "Consumer"
	shareType    GroupType = "Share"
	streamsType  GroupType = "Streams"
)

// The types of key that only a replay decodes.
const (
	consumerGroupKey   = 3
	shareMemberKey     = 10
	shareGroupKey      = 11
	shareAssignmentKey = 14
	streamsGroupKey    = 17
)

var groupKeys = map[int16]GroupType{consumerGroupKey: consumerType, shareGroupKey: shareType, streamsGroupKey: streamsType}

// groupEpoch is a new epoch of a group that is not classic. Every join and leave brings one.
type groupEpoch struct {
	groupType GroupType
	epoch     int32
}

// groupDeleted is the end of such a group, or its conversion to a classic one.
type groupDeleted struct{ groupType GroupType }

func (groupEpoch) event()   {}
func (groupDeleted) event() {}

var errUnknownType = errors.New("its type is unknown")

// knownKey reports whether Kafka 4.3 has such a type of key.
func knownKey(keyType int16) bool {
	const last, unused, alsoUnused = 23, 9, 18
	return keyType >= 0 && keyType <= last && keyType != unused && keyType != alsoUnused
}

// decodeAll is Decode with the groups' epochs and the members of share groups. It returns nil for a record that tells nothing more.
func decodeAll(r *logs.Record) (Event, error) {
	if event, err := Decode(r); event != nil || err != nil {
		return event, err
	}
	key, value := fields{Reader: kbin.Reader{Src: r.Key}}, fields{Reader: kbin.Reader{Src: r.Value}, compact: true}
	keyType, deleted := key.Int16(), r.Value == nil
	key.skipText() // the group
	version := value.Int16()
	var event Event
	switch groupType := groupKeys[keyType]; {
	case !knownKey(keyType):
		return nil, errUnknownType
	case groupType != "" && deleted:
		event = groupDeleted{groupType}
	case groupType != "":
		event = groupEpoch{groupType, value.Int32()}
	case keyType != shareMemberKey && keyType != shareAssignmentKey:
		return nil, nil
	case deleted:
		event = MemberDeleted{key.text()}
	case keyType == shareMemberKey:
		value.skipText() // rack
		event = Member{ID: key.text(), ClientID: value.text(), Host: value.text()}
	default:
		event = MemberAssigned{ID: key.text(), Epoch: value.Int32(), PreviousEpoch: value.Int32()}
	}
	switch {
	case version != 0:
		return nil, fmt.Errorf("its version, %d, is unknown", version)
	case !key.Ok() || !deleted && !value.Ok():
		return nil, errMalformed
	}
	return event, nil
}
