package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/each"
)

// SkipCommand returns the reset that skips records of a partition, which is given as --topic takes it.
type SkipCommand func(group kgroups.GroupPeek, partition string) string

// PeekView says how records are shown.
type PeekView struct {
	Style Style
	// Cut shortens what would fill a screen.
	Cut  bool
	Skip SkipCommand
}

// Peek writes a group's next records, and how to skip some of them.
func Peek(w io.Writer, g kgroups.GroupPeek, view PeekView) {
	var shown []kgroups.TopicPartition
	idle, cut, aborted := 0, false, false
	for _, p := range g.Partitions {
		switch {
		case p.Standing == kgroups.StandingCaughtUp:
			idle++
			continue
		case p.Standing == "":
			continue // its error says all that is known
		case len(p.Records) > 0:
			shown = append(shown, p.TopicPartition)
		}
		cut = view.writePartition(w, p) || cut
		aborted = aborted || slices.ContainsFunc(p.Records, isAborted)
	}
	switch {
	case g.Err != nil:
	case len(g.Partitions) == 0:
		fmt.Fprintf(w, "Group '%s' has no commit and no assignment on a topic that the user may describe.\n",
			Escape(g.Group))
	case idle == len(g.Partitions):
		fmt.Fprintf(w, "Nothing to read: group '%s' has no lag on %s.\n", Escape(g.Group), Count(idle, "partition"))
	case idle > 0:
		fmt.Fprintf(w, "No lag on %s.\n", Count(idle, "other partition"))
	}
	if aborted {
		fmt.Fprintln(w, abortedNote)
	}
	if cut {
		fmt.Fprintln(w, "Long records are cut. --json, or a pipe, has them whole.")
	}
	if len(shown) > 0 {
		fmt.Fprintf(w, skipAdvice, view.Skip(g, partitionToFillIn(shown)))
	}
}

const skipAdvice = `A commit trails the work, so a bad record may lie after it, even beyond those
shown: look in the consumer's log, or raise --records. To preview skipping it
and all before it, put its offset plus one in place of OFFSET:
  %s
`

const abortedNote = `A read_committed consumer passes over aborted records. A read_uncommitted one
gets them, as the Java client does by default.`

func isAborted(r kgroups.Record) bool { return r.Aborted }

const openTransactionNote = `  A transaction is open, and a read_committed consumer waits here. Others read
  on. What follows may be aborted.`

// partitionToFillIn names what the partitions have in common, with placeholders for the rest.
func partitionToFillIn(sorted []kgroups.TopicPartition) string {
	switch first, last := sorted[0], sorted[len(sorted)-1]; {
	case first == last:
		return first.Name()
	case first.Topic == last.Topic:
		return first.Topic + ":PARTITION"
	}
	return "TOPIC:PARTITION"
}

func (v PeekView) writePartition(w io.Writer, p kgroups.PartitionPeek) (cut bool) {
	position, owner := "commit", "no owner"
	switch {
	case p.Share != nil:
		position, owner = "start offset", Count(len(p.Share.Owners), "owner")
	case len(p.OtherOwners) > 0:
		names := each.Map(allOwners(p.Owner, p.OtherOwners), (*kgroups.Member).Name)
		owner = "owners " + Escape(strings.Join(names, ", "))
	case p.Owner != nil:
		owner = "owner " + Escape(p.Owner.Name())
	}
	fmt.Fprintf(w, "%s  %s %s, log end %s, %s\n", v.Style.paint(bold, Escape(p.Name())), position, offset(p.Commit),
		offset(p.Log.End), owner)
	for _, line := range standingNotes(p) {
		fmt.Fprintf(w, "  %s\n", v.Style.paint(yellow, line))
	}
	firstUnsettled := slices.IndexFunc(p.Records, func(r kgroups.Record) bool { return r.Unsettled })
	for i, r := range p.Records {
		if i == firstUnsettled {
			fmt.Fprintln(w, v.Style.paint(yellow, openTransactionNote))
		}
		cut = v.writeRecord(w, r) || cut
		if p.MoreAborted > 0 && r.Aborted && !slices.ContainsFunc(p.Records[i+1:], isAborted) {
			fmt.Fprintf(w, "  ... and %s\n", Count(p.MoreAborted, "more aborted record"))
		}
	}
	if p.Err != nil {
		fmt.Fprintf(w, "  %s\n", v.Style.paint(red, "Reading stopped here, with an error."))
	}
	fmt.Fprintln(w)
	return cut
}

// standingNotes says where the records come from if that is not the commit, or why there are none.
func standingNotes(p kgroups.PartitionPeek) []string {
	var why string
	switch p.Standing {
	case kgroups.StandingNoCommit:
		why = "The group has no commit here."
	case kgroups.StandingNegative:
		why = fmt.Sprintf("The commit is %d, which is no position in a log.", p.Commit.At)
	case kgroups.StandingBelowStart:
		why = fmt.Sprintf("The commit is below the log's start, %d: what lay between is deleted.", p.Log.Start.At)
	case kgroups.StandingBeyondEnd:
		why = "The commit is beyond the log's end, so there is no next record."
	default:
		if len(p.Records) == 0 && p.Err == nil {
			return []string{"No record is left: the lag is transaction markers or compacted records."}
		}
		if p.Share != nil {
			return []string{"The group may have finished some of these: Kafka does not tell which."}
		}
		return nil
	}
	notes := []string{why, "A consumer starts where its auto.offset.reset says."}
	if p.Share != nil && p.Standing != kgroups.StandingNoCommit {
		return notes[:1]
	} else if p.Share != nil {
		notes[1] = "The group starts where its share.auto.offset.reset says."
	}
	switch {
	case len(p.Records) > 0:
		notes = append(notes, "With earliest it reads these, the oldest records. With latest it skips them.")
	case p.Err == nil && p.Standing != kgroups.StandingBeyondEnd:
		notes = append(notes, "The log holds no records.")
	}
	return notes
}

func (v PeekView) writeRecord(w io.Writer, r kgroups.Record) (cut bool) {
	const headersOnScreen = 20
	show := func(before string, data []byte, after string) {
		fmt.Fprint(w, before)
		cut = writePayload(w, data, v.Cut) || cut
		fmt.Fprint(w, after)
	}
	var when, mark string
	if !r.Time.IsZero() {
		when = r.Time.UTC().Format(recordTimeLayout)
	}
	if r.Aborted {
		mark = "  " + v.Style.paint(yellow, "aborted")
	}
	fmt.Fprintf(w, "  %s  %s  %s%s\n", v.Style.paint(bold, "offset "+number(r.Offset)), cmp.Or(when, "no time"),
		Count(r.Size, "byte"), mark)
	show("    key     ", r.Key, "\n")
	for i, h := range r.Headers {
		if v.Cut && i == headersOnScreen {
			fmt.Fprintf(w, "    ... and %s\n", Count(len(r.Headers)-i, "more header"))
			cut = true
			break
		}
		show("    header  ", h.Key, " = ")
		show("", h.Value, "\n")
	}
	show("    value   ", r.Value, "\n")
	return cut
}

const recordTimeLayout = "2006-01-02T15:04:05.000Z"
