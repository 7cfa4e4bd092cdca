package clientconfig

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// Tunnel is the way to brokers whose addresses cannot be reached directly. TLS and
// Kerberos still check the broker's own name. Only connections to brokers take it,
// not those to a KDC or a token endpoint. The zero value connects directly.
type Tunnel struct {
	// Redirects is kgroups.connect.to. The first that matches counts, and its target is not redirected again.
	Redirects []Redirect
	// Proxy is kgroups.proxy, or nil. It is asked for the address that Redirects leads to.
	Proxy *Proxy
}

// Target returns the address that is dialled, or that the proxy is asked for, where address is meant.
func (t Tunnel) Target(address string) string {
	for _, r := range t.Redirects {
		if canonicalAddress(r.From) == canonicalAddress(address) {
			return r.To
		}
	}
	return address
}

// Redirect makes connections meant for From go to To. Both are host:port.
type Redirect struct{ From, To string }

// String returns the form that ParseRedirects reads.
func (r Redirect) String() string { return r.From + "=" + r.To }

// ParseRedirects reads entries of the form HOST:PORT=HOST:PORT. It refuses two targets for one address.
func ParseRedirects(entries ...string) ([]Redirect, error) {
	var redirects []Redirect
	targets := map[string]string{}
	for i, entry := range entries {
		from, to, _ := strings.Cut(entry, "=")
		if !isAddress(from) || !isAddress(to) {
			return nil, fmt.Errorf("entry %d is not HOST:PORT=HOST:PORT", i+1)
		}
		if earlier, ok := targets[canonicalAddress(from)]; ok && canonicalAddress(earlier) != canonicalAddress(to) {
			return nil, fmt.Errorf("%s leads to both %s and %s", from, earlier, to)
		}
		targets[canonicalAddress(from)], redirects = to, append(redirects, Redirect{from, to})
	}
	return redirects, nil
}

func isAddress(text string) bool {
	host, port, err := net.SplitHostPort(text)
	number, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil && number > 0 && host != "" && consistsOf(host, ".-_:%")
}

// canonicalAddress gives the spellings of an address one form, without asking DNS.
func canonicalAddress(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if ip, err := netip.ParseAddr(host); err == nil {
		host = ip.String()
	}
	return net.JoinHostPort(strings.TrimSuffix(strings.ToLower(host), "."), strings.TrimLeft(port, "0"))
}

// Proxy is a SOCKS5 server, which also resolves the brokers' names. ParseProxy makes one.
type Proxy struct {
	address string
	login   *url.Userinfo
}

// ParseProxy reads socks5://[user:password@]host:port, and treats socks5h the same. Its error never quotes text,
// which may hold a password.
func ParseProxy(text string) (*Proxy, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "socks5" && u.Scheme != "socks5h" || !isAddress(u.Host) ||
		strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return nil, errors.New("must be socks5://[USER:PASSWORD@]HOST:PORT, " +
			"with %XX for special characters in the login")
	}
	if u.User != nil {
		const longest = 255 // SOCKS has one byte for each length
		password, given := u.User.Password()
		if user := u.User.Username(); !given || user == "" || max(len(user), len(password)) > longest {
			return nil, fmt.Errorf("the login must be USER:PASSWORD, each of at most %d bytes", longest)
		}
	}
	return &Proxy{u.Host, u.User}, nil
}

// String returns the proxy's URL, with the word PASSWORD in place of a password.
func (p *Proxy) String() string {
	u := url.URL{Scheme: "socks5", Host: p.address}
	if p.login != nil {
		u.User = url.UserPassword(p.login.Username(), "PASSWORD")
	}
	return u.String()
}

func (s *settings) tunnel() (t Tunnel) {
	var err error
	t.Redirects, err = ParseRedirects(splitList(s.get(keyConnectTo))...)
	if err != nil {
		s.fail(keyConnectTo, err)
	}
	if text := s.get(keyProxy); text != "" {
		t.Proxy, err = ParseProxy(text)
		if err != nil {
			s.fail(keyProxy, err)
		}
	}
	return t
}
