package clitest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Field wants the JSON on stdout to have just these values, in this order, at a path such as "groups.members.outcome".
// The path goes through every element of an array. Values are compared as text, and nil stands for null.
func Field(path string, values ...any) Want {
	var texts []string
	for _, value := range values {
		texts = append(texts, fmt.Sprint(value))
	}
	return field(path, texts)
}

// ErrorCodes wants just these codes in the document's list of errors.
func ErrorCodes(codes ...string) Want { return field("errors.code", codes) }

// Findings wants a diagnosis with just these kinds of finding.
func Findings(kinds ...string) Want { return field("findings.kind", kinds) }

// Hazards wants a change with just these kinds of hazard.
func Hazards(kinds ...string) Want { return field("groups.hazards.kind", kinds) }

// Verdicts wants a check whose conditions have just these verdicts.
func Verdicts(verdicts ...string) Want { return field("groups.conditions.verdict", verdicts) }

// Measured wants a check whose conditions measured just these figures.
func Measured(figures ...any) Want { return Field("groups.conditions.measured", figures...) }

// MemberOutcomes wants a removal whose members have just these outcomes.
func MemberOutcomes(outcomes ...string) Want { return field("groups.members.outcome", outcomes) }

// ForcedOut wants a change with --force whose removed members have just these outcomes.
func ForcedOut(outcomes ...string) Want { return field("groups.removed.outcome", outcomes) }

func field(path string, values []string) Want {
	return Want{values, func(r Result, want []string) error {
		if !json.Valid([]byte(r.Stdout)) {
			return fmt.Errorf("want %s, but stdout is not one JSON document", path)
		}
		decoder := json.NewDecoder(strings.NewReader(r.Stdout))
		decoder.UseNumber()
		var doc any
		if err := decoder.Decode(&doc); err != nil {
			return err
		}
		have, err := valuesAt(doc, strings.Split(path, "."))
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if !slices.Equal(have, want) {
			return fmt.Errorf("want %s to be %q, have %q", path, want, have)
		}
		return nil
	}}
}

// valuesAt takes a missing field for an error, so that a mistyped path cannot pass for an empty list.
func valuesAt(node any, path []string) ([]string, error) {
	if elements, isArray := node.([]any); isArray {
		var all []string
		for _, element := range elements {
			values, err := valuesAt(element, path)
			if err != nil {
				return nil, err
			}
			all = append(all, values...)
		}
		return all, nil
	}
	if len(path) == 0 || node == nil {
		return []string{fmt.Sprint(node)}, nil
	}
	object, _ := node.(map[string]any)
	child, found := object[path[0]]
	if !found {
		return nil, fmt.Errorf("there is no field %q", path[0])
	}
	return valuesAt(child, path[1:])
}
