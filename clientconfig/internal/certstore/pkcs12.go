package certstore

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/kgroups/kgroups/clientconfig/internal/errtext"
)

func pkcs12Trusted(data []byte, password string) ([]*x509.Certificate, error) {
	certs, err := pkcs12.DecodeTrustStore(data, password)
	if errtext.PKCS12NoMAC.In(err) {
		// Java ignores the password of a store that has none, such as its cacerts.
		certs, err = pkcs12.DecodeTrustStore(data, "")
	}
	switch {
	case err == nil:
		return certs, nil
	case errtext.PKCS12NotTrusted.In(err):
		return nil, errors.New("holds certificates that are not marked as trusted; " +
			"import them with keytool -importcert, or use them as PEM")
	}
	// A key store that doubles as the trust store.
	_, first, others, err := pkcs12.DecodeChain(data, password)
	if err != nil {
		return nil, pkcs12Error(err)
	}
	return append(others, first), nil
}

func pkcs12Identities(data []byte, password string) ([]tls.Certificate, error) {
	key, first, others, err := pkcs12.DecodeChain(data, password)
	if err != nil {
		return nil, pkcs12Error(err)
	}
	found, err := identity(key, append([]*x509.Certificate{first}, others...))
	if err != nil {
		return nil, err
	}
	return []tls.Certificate{found}, nil
}

func pkcs12Error(err error) error {
	switch {
	case errors.Is(err, pkcs12.ErrIncorrectPassword):
		return ErrStorePassword
	case errtext.PKCS12NoKey.In(err):
		return errNoKey
	case errtext.PKCS12SeveralKeys.In(err):
		return errors.New("holds several private keys; " +
			"copy the one to use into its own store with keytool -importkeystore -srcalias")
	case errtext.PKCS12KeyPassword.In(err):
		return errors.New("is a PKCS12 store whose key has a password of its own, which only JKS and PEM support")
	}
	return fmt.Errorf("is not a readable PKCS12 store: %w", err)
}
