package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/cli/timearg"
)

var (
	flagHistory = &flag{"history", noValue, "", false,
		"Show what happened to a group, even a deleted one: members, rebalances, commits, jumps and deletions. Needs READ on the topic __consumer_offsets."}
	flagSince = &flag{"since", oneValue, "DURATION|TIME", false,
		"Where to begin: so long ago, such as 6h or P7D, or at a time, such as 2026-03-04T10:30. Without a zone it is UTC. Default: 1h."}
)

func historyAction() *action {
	return &action{flag: flagHistory, summary: "Show what happened to a group",
		flags: []*flag{flagGroup, flagUnnamedGroup, flagGroupType, flagSince, flagTopic, flagVerbose}, prepare: prepareHistory,
		ownHelp: map[*flag]string{
			flagGroup:   "The group.",
			flagTopic:   "Show the offsets of this topic only, or of some of its partitions. May be repeated.",
			flagVerbose: "Show every commit in place of runs, and cut no list short.",
		},
		examples: []string{"--history --group billing", "--history --group billing --since 2026-03-04T10:30 --topic orders:3 --verbose"}}
}

func prepareHistory(args arguments) (job, error) {
	if !args.namesOneGroup() {
		return job{}, usage("%s needs one %s", flagHistory, flagGroup)
	}
	group, groupErr := args.groups(flagHistory)
	topics, topicsErr := args.topics(flagTopic)
	since, sinceErr := args.since(time.Now())
	return job{run: func(ctx context.Context, a *app, cl *cluster) error {
		return a.history(ctx, cl, group, kgroups.HistoryOptions{Since: since, Topics: topics, EachCommit: args.has(flagVerbose)})
	}}, firstOf(groupErr, topicsErr, sinceErr)
}

// since returns the zero time if the flag is not given.
func (a arguments) since(now time.Time) (time.Time, error) {
	if !a.has(flagSince) {
		return time.Time{}, nil
	}
	value := strings.TrimSpace(a.value(flagSince))
	since, err := timearg.ParseTime(value)
	// Only a time has one of these after its first character.
	if strings.LastIndexAny(value, "-/:") <= 0 {
		var ago time.Duration
		ago, err = timearg.ParseDuration(value)
		since = now.Add(-ago)
	}
	switch {
	case err != nil:
		return since, usage("%s: %v", flagSince, err)
	case !since.Before(now):
		return since, usage("%s must lie in the past, and '%s' does not", flagSince, value).
			withHint("It is %s now. A time without a zone is UTC, and a duration counts back from now.", render.Instant(now))
	}
	return since, nil
}

func (a *app) history(ctx context.Context, cl *cluster, group kgroups.GroupSelection, opts kgroups.HistoryOptions) error {
	restore := func(e kgroups.HistoryEvent) string { return a.restoreCommand(cl, e) }
	var write func(io.Writer, kgroups.HistoryEvent)
	view, doc := &render.History{Style: a.style(), Whole: opts.EachCommit, Restore: restore}, &render.HistoryDocument{}
	if write = view.Event; !a.text() {
		write = func(w io.Writer, e kgroups.HistoryEvent) { doc.Event(w, e, restore) }
	}

	var percent atomic.Int64
	showProgress := func() {
		a.progressOf(func() string { return fmt.Sprintf("Reading the coordinator's log, %d%%", percent.Load()) })
	}
	showProgress()
	progressShown, heard, toFile := true, true, isRegularFile(a.Out)
	opts.Progress = func(share float64) {
		percent.Store(int64(100 * share))
		if heard = a.flush(); !progressShown {
			showProgress()
			progressShown = true
		}
	}
	coverage, err := cl.client.History(ctx, group, opts, func(e kgroups.HistoryEvent) bool {
		// What goes into a pipe may come out on the terminal, so only output to a file leaves the progress standing.
		out := io.Writer(a.out)
		if !toFile {
			out, progressShown = a.stdout(), false
		}
		write(out, e)
		return heard
	})
	if a.text() {
		view.End(a.stdout(), coverage, time.Now())
	} else {
		a.document = doc.End(coverage)
	}
	return a.report(ctx, cl, err)
}

func isRegularFile(w io.Writer) bool {
	f, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular()
}

// restoreCommand returns the dry run that puts offsets back to where they stood before an event, or nothing.
func (a *app) restoreCommand(cl *cluster, e kgroups.HistoryEvent) string {
	if e.Before.IsZero() {
		return ""
	}
	kind := e.Type.Kind()
	if kinds, _ := a.args.kinds(); e.Type == "" && len(kinds) == 1 {
		kind = kinds[0]
	}
	words := []string{flagAllTopics.String()}
	if !e.AllOffsets {
		words = nil
		for topic := range strings.SplitSeq(render.Partitions(restorable(e)), ";") {
			words = append(words, withValue(flagTopic, topic)...)
		}
	}
	words = append(words, flagToCommitsAt.String(), render.Instant(e.Before))
	if e.Kind == kgroups.HistoryDeleted && kind != kgroups.KindConsumer {
		words = append(words, flagCreate.String())
	}
	return cl.groupCommand(flagResetOffsets, a.args.value(flagGroup), previewWords(kind, words)...)
}

// restorable leaves out the partitions on which the event is the first commit that is known.
func restorable(e kgroups.HistoryEvent) (partitions []kgroups.TopicPartition) {
	var none kgroups.Offset
	for _, move := range e.Offsets {
		if move.From != none || move.To == none {
			partitions = append(partitions, move.TopicPartition)
		}
	}
	return partitions
}
