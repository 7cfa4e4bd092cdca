package render

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// Removals writes a row per member, or nothing if there is none.
func Removals(w *Text, removals []kgroups.Removal) {
	t := newMemberTable(w, "FREED-PARTITIONS", "OUTCOME")
	for _, removal := range removals {
		ids := append(idsOf(removal.Members), removal.Before...)
		for _, m := range removal.Members {
			t.addResult(removal.Group, m, ids)
			t.add(freedBy(m, removal), removalOutcome(m))
		}
	}
	t.writeAny(w, below("FREED-PARTITIONS"))
}

func freedBy(m kgroups.MemberResult, removal kgroups.Removal) string {
	switch {
	case m.Outcome != kgroups.OutcomeDone && m.Outcome != kgroups.OutcomePlanned:
		return missing
	case len(m.Assignment) == 0 && (m.AssignmentUnreadable || removal.State == "" ||
		!removal.Type.HasEpochs() && removal.State.Rebalancing()):
		return "(not shown)"
	}
	return Partitions(m.Assignment)
}

func removalOutcome(m kgroups.MemberResult) string {
	switch {
	case m.Outcome == kgroups.OutcomePlanned:
		return "would be removed"
	case m.Outcome == kgroups.OutcomeDone:
		return "removed"
	case m.Outcome == kgroups.OutcomeAbsent && m.ID != "":
		return "already gone"
	case m.Outcome == kgroups.OutcomeAbsent:
		return "no such member"
	case m.Outcome == kgroups.OutcomeRestarted:
		return "restarted, left alone"
	case m.Outcome == kgroups.OutcomeFailed:
		return "not removed"
	}
	return string(m.Outcome)
}

// Obstacles writes the members that keep a group from being reset or deleted.
func Obstacles(w *Text, group string, members []kgroups.Member) {
	const shown = 20
	t := newMemberTable(w, "#PARTITIONS")
	for _, m := range members[:min(shown, len(members))] {
		t.addMember(group, m, members)
		t.add(numberIf(len(m.Assignment), !m.AssignmentUnreadable))
	}
	t.writeAny(w)
	if len(members) > shown {
		fmt.Fprintf(w, "... and %d more\n", len(members)-shown)
	}
}

// Recovery writes who owns the freed partitions now.
func Recovery(w *Text, r kgroups.Recovery) {
	if r.State == "" {
		return
	}
	fmt.Fprintf(w, "\nGroup '%s' is %s.\n", Escape(r.Group), r.State)
	t := ownTable("TOPIC", "PARTITION", "OWNER", "HOST", "CLIENT-ID")
	var owners words.Members
	for _, p := range r.Partitions {
		owners = withOwners(owners, p.Owner, p.OtherOwners)
	}
	for _, p := range r.Partitions {
		for _, m := range allOwners(cmp.Or(p.Owner, &kgroups.Member{}), p.OtherOwners) {
			t.add(p.Topic, number(p.Partition), orMissing(w.nameOf(*m, owners)), orMissing(m.Host),
				orMissing(m.ClientID))
		}
	}
	if len(t.cells) > 0 {
		t.writeSpaced(w, dropped("CLIENT-ID"), asHeading("TOPIC"), shortened("OWNER", shortestName))
	}
}

// Holds reports whether a reset's new offset is, or would be, the group's.
func Holds(p kgroups.PartitionReset) bool {
	return p.Outcome == kgroups.OutcomeDone || p.Outcome == kgroups.OutcomePlanned
}

func newOffset(p kgroups.PartitionReset) string {
	if p.Outcome == kgroups.OutcomeUnknown {
		return string(p.Outcome)
	}
	return numberIf(p.New.At, Holds(p) && hasOffset(p.New))
}

func hasPartitions(g kgroups.GroupReset) bool { return len(g.Partitions) > 0 }

// Resets writes the Java tool's table of new offsets.
func Resets(w *Text, resets []kgroups.GroupReset) {
	if len(resets) == 0 {
		fmt.Fprintln(w)
		return
	}
	if w.fitsJavaTables() && !slices.ContainsFunc(resets, hasPartitions) {
		return
	}
	t := javaTable(fitted("GROUP", 15), fitted("TOPIC", 15), fixed("PARTITION", 10), fixed("NEW-OFFSET", 0))
	for _, g := range resets {
		t.widen(0, g.Group) // the Java tool makes room for groups that have no row too
	}
	t.writeRows(w, func(add func(...string)) {
		for _, g := range resets {
			for _, p := range g.Partitions {
				add(g.Group, p.Topic, number(p.Partition), newOffset(p))
			}
		}
	}, byGroupAndTopic()...)
}

// ResetPreview writes what a reset replays or skips on each partition, and whom it removes.
func ResetPreview(w *Text, resets []kgroups.GroupReset) {
	ownTable("GROUP", "TOPIC", "PARTITION", "CURRENT-OFFSET", "NEW-OFFSET", "OFFSETS").writeRows(w,
		func(add func(...string)) {
			for _, g := range resets {
				for _, p := range g.Partitions {
					add(g.Group, p.Topic, number(p.Partition), numberIf(p.Old.At, hasOffset(p.Old)), newOffset(p),
						effectOf(p))
				}
			}
		}, byGroupAndTopic()...)
	resetRemovals(w, resets)
}

// isMeasured is false if either commit stands for no position, so that auto.offset.reset decides.
func isMeasured(p kgroups.PartitionReset) bool { return p.Moves != 0 || p.Old.Valid && p.New.Valid }

func effectOf(p kgroups.PartitionReset) string {
	switch {
	case !Holds(p) || !isMeasured(p):
		return missing
	case p.Moves < 0:
		return number(-p.Moves) + " replayed"
	case p.Moves > 0:
		return number(p.Moves) + " skipped"
	}
	return "unchanged"
}

// ResetEffect returns a sentence on how many offsets the resets replay and skip, or nothing if none holds.
// After compaction, or with transactions, there are fewer records than that.
func ResetEffect(resets []kgroups.GroupReset) string {
	var replayed, skipped int64
	var unmeasured int
	var format string
	for _, g := range resets {
		for _, p := range g.Partitions {
			if !Holds(p) {
				continue
			}
			replayed, skipped = replayed+max(-p.Moves, 0), skipped+max(p.Moves, 0)
			format = "This replays %s and skips %d"
			if p.Outcome == kgroups.OutcomePlanned {
				format = "This would replay %s and skip %d"
			}
			if !isMeasured(p) {
				unmeasured++
			}
		}
	}
	switch {
	case format == "":
		return ""
	case unmeasured > 0:
		return fmt.Sprintf(format+", not counting %s without a position before or after.",
			words.Plural(replayed, "offset"), skipped, words.Plural(unmeasured, "partition"))
	}
	return fmt.Sprintf(format+".", words.Plural(replayed, "offset"), skipped)
}

func resetRemovals(w *Text, resets []kgroups.GroupReset) {
	Removals(w, each.Map(resets, func(g kgroups.GroupReset) kgroups.Removal {
		return kgroups.Removal{Group: g.Group, Type: g.Type, State: g.State, Members: g.Removed}
	}))
}

// OffsetDeletion writes the Java tool's table of deleted offsets. status words a failure.
func OffsetDeletion(w *Text, d kgroups.OffsetDeletion, status func(kgroups.PartitionDeletion) string) {
	t := javaTable(fitted("TOPIC", 15), fixed("PARTITION", 10), fixed("STATUS", 15))
	for _, p := range d.Partitions {
		t.add(p.Topic, numberIf(p.Partition, p.Partition >= 0))
		switch p.Outcome {
		case kgroups.OutcomeDone:
			t.add("Successful")
		case kgroups.OutcomePlanned:
			t.add("Would be deleted")
		default:
			t.add("Error: " + status(p))
		}
	}
	t.writeSpaced(w, asHeading("TOPIC"), wrapped("STATUS", shortestName))
}

// LastCommits writes when each group that would be deleted last committed, which tells a rare job from a dead one.
func LastCommits(w *Text, deletions []kgroups.Deletion, now time.Time) {
	t := ownTable("GROUP", "LAST-COMMIT", "AGE")
	for _, d := range deletions {
		if d.Err == nil {
			t.add(d.Group, instant(d.LastCommit), spanIf(now.Sub(d.LastCommit), !d.LastCommit.IsZero()))
		}
	}
	if len(t.cells) > 0 {
		t.writeSpaced(w, dropped("LAST-COMMIT"), shortened("GROUP", shortestName))
	}
}
