package diagnose

// Advice is what to try about a finding.
type Advice struct {
	// If says which findings it is for.
	If Condition
	// When says under which condition, or to what end, Step is the thing to do. It leads up to a command.
	When string
	Step Step
}

// Condition picks among the advice of a rule.
type Condition int

// The conditions.
const (
	Always Condition = iota
	// IfNoMembers holds for a finding that names no member.
	IfNoMembers
	// IfNoPartitions holds for a finding that names no partition.
	IfNoPartitions
	// IfAlive holds for a finding whose member still heartbeats.
	IfAlive
)

func (c Condition) holds(f Finding) bool {
	switch c {
	case IfNoMembers:
		return len(f.Members) == 0
	case IfNoPartitions:
		return len(f.Partitions) == 0
	case IfAlive:
		return f.Alive
	}
	return true
}

// Step is the next thing to do, to the finding's group.
type Step string

// The steps.
const (
	// StepRemoveMembers removes the finding's members.
	StepRemoveMembers Step = "remove-members"
	// StepPeek shows the next records on the finding's partitions.
	StepPeek Step = "peek"
	// StepResetToEarliest resets the finding's partitions to the start of their logs. Offer it as a preview.
	StepResetToEarliest Step = "reset-to-earliest"
	// StepDiagnoseLonger diagnoses again, over the finding's Window.
	StepDiagnoseLonger Step = "diagnose-longer"
	// StepWatch follows the group as it changes.
	StepWatch Step = "watch"
	// StepShowMembers lists the members.
	StepShowMembers Step = "show-members"
	// StepShowAssignments lists the members with their partitions.
	StepShowAssignments Step = "show-assignments"
	// StepShowTimeLag lists the partitions with the age of their backlog.
	StepShowTimeLag Step = "show-time-lag"
)

// Advice returns the first advice of the finding's rule whose condition holds.
// For a kind that [Rules] does not list, it advises a look at the partitions.
func (f Finding) Advice() Advice {
	if i := f.Kind.rank(); i >= 0 {
		for _, advice := range rules[i].Advice {
			if advice.If.holds(f) {
				return advice
			}
		}
	}
	return showTimeLag
}
