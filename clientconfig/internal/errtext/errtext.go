// Package errtext recognises the errors for which a library offers only text.
// It is the one place in clientconfig that decides by an error's wording.
package errtext

import (
	"crypto/tls"
	"slices"
	"strings"
)

// Phrase is a part of an error's text.
type Phrase string

// In reports whether err has the phrase.
func (p Phrase) In(err error) bool { return err != nil && strings.Contains(err.Error(), string(p)) }

// The phrases, by library. The test names the package that writes each.
const (
	ConnectionDied    Phrase = "the broker connection has died"
	AnswerIsTLS       Phrase = "tls alert record"
	LoginMissing      Phrase = "is SASL missing?"
	DuringAPIVersions Phrase = "ApiVersions"

	InsecureSignature Phrase = "insecure algorithm"
	NegativeSerial    Phrase = "negative serial number"

	JKSBadDigest Phrase = "got invalid digest"

	PKCS8WrongPassword Phrase = "incorrect password"

	PKCS12NoMAC       Phrase = "no MAC in data"
	PKCS12NotTrusted  Phrase = "not marked as trusted"
	PKCS12NoKey       Phrase = "private key missing"
	PKCS12SeveralKeys Phrase = "exactly one key bag"
	PKCS12KeyPassword Phrase = "error decrypting PKCS#8"

	KerberosUnknownService Phrase = "KDC_ERR_S_PRINCIPAL_UNKNOWN"
	KerberosUnknownClient  Phrase = "KDC_ERR_C_PRINCIPAL_UNKNOWN"
	KerberosKeyRefused     Phrase = "KDC_ERR_PREAUTH_FAILED"
	KerberosClockSkew      Phrase = "KRB_AP_ERR_SKEW"

	KerberosCannotDecrypt Phrase = "Decrypting_Error"
	KerberosNoAnswer      Phrase = "Networking_Error"
)

// The TLS alerts that are explained, by their numbers in RFC 8446 and RFC 6066.
var (
	HandshakeFailure   = Alerts{40}
	NoCommonVersion    = Alerts{70}
	CertificateRefused = Alerts{42, 43, 44, 45, 46, 48, 111, 113, 114, 116}
)

// Alerts is a set of TLS alerts.
type Alerts []tls.AlertError

// In reports whether the other side sent one of the alerts. crypto/tls gives
// those a private type, which is worded like the public one.
func (alerts Alerts) In(err error) bool {
	return slices.ContainsFunc(alerts, func(a tls.AlertError) bool {
		return Phrase("remote error: " + a.Error()).In(err)
	})
}
