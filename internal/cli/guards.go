package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/clientconfig"
	"github.com/kgroups/kgroups/internal/cli/render"
)

var flagClusterID = &flag{"cluster-id", oneValue, "ID", false,
	"Do nothing unless the cluster has this id. In the config file: kgroups.cluster.id."}

var (
	errReadOnly     = fmt.Errorf("%w: the cluster is read-only", kgroups.ErrRefused)
	errMaybeGuarded = fmt.Errorf("%w: the cluster may be guarded", kgroups.ErrRefused)
)

// wasGuarded reports whether err kept the command from the wrong cluster, or from a forbidden change.
func wasGuarded(err error) bool {
	return errors.Is(err, errReadOnly) || errors.Is(err, errMaybeGuarded) ||
		errors.Is(err, kgroups.ErrWrongCluster) || errors.Is(err, clientconfig.ErrLostKey)
}

// willChange is false for a dry run, and while a command line is being completed.
func (a *app) willChange() bool { return a.action != nil && a.action.willChange(a.args) }

// checkGuards refuses what the config file forbids, and then what the file of KGROUPS_CLUSTER forbids.
func (a *app) checkGuards(ctx context.Context, cl *cluster) error {
	err := a.obey(cl, cl.config.Guards, cl.configPath)
	if err != nil || cl.name != "" {
		return err
	}
	return a.keepNamedGuards(ctx, cl)
}

// obey applies the guards of the file at path. It opens no connection.
func (a *app) obey(cl *cluster, guards clientconfig.Guards, path string) error {
	for _, claim := range []struct{ source, id string }{
		{flagClusterID.String(), cl.typedID},
		{"kgroups.cluster.id of " + cl.configPath, cl.config.Guards.ClusterID},
		{"the id of the cluster that answered", cl.identity().ID},
	} {
		if claim.id != "" && guards.ClusterID != "" && claim.id != guards.ClusterID {
			return fmt.Errorf("%w: %s is %s, but kgroups.cluster.id of %s is %s",
				kgroups.ErrWrongCluster, claim.source, claim.id, path, guards.ClusterID)
		}
	}
	if guards.ReadOnly && a.willChange() {
		return fmt.Errorf("%w, by kgroups.read.only of %s; only %s is allowed", errReadOnly, path, flagDryRun)
	}
	return nil
}

// pin holds the whole command to one cluster, and names that cluster before a change.
func (a *app) pin(cl *cluster, changing bool) kgroups.PinOptions {
	id, redirected := cmp.Or(cl.typedID, cl.config.Guards.ClusterID), len(cl.config.Tunnel.Redirects) > 0
	return kgroups.PinOptions{ClusterID: id, EachBroker: redirected, Confirmed: func(answered kgroups.ClusterIdentity) {
		cl.answered.Store(&answered)
		if !changing {
			return
		}
		a.noteNow("Cluster: %s", cl.whereabouts())
	}}
}

// whereabouts names a cluster that has answered.
func (cl *cluster) whereabouts() string {
	where := strings.Join(cl.servers, ",")
	if cl.name != "" {
		where = cl.name + " at " + where
	}
	return fmt.Sprintf("%s, id %s", where, cmp.Or(cl.identity().ID, "unknown"))
}

// identity is empty until the cluster has answered.
func (cl *cluster) identity() kgroups.ClusterIdentity {
	return *cmp.Or(cl.answered.Load(), &kgroups.ClusterIdentity{})
}

// reference is how the JSON names the cluster. cl may be nil.
func (cl *cluster) reference() *render.ClusterReference {
	if cl == nil {
		return nil
	}
	return render.ReferToCluster(cl.name, cl.identity().ID, cl.servers)
}
