// Package certstore reads certificates and private keys from JKS, PKCS12 and
// PEM, which it tells apart by content.
package certstore

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
)

// The errors that a different password would cure.
var (
	ErrStorePassword = errors.New("wrong store password")
	ErrKeyPassword   = errors.New("wrong password for the private key")
)

var errNoKey = errors.New("holds no private key; is it a trust store?")

type format int

const (
	formatJKS format = iota
	formatPEM
	formatDER // PKCS12, or a bare certificate
)

func detect(data []byte) (format, error) {
	switch {
	case len(data) == 0:
		return 0, errors.New("is empty")
	case bytes.HasPrefix(data, []byte("\xfe\xed\xfe\xed")):
		return formatJKS, nil
	case bytes.HasPrefix(data, []byte("\xce\xce\xce\xce")):
		return 0, errors.New("is a JCEKS store, which is not supported; " +
			"convert it with keytool -importkeystore -deststoretype PKCS12")
	case len(data) > 1 && data[0] == 0x30 && data[1] >= 0x80:
		return formatDER, nil
	case bytes.Contains(data, []byte(pemBegin)):
		return formatPEM, nil
	}
	return 0, errors.New("is not JKS, PKCS12 or PEM")
}

// Trusted returns the certificates of a trust store, at least one. A JKS store
// is read without its integrity check if password is empty, as in Java.
func Trusted(data []byte, password string) (certs []*x509.Certificate, err error) {
	defer damagedOnPanic(&err)
	kind, err := detect(data)
	if err != nil {
		return nil, err
	}
	switch kind {
	case formatJKS:
		certs, err = jksTrusted(data, password)
	case formatPEM:
		certs, err = pemCertificates(data)
	case formatDER:
		certs, err = x509.ParseCertificates(data)
		if err != nil {
			certs, err = pkcs12Trusted(data, password)
		}
	}
	if err == nil && len(certs) == 0 {
		err = errors.New("holds no certificate")
	}
	return certs, err
}

// Identities returns the private keys of a key store, at least one, each with
// its chain. An empty keyPassword stands for the store's.
func Identities(data []byte, storePassword, keyPassword string) (identities []tls.Certificate, err error) {
	defer damagedOnPanic(&err)
	kind, err := detect(data)
	if err != nil {
		return nil, err
	}
	if keyPassword == "" {
		keyPassword = storePassword
	}
	switch kind {
	case formatJKS:
		return jksIdentities(data, storePassword, keyPassword)
	case formatPEM:
		return pemIdentities(data, keyPassword)
	default:
		return pkcs12Identities(data, storePassword)
	}
}

// The decoding libraries panic on some truncated input.
func damagedOnPanic(err *error) {
	if recover() != nil {
		*err = errors.New("is damaged")
	}
}

// identity picks key's certificate and its issuers out of certs, which stores
// keep in any order and mixed with unrelated ones.
func identity(key crypto.PrivateKey, certs []*x509.Certificate) (tls.Certificate, error) {
	signer, ok := key.(crypto.Signer)
	if !ok {
		return tls.Certificate{}, fmt.Errorf("holds a key of type %T, which TLS cannot use", key)
	}
	public, ok := signer.Public().(interface{ Equal(crypto.PublicKey) bool })
	next := slices.IndexFunc(certs, func(c *x509.Certificate) bool { return ok && public.Equal(c.PublicKey) })
	if next < 0 {
		return tls.Certificate{}, errors.New("holds no certificate that matches the private key")
	}
	result := tls.Certificate{PrivateKey: key, Leaf: certs[next]}
	for unused := slices.Clone(certs); next >= 0; {
		cert := unused[next]
		result.Certificate = append(result.Certificate, cert.Raw)
		unused = slices.DeleteFunc(unused, cert.Equal)
		isIssuer := func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, cert.RawIssuer) }
		next = slices.IndexFunc(unused, isIssuer)
	}
	return result, nil
}

// parseCertificates passes over certificates that Go rejects, unless all are
// such: old bundles of public authorities hold a few.
func parseCertificates(ders [][]byte) ([]*x509.Certificate, error) {
	var certs []*x509.Certificate
	var rejected error
	for _, der := range ders {
		cert, err := x509.ParseCertificate(der)
		if err != nil {
			rejected = err
			continue
		}
		certs = append(certs, cert)
	}
	if len(certs) == 0 && rejected != nil {
		return nil, fmt.Errorf("holds an unreadable certificate: %w", rejected)
	}
	return certs, nil
}
