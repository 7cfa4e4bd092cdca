package clientconfig

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kgroups/kgroups/clientconfig/internal/properties"
)

const providerPackage = "org.apache.kafka.common.config.provider."

// resolveVariables replaces ${provider:[path:]name} for the providers that
// config.providers declares. Any other ${...} is literal text, as in Kafka.
func (s *settings) resolveVariables(entry properties.Entry) (string, error) {
	declared := map[string]bool{}
	for _, provider := range splitList(s.entries["config.providers"].Value) {
		declared[provider] = true
	}
	var resolved strings.Builder
	for rest := entry.Value; ; {
		before, after, _ := strings.Cut(rest, "${")
		variable, after, closed := strings.Cut(after, "}")
		if !closed {
			return resolved.String() + rest, nil
		}
		value := "${" + variable + "}"
		if provider, reference, ok := strings.Cut(variable, ":"); ok && declared[provider] {
			var err error
			value, err = s.provide(provider, reference)
			if err != nil {
				return "", err
			}
		} else if ok && slices.Contains([]string{"env", "file", "dir", "directory"}, provider) {
			warning := fmt.Sprintf("%s: ${%s:...} is taken literally, because config.providers does not list %[2]s",
				entry.Key, provider)
			if !slices.Contains(s.warnings, warning) {
				s.warn(warning)
			}
		}
		resolved.WriteString(before + value)
		if resolved.Len() > maxStoreSize {
			return "", errors.New("is larger than 16 MiB once its variables are resolved")
		}
		rest = after
	}
}

func (s *settings) provide(provider, reference string) (string, error) {
	prefix := "config.providers." + provider
	path, name, hasPath := strings.Cut(reference, ":")
	if !hasPath {
		path, name = "", reference
	}
	class := trim(s.entries[prefix+".class"].Value)
	switch class {
	case "":
		return "", fmt.Errorf("%s.class is not set", prefix)
	case providerPackage + "EnvVarConfigProvider":
		if path != "" {
			return "", fmt.Errorf("the environment provider takes no path; write ${%s:NAME}", provider)
		}
		return s.provideFromEnvironment(name, prefix+".param.allowlist.pattern")
	case providerPackage + "FileConfigProvider", providerPackage + "DirectoryConfigProvider":
		if path == "" {
			return "", fmt.Errorf("the provider needs a path; write ${%s:PATH:NAME}", provider)
		}
		if err := s.checkAllowedPath(path, prefix+".param.allowed.paths"); err != nil {
			return "", err
		}
		if class == providerPackage+"FileConfigProvider" {
			return s.provideFromFile(path, name)
		}
		if name != filepath.Base(name) {
			return "", fmt.Errorf("the directory provider reads only files directly in %s", path)
		}
		text, _, err := s.files.readText(filepath.Join(path, name))
		return text, err
	}
	return "", fmt.Errorf("%s.class is %s; only Kafka's FileConfigProvider, DirectoryConfigProvider "+
		"and EnvVarConfigProvider are supported", prefix, describeName(class))
}

func (s *settings) provideFromEnvironment(name, allowlistKey string) (string, error) {
	if allowlist, ok := s.entries[allowlistKey]; ok {
		pattern, err := regexp.Compile("^(?:" + allowlist.Value + ")$")
		if err != nil {
			return "", fmt.Errorf("%s is not a valid regular expression", allowlistKey)
		}
		if !pattern.MatchString(name) {
			return "", fmt.Errorf("%s does not allow the variable %q", allowlistKey, name)
		}
	}
	value := s.getenv(name)
	if value == "" {
		return "", fmt.Errorf("the environment variable %q is empty or not set", name)
	}
	return value, nil
}

// provideFromFile reads UTF-8, as Kafka's provider does.
func (s *settings) provideFromFile(path, key string) (string, error) {
	if s.providerFiles[path] == nil {
		text, _, err := s.files.readText(path)
		if err != nil {
			return "", err
		}
		entries, err := parseProperties(text)
		if err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		s.providerFiles[path] = byKey(entries)
	}
	entry, ok := s.providerFiles[path][key]
	if !ok {
		return "", fmt.Errorf("%s has no key %q", path, key)
	}
	return entry.Value, nil
}

func (s *settings) checkAllowedPath(path, allowedKey string) error {
	allowed := splitList(s.entries[allowedKey].Value)
	if len(allowed) == 0 {
		return nil
	}
	target, err := realPath(path)
	if err != nil {
		return err
	}
	for _, root := range allowed {
		root, err = realPath(root)
		if err != nil {
			return fmt.Errorf("%s: %w", allowedKey, err)
		}
		if relative, err := filepath.Rel(root, target); err == nil && filepath.IsLocal(relative) {
			return nil
		}
	}
	return fmt.Errorf("%s does not allow %s", allowedKey, path)
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(locate(path))
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
