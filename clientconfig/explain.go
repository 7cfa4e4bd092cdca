package clientconfig

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kgroups/kgroups/clientconfig/internal/errtext"
	"github.com/kgroups/kgroups/internal/hangup"
)

// Explain wraps a connection or login error with its cause in plain words and
// what to do about it. It returns any other error, and nil, unchanged.
func (c *Config) Explain(err error) error {
	if _, explained := errors.AsType[*tunnelError](err); explained || err == nil {
		return err
	}
	if failure, ok := errors.AsType[*credentialsError](err); ok {
		if !failure.refused || c.loginHint == "" {
			return err
		}
		return fmt.Errorf("%w%s", err, c.loginHint)
	}
	if failure := c.tokenRetry.pendingFailure(); failure != nil && errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("time ran out while the %s login was retried: %s (%w)", c.mechanism, failure.Error(), err)
	}
	cause := cmp.Or(c.loginCause(err), c.certificateCause(err), c.protocolCause(err), c.addressCause(err))
	if cause == "" {
		return err
	}
	return fmt.Errorf("%s (%w)", cause, err)
}

func (c *Config) loginCause(err error) string {
	switch {
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return "the broker refused the " + c.mechanism + " login; check " + c.credentialsName() + c.loginHint
	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		return "the broker has not enabled the mechanism " + c.mechanism + " on this port; check sasl.mechanism"
	case errors.Is(err, kerr.IllegalSaslState) && c.protocol.sasl:
		return c.mismatch("this port takes no SASL login", protocol{tls: c.protocol.tls}.String())
	}
	return ""
}

func (c *Config) credentialsName() string {
	switch c.mechanism {
	case "OAUTHBEARER":
		return "the token's issuer, audience and scope, and the extensions"
	case "GSSAPI":
		return "the principal and sasl.kerberos.service.name"
	case "AWS_MSK_IAM":
		return "the AWS credentials and their kafka-cluster:Connect permission"
	}
	return "the username and password"
}

func (c *Config) certificateCause(err error) string {
	if unknown, ok := errors.AsType[x509.UnknownAuthorityError](err); ok && unknown.Cert != nil {
		if errtext.InsecureSignature.In(err) {
			return fmt.Sprintf("the certificate %q is signed with %s, which can be forged and is refused here; "+
				"have it issued again with SHA-256, or add this very certificate to ssl.truststore.location",
				unknown.Cert.Subject, unknown.Cert.SignatureAlgorithm)
		}
		return fmt.Sprintf("the broker's certificate comes from an unknown authority, %q; "+
			"add that authority to ssl.truststore.location", unknown.Cert.Issuer)
	}
	invalid, ok := errors.AsType[x509.CertificateInvalidError](err)
	if ok && invalid.Reason == x509.Expired && invalid.Cert != nil {
		if time.Now().Before(invalid.Cert.NotBefore) {
			return fmt.Sprintf("the certificate %q is not valid before %s; check this machine's clock",
				invalid.Cert.Subject, day(invalid.Cert.NotBefore))
		}
		return fmt.Sprintf("the certificate %q expired on %s; it must be renewed",
			invalid.Cert.Subject, day(invalid.Cert.NotAfter))
	}
	if wrong, ok := errors.AsType[x509.HostnameError](err); ok {
		return "the broker's certificate is not for the host name " + wrong.Host +
			"; connect by a name that it lists, or leave ssl.endpoint.identification.algorithm empty to drop this check"
	}
	handshake, inHandshake := errors.AsType[*handshakeError](err)
	switch {
	case errtext.NegativeSerial.In(err):
		return "the broker's certificate has a negative serial number; " +
			"set GODEBUG=x509negativeserial=1, or have it issued again"
	case errtext.HandshakeFailure.In(err) && inHandshake && !handshake.agreed:
		return "the broker shares no cipher suite with this client; " +
			"if it has only RSA key exchange, which lacks forward secrecy, " +
			"name its suite in ssl.cipher.suites, such as TLS_RSA_WITH_AES_128_GCM_SHA256, " +
			"or else enable an ECDHE suite on the broker"
	case errtext.NoCommonVersion.In(err):
		return "the broker shares no TLS version with this client; check ssl.enabled.protocols"
	case errtext.HandshakeFailure.In(err):
		return "the broker broke off the TLS handshake, probably because " + c.clientCertificateCause()
	case errtext.CertificateRefused.In(err):
		return "the broker refused the TLS connection: " + c.clientCertificateCause()
	}
	return ""
}

func (c *Config) clientCertificateCause() string {
	switch {
	case c.clientCertExpiry.IsZero():
		return "it wants a client certificate; set ssl.keystore.location"
	case c.clientCertExpiry.Before(time.Now()):
		return "the client certificate expired on " + day(c.clientCertExpiry)
	}
	return "it does not trust the client certificate; check ssl.keystore.location"
}

func day(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func (c *Config) protocolCause(err error) string {
	withTLS, withoutTLS := protocol{true, c.protocol.sasl}.String(), protocol{false, c.protocol.sasl}.String()
	// Of several requests on a connection, only the first is told how it ended.
	hungUp := hangup.Is(err) || errtext.ConnectionDied.In(err)
	_, inHandshake := errors.AsType[*handshakeError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	_, atFirstRead := errors.AsType[*kgo.ErrFirstReadEOF](err)
	switch {
	case inHandshake && (hungUp || notTLS):
		return c.mismatch("this port does not seem to speak TLS", withoutTLS)
	case inHandshake && isTimeout(err):
		return c.mismatch("this port did not answer the TLS handshake", withoutTLS)
	case errtext.AnswerIsTLS.In(err):
		return c.mismatch("this port speaks TLS", orWithLogin(withTLS))
	case atFirstRead && errtext.LoginMissing.In(err):
		return c.mismatch("the broker hung up at the first request, so this port probably needs a login",
			protocol{c.protocol.tls, true}.String())
	case !hungUp:
		return ""
	case !atFirstRead && !errtext.DuringAPIVersions.In(err):
		if c.protocol.sasl {
			return "the broker closed the connection; if it always does, check security.protocol, which is " +
				c.protocol.String()
		}
		return "the broker closed the connection; if it always does, this port probably needs a login: " +
			"set security.protocol to " + protocol{c.protocol.tls, true}.String() + " in the client properties"
	case c.protocol.tls:
		return "the broker hung up after the TLS handshake, perhaps because " + c.clientCertificateCause()
	}
	return c.mismatch("the broker hung up at once, so this port probably needs TLS", orWithLogin(withTLS))
}

func orWithLogin(name string) string {
	if name == "SSL" {
		return "SSL or SASL_SSL"
	}
	return name
}

func (c *Config) mismatch(finding, fitting string) string {
	return fmt.Sprintf("%s, but security.protocol is %s; "+
		"use another port, or set security.protocol to %s in the client properties", finding, c.protocol, fitting)
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout() && !errors.Is(err, context.DeadlineExceeded)
}

func (c *Config) addressCause(err error) string {
	dial, ok := errors.AsType[*net.OpError](err)
	if !ok || dial.Op != "dial" || errors.Is(err, context.Canceled) {
		return ""
	}
	var host, port, address string
	if lookup, ok := errors.AsType[*net.DNSError](dial); ok {
		host, address = lookup.Name, lookup.Name
	} else if tcp, ok := dial.Addr.(*net.TCPAddr); ok {
		host, port, address = tcp.IP.String(), strconv.Itoa(tcp.Port), tcp.String()
	} else {
		return ""
	}
	isBootstrap := func(server string) bool { return couldBe(server, host, port) }
	if len(c.Servers) > 0 && !slices.ContainsFunc(c.Servers, isBootstrap) {
		return "the cluster advertises the address " + address + ", which cannot be reached from here; " +
			"check advertised.listeners on the brokers, or use the bootstrap port meant for this network"
	}
	return "cannot reach " + address +
		"; check the bootstrap server or, if that is another address, advertised.listeners on the brokers"
}

// couldBe reports whether dialling server may have led to host and port. The
// port is empty if host is a name that did not resolve.
func couldBe(server, host, port string) bool {
	serverHost, serverPort, err := net.SplitHostPort(server)
	if err != nil {
		serverHost, serverPort = strings.Trim(server, "[]"), "9092"
	}
	if port == "" {
		return strings.EqualFold(serverHost, host)
	}
	ip := net.ParseIP(serverHost)
	return serverPort == port && (ip == nil || ip.String() == host)
}
