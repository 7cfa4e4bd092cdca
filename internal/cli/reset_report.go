package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/each"
)

func (a *app) printResets(cl *cluster, resets []kgroups.GroupReset, err error) error {
	// The Java tool prints its table after a refusal, but not after a failure.
	planned := err == nil || slices.ContainsFunc(resets, func(g kgroups.GroupReset) bool {
		if a.args.java && errors.Is(g.Err, kerr.LeaderNotAvailable) {
			return false
		}
		return errors.Is(g.Err, kgroups.ErrGroupActive) || errors.Is(g.Err, kgroups.ErrNoOffsets) && a.args.has(flagFromFile) ||
			len(g.Partitions) > 0 && !errors.Is(g.Err, kgroups.ErrNoCommit)
	})
	switch {
	case !a.text() || !planned || isHazard(err) || errors.Is(err, errNoRecord):
	case a.args.has(flagExport):
		defer fmt.Fprintln(a.stdout())
		return a.printCSV(cl, each.Map(resets, newOffsetsOf))
	case a.args.has(flagFromGroup):
		render.ResetsFromGroup(a.stdout(), resets, a.args.has(flagFromCluster))
	case !a.args.has(flagExecute) && (a.args.has(flagForce) || slices.ContainsFunc(resets, needsForce)):
		render.ResetPreview(a.stdout(), resets)
	default:
		render.Resets(a.stdout(), resets)
	}
	return nil
}

// needsForce is true for the preview of a running group.
func needsForce(g kgroups.GroupReset) bool { return g.Err == nil && len(g.Members) > 0 }

// concludeResets sums up below the table, says what executing a preview would need, and finishes the record.
func (a *app) concludeResets(recording *recording, resets []kgroups.GroupReset, preview bool, err error) (render.Change, error) {
	if summary := render.ResetEffect(resets); summary != "" {
		a.notef("%s", summary)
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
		a.notef("Members are running in %s. Executing needs %s to take over, or %s until they have stopped.", nameGroups(forcible), flagForce, flagWait)
	}
	if len(unforcible) > 0 {
		a.notef("Members are running in %s, which cannot be taken over. Executing needs %s until they have stopped.", nameGroups(unforcible), flagWait)
	}
	a.printHazards(hazards, err)
	if preview && !a.args.has(flagDryRun) && err == nil {
		a.notef("Nothing was changed: this is a dry run. Add %s to apply it.", flagExecute)
	}
	return recording.finish(err)
}

func newOffsetsOf(g kgroups.GroupReset) kgroups.GroupOffsets {
	offsets := kgroups.GroupOffsets{Group: g.Group}
	for _, p := range g.Partitions {
		if render.Holds(p) && p.New.Valid {
			offsets.Commits = append(offsets.Commits, kgroups.Commit{TopicPartition: p.TopicPartition, Offset: p.New.At})
		}
	}
	return offsets
}

// printResetRefusal prints the errors that have a sentence in the Java tool, and reports whether err was one.
func (a *app) printResetRefusal(err error, resets []kgroups.GroupReset) bool {
	e, ok := errors.AsType[*kgroups.GroupError](err)
	if !ok || errors.Is(err, kgroups.ErrOutcomeUnknown) {
		return false
	}
	i, found := slices.BinarySearchFunc(resets, e.Group, func(g kgroups.GroupReset, name string) int { return cmp.Compare(g.Group, name) })
	switch {
	case a.args.java && a.args.has(flagExport) && errors.Is(err, kgroups.ErrGroupNotFound) && len(resets) > 1:
		a.warnf("%v", err) // it has no rows to miss, and an error line would keep the others' from importing
	case errors.Is(err, kgroups.ErrNoOffsets) && a.args.has(flagFromFile):
		a.javaErrorf("No reset plan for group %s found.", e.Group)
		a.notef("The file names other groups. To copy offsets, use the three columns that --export-offsets writes for one --group.")
	case found && errors.Is(err, kgroups.ErrGroupActive) && !a.args.has(flagForce):
		state := resets[i].State
		if state == kgroups.StateEmpty || state == kgroups.StateDead {
			return false // members came while the command ran
		}
		a.javaErrorf("Assignments can only be reset if the group '%s' is inactive, but the current state is %s.", e.Group, state)
		a.printBlockingMembers(e.Group, resets[i].Members)
		a.notef("%s.", choicesForRunningGroup(resets[i], errors.Is(err, kgroups.ErrWaitExpired)))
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

func (a *app) printBlockingMembers(group string, members []kgroups.Member) {
	if len(members) > 0 {
		render.Obstacles(a.stderr(), group, members)
		fmt.Fprintln(a.stderr())
	}
}

// commentOnReset says on stderr what the table does not show.
func (a *app) commentOnReset(g kgroups.GroupReset) {
	outcomes := map[kgroups.Outcome]int{}
	for _, p := range g.Partitions {
		if outcomes[p.Outcome]++; render.Holds(p) {
			a.commentOnAdjustment(g.Group, p)
		}
	}
	hadCommits := slices.ContainsFunc(g.Partitions, func(p kgroups.PartitionReset) bool { return p.Old.Valid })
	if g.State == kgroups.StateDead && g.Err == nil && !hadCommits && len(g.Partitions) > 0 {
		a.notef("Group '%s' did not exist; a reset creates it.", g.Group)
		if g.Type.Kind() == kgroups.KindStreams {
			a.notef("Kafka shows it as a consumer group until the application joins and takes the offsets over.")
		}
	}
	a.warnOfNoCommitThen(g)
	if g.Err == nil {
		a.noteLeftBehind(g.Group, g.Type, g.InternalTopics)
	}
	if g.AtRisk && !a.args.has(flagExecute) {
		a.warnf("group '%s' has cooperative members that are not Java's: one that is not back within --grace may ignore a forced reset", g.Group)
	}
	if !a.mayHoldGroups() || len(g.Partitions) == 0 || isHazard(g.Err) {
		return
	}
	summary := fmt.Sprintf("Group '%s': removed %s and reset %d of %s", g.Group,
		render.Count(countRemoved(g.Removed), "member"), outcomes[kgroups.OutcomeDone], render.Count(len(g.Partitions), "partition"))
	if unknown := outcomes[kgroups.OutcomeUnknown]; unknown > 0 {
		summary += fmt.Sprintf("; the outcome of %d is unknown", unknown)
	}
	if unsure := len(g.Removed) - countRemoved(g.Removed); unsure > 0 {
		summary += fmt.Sprintf("; %s more may have been removed", render.Count(unsure, "member"))
	}
	a.notef("%s.", summary)
}

func countRemoved(members []kgroups.MemberResult) int {
	return len(slices.DeleteFunc(slices.Clone(members), func(m kgroups.MemberResult) bool { return m.Outcome != kgroups.OutcomeDone }))
}

func (a *app) commentOnAdjustment(group string, p kgroups.PartitionReset) {
	var why string
	switch p.Adjustment {
	case kgroups.AdjustedToStart:
		why = fmt.Sprintf("%d is below the log's start", p.Requested)
	case kgroups.AdjustedToEnd:
		why = fmt.Sprintf("%d is beyond the log's end", p.Requested)
	case kgroups.AdjustedNoCommit:
		why = "there is no commit to keep"
	case kgroups.AdjustedNoRecord:
		if a.args.java && !a.args.has(flagExport) {
			a.warnOfNoRecordAsJava(p.TopicPartition)
			return
		}
		why = "no record is that late"
	default:
		return
	}
	a.warnf("group '%s', %s: %s, so the new offset is %d", group, p.Name(), why, p.New.At)
}
