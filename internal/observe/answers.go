package observe

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kgroups/kgroups/diagnose"
	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/kind"
	"github.com/kgroups/kgroups/internal/logs"
	"github.com/kgroups/kgroups/internal/wire"
)

// searchesAtOnce bounds the searches by time that are under way together.
const searchesAtOnce = 16

// judgeWithAnswers judges, fetches what that showed to be missing, and judges the groups concerned again.
func judgeWithAnswers(ctx context.Context, r *wire.Router, e *diagnose.Evidence) []diagnose.Verdict {
	e.Answers = []diagnose.LogEnd{}
	verdicts := e.Verdicts()

	var questions []diagnose.LogEnd
	lackSessionTimeout := map[string]group.Type{}
	for _, v := range verdicts {
		questions = append(questions, v.Questions...)
		if v.NeedsSessionTimeout {
			lackSessionTimeout[v.Group.Name] = v.Group.Type
		}
	}
	ctx, cancel := wire.OptionalStep(ctx, OptionalTimeout)
	defer cancel()
	var asking sync.WaitGroup
	asking.Go(func() { maps.Copy(e.SessionTimeouts, readSessionTimeouts(ctx, r, lackSessionTimeout)) })
	e.Answers = append(e.Answers, findLogEnds(ctx, r, questions)...)
	asking.Wait()

	for i, v := range verdicts {
		if len(v.Questions) > 0 || v.NeedsSessionTimeout {
			verdicts[i], _ = e.VerdictOn(v.Group.Name)
		}
	}
	return verdicts
}

// readSessionTimeouts gives zero for a group whose coordinator does not tell. Its findings then only say less.
func readSessionTimeouts(ctx context.Context, r *wire.Router, groups map[string]group.Type) map[string]time.Duration {
	var mu sync.Mutex
	timeouts := map[string]time.Duration{}
	readOne := func(ctx context.Context, node int32, names []string) map[string]error {
		timeout, _ := kind.SessionTimeout(ctx, r, node, names[0], kind.Of(groups[names[0]]))
		mu.Lock()
		defer mu.Unlock()
		timeouts[names[0]] = timeout
		return nil
	}
	r.AtCoordinators(ctx, slices.Collect(maps.Keys(groups)), 1, readOne)
	return timeouts
}

// findLogEnds answers the questions, with one search for each time that is asked about.
func findLogEnds(ctx context.Context, r *wire.Router, questions []diagnose.LogEnd) (answers []diagnose.LogEnd) {
	byTime := map[time.Time][]diagnose.LogEnd{}
	for _, q := range questions {
		byTime[q.At] = append(byTime[q.At], q)
	}
	var searching sync.WaitGroup
	turns := make(chan struct{}, searchesAtOnce)
	for at, asked := range byTime {
		turns <- struct{}{}
		searching.Go(func() {
			defer func() { <-turns }()
			answerInPlace(ctx, r, at, asked)
		})
	}
	searching.Wait()
	return slices.Concat(slices.Collect(maps.Values(byTime))...)
}

// answerInPlace takes the questions about one time. A log without a later record ended where it does now, as assumed.
func answerInPlace(ctx context.Context, r *wire.Router, at time.Time, questions []diagnose.LogEnd) {
	bounds := logs.Set{}
	for _, q := range questions {
		bounds.Add(q.TopicPartition)
	}
	bounds.Read(ctx, r, logs.ByTime(at))
	for i, q := range questions {
		if found := bounds[q.TopicPartition].ByTime; found.Valid {
			questions[i].End = found.At
		}
	}
}
