package offsetcsv

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
)

func allocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestEndlessRowIsRefusedInBoundedMemory(t *testing.T) {
	for _, start := range []string{"", "t,0,1\n", "t,0,1\n\"a\n"} {
		var err error
		allocated := allocatedBy(func() { _, err = Read(io.MultiReader(strings.NewReader(start), endless{})) })
		if !errors.Is(err, errLongRow) || allocated > 32<<20 {
			t.Errorf("after %q: got %v, and allocated %d bytes", start, err, allocated)
		}
	}
}

func TestRowLengthLimitIsExact(t *testing.T) {
	for _, start := range []string{`t,0,1,"`, "t,0,1,\"\r\n"} {
		file := func(length int) io.Reader {
			row := start + strings.Repeat("x", length-len(start)-1) + "\"\r\n"
			return strings.NewReader("topic,partition,offset,note\n" + strings.Repeat(row, 5) + "t,1,1")
		}
		got, err := readContent(file(maxRecordSize))
		if lastLine := 7 + 5*strings.Count(start, "\n"); err != nil || len(got.Rows) != 2 ||
			got.Rows[1].Line != lastLine {
			t.Errorf("at the limit: got %v, %v", got, err)
		}
		if _, err := Read(file(maxRecordSize + 1)); !errors.Is(err, errLongRow) ||
			!strings.HasPrefix(err.Error(), "line 2: ") {
			t.Errorf("over the limit: got %v", err)
		}
	}
}

func TestRowLimitIsExact(t *testing.T) {
	kept := newRowSet()
	add := func(partition int32) error {
		return kept.add(Row{Topic: "t", Partition: partition, Line: int(partition) + 1})
	}
	for partition := range int32(MaxRows) {
		if err := add(partition); err != nil {
			t.Fatal(err)
		}
	}
	if err := add(MaxRows); !errors.Is(err, ErrTooMuch) || len(kept.runs) != 1 {
		t.Errorf("got %v, with the lines in %d runs", err, len(kept.runs))
	}
}

func TestGroupLimitIsExact(t *testing.T) {
	kept := newRowSet()
	for i := range maxGroups {
		if err := kept.add(Row{Group: strconv.Itoa(i), Topic: "t"}); err != nil {
			t.Fatal(err)
		}
	}
	known, another := kept.add(Row{Group: "0", Topic: "u"}), kept.add(Row{Group: "another", Topic: "t"})
	if known != nil || !errors.Is(another, ErrTooMuch) {
		t.Errorf("got %v at the limit, and %v over it", known, another)
	}
}

func TestLongNamesCountAgainstALimit(t *testing.T) {
	kept := newRowSet()
	kept.groups.size = maxNamesSize - 2
	first, second := kept.add(Row{Group: "a", Topic: "t"}), kept.add(Row{Group: "b", Topic: "t"})
	if first != nil || !errors.Is(second, ErrTooMuch) {
		t.Errorf("got %v at the limit, and %v over it", first, second)
	}
}

func TestRowsCrossWindows(t *testing.T) {
	const count = 30_000
	padding := strings.Repeat("é", 100)
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "\"%s\r\n%d\",t,%d,%d\r\n", padding, i/7, i%7, i)
	}
	got, err := readContent(iotest.DataErrReader(strings.NewReader(text.String() + "\x1a")))
	if err != nil || len(got.Rows) != count {
		t.Fatalf("got %d rows, %v", len(got.Rows), err)
	}
	for i, row := range got.Rows {
		if want := (Row{fmt.Sprintf("%s\r\n%d", padding, i/7), "t", int32(i % 7), int64(i), 2*i + 1}); row != want {
			t.Fatalf("got %v, want %v", row, want)
		}
	}
}

func TestReadFromPipe(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = r.Close() }()
	go func() {
		_, _ = w.WriteString(manyRows(10000))
		_ = w.Close()
	}()
	if file, err := readContent(r); len(file.Rows) != 10000 || err != nil {
		t.Errorf("got %d rows, %v", len(file.Rows), err)
	}
}

func TestBrokenInputIsNotAShortFile(t *testing.T) {
	for _, text := range []string{"t", "t,0,1\n", manyRows(100_000)} {
		_, err := Read(io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrUnexpectedEOF)))
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("after %d bytes: got %v", len(text), err)
		}
	}
}

func manyRows(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "\"group %d\",orders,%d,%d\n", i/50, i%50, i*1000)
	}
	return text.String()
}

func TestMemoryGrowsLinearly(t *testing.T) {
	cost := func(rows int) uint64 {
		text := manyRows(rows)
		return allocatedBy(func() {
			if _, err := Read(strings.NewReader(text)); err != nil {
				t.Fatal(err)
			}
		})
	}
	if small, large := cost(5000), cost(50000); large > 20*small {
		t.Errorf("ten times the rows took %d bytes instead of %d", large, small)
	}
}

func BenchmarkRead(b *testing.B) {
	for _, rows := range []int{10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			text := manyRows(rows)
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Read(strings.NewReader(text)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
