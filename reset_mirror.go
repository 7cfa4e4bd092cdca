package kgroups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/failure"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/logs/mirror"
	"github.com/kgroups/kgroups/internal/wire"
	"github.com/kgroups/kgroups/internal/words"
)

// translationsAtOnce bounds the memory, since each may hold a fetch of several MiB.
const translationsAtOnce = 16

// translate replaces the source's offsets by those of the mirror.
func (s *sourceReading) translate(ctx context.Context, groups []*Group) error {
	if err := cmp.Or(s.checkClusters(groups), s.checkTopics(ctx)); err != nil {
		return err
	}
	originals, copies := logs.Set{}, logs.Set{}
	for i, c := range s.commits {
		originals.Add(s.original(i))
		copies.Add(c.TopicPartition)
	}
	// In this order, the mirror holds nothing that the source's bounds leave out.
	copies.Read(ctx, s.to, logs.Start, logs.End)
	originals.Read(ctx, s.from, logs.Start, logs.End)

	errs := make([]error, len(s.commits))
	var running errgroup.Group
	running.SetLimit(translationsAtOnce)
	for i, c := range s.commits {
		running.Go(func() error {
			errs[i] = s.translateOne(ctx, i, originals[s.original(i)], copies[c.TopicPartition])
			return nil
		})
	}
	_ = running.Wait()
	if err := s.sumUp(errs); err != nil {
		return err
	}
	s.noticeMovingSource(ctx)
	return nil
}

func (s *sourceReading) original(i int) TopicPartition {
	return TopicPartition{Topic: s.found[i].Topic, Partition: s.commits[i].Partition}
}

// checkClusters refuses a source that is this very cluster, unless topics and groups both differ.
// An id alone proves nothing, since clusters that were set up from one template share it.
func (s *sourceReading) checkClusters(groups []*Group) error {
	id := s.to.ClusterID()
	if id == "" || id != s.from.ClusterID() {
		return nil
	}
	isInBoth := func(node int32) bool { return s.to.Broker(node) == s.from.Broker(node) }
	if !slices.ContainsFunc(s.to.Nodes(), isInBoth) {
		s.group.SameClusterID = true
		return nil
	}
	switch {
	case slices.ContainsFunc(groups, func(g *Group) bool { return g.Name == s.Group }):
		return fmt.Errorf("%w: the source's cluster is this one (id %s), so group '%s' would be its own source",
			ErrRefused, id, s.Group)
	case s.MirrorPrefix == "":
		return fmt.Errorf("%w: the source's cluster is this one (id %s); to copy within a cluster, name no other",
			ErrRefused, id)
	}
	return nil
}

// checkTopics demands that each topic has a mirror with the same partitions.
func (s *sourceReading) checkTopics(ctx context.Context) error {
	names := slices.Sorted(maps.Keys(s.topics))
	mirrors, err := s.to.AwaitTopics(ctx,
		each.Map(names, func(name string) string { return s.MirrorPrefix + name }), false)
	if err != nil {
		return err
	}
	for _, name := range names {
		switch original, copied := s.topics[name], mirrors[s.MirrorPrefix+name]; {
		case original.Err != nil:
			return s.sourceError(fmt.Errorf("topic '%s': %w", name, original.Err))
		case copied.Err != nil:
			return fmt.Errorf("the mirror's topic '%s': %w", s.MirrorPrefix+name, copied.Err)
		case len(original.Leaders) != len(copied.Leaders):
			return fmt.Errorf("%w: the partitions differ: topic '%s' has %d in the source, "+
				"and '%s' has %d in the mirror",
				ErrRefused, name, len(original.Leaders), s.MirrorPrefix+name, len(copied.Leaders))
		}
	}
	return nil
}

func (s *sourceReading) translateOne(ctx context.Context, i int, original, copied *logs.Bounds) error {
	if err := cmp.Or(original.Start.Err, original.End.Err); err != nil {
		return s.sourceError(err)
	}
	if err := cmp.Or(copied.Start.Err, copied.End.Err); err != nil {
		return err
	}
	c, found := &s.commits[i], &s.found[i]
	place, err := mirror.Translate(
		mirror.Log{Start: original.Start.At, End: original.End.At, Reader: mirror.AtBroker(ctx, s.from, s.original(i))},
		mirror.Log{Start: copied.Start.At, End: copied.End.At, Reader: mirror.AtBroker(ctx, s.to, c.TopicPartition)},
		found.Commit)
	if ofSource, ok := errors.AsType[*mirror.SourceError](err); ok {
		return s.sourceError(ofSource.Unwrap())
	}
	if wire.IsAny(err, mirror.ErrAppendTime, mirror.ErrBeyondEnd, mirror.ErrBeginsLate, mirror.ErrLeftOut,
		mirror.ErrNoMatch) {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	// The metadata may speak of the source's offsets, or of records that are now read again.
	c.Offset, c.Metadata = place.Offset, ""
	found.Lag, found.Basis, found.Unmatched = original.End.At-found.Commit, ResetBasis(place.Basis), place.Unmatched
	if place.Timestamp >= 0 {
		found.Time = time.UnixMilli(place.Timestamp)
	}
	return err
}

// sumUp makes one error of the partitions', with each cause once.
func (s *sourceReading) sumUp(errs []error) error {
	var causes []error
	partitions := map[string][]string{}
	for i, err := range errs {
		if err == nil {
			continue
		}
		if partitions[err.Error()] == nil {
			causes = append(causes, err)
		}
		partitions[err.Error()] = append(partitions[err.Error()], s.commits[i].Name())
	}
	if len(causes) == 0 {
		return nil
	}
	const shown = 4
	causes = causes[:min(shown, len(causes))]
	reasons := each.Map(causes, func(err error) string {
		return fmt.Sprintf("%s: %v", words.Some(partitions[err.Error()]), err)
	})
	return failure.Reword("nothing was changed, because of "+strings.Join(reasons, "; and of "), causes...)
}

// noticeMovingSource finds consumers that are no members. A failure to look again spoils nothing.
func (s *sourceReading) noticeMovingSource(ctx context.Context) {
	ctx, cancel := wire.OptionalStep(ctx, outsiderReadTimeout)
	defer cancel()
	g, err := s.snapshot(ctx)
	for i := 0; err == nil && i < len(s.found); i++ {
		s.group.Running = s.group.Running || group.Moved(group.OffsetAt(s.found[i].Commit), g.Commit(s.original(i)))
	}
}
