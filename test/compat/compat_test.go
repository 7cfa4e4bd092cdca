// Package compat runs Kafka's ConsumerGroupCommand and kgroups with the same
// arguments on the same broker, and allows only the differences that
// docs/design/java-differences.md lists.
package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kgroups/kgroups/internal/kafkatest"
)

// bench holds the three tools and what they work on.
type bench struct {
	world              *world
	java, standIn, own tool
	// variables holds what $NAME stands for in a command line.
	variables map[string]string
}

func TestAgainstJava(t *testing.T) {
	if version := os.Getenv("KAFKA_VERSION"); version != "" && !strings.HasPrefix(version, "4.4.") {
		t.Skipf("kgroups prints the tables of Kafka 4.4, not of %s", version)
	}
	b := &bench{java: startJava(t, kafkatest.Jars(t)), standIn: kgroupsNamed("/opt/kafka/bin/kafka-consumer-groups.sh"),
		own: kgroupsNamed("kgroups")}
	b.world = newWorld(t)
	b.world.restore(t, nil)
	b.variables = map[string]string{
		"BROKER":    b.world.Bootstrap(),
		"HOST":      serveOnDefaultPort(t, b.world.Bootstrap()),
		"NOBODY":    fmt.Sprintf("127.0.0.1:%d", kafkatest.FreePort(t)),
		"LONG":      longGroup,
		"LONGTOPIC": longTopic,
		"FOREIGN":   foreignGroup,
		"QUOTED":    quotedGroup,
	}

	for _, set := range agreements {
		for _, line := range set.lines {
			t.Run(set.name+"/"+line, func(t *testing.T) { b.assertAgreement(t, set, line) })
		}
	}
	for _, d := range differences {
		t.Run(d.id+"/"+d.line, func(t *testing.T) { b.assertDifference(t, d) })
	}
	t.Run("exchange", b.exchangeFiles)
	t.Run("every flag", b.coverEveryFlag)
}

var word = regexp.MustCompile(`'[^']*'|<[^>]*>|\S+`)

// words splits a command line. 'Quotes' keep spaces, <text> becomes a file that
// holds the text, and the server is added unless the line has one or starts with "!".
func (b *bench) words(t *testing.T, line string) []string {
	line, bare := strings.CutPrefix(line, "!")
	if !bare && !strings.Contains(line, "bootstrap-server") {
		line = "--bootstrap-server $BROKER " + line
	}
	words := word.FindAllString(line, -1)
	for i, w := range words {
		w = os.Expand(w, func(name string) string { return b.variables[name] })
		words[i] = strings.Trim(w, "'")
		if w[0] == '<' {
			words[i] = filepath.Join(t.TempDir(), "file")
			must(t, os.WriteFile(words[i], []byte(w[1:len(w)-1]), 0o600))
		}
	}
	return words
}

// run runs a tool on a freshly restored broker.
func (b *bench) run(t *testing.T, run tool, words []string) result {
	b.world.restore(t, words)
	r := run(t, words)
	r.changes = b.world.changes(t)
	return r
}

func (b *bench) assertAgreement(t *testing.T, set agreement, line string) {
	words := b.words(t, line)
	java := b.run(t, b.java, words)
	failed := java.exit != 0 || strings.Contains(java.stdout, "\nError: ") ||
		strings.Contains(java.stdout, "` is invalid: ")
	if failed != (set.exit != 0) || (java.changes != "") != set.changes {
		t.Errorf("the line does not belong among %q, since the Java tool gives %v", set.name, java)
	}
	assertStandsIn(t, java, b.run(t, b.standIn, words))
	assertSameResults(t, java, b.run(t, b.own, asTheJavaTool(words)), set.exit)
}

// asTheJavaTool keeps a reading across groups to those that the Java tool knows, and lets a reset skip as that tool
// does.
func asTheJavaTool(words []string) []string {
	has := func(flag string) bool { return slices.Contains(words, flag) }
	if has("--list") || has("-list") || has("--describe") && has("--all-groups") {
		return append(slices.Clone(words), "--group-type", "consumer")
	}
	if has("--reset-offsets") {
		return append(slices.Clone(words), "--accept", "skips,other-log")
	}
	return words
}

func (b *bench) assertDifference(t *testing.T, d difference) {
	words := b.words(t, d.line)
	ownWords := words
	if d.own.like != "" {
		ownWords = asTheJavaTool(words)
	}
	java, standIn, own := b.run(t, b.java, words), b.run(t, b.standIn, words), b.run(t, b.own, ownWords)
	d.java.assert(t, "the Java tool", java)
	if d.standIn.like == "" {
		d.standIn.assert(t, "under the Java name", standIn)
	} else {
		assertStandsIn(t, b.model(t, d.standIn, java), standIn)
		d.standIn.assertStderr(t, "under the Java name", standIn)
	}
	if d.own.like == "" {
		d.own.assert(t, "as kgroups", own)
	} else {
		assertSameResults(t, b.model(t, d.own, java), own, d.own.exit)
		d.own.assertStderr(t, "as kgroups", own)
	}
}

// model returns the run of the Java tool that kgroups is to equal.
func (b *bench) model(t *testing.T, want behaviour, onThisLine result) result {
	if want.like == thisLine {
		return onThisLine
	}
	return b.run(t, b.java, b.words(t, want.like))
}

// exchangeFiles has each tool import what each has exported.
func (b *bench) exchangeFiles(t *testing.T) {
	tools := map[string]tool{"Java": b.java, "stand-in": b.standIn, "kgroups": b.own}
	for groups, want := range map[string]string{
		"--group idle":                     "idle orders:0=4 orders:1=5 orders:2=6",
		"--group $FOREIGN --group $QUOTED": foreignGroup + " orders:1=5; " + quotedGroup + " orders:1=5",
	} {
		for exporter, export := range tools {
			csv := b.run(t, export,
				b.words(t, "--reset-offsets --all-topics --shift-by -1 --dry-run --export "+groups)).stdout
			for importer, load := range tools {
				got := b.run(t, load, b.words(t, "--reset-offsets --execute --from-file <"+csv+"> "+groups))
				if got.changes != want {
					t.Errorf("%q from %s into %s: want changes %q, have %v", csv, exporter, importer, want, got)
				}
			}
		}
	}
}

// coverEveryFlag takes the flags from the Java tool's help, so that none can be overlooked.
func (b *bench) coverEveryFlag(t *testing.T) {
	used := strings.Fields(strings.ReplaceAll(strings.Join(commandLines(), " "), "!", ""))
	flags := regexp.MustCompile(`(?m)^--[a-z][a-z-]+`).FindAllString(b.java(t, []string{"--help"}).stderr, -1)
	if !slices.Contains(flags, "--reset-offsets") {
		t.Fatalf("cannot read the flags from the help: %q", flags)
	}
	for _, flag := range flags {
		if !slices.Contains(used, flag) {
			t.Errorf("no command line has %s", flag)
		}
	}
}

func commandLines() (lines []string) {
	for _, set := range agreements {
		lines = append(lines, set.lines...)
	}
	for _, d := range differences {
		lines = append(lines, d.line)
	}
	return lines
}

func TestProgramNameChoosesTheExitCode(t *testing.T) {
	for program, want := range map[string]int{
		"kafka-consumer-groups": 0, "bin/kafka-consumer-groups.sh": 0, "kgroups": 1,
		"kafka-consumer-groups.sh/kgroups": 1,
	} {
		if got := kgroupsNamed(program)(t, []string{"--validate-regex", "("}); got.exit != want {
			t.Errorf("as %s: want exit %d, have %v", program, want, got)
		}
	}
}
