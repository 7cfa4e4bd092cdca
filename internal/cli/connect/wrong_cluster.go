package connect

import (
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/kgroups/kgroups/clientconfig"
	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/each"
)

// checkServersOfVariable refuses a KGROUPS_BOOTSTRAP_SERVER that may be left over from other work.
// One foreign server is enough, since the client may log in at any of them.
func checkServersOfVariable(ofVariable, ofFile []string, path string) error {
	if len(ofFile) == 0 {
		return nil
	}
	known, err := parseServers(strings.Join(ofFile, ","))
	listed := strings.Join(known, ",")
	if err != nil {
		listed = "a list that is not valid" // it may hold a password
	}
	known = each.Map(known, canonicalServer)
	foreign := slices.DeleteFunc(slices.Clone(ofVariable), func(server string) bool {
		return slices.Contains(known, canonicalServer(server))
	})
	if len(foreign) == 0 {
		return nil
	}
	return args.Usage("KGROUPS_BOOTSTRAP_SERVER names %s, but %s is for %s", strings.Join(foreign, ","), path, listed).
		WithHint("Unset the variable to use the file's servers, or choose with %s.", FlagBootstrapServer)
}

// canonicalServer gives all spellings of a parsed address one form, without asking DNS.
func canonicalServer(server string) string {
	host, port, _ := net.SplitHostPort(server)
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	addr, err := netip.ParseAddr(host)
	if err == nil {
		host = addr.Unmap().String()
	}
	if host == "127.0.0.1" || host == "::1" {
		host = "localhost"
	}
	return net.JoinHostPort(host, strings.TrimLeft(port, "0"))
}

// endpoint is where a connection really goes. Behind two tunnels, one name may mean two clusters.
type endpoint struct{ proxy, address string }

func endpoints(servers []string, tunnel clientconfig.Tunnel) []endpoint {
	var proxy string
	if tunnel.Proxy != nil {
		proxy = tunnel.Proxy.String()
	}
	return each.Map(servers, func(server string) endpoint {
		return endpoint{proxy, canonicalServer(tunnel.Target(server))}
	})
}

// leadsTo reports whether one of servers, reached through tunnel, is a bootstrap server of file.
func leadsTo(servers []string, tunnel clientconfig.Tunnel, file clientconfig.Summary) bool {
	ofFile, _ := parseServers(strings.Join(file.Servers, ",")) // a list that is not valid leads nowhere
	known := endpoints(ofFile, file.Tunnel)
	return slices.ContainsFunc(endpoints(servers, tunnel), func(e endpoint) bool { return slices.Contains(known, e) })
}
