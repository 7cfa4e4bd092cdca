package clientconfig

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/kgroups/kgroups/clientconfig/internal/jaas"
)

// jvmVariables reach the JVM of Kafka's tools, in this order. Java reads quotes
// in its own variables; Kafka's scripts only split theirs at white space.
var jvmVariables = []struct {
	name  string
	split func(string) []string
}{
	{"JAVA_TOOL_OPTIONS", quotedFields},
	{"JDK_JAVA_OPTIONS", quotedFields},
	{"KAFKA_HEAP_OPTS", strings.Fields},
	{"KAFKA_JVM_PERFORMANCE_OPTS", strings.Fields},
	{"KAFKA_GC_LOG_OPTS", strings.Fields},
	{"KAFKA_JMX_OPTS", strings.Fields},
	{"KAFKA_LOG4J_OPTS", strings.Fields},
	{"KAFKA_OPTS", strings.Fields},
	{"_JAVA_OPTIONS", quotedFields},
}

// systemProperty returns the last -Dname=value that the JVM would be given.
func (s *settings) systemProperty(name string) setting {
	found := setting{key: "-D" + name + " in KAFKA_OPTS"}
	for _, variable := range jvmVariables {
		for _, word := range variable.split(s.getenv(variable.name)) {
			if value, ok := strings.CutPrefix(word, "-D"+name+"="); ok {
				found = setting{"-D" + name + " in " + variable.name, value}
			}
		}
	}
	return found
}

// quotedFields splits at white space outside quotes. A backslash is no escape.
func quotedFields(text string) []string {
	var words []string
	var word strings.Builder
	var quote rune
	for _, r := range text {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote == 0 && r <= ' ':
			words = append(words, word.String())
			word.Reset()
		default:
			word.WriteRune(r)
		}
	}
	return append(words, word.String())
}

// jaasFileModules returns the KafkaClient section of the JAAS file that a
// system property names, or nothing if there is none.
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
			module.Options[name], err = s.expandSystemProperties(value)
			if err != nil {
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
