package cli

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/causes"
	"github.com/kgroups/kgroups/internal/cli/connect"
	"github.com/kgroups/kgroups/internal/cli/render"
)

var (
	flagFromGroup = &args.Flag{Name: "from-group", Arity: args.OneValue, Value: "GROUP",
		Help: "To the offsets of another group, which is only read. Needs no --topic; one narrows it."}
	flagFromCluster = &args.Flag{Name: "from-cluster", Arity: args.OneValue, Value: "NAME",
		Help: "The named cluster that --from-group is on, and that this one mirrors. " +
			"Offsets are translated, and go earlier in doubt, so records may be read twice. " +
			"The mirror must keep their order."}
	flagMirrorPrefix = &args.Flag{Name: "mirror-prefix", Arity: args.OneValue, Value: "PREFIX",
		Help: "What the mirror puts before each topic's name, with its dot, as in 'source.' for MirrorMaker 2. " +
			"Default: nothing."}
)

// parseSource checks the flags that go with --from-group, and puts the mirror's prefix before each topic that lacks it.
func (o *resetOptions) parseSource(line args.Line) error {
	prefix := line.Value(flagMirrorPrefix)
	o.fromGroup = line.Value(flagFromGroup)
	o.fromCluster = line.Value(flagFromCluster)
	o.mirrorPrefix = prefix
	for i, t := range o.reset.Topics {
		o.reset.Topics[i].Topic = prefix + strings.TrimPrefix(t.Topic, prefix)
	}
	switch err := cmp.Or(line.OnlyWith(flagFromCluster, flagFromGroup),
		line.OnlyWith(flagMirrorPrefix, flagFromCluster)); {
	case err != nil || !line.Has(flagFromGroup):
		return err
	case !regexp.MustCompile(`^[\w.-]*$`).MatchString(prefix):
		return args.Usage("%s: '%s' cannot begin a topic's name", flagMirrorPrefix, prefix)
	case o.listed():
		return args.Usage("%s copies to the groups that %s names, not to a listing", flagFromGroup, flagGroup)
	case !line.Has(flagFromCluster) && slices.Contains(line.Values(flagGroup), line.Value(flagFromGroup)):
		return args.Usage("group '%s' is both the source and the target", line.Value(flagFromGroup)).
			WithHint("If the source is on another cluster, add %s NAME.", flagFromCluster)
	}
	return nil
}

// sourceTarget returns the target of --from-group, whose source is on that cluster.
func (o *resetOptions) sourceTarget(from *connect.Cluster) kgroups.Target {
	source := kgroups.ResetSource{Group: o.fromGroup, Kinds: o.kinds, MirrorPrefix: o.mirrorPrefix}
	if o.fromCluster != "" {
		source.Cluster = from.Client
	}
	return kgroups.FromGroup(source)
}

// reportSource prints the errors that are about the source, with hints for its cluster and name. It returns the others.
func (o *resetOptions) reportSource(ctx context.Context, out *output, from *connect.Cluster, err error) error {
	var ofSource, others []error
	for _, err := range causes.Leaves(err) {
		if _, ok := errors.AsType[*kgroups.ResetSourceError](err); ok {
			ofSource = append(ofSource, err)
		} else {
			others = append(others, err)
		}
	}
	for _, c := range causes.Group(ofSource) {
		if o.fromCluster == "" {
			out.Errorf("%s", from.Explain(c.Err))
		} else {
			out.Errorf("on cluster %s: %s", from.Name, from.Explain(c.Err))
		}
		if other, ok := errors.AsType[*kgroups.GroupKindError](c.Err); ok && other.Kind != "" {
			out.Notef("To copy between %[1]s groups, add %[2]s %[1]s, and %[3]s for a new one. "+
				"With %[2]s %[4]s, the target may be an existing group of any kind.",
				other.Kind, flagGroupType, flagCreate, anyKind)
		}
		if errors.Is(c.Err, kgroups.ErrGroupNotFound) {
			suggestGroups(ctx, out, from, []string{o.fromGroup})
		}
	}
	return errors.Join(others...)
}

// hintAtMirror follows the errors of a move from another cluster.
func (o *resetOptions) hintAtMirror(out *output, err error) {
	_, ofSource := errors.AsType[*kgroups.ResetSourceError](err)
	switch prefix := o.mirrorPrefix; {
	case o.fromCluster == "":
	case errors.Is(err, context.DeadlineExceeded):
		out.Notef("Translating reads records on both clusters. For many partitions, raise %s or move one %s at a time.",
			connect.FlagTimeout, flagTopic)
	case ofSource || !errors.Is(err, kerr.UnknownTopicOrPartition):
	default:
		if prefix == "" {
			out.Notef("MirrorMaker 2 puts the source's alias and a dot before each topic. Give them with %s.",
				flagMirrorPrefix)
		} else if !strings.HasSuffix(prefix, ".") {
			out.Notef("%s is taken as it is: its dot may be missing.", flagMirrorPrefix)
		}
		out.Notef("To leave out a topic that is not mirrored, name the others with %s.", flagTopic)
	}
}

// basisWarnings say why a partition did not get the exact place.
var basisWarnings = []struct {
	basis kgroups.ResetBasis
	text  string
}{
	{kgroups.BasisMirrorBehind, "the mirror has not yet got all that the group has read; " +
		"from its end, the group reads those records again"},
	{kgroups.BasisRecordMissing, "the mirror lacks the first unread record, as after compaction; " +
		"the group starts before the unread ones that it has"},
	{kgroups.BasisEarlier, "the exact place cannot be told, so the group starts earlier and may read records again"},
	{kgroups.BasisCommitExpired, "the commit is below the start of the source's log, " +
		"so the group starts at the mirror's start"},
	{kgroups.BasisNoTimestamp, "the record at the commit has no timestamp, so the group starts at the mirror's start"},
	{kgroups.BasisNoRecords, "no record is left to go by, so the group starts at the mirror's start"},
}

// commentOnSource comments only once, since all groups got the same from the source.
func (o *resetOptions) commentOnSource(out *output, from *connect.Cluster, resets []kgroups.GroupReset) {
	i := slices.IndexFunc(resets, func(g kgroups.GroupReset) bool { return g.Source != nil })
	if i < 0 {
		return
	}
	source := resets[i].Source
	if o.fromCluster != "" {
		out.Notef("Source: group '%s' on %s", source.Group, from.Whereabouts())
	}
	if source.SameClusterID {
		out.Warnf("both clusters have the id %s: either they were set up alike, "+
			"or %s is this cluster by another address", from.Identity().ID, from.Name)
	}
	if source.Running {
		out.Warnf("source group '%s' is still running: what it reads from now on will be read again; stop it first",
			source.Group)
	}
	if len(source.Uncommitted) > 0 {
		out.Notef("Source group '%s' has no position on %s, so the copy has none there either: "+
			"auto.offset.reset decides.",
			source.Group, somePartitions(source.Uncommitted))
	}
	for _, warning := range basisWarnings {
		var partitions []kgroups.TopicPartition
		for _, p := range resets[i].Partitions {
			// Nothing is read again from the start of an empty log.
			if p.Source != nil && p.Source.Basis == warning.basis &&
				(warning.basis != kgroups.BasisNoRecords || p.Source.NewLag > 0) {
				partitions = append(partitions, p.TopicPartition)
			}
		}
		if len(partitions) > 0 {
			out.Warnf("%s: %s", somePartitions(partitions), warning.text)
		}
	}
}

// somePartitions names the first partitions, as in a:0,1;b:2, and says how many more there are.
func somePartitions(partitions []kgroups.TopicPartition) string {
	shown := min(len(partitions), 20)
	// The shown partitions make one name, and the others are only counted.
	names := make([]string, 1+len(partitions)-shown)
	names[0] = render.Partitions(partitions[:shown])
	return group.Some(names, 1)
}
