package cli

import (
	"cmp"
	"context"
	"runtime/debug"
	"strings"

	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/connect"
	"github.com/kgroups/kgroups/internal/cli/render"
)

var (
	flagVersion = &args.Flag{Name: "version", Java: true,
		Help: "Print the version and commit."}
)

// The linker sets these for a release. Any other build goes by what Go recorded.
var release, commit string

var versionAction = &action{
	Action: args.Action{Word: "version", Flag: flagVersion},
	parse:  func(args.Line) (options, error) { return versionOptions{}, nil },
}

type versionOptions struct{}

func (versionOptions) needs() needs { return needs{offline: true} }

func (versionOptions) run(_ context.Context, out *output, _ *connect.Cluster) error {
	release, commit := buildVersion()
	out.document = &render.VersionDocument{Release: release, Commit: commit}
	if out.text() {
		out.Printf("kgroups %s (commit %s)", release, commit)
	}
	return nil
}

func buildVersion() (string, string) {
	var recordedRelease, recordedCommit string
	if info, ok := debug.ReadBuildInfo(); ok {
		recordedRelease = strings.Trim(info.Main.Version, "()")
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				recordedCommit = setting.Value
			}
		}
	}
	return cmp.Or(release, recordedRelease, "devel"), cmp.Or(commit, recordedCommit, "unknown")
}
