package registry

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

const (
	mostSchemaValues = 20_000
	// mostValidationWork limits a document's bytes times its schema's values.
	mostValidationWork = 1 << 27
)

// compileJSONSchema cannot fail, since a document is readable without its schema. One whose schema is recursive,
// too large or of an unknown draft is not validated.
func compileJSONSchema(sources []source) decodeFunc {
	validator, values := validatorFor(sources)
	return func(body []byte) ([]byte, error) {
		var document bytes.Buffer
		if err := json.Compact(&document, body); err != nil {
			return nil, undecodable("%s", shorten(err))
		}
		if nesting(body) > deepest {
			return nil, errTooDeep
		}
		var value any
		if validator != nil && len(body) <= mostValidationWork/values && json.Unmarshal(body, &value) == nil {
			if err := validator.Validate(value); err != nil {
				return document.Bytes(), undecodable("%s", shorten(err))
			}
		}
		return document.Bytes(), nil
	}
}

// nesting returns how deep a JSON document goes.
func nesting(text []byte) (most int) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '{' || c == '['):
			depth++
			most = max(most, depth)
		case !quoted && (c == '}' || c == ']'):
			depth--
		}
	}
	return most
}

func validatorFor(sources []source) (validator *jsonschema.Resolved, values int) {
	in := inliner{documents: map[string]any{}}
	for _, s := range sources {
		var document any
		if json.Unmarshal([]byte(s.Schema.Schema), &document) != nil {
			return nil, 0
		}
		in.documents[s.name] = document
	}
	text, err := json.Marshal(in.inline(in.documents[""], "", 0))
	var schema jsonschema.Schema
	if err != nil || in.failed || json.Unmarshal(text, &schema) != nil {
		return nil, 0
	}
	switch {
	case schema.Schema == "" || strings.Contains(schema.Schema, "draft-07"): // Confluent's default
		schema.Schema = "http://json-schema.org/draft-07/schema#"
	case schema.Schema != "https://json-schema.org/draft/2020-12/schema":
		return nil, 0
	}
	validator, err = schema.Resolve(nil)
	if err != nil {
		return nil, 0
	}
	return validator, in.values
}

// inliner replaces each $ref with what it refers to. The validator has no limits of its own: a $ref that leads
// to itself would overflow its stack, and a few that multiply would keep it busy for good.
type inliner struct {
	// documents goes by the name of the reference. The schema itself has the empty name.
	documents     map[string]any
	values, bytes int
	failed        bool
}

func (in *inliner) inline(value any, document string, depth int) any {
	in.values++
	in.failed = in.failed || in.values > mostSchemaValues || in.bytes > largestSchema || depth > deepest
	if in.failed {
		return nil
	}
	switch v := value.(type) {
	case string:
		in.bytes += len(v)
	case []any:
		items := make([]any, len(v))
		for i := range v {
			items[i] = in.inline(v[i], document, depth+1)
		}
		return items
	case map[string]any:
		if reference, ok := v["$ref"].(string); ok {
			target, name := in.follow(reference, document)
			return in.inline(target, name, depth+1)
		}
		members := maps.Clone(v)
		for name := range members {
			in.bytes += len(name)
			// The validator takes a keyword in any case.
			in.failed = in.failed || strings.EqualFold(name, "$ref") || strings.EqualFold(name, "$dynamicRef")
			members[name] = in.inline(members[name], document, depth+1)
		}
		if _, isKeyword := members["$id"].(string); isKeyword {
			delete(members, "$id") // it may now be there twice
		}
		if factor, isKeyword := members["multipleOf"].(float64); isKeyword && factor != math.Trunc(factor) {
			delete(members, "multipleOf") // the validator divides in binary, where 19.99 is no multiple of 0.01
		}
		return members
	}
	return value
}

// follow resolves NAME#/JSON/POINTER, where either part may be missing.
func (in *inliner) follow(reference, from string) (target any, document string) {
	document, pointer, _ := strings.Cut(reference, "#")
	if document == "" {
		document = from
	}
	target = in.documents[document]
	steps := strings.Split(pointer, "/")
	for _, step := range steps[1:] {
		members, _ := target.(map[string]any)
		target = members[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
	}
	in.failed = in.failed || target == nil || steps[0] != ""
	return target, document
}
