package registry

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/kgroups/kgroups/group"
)

// decodeProtobuf follows Protobuf's own JSON, with the schema's field names. A field that the schema lacks, or
// has with another type, shows under its number. Protobuf's parsers let such a field pass too.
func decodeProtobuf(file *protoType, body []byte) ([]byte, error) {
	path, body, err := new(sr.ConfluentHeader).DecodeIndex(body, deepest)
	if err != nil {
		return nil, undecodable("it does not say which of the schema's messages it is")
	}
	message := file
	for _, index := range path {
		if index < 0 || index >= len(message.messages) {
			return nil, undecodable("it names a message that the schema lacks")
		}
		message = message.messages[index]
	}
	d := protoDecoder{budgetFor(body)}
	value, err := d.message(message, body, 0)
	if err != nil {
		return nil, err
	}
	return toJSON(value)
}

type protoDecoder struct{ budget }

func (d *protoDecoder) message(t *protoType, data []byte, depth int) (any, error) {
	if depth > deepest {
		return nil, errTooDeep
	}
	fields, err := splitFields(data, &d.budget)
	if err != nil {
		return nil, err
	}
	if t.isMapEntry || t.isWrapper() {
		// Their fields are left out where they have the default value, and are needed all the same.
		for _, number := range []protowire.Number{1, 2} {
			if f := t.fields[number]; f != nil && fields[number] == nil {
				fields[number] = []wireValue{{wireType: f.wireType()}}
			}
		}
	}
	members := object{}
	for _, number := range slices.Sorted(maps.Keys(fields)) {
		known, unknown, err := d.sortOut(t.fields[number], fields[number])
		if err != nil {
			return nil, err
		}
		if len(known) > 0 {
			f := t.fields[number]
			value, err := d.field(t, f, known, depth)
			if err != nil {
				return nil, err
			}
			members = append(members, member{f.name, value})
		}
		if len(unknown) > 0 {
			members = append(members, member{strconv.Itoa(int(number)), unknown})
		}
	}
	return t.shortForm(members, descriptor(fields)), nil
}

func (t *protoType) isWrapper() bool {
	return strings.HasPrefix(t.name, "google.protobuf.") && len(t.fields) == 1 && t.fields[1] != nil &&
		t.fields[1].name == "value"
}

func (t *protoType) shortForm(members object, fields descriptor) any {
	switch {
	case t.name == "google.protobuf.Timestamp":
		return time.Unix(int64(fields.last(1).number), int64(int32(fields.last(2).number))).UTC()
	case t.isWrapper() && len(members) == 1:
		return members[0].value
	}
	return members
}

func (f *protoField) wireType() protowire.Type {
	if f.of != nil && f.of.symbols != nil {
		return protowire.VarintType
	}
	wireType, _ := wireTypeOf(f.typeName)
	return wireType
}

// sortOut parts the values that fit a field from the others, and unpacks those of a packed list. f may be nil.
func (d *protoDecoder) sortOut(f *protoField, values []wireValue) (known []wireValue, unknown []any, err error) {
	for _, v := range values {
		switch {
		case f != nil && v.wireType == f.wireType():
			known = append(known, v)
		case f != nil && f.repeated && v.wireType == protowire.BytesType:
			for rest := v.bytes; len(rest) > 0; {
				var item wireValue
				item, rest, err = consumeValue(0, f.wireType(), rest, &d.budget)
				if err != nil {
					return nil, nil, err
				}
				known = append(known, item)
			}
		default:
			unknown = append(unknown, v.untyped())
		}
	}
	return known, unknown, nil
}

func (d *protoDecoder) field(t *protoType, f *protoField, values []wireValue, depth int) (any, error) {
	if err := d.spend(1, len(f.name)); err != nil {
		return nil, err
	}
	if !f.repeated {
		last := values[len(values)-1]
		if f.of != nil && len(values) > 1 {
			// A message that comes in several parts is merged.
			last.bytes = nil
			for _, v := range values {
				last.bytes = append(last.bytes, v.bytes...)
			}
			if err := d.spend(0, len(last.bytes)); err != nil {
				return nil, err
			}
		}
		return d.value(t, f, last, depth)
	}
	items, entries := make([]any, len(values)), map[string]any{}
	for i, v := range values {
		var err error
		items[i], err = d.value(t, f, v, depth)
		if err != nil {
			return nil, err
		}
		if entry, _ := items[i].(object); f.of != nil && f.of.isMapEntry && len(entry) == 2 {
			entries[fmt.Sprint(entry[0].value)] = entry[1].value
		}
	}
	if len(entries) == len(items) {
		return entries, nil
	}
	return items, nil
}

func (d *protoDecoder) value(t *protoType, f *protoField, v wireValue, depth int) (any, error) {
	_, isScalar := wireTypeOf(f.typeName)
	switch {
	case f.typeName == "string" && t.checksUTF8 && !utf8.Valid(v.bytes):
		return nil, undecodable("its field %.100q is not UTF-8", f.name)
	case isScalar:
		return v.as(f.typeName), nil
	case f.of == nil:
		// A type that the schema only imports may also be an enum, whose packed list is no message.
		value, err := d.message(&protoType{}, v.bytes, depth+1)
		if errors.Is(err, group.ErrUndecodable) {
			return v.untyped(), nil
		}
		return value, err
	case f.of.symbols == nil:
		return d.message(f.of, v.bytes, depth+1)
	}
	if symbol, known := f.of.symbols[int32(v.number)]; known {
		return symbol, d.spend(0, len(symbol))
	}
	return int32(v.number), nil
}
