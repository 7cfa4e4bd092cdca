package clientconfig

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/kgroups/kgroups/clientconfig/internal/jaas"
)

// systemProperty returns the last -Dname=value of KAFKA_OPTS, which Kafka's
// scripts split at white space and hand to Java.
func (s *settings) systemProperty(name string) setting {
	found := setting{key: "-D" + name + " in KAFKA_OPTS"}
	for word := range strings.FieldsSeq(s.getenv("KAFKA_OPTS")) {
		if value, ok := strings.CutPrefix(word, "-D"+name+"="); ok {
			found.value = value
		}
	}
	return found
}

// jaasFileModules returns the KafkaClient section of the JAAS file that
// KAFKA_OPTS names, or nothing if it names none.
func (s *settings) jaasFileModules() ([]jaas.Module, error) {
	property := s.systemProperty("java.security.auth.login.config")
	if property.value == "" {
		return nil, nil
	}
	// A second "=" tells Java to use this file alone.
	path := pathOfFileURL(strings.TrimPrefix(property.value, "="))
	text, _, err := s.files.readText(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", property.key, err)
	}
	sections, err := jaas.ParseFile(text)
	if err != nil {
		return nil, fmt.Errorf("JAAS file %s: %w", path, err)
	}
	modules := sections["KafkaClient"]
	if len(modules) == 0 {
		return nil, fmt.Errorf("JAAS file %s has no login module in a KafkaClient section", path)
	}
	for _, module := range modules {
		for name, value := range module.Options {
			if module.Options[name], err = s.expandSystemProperties(value); err != nil {
				return nil, fmt.Errorf("JAAS file %s: option %s: %w", path, describeName(name), err)
			}
		}
	}
	return modules, nil
}

// expandSystemProperties replaces ${name}, as Java does in JAAS files only.
func (s *settings) expandSystemProperties(value string) (string, error) {
	var expanded strings.Builder
	for {
		before, after, _ := strings.Cut(value, "${")
		name, after, closed := strings.Cut(after, "}")
		if !closed {
			return expanded.String() + value, nil
		}
		builtIn := map[string]string{"/": "/", "user.home": s.getenv("HOME"), "user.name": s.getenv("USER")}
		replacement := cmp.Or(s.systemProperty(name).value, builtIn[name])
		if replacement == "" {
			return "", errors.New("its ${...} names a system property that KAFKA_OPTS does not set")
		}
		expanded.WriteString(before + replacement)
		value = after
	}
}

func pathOfFileURL(location string) string {
	if path, ok := strings.CutPrefix(location, "file:"); ok {
		return strings.TrimPrefix(path, "//")
	}
	return location
}
