package cli

import (
	"errors"
	"net"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/clientconfig"
	"github.com/kgroups/kgroups/internal/cli/render"
)

var (
	flagConnectTo = &flag{"connect-to", manyValues, "HOST:PORT=HOST:PORT", false,
		"Dial the second address wherever the first is meant. TLS and Kerberos still check the first name. May be repeated."}
	flagProxy = &flag{"proxy", oneValue, "URL", false,
		"Reach the brokers through socks5://[USER:PASSWORD@]HOST:PORT. The proxy resolves their names."}
)

func (a arguments) tunnel() (t clientconfig.Tunnel, err error) {
	if t.Redirects, err = clientconfig.ParseRedirects(a.values[flagConnectTo]...); err != nil {
		return t, usage("%s: %v", flagConnectTo, err)
	}
	if a.has(flagProxy) {
		if t.Proxy, err = clientconfig.ParseProxy(a.value(flagProxy)); err != nil {
			return t, usage("%s: %v", flagProxy, err)
		}
	}
	return t, nil
}

// tunnelWords returns the flags for a tunnel, without the proxy's password.
func tunnelWords(t clientconfig.Tunnel) (words []string) {
	for _, r := range t.Redirects {
		words = append(words, withValue(flagConnectTo, r.String())...)
	}
	if t.Proxy != nil {
		words = append(words, withValue(flagProxy, t.Proxy.String())...)
	}
	return words
}

// withoutLogins cleans a message that repeats a misplaced word, which may be the proxy's URL.
func withoutLogins(message string) string {
	loginInURL := regexp.MustCompile(`(?is)(socks\w*:/*).*@`)
	return loginInURL.ReplaceAllStringFunc(message, func(found string) string {
		if found == "socks5://[USER:PASSWORD@" {
			return found
		}
		return loginInURL.ReplaceAllString(found, "${1}...@")
	})
}

// reachedBrokers holds the addresses to which a connection has been made.
type reachedBrokers struct{ sync.Map }

var _ kgo.HookBrokerConnect = (*reachedBrokers)(nil)

func (r *reachedBrokers) OnBrokerConnect(broker kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err == nil {
		r.Store(net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port))), true)
	}
}

// suggestTunnel prints the flags to add, if err is about an advertised address that was never reached.
func (a *app) suggestTunnel(cl *cluster, err error) {
	tunnel, advertised := cl.config.Tunnel, cl.identity().Brokers
	missing := slices.DeleteFunc(slices.Clone(advertised), func(address string) bool {
		_, reached := cl.reached.Load(address)
		return reached || tunnel.Target(address) != address
	})
	if tunnel.Proxy != nil || !slices.ContainsFunc(leaves(err), func(err error) bool {
		broker, ofBroker := errors.AsType[*kgroups.BrokerError](err)
		op, ofNetwork := errors.AsType[*net.OpError](err)
		return ofBroker && ofNetwork && op.Op == "dial" && slices.Contains(missing, broker.Addr)
	}) {
		return
	}
	// Only a lone broker is sure to be the one behind the bootstrap address.
	how, target := "If a tunnel is needed, forward a port to each broker and add", "localhost:PORT"
	if len(advertised) == 1 && len(cl.servers) == 1 {
		how, target = "To reach the broker by way of the bootstrap address, add", tunnel.Target(cl.servers[0])
	}
	var needed clientconfig.Tunnel
	for _, address := range missing {
		needed.Redirects = append(needed.Redirects, clientconfig.Redirect{From: address, To: target})
	}
	a.notef("%s: %s", how, render.Command(tunnelWords(needed)...))
	a.notef("Or, with ssh -D 1080 to a host in that network: %s socks5://localhost:1080", flagProxy)
}
