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
	path := cmp.Or(s.systemProperty("java.security.krb5.conf").value, s.getenv("KRB5_CONFIG"), "/etc/krb5.conf")
	text, err := s.kerberosConfigText(path, 0)
	if err != nil {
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
			if included.WriteString(more + "\n"); included.Len() > maxTextSize {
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
		switch line = trim(line); {
		case strings.HasPrefix(line, "["):
			section, _, _ = strings.Cut(line[1:], "]")
		case !strings.HasPrefix(line, "dns_canonicalize_hostname"):
			sections[section] = append(sections[section], line)
		}
	}
	var merged strings.Builder
	for _, name := range []string{"libdefaults", "realms", "domain_realm"} {
		fmt.Fprintf(&merged, "[%s]\n%s\n", name, strings.Join(sections[name], "\n"))
	}
	return merged.String()
}
