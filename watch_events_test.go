package kgroups

import (
	"errors"
	"fmt"
	"testing"
)

func TestEventsBetween(t *testing.T) {
	a, b := Member{ID: "a-1", InstanceID: "a"}, Member{ID: "b"}
	restarted := Member{ID: "a-2", InstanceID: "a"}
	group := func(state GroupState, members ...Member) []Group {
		return []Group{{Name: "g", State: state, Members: members}}
	}
	for name, c := range map[string]struct {
		before, now []Group
		want        string
	}{
		"nothing":     {group(StateStable, a), group(StateStable, a), "[]"},
		"a join":      {group(StateStable, a), group(StateStable, a, b), "[{g joined b}]"},
		"a stop":      {group(StateStable, a), group(StateEmpty), "[{g state Stable -> Empty} {g left a}]"},
		"a restart":   {group(StateStable, a), group(StateStable, restarted), "[{g left a} {g joined a}]"},
		"a new group": {nil, group(StateStable, a), "[]"},
		"an outage":   {group(StateStable, a), []Group{{Name: "g", Err: errors.New("down")}}, "[]"},
	} {
		have := fmt.Sprint(eventsBetween(Snapshot{Groups: c.before}, Snapshot{Groups: c.now}))
		if have != c.want {
			t.Errorf("%s: want %s, have %s", name, c.want, have)
		}
	}
}
