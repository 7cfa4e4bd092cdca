package observe

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kgroups/kgroups/diagnose"
	"github.com/kgroups/kgroups/internal/wire"
)

// judgeWithAnswers judges, looks up what that showed to be missing, and judges the groups concerned again. All groups
// share each round, and each answer. What the evidence holds is not asked again, and nor is
// what earlier holds, unless it can have changed.
func (a answerer) judgeWithAnswers(
	ctx context.Context, e *diagnose.Evidence, earlier diagnose.Lookups,
) []diagnose.Verdict {
	verdicts := make([]diagnose.Verdict, len(a.Groups))
	judge(e, verdicts, func(diagnose.Verdict) bool { return true })
	for range diagnose.MostPasses {
		var questions diagnose.Lookups
		for _, v := range verdicts {
			questions.Add(v.Questions)
		}
		if questions.Len() == 0 {
			break
		}
		a.answer(ctx, questions, earlier)
		e.Lookups.Add(questions)
		judge(e, verdicts, func(v diagnose.Verdict) bool { return v.Questions.Len() > 0 })
	}
	return verdicts
}

// judge replaces the verdicts that are stale, on all cores. They are in the order of the last sample's groups.
func judge(e *diagnose.Evidence, verdicts []diagnose.Verdict, stale func(diagnose.Verdict) bool) {
	groups := e.Samples[len(e.Samples)-1].Groups
	var next atomic.Int64
	var judging sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(groups)) {
		judging.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(groups); i = int(next.Add(1)) - 1 {
				if stale(verdicts[i]) {
					verdicts[i], _ = e.VerdictOn(groups[i].Name)
				}
			}
		})
	}
	judging.Wait()
}

// answer fills in the questions, all kinds at once.
func (a answerer) answer(ctx context.Context, q, earlier diagnose.Lookups) {
	// A backlog cannot be judged without its records. The rest only adds to a finding.
	needed, cancel := wire.Step(ctx)
	defer cancel()
	optional, cancel := wire.OptionalStep(ctx, OptionalTimeout)
	defer cancel()
	var asking sync.WaitGroup
	asking.Go(func() { fill(needed, q.Records, earlier.Records, a.recordStays, a.records) })
	asking.Go(func() { fill(needed, q.Ends, earlier.Ends, endStays, a.ends) })
	asking.Go(func() { fill(optional, q.Newest, nil, nil, a.newest) })
	asking.Go(func() { fill(optional, q.Topics, nil, nil, a.topics) })
	asking.Go(func() { fill(optional, q.Retentions, nil, nil, a.retentions) })
	asking.Go(func() { fill(optional, q.Sizes, nil, nil, a.sizes) })
	asking.Go(func() { fill(optional, q.Transactions, nil, nil, a.transactions) })
	asking.Go(func() { fill(optional, q.Keys, earlier.Keys, nil, a.keys) })
	asking.Go(func() { fill(optional, q.Suspects, earlier.Suspects, nil, a.suspects) })
	asking.Go(func() { fill(optional, q.SessionTimeouts, earlier.SessionTimeouts, nil, a.sessionTimeouts) })
	asking.Go(func() { fill(optional, q.OffsetsRetentions, earlier.OffsetsRetentions, nil, a.offsetsRetentions) })
	asking.Wait()
}

// fill answers one kind of question. It keeps an earlier refusal, and an earlier answer unless stays rejects it.
func fill[K comparable, V any](
	ctx context.Context, questions, earlier diagnose.Lookup[K, V],
	stays func(K, V) bool, read func(context.Context, []K) (map[K]V, map[K]error),
) {
	var open []K
	for key := range questions {
		known, found := earlier[key]
		if wire.IsDenied(known.Err) || found && known.Err == nil && (stays == nil || stays(key, known.Value)) {
			questions[key] = known
		} else {
			open = append(open, key)
		}
	}
	if len(open) == 0 {
		return
	}
	values, errs := read(ctx, slices.Clone(open))
	for _, key := range open {
		questions[key] = diagnose.Answer[V]{Value: values[key], Err: errs[key]}
	}
}
