package cli

import (
	"bufio"
	"cmp"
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
	"github.com/kgroups/kgroups/internal/cli/causes"
	"github.com/kgroups/kgroups/internal/cli/changes"
	"github.com/kgroups/kgroups/internal/cli/connect"
	"github.com/kgroups/kgroups/internal/cli/console"
	"github.com/kgroups/kgroups/internal/cli/offsetcsv"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/each"
)

// offsetsFile is what a reset still needs of --from-file once it has its target.
type offsetsFile struct {
	name  string
	index offsetcsv.Index
	// groups are in the file's order.
	groups     []string
	hasGroups  bool
	lookAlikes []offsetcsv.LookAlike
	// savedAt is zero for a pipe.
	savedAt time.Time
}

func (o *resetOptions) readOffsetsFile(ctx context.Context, out *output) (*offsetsFile, kgroups.Target, error) {
	plan := &offsetsFile{name: o.fromFile}
	if plan.name == "-" {
		plan.name = "stdin"
	}
	file, record, err := o.parseOffsetsFile(ctx, out)
	switch {
	case record != nil:
		return plan, plan.oldOffsetsOf(record, o.selection), nil
	case errors.Is(err, offsetcsv.ErrTooMuch):
		return nil, kgroups.Target{}, fmt.Errorf("%s: %w; narrow it with %s, or split the file", plan.name, err,
			flagGroup)
	case err != nil:
		return nil, kgroups.Target{}, fmt.Errorf("%s: %w", plan.name, err)
	case !file.HasGroups && !o.namesOne():
		return nil, kgroups.Target{}, fmt.Errorf("%s has no group column, so it needs exactly one %s", plan.name,
			flagGroup)
	}
	for _, scope := range o.idleFlags {
		out.Warnf("%s has no effect with %s: every row of the file counts", scope, flagFromFile)
	}
	if row := file.FirstNegative; row != nil {
		return nil, kgroups.Target{}, fmt.Errorf("%s: line %d: offset %d %w", plan.name, row.Line, row.Offset,
			offsetcsv.ErrNegativeOffset)
	}

	groups := commitsByGroup(file)
	if !file.HasGroups {
		groups[0].Group = o.firstName()
	}
	plan.index, plan.hasGroups = file.Index, file.HasGroups
	plan.lookAlikes = file.LookAlikes
	plan.savedAt = o.offsetsFileModTime(out)
	plan.groups = each.Map(groups, func(g kgroups.GroupOffsets) string { return g.Group })
	return plan, kgroups.ToOffsets(groups), nil
}

// oldOffsetsOf takes the positions from before a change. Those of a single group suit any other, as three columns do.
func (f *offsetsFile) oldOffsetsOf(record *changes.Record, chosen selection) kgroups.Target {
	groups := each.Map(record.Groups, kgroups.GroupChange.OldOffsets)
	if len(groups) == 1 && chosen.namesOne() {
		groups[0].Group = chosen.firstName()
	}
	groups = slices.DeleteFunc(groups, func(g kgroups.GroupOffsets) bool { return len(g.Commits) == 0 })
	f.groups = each.Map(groups, func(g kgroups.GroupOffsets) string { return g.Group })
	f.savedAt = record.Time
	return kgroups.ToOffsets(groups)
}

// parseOffsetsFile reads a record, or of a CSV the rows of the named groups, or all if none is named.
func (o *resetOptions) parseOffsetsFile(ctx context.Context, out *output) (offsetcsv.File, *changes.Record, error) {
	var named []string
	switch {
	case o.all:
	case o.unnamed:
		named = []string{""}
	default:
		named = o.names
	}
	in := &meteredReader{from: out.In, stopped: ctx.Err}
	type content struct {
		csv    offsetcsv.File
		record *changes.Record
	}
	read, err := console.Interruptibly(ctx, func() (c content, err error) {
		if path := o.fromFile; path != "-" {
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
		err = fmt.Errorf("the time ran out after %d MiB were read, and nothing was changed; raise %s", mebibytes,
			connect.FlagTimeout)
	}
	return read.csv, read.record, err
}

// meteredReader counts its bytes, and ends an endless input when the command ends.
type meteredReader struct {
	from    io.Reader
	stopped func() error
	count   atomic.Int64
	// ended is kept, since a terminal would wait for a second end.
	ended bool
}

func (r *meteredReader) Read(p []byte) (int, error) {
	if err := r.stopped(); err != nil {
		return 0, err
	}
	if r.ended {
		return 0, io.EOF
	}
	n, err := r.from.Read(p)
	r.ended = errors.Is(err, io.EOF)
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
			i = len(groups)
			index[row.Group] = i
			groups = append(groups, kgroups.GroupOffsets{Group: row.Group,
				Commits: make([]kgroups.Commit, 0, counts[row.Group])})
		}
		groups[i].Commits = append(groups[i].Commits,
			kgroups.Commit{TopicPartition: partitionOfRow(row), Offset: row.Offset})
	}
	return groups
}

func (o *resetOptions) offsetsFileModTime(out *output) time.Time {
	var info os.FileInfo
	if path := o.fromFile; path != "-" {
		info, _ = os.Stat(path)
	} else if stdin, ok := out.In.(*os.File); ok {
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
	causeOf := map[string]map[kgroups.TopicPartition]error{}
	for _, leaf := range causes.Leaves(err) {
		if e, ok := errors.AsType[*kgroups.GroupError](leaf); ok {
			if causeOf[e.Group] == nil {
				causeOf[e.Group] = map[kgroups.TopicPartition]error{}
			}
			for _, tp := range e.Partitions {
				causeOf[e.Group][tp] = e.Err
			}
		}
	}
	var errs []error
	for row := range f.index.Rows() {
		if !f.hasGroups {
			row.Group = f.groups[0]
		}
		if cause := causeOf[row.Group][partitionOfRow(row)]; cause != nil && len(errs) < shown {
			errs = append(errs, fmt.Errorf("%s: line %d: %s: %w; nothing was changed", f.name, row.Line,
				partitionOfRow(row).Name(), cause))
		}
	}
	return cmp.Or(errors.Join(errs...), err)
}

// warnOfUnusedRows keeps --all-groups from passing over a deleted group in silence.
func (o *resetOptions) warnOfUnusedRows(out *output, f *offsetsFile, resets []kgroups.GroupReset, err error) {
	if !o.all || o.filtered || err != nil && len(resets) == 0 {
		return
	}
	seen := map[string]bool{}
	for _, g := range resets {
		seen[g.Group] = true
	}
	if absent := slices.DeleteFunc(slices.Clone(f.groups),
		func(name string) bool { return seen[name] }); len(absent) > 0 {
		out.Warnf("rows of groups that do not exist were passed over (%s); leave out %s to create them",
			render.SomeQuoted(absent), flagAllGroups)
	}
}
