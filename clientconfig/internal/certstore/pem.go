package certstore

import (
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
)

const (
	pemBegin  = "-----BEGIN "
	pemEnd    = "-----END "
	pemDashes = "-----"
)

// pemBlocks does not depend on line breaks, unlike encoding/pem: a value that
// is continued over lines in a properties file has lost them.
func pemBlocks(data []byte) ([]*pem.Block, error) {
	var blocks []*pem.Block
	for _, section := range strings.Split(string(data), pemBegin)[1:] {
		label, rest, _ := strings.Cut(section, pemDashes)
		body, _, closed := strings.Cut(rest, pemEnd)
		var block *pem.Block
		if strings.Contains(body, "Proc-Type:") {
			block, _ = pem.Decode([]byte(pemBegin + section))
		} else if der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(body), "")); err == nil {
			block = &pem.Block{Type: label, Bytes: der}
		}
		if !closed || block == nil {
			return nil, fmt.Errorf("is damaged in PEM block %d", len(blocks)+1)
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}

func pemCertificates(data []byte) ([]*x509.Certificate, error) {
	blocks, err := pemBlocks(data)
	if err != nil {
		return nil, err
	}
	var ders [][]byte
	for _, block := range blocks {
		if block.Type == "CERTIFICATE" {
			ders = append(ders, block.Bytes)
		}
	}
	return parseCertificates(ders)
}

func pemIdentities(data []byte, password string) ([]tls.Certificate, error) {
	blocks, err := pemBlocks(data)
	if err != nil {
		return nil, err
	}
	certs, err := pemCertificates(data)
	if err != nil {
		return nil, err
	}
	for _, block := range blocks {
		if !strings.HasSuffix(block.Type, "PRIVATE KEY") {
			continue
		}
		key, err := pemKey(block, password)
		if err != nil {
			return nil, err
		}
		found, err := identity(key, certs)
		if err != nil {
			return nil, err
		}
		return []tls.Certificate{found}, nil
	}
	return nil, errNoKey
}

//nolint:staticcheck // OpenSSL's old PEM encryption is weak, but people have such keys
func pemKey(block *pem.Block, password string) (crypto.PrivateKey, error) {
	if block.Type == "ENCRYPTED PRIVATE KEY" {
		return decryptPKCS8(block.Bytes, password)
	}
	if !x509.IsEncryptedPEMBlock(block) {
		return parseKey(block.Bytes)
	}
	der, err := x509.DecryptPEMBlock(block, []byte(password))
	if err != nil {
		return nil, ErrKeyPassword
	}
	key, err := parseKey(der)
	if err != nil {
		return nil, ErrKeyPassword
	}
	return key, nil
}

func parseKey(der []byte) (crypto.PrivateKey, error) {
	if key, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key, nil
	}
	return nil, errors.New("holds a private key that is damaged, or is not RSA, ECDSA or Ed25519")
}
