package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kgroups/kgroups/clientconfig"
)

// namedFile is the file of a named cluster.
type namedFile struct {
	name, path string
	clientconfig.Summary
}

// keepNamedGuards applies the guards of the cluster in KGROUPS_CLUSTER, if flags
// have taken the variable's place and lead to that cluster all the same.
func (a *app) keepNamedGuards(ctx context.Context, cl *cluster) error {
	name := a.Getenv("KGROUPS_CLUSTER")
	if name == "" {
		return nil
	}
	folder, _ := readClusterFolder(a.Getenv) // a cluster that does not exist has no guards
	if !slices.Contains(folder.names, name) {
		return nil
	}
	summary, err := a.summarize(folder.path(name))
	if err != nil && a.willChange() {
		return fmt.Errorf("%w: KGROUPS_CLUSTER names %s, whose guards cannot be read: %w. "+
			"Mend the file, or unset the variable", errMaybeGuarded, name, err)
	}
	if summary.Guards == (clientconfig.Guards{}) {
		return nil
	}

	named := namedFile{name, folder.path(name), summary}
	same := leadsTo(cl.servers, cl.config.Tunnel, summary)
	if !same && a.willChange() { // only a change is worth the round trip
		same, err = a.answersAs(ctx, cl, named)
		if err != nil {
			return err
		}
	}
	// Keep to the cluster that was judged, even if the servers belong to several.
	id := cl.identity().ID
	if same {
		err = a.obey(cl, named.Guards, named.path)
		id = cmp.Or(named.Guards.ClusterID, id)
	}
	pin := a.pin(cl, a.willChange())
	pin.ClusterID = cmp.Or(pin.ClusterID, id)
	cl.client = cl.client.Pin(pin)
	return err
}

// answersAs reports whether cl is the named cluster under another address.
func (a *app) answersAs(ctx context.Context, cl *cluster, named namedFile) (bool, error) {
	err := a.identify(ctx, cl)
	switch {
	case err != nil:
		return false, err
	case leadsTo(cl.identity().Brokers, cl.config.Tunnel, named.Summary):
		return true, nil
	case named.Guards.ClusterID != "":
		return cl.identity().ID == named.Guards.ClusterID, nil
	}
	// Its servers may be down, and that may be just why another broker was typed. So silence refuses.
	id, err := a.askID(ctx, named, cl)
	if err != nil {
		return false, fmt.Errorf("%w: KGROUPS_CLUSTER names the read-only %s, whose id cannot be read: %s. "+
			"Unset the variable, or add kgroups.cluster.id to %s", errMaybeGuarded, named.name, err.Error(), named.path)
	}
	return cl.identity().ID == id, nil
}

// askID reads the id of a named cluster with its own login, in a third of the time that target has.
func (a *app) askID(ctx context.Context, named namedFile, target *cluster) (string, error) {
	timeout := target.timeout / 3
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cl, err := a.open(ctx, clusterOptions{name: named.name, configPath: named.path, timeout: timeout, onlyRead: true})
	if err != nil {
		return "", err
	}
	defer cl.close()
	err = a.identify(ctx, cl)
	return cl.identity().ID, err
}

// identify fills in cl.identity, without saying that a change is under way.
func (a *app) identify(ctx context.Context, cl *cluster) error {
	_, err := cl.client.Pin(a.pin(cl, false)).Identify(ctx)
	return err
}
