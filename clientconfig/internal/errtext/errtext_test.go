package errtext

import (
	"crypto/tls"
	"go/scanner"
	"go/token"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestLibrariesStillUseThePhrases(t *testing.T) {
	for library, phrases := range map[string][]Phrase{
		"github.com/twmb/franz-go/pkg/kgo": {
			ConnectionDied, AnswerIsTLS, LoginMissing, DuringAPIVersions,
		},
		"github.com/pavlo-v-chernykh/keystore-go/v4": {
			JKSBadDigest,
		},
		"crypto/x509": {
			InsecureSignature, NegativeSerial,
		},
		"github.com/youmark/pkcs8": {
			PKCS8WrongPassword,
		},
		"software.sslmate.com/src/go-pkcs12": {
			PKCS12NoMAC, PKCS12NotTrusted, PKCS12NoKey, PKCS12SeveralKeys, PKCS12KeyPassword,
		},
		"github.com/jcmturner/gokrb5/v8/iana/errorcode": {
			KerberosUnknownService, KerberosUnknownClient, KerberosKeyRefused, KerberosClockSkew,
		},
		"github.com/jcmturner/gokrb5/v8/krberror": {
			KerberosCannotDecrypt, KerberosNoAnswer,
		},
	} {
		literals := stringLiterals(t, library)
		for _, phrase := range phrases {
			hasPhrase := func(text string) bool { return strings.Contains(text, string(phrase)) }
			if !slices.ContainsFunc(literals, hasPhrase) {
				t.Errorf("%s no longer says %q", library, phrase)
			}
		}
	}
}

// stringLiterals returns the strings in a package's source, without its tests.
func stringLiterals(t *testing.T, pkg string) (literals []string) {
	t.Helper()
	paths, err := exec.Command("go", "list", "-f", `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`, pkg).Output()
	if err != nil {
		t.Fatalf("go list %s: %v", pkg, err)
	}
	for path := range strings.SplitSeq(strings.TrimSpace(string(paths)), "\n") {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
		for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
			if kind == token.STRING {
				literals = append(literals, text)
			}
		}
	}
	return literals
}

func TestAlertsAreToldApart(t *testing.T) {
	sets := []Alerts{HandshakeFailure, NoCommonVersion, CertificateRefused}
	for _, alert := range slices.Concat(sets...) {
		err := handshakeAnsweredWith(alert)
		for _, set := range sets {
			if got := set.In(err); got != slices.Contains(set, alert) {
				t.Errorf("%v.In(%q) = %v", set, err, got)
			}
		}
	}
}

func handshakeAnsweredWith(alert tls.AlertError) error {
	client, server := net.Pipe()
	defer func() { _ = client.Close() }()
	go func() { _, _ = io.Copy(io.Discard, server) }()
	const alertRecord, fatal = 21, 2
	go func() { _, _ = server.Write([]byte{alertRecord, 3, 3, 0, 2, fatal, byte(alert)}) }()
	return tls.Client(client, &tls.Config{ServerName: "localhost"}).Handshake()
}
