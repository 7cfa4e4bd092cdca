package clientconfig

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	krb5 "github.com/jcmturner/gokrb5/v8/config"
)

func (s *settings) kerberosConfig() (*krb5.Config, error) {
	named := cmp.Or(s.systemProperty("java.security.krb5.conf").value, s.getenv("KRB5_CONFIG"))
	path := cmp.Or(named, "/etc/krb5.conf")
	realm, kdcs := s.systemProperty("java.security.krb5.realm").value, s.systemProperty("java.security.krb5.kdc").value
	if (realm == "") != (kdcs == "") {
		return nil, errors.New("set both of -Djava.security.krb5.realm and -Djava.security.krb5.kdc, or neither")
	}
	text, err := s.kerberosConfigText(path, 0)
	// Without a file, the principal names the realm and DNS its KDC.
	if _, statErr := os.Stat(path); err != nil && (named != "" || statErr == nil) {
		return nil, fmt.Errorf("GSSAPI needs a krb5.conf: %w", err)
	}
	var config *krb5.Config
	err = withoutPanic(func() (err error) {
		config, err = krb5.NewFromString(mergeSections(text))
		return err
	})
	if _, harmless := errors.AsType[krb5.UnsupportedDirective](err); err != nil && !harmless {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if realm != "" {
		given := krb5.Realm{Realm: realm}
		for host := range strings.SplitSeq(kdcs, ":") {
			given.KDC = append(given.KDC, host+":88")
		}
		config.LibDefaults.DefaultRealm, config.Realms = realm, append(config.Realms, given)
	}
	return config, nil
}

// kerberosConfigText follows include and includedir, which the library skips.
// Included text goes first, because there the last value wins.
func (s *settings) kerberosConfigText(path string, depth int) (string, error) {
	if depth > 4 {
		return "", fmt.Errorf("%s: includes are nested too deeply", path)
	}
	text, _, err := s.files.readText(path)
	if err != nil {
		return "", err
	}
	var included, own strings.Builder
	for line := range strings.Lines(text) {
		var paths []string
		switch directive, argument, _ := strings.Cut(trim(line), " "); directive {
		case "include":
			paths = []string{trim(argument)}
		case "includedir":
			entries, _ := os.ReadDir(trim(argument)) // distributions name directories that may not exist
			for _, entry := range entries {
				if name := entry.Name(); !entry.IsDir() && consistsOf(strings.TrimSuffix(name, ".conf"), "-_") {
					paths = append(paths, filepath.Join(trim(argument), name))
				}
			}
		default:
			own.WriteString(line)
		}
		for _, path := range paths {
			more, err := s.kerberosConfigText(path, depth+1)
			if err != nil {
				return "", err
			}
			included.WriteString(more + "\n")
			if included.Len() > maxTextSize {
				return "", fmt.Errorf("%s: the included files are larger than 1 MiB", path)
			}
		}
	}
	return included.String() + own.String(), nil
}

// mergeSections rewrites a krb5.conf for the library, which keeps only the last
// of repeated [realms] and rejects Red Hat's dns_canonicalize_hostname = fallback.
func mergeSections(text string) string {
	sections := map[string][]string{}
	var section string
	for line := range strings.Lines(text) {
		line = trim(line)
		switch {
		case strings.HasPrefix(line, "["):
			section, _, _ = strings.Cut(line[1:], "]")
		case !strings.HasPrefix(line, "dns_canonicalize_hostname"):
			sections[section] = append(sections[section], line)
		}
	}
	sections["libdefaults"] = withJavaDefaults(sections["libdefaults"])
	var merged strings.Builder
	for _, name := range []string{"libdefaults", "realms", "domain_realm"} {
		fmt.Fprintf(&merged, "[%s]\n%s\n", name, strings.Join(sections[name], "\n"))
	}
	return merged.String()
}

// withJavaDefaults adds what Java assumes and the library does not: KDCs are
// found in DNS, and the SHA-2 encryption types are on.
func withJavaDefaults(lines []string) []string {
	const (
		aes = "aes256-cts-hmac-sha1-96 aes128-cts-hmac-sha1-96 " +
			"aes256-cts-hmac-sha384-192 aes128-cts-hmac-sha256-128"
		defaults = aes + " des3-cbc-sha1-kd arcfour-hmac-md5"
	)
	values := map[string]string{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, "=")
		values[trim(name)] = trim(value)
	}
	lines = append(lines, "dns_lookup_kdc = "+cmp.Or(values["dns_lookup_kdc"], values["dns_fallback"], "true"))
	for _, name := range []string{"default_tkt_enctypes", "default_tgs_enctypes"} {
		types := cmp.Or(values[name], values["permitted_enctypes"], defaults)
		lines = append(lines, name+" = "+strings.NewReplacer(",", " ", "DEFAULT", defaults).Replace(types))
	}
	return lines
}
