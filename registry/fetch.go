package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
)

const (
	largestSchema = 1 << 20
	// Binary data that only looks framed names any number of ids, so one Decoder's requests are limited.
	mostRequests, mostSchemaBytes = 500, 16 << 20
	requestTimeout                = 5 * time.Second
)

// source is a schema's text, and the name by which another refers to it.
type source struct {
	sr.Schema
	name string
}

type subjectVersion struct {
	subject string
	version int
}

type answer struct {
	schema sr.Schema
	err    error
}

// fetcher asks a registry for schemas.
type fetcher struct {
	client          *sr.Client
	references      map[subjectVersion]answer
	requests, bytes int
	// broken is a failure that every further request would meet too.
	broken error
}

var errRedirect = errors.New("it redirects to another address, which is not followed")

func newFetcher(client *http.Client, urls []string) (*fetcher, error) {
	limited := *cmp.Or(client, &http.Client{})
	limited.Transport = limitedTransport{cmp.Or[http.RoundTripper](limited.Transport, &http.Transport{})}
	limited.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		const mostRedirects = 5
		if next.URL.Scheme != via[0].URL.Scheme || next.URL.Host != via[0].URL.Host {
			return errRedirect
		}
		if len(via) > mostRedirects {
			return errors.New("it redirects again and again")
		}
		return nil
	}
	registry, err := sr.NewClient(sr.URLs(urls...), sr.HTTPClient(&limited), sr.UserAgent("kgroups"))
	if err != nil {
		return nil, err
	}
	return &fetcher{client: registry, references: map[subjectVersion]answer{}}, nil
}

// limitedTransport limits the size of an answer, and the time that one address may take.
type limitedTransport struct{ http.RoundTripper }

func (t limitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	// A silent registry must leave time for its next address, and for reading records.
	timeout := requestTimeout
	if deadline, ok := request.Context().Deadline(); ok {
		timeout = min(timeout, time.Until(deadline)/3)
	}
	ctx, cancel := context.WithTimeout(request.Context(), timeout)
	context.AfterFunc(request.Context(), cancel)
	response, err := t.RoundTripper.RoundTrip(request.WithContext(ctx))
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, largestSchema)
	}
	return response, err
}

// withReferences returns a schema last, after all that it refers to, each after its own references.
func (f *fetcher) withReferences(ctx context.Context, id int32) ([]source, error) {
	root := f.ask(ctx, func(ctx context.Context) (sr.Schema, error) { return f.client.SchemaByID(ctx, int(id)) })
	if errors.Is(root.err, errNoSchema) {
		return nil, undecodable("%v", root.err)
	} else if root.err != nil {
		return nil, root.err
	}
	var sources []source
	seen := map[sr.SchemaReference]bool{}
	var visit func(source) error
	visit = func(s source) error {
		for _, reference := range s.References {
			if seen[reference] {
				continue
			}
			seen[reference] = true
			found := f.reference(ctx, subjectVersion{reference.Subject, reference.Version})
			if found.err != nil {
				return fmt.Errorf("the schema refers to version %d of subject %.100q: %w", reference.Version,
					reference.Subject, found.err)
			}
			if len(seen) > deepest {
				return fmt.Errorf("%w: its schema has more than %d references", ErrLimit, deepest)
			}
			if err := visit(source{found.schema, reference.Name}); err != nil {
				return err
			}
		}
		sources = append(sources, s)
		return nil
	}
	err := visit(source{Schema: root.schema})
	return sources, err
}

func (f *fetcher) reference(ctx context.Context, key subjectVersion) answer {
	if _, known := f.references[key]; !known {
		f.references[key] = f.ask(ctx, func(ctx context.Context) (sr.Schema, error) {
			found, err := f.client.SchemaByVersion(ctx, key.subject, key.version)
			return found.Schema, err
		})
	}
	return f.references[key]
}

var errNoSchema = errors.New("the registry has no such schema")

// ask makes one request. Its errors never repeat the registry's own words or the URL, which may hold the login.
func (f *fetcher) ask(ctx context.Context, request func(context.Context) (sr.Schema, error)) answer {
	if f.broken == nil && (f.requests >= mostRequests || f.bytes >= mostSchemaBytes) {
		f.broken = fmt.Errorf("%w: %d schemas or %d MiB of them were asked for already", ErrLimit, mostRequests,
			mostSchemaBytes>>20)
	}
	if f.broken != nil {
		return answer{err: f.broken}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	found, err := request(ctx)
	f.requests++
	f.bytes += len(found.Schema)

	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	refusal, refused := errors.AsType[*sr.ResponseError](err)
	failure, failed := errors.AsType[*url.Error](err)
	switch {
	case err == nil && found.Schema != "":
		return answer{schema: found}
	case tooLarge:
		return answer{err: fmt.Errorf("%w: its schema has more than %d MiB", ErrLimit, largestSchema>>20)}
	case refused && refusal.ErrorCode == sr.ErrSchemaNotFound.Code:
		return answer{err: errNoSchema}
	case refused && refusal.StatusCode == http.StatusUnauthorized:
		f.broken = errors.New("the registry answered 401 Unauthorized; check its login")
	case refused:
		return answer{err: fmt.Errorf("the registry answered %d %s", refusal.StatusCode,
			http.StatusText(refusal.StatusCode))}
	case errors.Is(err, context.DeadlineExceeded):
		f.broken = errors.New("the registry did not answer in time")
	case failed:
		f.broken = fmt.Errorf("cannot ask the registry: %w", failure.Err)
	default:
		return answer{err: errors.New("the registry's answer is no schema; check its URL")}
	}
	return answer{err: f.broken}
}
