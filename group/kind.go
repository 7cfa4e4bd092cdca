package group

import (
	"strings"
	"time"
)

// Type is the protocol that a group is run by, spelt as Kafka spells it.
type Type string

// The types of group.
const (
	// TypeClassic is a group whose members join and sync: consumers before KIP-848, Connect workers and others.
	TypeClassic Type = "Classic"
	// TypeConsumer is a KIP-848 group. It may have classic members too.
	TypeConsumer Type = "Consumer"
	// TypeShare is a KIP-932 group. Its offset on a partition is where its unfinished records start.
	TypeShare Type = "Share"
	// TypeStreams is a Kafka Streams application on its own protocol, KIP-1071.
	TypeStreams Type = "Streams"
)

// Kind is one or more types of group that are operated alike.
type Kind string

// The kinds of group.
const (
	// KindConsumer is a consumer group of either protocol. A Kafka Streams application on the classic one counts.
	KindConsumer Kind = "consumer"
	KindShare    Kind = "share"
	KindStreams  Kind = "streams"
)

// Kinds returns all kinds of group.
func Kinds() []Kind { return []Kind{KindConsumer, KindShare, KindStreams} }

// Kind returns the kind of the type's groups that read topics.
func (t Type) Kind() Kind { return TraitsOf(t, "").Kind }

// HasEpochs returns the trait Epochs of the type's groups.
func (t Type) HasEpochs() bool { return TraitsOf(t, "").Epochs }

// Type returns the type of the kind's groups. It is empty for KindConsumer, which has two.
func (k Kind) Type() Type {
	switch k {
	case KindShare:
		return TypeShare
	case KindStreams:
		return TypeStreams
	}
	return ""
}

// Traits is how a group differs from those of other types. Code asks for a trait, and not for a type.
type Traits struct {
	// Name is what messages call such a group.
	Name string
	// Kind is empty for the classic groups that read no topics, such as Connect's.
	Kind Kind
	// SharedPartitions is set if several members read a partition at once. The broker then keeps the offsets and
	// works out the lag, deletes offsets by the topic only, and creates the group for any name that it is given.
	SharedPartitions bool
	// ForcedResetHolds is set if members that were removed go on from the offsets that they then find. A share
	// consumer keeps its session with the leader, and an exactly-once Streams application can shut itself down.
	ForcedResetHolds bool
	// Removable is set if members are known to recover from a removal.
	Removable bool
	// Deletable is set if a plain deletion covers the group, as the Java tool's does.
	Deletable bool
	// Epochs is set if members change over one by one, each at an epoch of its own. Otherwise a rebalance stops
	// all of them and hides their subscriptions, and a member that rejoins gets a new id.
	Epochs bool
	// Holdable is set if kgroups can join the group to keep its members waiting.
	Holdable bool
	// InstanceIDs is set if a member can be made to leave by its instance id alone.
	InstanceIDs bool
	// StateStores is set if every such application keeps state beside its offsets.
	StateStores bool
	// ReturnsWithin is the default heartbeat interval with a margin. A removed member that is alive rejoins by then.
	ReturnsWithin time.Duration
}

// TraitsOf returns the traits of a group. One that could not be described counts as a classic consumer group.
// One of a type that is unknown here has none of the traits that allow a change.
func TraitsOf(t Type, protocolType string) Traits {
	const classicReturn, epochReturn = 5 * time.Second, 8 * time.Second
	switch t {
	case TypeConsumer:
		return Traits{Name: "consumer", Kind: KindConsumer, ReturnsWithin: epochReturn,
			ForcedResetHolds: true, Removable: true, Deletable: true, Epochs: true, InstanceIDs: true}
	case TypeShare:
		return Traits{Name: "share", Kind: KindShare, ReturnsWithin: epochReturn,
			SharedPartitions: true, Removable: true, Epochs: true}
	case TypeStreams:
		return Traits{Name: "streams", Kind: KindStreams, ReturnsWithin: epochReturn,
			Removable: true, Epochs: true, StateStores: true}
	case TypeClassic, "":
	default:
		protocolType = strings.ToLower(string(t))
	}
	traits := Traits{ReturnsWithin: classicReturn, ForcedResetHolds: true, Deletable: true, InstanceIDs: true}
	// A group that holds offsets and never had a member has no protocol type.
	if protocolType == "consumer" || protocolType == "" {
		traits.Name, traits.Kind = "consumer", KindConsumer
		traits.Removable, traits.Holdable = true, true
	} else {
		traits.Name = "'" + protocolType + "'"
		traits.Removable = protocolType == "connect"
	}
	return traits
}
