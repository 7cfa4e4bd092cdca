package cli

import (
	"cmp"
	"runtime/debug"
	"strings"

	"github.com/kgroups/kgroups/internal/cli/render"
)

// The linker sets these for a release. Any other build goes by what Go recorded.
var release, commit string

func versionAction() *action {
	return &action{flag: flagVersion,
		prepare: func(arguments) (job, error) {
			return job{runOffline: func(a *app) error {
				release, commit := buildVersion()
				if a.document = (&render.VersionDocument{Release: release, Commit: commit}); a.text() {
					a.printf("kgroups %s (commit %s)", release, commit)
				}
				return nil
			}}, nil
		}}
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
