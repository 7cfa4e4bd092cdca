package render

import (
	"fmt"
	"slices"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/words"
)

// SkipCommand returns the dry run of a reset of a partition, which is given as --topic takes it. Without a
// suspect to skip, it leaves the offset for the user to fill in.
type SkipCommand func(group kgroups.GroupPeek, partition string, suspect *kgroups.Suspect) string

func isSuspect(p kgroups.PartitionPeek, offset int64) bool {
	return slices.ContainsFunc(p.Search.Suspects, func(s kgroups.Suspect) bool {
		// Of the records in a new compression, only the first stops a consumer.
		return s.Offset == offset || s.Offset < offset && offset <= s.Last && s.Reason != group.SuspectCompression
	})
}

func (v PeekView) writeSuspects(w *Text, g kgroups.GroupPeek, p kgroups.PartitionPeek) {
	if p.Search.Err != nil {
		fmt.Fprintf(w, "  The search for suspects failed: %s\n", Escape(p.Search.Err.Error()))
	}
	toSkip := p.Search.ToSkip()
	for i, s := range p.Search.Suspects {
		fmt.Fprintf(w, "  %s\n", v.Style.Paint(yellow, fmt.Sprintf("Suspect: offset %d %s.", s.Offset, s.Detail)))
		switch {
		case s.Records > 1 && s.MoreAlike > 0:
			fmt.Fprintf(w, "  The same goes for all up to offset %d, and for %s.\n", s.Last,
				words.Plural(s.MoreAlike, "later record"))
		case s.Records > 1:
			fmt.Fprintf(w, "  The same goes for all up to offset %d.\n", s.Last)
		case s.MoreAlike > 0:
			fmt.Fprintf(w, "  The same goes for %s.\n", words.Plural(s.MoreAlike, "later record"))
		}
		switch {
		case toSkip == &p.Search.Suspects[i]:
			fmt.Fprintf(w, "  %s\n", SkipInvitation(s))
			w.Unbroken(commandIndent + v.Skip(g, p.Name(), toSkip))
		case s.Reason == group.SuspectCompression:
			fmt.Fprintln(w, "  Skipping cannot help: the consumer needs that codec, or the producer its old one.")
		case !s.Skippable:
			fmt.Fprintln(w, "  No skip is offered, since this goes on as far as was searched: "+
				"mend the consumer or the producer.")
		default:
			fmt.Fprintln(w, "  Its skip is offered once the group is past the one above.")
		}
	}
}

// SkipInvitation leads up to the command that skips a suspect.
func SkipInvitation(s kgroups.Suspect) string {
	what := "it"
	if s.Records > 1 {
		what = "these " + words.Plural(s.Records, "record")
	}
	if s.GoodBefore == 0 {
		return fmt.Sprintf("No good record lies before. To preview skipping %s:", what)
	}
	return fmt.Sprintf("%s before would be skipped too. To preview skipping %s:",
		words.Plural(s.GoodBefore, "good record"), what)
}

// withoutSuspect says how far the search went, and leads up to the command that skips a record of the user's choice.
func withoutSuspect(partitions []kgroups.PartitionPeek) string {
	const advice = `If the consumer's log names a record that it fails on, preview skipping that
and all before it, with its offset plus one in place of OFFSET:`
	searched := 0
	for _, p := range partitions {
		if p.Search.Err != nil {
			return "The search for suspects is incomplete.\n" + advice
		}
		searched += p.Search.Searched
	}
	return fmt.Sprintf("No suspect was found in %s.\n%s", words.Plural(searched, "unread record"), advice)
}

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
