package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/causes"
	"github.com/kgroups/kgroups/internal/cli/changes"
	"github.com/kgroups/kgroups/internal/cli/connect"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/words"
)

var errNoRecord = errors.New("the change cannot be recorded")

// recording keeps the record of one command's change, and says how to undo it. It is a kgroups.Recorder.
type recording struct {
	out     *output
	change  changeOptions
	cluster *connect.Cluster
	csv     csvBackup
	header  changes.Header
	// writer is nil until the plan is written.
	writer *changes.Writer
	folder changes.Folder
	// undone is the path of the record that an undo takes back.
	undone string
	// closed is closed once the library has returned, and err is then why outcomes are missing from the record.
	closed       chan struct{}
	err          error
	stopWatching func() bool
	announced    sync.Once

	mu sync.Mutex
	// unconcluded counts the groups that tally still lacks.
	unconcluded int
	tally       changes.Tally
}

func newRecording(out *output, cl *connect.Cluster, change changeOptions, groups selection) *recording {
	csv := csvBackup{path: change.backupPath, groupColumn: !groups.namesOne()}
	return &recording{out: out, change: change, cluster: cl, csv: csv, closed: make(chan struct{})}
}

// recorder returns nil under --no-backup.
func (r *recording) recorder() kgroups.Recorder {
	if r.change.noRecord {
		return nil
	}
	return r
}

// Begin implements kgroups.Recorder.
func (r *recording) Begin(clusterID string, plan iter.Seq[kgroups.GroupChange]) error {
	cl, h := r.cluster, &r.header
	h.ID = changes.NewID()
	h.Time = time.Now()
	h.Action = r.out.typed.action.Flag.Name
	h.Reason = r.change.reason
	h.User, h.Host = connect.Operator(r.out.Getenv)
	h.Command = r.out.typed.on(cl)
	h.Cluster = changes.Cluster{ID: clusterID, Name: cl.Name, Servers: cl.Servers, Flags: cl.PinnedWords()}

	err := r.create(func(yield func(kgroups.GroupChange) bool) {
		r.unconcluded = 0
		for g := range plan {
			r.unconcluded++
			if !yield(g) {
				return
			}
		}
	})
	if err != nil && r.change.recordOptional {
		r.out.Warnf("%v: %v", errNoRecord, err)
		return nil
	} else if err != nil {
		return fmt.Errorf("%w: %w", errNoRecord, err)
	}
	r.out.Notef("Recorded as change %s, in %s", h.ID, r.writer.Path)
	r.out.Flush()
	r.stopWatching = context.AfterFunc(r.out.interrupted, r.announceInterruption)
	r.out.ResumeProgress()
	return nil
}

// create falls back on a place beside --backup, which is all that a container may be able to write to.
// The undo of such a change falls back on the same place, so that the printed line works there too.
func (r *recording) create(plan iter.Seq[kgroups.GroupChange]) (err error) {
	r.folder, err = changes.DefaultFolder(r.out.Getenv)
	if err == nil {
		r.writer, err = r.folder.Create(r.header, plan)
	}
	if err == nil {
		return nil
	}
	var stem string
	switch {
	case r.change.backupPath != "":
		stem = strings.TrimSuffix(r.change.backupPath, ".csv")
	case r.undone != "" && filepath.Dir(r.undone) != string(r.folder):
		stem = strings.TrimSuffix(strings.TrimSuffix(r.undone, ".jsonl"), "."+r.header.Undoes)
	default:
		return err
	}
	path, _ := filepath.Abs(stem + "." + r.header.ID + ".jsonl")
	r.writer, err = changes.Create(path, r.header, plan)
	return err
}

// Conclude implements kgroups.Recorder.
func (r *recording) Conclude(g kgroups.GroupChange) {
	if r.writer != nil {
		r.writer.Conclude(g)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally.Add(g)
	r.unconcluded--
}

// close ends the record with the library's error. It comes before any output, which may block.
func (r *recording) close(err error) {
	defer close(r.closed)
	if r.writer == nil {
		return
	}
	const mostErrors = 20
	messages := r.cluster.Messages(causes.Leaves(err))
	if err := r.writer.Close(time.Now(), messages[:min(len(messages), mostErrors)]); err != nil {
		r.err = fmt.Errorf("the record has the old offsets, but may lack what became of them: %w", err)
	}
}

// announceInterruption does not wait for the output, since the process ends soon after a signal.
func (r *recording) announceInterruption() {
	select {
	case <-r.closed:
	case <-time.After(timeAfterSignal * 5 / 6):
	}
	r.announce()
}

// undoCommand is empty if no offset has changed.
func (r *recording) undoCommand() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.writer == nil || r.out.typed.action == removeAction || !r.tally.TouchedOffsets && r.unconcluded == 0 {
		return ""
	}
	return undoCommand(r.header.Cluster, r.writer.Path, flagExecute)
}

func (r *recording) announce() {
	r.announced.Do(func() {
		r.mu.Lock()
		t, unconcluded := r.tally, r.unconcluded
		r.mu.Unlock()
		if r.out.interrupted.Err() != nil {
			r.out.SuggestNow(fmt.Sprintf("Interrupted with %d items done, %d not done and %d unknown, and %s still "+
				"under way. To see which", t.Done, t.NotDone, t.Unknown, words.Plural(unconcluded, "group")),
				offlineCommand(recordWords(changesAction, r.writer.Path)...))
		}
		if command := r.undoCommand(); command != "" {
			r.out.SuggestNow("To undo", command)
		}
	})
}

// finish says how to undo the change, and returns what its JSON says of that, and err with any failure to record.
func (r *recording) finish(err error) (render.Change, error) {
	change := render.Change{DryRun: r.change.dryRun}
	if errors.Is(err, errNoRecord) {
		r.out.Notef("Set XDG_STATE_HOME to a folder that can be written, or give %s FILE in one. "+
			"With %s, the change is made and cannot be undone.",
			flagBackup, flagNoBackup)
	}
	undo := r.undoCommand()
	backup := r.csv.keep(r.out, r.writer != nil && r.tally.Outcome() != kgroups.OutcomeFailed)
	if r.writer == nil {
		return change, err
	}
	if r.err != nil {
		r.out.Errorf("%v", r.err)
	}
	r.out.Flush()
	r.announce()
	r.stopWatching()
	if r.folder != "" {
		r.folder.Prune(time.Now())
	}
	change.Record = (&render.RecordReference{ID: r.header.ID, Path: r.writer.Path})
	if undo != "" {
		change.Backup, change.Undo = new(cmp.Or(backup, r.writer.Path)), &undo
	}
	return change, errors.Join(err, r.err)
}
