package cli

import (
	"cmp"
	"strings"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/args"
)

// Flags of the actions that change a group.
var (
	flagAccept = &args.Flag{Name: "accept", Arity: args.ManyValues, Value: "HAZARD,...",
		Help: "Go on in spite of this hazard. A preview lists the hazards of a change, " +
			"and executing refuses until each is accepted."}
	flagReason = &args.Flag{Name: "reason", Arity: args.OneValue, Value: "TEXT", MayBeEmpty: true,
		Help: "Why, for the record that 'kgroups changes' shows."}
	flagBackup = &args.Flag{Name: "backup", Arity: args.OneValue, Value: "FILE",
		Help: "Also save the old offsets as CSV in this new file, or change nothing."}
	flagNoBackup = &args.Flag{Name: "no-backup",
		Help: "Keep no record, so that the change cannot be undone. " +
			"Otherwise offsets change only once a record is under $XDG_STATE_HOME/kgroups."}
)

// offsetChangeFlags go with every change of offsets.
var offsetChangeFlags = []*args.Flag{flagAccept, flagReason, flagBackup, flagNoBackup}

// changeOptions is what all actions that change a group have in common.
type changeOptions struct {
	dryRun bool
	// askedDryRun is false for a dry run that is only the default.
	askedDryRun bool
	accept      []kgroups.HazardKind
	reason      string
	// backupPath is the file of --backup.
	backupPath string
	// noRecord keeps no record, and recordOptional goes on with a warning if none can be written.
	noRecord, recordOptional bool
}

// parseChange reads the shared flags of a change. With needsExecute, it is a dry run unless --execute is given.
func parseChange(line args.Line, needsExecute bool) (changeOptions, error) {
	accept, err := args.Choices(line, flagAccept, kgroups.HazardKinds())
	c := changeOptions{
		dryRun:      line.Has(flagDryRun) || needsExecute && !line.Has(flagExecute),
		askedDryRun: line.Has(flagDryRun),
		accept:      accept,
		reason:      line.Value(flagReason),
		backupPath:  line.Value(flagBackup),
		noRecord:    line.Has(flagNoBackup),
	}
	return c, cmp.Or(err, line.AtMostOne(flagDryRun, flagExecute), line.AtMostOne(flagBackup, flagNoBackup))
}

// notePreview says how to go on from a preview that a filter brought about.
func (c changeOptions) notePreview(out *output, groups int) {
	if groups > 0 && c.dryRun && !c.askedDryRun {
		out.Notef("Nothing was changed: with a filter, this is a preview. Add %s to apply it.", flagExecute)
	}
}

// noteLeftBehind names what Kafka keeps of a share or streams group apart from its offsets.
func noteLeftBehind(out *output, group string, groupType kgroups.GroupType, internalTopics []string) {
	if groupType.Kind() == kgroups.KindShare {
		out.Notef("Group '%s' is a share group. Kafka tells only its start offsets, "+
			"so records that were acknowledged beyond them "+
			"come again after an undo.", group)
	}
	if groupType.Kind() != kgroups.KindStreams {
		return
	}
	left := "The application's local state is"
	if len(internalTopics) > 0 {
		left = "Its internal topics (" + strings.Join(internalTopics, ", ") + ") and the application's local state are"
	}
	out.Notef("Group '%s' is a streams group. %s left untouched.", group, left)
}

func warnOfExpiry(out *output, name string, err error) {
	if err != nil {
		out.Warnf("group '%s': %v", name, err)
	}
}
