// Package suspect finds the records after a commit that differ from the ones before it.
package suspect

import (
	"context"
	"errors"
	"slices"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/each"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// offsetsAhead is the Java consumer's max.poll.records, by which a commit may trail the record that fails.
const offsetsAhead = 500

// offsetsBehind are the steps in which the records before a commit are read. A later step is taken only while
// something differs, to see whether the group has met that before.
var offsetsBehind = []int64{100, 2_000, 18_000}

// search is the state of Find at one commit.
type search struct {
	behind logs.Backwards
	ahead  []traits
	usual  baseline
	// read tells how far ahead goes. Its Err is that of the whole search.
	read logs.Result
	// endUnknown is set if the records after a difference at the end could not be read.
	endUnknown bool
}

// Find searches 500 offsets from each commit on, and compares them with up to 20,100 before it. It reads less
// where records are large or partitions many. A commit must lie within its log. decoder may be nil.
func Find(
	ctx context.Context, r *wire.Router, commits []logs.Position, decoder group.Decoder,
) map[logs.Position]group.SuspectSearch {
	rejects := func(data []byte) bool {
		return decoder != nil && errors.Is(decoder.Decode(ctx, data).Err, group.ErrUndecodable)
	}
	found := make(map[logs.Position]group.SuspectSearch, len(commits))
	for some := range slices.Chunk(commits, logs.BackwardsAtOnce) {
		for i, s := range searchAll(ctx, r, some, logs.BytesPerStep(len(commits)), rejects) {
			found[some[i]] = s.result()
		}
	}
	return found
}

func searchAll(
	ctx context.Context, r *wire.Router, commits []logs.Position, budget int64, rejects func([]byte) bool,
) []*search {
	searches := make([]*search, len(commits))
	wants := make([]logs.Want, len(commits))
	for i, commit := range commits {
		s := &search{}
		s.behind = logs.Backwards{Position: commit, Each: func(r *logs.Record) { s.usual.add(traitsOf(r, rejects)) }}
		searches[i] = s
		wants[i] = logs.Want{TopicPartition: commit.TopicPartition, From: commit.Offset, Budget: budget,
			Until: group.OffsetAt(commit.Offset + offsetsAhead), Each: func(r *logs.Record) bool {
				s.ahead = append(s.ahead, traitsOf(r, rejects))
				return true
			}}
	}
	for i, result := range logs.ReadData(ctx, r, wants) {
		s := searches[i]
		s.read = result
		if len(s.ahead) > 0 {
			// The median, since the record that is looked for may be huge.
			sizes := each.Map(s.ahead, func(t traits) int { return t.size })
			slices.Sort(sizes)
			s.behind.RecordSize = int64(sizes[(len(sizes)-1)/2])
		}
	}
	for step, offsets := range offsetsBehind {
		open := slices.DeleteFunc(slices.Clone(searches), (*search).isDecided)
		logs.StepBack(ctx, r, each.Map(open, func(s *search) *logs.Backwards { return &s.behind }), offsets, budget)
		// The later steps can only excuse a difference, so the search can do without them.
		if step == 0 {
			for _, s := range open {
				s.read.Err = s.behind.Err
				s.usual.checkNumbers(s.ahead, rejects)
			}
			readPastLastRuns(ctx, r, searches, rejects)
		}
	}
	return searches
}

func (s *search) result() group.SuspectSearch {
	result := group.SuspectSearch{Searched: len(s.ahead), Compared: s.usual.records, Err: s.read.Err}
	if result.Err != nil {
		return result
	}
	for _, found := range judge(&s.usual, s.ahead) {
		mayGoOn := s.endUnknown && found.Last == s.ahead[len(s.ahead)-1].offset
		found.Skippable = found.Skippable && !mayGoOn
		if found.Offset < s.read.Next {
			result.Suspects = append(result.Suspects, found)
		}
	}
	return result
}

func (s *search) isDecided() bool {
	return s.read.Err != nil || len(s.ahead) == 0 ||
		s.usual.records >= ampleBaseline && len(differences(&s.usual, s.ahead)) == 0
}

// readPastLastRuns reads a few more records where the last one differs, to see whether that goes on.
func readPastLastRuns(ctx context.Context, r *wire.Router, searches []*search, rejects func([]byte) bool) {
	cut := slices.DeleteFunc(slices.Clone(searches), func(s *search) bool {
		return s.read.Err != nil || s.read.AtEnd || !slices.ContainsFunc(differences(&s.usual, s.ahead),
			func(d difference) bool { return d.at[len(d.at)-1] == len(s.ahead)-1 })
	})
	for i, result := range logs.ReadData(ctx, r, each.Map(cut, func(s *search) logs.Want {
		enough := len(s.ahead) + recurring
		return logs.Want{TopicPartition: s.behind.TopicPartition, From: s.read.Next, Each: func(r *logs.Record) bool {
			s.ahead = append(s.ahead, traitsOf(r, rejects))
			return len(s.ahead) < enough
		}}
	})) {
		cut[i].endUnknown = result.Err != nil
	}
}
