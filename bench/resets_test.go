//go:build linux

package bench

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kgroups/kgroups/internal/cli/offsetcsv"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

func (b *benchmark) measureResetMany(t *testing.T) {
	groups := slices.Max(b.sizes)
	d := newDataset(t, kafkatest.Fake(t), topicCount)
	j := d.resetAll(t, groups)
	j.name, j.size, j.command = jobResetMany, 0, resetManyGroups
	j.title += fmt.Sprintf(" of %d partitions on average", partitionsPerTopic*3/2)
	j.targets = []target{
		memoryUnder(150),
		requestsAtMost(1000, kmsg.OffsetFetch),
		countAtMost("40 trips or fewer", 40, func(seen traffic) int { return seen.trips }),
		{"aim: as fast as " + toolKadmLoop, func(r *result) finding {
			return ahead(r, b.find(fakeBroker, jobResetMany, 0, toolKadmLoop), seconds, 1)
		}},
	}
	b.compare(t, fakeBroker, d.Cluster, j)
}

const (
	topicsPerGroupOfFile = 10
	rowsPerGroupOfFile   = topicsPerGroupOfFile * partitionsPerTopic
)

// fileStandings returns the commits that the groups of an offsets file have before the reset.
func fileStandings(first, end int) standings {
	s := standings{}
	for g := first; g < end; g++ {
		for i := range topicsPerGroupOfFile {
			s.add(g, g%(topicCount/topicsPerGroupOfFile)*topicsPerGroupOfFile+i, partitionsPerTopic)
		}
	}
	return s
}

// eachChunk spares the benchmark holding millions of standings at once.
func eachChunk(groups int, do func(standings)) {
	const chunk = 500
	for first := 0; first < groups; first += chunk {
		do(fileStandings(first, min(first+chunk, groups)))
	}
}

// fileRow returns a row of the offsets file, which is in the order of an export. No group has a commit at 0 before.
func fileRow(i int) offsetcsv.Row {
	g, rest := i/rowsPerGroupOfFile, i%rowsPerGroupOfFile
	topic := g%(topicCount/topicsPerGroupOfFile)*topicsPerGroupOfFile + rest/partitionsPerTopic
	return offsetcsv.Row{Group: groupName(g), Topic: topicName(topic), Partition: int32(rest % partitionsPerTopic)}
}

func writeOffsetsFile(t testing.TB, rows int) string {
	path := filepath.Join(t.TempDir(), "offsets.csv")
	f, err := os.Create(path)
	must(t, err)
	out := bufio.NewWriter(f)
	for i := range rows {
		r := fileRow(i)
		fmt.Fprintf(out, "%s,%s,%d,%d\n", r.Group, r.Topic, r.Partition, r.Offset)
	}
	must(t, errors.Join(out.Flush(), f.Close()))
	return path
}

func checkPrintedResets(stdout string, rows int) error {
	_, body, _ := strings.Cut(stdout, "NEW-OFFSET\n")
	i := 0
	for line := range strings.Lines(strings.TrimSpace(body)) {
		r := fileRow(i)
		i++
		if !slices.Equal(strings.Fields(line), []string{r.Group, r.Topic, strconv.Itoa(int(r.Partition)), "0"}) {
			return fmt.Errorf("row %d is %q, not %v", i, line, r)
		}
	}
	if i != rows {
		return fmt.Errorf("%d of %d rows are shown", i, rows)
	}
	return nil
}

func (b *benchmark) measureFromFile(t *testing.T) {
	groups := max(1, *rowsFlag/rowsPerGroupOfFile)
	rows := groups * rowsPerGroupOfFile
	d := newDataset(t, kafkatest.Fake(t), topicCount)
	eachChunk(groups, func(s standings) { d.commit(t, s) })
	fileJob := func(
		path, title string, command action, check func(testing.TB, subject, output) error, targets ...target,
	) job {
		return job{
			name:    jobFromFile,
			title:   "`--from-file`, " + title,
			command: command,
			once:    true,
			check:   check,
			targets: targets,
			prepare: func(testing.TB) subject { return subject{file: path} },
		}
	}

	const tooMany = offsetcsv.MaxRows * 5 / 4
	refusal := fileJob(writeOffsetsFile(t, tooMany), thousands(tooMany)+" rows, refused", previewFile,
		func(_ testing.TB, _ subject, out output) error {
			if !strings.Contains(out.stderr, "narrow it with --group") {
				return fmt.Errorf("it says %q", out.stderr)
			}
			return nil
		}, timeUnder(5*time.Second))
	refusal.exitCode = 1
	b.compare(t, fakeBroker, d.Cluster, refusal)

	path := writeOffsetsFile(t, rows)
	b.compare(t, fakeBroker, d.Cluster, fileJob(path, thousands(rows)+" rows, dry run", previewFile,
		func(_ testing.TB, _ subject, out output) error { return checkPrintedResets(out.stdout, rows) },
		memoryUnder(1024)))
	b.compare(t, fakeBroker, d.Cluster, fileJob(path, thousands(rows)+" rows, dry run with `--json`", previewFileAsJSON,
		func(_ testing.TB, _ subject, out output) error {
			if shown := strings.Count(out.stdout, `"newOffset": 0,`); shown != rows || !json.Valid([]byte(out.stdout)) {
				return fmt.Errorf("it is no JSON, or shows %d of %d rows", shown, rows)
			}
			return nil
		}, memoryUnder(1024)))
	b.compare(t, fakeBroker, d.Cluster, fileJob(path, thousands(rows)+" rows, executed", applyFile,
		func(t testing.TB, _ subject, out output) error {
			errs := []error{checkPrintedResets(out.stdout, rows), checkBackup(out, rows)}
			eachChunk(groups, func(s standings) { errs = append(errs, d.checkCommits(t, s, 0)) })
			return errors.Join(errs...)
		}, memoryUnder(1024)))
}
