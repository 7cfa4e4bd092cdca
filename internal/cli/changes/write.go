package changes

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"hash/maphash"
	"io"
	"iter"
	"os"
	"slices"
	"time"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/durable"
)

// Writer adds the outcomes to a record. It is not safe for concurrent use.
type Writer struct {
	Path string

	file *os.File
	// check is that of the last line.
	check uint32
	// planned holds a hash of each group's planned commits, which is all that is kept of them.
	planned map[string]uint64
	seed    maphash.Seed
	line    bytes.Buffer
	// err is the first failure to add a line. None is added after it, since it may have left half of one.
	err error
}

// Create writes the header and the whole plan to a new file, or leaves nothing behind.
func Create(path string, h Header, plan iter.Seq[kgroups.GroupChange]) (*Writer, error) {
	w := &Writer{Path: path, planned: map[string]uint64{}, seed: maphash.MakeSeed()}
	h.Version, h.Time = version, h.Time.UTC()
	err := durable.Create(path, func(out io.Writer) error {
		w.put(out, line{Header: &h})
		for g := range plan {
			w.planned[g.Group] = w.hash(g)
			w.put(out, line{Plan: encodeGroup(g)})
			if w.err != nil {
				break
			}
		}
		w.put(out, line{Planned: &plannedLine{len(w.planned)}})
		return w.err
	})
	if err == nil {
		w.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("writing %s: %w", path, err)
	}
	return w, nil
}

func (w *Writer) hash(g kgroups.GroupChange) uint64 {
	var h maphash.Hash
	h.SetSeed(w.seed)
	for _, p := range g.Partitions {
		p.Outcome = ""
		maphash.WriteComparable(&h, p)
	}
	return h.Sum64()
}

func (w *Writer) put(out io.Writer, l line) {
	if w.err != nil {
		return
	}
	// The encoder's opening brace takes the last place of the prefix, which is then written over it.
	w.line.Reset()
	w.line.Write(make([]byte, checkedFrom-1))
	encoder := json.NewEncoder(&w.line)
	encoder.SetEscapeHTML(false)
	w.err = encoder.Encode(l)
	if w.err != nil {
		return
	}
	encoded := w.line.Bytes()
	if len(encoded) > longestLine {
		w.err = fmt.Errorf("a group's commits take more than %d MiB", longestLine>>20)
		return
	}
	w.check = crc32.Update(w.check, crc32.IEEETable, encoded[checkedFrom:len(encoded)-1])
	copy(encoded, prefixFor(w.check))
	_, w.err = out.Write(encoded)
}

func prefixFor(check uint32) []byte {
	return fmt.Appendf(nil, "%s%08x%s", linePrefix, check, checkSuffix)
}

// Conclude adds a group's outcome. The line is written at once, so that it outlasts a kill.
func (w *Writer) Conclude(g kgroups.GroupChange) {
	var asPlanned kgroups.Outcome
	differs := func(p kgroups.PartitionChange) bool { return p.Outcome != g.Partitions[0].Outcome }
	if len(g.Partitions) > 0 && !slices.ContainsFunc(g.Partitions, differs) && w.hash(g) == w.planned[g.Group] {
		asPlanned, g.Partitions = g.Partitions[0].Outcome, nil
	}
	outcome := encodeGroup(g)
	outcome.AsPlanned = asPlanned
	w.put(w.file, line{Outcome: outcome})
}

// Close ends the record, with the command's errors.
// Its own error means that outcomes may be missing; the plan is whole.
func (w *Writer) Close(at time.Time, errs []string) error {
	w.put(w.file, line{End: &endLine{at.UTC(), errs}})
	return cmp.Or(w.err, w.file.Sync(), w.file.Close())
}
