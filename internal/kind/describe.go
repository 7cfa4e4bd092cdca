package kind

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/wire"
)

// Group is a group as its coordinator describes it.
type Group struct {
	Name               string
	Type               Type
	ProtocolType       string
	State              string
	Assignor           string
	Epoch, TargetEpoch int32
	// Members is sorted by id.
	Members []Member
	// InternalTopics holds the changelog and repartition topics of a streams group.
	InternalTopics []string
	Commits        Commits
	Err            error
	Hints
}

// Hints is what a description says that serves only to prepare a change.
type Hints struct {
	Allowed wire.Allowed
	// MayKeepPositions is set if a member is cooperative and not known to be Java, which lets go when removed.
	// franz-go does not, if a refused commit or join is how it learns of its removal.
	MayKeepPositions bool
	// KeptPositions is set if such a member brought partitions along when it last joined.
	KeptPositions bool
	// MayCommitLate is set if a member subscribes in an early format, as kafka-go's do. Once
	// they have rejoined, they send the commit that they had under way when they were removed.
	MayCommitLate bool

	// protocol is what one member of a Stable classic group joined with.
	protocol kmsg.JoinGroupRequestProtocol
}

// Member is one member of a group.
type Member struct {
	ID, InstanceID, ClientID, Host string
	Assignment, Target             []wire.TopicPartition
	AssignmentUnreadable           bool
	Epoch                          int32
	// Protocol tells the members of a mixed group apart.
	Protocol Type
	// Tasks is set in a streams group.
	Tasks *Tasks
}

const stateDead = "Dead"

// Reading says what Read asks for besides the members.
type Reading struct {
	Commits bool
	// Permissions asks what the user may do to each group.
	Permissions bool
	// Removal checks that the coordinator can remove members.
	Removal bool
}

// Read fills groups from their coordinator, in one round trip unless some are missing or of a
// rarer kind. Each has its Name set, and its Type if a listing has told.
func Read(ctx context.Context, r *wire.Router, node int32, groups []*Group, what Reading) {
	first := describeAs(groups, what.Permissions, 2, consumer{}, classic{}, share{}, streams{})
	calls := first.calls
	commits := offsetReadings{}
	if what.Commits {
		calls = append(calls, commits.read(groups)...)
	}
	canRemove := true
	if what.Removal {
		calls = append(calls, checkBatchedLeave(&canRemove))
	}
	r.Send(ctx, node, calls...)
	first.fill(groups)

	// Every kind is asked for, the first two again: a group can change kind between two requests.
	missing := slices.DeleteFunc(slices.Clone(groups), func(g *Group) bool { return !errors.Is(g.Err, ErrNotFound) })
	second := describeAs(missing, what.Permissions, len(kinds), kinds...)
	r.Send(ctx, node, second.calls...)
	second.fill(missing)
	// Commits are read again if the coordinator did not know the group as the kind that they were read for.
	// They alone show a stopped group that is called Dead.
	r.Send(ctx, node, commits.read(slices.DeleteFunc(missing, func(g *Group) bool {
		return what.Commits && g.Err != nil || !what.Commits && g.State != stateDead
	}))...)

	for _, g := range groups {
		if read := commits[g]; read != nil {
			g.setCommits(*read)
		}
		if !canRemove && g.Err == nil && len(g.Members) > 0 {
			g.Err = errLeaveTooOld
		}
	}
}

// offsetReadings holds the latest reading of each group's offsets.
type offsetReadings map[*Group]*Commits

// read returns a call for each way of reading that the groups' kinds have.
func (o offsetReadings) read(groups []*Group) (calls []wire.Call) {
	byWay := map[Offsets][]*Group{}
	for _, g := range groups {
		way := Of(g.Type, g.ProtocolType).Offsets()
		byWay[way] = append(byWay[way], g)
	}
	for way, groups := range byWay {
		into := make([]Commits, len(groups))
		for i, g := range groups {
			o[g] = &into[i]
		}
		calls = append(calls, way.ReadOffsets(names(groups), into))
	}
	return calls
}

func names(groups []*Group) []string {
	return each.Map(groups, func(g *Group) string { return g.Name })
}

func (g *Group) setCommits(c Commits) {
	if g.State == stateDead && (len(c.Partitions) > 0 || c.Err != nil) {
		// Some services that speak Kafka's protocol call a stopped group Dead.
		g.Type, g.Err = Classic, nil
	}
	if g.Err == nil || g.Type != "" {
		g.Err, g.Commits = cmp.Or(g.Err, c.Err), c
	}
}

// descriptions gathers what the requests of several kinds say about the same groups.
type descriptions struct {
	calls []wire.Call
	best  map[string]*Group
	err   error
}

// describeAs asks each of the kinds about the groups that are of it, and the first few also about those of unknown kind.
func describeAs(groups []*Group, permissions bool, few int, kinds ...Kind) *descriptions {
	d := &descriptions{best: make(map[string]*Group, len(groups))}
	for i, k := range kinds {
		t := k.Traits().Type
		candidates := slices.DeleteFunc(slices.Clone(groups), func(g *Group) bool { return g.Type != t && (g.Type != "" || i >= few) })
		if len(candidates) > 0 {
			d.calls = append(d.calls, k.describe(names(candidates), permissions, d.add))
		}
	}
	return d
}

func (d *descriptions) add(groups []Group, err error) {
	if err != nil && !errors.Is(err, wire.ErrBrokerTooOld) {
		d.err = err
	}
	for i := range groups {
		if g := &groups[i]; d.best[g.Name] == nil || g.weight() > d.best[g.Name].weight() {
			d.best[g.Name] = g
		}
	}
}

func (d *descriptions) fill(groups []*Group) {
	for _, g := range groups {
		if described := d.best[g.Name]; described != nil && d.err == nil {
			*g = *described
			slices.SortFunc(g.Members, func(a, b Member) int { return cmp.Compare(a.ID, b.ID) })
		} else {
			*g = Group{Name: g.Name, Err: cmp.Or(d.err, wire.ErrUnanswered)}
		}
	}
}

// weight ranks the answers of several kinds about one group. Of the descriptions,
// a classic one counts least: the embedded broker gives one for any group.
func (g *Group) weight() int {
	switch {
	case errors.Is(g.Err, ErrNotFound) && g.State == "":
		return 0
	case errors.Is(g.Err, ErrNotFound):
		return 1
	case g.Err == nil && g.Type == Classic:
		return 2
	case g.Err != nil:
		return 3
	}
	return 4
}

// describeCall sends req, and has parse read the groups of its answer.
func describeCall[R kmsg.Response](req kmsg.Request, found func([]Group, error), parse func(R) []Group) wire.Call {
	return wire.One(req, func(a wire.Answer) {
		if a.Err != nil {
			found(nil, a.Err)
		} else {
			found(parse(a.Resp.(R)), nil)
		}
	})
}

func undescribed(name string, t Type, code int16) Group {
	switch code {
	case kerr.UnsupportedVersion.Code, kerr.InvalidGroupID.Code: // the kind is switched off, or cannot have the empty name
		return Group{Name: name, Err: errNoSuchGroup}
	case kerr.TopicAuthorizationFailed.Code:
		err := wire.Reword("not authorized: needs DESCRIBE on every topic of the group", kerr.TopicAuthorizationFailed)
		return Group{Name: name, Type: t, Err: err}
	}
	return Group{Name: name, Err: check(wire.ToDescribe, code)}
}

func appendPartitions(to []wire.TopicPartition, topic string, partitions []int32) []wire.TopicPartition {
	for _, partition := range partitions {
		to = append(to, wire.TopicPartition{Topic: topic, Partition: partition})
	}
	return to
}
