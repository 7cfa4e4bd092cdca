package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/changes"
	"github.com/kgroups/kgroups/internal/cli/offsetcsv"
	"github.com/kgroups/kgroups/internal/each"
)

var errLeftOut = errors.New("left out, since four columns cannot hold a name that is empty or not UTF-8")

var errNegativeOffset = errors.New("is negative, which is no position in a log; remove the row, or write 0 for the log's start")

// offsetsFile is what a reset still needs of --from-file once it has its target.
type offsetsFile struct {
	name  string
	index offsetcsv.Index
	// groups are in the file's order.
	groups    []string
	hasGroups bool
	// savedAt is zero for a pipe.
	savedAt time.Time
}

func (a *app) readOffsetsFile(ctx context.Context) (*offsetsFile, kgroups.Target, error) {
	plan := &offsetsFile{name: a.args.value(flagFromFile)}
	if plan.name == "-" {
		plan.name = "stdin"
	}
	file, record, err := a.parseOffsetsFile(ctx)
	switch {
	case record != nil:
		return plan, plan.oldOffsetsOf(record, a.args), nil
	case errors.Is(err, offsetcsv.ErrTooMuch):
		return nil, kgroups.Target{}, fmt.Errorf("%s: %w; narrow it with %s, or split the file", plan.name, err, flagGroup)
	case err != nil:
		return nil, kgroups.Target{}, fmt.Errorf("%s: %w", plan.name, err)
	case !file.HasGroups && !a.args.namesOneGroup():
		return nil, kgroups.Target{}, fmt.Errorf("%s has no group column, so it needs exactly one %s", plan.name, flagGroup)
	}
	for _, scope := range a.args.among(flagTopic, flagAllTopics) {
		a.warnf("%s has no effect with %s: every row of the file counts", scope, flagFromFile)
	}
	if row := file.FirstNegative; row != nil {
		return nil, kgroups.Target{}, fmt.Errorf("%s: line %d: offset %d %w", plan.name, row.Line, row.Offset, errNegativeOffset)
	}

	groups := commitsByGroup(file)
	if !file.HasGroups {
		groups[0].Group = a.args.value(flagGroup)
	}
	plan.index, plan.hasGroups, plan.savedAt = file.Index, file.HasGroups, a.offsetsFileModTime()
	plan.groups = each.Map(groups, func(g kgroups.GroupOffsets) string { return g.Group })
	return plan, kgroups.ToOffsets(groups), nil
}

// oldOffsetsOf takes the positions from before a change. Those of a single group suit any other, as three columns do.
func (f *offsetsFile) oldOffsetsOf(record *changes.Record, args arguments) kgroups.Target {
	groups := each.Map(record.Groups, kgroups.GroupChange.OldOffsets)
	if len(groups) == 1 && args.namesOneGroup() {
		groups[0].Group = args.value(flagGroup)
	}
	groups = slices.DeleteFunc(groups, func(g kgroups.GroupOffsets) bool { return len(g.Commits) == 0 })
	f.groups, f.savedAt = each.Map(groups, func(g kgroups.GroupOffsets) string { return g.Group }), record.Time
	return kgroups.ToOffsets(groups)
}

// parseOffsetsFile reads a record, or of a CSV the rows of the named groups, or all if none is named.
func (a *app) parseOffsetsFile(ctx context.Context) (offsetcsv.File, *changes.Record, error) {
	var named []string
	switch {
	case a.args.has(flagAllGroups):
	case a.args.has(flagUnnamedGroup):
		named = []string{""}
	default:
		named = a.args.values[flagGroup]
	}
	in := &meteredReader{from: a.In, stopped: ctx.Err}
	type content struct {
		csv    offsetcsv.File
		record *changes.Record
	}
	read, err := interruptibly(ctx, func() (c content, err error) {
		if path := a.args.value(flagFromFile); path != "-" {
			f, err := os.Open(path)
			if err != nil {
				return c, errors.Unwrap(err)
			}
			defer func() { _ = f.Close() }()
			in.from = f
		}
		if buffered := bufio.NewReader(in); changes.Begins(buffered) {
			c.record, err = changes.Read(buffered)
		} else {
			c.csv, err = offsetcsv.Read(buffered, named...)
		}
		return c, err
	})
	if mebibytes := in.count.Load() >> 20; mebibytes > 0 && errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the time ran out after %d MiB were read, and nothing was changed; raise %s", mebibytes, flagTimeout)
	}
	return read.csv, read.record, err
}

// meteredReader counts its bytes, and ends an endless input when the command ends.
type meteredReader struct {
	from    io.Reader
	stopped func() error
	count   atomic.Int64
}

func (r *meteredReader) Read(p []byte) (int, error) {
	if err := r.stopped(); err != nil {
		return 0, err
	}
	n, err := r.from.Read(p)
	r.count.Add(int64(n))
	return n, err
}

// commitsByGroup counts first, so that millions of commits are allocated once.
func commitsByGroup(file offsetcsv.File) []kgroups.GroupOffsets {
	counts := map[string]int{}
	for row := range file.Index.Rows() {
		counts[row.Group]++
	}
	groups, index := make([]kgroups.GroupOffsets, 0, len(counts)), make(map[string]int, len(counts))
	for row := range file.Rows() {
		i, known := index[row.Group]
		if !known {
			i, index[row.Group] = len(groups), len(groups)
			groups = append(groups, kgroups.GroupOffsets{Group: row.Group, Commits: make([]kgroups.Commit, 0, counts[row.Group])})
		}
		groups[i].Commits = append(groups[i].Commits, kgroups.Commit{TopicPartition: partitionOfRow(row), Offset: row.Offset})
	}
	return groups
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
	// A file's time comes from a coarse clock, which trails that of the records.
	const tick = 25 * time.Millisecond
	return info.ModTime().Add(tick)
}

func partitionOfRow(row offsetcsv.Row) kgroups.TopicPartition {
	return kgroups.TopicPartition{Topic: row.Topic, Partition: row.Partition}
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
	for row := range f.index.Rows() {
		if !f.hasGroups {
			row.Group = f.groups[0]
		}
		if cause := causes[row.Group][partitionOfRow(row)]; cause != nil && len(errs) < shown {
			errs = append(errs, fmt.Errorf("%s: line %d: %s: %w; nothing was changed", f.name, row.Line, partitionOfRow(row).Name(), cause))
		}
	}
	return firstOf(errors.Join(errs...), err)
}

// warnOfUnusedRows keeps --all-groups from passing over a deleted group in silence.
func (a *app) warnOfUnusedRows(f *offsetsFile, resets []kgroups.GroupReset, err error) {
	if !a.args.has(flagAllGroups) || a.args.filtered() || err != nil && len(resets) == 0 {
		return
	}
	seen := map[string]bool{}
	for _, g := range resets {
		seen[g.Group] = true
	}
	if absent := slices.DeleteFunc(slices.Clone(f.groups), func(name string) bool { return seen[name] }); len(absent) > 0 {
		a.warnf("rows of groups that do not exist were passed over (%s); leave out %s to create them", someQuoted(absent), flagAllGroups)
	}
}

func encodeCSV(groups []kgroups.GroupOffsets, format offsetcsv.Format) ([]byte, error) {
	rows := func(yield func(offsetcsv.Row) bool) {
		for _, g := range groups {
			for _, c := range g.Commits {
				if !yield(offsetcsv.Row{Group: g.Group, Topic: c.Topic, Partition: c.Partition, Offset: c.Offset}) {
					return
				}
			}
		}
	}
	// A buffer that grows by doubling would take several times the size of a large backup.
	var size byteCount
	if err := offsetcsv.Write(&size, rows, format); err != nil {
		return nil, err
	}
	csv := bytes.NewBuffer(make([]byte, 0, size))
	err := offsetcsv.Write(csv, rows, format)
	return csv.Bytes(), err
}

type byteCount int

func (n *byteCount) Write(p []byte) (int, error) {
	*n += byteCount(len(p))
	return len(p), nil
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
	return cl.command(slices.Concat(a.args.words(slices.Concat(groupFlags, filterFlags)...), groupWords(group))...)
}
