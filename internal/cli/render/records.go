package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/changes"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// ChangeSummary is a record whose groups have only their names, so that many fit in memory.
type ChangeSummary struct {
	changes.Record
	outcome kgroups.Outcome
}

// SummarizeChange returns what a list of changes shows of one.
func SummarizeChange(r *changes.Record) ChangeSummary {
	s := ChangeSummary{*r, r.Tally().Outcome()}
	s.Groups = each.Map(r.Groups, func(g kgroups.GroupChange) kgroups.GroupChange {
		g.Partitions, g.Removed = nil, nil
		return g
	})
	return s
}

// Changes writes a row per change.
func Changes(w *Text, summaries []ChangeSummary) {
	t := ownTable("ID", "TIME", "BY", "CLUSTER", "ACTION", "GROUPS", "OUTCOME", "REASON")
	for _, s := range summaries {
		groups := words.Plural(len(s.Groups), "group")
		if len(s.Groups) <= 2 {
			groups = strings.Join(each.Map(s.Groups, func(g kgroups.GroupChange) string { return g.Group }), ",")
		}
		t.add(s.ID, s.Time.UTC().Format(time.RFC3339), s.User+"@"+s.Host, clusterName(s.Cluster),
			strings.TrimSpace(s.Action+" "+s.Undoes), groups, string(s.outcome), orMissing(s.Reason))
	}
	t.write(w, below("REASON"), asHeading("CLUSTER"), dropped("BY"), below("GROUPS"))
}

func clusterName(c changes.Cluster) string {
	return cmp.Or(c.Name, strings.Join(c.Servers[:min(1, len(c.Servers))], ""))
}

// ChangeInFull writes who made a change, and what became of each commit and member.
func ChangeInFull(w *Text, r *changes.Record) {
	outcome := string(r.Tally().Outcome())
	if r.Ended.IsZero() {
		outcome += " (the command did not finish its record, or is still running)"
	}
	field := func(name, value string) {
		if value != "" {
			w.Lead(fmt.Sprintf("%-9s", name+":"))
			fmt.Fprintln(w, Escape(value))
		}
	}
	field("Change", r.ID)
	field("Time", r.Time.UTC().Format(time.RFC3339))
	field("By", r.User+"@"+r.Host)
	field("Cluster", fmt.Sprintf("%s, id %s", clusterName(r.Cluster), cmp.Or(r.Cluster.ID, "unknown")))
	w.Unbroken("Command: " + Escape(r.Command))
	field("Reason", r.Reason)
	field("Skipped", r.SavedSkipped)
	field("Undoes", r.Undoes)
	field("Outcome", outcome)
	for _, message := range r.Errors {
		field("Error", message)
	}

	hasRows := func(g kgroups.GroupChange) bool { return len(g.Partitions) > 0 || g.Deletion != "" }
	if slices.ContainsFunc(r.Groups, hasRows) {
		ownTable("GROUP", "TOPIC", "PARTITION", "BEFORE", "AFTER", "OUTCOME").writeRows(w, func(add func(...string)) {
			for _, g := range r.Groups {
				for _, p := range g.Partitions {
					add(g.Group, p.Topic, number(p.Partition), storedCommit(p.Before), storedCommit(p.After),
						string(recorded(p.Outcome)))
				}
				if g.Deletion != "" {
					add(g.Group, missing, missing, "(exists)", "(deleted)", string(recorded(g.Deletion)))
				}
			}
		}, byGroupAndTopic(below("BEFORE"), below("AFTER"))...)
	}
	members := newMemberTable(w, "OUTCOME")
	for _, g := range r.Groups {
		ids := idsOf(g.Removed)
		for _, m := range g.Removed {
			m.Outcome = recorded(m.Outcome)
			members.addResult(g.Group, m, ids)
			members.add(removalOutcome(m))
		}
	}
	members.writeAny(w)
}

// recorded calls an item unknown that is still planned in a record: it may have been sent.
func recorded(o kgroups.Outcome) kgroups.Outcome {
	if o == kgroups.OutcomePlanned {
		return kgroups.OutcomeUnknown
	}
	return o
}

func storedCommit(c kgroups.StoredCommit) string {
	const mostMetadata = 24
	switch {
	case !c.Exists:
		return missing
	case c.Metadata == "":
		return number(c.Offset)
	case len(c.Metadata) > mostMetadata:
		return fmt.Sprintf("%d %s...", c.Offset, strconv.Quote(c.Metadata[:mostMetadata]))
	}
	return fmt.Sprintf("%d %s", c.Offset, strconv.Quote(c.Metadata))
}
