package cli

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/kgroups/kgroups"
	"github.com/kgroups/kgroups/clientconfig"
	"github.com/kgroups/kgroups/group"
	"github.com/kgroups/kgroups/internal/cli/args"
	"github.com/kgroups/kgroups/internal/cli/connect"
	"github.com/kgroups/kgroups/internal/each"
)

var flagSchemaRegistry = &args.Flag{Name: "schema-registry", Arity: args.OneValue, Value: "URL", Secret: true,
	Help: "Decode Avro, Protobuf and JSON Schema with this registry. " +
		"Default: schema.registry.url of the config file."}

func parseRegistry(line args.Line) ([]*url.URL, error) {
	if !line.Has(flagSchemaRegistry) {
		return nil, nil
	}
	urls, err := clientconfig.ParseRegistryURLs(line.Value(flagSchemaRegistry))
	if err != nil {
		return nil, args.Usage("%s: %v", flagSchemaRegistry, err)
	}
	return urls, nil
}

// registryWords repeats a typed registry for a printed command, without its login.
func registryWords(typed []*url.URL) []string {
	if len(typed) == 0 {
		return nil
	}
	return flagSchemaRegistry.With(strings.Join(each.Map(typed, func(u *url.URL) string {
		return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
	}), ","))
}

// openDecoder returns nil if no registry is given.
func openDecoder(cl *connect.Cluster, typed []*url.URL) kgroups.Decoder {
	decoder, err := cl.Decoder(typed)
	if err != nil {
		return failedDecoder{err}
	}
	return decoder
}

// failedDecoder stands in for a registry whose settings are wrong, which must not hide the records.
type failedDecoder struct{ err error }

func (d failedDecoder) Decode(_ context.Context, data []byte) kgroups.Decoded {
	id, _ := group.SchemaID(data)
	return kgroups.Decoded{SchemaID: id, Err: d.err}
}

// watchedDecoder keeps the first failure that is not the fault of a record.
type watchedDecoder struct {
	kgroups.Decoder
	failure atomic.Pointer[error]
}

func (d *watchedDecoder) Decode(ctx context.Context, data []byte) kgroups.Decoded {
	decoded := d.Decoder.Decode(ctx, data)
	if err := decoded.Err; err != nil && !errors.Is(err, group.ErrUndecodable) {
		d.failure.CompareAndSwap(nil, &err)
	}
	return decoded
}
