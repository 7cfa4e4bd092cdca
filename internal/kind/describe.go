package kind

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/wire"
)

// Reading says what Read asks for besides the members.
type Reading struct {
	Commits bool
	// Permissions asks what the user may do to each group.
	Permissions bool
	// Removal checks that the coordinator can remove members.
	Removal bool
}

// Read fills in the groups from their coordinator. That takes one round trip, unless a group is missing or turns
// out to be a share or streams group, or is a streams group whose topics have yet to be looked up. The caller sets
// each group's Name, and its Type if a listing gave it.
func Read(ctx context.Context, r *wire.Router, node int32, groups []*group.Group, what Reading) {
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

	// Ask about the missing groups as every kind. That includes the two kinds already tried, because a group can
	// change its kind between two requests.
	missing := slices.DeleteFunc(slices.Clone(groups), func(g *group.Group) bool {
		return !errors.Is(g.Err, group.ErrNotFound)
	})
	second := describeAs(missing, what.Permissions, len(kinds), kinds...)
	r.Send(ctx, node, second.calls...)
	second.fill(missing)
	// Read the commits again for the groups that were only found now, since they were read for the wrong kind. If
	// commits were not asked for, read them for Dead groups only: they show whether such a group exists after all.
	r.Send(ctx, node, commits.read(slices.DeleteFunc(missing, func(g *group.Group) bool {
		return what.Commits && g.Err != nil || !what.Commits && g.State != group.StateDead
	}))...)

	dropImplied(ctx, r, groups)

	coordinator := r.Broker(node)
	for _, g := range groups {
		g.Coordinator = coordinator
		read := Commits{}
		if commits[g] != nil {
			read = acceptCommits(g, *commits[g])
		}
		if what.Commits {
			setPartitions(g, read)
		}
		if !canRemove && g.Err == nil && len(g.Members) > 0 {
			g.Err = errLeaveTooOld
		}
	}
}

// ReadOne reads the members of one group from a broker that is known to coordinate it.
func ReadOne(ctx context.Context, r *wire.Router, node int32, name string) *group.Group {
	g := &group.Group{Name: name}
	Read(ctx, r, node, []*group.Group{g}, Reading{})
	return g
}

// offsetReadings holds the latest reading of each group's offsets.
type offsetReadings map[*group.Group]*Commits

// read returns the calls that read the groups' offsets, one for each implementation of Offsets that they need.
func (o offsetReadings) read(groups []*group.Group) (calls []wire.Call) {
	byReader := map[Offsets][]*group.Group{}
	for _, g := range groups {
		reader := Of(g.Type).Offsets()
		byReader[reader] = append(byReader[reader], g)
	}
	for reader, groups := range byReader {
		into := make([]Commits, len(groups))
		for i, g := range groups {
			o[g] = &into[i]
		}
		calls = append(calls, reader.ReadOffsets(names(groups), into))
	}
	return calls
}

func names(groups []*group.Group) []string {
	return each.Map(groups, func(g *group.Group) string { return g.Name })
}

// acceptCommits returns a group's commits, and copies their error to the group if it has none. It returns no
// commits for a group that could not be described.
func acceptCommits(g *group.Group, c Commits) Commits {
	if g.State == group.StateDead && (len(c.Partitions) > 0 || c.Err != nil) {
		// Some services that speak Kafka's protocol call a stopped group Dead.
		g.Type, g.Err = group.TypeClassic, nil
	}
	if g.Err != nil && g.Type == "" {
		return Commits{}
	}
	g.Err = cmp.Or(g.Err, c.Err)
	return c
}

// descriptions gathers what the requests of several kinds say about the same groups.
type descriptions struct {
	calls []wire.Call
	best  map[string]*group.Group
	err   error
}

// describeAs builds a describe request for each of the kinds, with the groups of that kind. Groups whose kind is
// unknown are added to the requests of the first kindsToTry kinds.
func describeAs(groups []*group.Group, permissions bool, kindsToTry int, kinds ...Kind) *descriptions {
	d := &descriptions{best: make(map[string]*group.Group, len(groups))}
	for i, k := range kinds {
		t := k.protocol().groupType
		candidates := slices.DeleteFunc(slices.Clone(groups), func(g *group.Group) bool {
			return g.Type != t && (g.Type != "" || i >= kindsToTry)
		})
		if len(candidates) > 0 {
			asked := names(candidates)
			d.calls = append(d.calls, k.describe(asked, permissions, func(found []group.Group, err error) {
				d.add(asked, found, err)
			}))
		}
	}
	return d
}

// add takes in the answer for one kind. A group that it leaves out may be of that kind, so the other kinds' "not
// found" must not stand for it.
func (d *descriptions) add(asked []string, found []group.Group, err error) {
	if err != nil {
		if !errors.Is(err, wire.ErrBrokerTooOld) {
			d.err = err
		}
		return
	}
	answers := make(map[string]*group.Group, len(found))
	for i := range found {
		answers[found[i].Name] = &found[i]
	}
	for _, name := range asked {
		g := answers[name]
		if g == nil {
			g = &group.Group{Name: name, Err: wire.ErrUnanswered}
		} else if isMisnumbered(g) {
			g = &group.Group{Name: name, Err: wire.ErrMisnumbered}
		}
		if d.best[name] == nil || answerRank(g) > answerRank(d.best[name]) {
			d.best[name] = g
		}
	}
}

// isMisnumbered reports whether the broker assigns a negative partition. In a classic group a client assigns them, so
// such a number is shown as it is.
func isMisnumbered(g *group.Group) bool {
	isNegative := func(tp group.TopicPartition) bool { return tp.Partition < 0 }
	return g.Type != group.TypeClassic && slices.ContainsFunc(g.Members, func(m group.Member) bool {
		return slices.ContainsFunc(m.Assignment, isNegative)
	})
}

func (d *descriptions) fill(groups []*group.Group) {
	for _, g := range groups {
		if described := d.best[g.Name]; described != nil && d.err == nil {
			*g = *described
			slices.SortFunc(g.Members, func(a, b group.Member) int { return cmp.Compare(a.ID, b.ID) })
			g.Members = slices.CompactFunc(g.Members, func(a, b group.Member) bool { return a.ID == b.ID })
		} else {
			*g = group.Group{Name: g.Name, Err: cmp.Or(d.err, wire.ErrUnanswered)}
		}
	}
}

// answerRank ranks the answers that the requests of several kinds gave about one group. The highest is used. A
// classic description ranks below other descriptions, because the embedded broker gives one for any group.
func answerRank(g *group.Group) int {
	switch {
	case errors.Is(g.Err, group.ErrNotFound) && g.State == "":
		return 0
	case errors.Is(g.Err, group.ErrNotFound):
		return 1
	case g.Err == nil && g.Type == group.TypeClassic:
		return 2
	case g.Err != nil:
		return 3
	}
	return 4
}

// describeCall sends req, and has parse read the groups of its answer.
func describeCall[R kmsg.Response](
	req kmsg.Request, found func([]group.Group, error), parse func(R) []group.Group,
) wire.Call {
	return wire.One(req, func(a wire.Answer) {
		if a.Err != nil {
			found(nil, a.Err)
		} else {
			found(parse(a.Resp.(R)), nil)
		}
	})
}

func describeFailure(name string, t group.Type, code int16) group.Group {
	switch code {
	case kerr.UnsupportedVersion.Code, kerr.InvalidGroupID.Code:
		// This kind of group is switched off on the broker, or cannot have the empty name.
		return group.Group{Name: name, Err: errNoSuchGroup}
	case kerr.TopicAuthorizationFailed.Code:
		err := failure.Reword("not authorized: needs DESCRIBE on every topic of the group",
			kerr.TopicAuthorizationFailed)
		return group.Group{Name: name, Type: t, Err: err}
	}
	return group.Group{Name: name, Err: check(wire.ToDescribe, code)}
}

func appendPartitions(to []group.TopicPartition, topic string, partitions []int32) []group.TopicPartition {
	for _, partition := range partitions {
		to = append(to, group.TopicPartition{Topic: topic, Partition: partition})
	}
	return to
}
