package certstore

import (
	"bytes"
	"crypto"
	"crypto/cipher"
	"crypto/des"
	"crypto/sha1"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"fmt"
	"unicode/utf16"

	"github.com/youmark/pkcs8"

	"github.com/kgroups/kgroups/clientconfig/internal/errtext"
)

const (
	oidPBES2         = "1.2.840.113549.1.5.13"
	oidSHA1TripleDES = "1.2.840.113549.1.12.1.3"

	maxIterations = 10_000_000
)

var errDamagedKey = errors.New("holds a damaged encrypted key")

func decryptPKCS8(der []byte, password string) (crypto.PrivateKey, error) {
	var info struct {
		Scheme     pkix.AlgorithmIdentifier
		Ciphertext []byte
	}
	if _, err := asn1.Unmarshal(der, &info); err != nil {
		return nil, errDamagedKey
	}
	if password == "" {
		return nil, ErrKeyPassword
	}
	switch info.Scheme.Algorithm.String() {
	case oidSHA1TripleDES:
		return decryptTripleDES(info.Scheme.Parameters.FullBytes, info.Ciphertext, password)
	case oidPBES2:
		key, err := pkcs8.ParsePKCS8PrivateKey(der, []byte(password))
		if err == nil {
			return key, nil
		}
		if errtext.PKCS8WrongPassword.In(err) {
			return nil, ErrKeyPassword
		}
	}
	return nil, fmt.Errorf("holds a key encrypted in an unsupported way (%s); "+
		"convert it with openssl pkcs8 -topk8 -v1 PBE-SHA1-3DES", info.Scheme.Algorithm)
}

// decryptTripleDES reads PBE-SHA1-3DES, the usual scheme for PEM keys that Java
// must read too. No maintained library exports it.
func decryptTripleDES(parameters, ciphertext []byte, password string) (crypto.PrivateKey, error) {
	var p struct {
		Salt       []byte
		Iterations int
	}
	if _, err := asn1.Unmarshal(parameters, &p); err != nil || p.Iterations > maxIterations ||
		len(ciphertext) == 0 || len(ciphertext)%des.BlockSize != 0 {
		return nil, errDamagedKey
	}
	const forKey, forIV = 1, 2
	block, err := des.NewTripleDESCipher(derivePKCS12(forKey, 24, password, p.Salt, p.Iterations))
	if err != nil {
		return nil, err
	}
	plain := make([]byte, len(ciphertext))
	iv := derivePKCS12(forIV, des.BlockSize, password, p.Salt, p.Iterations)
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(plain, ciphertext)
	padding := int(plain[len(plain)-1])
	if padding > des.BlockSize {
		return nil, ErrKeyPassword
	}
	key, err := parseKey(plain[:len(plain)-padding])
	if err != nil {
		return nil, ErrKeyPassword
	}
	return key, nil
}

// derivePKCS12 is the key derivation of RFC 7292, appendix B.2, with SHA-1.
func derivePKCS12(purpose byte, size int, password string, salt []byte, iterations int) []byte {
	var wide []byte
	for _, unit := range utf16.Encode([]rune(password + "\x00")) {
		wide = binary.BigEndian.AppendUint16(wide, unit)
	}
	input := append(repeatToBlocks(salt), repeatToBlocks(wide)...)
	var derived []byte
	for len(derived) < size {
		digest := sha1.Sum(append(bytes.Repeat([]byte{purpose}, sha1.BlockSize), input...))
		for range iterations - 1 {
			digest = sha1.Sum(digest[:])
		}
		derived = append(derived, digest[:]...)

		addend := repeatToBlocks(digest[:])
		for start := 0; start < len(input); start += sha1.BlockSize {
			carry := 1
			for i := sha1.BlockSize - 1; i >= 0; i-- {
				carry += int(input[start+i]) + int(addend[i])
				input[start+i] = byte(carry & 0xff)
				carry >>= 8
			}
		}
	}
	return derived[:size]
}

func repeatToBlocks(pattern []byte) []byte {
	filled := make([]byte, (len(pattern)+sha1.BlockSize-1)/sha1.BlockSize*sha1.BlockSize)
	for i := range filled {
		filled[i] = pattern[i%len(pattern)]
	}
	return filled
}
