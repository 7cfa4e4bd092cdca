package registry

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/kafkatest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func decoderFor(t testing.TB, handler http.Handler) *Decoder {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	d, err := New(server.Client(), server.URL)
	must(t, err)
	return d
}

func framed(id uint32, body string) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, id), body...)
}

func answerOf(t testing.TB, s sr.Schema) json.RawMessage {
	data, err := json.Marshal(s)
	must(t, err)
	return data
}

func parsed(t *testing.T, document []byte) (value any) {
	t.Helper()
	// Python writes a timestamp's fraction with three digits.
	decoder := json.NewDecoder(bytes.NewReader(bytes.ReplaceAll(document, []byte(".250Z"), []byte(".25Z"))))
	decoder.UseNumber()
	must(t, decoder.Decode(&value))
	return value
}

func TestWhatConfluentsSerializersWrote(t *testing.T) {
	for _, protobufAs := range []string{"descriptor", "text"} {
		r := kafkatest.NewRegistry(t)
		for path, answer := range r.Answers {
			var s sr.Schema
			must(t, json.Unmarshal(answer, &s))
			if s.Type == sr.TypeProtobuf && protobufAs == "text" {
				file := "testdata/order.proto"
				if strings.Contains(path, "money") {
					file = "testdata/money.proto"
				}
				text, err := os.ReadFile(file)
				must(t, err)
				s.Schema = string(text)
				r.Answers[path] = answerOf(t, s)
			}
		}
		d := decoderFor(t, r)
		for name, record := range r.Records {
			have := d.Decode(t.Context(), record.Data)
			if have.Err != nil || !strings.HasPrefix(string(have.Format), name[:4]) {
				t.Fatalf("%s, from %s: %s, %v", name, protobufAs, have.Format, have.Err)
			}
			if diff := cmp.Diff(parsed(t, record.JSON), parsed(t, have.JSON)); diff != "" {
				t.Errorf("%s, from %s: %s", name, protobufAs, diff)
			}
			cut := d.Decode(t.Context(), record.Data[:len(record.Data)-1])
			if !errors.Is(cut.Err, group.ErrUndecodable) {
				t.Errorf("%s without its last byte: %s, %v", name, cut.JSON, cut.Err)
			}
		}
		if r.MostAsked() != 1 {
			t.Errorf("a schema was fetched %d times", r.MostAsked())
		}
	}
}

// doubling returns a schema whose every level holds the one below twice.
func doubling(first string, level func(i int, below string) string) string {
	for i := range 60 {
		first = level(i, first)
	}
	return first
}

func TestOddSchemasAndRecords(t *testing.T) {
	avro := func(text string) sr.Schema { return sr.Schema{Schema: text} }
	protobuf := func(text string) sr.Schema { return sr.Schema{Schema: text, Type: sr.TypeProtobuf} }
	jsonSchema := func(text string) sr.Schema { return sr.Schema{Schema: text, Type: sr.TypeJSON} }
	list := avro(`{"type":"record","name":"L","fields":[{"name":"z","type":"int"},{"name":"a","type":["null","L"]}]}`)
	tree := protobuf(`syntax = "proto3"; message T { T t = 1; string s = 2; other.Type o = 3; }`)
	var deepTree []byte
	for range 2000 {
		deepTree = protowire.AppendBytes([]byte{0x0a}, deepTree)
	}
	emptyRecords := doubling(`{"type":"record","name":"r0","fields":[]}`, func(i int, below string) string {
		return fmt.Sprintf(`{"type":"record","name":"r%d","fields":[{"name":"a","type":%s},{"name":"b","type":"r%d"}]}`,
			i+1, below, i)
	})
	manyRefs := doubling(`"d0":{}`, func(i int, below string) string {
		return fmt.Sprintf(`%s,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[3]d"}]}`, below, i+1, i)
	})
	age := []sr.SchemaReference{{Name: "age.json", Subject: "age", Version: 1}}
	for name, c := range map[string]struct {
		schema     sr.Schema
		body, json string
		err        error
	}{
		"fields in order":   {list, "\x02\x02\x04\x00", `{"z":1,"a":{"z":2,"a":null}}`, nil},
		"bytes left over":   {list, "\x02\x00x", `{"z":1,"a":null}`, group.ErrUndecodable},
		"bare bytes":        {avro(`"bytes"`), "abc", `"YWJj"`, nil},
		"a deep list":       {list, strings.Repeat("\x00\x02", 200) + "\x00\x00", "", ErrLimit},
		"a very deep list":  {list, strings.Repeat("\x00\x02", 1<<20), "", ErrLimit},
		"a huge record":     {avro(`"string"`), strings.Repeat("a", 5<<20), "", ErrLimit},
		"a huge schema":     {avro(`"int"` + strings.Repeat(" ", 2<<20)), "\x00", "", ErrLimit},
		"doubling records":  {avro(emptyRecords), "", "", ErrLimit},
		"an unknown field":  {tree, "\x00\x20\x07\x1a\x02\x08\x01", `{"o":{"1":[1]},"4":[7]}`, nil},
		"a merged message":  {tree, "\x00\x0a\x03\x12\x01a\x0a\x02\x0a\x00", `{"t":{"t":{},"s":"a"}}`, nil},
		"a bad string":      {tree, "\x00\x12\x01\xff", "", group.ErrUndecodable},
		"a missing message": {tree, "\x02\x08", "", group.ErrUndecodable},
		"a deep tree":       {tree, "\x00" + string(deepTree), "", ErrLimit},
		"a wrong type":      {jsonSchema(`{"type":"integer"}`), `"7"`, `"7"`, group.ErrUndecodable},
		"an endless $ref":   {jsonSchema(`{"$ref":"#"}`), `{ }`, `{}`, nil},
		"an endless $REF":   {jsonSchema(`{"$REF":"#"}`), `{ }`, `{}`, nil},
		"doubling $refs":    {jsonSchema(`{"$ref":"#/$defs/d60","$defs":{` + manyRefs + `}}`), `1`, `1`, nil},
		"a deep document":   {jsonSchema(`{}`), strings.Repeat("[", 200) + strings.Repeat("]", 200), "", ErrLimit},
		"a price":           {jsonSchema(`{"type":"number","multipleOf":0.01}`), `19.99`, `19.99`, nil},
		"a list of an unknown enum": {protobuf(`syntax = "proto3"; message T { repeated other.Day d = 1; }`),
			"\x00\x0a\x02\x01\x02", `{"d":["\u0001\u0002"]}`, nil},
		"a decimal": {avro(`{"type":"fixed","name":"F","size":1,"logicalType":"decimal","precision":2,"scale":2}`),
			"\xff", "-0.01", nil},
		"an endless decimal": {avro(`{"type":"bytes","logicalType":"decimal","precision":60000,"scale":60000}`),
			"\x02\x01", `"AQ=="`, nil},
		"arrays of nulls": {avro(`{"type":"array","items":{"type":"array","items":"null"}}`),
			"\x80\x80\x08" + strings.Repeat("\x80\x40\x00", 1<<16) + "\x00", "", ErrLimit},
		"a wrong type by reference": {
			sr.Schema{Schema: `{"items":{"$ref":"age.json"}}`, Type: sr.TypeJSON, References: age},
			`[1,"2"]`, `[1,"2"]`, group.ErrUndecodable},
	} {
		r := kafkatest.NewRegistry(t)
		r.Answers["/schemas/ids/100"] = answerOf(t, c.schema)
		// It refers to itself.
		r.Answers["/subjects/age/versions/1"] = answerOf(t,
			sr.Schema{Schema: `{"type":"integer"}`, Type: sr.TypeJSON, References: age})
		have := decoderFor(t, r).Decode(t.Context(), framed(100, c.body))
		if string(have.JSON) != c.json || !errors.Is(have.Err, c.err) {
			t.Errorf("%s: want %s, %v; have %.100s, %v", name, c.json, c.err, have.JSON, have.Err)
		}
	}
}

func TestOnlyAMissingSchemaIsTheRecordsFault(t *testing.T) {
	const secret = "hunter2"
	var elsewhere atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { elsewhere.Add(1) }))
	defer other.Close()
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, secret, code) }
	}
	for want, handler := range map[string]http.Handler{
		"has no such schema": kafkatest.NewRegistry(t),
		"401 Unauthorized":   status(http.StatusUnauthorized),
		"404 Not Found":      status(http.StatusNotFound),
		"is no schema":       status(http.StatusOK),
		"another address":    http.RedirectHandler(other.URL+"/"+secret, http.StatusTemporaryRedirect),
		"again and again":    http.RedirectHandler("/", http.StatusTemporaryRedirect),
		"in time":            http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }),
	} {
		ctx := kafkatest.Context(t)
		if want == "in time" {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, 100*time.Millisecond)
			defer cancel()
		}
		have := decoderFor(t, handler).Decode(ctx, framed(99, ""))
		message := fmt.Sprint(have.Err)
		if have.SchemaID != 99 || !strings.Contains(message, want) || strings.Contains(message, secret) ||
			errors.Is(have.Err, group.ErrUndecodable) != (want == "has no such schema") {
			t.Errorf("want %q, have %+v", want, have)
		}
	}
	if elsewhere.Load() > 0 {
		t.Error("a redirect to another address was followed")
	}
}

func TestRequestsAreLimited(t *testing.T) {
	for code, want := range map[int]int32{http.StatusUnauthorized: 1, http.StatusForbidden: mostRequests} {
		var requests atomic.Int32
		d := decoderFor(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.WriteHeader(code)
		}))
		for id := range uint32(2 * mostRequests) {
			d.Decode(t.Context(), framed(id+1, ""))
		}
		if requests.Load() != want {
			t.Errorf("status %d: want %d requests, have %d", code, want, requests.Load())
		}
	}
}

func FuzzDecode(f *testing.F) {
	r := kafkatest.NewRegistry(f)
	for _, record := range r.Records {
		id, _ := group.SchemaID(record.Data)
		var s sr.Schema
		must(f, json.Unmarshal(r.Answers[fmt.Sprint("/schemas/ids/", id)], &s))
		f.Add(s.Schema, record.Data[group.SchemaIDSize:])
	}
	text, err := os.ReadFile("testdata/order.proto")
	must(f, err)
	f.Add(string(text), r.Records["protobuf"].Data[group.SchemaIDSize:])
	f.Fuzz(func(t *testing.T, text string, body []byte) {
		sources := []source{{Schema: sr.Schema{Schema: text}}}
		asAvro, _ := compileAvro(sources)
		asProtobuf, _ := compileProtobuf(sources)
		for _, decode := range []decodeFunc{asAvro, asProtobuf, compileJSONSchema(sources)} {
			if decode == nil {
				continue
			}
			if document, _ := decode(slices.Clone(body)); document != nil && !json.Valid(document) {
				t.Errorf("no JSON: %s", document)
			}
		}
	})
}

func TestProtobufTextWithAllThatDecodingIgnores(t *testing.T) {
	const text = `syntax = 'proto2'; package a.b; // message Not {
option (a).b = { b: [1, { c: "}" '{;' }], [x.y]: -1 };
service S { rpc R (stream A) returns (B) { option a = 1; } }
extend A { optional int32 b = 9; }
/* message Not { */ message A {
  reserved 5 to 6, 8; extensions 9 to max [a = 1]; option (x) = 3;
  optional group G = 7 { optional int32 g = 1; }
  required .a.b.A.E e = 0x1 [default = LOW, (b) = { c: ']' }];
  repeated MEntry message = 2;
  message MEntry { option map_entry = true; optional int32 key = 1; optional E value = 2; }
  enum E { option allow_alias = true; NONE = 0; LOW = -1; SMALL = -1; };
}`
	decode, err := compileProtobuf([]source{{Schema: sr.Schema{Schema: text}}})
	must(t, err)
	have, err := decode([]byte("\x00\x08\xff\xff\xff\xff\x0f\x12\x02\x08\x05\x18\x01"))
	if want := `{"e":"LOW","message":{"5":"NONE"},"3":[1]}`; string(have) != want {
		t.Errorf("want %s, have %s, %v", want, have, err)
	}
	for end := strings.Index(text, "message A") + 1; end < len(text); end++ {
		if _, err := (protoTypes{}).addText(text[:end]); err == nil {
			t.Errorf("a text that is cut after %d bytes was taken", end)
		}
	}
	if _, err := (protoTypes{}).addText(strings.Repeat("oneof a {", 1<<20)); !errors.Is(err, ErrLimit) {
		t.Errorf("a deep text gives %v", err)
	}
}
