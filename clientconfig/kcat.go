package clientconfig

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kgroups/kgroups/clientconfig/internal/properties"
)

// librdkafkaKeys mean nothing to Java.
var librdkafkaKeys = []string{
	"metadata.broker.list", "sasl.mechanisms", "sasl.username", "sasl.password",
	"sasl.kerberos.principal", "sasl.kerberos.keytab",
	"sasl.oauthbearer.method", "sasl.oauthbearer.config",
	"sasl.oauthbearer.client.id", "sasl.oauthbearer.client.secret",
	"ssl.ca.location", "ssl.ca.pem", "ssl.certificate.location", "ssl.certificate.pem",
	"ssl.key.location", "ssl.key.pem",
	"enable.ssl.certificate.verification",
}

// isJavaKey reports whether key shows that a file was written for Java.
func isJavaKey(key string) bool {
	return strings.HasPrefix(key, "ssl.truststore.") || slices.Contains([]string{
		"sasl.jaas.config", "config.providers", "ssl.keystore.type", "ssl.keystore.key", loginHandlerKey,
	}, key)
}

// kcatEntries reads text as kcat does: a KEY=VALUE on each line, taken as it is.
// It reports false unless text has that form, one of librdkafka's keys and none of Java's.
func kcatEntries(text string) ([]properties.Entry, bool) {
	if !utf8.ValidString(text) { // brokers take only UTF-8
		text = properties.FromLatin1(text)
	}
	// kcat undoes only the two escapes that Java adds when it saves a file.
	unescape := strings.NewReplacer(`\:`, ":", `\=`, "=")
	var entries []properties.Entry
	forKcat := false
	for i, line := range splitLines(text) {
		line = trim(line)
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		key, value, found := strings.Cut(unescape.Replace(line), "=")
		key = trim(key)
		if !found || !isName(key) || isJavaKey(key) {
			return nil, false
		}
		if strings.HasSuffix(key, ".pem") {
			value = strings.NewReplacer(`\r`, "", `\n`, "\n").Replace(value)
		}
		entries = append(entries, properties.Entry{Key: key, Value: value, Line: i + 1})
		forKcat = forKcat || slices.Contains(librdkafkaKeys, key)
	}
	return entries, forKcat
}

// isOn reads one of librdkafka's switches.
func (s *settings) isOn(key string, byDefault bool) bool {
	switch strings.ToLower(s.get(key)) {
	case "":
	case "true", "t", "1":
		return true
	case "false", "f", "0":
		return false
	default:
		s.fail(key, errors.New("must be true or false"))
	}
	return byDefault
}

// skipsVerification reads librdkafka's ways to weaken TLS, and warns of them.
func (s *settings) skipsVerification() bool {
	const key = "enable.ssl.certificate.verification"
	if !s.isOn(key, true) {
		// Java has no such key, and would verify.
		if !slices.ContainsFunc(slices.Collect(maps.Keys(s.entries)), isJavaKey) {
			s.warn(key + " is off: anyone on the way can pose as the broker and read the login")
			return true
		}
		s.warn(key + " is ignored, because this file has Java's keys; certificates are verified")
	}
	if strings.EqualFold(s.get("ssl.endpoint.identification.algorithm"), "none") {
		s.warn("ssl.endpoint.identification.algorithm is none: " +
			"any certificate from a trusted authority passes for the broker's")
	}
	return false
}
