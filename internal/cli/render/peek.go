package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

// PeekView says how records are shown.
type PeekView struct {
	Style Style
	// Cut shortens what would fill a screen.
	Cut  bool
	Skip SkipCommand
}

// Peek writes a group's next records, and how to skip some of them.
func Peek(out io.Writer, g kgroups.GroupPeek, view PeekView) {
	w := view.Style.Text(out)
	var shown []kgroups.TopicPartition
	rw := &recordWriter{PeekView: view, w: w}
	for _, p := range g.Partitions {
		rw.owners = withOwners(rw.owners, p.Owner, p.OtherOwners)
	}
	idle, suspects := 0, 0
	for _, p := range g.Partitions {
		switch {
		case p.Standing == kgroups.StandingCaughtUp && len(p.Before) == 0:
			idle++
			continue
		case p.Standing == "":
			continue // its error says all that is known
		case len(p.Records) > 0:
			shown = append(shown, p.TopicPartition)
		}
		rw.partition(p)
		view.writeSuspects(w, g, p)
		suspects += len(p.Search.Suspects)
		fmt.Fprintln(w)
	}
	switch {
	case g.Err != nil:
	case len(g.Partitions) == 0:
		fmt.Fprintf(w, "Group '%s' has no commit and no assignment on a topic that the user may describe.\n",
			Escape(g.Group))
	case idle == len(g.Partitions):
		fmt.Fprintf(w, "Nothing to read: group '%s' has no lag on %s.\n", Escape(g.Group),
			words.Plural(idle, "partition"))
	case idle > 0:
		fmt.Fprintf(w, "No lag on %s.\n", words.Plural(idle, "other partition"))
	}
	rw.writeNotes()
	if len(shown) > 0 && suspects == 0 {
		w.paragraph("", withoutSuspect(g.Partitions))
		w.Unbroken("  " + view.Skip(g, partitionToFillIn(shown), nil))
	}
}

func isAborted(r kgroups.Record) bool { return r.Aborted }

const openTransactionNote = `  A transaction is open, and a read_committed consumer waits here. Others read
  on. What follows may be aborted.`

func (rw *recordWriter) partition(p kgroups.PartitionPeek) {
	w := rw.w
	position, owner := "commit", "no owner"
	name := func(m *kgroups.Member) string { return w.nameOf(*m, rw.owners) }
	switch {
	case p.Share != nil:
		position, owner = "start offset", words.Plural(len(p.Share.Owners), "owner")
	case len(p.OtherOwners) > 0:
		names := each.Map(allOwners(p.Owner, p.OtherOwners), name)
		owner = "owners " + Escape(strings.Join(names, ", "))
	case p.Owner != nil:
		owner = "owner " + Escape(name(p.Owner))
	}
	fmt.Fprintf(w, "%s  %s %s, log end %s, %s\n", rw.Style.Paint(bold, Escape(p.Name())), position, offset(p.Commit),
		offset(p.Log.End), owner)
	for _, line := range standingNotes(p) {
		fmt.Fprintf(w, "  %s\n", rw.Style.Paint(yellow, line))
	}
	for _, r := range p.Before {
		rw.record(r, false)
	}
	if len(p.Before) > 0 {
		fmt.Fprintf(w, "  -- the %s is here --\n", position)
	}
	firstUnsettled := slices.IndexFunc(p.Records, func(r kgroups.Record) bool { return r.Unsettled })
	for i, r := range p.Records {
		if i == firstUnsettled {
			w.paragraph(yellow, openTransactionNote)
		}
		rw.record(r, isSuspect(p, r.Offset))
		if p.MoreAborted > 0 && r.Aborted && !slices.ContainsFunc(p.Records[i+1:], isAborted) {
			fmt.Fprintf(w, "  ... and %s\n", words.Plural(p.MoreAborted, "more aborted record"))
		}
	}
	if p.Err != nil {
		fmt.Fprintf(w, "  %s\n", rw.Style.Paint(red, "Reading stopped here, with an error."))
	}
	for _, r := range p.Suspected {
		fmt.Fprintln(w, "  ...")
		rw.record(r, true)
	}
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
	case kgroups.StandingCaughtUp:
		return nil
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
