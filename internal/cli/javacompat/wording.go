package javacompat

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/causes"
	"github.com/kgroups/kgroups/internal/cli/connect"
	"github.com/kgroups/kgroups/internal/cli/console"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/each"
)

// SomeDeletionsFailed heads the errors of a deletion, under either name.
const SomeDeletionsFailed = "Deletion of some consumer groups failed:"

// Wording prints errors in the Java tool's sentences. An action offers it what went wrong, and words the rest itself.
// Unless StandsIn is set it takes nothing, so no action has to ask under which name it runs.
type Wording struct {
	Console  *console.Console
	StandsIn bool
	// Describing, Resetting and Exporting say what the command does, since some sentences depend on that.
	Describing, Resetting, Exporting bool
}

// Errorf prints an error line that the Java tool has too. When standing in, it prints to stdout, as that tool does.
// It does so even with --export: the exit code is then 0, and nothing else would mark the CSV as incomplete.
func (w Wording) Errorf(format string, a ...any) {
	if w.StandsIn {
		fmt.Fprintf(w.Console.Stdout(), "\nError: %s\n", render.Escape(fmt.Sprintf(format, a...)))
	} else {
		w.Console.Errorf(format, a...)
	}
}

func (w Wording) failure(cause string) {
	w.Errorf("Executing consumer group command failed due to %s", cause)
}

// Errors prints a line for each cause among errs, and reports whether it did.
func (w Wording) Errors(cl *connect.Cluster, errs []error) bool {
	if !w.StandsIn {
		return false
	}
	for _, c := range causes.Group(errs) {
		switch {
		case callsItUsage(c.Err):
			w.Console.Errorf("%v", c.First)
		case errors.Is(c.Err, kerr.LeaderNotAvailable) && w.Describing:
			w.Console.Warnf("%v", c.First)
		default:
			w.failure(w.cause(cl, c.First))
		}
	}
	return true
}

// cause describes a failure in the Java tool's words, where scripts may look for them.
// For other failures it adds the name of the Java exception, if there is one.
func (w Wording) cause(cl *connect.Cluster, err error) string {
	e, ofGroup := errors.AsType[*kgroups.GroupError](err)
	known, isKnown := errorFor(err)
	switch {
	case ofGroup && errors.Is(err, kgroups.ErrGroupNotFound):
		return fmt.Sprintf("%sGroupIdNotFoundException: Group %s not found.", javaErrors, e.Group)
	case ofGroup && len(e.Partitions) > 0 && errors.Is(err, kerr.UnknownTopicOrPartition) && isKnown && w.Resetting:
		if slices.ContainsFunc(e.Partitions, isWholeTopic) {
			return known.message
		}
		names := each.Map(e.Partitions, partitionName)
		return fmt.Sprintf(`The partitions "%s" do not exist`, strings.Join(names, ","))
	case isKnown:
		return javaErrors + known.class + ": " + cl.Explain(err)
	case timesOut(err):
		return javaTimeout + cl.Explain(err)
	}
	return cl.Explain(err)
}

// Leaderless prints the Java tool's sentence for each group whose reset met
// partitions without a leader, and returns the test for the errors that it has covered.
func (w Wording) Leaderless(resets []kgroups.GroupReset) (printed func(error) bool) {
	groups := map[string]bool{}
	for _, g := range resets {
		var names []string
		for _, p := range g.Partitions {
			// The other partitions carry the group's error.
			if w.StandsIn && errors.Is(p.Err, kerr.LeaderNotAvailable) && (g.Err == nil || !errors.Is(p.Err, g.Err)) {
				names = append(names, partitionName(p.TopicPartition))
			}
		}
		if len(names) > 0 {
			groups[g.Group] = true
			w.failure(fmt.Sprintf(`The partitions "%s" have no leader`, strings.Join(names, ",")))
		}
	}
	return func(err error) bool {
		e, ok := errors.AsType[*kgroups.GroupError](err)
		return ok && groups[e.Group] && errors.Is(err, kerr.LeaderNotAvailable)
	}
}

// OtherKinds prints the Java tool's refusal to describe each group that
// is no consumer group, and returns the test for the errors that it has covered.
func (w Wording) OtherKinds(s kgroups.Snapshot) (printed func(error) bool) {
	printed = func(err error) bool { return w.StandsIn && errors.Is(err, kgroups.ErrNotConsumerGroup) }
	for _, g := range s.Groups {
		switch {
		case !printed(g.Err):
		case g.Type == kgroups.TypeClassic:
			w.failure(fmt.Sprintf("java.lang.IllegalArgumentException: GroupId %s is not a consumer group (%s).",
				g.Name, g.ProtocolType))
		default:
			w.failure(fmt.Sprintf("%sGroupIdNotFoundException: Group %s is not a consumer group.", javaErrors, g.Name))
		}
	}
	return printed
}

// OmitsTable reports whether the group gives no reason to print the table of a reset.
func (w Wording) OmitsTable(g kgroups.GroupReset) bool {
	return w.StandsIn && errors.Is(g.Err, kerr.LeaderNotAvailable)
}

// MissingGroup warns of a missing group in the export of several, and reports whether err was about one.
// That group has no rows to miss, and an error line would keep the rows of the others from being imported.
func (w Wording) MissingGroup(err error, groups int) bool {
	missing := w.StandsIn && w.Exporting && errors.Is(err, kgroups.ErrGroupNotFound) && groups > 1
	if missing {
		w.Console.Warnf("%v", err)
	}
	return missing
}

// NoRecord warns that a partition has no record as late as the time of a reset, and reports whether it did.
func (w Wording) NoRecord(tp kgroups.TopicPartition) bool {
	if !w.StandsIn || w.Exporting {
		return false
	}
	fmt.Fprintf(w.Console.Stdout(), "\nWarn: Partition %d from topic %s is empty. "+
		"Falling back to latest known offset.\n",
		tp.Partition, render.Escape(tp.Topic))
	return true
}

// FailedDeletions lists the groups that were not deleted, and reports whether it did.
func (w Wording) FailedDeletions(failed []kgroups.Deletion) bool {
	if !w.StandsIn || len(failed) == 0 {
		return false
	}
	w.Errorf(SomeDeletionsFailed)
	for _, d := range failed {
		w.Console.Printf("* Group '%s' could not be deleted due to: %s", d.Group, Exception(d.Err))
	}
	return true
}

// OffsetDeletion prints the error line above the table of deleted offsets, if there is one. It reports whether it has
// dealt with the errors, and whether it calls the request a failure: the Java tool overlooks a topic it cannot list.
func (w Wording) OffsetDeletion(d kgroups.OffsetDeletion) (handled, failed bool) {
	if !w.StandsIn || len(d.Partitions) == 0 {
		return false, false
	}
	partitionFailed := func(p kgroups.PartitionDeletion) bool { return p.Err != nil && !isWholeTopic(p.TopicPartition) }
	switch known, isKnown := errorFor(d.Err); {
	case isKnown:
		w.Errorf("%s", known.message)
	case d.Err != nil:
		w.Errorf("Encountered some unknown error: %s", Exception(d.Err))
	case slices.ContainsFunc(d.Partitions, partitionFailed):
		w.Errorf("Encountered some partition-level error, see the follow-up details.")
	default:
		return true, false
	}
	return true, true
}
