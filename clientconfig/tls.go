package clientconfig

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/internal/hangup"
)

const defaultDialTimeout = 5 * time.Second

func (c *Config) configureTLS(s *settings, timeout time.Duration) error {
	const defaultFactory = "org.apache.kafka.common.security.ssl.DefaultSslEngineFactory"
	if err := s.allowClasses("ssl.engine.factory.class", defaultFactory); err != nil {
		return err
	}
	trust := storeSource{
		s.first("ssl.truststore.certificates", "ssl.ca.pem"),
		s.first("ssl.truststore.location", "ssl.ca.location"),
	}
	password := s.first("ssl.truststore.password")
	if !trust.isSet() {
		trust.location = s.systemProperty("javax.net.ssl.trustStore")
		password = s.systemProperty("javax.net.ssl.trustStorePassword")
	}
	dialer := &tlsDialer{timeout: timeout}
	var err error
	dialer.roots, err = s.trustedRoots(trust, password)
	if err != nil {
		return err
	}
	dialer.certificates, err = s.clientCertificates(s.first)
	if err != nil {
		return err
	}
	dialer.skipHostName, err = skipsHostName(s.lookup, "ssl.endpoint.identification.algorithm")
	if err != nil {
		return err
	}
	dialer.minVersion, dialer.maxVersion, err = tlsVersions(splitList(s.get("ssl.enabled.protocols")))
	if err != nil {
		return err
	}
	if err := dialer.limitCipherSuites(s); err != nil {
		return err
	}
	dialer.skipChain = s.skipsVerification()
	for _, cert := range dialer.certificates {
		if cert.Leaf.NotAfter.After(c.clientCertExpiry) {
			c.clientCertExpiry = cert.Leaf.NotAfter
		}
	}
	c.tlsDialer, c.opts = dialer, append(c.opts, kgo.Dialer(dialer.dial))
	return nil
}

func skipsHostName(lookup optionLookup, key string) (bool, error) {
	switch algorithm, set := lookup(key); strings.ToLower(trim(algorithm)) {
	case "", "none":
		return set, nil
	case "https":
		return false, nil
	}
	return false, fmt.Errorf("%s must be https, or empty (without quotes) to drop the host name check", key)
}

func tlsVersions(enabled []string) (lowest, highest uint16, err error) {
	v12, v13 := slices.Contains(enabled, "TLSv1.2"), slices.Contains(enabled, "TLSv1.3")
	switch {
	case len(enabled) == 0 || v12 && v13:
		return tls.VersionTLS12, tls.VersionTLS13, nil
	case v12:
		return tls.VersionTLS12, tls.VersionTLS12, nil
	case v13:
		return tls.VersionTLS13, tls.VersionTLS13, nil
	}
	return 0, 0, errors.New("ssl.enabled.protocols must include TLSv1.2 or TLSv1.3")
}

// tlsDialer makes TLS connections that are verified by Java's rules.
type tlsDialer struct {
	tunnel                 Tunnel
	roots                  *x509.CertPool
	certificates           []tls.Certificate
	skipHostName           bool
	skipChain              bool
	cipherSuites           []uint16 // nil for Go's defaults
	minVersion, maxVersion uint16
	timeout                time.Duration
}

// handshakeError is a failure after the TCP connection was made.
type handshakeError struct {
	address string
	err     error
	// agreed is set if the server had chosen a cipher suite.
	agreed bool
}

func (e *handshakeError) Error() string {
	return "TLS handshake with " + e.address + ": " + e.err.Error()
}

func (e *handshakeError) Unwrap() error { return e.err }

func (d *tlsDialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	plain, err := d.tunnel.dial(ctx, network, address, d.timeout)
	if err != nil {
		return nil, err
	}
	conn := tls.Client(plain, d.config(host))
	// A deadline on the connection, unlike one on ctx, is not mistaken for the caller's.
	err = plain.SetDeadline(time.Now().Add(2 * d.timeout))
	if err == nil {
		err = conn.HandshakeContext(ctx)
	}
	if err == nil {
		err = plain.SetDeadline(time.Time{})
	}
	if err != nil {
		_ = plain.Close()
		return nil, &handshakeError{address, err, conn.ConnectionState().CipherSuite != 0}
	}
	return &freshConn{Conn: conn}, nil
}

// freshConn recovers the reason for a refused client certificate. Under TLS 1.3
// the refusal follows the handshake, and the first write may fail before it is read.
type freshConn struct {
	*tls.Conn
	written atomic.Bool
}

func (c *freshConn) Write(p []byte) (int, error) {
	first := !c.written.Swap(true)
	n, err := c.Conn.Write(p)
	if first && hangup.Is(err) {
		if _, reason := c.Read(make([]byte, 1)); reason != nil && !hangup.Is(reason) {
			return n, reason
		}
	}
	return n, err
}

func (d *tlsDialer) config(host string) *tls.Config {
	return &tls.Config{
		ServerName:   host,
		Certificates: d.certificates,
		MinVersion:   d.minVersion,
		MaxVersion:   d.maxVersion,
		CipherSuites: d.cipherSuites,
		// Go's own check cannot leave out the host name, so verify replaces it.
		InsecureSkipVerify: true,
		VerifyConnection:   func(state tls.ConnectionState) error { return d.verify(host, state.PeerCertificates) },
	}
}

func (d *tlsDialer) verify(host string, chain []*x509.Certificate) error {
	if d.skipChain {
		return nil
	}
	if len(chain) == 0 {
		return errors.New("the server sent no certificate")
	}
	leaf := *chain[0]
	intermediates := x509.NewCertPool()
	for _, cert := range chain[1:] {
		intermediates.AddCert(cert)
	}
	if _, err := leaf.Verify(x509.VerifyOptions{Roots: d.roots, Intermediates: intermediates}); err != nil {
		return err
	}
	if d.skipHostName {
		return nil
	}
	// Java falls back on the common name, and many private clusters rely on it.
	// Not so under the system's roots, whose authorities do not vouch for it.
	if len(leaf.DNSNames) == 0 && leaf.Subject.CommonName != "" && d.roots != nil {
		leaf.DNSNames = []string{leaf.Subject.CommonName}
	}
	return leaf.VerifyHostname(host)
}
