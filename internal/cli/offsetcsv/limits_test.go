package offsetcsv

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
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

func TestLargeFileIsRefusedUnread(t *testing.T) {
	f, err := os.Create(filepath.Join(t.TempDir(), "large.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	if err := f.Truncate(maxFileSize + 1); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(f); !errors.Is(err, errTooLarge) {
		t.Errorf("got %v, want %v", err, errTooLarge)
	}
	if position, err := f.Seek(0, io.SeekCurrent); position != 0 || err != nil {
		t.Errorf("read %d bytes (%v), want none", position, err)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessInputIsRefusedInBoundedMemory(t *testing.T) {
	const limit = 16 << 20
	var err error
	allocated := allocatedBy(func() { _, err = readText(endless{}, limit) })
	if !errors.Is(err, errTooLarge) || allocated > 4*limit {
		t.Errorf("got %v after allocating %d bytes", err, allocated)
	}
}

func TestLimitIsExact(t *testing.T) {
	want := strings.Repeat("0123456789", 4096)
	if got, err := readText(iotest.DataErrReader(strings.NewReader(want)), int64(len(want))); got != want || err != nil {
		t.Errorf("at the limit: got %d bytes, %v", len(got), err)
	}
	if _, err := readText(strings.NewReader(want), int64(len(want)-1)); !errors.Is(err, errTooLarge) {
		t.Errorf("over the limit: got %v", err)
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
	if file, err := Read(r); len(file.Rows) != 10000 || err != nil {
		t.Errorf("got %d rows, %v", len(file.Rows), err)
	}
}

func TestBrokenInputIsNotAShortFile(t *testing.T) {
	_, err := Read(io.MultiReader(strings.NewReader("t,0,1\n"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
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
