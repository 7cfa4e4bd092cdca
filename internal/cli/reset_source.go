package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
)

var (
	flagFromGroup = &flag{"from-group", oneValue, "GROUP", false,
		"To the offsets of another group, which is only read. Needs no --topic; one narrows it."}
	flagFromCluster = &flag{"from-cluster", oneValue, "NAME", false,
		"The named cluster that --from-group is on, and that this one mirrors. " +
			"Offsets are translated, and go earlier in doubt, so records may be read twice. The mirror must keep their order."}
	flagMirrorPrefix = &flag{"mirror-prefix", oneValue, "PREFIX", false,
		"What the mirror puts before each topic's name, with its dot, as in 'source.' for MirrorMaker 2. Default: nothing."}
)

// parseSource checks the flags that go with --from-group, and puts the mirror's prefix before each topic that lacks it.
func (r *resetRequest) parseSource(args arguments) error {
	prefix := args.value(flagMirrorPrefix)
	for i, t := range r.opts.Topics {
		r.opts.Topics[i].Topic = prefix + strings.TrimPrefix(t.Topic, prefix)
	}
	switch err := firstOf(args.onlyWith(flagFromCluster, flagFromGroup), args.onlyWith(flagMirrorPrefix, flagFromCluster)); {
	case err != nil || !args.has(flagFromGroup):
		return err
	case !regexp.MustCompile(`^[\w.-]*$`).MatchString(prefix):
		return usage("%s: '%s' cannot begin a topic's name", flagMirrorPrefix, prefix)
	case args.lists():
		return usage("%s copies to the groups that %s names, not to a listing", flagFromGroup, flagGroup)
	case !args.has(flagFromCluster) && slices.Contains(args.values[flagGroup], args.value(flagFromGroup)):
		return usage("group '%s' is both the source and the target", args.value(flagFromGroup)).
			withHint("If the source is on another cluster, add %s NAME.", flagFromCluster)
	}
	return nil
}

// fromGroup returns the target of --from-group, whose source is on that cluster.
func (a *app) fromGroup(from *cluster, kinds []kgroups.GroupKind) kgroups.Target {
	source := kgroups.ResetSource{Group: a.args.value(flagFromGroup), Kinds: kinds, MirrorPrefix: a.args.value(flagMirrorPrefix)}
	if a.args.has(flagFromCluster) {
		source.Cluster = from.client
	}
	return kgroups.FromGroup(source)
}

// reportSource prints the errors that are about the source, with hints for its cluster and name. It returns the others.
func (a *app) reportSource(ctx context.Context, from *cluster, err error) error {
	var ofSource, others []error
	for _, err := range leaves(err) {
		if _, ok := errors.AsType[*kgroups.ResetSourceError](err); ok {
			ofSource = append(ofSource, err)
		} else {
			others = append(others, err)
		}
	}
	for _, c := range groupByCause(ofSource) {
		if !a.args.has(flagFromCluster) {
			a.errorf("%s", from.explain(c.cause))
		} else {
			a.errorf("on cluster %s: %s", from.name, from.explain(c.cause))
		}
		if other, ok := errors.AsType[*kgroups.GroupKindError](c.cause); ok && other.Kind != "" {
			a.notef("To copy between %[1]s groups, add %[2]s %[1]s, and %[3]s for a new one. With %[2]s %[4]s, the target may be an existing group of any kind.",
				other.Kind, flagGroupType, flagCreate, anyKind)
		}
		if errors.Is(c.cause, kgroups.ErrGroupNotFound) {
			a.suggestGroups(ctx, from, []string{a.args.value(flagFromGroup)})
		}
	}
	return errors.Join(others...)
}

// hintAtMirror follows the errors of a move from another cluster.
func (a *app) hintAtMirror(err error) {
	_, ofSource := errors.AsType[*kgroups.ResetSourceError](err)
	switch prefix := a.args.value(flagMirrorPrefix); {
	case !a.args.has(flagFromCluster):
	case errors.Is(err, context.DeadlineExceeded):
		a.notef("Translating reads records on both clusters. For many partitions, raise %s or move one %s at a time.", flagTimeout, flagTopic)
	case ofSource || !errors.Is(err, kerr.UnknownTopicOrPartition):
	default:
		if prefix == "" {
			a.notef("MirrorMaker 2 puts the source's alias and a dot before each topic. Give them with %s.", flagMirrorPrefix)
		} else if !strings.HasSuffix(prefix, ".") {
			a.notef("%s is taken as it is: its dot may be missing.", flagMirrorPrefix)
		}
		a.notef("To leave out a topic that is not mirrored, name the others with %s.", flagTopic)
	}
}

// basisWarnings say why a partition did not get the exact place.
var basisWarnings = []struct {
	basis kgroups.ResetBasis
	text  string
}{
	{kgroups.BasisMirrorBehind, "the mirror has not yet got all that the group has read; from its end, the group reads those records again"},
	{kgroups.BasisRecordMissing, "the mirror lacks the first unread record, as after compaction; the group starts before the unread ones that it has"},
	{kgroups.BasisEarlier, "the exact place cannot be told, so the group starts earlier and may read records again"},
	{kgroups.BasisCommitExpired, "the commit is below the start of the source's log, so the group starts at the mirror's start"},
	{kgroups.BasisNoTimestamp, "the record at the commit has no timestamp, so the group starts at the mirror's start"},
	{kgroups.BasisNoRecords, "no record is left to go by, so the group starts at the mirror's start"},
}

// commentOnSource speaks once, since all groups got the same from the source.
func (a *app) commentOnSource(from *cluster, resets []kgroups.GroupReset) {
	i := slices.IndexFunc(resets, func(g kgroups.GroupReset) bool { return g.Source != nil })
	if i < 0 {
		return
	}
	source := resets[i].Source
	if a.args.has(flagFromCluster) {
		a.notef("Source: group '%s' on %s", source.Group, from.whereabouts())
	}
	if source.SameClusterID {
		a.warnf("both clusters have the id %s: either they were set up alike, or %s is this cluster by another address", from.identity().ID, from.name)
	}
	if source.Running {
		a.warnf("source group '%s' is still running: what it reads from now on will be read again; stop it first", source.Group)
	}
	if len(source.Uncommitted) > 0 {
		a.notef("Source group '%s' has no position on %s, so the copy has none there either: auto.offset.reset decides.",
			source.Group, somePartitions(source.Uncommitted))
	}
	for _, warning := range basisWarnings {
		var partitions []kgroups.TopicPartition
		for _, p := range resets[i].Partitions {
			// Nothing is read again from the start of an empty log.
			if p.Source != nil && p.Source.Basis == warning.basis && (warning.basis != kgroups.BasisNoRecords || p.Source.NewLag > 0) {
				partitions = append(partitions, p.TopicPartition)
			}
		}
		if len(partitions) > 0 {
			a.warnf("%s: %s", somePartitions(partitions), warning.text)
		}
	}
}

func somePartitions(partitions []kgroups.TopicPartition) string {
	const shown = 20
	if len(partitions) > shown {
		return fmt.Sprintf("%s and %d more", render.Partitions(partitions[:shown]), len(partitions)-shown)
	}
	return render.Partitions(partitions)
}
