package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/render"
	"github.com/kgroups/kgroups/internal/cli/skipped"
	"github.com/kgroups/kgroups/internal/words"
)

var flagSaveSkipped = &args.Flag{Name: "save-skipped", Arity: args.OneValue, Value: "FILE",
	Help: "First save the records that the reset passes over in this new file, as JSON lines, or change nothing."}

// prepareSkipped returns nil without --save-skipped. A dry run checks the path too.
func (o *resetOptions) prepareSkipped() (*skipped.File, error) {
	if o.skippedPath == "" {
		return nil, nil
	}
	file, err := skipped.Prepare(o.skippedPath)
	if err != nil {
		return nil, fmt.Errorf("%s %w", flagSaveSkipped, err)
	}
	return file, nil
}

// concludeSkipped says what became of the file, and returns what the JSON says of it.
func (o *resetOptions) concludeSkipped(out *output, file *skipped.File, trimErr, resetErr error) *render.SavedRecords {
	if trimErr != nil {
		out.Warnf("%s also holds records that were not skipped after all: %v", file.Path, trimErr)
	}
	switch {
	case file == nil:
	case file.Written:
		out.Notef("Saved %s in %s.", words.Plural(int(file.Records), "skipped record"), file.Path)
		return &render.SavedRecords{Path: file.Path, Records: file.Records}
	case o.dryRun && resetErr == nil:
		out.Notef("Executing first saves the skipped records in %s.", file.Path)
	case file.Records > 0 && errors.Is(resetErr, context.DeadlineExceeded):
		out.Notef("Saving the skipped records counts towards --timeout.")
	}
	return nil
}

// skippedFileName suggests a name that is not taken, and holds nothing but letters, digits and plain punctuation.
func skippedFileName(g kgroups.GroupPeek, more ...string) string {
	const longestPart = 60
	name := "skipped"
	for _, part := range append([]string{g.Group}, more...) {
		part = strings.Map(func(r rune) rune {
			if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '_' {
				return r
			}
			return '-'
		}, part)
		name += "-" + part[max(0, len(part)-longestPart):]
	}
	file := name + ".jsonl"
	for n := 2; exists(file); n++ {
		file = fmt.Sprintf("%s.%d.jsonl", name, n)
	}
	return file
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
