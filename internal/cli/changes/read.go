package changes

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kgroups/kgroups"
)

// Record is a change as its file tells it.
type Record struct {
	Header
	Path string
	// Groups is sorted by name. One whose outcome was never written has a zero Ended, and its items are still planned.
	Groups []kgroups.GroupChange
	// Ended is zero if the command was killed, could not write on, or is still running.
	Ended  time.Time
	Errors []string
}

// ErrNotARecord is a file of another format.
var ErrNotARecord = errors.New("it is no record of a change")

var errCutShort = errors.New("the record is cut short, so some of the old offsets are missing")

// Open reads a record. Its error names the path.
func Open(path string) (*Record, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	r, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r.Path = path
	return r, nil
}

// Begins reports whether the input starts as a record does, even an edited one. It takes nothing from it.
func Begins(in *bufio.Reader) bool {
	start, _ := in.Peek(in.Size())
	start, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), start)
	return bytes.Contains(start, []byte(`"check":`)) // a CSV would double these quotes
}

// Read refuses a record that was changed, or cut before the end of its plan. After the plan, its last line may be cut.
func Read(from io.Reader) (*Record, error) {
	in := bufio.NewReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)))
	if !Begins(in) {
		return nil, ErrNotARecord
	}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, longestLine)
	var r reader
	var damage error
	for number := 1; lines.Scan(); number++ {
		text := bytes.TrimSpace(lines.Bytes())
		switch {
		case len(text) == 0:
		case damage != nil:
			return nil, damage
		case !json.Valid(text) && number > 1:
			damage = fmt.Errorf("line %d is damaged", number)
		default:
			if err := r.add(text); err != nil {
				return nil, fmt.Errorf("line %d: %w", number, err)
			}
		}
	}
	if !r.planned || lines.Err() != nil {
		return nil, cmp.Or(lines.Err(), errCutShort)
	}
	return &r.Record, nil
}

type reader struct {
	Record
	check   uint32
	planned bool
}

func (r *reader) add(text []byte) error {
	var l line
	err := json.Unmarshal(text, &l)
	if l.Header != nil && l.Header.Version > version {
		return fmt.Errorf("the record is of version %d, which needs a later kgroups", l.Header.Version)
	}
	r.check = crc32.Update(r.check, crc32.IEEETable, text[min(checkedFrom, len(text)):])
	if !bytes.HasPrefix(text, prefixFor(r.check)) {
		return errors.New("its check fails: the record has been edited or damaged")
	}
	switch begun := r.Version != 0; {
	case err != nil:
		return err
	case l.Header != nil && !begun && l.Header.Version == version:
		r.Header = *l.Header
	case l.Plan != nil && begun && !r.planned:
		return r.addPlan(l.Plan)
	case l.Planned != nil && begun && l.Planned.Groups == len(r.Groups):
		r.planned = true
	case l.Outcome != nil && r.planned:
		return r.addOutcome(l.Outcome)
	case l.End != nil && r.planned:
		r.Ended, r.Errors = l.End.Time, l.End.Errors
	default:
		return errors.New("it is out of place")
	}
	return nil
}

func (r *reader) addPlan(l *groupLine) error {
	g, err := l.decode()
	if n := len(r.Groups); n > 0 && r.Groups[n-1].Group >= g.Group {
		return errors.New("the groups are out of order")
	}
	r.Groups = append(r.Groups, g)
	return err
}

func (r *reader) addOutcome(l *groupLine) error {
	g, err := l.decode()
	i, found := slices.BinarySearchFunc(r.Groups, g.Group, func(g kgroups.GroupChange, name string) int {
		return cmp.Compare(g.Group, name)
	})
	if !found {
		return errors.New("its group is not in the plan")
	}
	if l.AsPlanned != "" {
		g.Partitions = r.Groups[i].Partitions
		for j := range g.Partitions {
			g.Partitions[j].Outcome = l.AsPlanned
		}
	}
	r.Groups[i] = g
	return err
}
