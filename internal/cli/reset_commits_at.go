package cli

import (
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/cli/timearg"
)

var flagToCommitsAt = &flag{"to-commits-at", oneValue, "TIME", false,
	"To where the group stood then, by the coordinator's log; this also restores a deleted group. Without a zone it is UTC."}

// clockSkew is how far the brokers' clock may be ahead of ours.
const clockSkew = 5 * time.Minute

func (a arguments) commitsAt() (kgroups.Target, error) {
	at, err := timearg.ParseTime(a.value(flagToCommitsAt))
	switch {
	case err != nil:
		return kgroups.Target{}, usage("%s: %v", flagToCommitsAt, err)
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
