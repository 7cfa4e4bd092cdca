package render

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// RestoreCommand returns the reset that undoes an event, or nothing.
type RestoreCommand func(kgroups.HistoryEvent) string

// History writes a timeline, an event at a time.
type History struct {
	Style Style
	// Whole cuts no list short, and shows member ids and the offsets of every commit.
	Whole   bool
	Restore RestoreCommand

	// clock, if set, writes the times within a description.
	clock func(time.Time) string
	// day is the date that was last written.
	day string
	// happened is set once there was an event within the window.
	happened bool
}

// Instant writes a time as the flags take it, in UTC and to the millisecond.
func Instant(t time.Time) string { return t.UTC().Format(recordTimeLayout) }

var historyColours = map[kgroups.HistoryEventKind]string{
	kgroups.HistoryJumpBack: red, kgroups.HistoryJumpAhead: red, kgroups.HistoryDeleted: red,
	kgroups.HistoryOffsetsDeleted: red, kgroups.HistoryReset: red, kgroups.HistoryStopped: red,
	kgroups.HistoryFirstCommit: yellow, kgroups.HistoryRepeated: yellow,
	kgroups.HistoryOutsideCommit: yellow, kgroups.HistoryResumed: yellow, kgroups.HistoryCompacted: yellow,
}

// Event writes a line, and below it what the event was about.
func (h *History) Event(out io.Writer, e kgroups.HistoryEvent) {
	const mostDetails = 12
	w := h.Style.Text(out)
	when := h.dateAndTime(w, e.Time)
	headline, details := h.describe(e)
	h.happened = h.happened || e.Kind != kgroups.HistoryPresent && e.Kind != kgroups.HistoryMembersUnknown
	w.Lead(fmt.Sprintf("%s  %s  ", when, w.Paint(historyColours[e.Kind], fmt.Sprintf("%-15s", e.Kind))))
	fmt.Fprintln(w, Escape(headline))
	if rest := len(details) - mostDetails; rest > 1 && !h.Whole {
		details = append(details[:mostDetails], fmt.Sprintf("and %d more, which --json and --verbose show", rest))
	}
	for _, line := range details {
		fmt.Fprintf(w, "    %s\n", Escape(line))
	}
	if command := h.Restore(e); command != "" {
		fmt.Fprintln(w, "    To put the offsets back (a preview; --execute does it):")
		w.Unbroken("      " + Escape(command))
	}
}

// dateAndTime returns the time that begins an event's line. A terminal has the date above the events of each day.
func (h *History) dateAndTime(w *Text, t time.Time) string {
	if w.Width == 0 || h.Whole {
		return Instant(t)
	}
	if day := t.UTC().Format(time.DateOnly); day != h.day {
		fmt.Fprintln(w, w.Paint(bold, day+", UTC"))
		h.day = day
	}
	h.clock = func(t time.Time) string {
		return strings.TrimPrefix(t.UTC().Format(time.DateTime), h.day+" ")
	}
	return h.clock(t)
}

func (h *History) describe(e kgroups.HistoryEvent) (headline string, details []string) {
	switch e.Kind {
	case kgroups.HistoryPresent, kgroups.HistoryJoined, kgroups.HistoryLeft, kgroups.HistoryAway,
		kgroups.HistoryReplaced:
		lines := each.Map(e.Members, h.member)
		for i, old := range e.Replaced {
			if h.Whole {
				lines[i] += ", in place of " + old.ID + " on " + orMissing(old.Host)
			} else if old.Host != e.Members[i].Host && old.Host != "" {
				lines[i] += ", before on " + old.Host
			}
		}
		if len(lines) == 1 {
			return lines[0], nil
		}
		return words.Plural(len(lines), "member"), lines
	case kgroups.HistoryMembersUnknown:
		return "the log, as far back as it was read, does not tell all who were members then", nil
	case kgroups.HistoryRebalanced:
		headline = "generation "
		if e.Type.HasEpochs() {
			headline = "epoch "
		}
		headline += number(e.Epoch)
		if e.Size > 0 {
			headline += ", " + words.Plural(e.Size, "member")
		}
		return headline, nil
	case kgroups.HistoryEmpty:
		return "no member is left", nil
	case kgroups.HistoryCompacted:
		return "until " + h.instant(e.Until) + " only last records are left: anything else may have happened", nil
	case kgroups.HistoryCommits:
		return h.describeRun(e)
	case kgroups.HistoryStopped, kgroups.HistoryResumed:
		return h.describePause(e)
	case kgroups.HistoryReset, kgroups.HistoryFirstCommit:
		return h.describeReset(e)
	case kgroups.HistoryRepeated:
		return "until " + h.instant(e.Until), each.Map(e.Repeats, h.repeat)
	case kgroups.HistoryDeleted:
		headline = "the group was deleted or expired"
		if len(e.Offsets) > 0 {
			headline += ", with its offsets on " + partitionsMoved(e)
		}
		return headline, each.Map(e.Offsets, lastOffset)
	case kgroups.HistoryOffsetsDeleted:
		return "deleted or expired on " + partitionsMoved(e), each.Map(e.Offsets, lastOffset)
	}
	return "on " + partitionsMoved(e) + byWhom(e), each.Map(e.Offsets, move)
}

func (h *History) describeRun(e kgroups.HistoryEvent) (headline string, details []string) {
	commits, advance, measured := 0, int64(0), false
	for _, m := range e.Offsets {
		commits, advance = commits+m.Commits, advance+m.Advance
		measured = measured || m.Commits > 1 || m.From.Valid && !m.AcrossGap
	}
	headline = words.Plural(commits, "commit") + " on " + partitionsMoved(e)
	if e.Until.After(e.Time) {
		headline += " until " + h.instant(e.Until)
	}
	switch {
	case e.Remnant:
		headline += ", left by compaction"
	case measured && (len(e.Offsets) > 1 || !e.Offsets[0].From.Valid || e.Offsets[0].AcrossGap):
		headline += fmt.Sprintf(", %+d in all", advance)
	}
	headline += byWhom(e)
	switch {
	case len(e.Offsets) == 1:
		return headline + ": " + strings.TrimPrefix(move(e.Offsets[0]), e.Offsets[0].Name()+"  "), nil
	case h.Whole:
		return headline, each.Map(e.Offsets, move)
	}
	return headline, nil
}

func byWhom(e kgroups.HistoryEvent) string {
	if e.Outside {
		return ", while the group had no members"
	}
	return ""
}

func partitionsMoved(e kgroups.HistoryEvent) string {
	const mostTopics = 3
	if len(e.Offsets) == 1 {
		return e.Offsets[0].Name()
	}
	topics := slices.Compact(each.Map(e.Offsets, func(m kgroups.OffsetMove) string { return m.Topic }))
	if len(topics) > mostTopics {
		topics = []string{words.Plural(len(topics), "topic")}
	}
	return words.Plural(len(e.Offsets), "partition") + " of " + strings.Join(topics, ", ")
}

func hasOffset(o kgroups.Offset) bool { return o.Valid || o.At < 0 }

const acrossGap = " (records are missing in between)"

func move(m kgroups.OffsetMove) string {
	line := m.Name() + "  " + numberIf(m.From.At, hasOffset(m.From)) + " -> " + number(m.To.At)
	switch {
	case !hasOffset(m.From):
		return m.Name() + "  to " + number(m.To.At)
	case m.AcrossGap:
		return line + acrossGap
	case m.From.Valid && m.To.Valid:
		return fmt.Sprintf("%s (%+d)", line, m.To.At-m.From.At)
	}
	return line
}

func lastOffset(m kgroups.OffsetMove) string {
	switch {
	case !hasOffset(m.From):
		return m.Name() + "  its last commit is not in what was read"
	case m.AcrossGap:
		return m.Name() + "  was last seen at " + number(m.From.At) + acrossGap
	}
	return m.Name() + "  was at " + number(m.From.At)
}

// End writes what the timeline rests on, and what it leaves out.
func (h *History) End(out io.Writer, c kgroups.HistoryCoverage, now time.Time) {
	if !c.Opened {
		return
	}
	w := h.Style.Text(out)
	say := func(format string, args ...any) { fmt.Fprintln(w, Escape(fmt.Sprintf(format, args...))) }
	if h.happened {
		fmt.Fprintln(w)
	} else if c.Finished {
		say("The log has no event of group '%s' since %s.", c.Group, Instant(c.Since))
	}
	switch {
	case !c.Finished:
		say("The timeline is cut short: reading stopped at %s.",
			Instant(slices.MaxFunc([]time.Time{c.Since, c.Newest}, time.Time.Compare)))
	case !c.LastRecord.IsZero() && c.LastRecord.Before(c.Since):
		say("Its last record is from %s, %s ago: --since goes further back.", Instant(c.LastRecord),
			Span(now.Sub(c.LastRecord)))
	case !c.LastCommit.IsZero():
		say("The last commit is from %s, %s ago.", Instant(c.LastCommit), Span(now.Sub(c.LastCommit)))
	}
	if c.Type == kgroups.TypeShare {
		say("A share group's progress is not in this log, only its members are.")
	}
	if c.AbortedCommits+c.OpenCommits > 0 {
		say("Not counted: %s in aborted transactions, and %d in open ones.", words.Plural(c.AbortedCommits, "commit"),
			c.OpenCommits)
	}
	if c.UnknownRecords+c.UnreadableRecords > 0 {
		say("Skipped: %s of an unknown type, and %d that could not be decoded.",
			words.Plural(c.UnknownRecords, "record"), c.UnreadableRecords)
	}
	// Where the log is complete for all the time that was asked for, there is nothing to warn of.
	if complete := !c.CompleteFrom.IsZero() && !c.CompleteFrom.After(c.Since); !complete || !h.happened || h.Whole {
		say("%s", reach(c))
	}
}

func reach(c kgroups.HistoryCoverage) string {
	log := fmt.Sprintf("The log (__consumer_offsets:%d)", c.LogPartition)
	if c.Oldest.IsZero() {
		log += " holds no record."
	} else {
		log += " reaches back to " + Instant(c.Oldest) + "."
	}
	switch {
	case c.CompleteFrom.IsZero():
		return log
	case c.Compacted:
		return log + " It is complete from " + Instant(c.CompleteFrom) + ", and compacted before."
	case c.CompleteFrom.Equal(c.Oldest):
		return log + " It is complete from there."
	}
	return log + " It is complete from " + Instant(c.CompleteFrom) + " at least; what is older was not read."
}
