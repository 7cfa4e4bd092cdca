package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/changes"
	"github.com/kgroups/kgroups/internal/cli/connect"
	"github.com/kgroups/kgroups/internal/cli/durable"
	"github.com/kgroups/kgroups/internal/cli/render"
)

var (
	flagLag = &args.Flag{Name: "lag",
		Help: "Draw a group's lag over the past hours, with its events, from what Kafka has kept. " +
			"Needs READ on the topic __consumer_offsets."}
	flagUntil = &args.Flag{Name: "until", Arity: args.OneValue, Value: "DURATION|TIME",
		Help: "Where to end: so long ago, or at a time. Default: now."}
	flagHTML = &args.Flag{Name: "html", Arity: args.OneValue, Value: "FILE",
		Help: "Also write one page with the charts, the events, today's findings and the members. " +
			"It replaces only a page that it wrote before."}
)

var lagAction = &action{
	Action:   args.Action{Word: "lag", Flag: flagLag, Operand: flagGroup},
	operands: "GROUP",
	summary:  "Draw a group's past lag",
	flags: []*args.Flag{
		flagGroup, flagUnnamedGroup, flagGroupType, flagSince, flagUntil, flagTopic, flagTimeLag, flagHTML,
	},
	ownHelp: map[*args.Flag]string{
		flagGroup: "The group, in place of a plain word.",
		flagSince: "Where to begin: so long ago, such as 30m or P7D, or at a time, such as 2026-03-04T10:30. " +
			"Without a zone it is UTC. Default: 6h before the end, or less for a young group.",
		flagTopic:   "Count this topic only, or some of its partitions. May be repeated.",
		flagTimeLag: "Draw the age of the oldest unread record in place of the lag. Needs READ on the topics.",
	},
	examples: []string{"lag billing", "lag billing --since 2026-03-04T10:00 --until 2026-03-04T12:00 --html lag.html"},
	parse:    parseLag,
}

type lagOptions struct {
	selection
	curve kgroups.LagOptions
	// drawsAge is --time-lag. JSON and the page have the age without it.
	drawsAge bool
	// page is the path of --html, or empty.
	page string
}

func parseLag(line args.Line) (options, error) {
	now := time.Now()
	group, groupErr := parseOneGroup(line, flagLag)
	topics, topicsErr := line.Topics(flagTopic)
	since, sinceErr := parsePastTime(line, flagSince, now)
	until, untilErr := parsePastTime(line, flagUntil, now)
	o := &lagOptions{
		selection: group, curve: kgroups.LagOptions{Since: since, Until: until, Topics: topics},
		drawsAge: line.Has(flagTimeLag), page: line.Value(flagHTML),
	}
	err := cmp.Or(groupErr, topicsErr, sinceErr, untilErr)
	if err == nil && !until.IsZero() && !since.Before(until) {
		err = args.Usage("%s must lie before %s", flagSince, flagUntil).WithHint("A duration counts back from now.")
	}
	return o, err
}

func (o *lagOptions) needs() needs {
	if o.page != "" {
		return needs{extraTime: timeToWatch(0)}
	}
	return needs{}
}

func (o *lagOptions) run(ctx context.Context, out *output, cl *connect.Cluster) error {
	if err := checkPagePath(o.page); err != nil {
		out.Errorf("%v", err)
		return err
	}
	var today kgroups.Diagnosis
	var todayErr error
	var diagnosing sync.WaitGroup
	defer diagnosing.Wait()
	diagnosisCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	if o.page != "" {
		diagnosing.Go(func() {
			today, todayErr = cl.Client.Diagnose(diagnosisCtx, o.groups, kgroups.DiagnoseOptions{})
		})
	}

	curve, err := o.read(ctx, out, cl)
	if len(curve.Points) == 0 {
		return o.reportNoCurve(ctx, out, cl, err)
	}
	view := render.Lag{Style: out.Style(), TimeLag: o.drawsAge, Changes: recordedChanges(out, cl, curve)}
	if out.text() {
		view.Write(out.Stdout(), curve, out.Size())
	} else {
		restore := func(e kgroups.HistoryEvent) string { return restoreCommand(cl, o.selection, e) }
		out.document = view.JSON(curve, restore)
	}
	err = out.report(ctx, cl, err)
	if o.page == "" {
		return err
	}
	out.Progress("Checking the group as it is now")
	diagnosing.Wait()
	return errors.Join(err, o.writePage(out, view.Page(curve, today, todayErr)))
}

func (o *lagOptions) read(ctx context.Context, out *output, cl *connect.Cluster) (kgroups.LagCurve, error) {
	opts := o.curve
	opts.TimeLag = o.drawsAge || !out.text() || o.page != ""
	var percent atomic.Int64
	opts.Progress = func(share float64) { percent.Store(int64(100 * share)) }
	out.ProgressOf(func() string { return fmt.Sprintf("Reading the group's past, %d%%", percent.Load()) })
	return cl.Client.Lag(ctx, o.groups, opts)
}

func (o *lagOptions) reportNoCurve(ctx context.Context, out *output, cl *connect.Cluster, err error) error {
	if !errors.Is(err, kgroups.ErrLogUnavailable) {
		return out.report(ctx, cl, err)
	}
	out.Errorf("%s", cl.Explain(err))
	out.Suggest("To see the lag from now on", groupCommand(cl, topAction, o.firstName()))
	return err
}

func (o *lagOptions) writePage(out *output, page []byte) error {
	err := cmp.Or(out.interrupted.Err(), checkPagePath(o.page))
	if err == nil {
		err = durable.Replace(o.page, durable.Bytes(page))
	}
	if err != nil {
		out.Errorf("the page %s was not written: %v", o.page, err)
		return err
	}
	out.Notef("Wrote %s.", o.page)
	return nil
}

// recordedChanges returns what this account did to the curve's group within its span, oldest first.
func recordedChanges(out *output, cl *connect.Cluster, curve kgroups.LagCurve) (summaries []render.ChangeSummary) {
	since, until := curve.Points[0].Time, curve.Points[len(curve.Points)-1].Time
	// Without a folder for records, none was ever written.
	entries, _ := listRecords(out.Getenv)
	for _, entry := range slices.Backward(entries) {
		if entry.Time.Before(since) || entry.Time.After(until) {
			continue
		}
		record, err := changes.Open(entry.Path)
		if err != nil {
			out.Warnf("a recorded change is left out: %v", err)
		} else if madeOn(record.Cluster, cl) && record.Narrow([]string{curve.Group}) {
			summaries = append(summaries, render.SummarizeChange(record))
		}
	}
	return summaries
}

func madeOn(where changes.Cluster, cl *connect.Cluster) bool {
	if id := cl.Identity().ID; id != "" && where.ID != "" {
		return id == where.ID
	}
	return slices.Equal(where.Servers, cl.Servers)
}
