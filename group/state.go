package group

// State is a group's state, spelt as Kafka spells it.
type State string

// The states of a group.
const (
	StateEmpty               State = "Empty"
	StateStable              State = "Stable"
	StatePreparingRebalance  State = "PreparingRebalance"
	StateCompletingRebalance State = "CompletingRebalance"
	StateAssigning           State = "Assigning"
	StateReconciling         State = "Reconciling"
	// StateNotReady is a streams group whose topics are missing, or do not fit its topology.
	StateNotReady State = "NotReady"
	StateDead     State = "Dead"
)

// Rebalancing reports whether partitions are being handed out anew.
func (s State) Rebalancing() bool {
	return s == StatePreparingRebalance || s == StateCompletingRebalance || s == StateAssigning || s == StateReconciling
}

// Inactive reports whether a group in this state has no members.
func (s State) Inactive() bool { return s == StateEmpty || s == StateDead }
