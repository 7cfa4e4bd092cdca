package kgroups

import "fmt"

// Event is a change in a group between two samples of a watch.
type Event struct {
	Group string
	Kind  EventKind
	// Detail is the member's name, or the old and the new state as in "Stable -> Empty".
	Detail string
}

// EventKind says what changed.
type EventKind string

// The kinds of event.
const (
	EventState  EventKind = "state"
	EventLeft   EventKind = "left"
	EventJoined EventKind = "joined"
)

// eventsBetween compares each group that both snapshots could read.
func eventsBetween(earlier, later Snapshot) (events []Event) {
	for i := range later.Groups {
		now, before := &later.Groups[i], earlier.group(later.Groups[i].Name)
		if now.Err != nil || before == nil || before.Err != nil {
			continue
		}
		if before.State != now.State {
			events = append(events, Event{now.Name, EventState, fmt.Sprintf("%s -> %s", before.State, now.State)})
		}
		onlyIn := func(one, other *Group, kind EventKind) {
			for _, m := range one.Members {
				if other.member(m.ID) == nil {
					events = append(events, Event{now.Name, kind, m.Name()})
				}
			}
		}
		onlyIn(before, now, EventLeft)
		onlyIn(now, before, EventJoined)
	}
	return events
}
