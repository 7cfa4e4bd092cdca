package connect

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/kgroups/kgroups/clientconfig"
	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/render"
)

const clusterSuffix = ".properties"

// Folder holds a client.properties for each named cluster.
type Folder struct {
	dir string
	// Names is sorted.
	Names []string
}

// Path returns where the file of that name is, or would be.
func (f Folder) Path(name string) string { return filepath.Join(f.dir, name+clusterSuffix) }

// ReadFolder ignores a variable that holds a relative path, as the XDG specification asks.
func ReadFolder(getenv func(string) string) (f Folder, err error) {
	variable, below := "HOME", ".config"
	if runtime.GOOS == "windows" {
		variable, below = "AppData", ""
	}
	base := getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(base) {
		base = filepath.Join(getenv(variable), below)
	}
	if !filepath.IsAbs(base) {
		return f, fmt.Errorf("no folder for named clusters: neither XDG_CONFIG_HOME nor %s is set to an absolute path",
			variable)
	}
	f.dir = filepath.Join(base, "kgroups", "clusters")
	entries, err := os.ReadDir(f.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), clusterSuffix); ok && !strings.HasPrefix(entry.Name(), ".") {
			f.Names = append(f.Names, name)
		}
	}
	slices.Sort(f.Names)
	return f, nil
}

// HowToAdd is the hint for a folder without clusters.
func (f Folder) HowToAdd() string {
	return fmt.Sprintf("There are no named clusters. To add one, copy or link its client.properties to %s",
		f.Path("NAME"))
}

// chosenName returns the name of the cluster to work on, or nothing if it is given by servers and file.
// What is typed wins over the environment. Two variables that compete are refused: either may be left over.
func (c Connector) chosenName() (string, error) {
	if c.Options.Name != "" {
		return c.Options.Name, nil
	}
	name := c.Console.Getenv("KGROUPS_CLUSTER")
	if name == "" || c.Options.Servers != "" || c.Options.ConfigPath != "" {
		return "", nil
	}
	for _, other := range []string{"KGROUPS_BOOTSTRAP_SERVER", "KGROUPS_COMMAND_CONFIG"} {
		if c.Console.Getenv(other) != "" {
			return "", args.Usage("both KGROUPS_CLUSTER and %s are set", other).
				WithHint("Unset one, or give %s NAME.", FlagCluster)
		}
	}
	return name, nil
}

// lookUp replaces the servers and the file by those of the named cluster.
func (c Connector) lookUp(name string, o *address) error {
	folder, err := ReadFolder(c.Console.Getenv)
	switch {
	case err != nil:
		return err
	case len(folder.Names) == 0:
		return args.Usage("no cluster is named '%s'", name).WithHint("%s", folder.HowToAdd())
	case !slices.Contains(folder.Names, name):
		return args.Usage("no cluster is named '%s'", name).
			WithHint("%s has %s.", folder.dir, render.Quoted(folder.Names))
	}
	o.name = name
	o.configPath = folder.Path(name)
	o.servers = ""
	return nil
}

// Summarize reads the servers and guards of a config file, without its login.
func Summarize(path string, getenv func(string) string) (clientconfig.Summary, error) {
	// Reading a pipe would wait for its writer, and use up what was meant for a command.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return clientconfig.Summary{}, fmt.Errorf("%s is not a regular file, and was not read", path)
	}
	return clientconfig.Summarize(path, clientconfig.Options{Getenv: getenv})
}
