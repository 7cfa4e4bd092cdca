package clientconfig_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"
)

type keyPair struct {
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

func newAuthority(t *testing.T) keyPair {
	t.Helper()
	return keyPair{}.sign(t,
		&x509.Certificate{Subject: pkix.Name{CommonName: "Test CA"}, IsCA: true, BasicConstraintsValid: true})
}

func (pair keyPair) issue(t *testing.T, commonName string, hosts ...string) keyPair {
	t.Helper()
	template := &x509.Certificate{Subject: pkix.Name{CommonName: commonName}}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return pair.sign(t, template)
}

func (pair keyPair) sign(t *testing.T, template *x509.Certificate) keyPair {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	if pair.cert == nil {
		pair = keyPair{template, key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, pair.cert, key.Public(), pair.key)
	must(t, err)
	cert, err := x509.ParseCertificate(der)
	must(t, err)
	return keyPair{cert, key}
}

func pemOf(label string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der}))
}

func (pair keyPair) certPEM() string { return pemOf("CERTIFICATE", pair.cert.Raw) }

func (pair keyPair) keyPEM(t *testing.T) string {
	t.Helper()
	der, err := x509.MarshalECPrivateKey(pair.key)
	must(t, err)
	return pemOf("EC PRIVATE KEY", der)
}

// tlsBroker demands a client certificate if it is given an authority for them.
func tlsBroker(t *testing.T, server keyPair, clientAuthorities ...keyPair) string {
	t.Helper()
	config := &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{server.cert.Raw}, PrivateKey: server.key}},
		ClientCAs:    x509.NewCertPool(),
	}
	for _, ca := range clientAuthorities {
		config.ClientCAs.AddCert(ca.cert)
		config.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return startBroker(t, kfake.TLS(config)).ListenAddrs()[0]
}

func TestServerVerification(t *testing.T) {
	ca := newAuthority(t)
	trusting := "security.protocol=SSL\nssl.ca.location=" + write(t, "ca.pem", ca.certPEM()) + "\n"
	const noHostName = "ssl.endpoint.identification.algorithm=\n"
	const noVerification = "enable.ssl.certificate.verification=false\n"
	for name, c := range map[string]struct {
		server           keyPair
		host, text, want string
	}{
		"address":           {ca.issue(t, "x", "127.0.0.1"), "127.0.0.1", trusting, ""},
		"name":              {ca.issue(t, "x", "localhost"), "localhost", trusting, ""},
		"common name alone": {ca.issue(t, "localhost"), "localhost", trusting, ""},
		"common name beside other name": {
			ca.issue(t, "localhost", "other.example"), "localhost", trusting, "not for the host name localhost",
		},
		"address as common name": {ca.issue(t, "127.0.0.1"), "127.0.0.1", trusting, "not for the host name 127.0.0.1"},
		"no host name check":     {ca.issue(t, "x"), "127.0.0.1", trusting + noHostName, ""},
		"chain is still checked": {
			newAuthority(t).issue(t, "x"), "127.0.0.1", trusting + noHostName, "unknown authority",
		},
		"no verification": {newAuthority(t).issue(t, "x"), "127.0.0.1", trusting + noVerification, ""},
		"Java's file is verified": {
			newAuthority(t).issue(t, "x"), "127.0.0.1", trusting + noVerification + "ssl.truststore.type=PEM",
			"unknown authority",
		},
		"system roots": {
			ca.issue(t, "x", "127.0.0.1"), "127.0.0.1", "security.protocol=SSL", `unknown authority, "CN=Test CA"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, port, _ := net.SplitHostPort(tlsBroker(t, c.server))
			err := connect(t, load(t, c.text, nil), net.JoinHostPort(c.host, port))
			if c.want == "" {
				must(t, err)
			} else {
				wantError(t, err, c.want)
			}
		})
	}
}

// Stores made by keytool and openssl are tested against Kafka, in test/secure.
func TestStoreForms(t *testing.T) {
	ca := newAuthority(t)
	intermediate := ca.sign(t,
		&x509.Certificate{Subject: pkix.Name{CommonName: "Issuing CA"}, IsCA: true, BasicConstraintsValid: true})
	client := intermediate.issue(t, "ops")
	address := tlsBroker(t, ca.issue(t, "broker", "127.0.0.1"), ca)

	encrypted, err := pkcs8.MarshalPrivateKey(client.key, []byte(secret), nil)
	must(t, err)
	passwordless, err := pkcs12.Passwordless.EncodeTrustStore([]*x509.Certificate{ca.cert}, "")
	must(t, err)
	caFile, chain := write(t, "zertifikät.pem", ca.certPEM()), intermediate.certPEM()+client.certPEM()
	base := "security.protocol=SSL\nssl.key.password=" + secret +
		"\nssl.certificate.location=" + write(t, "chain.pem", chain) +
		"\nssl.key.location=" + write(t, "key.pem", pemOf("ENCRYPTED PRIVATE KEY", encrypted)) + "\n"
	variables := env{"KAFKA_OPTS": "-Djavax.net.ssl.trustStore=" + caFile}

	for name, trust := range map[string]string{
		"non-ASCII path": "ssl.truststore.location=" + caFile,
		"directory":      "ssl.ca.location=" + filepath.Dir(caFile),
		"DER":            "ssl.ca.location=" + write(t, "ca.cer", string(ca.cert.Raw)),
		"CRLF and BOM": "ssl.ca.location=" +
			write(t, "ca.pem", "\ufeff"+strings.ReplaceAll(ca.certPEM(), "\n", "\r\n")),
		"inline": "ssl.ca.pem=" + strings.ReplaceAll(ca.certPEM(), "\n", `\n`),
		"passwordless PKCS12": "ssl.truststore.password=changeit\nssl.truststore.location=" +
			write(t, "cacerts", string(passwordless)),
	} {
		if err := connect(t, load(t, base+trust, nil), address); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	must(t, connect(t, load(t, base, variables), address))

	_, err = tryLoad(t, base+"ssl.keystore.type=PEM\nssl.key.password=é"+secret, nil)
	wantError(t, err, "wrong password for the private key; check ssl.key.password. The likely cause")
	_, err = tryLoad(t, base+"ssl.key.password=", nil)
	wantError(t, err, "needs a password: set ssl.key.password")
	_, err = tryLoad(t, base+"ssl.certificate.location="+caFile, nil)
	wantError(t, err, "no certificate that matches the private key")
}
