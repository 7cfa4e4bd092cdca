package cli

import (
	"cmp"
	"context"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/clientconfig"
	"github.com/kgroups/kgroups/internal/cli/render"
)

func (a *app) configPath() string {
	return cmp.Or(a.args.value(flagCommandConfig), a.Getenv("KGROUPS_COMMAND_CONFIG"))
}

// connect sets up the client. Connections open when they are first needed.
func (a *app) connect(ctx context.Context) (disconnect func(), err error) {
	if path := a.configPath(); path != "" {
		loadCtx, cancel := context.WithTimeout(ctx, cmp.Or(a.timeout, defaultTimeout))
		defer cancel()
		config, err := interruptibly(loadCtx, func() (*clientconfig.Config, error) {
			return clientconfig.Load(path, clientconfig.Options{Getenv: a.Getenv})
		})
		if err != nil {
			return nil, err
		}
		a.config = config
		for _, warning := range config.Warnings {
			a.warnf("%s", warning)
		}
	}
	a.timeout = cmp.Or(a.timeout, a.config.Timeout, defaultTimeout)
	a.servers, err = parseServers(cmp.Or(a.args.value(flagBootstrapServer), a.Getenv("KGROUPS_BOOTSTRAP_SERVER"), strings.Join(a.config.Servers, ",")))
	if err != nil {
		return nil, err
	}
	if !a.args.has(flagBootstrapServer) {
		a.overruled = overruledServers(a.config.Servers, a.servers)
	}
	// Explain tells an advertised address from a bootstrap server by this list.
	a.config.Servers = a.servers

	opts := append(a.defaultOpts(), a.config.Opts()...)
	// The library retries, and knows which requests may be repeated.
	opts = append(opts, kgo.SeedBrokers(a.servers...), kgo.RequestRetries(0))
	if a.args.has(flagDebug) {
		opts = append(opts, kgo.WithHooks(newDebugLog(a.rawErr)))
	}
	client, err := kgo.NewClient(opts...)
	if err != nil {
		return nil, err
	}
	a.client = kgroups.New(client)
	return client.Close, nil
}

func (a *app) defaultOpts() []kgo.Opt {
	// A broker that is asked in a later version than it knows costs a round trip to say so.
	const apiVersionsOfKafka24 = 3
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.ApiVersions.Int16(), apiVersionsOfKafka24)

	// A silent broker must leave time to try again, or elsewhere.
	patience := min(max(a.timeout/3, 100*time.Millisecond), 15*time.Minute)
	return []kgo.Opt{
		kgo.ClientID("kgroups"), kgo.MaxVersions(versions), kgo.DisableClientMetrics(),
		kgo.RequestTimeoutOverhead(patience), kgo.DialTimeout(patience),
	}
}

// parseServers takes the forms that Java takes, and a host without a port.
func parseServers(list string) ([]string, error) {
	var servers []string
	for _, server := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		if strings.Contains(server, "@") {
			return nil, usage("%s takes no user or password", flagBootstrapServer).hinting("Put the login into a file for %s.", flagCommandConfig)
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
		return nil, usage("no server is given").hinting("Add %s HOST:PORT, or set KGROUPS_BOOTSTRAP_SERVER.", flagBootstrapServer)
	}
	return servers, nil
}

// command returns a line to paste that reaches the same cluster from any folder.
func (a *app) command(words ...string) string {
	line := append([]string{"kgroups"}, withValue(flagBootstrapServer, strings.Join(a.servers, ","))...)
	if path := a.configPath(); path != "" {
		if absolute, err := filepath.Abs(path); err == nil {
			path = absolute
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			path = "CONFIG-FILE" // a pipe cannot be read twice
		}
		line = append(line, withValue(flagCommandConfig, path)...)
	}
	return render.Command(append(line, words...)...)
}

// groupCommand is command for an action on one group.
func (a *app) groupCommand(action *flag, group string, words ...string) string {
	return a.command(append(append([]string{action.String()}, groupWords(group)...), words...)...)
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
