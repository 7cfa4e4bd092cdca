package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/offsetcsv"
	"github.com/kgroups/kgroups/internal/each"
)

var errLeftOut = errors.New("left out, since four columns cannot hold a name that is empty or not UTF-8")

var errNegativeOffset = errors.New("is negative, which is no position in a log; remove the row, or write 0 for the log's start")

// offsetsFile is the content of --from-file.
type offsetsFile struct {
	name   string
	rows   []offsetcsv.Row
	groups []kgroups.GroupOffsets
	// savedAt is zero for a pipe.
	savedAt time.Time
}

func (a *app) readOffsetsFile(ctx context.Context) (*offsetsFile, error) {
	plan := &offsetsFile{name: a.args.value(flagFromFile)}
	file, err := interruptibly(ctx, func() (offsetcsv.File, error) {
		if a.args.value(flagFromFile) == "-" {
			return offsetcsv.Read(a.In)
		}
		f, err := os.Open(a.args.value(flagFromFile))
		if err != nil {
			return offsetcsv.File{}, errors.Unwrap(err)
		}
		defer func() { _ = f.Close() }()
		return offsetcsv.Read(f)
	})
	if plan.name == "-" {
		plan.name = "stdin"
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", plan.name, err)
	}
	if !file.HasGroups && !a.args.namesOneGroup() {
		return nil, fmt.Errorf("%s has no group column, so it needs exactly one %s", plan.name, flagGroup)
	}
	for _, scope := range a.args.among(flagTopic, flagAllTopics) {
		a.warnf("%s has no effect with %s: every row of the file counts", scope, flagFromFile)
	}

	plan.rows, plan.savedAt = file.Rows, a.offsetsFileModTime()
	index := map[string]int{}
	for i := range plan.rows {
		row := &plan.rows[i]
		if row.Offset < 0 {
			return nil, fmt.Errorf("%s: line %d: offset %d %w", plan.name, row.Line, row.Offset, errNegativeOffset)
		}
		if !file.HasGroups {
			row.Group = a.args.value(flagGroup)
		}
		if _, known := index[row.Group]; !known {
			index[row.Group], plan.groups = len(plan.groups), append(plan.groups, kgroups.GroupOffsets{Group: row.Group})
		}
		g := &plan.groups[index[row.Group]]
		g.Commits = append(g.Commits, kgroups.Commit{TopicPartition: partitionOfRow(*row), Offset: row.Offset})
	}
	return plan, nil
}

func (a *app) offsetsFileModTime() time.Time {
	var info os.FileInfo
	if path := a.args.value(flagFromFile); path != "-" {
		info, _ = os.Stat(path)
	} else if stdin, ok := a.In.(*os.File); ok {
		info, _ = stdin.Stat()
	}
	if info == nil || !info.Mode().IsRegular() {
		return time.Time{}
	}
	return info.ModTime()
}

func partitionOfRow(row offsetcsv.Row) kgroups.TopicPartition {
	return kgroups.TopicPartition{Topic: row.Topic, Partition: row.Partition}
}

func (f *offsetsFile) names() []string {
	return each.Map(f.groups, func(g kgroups.GroupOffsets) string { return g.Group })
}

// addLineNumbers gives the line numbers of the unknown partitions that stopped a reset before it began.
func (f *offsetsFile) addLineNumbers(err error, resets []kgroups.GroupReset) error {
	const shown = 10
	if len(resets) > 0 || !errors.Is(err, kerr.UnknownTopicOrPartition) {
		return err
	}
	causes := map[string]map[kgroups.TopicPartition]error{}
	for _, leaf := range leaves(err) {
		if e, ok := errors.AsType[*kgroups.GroupError](leaf); ok {
			if causes[e.Group] == nil {
				causes[e.Group] = map[kgroups.TopicPartition]error{}
			}
			for _, tp := range e.Partitions {
				causes[e.Group][tp] = e.Err
			}
		}
	}
	var errs []error
	for _, row := range f.rows {
		if cause := causes[row.Group][partitionOfRow(row)]; cause != nil && len(errs) < shown {
			errs = append(errs, fmt.Errorf("%s: line %d: %s: %w; nothing was changed", f.name, row.Line, partitionOfRow(row).Name(), cause))
		}
	}
	return firstOf(errors.Join(errs...), err)
}

// warnOfUnusedRows keeps --all-groups from passing over a deleted group in silence.
func (a *app) warnOfUnusedRows(f *offsetsFile, resets []kgroups.GroupReset, err error) {
	if !a.args.has(flagAllGroups) || err != nil && len(resets) == 0 {
		return
	}
	seen := map[string]bool{}
	for _, g := range resets {
		seen[g.Group] = true
	}
	if absent := slices.DeleteFunc(f.names(), func(name string) bool { return seen[name] }); len(absent) > 0 {
		a.warnf("rows of groups that do not exist were passed over (%s); leave out %s to create them", someQuoted(absent), flagAllGroups)
	}
}

func encodeCSV(groups []kgroups.GroupOffsets, format offsetcsv.Format) ([]byte, error) {
	count := 0
	for _, g := range groups {
		count += len(g.Commits)
	}
	rows := make([]offsetcsv.Row, 0, count)
	for _, g := range groups {
		for _, c := range g.Commits {
			rows = append(rows, offsetcsv.Row{Group: g.Group, Topic: c.Topic, Partition: c.Partition, Offset: c.Offset})
		}
	}
	var csv bytes.Buffer
	err := offsetcsv.Write(&csv, rows, format)
	return csv.Bytes(), err
}

// splitByCSV separates the groups that fit into one CSV from those whose name does not, which each need a file of three columns.
func (a *app) splitByCSV(groups []kgroups.GroupOffsets) (together, apart []kgroups.GroupOffsets) {
	for _, g := range groups {
		if a.args.namesOneGroup() || offsetcsv.CanName(g.Group) {
			together = append(together, g)
		} else if len(g.Commits) > 0 {
			apart = append(apart, g)
		}
	}
	return together, apart
}

// printCSV prints offsets as CSV. It names the groups that it leaves out on stderr,
// even when standing in for the Java tool, so that the other rows can be imported.
func (a *app) printCSV(cl *cluster, groups []kgroups.GroupOffsets) error {
	together, apart := a.splitByCSV(groups)
	csv, err := encodeCSV(together, offsetcsv.Format{Groups: !a.args.namesOneGroup(), Java: a.args.java})
	if err != nil {
		a.errorf("%v", err)
	}
	_, _ = a.stdout().Write(csv) // the stream keeps its error
	for _, g := range apart {
		leftOut := &kgroups.GroupError{Group: g.Group, Err: errLeftOut}
		a.errorf("%v", leftOut)
		a.notef("To export it: %s", a.exportCommand(cl, g.Group))
		err = errors.Join(err, leftOut)
	}
	return err
}

// exportCommand returns a command that prints one group's part of this command's CSV, and changes nothing.
func (a *app) exportCommand(cl *cluster, group string) string {
	if a.action.flag != flagResetOffsets || a.args.has(flagExecute) {
		return cl.groupCommand(flagExportOffsets, group)
	}
	var words []string
	for _, f := range a.args.order {
		if !slices.Contains(a.action.flags, f) || slices.Contains(groupFlags, f) {
			continue
		}
		if f.arity == noValue {
			words = append(words, f.String())
		}
		for _, value := range a.args.values[f] {
			words = append(words, withValue(f, value)...)
		}
	}
	return cl.groupCommand(flagResetOffsets, group, words...)
}
