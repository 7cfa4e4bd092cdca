package kgroups

import "fmt"

// WatchEvent is a change in a group between two samples of a watch.
type WatchEvent struct {
	Group string
	Kind  WatchEventKind
	// Detail is the member's name, or the old and the new state as in "Stable -> Empty".
	Detail string
}

// WatchEventKind says what changed.
type WatchEventKind string

// The kinds of event.
const (
	WatchEventState  WatchEventKind = "state"
	WatchEventLeft   WatchEventKind = "left"
	WatchEventJoined WatchEventKind = "joined"
)

// eventsBetween compares each group that both snapshots could read.
func eventsBetween(earlier, later Snapshot) (events []WatchEvent) {
	for i := range later.Groups {
		now, before := &later.Groups[i], earlier.Group(later.Groups[i].Name)
		if now.Err != nil || before == nil || before.Err != nil {
			continue
		}
		if before.State != now.State {
			detail := fmt.Sprintf("%s -> %s", before.State, now.State)
			events = append(events, WatchEvent{Group: now.Name, Kind: WatchEventState, Detail: detail})
		}
		onlyIn := func(one, other *Group, kind WatchEventKind) {
			for _, m := range one.Members {
				if other.Member(m.ID) == nil {
					events = append(events, WatchEvent{Group: now.Name, Kind: kind, Detail: m.Name()})
				}
			}
		}
		onlyIn(before, now, WatchEventLeft)
		onlyIn(now, before, WatchEventJoined)
	}
	return events
}
