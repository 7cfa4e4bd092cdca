package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/connect"
	"github.com/kgroups/kgroups/internal/cli/console"
	"github.com/kgroups/kgroups/internal/cli/offsetcsv"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/words"
)

func (o *resetOptions) printResets(out *output, cl *connect.Cluster, resets []kgroups.GroupReset, err error) error {
	// The Java tool prints its table after a refusal, but not after a failure.
	planned := err == nil || slices.ContainsFunc(resets, func(g kgroups.GroupReset) bool {
		if out.java.OmitsTable(g) {
			return false
		}
		return errors.Is(g.Err, kgroups.ErrGroupActive) || errors.Is(g.Err, kgroups.ErrNoOffsets) && o.fromFile != "" ||
			len(g.Partitions) > 0 && !errors.Is(g.Err, kgroups.ErrNoCommit)
	})
	switch {
	case !out.text() || !planned || isHazard(err) || errors.Is(err, errNoRecord):
	case o.export:
		defer fmt.Fprintln(out.Stdout())
		return printCSV(out, each.Map(resets, newOffsetsOf), offsetcsv.Format{Groups: !o.namesOne(), Java: o.javaCSV},
			func(group string) string { return o.exportCommand(out, cl, group) })
	case o.fromGroup != "":
		render.ResetsFromGroup(out.Text(), resets, o.fromCluster != "")
	case o.dryRun && (o.reset.Force || slices.ContainsFunc(resets, needsForce)):
		render.ResetPreview(out.Text(), resets)
	default:
		render.Resets(out.Text(), resets)
	}
	return nil
}

// exportCommand returns a command that prints one group's part of this command's CSV, and changes nothing.
func (o *resetOptions) exportCommand(out *output, cl *connect.Cluster, group string) string {
	if !o.dryRun {
		return groupCommand(cl, exportAction, group)
	}
	return groupCommand(cl, resetAction, group, out.typed.flagsWithout()...)
}

// needsForce is true for the preview of a running group.
func needsForce(g kgroups.GroupReset) bool { return g.Err == nil && len(g.Members) > 0 }

// concludeResets sums up below the table, says what executing a preview would need, and finishes the record.
func (c changeOptions) concludeResets(
	out *output, recording *recording, resets []kgroups.GroupReset, preview bool, err error,
) (render.Change, error) {
	if summary := render.ResetEffect(resets); summary != "" {
		out.Notef("%s", summary)
	}
	var hazards hazardList
	var forcible, unforcible []string
	for _, g := range resets {
		hazards.add(g.Group, g.Hazards)
		if needsForce(g) && g.Forcible {
			forcible = append(forcible, g.Group)
		} else if needsForce(g) {
			unforcible = append(unforcible, g.Group)
		}
	}
	if len(forcible) > 0 {
		out.Notef("Members are running in %s. Executing needs %s to take over, or %s until they have stopped.",
			nameGroups(forcible), flagForce, flagWait)
	}
	if len(unforcible) > 0 {
		out.Notef("Members are running in %s, which cannot be taken over. Executing needs %s until they have stopped.",
			nameGroups(unforcible), flagWait)
	}
	printHazards(out, hazards, err)
	switch {
	case !preview || err != nil:
	case !c.askedDryRun:
		out.Notef("Nothing was changed: this is a dry run. Add %s to apply it.", flagExecute)
	case console.IsTerminal(out.Out):
		out.Notef("To apply it, replace %s with %s.", flagDryRun, flagExecute)
	}
	return recording.finish(err)
}

func newOffsetsOf(g kgroups.GroupReset) kgroups.GroupOffsets {
	offsets := kgroups.GroupOffsets{Group: g.Group}
	for _, p := range g.Partitions {
		if render.Holds(p) && p.New.Valid {
			offsets.Commits = append(offsets.Commits,
				kgroups.Commit{TopicPartition: p.TopicPartition, Offset: p.New.At})
		}
	}
	return offsets
}

// printResetRefusal prints the errors that have a sentence in the Java tool, and reports whether err was one.
func (o *resetOptions) printResetRefusal(out *output, err error, resets []kgroups.GroupReset) bool {
	e, ok := errors.AsType[*kgroups.GroupError](err)
	if !ok || errors.Is(err, kgroups.ErrOutcomeUnknown) {
		return false
	}
	i, found := slices.BinarySearchFunc(resets, e.Group, func(g kgroups.GroupReset, name string) int {
		return cmp.Compare(g.Group, name)
	})
	switch {
	case out.java.MissingGroup(err, len(resets)):
	case errors.Is(err, kgroups.ErrNoOffsets) && o.fromFile != "":
		out.java.Errorf("No reset plan for group %s found.", e.Group)
		out.Notef("The file names other groups. To copy offsets, use the three columns that 'kgroups export' " +
			"writes for one group.")
	case found && errors.Is(err, kgroups.ErrGroupActive) && !o.reset.Force:
		state := resets[i].State
		if state == kgroups.StateEmpty || state == kgroups.StateDead {
			return false // members came while the command ran
		}
		out.java.Errorf("Assignments can only be reset if the group '%s' is inactive, but the current state is %s.",
			e.Group, state)
		printBlockingMembers(out, e.Group, resets[i].Members)
		out.Notef("%s.", choicesForRunningGroup(resets[i], errors.Is(err, kgroups.ErrWaitExpired)))
	default:
		return false
	}
	return true
}

func choicesForRunningGroup(g kgroups.GroupReset, waited bool) string {
	choices := fmt.Sprintf("Stop them; or add %s to reset once they have stopped", flagWait)
	force := fmt.Sprintf("add %s", flagForce)
	if waited {
		choices = fmt.Sprintf("They were still there when %s ran out. Stop them", flagWaitTimeout)
		force = fmt.Sprintf("give %s in place of %s", flagForce, flagWait)
	}
	if !g.Forcible {
		return choices
	}
	return choices + "; or " + force + " to remove them and reset at once"
}

func printBlockingMembers(out *output, group string, members []kgroups.Member) {
	if len(members) > 0 {
		render.Obstacles(out.Notes(), group, members)
		fmt.Fprintln(out.Stderr())
	}
}

// commentOnReset says on stderr what the table does not show.
func (c changeOptions) commentOnReset(out *output, cl *connect.Cluster, g kgroups.GroupReset, forced bool) {
	outcomes := map[kgroups.Outcome]int{}
	for _, p := range g.Partitions {
		outcomes[p.Outcome]++
		if render.Holds(p) {
			commentOnAdjustment(out, g.Group, p)
		}
	}
	hadCommits := slices.ContainsFunc(g.Partitions, func(p kgroups.PartitionReset) bool { return p.Old.Valid })
	if g.State == kgroups.StateDead && g.Err == nil && !hadCommits && len(g.Partitions) > 0 {
		out.Notef("Group '%s' did not exist; a reset creates it.", g.Group)
		if g.Type.Kind() == kgroups.KindStreams {
			out.Notef("Kafka shows it as a consumer group until the application joins and takes the offsets over.")
		}
	}
	warnOfNoCommitThen(out, g)
	warnOfExpiry(out, g.Group, g.ExpiryErr)
	suggestHolderRemoval(out, cl, g.Group, g.ExpiryErr)
	if g.Err == nil {
		noteLeftBehind(out, g.Group, g.Type, g.InternalTopics)
	}
	if g.AtRisk && c.dryRun {
		out.Warnf("group '%s' has cooperative members that are not Java's: "+
			"one that is not back within --grace may ignore a forced reset", g.Group)
	}
	if !forced || len(g.Partitions) == 0 || isHazard(g.Err) {
		return
	}
	summary := fmt.Sprintf("Group '%s': removed %s and reset %d of %s", g.Group,
		words.Plural(countRemoved(g.Removed), "member"), outcomes[kgroups.OutcomeDone],
		words.Plural(len(g.Partitions), "partition"))
	if unknown := outcomes[kgroups.OutcomeUnknown]; unknown > 0 {
		summary += fmt.Sprintf("; the outcome of %d is unknown", unknown)
	}
	if unsure := len(g.Removed) - countRemoved(g.Removed); unsure > 0 {
		summary += fmt.Sprintf("; %s more may have been removed", words.Plural(unsure, "member"))
	}
	out.Notef("%s.", summary)
}

func warnOfNoCommitThen(out *output, g kgroups.GroupReset) {
	if len(g.NoCommitThen) > 0 && g.Err == nil {
		out.Warnf("group '%s' had no commit then on %s, where today's is left as it is", g.Group,
			render.Partitions(g.NoCommitThen))
	}
}

func countRemoved(members []kgroups.MemberResult) int {
	return len(slices.DeleteFunc(slices.Clone(members), func(m kgroups.MemberResult) bool {
		return m.Outcome != kgroups.OutcomeDone
	}))
}

func commentOnAdjustment(out *output, group string, p kgroups.PartitionReset) {
	var why string
	switch p.Adjustment {
	case kgroups.AdjustedToStart:
		why = fmt.Sprintf("%d is below the log's start", p.Requested)
	case kgroups.AdjustedToEnd:
		why = fmt.Sprintf("%d is beyond the log's end", p.Requested)
	case kgroups.AdjustedNoCommit:
		why = "there is no commit to keep"
	case kgroups.AdjustedNoRecord:
		if out.java.NoRecord(p.TopicPartition) {
			return
		}
		why = "no record is that late"
	default:
		return
	}
	out.Warnf("group '%s', %s: %s, so the new offset is %d", group, p.Name(), why, p.New.At)
}
