package render

import (
	"fmt"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/history"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

func (h *History) instant(t time.Time) string {
	if h.clock != nil {
		return h.clock(t)
	}
	return Instant(t)
}

func (h *History) member(m kgroups.Member) string {
	switch {
	case m.Host == "":
		return m.ID
	case !h.Whole:
		return m.Label() + " on " + m.Host
	case m.InstanceID == "":
		return m.ID + " on " + m.Host
	}
	// A dynamic member's id begins with its client id, and a static one's does not.
	return fmt.Sprintf("%s (%s) on %s, client %s", m.InstanceID, m.ID, m.Host, orMissing(m.ClientID))
}

func (h *History) members(members []kgroups.Member) string {
	if len(members) == 1 {
		return h.member(members[0])
	}
	return someMembers(members)
}

func someMembers(members []kgroups.Member) string {
	return group.Some(each.Map(members, words.Members(members).Name), mostNames)
}

func partitionsOf(e kgroups.HistoryEvent) string {
	return somePartitions(e.Partitions())
}

func (h *History) describePause(e kgroups.HistoryEvent) (headline string, details []string) {
	headline = partitionsOf(e)
	if len(e.Members) > 0 {
		headline += ", owned by " + h.members(e.Members)
	}
	if e.Kind == kgroups.HistoryResumed {
		headline += ", after " + Span(e.Pause) + " without a commit"
	} else if e.Pause >= time.Second {
		headline += ", with no commit since " + h.instant(e.Time.Add(-e.Pause))
	}
	if h.Whole {
		details = each.Map(e.Offsets, func(m kgroups.OffsetMove) string {
			return m.Name() + "  stood at " + number(m.To.At)
		})
	}
	return headline, details
}

func (h *History) describeReset(e kgroups.HistoryEvent) (headline string, details []string) {
	var passed int64
	for _, m := range e.Offsets {
		passed += m.Passed
	}
	if passed == 0 {
		// The client id of kgroups' own member says who ran it.
		by := group.Some(each.Map(e.Members, func(m kgroups.Member) string { return m.ClientID + " on " + m.Host }), 1)
		return "on " + partitionsMoved(e) + ", by " + by, each.Map(e.Offsets, move)
	}
	verdict := "read at once, or skipped by starting at the latest offset"
	if e.Kind == kgroups.HistoryReset {
		verdict = "skipped by starting at the latest offset"
	}
	headline = fmt.Sprintf("the first commit on %s, by %s, passes %s that waited: %s",
		partitionsOf(e), h.members(e.Members), words.Plural(passed, "offset"), verdict)
	return headline, each.Map(e.Offsets, func(m kgroups.OffsetMove) string {
		return fmt.Sprintf("%s  to %d, past %d that waited", m.Name(), m.To.At, m.Passed)
	})
}

func (h *History) repeat(r history.Repeat) string {
	switch times := words.Plural(r.Count, "time"); {
	case r.Kind == kgroups.HistoryCommits:
		return words.Plural(r.Count, "commit")
	case len(r.Partitions) > 0:
		return fmt.Sprintf("%s: %s %s", somePartitions(r.Partitions), r.Kind, times)
	case len(r.Members) > 0:
		return fmt.Sprintf("%s: %s %s", h.members(r.Members), r.Kind, times)
	default:
		return fmt.Sprintf("%s %s", r.Kind, times)
	}
}
