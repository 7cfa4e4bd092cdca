package observe

import (
	"cmp"
	"context"

	"github.com/kgroups/kgroups/diagnose"
	"github.com/kgroups/kgroups/internal/wire"
)

// Glance judges groups by one sample. Where the coordinator's log leaves a doubt about the time, a second sample of
// those groups follows at once.
func Glance(ctx context.Context, what Sampling) Sample {
	s := newSampler(what)
	poll := wire.Poll{Interval: secondSampleAfter}
	poll.Next(ctx)
	sample := s.take(ctx)
	doubted := map[string]*diagnose.Verdict{}
	s.Groups = Selection{Kinds: what.Groups.Kinds}
	for i, v := range sample.Verdicts {
		if name := v.Group.Name; v.NeedsMoreSamples && s.log.pasts[name] != nil {
			doubted[name], s.Groups.Names = &sample.Verdicts[i], append(s.Groups.Names, name)
		}
	}
	if len(doubted) == 0 || !poll.Next(ctx) {
		return sample
	}
	s.Timeout = OptionalTimeout
	second := s.take(ctx)
	for _, v := range second.Verdicts {
		// A sample that could read less than the first is no reason to drop a finding.
		if v.Group.Err == nil && s.log.pasts[v.Group.Name] != nil {
			*doubted[v.Group.Name] = v
		}
	}
	sample.Count, sample.Span, sample.LogErr = second.Count, second.Span, cmp.Or(sample.LogErr, second.LogErr)
	return sample
}
