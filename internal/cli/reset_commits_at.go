package cli

import (
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/cli/timearg"
)

var flagToCommitsAt = &flag{"to-commits-at", oneValue, "TIME|DURATION", false,
	"To where the group stood then, or that long ago, as in 1h: this replays what it has read since, and restores a deleted group. " +
		"A time without a zone is UTC. Needs READ on __consumer_offsets."}

// clockSkew is how far the brokers' clock may be ahead of ours.
const clockSkew = 5 * time.Minute

func (a arguments) commitsAt() (kgroups.Target, error) {
	at, err := timearg.ParseTime(a.value(flagToCommitsAt))
	if ago, notDuration := timearg.ParseDuration(a.value(flagToCommitsAt)); notDuration == nil && ago >= 0 {
		at, err = time.Now().Add(-ago), nil
	}
	switch {
	case err != nil:
		return kgroups.Target{}, usage("%s: %v", flagToCommitsAt, err).withHint("It also takes how long ago, such as 90m.")
	case time.Until(at) > clockSkew:
		return kgroups.Target{}, usage("%s: %s is in the future; a time without a zone is UTC", flagToCommitsAt, render.Instant(at))
	}
	return kgroups.ToCommitsAt(at), nil
}

func (a *app) warnOfNoCommitThen(g kgroups.GroupReset) {
	if len(g.NoCommitThen) > 0 && g.Err == nil {
		a.warnf("group '%s' had no commit then on %s, where today's is left as it is", g.Group, render.Partitions(g.NoCommitThen))
	}
}
