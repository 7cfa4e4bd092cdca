// Package jaas reads JAAS login configurations, inline and as files. Its errors
// give a position and never any of the text, which holds secrets.
package jaas

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Module is one login module with its options.
type Module struct {
	Class   string
	Options map[string]string
}

// ParseInline reads the value of sasl.jaas.config, which holds one module.
func ParseInline(source string) (Module, error) {
	s := &scanner{source: source}
	module, err := s.module(s.next())
	if err != nil {
		return Module{}, err
	}
	if after := s.next(); after.kind != end {
		return Module{}, s.expected(after, "nothing after the semicolon: Kafka takes one login module")
	}
	return module, nil
}

// ParseFile reads a JAAS file and returns the modules of each section.
func ParseFile(source string) (map[string][]Module, error) {
	s := &scanner{source: source}
	sections := map[string][]Module{}
	for name := s.next(); name.kind != end; name = s.next() {
		if _, repeated := sections[name.value]; repeated || name.kind != text {
			return nil, s.expected(name, "the name of a new section")
		}
		if brace := s.next(); !brace.is("{") {
			return nil, s.expected(brace, `"{" after the name of the section`)
		}
		var modules []Module
		for class := s.next(); !class.is("}"); class = s.next() {
			module, err := s.module(class)
			if err != nil {
				return nil, err
			}
			modules = append(modules, module)
		}
		if semicolon := s.next(); !semicolon.is(";") {
			return nil, s.expected(semicolon, `";" after "}"`)
		}
		sections[name.value] = modules
	}
	return sections, nil
}

func (s *scanner) module(class token) (Module, error) {
	if class.kind != text {
		return Module{}, s.expected(class, "the class name of a login module")
	}
	switch flag := s.next(); strings.ToLower(flag.value) {
	case "required", "requisite", "sufficient", "optional":
	default:
		return Module{}, s.expected(flag, `"required" after the class name`)
	}
	module := Module{Class: class.value, Options: map[string]string{}}
	for name := s.next(); !name.is(";"); name = s.next() {
		if name.kind != text {
			return Module{}, s.expected(name, `an option or the closing ";" (values need double quotes)`)
		}
		if equals := s.next(); !equals.is("=") {
			return Module{}, s.expected(equals, `"=" after the name of an option`)
		}
		value := s.next()
		if value.kind != text {
			return Module{}, s.expected(value, "a value in double quotes")
		}
		// Word processors swap in these quotes, which would become part of the value.
		if strings.HasPrefix(s.source[value.offset:], "“") || strings.HasPrefix(s.source[value.offset:], "‘") {
			return Module{}, s.expected(value, "a straight quote, not a typographic one")
		}
		module.Options[name.value] = value.value
	}
	return module, nil
}

func (s *scanner) expected(found token, what string) error {
	before := s.source[:found.offset]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	position := fmt.Sprintf("character %d", column)
	if strings.Contains(s.source, "\n") {
		position = fmt.Sprintf("line %d, %s", strings.Count(before, "\n")+1, position)
	}
	if found.kind == end {
		position += " (the end)"
	}
	return fmt.Errorf("syntax error at %s: expected %s", position, what)
}
