package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kgroups/kgroups/internal/cli/changes"
	"github.com/kgroups/kgroups/internal/cli/render"
)

// Every command that is printed or recorded is built here. The flags that lead to the
// cluster come from the cluster and never from the command line, so none is there twice or holds a password.

// connectionFlags say which cluster is meant, and how to reach it.
var connectionFlags = []*flag{flagBootstrapServer, flagCommandConfig, flagCluster, flagClusterID, flagConnectTo, flagProxy}

// offlineCommand returns a line to paste that needs no cluster.
func offlineCommand(words ...string) string {
	return render.Command(append([]string{"kgroups"}, words...)...)
}

// command returns a line to paste that reaches the same cluster from any folder.
func (cl *cluster) command(words ...string) string {
	return offlineCommand(slices.Concat(cl.connectionWords(cl.typedID), words)...)
}

// groupCommand is command for an action on one group.
func (cl *cluster) groupCommand(action *flag, group string, words ...string) string {
	return cl.command(slices.Concat([]string{action.String()}, groupWords(group), words)...)
}

// undoCommand names the record by its path, which also holds in a shell with another home.
func undoCommand(where changes.Cluster, path string, mode *flag) string {
	return offlineCommand(slices.Concat(where.Flags, withValue(flagUndo, path), []string{mode.String()})...)
}

// pinnedWords is for a line that is kept for later, when the same address may lead elsewhere.
func (cl *cluster) pinnedWords() []string { return cl.connectionWords(cl.identity().ID) }

func (cl *cluster) connectionWords(id string) []string {
	words := slices.Concat(cl.addressWords(), tunnelWords(cl.typedTunnel))
	if id != "" {
		words = append(words, withValue(flagClusterID, id)...)
	}
	return words
}

func (cl *cluster) addressWords() []string {
	if cl.name != "" {
		return withValue(flagCluster, cl.name)
	}
	line := withValue(flagBootstrapServer, strings.Join(cl.servers, ","))
	if path := cl.configPath; path != "" {
		if absolute, err := filepath.Abs(path); err == nil {
			path = absolute
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			path = "CONFIG-FILE" // a pipe cannot be read twice
		}
		line = append(line, withValue(flagCommandConfig, path)...)
	}
	return line
}

// words returns the command line as typed, without the connection flags and those that are left out.
func (a arguments) words(leftOut ...*flag) (words []string) {
	for _, f := range a.order {
		if slices.Contains(connectionFlags, f) || slices.Contains(leftOut, f) {
			continue
		}
		if len(a.values[f]) == 0 {
			words = append(words, f.String())
		}
		for _, value := range a.values[f] {
			words = append(words, withValue(f, value)...)
		}
	}
	return words
}

// groupWords returns the flag that selects a group.
func groupWords(group string) []string {
	if group == "" {
		return []string{flagUnnamedGroup.String()}
	}
	return withValue(flagGroup, group)
}

// withValue returns the words for a flag, keeping a value that starts with a dash from being read as a flag.
func withValue(f *flag, value string) []string {
	if value != "-" && hasDash(value) {
		return []string{f.String() + "=" + value}
	}
	return []string{f.String(), value}
}
