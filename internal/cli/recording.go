package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/changes"
	"github.com/kgroups/kgroups/internal/cli/render"
)

var (
	flagReason = &flag{"reason", oneValue, "TEXT", false, "Why, for the record that --changes shows."}
	flagBackup = &flag{"backup", oneValue, "FILE", false,
		"Also save the old offsets as CSV in this new file, or change nothing."}
	flagNoBackup = &flag{"no-backup", noValue, "", false,
		"Keep no record, so that the change cannot be undone. Otherwise offsets change only once a record is under $XDG_STATE_HOME/kgroups."}

	// offsetChangeFlags go with every change of offsets.
	offsetChangeFlags = []*flag{flagAccept, flagReason, flagBackup, flagNoBackup}
)

var errNoRecord = errors.New("the change cannot be recorded")

// recording keeps the record of one command's change, and says how to undo it. It is a kgroups.Recorder.
type recording struct {
	*app
	cluster *cluster
	csv     csvBackup
	header  changes.Header
	// interrupted ends with a signal.
	interrupted context.Context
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

func (a *app) newRecording(cl *cluster) *recording {
	return &recording{app: a, cluster: cl, csv: csvBackup{app: a}, interrupted: a.interrupted, closed: make(chan struct{})}
}

// recorder returns nil under --no-backup.
func (r *recording) recorder() kgroups.Recorder {
	if r.args.has(flagNoBackup) {
		return nil
	}
	return r
}

// operator returns who runs the command.
func (a *app) operator() (name, host string) {
	name = cmp.Or(a.Getenv("SUDO_USER"), a.Getenv("USER"))
	if current, err := user.Current(); name == "" && err == nil {
		name = current.Username
	}
	host, _ = os.Hostname()
	return cmp.Or(name, fmt.Sprint("uid", os.Getuid())), cmp.Or(host, "unknown")
}

// Begin implements kgroups.Recorder.
func (r *recording) Begin(clusterID string, plan iter.Seq[kgroups.GroupChange]) error {
	cl, h := r.cluster, &r.header
	h.ID, h.Time, h.Action, h.Reason = changes.NewID(), time.Now(), r.action.name, r.args.value(flagReason)
	h.User, h.Host = r.operator()
	h.Command = cl.command(r.args.words()...)
	h.Cluster = changes.Cluster{ID: clusterID, Name: cl.name, Servers: cl.servers, Flags: cl.pinnedWords()}

	err := r.create(func(yield func(kgroups.GroupChange) bool) {
		r.unconcluded = 0
		for g := range plan {
			if r.unconcluded++; !yield(g) {
				return
			}
		}
	})
	// A removal loses nothing, and the Java tool needs no folder.
	if err != nil && (r.action.flag == flagRemoveMembers || r.args.java) {
		r.warnf("%v: %v", errNoRecord, err)
		return nil
	} else if err != nil {
		return fmt.Errorf("%w: %w", errNoRecord, err)
	}
	r.notef("Recorded as change %s, in %s", h.ID, r.writer.Path)
	r.flush()
	r.stopWatching = context.AfterFunc(r.interrupted, r.announceInterruption)
	r.resumeProgress()
	return nil
}

// create falls back on a place beside --backup, which is all that a container may be able to write to.
// The undo of such a change falls back on the same place, so that the printed line works there too.
func (r *recording) create(plan iter.Seq[kgroups.GroupChange]) (err error) {
	if r.folder, err = changes.DefaultFolder(r.Getenv); err == nil {
		r.writer, err = r.folder.Create(r.header, plan)
	}
	if err == nil {
		return nil
	}
	var stem string
	switch {
	case r.args.has(flagBackup):
		stem = strings.TrimSuffix(r.args.value(flagBackup), ".csv")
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
	messages := r.cluster.messages(leaves(err))
	if err := r.writer.Close(time.Now(), messages[:min(len(messages), mostErrors)]); err != nil {
		r.err = fmt.Errorf("the record has the old offsets, but may lack what became of them: %w", err)
	}
}

// announceInterruption does not wait for the output, since the process ends soon after a signal.
func (r *recording) announceInterruption() {
	select {
	case <-r.closed:
	case <-time.After(patienceAfterSignal * 5 / 6):
	}
	r.announce()
}

// undoCommand is empty if no offset has changed.
func (r *recording) undoCommand() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.writer == nil || r.action.flag == flagRemoveMembers || !r.tally.TouchedOffsets && r.unconcluded == 0 {
		return ""
	}
	return undoCommand(r.header.Cluster, r.writer.Path, flagExecute)
}

func (r *recording) announce() {
	r.announced.Do(func() {
		r.mu.Lock()
		t, unconcluded := r.tally, r.unconcluded
		r.mu.Unlock()
		if r.interrupted.Err() != nil {
			r.noteNow("Interrupted with %d items done, %d not done and %d unknown, and %s still under way. To see which: %s",
				t.Done, t.NotDone, t.Unknown, render.Count(unconcluded, "group"), offlineCommand(withValue(flagChanges, r.writer.Path)...))
		}
		if command := r.undoCommand(); command != "" {
			r.noteNow("To undo: %s", command)
		}
	})
}

// finish says how to undo the change, and returns what its JSON says of that, and err with any failure to record.
func (r *recording) finish(err error) (render.Change, error) {
	change := render.Change{DryRun: !r.willChange()}
	if errors.Is(err, errNoRecord) {
		r.notef("Set XDG_STATE_HOME to a folder that can be written, or give %s FILE in one. With %s, the change is made and cannot be undone.",
			flagBackup, flagNoBackup)
	}
	undo := r.undoCommand()
	backup := r.csv.keep(r.writer != nil && r.tally.Outcome() != kgroups.OutcomeFailed)
	if r.writer == nil {
		return change, err
	}
	if r.err != nil {
		r.errorf("%v", r.err)
	}
	r.flush()
	r.announce()
	if r.stopWatching(); r.folder != "" {
		r.folder.Prune(time.Now())
	}
	if change.Record = (&render.RecordReference{ID: r.header.ID, Path: r.writer.Path}); undo != "" {
		change.Backup, change.Undo = new(cmp.Or(backup, r.writer.Path)), &undo
	}
	return change, errors.Join(err, r.err)
}
