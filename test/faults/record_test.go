package faults

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// record is a change as --changes shows it.
type record struct {
	ID, Path, Outcome, Undoes string
	Ended                     *string
	Groups                    []struct {
		Group, Deletion string
		Created         bool
		Removed         []memberJSON
		Partitions      []struct {
			Topic, Outcome string
			Partition      int32
			Before, After  *struct{ Offset int64 }
		}
	}
}

func (w *world) changesJSON(named ...string) []record {
	w.t.Helper()
	r := w.run(w.t.Context(), &command{args: append([]string{"--json", "--changes"}, named...)}, kafkatest.Patience)
	var doc struct{ Changes []record }
	if err := json.Unmarshal([]byte(r.Stdout), &doc); err != nil || r.Exit != 0 {
		w.t.Fatalf("the records cannot be read (%v): %s", err, r)
	}
	return doc.Changes
}

// records returns the records in full, newest first.
func (w *world) records() (records []record) {
	w.t.Helper()
	for _, listed := range w.changesJSON() {
		records = append(records, w.changesJSON(listed.ID)...)
	}
	return records
}

func (w *world) recordFolder() string { return filepath.Join(w.stateHome, "kgroups", "changes") }

// claims returns what a record says became of each item, and what it says each was before.
func (r record) claims() (claims map[item]claim, before state) {
	claims, before = map[item]claim{}, state{}
	none := &struct{ Offset int64 }{gone}
	for _, g := range r.Groups {
		if g.Deletion != "" {
			claims[groupItem(existence, g.Group)] = claim{g.Deletion, gone}
		}
		if g.Created {
			before[groupItem(existence, g.Group)] = gone
		}
		for _, m := range g.Removed {
			claims[memberItem(g.Group, cmp.Or(m.MemberID, m.InstanceID, m.Requested))] = claim{m.Outcome, gone}
		}
		for _, p := range g.Partitions {
			i := partitionItem(commit, g.Group, partition{p.Topic, p.Partition})
			claims[i] = (claim{p.Outcome, cmp.Or(p.After, none).Offset})
			if p.Outcome != failed {
				before[i] = cmp.Or(p.Before, none).Offset
			}
		}
	}
	return claims, before
}

// deniedBy returns what a record claims and the broker denies, and what it leaves out.
// changes holds the values that the command gave, and after may differ from those by what members did.
func (r record) deniedBy(before, changes, after state) (lies []string) {
	lie := func(format string, args ...any) { lies = append(lies, fmt.Sprintf("the record "+format, args...)) }
	claims, old := r.claims()
	for i, value := range old {
		if value != before.of(i) {
			lie("has %d for the old %s, which was %d", value, i, before.of(i))
		}
	}
	for i, c := range claims {
		value, changed := changes[i]
		switch {
		case c.outcome == done && after.of(i) != c.value && (i.aspect != existence || value != c.value):
			lie("has the %s as set to %d, and it is %d", i, c.value, after.of(i))
		case (c.outcome == absent || c.outcome == restarted) && after.of(i) != gone:
			lie("has the %s as %s, and it is still there", i, c.outcome)
		case changed && c.outcome != done && c.outcome != unknown:
			lie("has the %s as %s, but the command changed it", i, c.outcome)
		case changed && value != c.value:
			lie("has the %s as perhaps set to %d, and it was set to %d", i, c.value, value)
		}
	}
	for i, value := range changes {
		// A group that an undo deletes is recorded by the loss of its commits.
		_, claimed := claims[i]
		_, created := old[i]
		implied := i.aspect == existence && (value == present && created || value == gone && r.Undoes != "")
		if !claimed && !implied && i.aspect != membership {
			lie("leaves out that the %s was set to %d", i, value)
		}
	}
	return lies
}

// changesTo returns the items that have another value in a later state.
func (s state) changesTo(later state) state {
	changes := state{}
	for _, side := range []state{s, later} {
		for i := range side {
			if s.of(i) != later.of(i) {
				changes[i] = later.of(i)
			}
		}
	}
	return changes
}

func (s state) withoutMembers() state {
	s = maps.Clone(s)
	maps.DeleteFunc(s, func(i item, _ int64) bool { return i.aspect == membership })
	return s
}

// undoLineOf returns the arguments of the printed way back, or nothing.
func undoLineOf(r result) string {
	_, line, _ := strings.Cut(lineWith(r.Stderr, "To undo: "), "To undo: kgroups ")
	return strings.TrimSpace(strings.ReplaceAll(line, "'", ""))
}

// recordIsTrue holds the command's record against the broker, and against the command's own output.
func (tr *trial) recordIsTrue() {
	records := slices.DeleteFunc(tr.records(), func(r record) bool { return r.ID == undoneID })
	switch {
	case len(records) == 0 && len(tr.changes) == 0:
		return
	case len(records) != 1 || len(tr.command.writes) == 0:
		tr.lie("%d records were left for %d changes", len(records), len(tr.changes))
		return
	}
	r := records[0]
	tr.lies = append(tr.lies, r.deniedBy(tr.before, tr.changes, tr.after)...)
	if r.Ended == nil || tr.Exit == 0 && r.Outcome != done {
		tr.lie("exit %d with a record that is %s, and has its end: %t", tr.Exit, r.Outcome, r.Ended != nil)
	}
	claims, _ := r.claims()
	for i, c := range claims {
		if printed, both := tr.claims[i]; both && tr.json && printed.outcome != c.outcome {
			tr.lie("the %s is reported as %s, and recorded as %s", i, printed.outcome, c.outcome)
		}
	}
	for i := range tr.changes {
		if i.aspect == commit && !strings.HasSuffix(undoLineOf(tr.result), " undo "+r.Path+" --execute") {
			tr.lie("the %s was changed, and no line says how to undo that", i)
		}
		if i.aspect == commit && tr.json && tr.backup != r.Path {
			tr.lie("the backup is given as %q", tr.backup)
		}
		if i.aspect == membership && !tr.namesMember(claims, i) {
			tr.lie("the record leaves out the removal of the %s", i)
		}
	}
}

// namesMember allows for an instance, which is listed once, however often it came back.
func (tr *trial) namesMember(claims map[item]claim, i item) bool {
	instance := tr.instances[i.member]
	for other := range claims {
		sameInstance := instance != "" && (other.member == instance || tr.instances[other.member] == instance)
		if other == i || other.aspect == membership && other.group == i.group && sameInstance {
			return true
		}
	}
	return false
}
