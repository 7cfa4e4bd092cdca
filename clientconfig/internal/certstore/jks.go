package certstore

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"github.com/pavlo-v-chernykh/keystore-go/v4"

	"github.com/kgroups/kgroups/clientconfig/internal/errtext"
	"github.com/kgroups/kgroups/clientconfig/internal/properties"
)

func openJKS(data []byte, password string) (keystore.KeyStore, error) {
	store := keystore.New(keystore.WithOrderedAliases(), keystore.WithCaseExactAliases())
	switch err := store.Load(bytes.NewReader(data), jksPassword(password)); {
	case err == nil:
		return store, nil
	case !errtext.JKSBadDigest.In(err):
		return store, fmt.Errorf("is a damaged JKS store: %w", err)
	case password == "": // the digest comes last, so every entry has been read
		return store, nil
	}
	return store, ErrStorePassword
}

// jksPassword gives the library one byte for each character, as it expects.
func jksPassword(password string) []byte {
	if raw, ok := properties.ToLatin1(password); ok {
		return []byte(raw)
	}
	return []byte(password)
}

func jksTrusted(data []byte, password string) ([]*x509.Certificate, error) {
	store, err := openJKS(data, password)
	if err != nil {
		return nil, err
	}
	var stored []keystore.Certificate
	for _, alias := range store.Aliases() {
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			stored = append(stored, entry.Certificate)
		} else if chain, err := store.GetPrivateKeyEntryCertificateChain(alias); err == nil && len(chain) > 0 {
			stored = append(stored, chain[0]) // Java trusts a key's own certificate, not its issuers
		}
	}
	return parseJKSCertificates(stored)
}

func parseJKSCertificates(stored []keystore.Certificate) ([]*x509.Certificate, error) {
	ders := make([][]byte, len(stored))
	for i, cert := range stored {
		ders[i] = cert.Content
	}
	return parseCertificates(ders)
}

func jksIdentities(data []byte, storePassword, keyPassword string) ([]tls.Certificate, error) {
	store, err := openJKS(data, storePassword)
	if err != nil {
		return nil, err
	}
	var identities []tls.Certificate
	for _, alias := range store.Aliases() {
		if !store.IsPrivateKeyEntry(alias) {
			continue
		}
		entry, err := store.GetPrivateKeyEntry(alias, jksPassword(keyPassword))
		if err != nil {
			return nil, ErrKeyPassword
		}
		key, err := x509.ParsePKCS8PrivateKey(entry.PrivateKey)
		if err != nil {
			return nil, errors.New("holds a private key that is not RSA, ECDSA or Ed25519")
		}
		chain, err := parseJKSCertificates(entry.CertificateChain)
		if err != nil {
			return nil, err
		}
		found, err := identity(key, chain)
		if err != nil {
			return nil, err
		}
		identities = append(identities, found)
	}
	if len(identities) == 0 {
		return nil, errNoKey
	}
	return identities, nil
}
