package clientconfig

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
)

func wantsCanonicalNames(lookup string) (bool, error) {
	switch strings.ToLower(lookup) {
	case "", "default", "use_all_dns_ips":
		return false, nil
	case "resolve_canonical_bootstrap_servers_only":
		return true, nil
	}
	return false, fmt.Errorf("client.dns.lookup is %s; "+
		"it must be use_all_dns_ips or resolve_canonical_bootstrap_servers_only", describeName(lookup))
}

// Seeds returns the addresses for kgo.SeedBrokers. They are Servers, unless
// client.dns.lookup asks for canonical names: then each server is replaced by
// the names of its addresses, which TLS and Kerberos go on to check. A server
// that does not resolve is kept, so that connecting to it reports why. So is one
// that is reached through the Tunnel, since names may mean something else there.
func (c *Config) Seeds(ctx context.Context) []string {
	if !c.canonical || c.Tunnel.Proxy != nil {
		return slices.Clone(c.Servers)
	}
	ctx, cancel := context.WithTimeout(ctx, defaultDialTimeout)
	defer cancel()
	var seeds []string
	for _, server := range c.Servers {
		if c.Tunnel.Target(server) != server {
			seeds = append(seeds, server)
			continue
		}
		for _, seed := range canonicalAddresses(ctx, server) {
			if !slices.Contains(seeds, seed) {
				seeds = append(seeds, seed)
			}
		}
	}
	return seeds
}

func canonicalAddresses(ctx context.Context, server string) []string {
	host, port, err := net.SplitHostPort(server)
	if err != nil {
		host, port = strings.Trim(server, "[]"), "9092"
	}
	ips, err := net.DefaultResolver.LookupHost(ctx, host)
	if err != nil {
		return []string{server}
	}
	var addresses []string
	for _, ip := range ips {
		addresses = append(addresses, net.JoinHostPort(canonicalName(ctx, ip), port))
	}
	return addresses
}

// canonicalName returns the name of ip, if that name leads back to it, or else ip.
func canonicalName(ctx context.Context, ip string) string {
	if names, _ := net.DefaultResolver.LookupAddr(ctx, ip); len(names) > 0 {
		if ips, _ := net.DefaultResolver.LookupHost(ctx, names[0]); slices.Contains(ips, ip) {
			return strings.TrimSuffix(names[0], ".")
		}
	}
	return ip
}
