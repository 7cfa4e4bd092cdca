package cli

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
	"github.com/kgroups/kgroups/internal/cli/render"
)

var (
	flagCluster = &flag{"cluster", oneValue, "NAME", false,
		"A named cluster, in place of --bootstrap-server and --command-config. " +
			"Reads $XDG_CONFIG_HOME/kgroups/clusters/NAME.properties. Default: $KGROUPS_CLUSTER."}
	flagListClusters = &flag{"list-clusters", noValue, "", false, "List the named clusters, with their servers and guards. Needs no broker."}
)

const clusterSuffix = ".properties"

// clusterFolder holds a client.properties for each named cluster.
type clusterFolder struct {
	dir   string
	names []string
}

func (f clusterFolder) path(name string) string { return filepath.Join(f.dir, name+clusterSuffix) }

// readClusterFolder ignores a variable that holds a relative path, as the XDG specification asks.
func readClusterFolder(getenv func(string) string) (f clusterFolder, err error) {
	variable, below := "HOME", ".config"
	if runtime.GOOS == "windows" {
		variable, below = "AppData", ""
	}
	base := getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(base) {
		base = filepath.Join(getenv(variable), below)
	}
	if !filepath.IsAbs(base) {
		return f, fmt.Errorf("no folder for named clusters: neither XDG_CONFIG_HOME nor %s is set to an absolute path", variable)
	}
	f.dir = filepath.Join(base, "kgroups", "clusters")
	entries, err := os.ReadDir(f.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), clusterSuffix); ok && !strings.HasPrefix(entry.Name(), ".") {
			f.names = append(f.names, name)
		}
	}
	slices.Sort(f.names)
	return f, nil
}

func (f clusterFolder) howToAdd() string {
	return fmt.Sprintf("There are no named clusters. To add one, copy or link its client.properties to %s", f.path("NAME"))
}

// chosenName returns the name of the cluster to work on, or nothing if it is given by servers and file.
// What is typed wins over the environment. Two variables that compete are refused: either may be left over.
func (a *app) chosenName() (string, error) {
	if a.args.has(flagCluster) {
		return a.args.value(flagCluster), firstOf(a.args.atMostOne(flagCluster, flagBootstrapServer),
			a.args.atMostOne(flagCluster, flagCommandConfig))
	}
	name := a.Getenv("KGROUPS_CLUSTER")
	if name == "" || len(a.args.among(flagBootstrapServer, flagCommandConfig)) > 0 {
		return "", nil
	}
	for _, other := range []string{"KGROUPS_BOOTSTRAP_SERVER", "KGROUPS_COMMAND_CONFIG"} {
		if a.Getenv(other) != "" {
			return "", usage("both KGROUPS_CLUSTER and %s are set", other).withHint("Unset one, or give %s NAME.", flagCluster)
		}
	}
	return name, nil
}

// resolveName replaces the servers and the file by those of the named cluster, if one is chosen.
func (a *app) resolveName(o *clusterOptions) error {
	name, err := a.chosenName()
	if name == "" || err != nil {
		return err
	}
	return a.lookUpCluster(name, o)
}

func (a *app) lookUpCluster(name string, o *clusterOptions) error {
	folder, err := readClusterFolder(a.Getenv)
	switch {
	case err != nil:
		return err
	case len(folder.names) == 0:
		return usage("no cluster is named '%s'", name).withHint("%s", folder.howToAdd())
	case !slices.Contains(folder.names, name):
		return usage("no cluster is named '%s'", name).withHint("%s has %s.", folder.dir, quoted(folder.names))
	}
	o.name, o.configPath, o.servers = name, folder.path(name), ""
	return nil
}

func listClustersAction() *action {
	return &action{flag: flagListClusters,
		prepare: func(arguments) (job, error) { return job{runOffline: (*app).listClusters}, nil }}
}

func (a *app) listClusters() error {
	folder, err := readClusterFolder(a.Getenv)
	errs := []error{err}
	var clusters []render.NamedCluster
	for _, name := range folder.names {
		c := render.NamedCluster{Name: name, Path: folder.path(name)}
		c.Summary, c.Err = a.summarize(c.Path)
		clusters, errs = append(clusters, c), append(errs, c.Err)
	}
	if a.document = render.ClustersJSON(clusters); len(clusters) == 0 && err == nil {
		a.notef("%s", folder.howToAdd())
	} else if len(clusters) > 0 && a.text() {
		render.Clusters(a.stdout(), clusters)
	}
	err = errors.Join(errs...)
	for _, failure := range leaves(err) {
		a.errorf("%v", failure)
	}
	return err
}

func (a *app) summarize(path string) (clientconfig.Summary, error) {
	// Reading a pipe would wait for its writer, and use up what was meant for a command.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return clientconfig.Summary{}, fmt.Errorf("%s is not a regular file, and was not read", path)
	}
	return clientconfig.Summarize(path, clientconfig.Options{Getenv: a.Getenv})
}
