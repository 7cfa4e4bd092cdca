package cli

import (
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/cli/timearg"
)

// Flags that say where a reset goes.
var (
	flagToEarliest = &args.Flag{Name: "to-earliest", Java: true,
		Help: "To the start of each log."}
	flagToLatest = &args.Flag{Name: "to-latest", Java: true,
		Help: "To the end of each log."}
	flagToCurrent = &args.Flag{Name: "to-current", Java: true,
		Help: "To where the group stands, or the log's end if it has no commit."}
	flagToOffset = &args.Flag{Name: "to-offset", Arity: args.OneValue, Value: "OFFSET", Java: true,
		Help: "To this offset."}
	flagShiftBy = &args.Flag{Name: "shift-by", Arity: args.OneValue, Value: "N", Java: true,
		Help: "Forward by N, or back if N is negative."}
	flagToDatetime = &args.Flag{Name: "to-datetime", Arity: args.OneValue, Value: "TIME", Java: true,
		Help: "To the first record from then on, such as 2026-03-04T10:30 or 2026-03-04T10:30:00+01:00. " +
			"Without a zone it is UTC."}
	flagByDuration = &args.Flag{Name: "by-duration", Arity: args.OneValue, Value: "DURATION", Java: true,
		Help: "To the first record from that long ago, such as 90m or PT1H30M. " +
			"To replay what the group has read, use --to-commits-at."}
	flagToCommitsAt = &args.Flag{Name: "to-commits-at", Arity: args.OneValue, Value: "TIME|DURATION",
		Help: "To where the group stood then, or that long ago, as in 1h: " +
			"this replays what it has read since, and restores a deleted group. A time without a zone is UTC. " +
			"Needs READ on __consumer_offsets."}
	flagFromFile = &args.Flag{Name: "from-file", Arity: args.OneValue, Value: "FILE", Java: true,
		Help: "To the offsets in a CSV file, or with - on stdin. " +
			"Without --group or --all-groups, for the groups that the file names."}
)

var targetFlags = []*args.Flag{
	flagToEarliest, flagToLatest, flagToCurrent, flagToOffset, flagShiftBy, flagToDatetime, flagByDuration,
	flagToCommitsAt, flagFromFile, flagFromGroup,
}

func (o *resetOptions) parseTarget(line args.Line) (err error) {
	var n int64
	switch {
	case line.Has(flagToEarliest):
		o.reset.To = kgroups.ToEarliest()
	case line.Has(flagToLatest):
		o.reset.To = kgroups.ToLatest()
	case line.Has(flagToCurrent):
		o.reset.To = kgroups.ToCurrent()
	case line.Has(flagToOffset):
		n, err = line.Integer(flagToOffset)
		o.reset.To = kgroups.ToOffset(n)
	case line.Has(flagShiftBy):
		n, err = line.Integer(flagShiftBy)
		o.reset.To = kgroups.ShiftBy(n)
	case line.Has(flagToDatetime):
		o.instant, err = timearg.ParseTime(line.Value(flagToDatetime))
		if err != nil {
			return args.Usage("%s: %v", flagToDatetime, err)
		}
		o.reset.To = kgroups.ToTime(o.instant)
	case line.Has(flagToCommitsAt):
		o.reset.To, err = parseCommitsAt(line)
	case line.Has(flagByDuration):
		ago, err := timearg.ParseDuration(line.Value(flagByDuration))
		if err != nil {
			return args.Usage("%s: %v", flagByDuration, err)
		}
		o.instant = time.Now().Add(-ago)
		o.reset.To = kgroups.ToTime(o.instant)
	}
	return err
}

// clockSkew is how far the brokers' clock may be ahead of ours.
const clockSkew = 5 * time.Minute

func parseCommitsAt(line args.Line) (kgroups.Target, error) {
	at, err := timearg.ParseTime(line.Value(flagToCommitsAt))
	if ago, notDuration := timearg.ParseDuration(line.Value(flagToCommitsAt)); notDuration == nil && ago >= 0 {
		at, err = time.Now().Add(-ago), nil
	}
	switch {
	case err != nil:
		return kgroups.Target{}, args.Usage("%s: %v", flagToCommitsAt, err).
			WithHint("It also takes how long ago, such as 90m.")
	case time.Until(at) > clockSkew:
		return kgroups.Target{}, args.Usage("%s: %s is in the future; a time without a zone is UTC", flagToCommitsAt,
			render.Instant(at))
	}
	return kgroups.ToCommitsAt(at), nil
}
