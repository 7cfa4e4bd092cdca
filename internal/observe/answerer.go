package observe

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/kgroups/kgroups/diagnose"
	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/logs/suspect"
	"github.com/kgroups/kgroups/internal/nearest"
	"github.com/kgroups/kgroups/internal/wire"
)

// answerer has a method for each kind of question in diagnose.Lookups. They are about the groups of its snapshot.
type answerer struct {
	router *wire.Router
	// decoder may be nil.
	decoder group.Decoder
	group.Snapshot
}

func (a answerer) records(
	ctx context.Context, asked []diagnose.Position,
) (map[diagnose.Position]group.Unread, map[diagnose.Position]error) {
	records, errs := map[diagnose.Position]group.Unread{}, map[diagnose.Position]error{}
	for at, found := range logs.FirstRecords(ctx, a.router, positionsOf(asked)) {
		records[diagnose.Position(at)], errs[diagnose.Position(at)] = *found, found.Offset.Err
	}
	return records, errs
}

func positionsOf(asked []diagnose.Position) []logs.Position {
	return each.Map(asked, func(p diagnose.Position) logs.Position { return logs.Position(p) })
}

// recordStays is false for a record of a transaction, which may have been open and aborted since.
func (answerer) recordStays(_ diagnose.Position, record group.Unread) bool {
	return record.Offset.Valid && !record.Transactional
}

func (a answerer) ends(
	ctx context.Context, asked []diagnose.Moment,
) (map[diagnose.Moment]group.Offset, map[diagnose.Moment]error) {
	searches := logs.Searches{}
	found := each.Map(asked, func(m diagnose.Moment) *logs.Found {
		return searches.Add(m.TopicPartition, time.UnixMilli(m.UnixMilli))
	})
	searches.Read(ctx, a.router)
	ends, errs := make(map[diagnose.Moment]group.Offset, len(asked)), map[diagnose.Moment]error{}
	for i, m := range asked {
		ends[m] = found[i].Offset
		if err := found[i].Offset.Err; err != nil {
			errs[m] = err
		}
	}
	return ends, errs
}

func endStays(_ diagnose.Moment, end group.Offset) bool { return end.Valid }

func (a answerer) newest(ctx context.Context, topics []string) (map[string]time.Time, map[string]error) {
	return logs.Newest(ctx, a.router, topics), nil
}

func (a answerer) topics(ctx context.Context, asked []string) (map[string]diagnose.TopicName, map[string]error) {
	described, err := a.router.AwaitTopics(ctx, asked, false)
	if err != nil {
		return nil, wire.FailAll(asked, err)
	}
	all := sync.OnceValues(func() ([]string, error) { return a.router.AllTopics(ctx) })
	names, errs := map[string]diagnose.TopicName{}, map[string]error{}
	for _, topic := range asked {
		if err := described[topic].Err; !errors.Is(err, wire.ErrNoSuchPartition) {
			names[topic], errs[topic] = diagnose.TopicName{Exists: err == nil}, err
		} else if known, err := all(); err == nil {
			names[topic] = diagnose.TopicName{Nearest: strings.Join(nearest.Likely(topic, known, 1), "")}
		}
	}
	return names, errs
}

func (a answerer) retentions(ctx context.Context, topics []string) (map[string]group.Retention, map[string]error) {
	return logs.Retentions(ctx, a.router, topics)
}

func (a answerer) sizes(
	ctx context.Context, partitions []group.TopicPartition,
) (map[group.TopicPartition]int64, map[group.TopicPartition]error) {
	return logs.Sizes(ctx, a.router, partitions)
}

func (a answerer) transactions(
	ctx context.Context, partitions []group.TopicPartition,
) (map[group.TopicPartition]group.Transaction, map[group.TopicPartition]error) {
	return logs.OpenTransactions(ctx, a.router, partitions)
}

func (a answerer) keys(
	ctx context.Context, partitions []group.TopicPartition,
) (map[group.TopicPartition]group.KeySample, map[group.TopicPartition]error) {
	bounds, errs := logs.Set{}, map[group.TopicPartition]error{}
	for _, tp := range partitions {
		bounds.Add(tp)
	}
	bounds.Read(ctx, a.router, logs.End)
	samples := logs.SampleKeys(ctx, a.router, each.Map(partitions, func(tp group.TopicPartition) logs.Position {
		return logs.Position{TopicPartition: tp, Offset: bounds[tp].End.At}
	}))
	for _, tp := range partitions {
		errs[tp] = cmp.Or(bounds[tp].End.Err, samples[tp].Err)
	}
	return samples, errs
}

func (a answerer) suspects(
	ctx context.Context, asked []diagnose.Position,
) (map[diagnose.Position][]group.Suspect, map[diagnose.Position]error) {
	suspects, errs := map[diagnose.Position][]group.Suspect{}, map[diagnose.Position]error{}
	for at, search := range suspect.Find(ctx, a.router, positionsOf(asked), a.decoder) {
		suspects[diagnose.Position(at)], errs[diagnose.Position(at)] = search.Suspects, search.Err
	}
	return suspects, errs
}

func (a answerer) sessionTimeouts(ctx context.Context, groups []string) (map[string]time.Duration, map[string]error) {
	var mu sync.Mutex
	timeouts, errs := map[string]time.Duration{}, map[string]error{}
	// A failure is not tried again. The findings only say less without the timeout.
	readOne := func(ctx context.Context, node int32, names []string) map[string]error {
		timeout, err := kind.SessionTimeout(ctx, a.router, node, names[0], kind.Of(a.Group(names[0]).Type))
		mu.Lock()
		defer mu.Unlock()
		timeouts[names[0]], errs[names[0]] = timeout, err
		return nil
	}
	maps.Copy(errs, a.router.AtCoordinators(ctx, groups, 1, readOne))
	return timeouts, errs
}

func (a answerer) offsetsRetentions(ctx context.Context, nodes []int32) (map[int32]time.Duration, map[int32]error) {
	var mu sync.Mutex
	retentions, errs := map[int32]time.Duration{}, map[int32]error{}
	var asking sync.WaitGroup
	for _, node := range nodes {
		asking.Go(func() {
			retention, err := kind.OffsetsRetention(ctx, a.router, node)
			mu.Lock()
			defer mu.Unlock()
			retentions[node], errs[node] = retention, err
		})
	}
	asking.Wait()
	return retentions, errs
}
