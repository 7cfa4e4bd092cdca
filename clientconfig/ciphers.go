package clientconfig

import (
	"crypto/tls"
	"errors"
	"slices"
	"strings"
)

// limitCipherSuites applies ssl.cipher.suites. That key is also the only way to enable RSA key exchange. It is not
// offered by default, because a broker that prefers it would then give up forward secrecy.
func (d *tlsDialer) limitCipherSuites(s *settings) error {
	names := splitList(s.get("ssl.cipher.suites"))
	if len(names) == 0 {
		return nil
	}
	var hasTLS13 bool
	for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		broken := strings.Contains(suite.Name, "_RC4_") || strings.Contains(suite.Name, "_3DES_")
		switch {
		case broken || !slices.Contains(names, suite.Name):
		case slices.Contains(suite.SupportedVersions, tls.VersionTLS13):
			hasTLS13 = true
		default:
			d.cipherSuites = append(d.cipherSuites, suite.ID)
		}
	}
	// As in Java, a version without a suite is not offered.
	switch {
	case !hasTLS13 && d.cipherSuites == nil:
		s.warn("ssl.cipher.suites is ignored: it names no supported suite by its standard name, " +
			"such as TLS_AES_128_GCM_SHA256")
	case !hasTLS13:
		d.maxVersion = tls.VersionTLS12
	case d.cipherSuites == nil:
		d.minVersion = tls.VersionTLS13
	}
	if d.minVersion > d.maxVersion {
		return errors.New("ssl.cipher.suites has no suite for the versions in ssl.enabled.protocols")
	}
	return nil
}
