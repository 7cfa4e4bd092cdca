package clientconfig

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kgroups/kgroups/clientconfig/internal/certstore"
)

// storeSource is key material that is given either inline or by path.
type storeSource struct{ inline, location setting }

func (src storeSource) isSet() bool { return src.inline.value != "" || src.location.value != "" }

// load also returns a name for the material that is fit for an error.
func (src storeSource) load(files fileCache) (data []byte, name string, err error) {
	if src.inline.value != "" {
		if src.location.value != "" {
			return nil, "", fmt.Errorf("set either %s or %s, not both", src.inline.key, src.location.key)
		}
		return []byte(src.inline.value), src.inline.key, nil
	}
	data, err = files.read(src.location.value, maxStoreSize)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", src.location.key, err)
	}
	return data, src.location.key + ": " + src.location.value, nil
}

// trustedRoots returns nil for the system's roots.
func (s *settings) trustedRoots(src storeSource, password setting) (*x509.CertPool, error) {
	// "probe" is librdkafka's word for the system's roots.
	if !src.isSet() || src.location == (setting{"ssl.ca.location", "probe"}) {
		return nil, nil
	}
	if entries, err := os.ReadDir(directoryOrEmpty(src.location.value)); err == nil {
		return rootsInDirectory(src.location, entries)
	}
	data, name, err := src.load(s.files)
	if err != nil {
		return nil, err
	}
	certs, err := certstore.Trusted(data, password.value)
	if err != nil {
		return nil, s.storeError(name, err, password, password)
	}
	// OpenSSL, and so librdkafka, checks the dates of a root. Java does not.
	if !strings.HasPrefix(name, "ssl.ca.") {
		if !slices.ContainsFunc(certs, func(c *x509.Certificate) bool { return c.NotAfter.After(time.Now()) }) {
			s.warn(name + " holds only expired certificates; they are still trusted as authorities, as in Java")
		}
		for _, cert := range certs {
			cert.NotBefore, cert.NotAfter = time.Time{}, time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)
		}
	}
	pool := x509.NewCertPool()
	for _, cert := range certs {
		pool.AddCert(cert)
	}
	return pool, nil
}

// directoryOrEmpty looks without opening, which would use up a named pipe.
func directoryOrEmpty(path string) string {
	path = locate(path)
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return ""
	}
	return path
}

func rootsInDirectory(location setting, entries []os.DirEntry) (*x509.CertPool, error) {
	pool, found := x509.NewCertPool(), false
	for _, entry := range entries {
		path := filepath.Join(locate(location.value), entry.Name())
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if data, err := readFile(path, maxStoreSize); err == nil && pool.AppendCertsFromPEM(data) {
			found = true
		}
	}
	if !found {
		return nil, fmt.Errorf("%s: %s is a directory without a readable PEM certificate", location.key, location.value)
	}
	return pool, nil
}

// clientCertificates reads the key store. get looks up the first of several keys.
func (s *settings) clientCertificates(get func(...string) setting) ([]tls.Certificate, error) {
	store := storeSource{location: get("ssl.keystore.location")}
	key := storeSource{get("ssl.keystore.key", "ssl.key.pem"), get("ssl.key.location")}
	chain := storeSource{get("ssl.keystore.certificate.chain", "ssl.certificate.pem"), get("ssl.certificate.location")}

	var data []byte
	var name string
	var err error
	switch {
	case !store.isSet() && !key.isSet() && !chain.isSet():
		return nil, nil
	case store.isSet() && (key.isSet() || chain.isSet()):
		return nil, errors.New("set either ssl.keystore.location or a PEM key and certificate, not both")
	case store.isSet():
		data, name, err = store.load(s.files)
	case key.isSet() != chain.isSet():
		return nil, errors.New("a client key needs its certificate: " +
			"set both ssl.keystore.key and ssl.keystore.certificate.chain, " +
			"or both ssl.key.location and ssl.certificate.location")
	default:
		keyData, keyName, keyErr := key.load(s.files)
		chainData, chainName, chainErr := chain.load(s.files)
		data = slices.Concat(keyData, []byte("\n"), chainData)
		name = keyName + " with " + chainName
		err = cmp.Or(keyErr, chainErr)
	}
	if err != nil {
		return nil, err
	}
	storePassword, keyPassword := get("ssl.keystore.password"), get("ssl.key.password")
	identities, err := certstore.Identities(data, storePassword.value, keyPassword.value)
	if err != nil {
		return nil, s.storeError(name, err, storePassword, keyPassword)
	}
	return identities, nil
}

func (s *settings) storeError(name string, err error, storePassword, keyPassword setting) error {
	password := storePassword
	if errors.Is(err, certstore.ErrKeyPassword) {
		password = keyPassword
	} else if !errors.Is(err, certstore.ErrStorePassword) {
		return fmt.Errorf("%s %w", name, err)
	}
	if password.value == "" {
		return fmt.Errorf("%s needs a password: set %s", name, password.key)
	}
	return fmt.Errorf("%s: %w; check %s%s", name, err, password.key, s.encodingHint(password.key))
}
