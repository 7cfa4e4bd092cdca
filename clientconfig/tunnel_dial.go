package clientconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/net/proxy"
)

// tunnelOpts returns a dialer that takes the tunnel, if there is one.
func (c *Config) tunnelOpts() []kgo.Opt {
	tunnel := Tunnel{slices.Clone(c.Tunnel.Redirects), c.Tunnel.Proxy}
	if len(tunnel.Redirects) == 0 && tunnel.Proxy == nil {
		return nil
	}
	if c.tlsDialer != nil {
		tunnelled := *c.tlsDialer
		tunnelled.tunnel = tunnel
		return []kgo.Opt{kgo.Dialer(tunnelled.dial)}
	}
	timeout := cmp.Or(c.dialTimeout, defaultDialTimeout)
	return []kgo.Opt{kgo.Dialer(func(ctx context.Context, network, address string) (net.Conn, error) {
		return tunnel.dial(ctx, network, address, timeout)
	})}
}

func (t Tunnel) dial(ctx context.Context, network, address string, timeout time.Duration) (net.Conn, error) {
	target := t.Target(address)
	if t.Proxy != nil {
		return t.Proxy.dial(ctx, network, target, timeout)
	}
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, network, target)
	if err != nil && target != address {
		text := fmt.Sprintf("cannot reach %s, which stands in for %s; check that the tunnel is open", target, address)
		return nil, &tunnelError{text, err}
	}
	return conn, err
}

func (p *Proxy) dial(ctx context.Context, network, target string, timeout time.Duration) (net.Conn, error) {
	var auth *proxy.Auth
	if p.login != nil {
		auth = &proxy.Auth{User: p.login.Username()}
		auth.Password, _ = p.login.Password()
	}
	socks, err := proxy.SOCKS5("tcp", p.address, auth, nil)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := socks.(proxy.ContextDialer).DialContext(ctx, network, target)
	if err != nil {
		return nil, p.explain(target, err)
	}
	return conn, nil
}

// explain knows a refused login by its wording, since the SOCKS client exports no value for it.
func (p *Proxy) explain(target string, err error) error {
	toProxy, _ := errors.AsType[*net.OpError](errors.Unwrap(err))
	switch {
	// These two wrap nothing, so that they do not count as network faults. Repeating a login can lock the account.
	case strings.Contains(err.Error(), "authentication failed"):
		return fmt.Errorf("the proxy at %s refused the user or the password", p.address)
	case strings.Contains(err.Error(), "no acceptable authentication methods"):
		return fmt.Errorf("the proxy at %s wants a login; only socks5://USER:PASSWORD@HOST:PORT is supported",
			p.address)
	case toProxy != nil && toProxy.Op == "dial":
		return &tunnelError{fmt.Sprintf("cannot reach the proxy at %s; check that it is running", p.address), err}
	}
	text := fmt.Sprintf("the proxy at %s made no connection to %s; "+
		"check that it speaks SOCKS5 and can reach that address", p.address, target)
	return &tunnelError{text, err}
}

// tunnelError is a failure on the way to a broker. It says nothing of the broker or its settings.
type tunnelError struct {
	cause string
	err   error
}

func (e *tunnelError) Error() string { return e.cause + " (" + e.err.Error() + ")" }
func (e *tunnelError) Unwrap() error { return e.err }
