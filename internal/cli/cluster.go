package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/clientconfig"
)

// clusterOptions says how to reach a cluster. The config file fills in what is left empty.
type clusterOptions struct {
	name       string
	servers    string
	configPath string
	timeout    time.Duration
	// serversFromEnv is set if the servers were not typed, and so may be left over from other work.
	serversFromEnv bool
	// typedID and typedTunnel come from flags.
	typedID     string
	typedTunnel clientconfig.Tunnel
	// onlyRead is set for a cluster that even a change leaves alone.
	onlyRead bool
}

// clusterOptions returns the options of the cluster that the flags and the environment name.
func (a *app) clusterOptions() clusterOptions {
	return clusterOptions{
		servers:        cmp.Or(a.args.value(flagBootstrapServer), a.Getenv("KGROUPS_BOOTSTRAP_SERVER")),
		configPath:     cmp.Or(a.args.value(flagCommandConfig), a.Getenv("KGROUPS_COMMAND_CONFIG")),
		timeout:        a.timeoutFlag,
		serversFromEnv: !a.args.has(flagBootstrapServer),
	}
}

// cluster is one Kafka cluster that a command talks to.
type cluster struct {
	// name is set for a named cluster.
	name string
	// typedID and typedTunnel come from flags, which printed commands repeat.
	typedID     string
	typedTunnel clientconfig.Tunnel
	answered    atomic.Pointer[kgroups.ClusterIdentity]
	reached     reachedBrokers

	client     *kgroups.Client
	config     *clientconfig.Config
	configPath string
	servers    []string
	timeout    time.Duration
	close      func()
}

// connect returns a cluster, which the caller must close. Connections open when they are first needed.
func (a *app) connect(ctx context.Context, o clusterOptions) (cl *cluster, err error) {
	o.typedID = a.args.value(flagClusterID)
	o.typedTunnel, err = a.args.tunnel()
	if err = firstOf(err, a.resolveName(&o)); err != nil {
		return nil, err
	}
	return a.open(ctx, o)
}

// connectToSource is connect for --from-cluster. Its file alone says how: the flags are about the other cluster.
func (a *app) connectToSource(ctx context.Context) (*cluster, error) {
	o := clusterOptions{timeout: a.timeoutFlag, onlyRead: true}
	if err := a.lookUpCluster(a.args.value(flagFromCluster), &o); err != nil {
		return nil, err
	}
	return a.open(ctx, o)
}

func (a *app) open(ctx context.Context, o clusterOptions) (*cluster, error) {
	config, err := a.loadConfig(ctx, o)
	if err != nil {
		return nil, err
	}
	if o.name != "" && len(config.Servers) == 0 {
		return nil, fmt.Errorf("%s: a named cluster needs bootstrap.servers", o.configPath)
	}
	servers, err := parseServers(cmp.Or(o.servers, strings.Join(config.Servers, ",")))
	if err != nil {
		return nil, err
	}
	cl := &cluster{config: config, configPath: o.configPath, servers: servers, timeout: cmp.Or(o.timeout, config.Timeout, defaultTimeout)}
	cl.name, cl.typedID, cl.typedTunnel = o.name, o.typedID, o.typedTunnel
	config.Tunnel.Redirects = slices.Concat(o.typedTunnel.Redirects, config.Tunnel.Redirects)
	config.Tunnel.Proxy = cmp.Or(o.typedTunnel.Proxy, config.Tunnel.Proxy)
	if o.serversFromEnv {
		err = checkServersOfVariable(servers, config.Servers, o.configPath)
		if err != nil {
			return nil, err
		}
	}
	// Explain needs the servers in use, to tell them from addresses that the cluster advertises.
	config.Servers = servers

	opts := append(defaultClientOpts(cl.timeout), config.Opts()...)
	// Retries are left to the library, which knows which requests may be repeated.
	opts = append(opts, kgo.SeedBrokers(config.Seeds(ctx)...), kgo.RequestRetries(0), kgo.WithHooks(&cl.reached))
	if a.mayHoldGroups() && !o.onlyRead {
		// The member that holds a group shows in its history, where a colleague can then see whose it was.
		user, host := a.operator()
		opts = append(opts, kgo.ClientID(fmt.Sprintf("%s-%s@%s", cmp.Or(config.ClientID, "kgroups"), user, host)))
	}
	if a.args.has(flagDebug) {
		opts = append(opts, kgo.WithHooks(newDebugLog(a.rawErr)))
	}
	client, err := kgo.NewClient(opts...)
	if err != nil {
		return nil, err
	}
	cl.client, cl.close = kgroups.New(client).Pin(a.pin(cl, a.willChange() && !o.onlyRead)), client.Close
	return cl, nil
}

func (a *app) loadConfig(ctx context.Context, o clusterOptions) (*clientconfig.Config, error) {
	if o.configPath == "" {
		return &clientconfig.Config{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(o.timeout, defaultTimeout))
	defer cancel()
	config, err := interruptibly(ctx, func() (*clientconfig.Config, error) {
		return clientconfig.Load(o.configPath, clientconfig.Options{Getenv: a.Getenv})
	})
	if err != nil {
		return nil, err
	}
	for _, warning := range config.Warnings {
		a.warnf("%s", warning)
	}
	return config, nil
}

func defaultClientOpts(timeout time.Duration) []kgo.Opt {
	// Send ApiVersions in a version that every supported broker knows. A later one would cost an old broker a round trip.
	const apiVersionsOfKafka24 = 3
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.ApiVersions.Int16(), apiVersionsOfKafka24)

	// Give one attempt a third of the time, so that a silent broker leaves time for another.
	perAttempt := min(max(timeout/3, 100*time.Millisecond), 15*time.Minute)
	return []kgo.Opt{
		kgo.ClientID("kgroups"), kgo.MaxVersions(versions), kgo.DisableClientMetrics(),
		kgo.RequestTimeoutOverhead(perAttempt), kgo.DialTimeout(perAttempt),
	}
}

// parseServers takes the forms that Java takes, and a host without a port.
func parseServers(list string) ([]string, error) {
	var servers []string
	for _, server := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		if strings.Contains(server, "@") {
			return nil, usage("%s takes no user or password", flagBootstrapServer).
				withHint("Put the login into a file for %s.", flagCommandConfig)
		}
		if _, address, hasScheme := strings.Cut(server, "://"); hasScheme {
			server = address
		}
		if !strings.Contains(server, ":") {
			server += ":9092"
		}
		host, port, err := net.SplitHostPort(server)
		if number, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || number == 0 {
			return nil, usage("'%s' is no broker address: write HOST:PORT", server)
		}
		servers = append(servers, net.JoinHostPort(cmp.Or(host, "localhost"), port))
	}
	if len(servers) == 0 {
		return nil, usage("no server is given").
			withHint("Add %s HOST:PORT or %s NAME, or set KGROUPS_BOOTSTRAP_SERVER.", flagBootstrapServer, flagCluster)
	}
	return servers, nil
}

// explain adds to a connection error what the configuration suggests about it.
func (cl *cluster) explain(err error) string {
	if _, ok := errors.AsType[*kgroups.BrokerError](err); ok {
		err = cl.config.Explain(err)
	}
	return err.Error()
}
