package logs

import (
	"context"
	"errors"
	"fmt"
	"io"
)

const (
	// largestExpansion limits the decompressed size of a batch, and so the time that it can take.
	largestExpansion = 1 << 30
	// largestPiece bounds what must be in memory at once: a record, a snappy block, zstd's window.
	largestPiece = 32 << 20
	streamStep   = 64 << 10
)

// ErrTooLarge is a batch that expands past the reader's limits.
var ErrTooLarge = errors.New("it expands past the limit")

var (
	errLargeBatch = fmt.Errorf("%w of %d MiB for a batch", ErrTooLarge, largestExpansion>>20)
	errLargePiece = fmt.Errorf("%w of %d MiB in one piece", ErrTooLarge, largestPiece>>20)
)

// stream gives the bytes of a batch's records, and decompresses them only as they are asked for.
type stream struct {
	codecs
	ctx context.Context
	// ready holds the bytes that were read and not yet consumed. source has the rest, and is nil if there is none.
	ready    []byte
	source   io.Reader
	buffer   []byte
	expanded int64
}

func (s *stream) open(ctx context.Context, codec uint16, data []byte) (err error) {
	s.ctx, s.ready, s.source, s.expanded = ctx, data, nil, 0
	if codec != 0 {
		s.ready = nil
		s.source, err = s.decompress(codec, data)
	}
	return decompressionError(err)
}

// decompressionError keeps only the text of a codec's error. A wrapped io.ErrUnexpectedEOF would be mistaken for a
// network fault, and retried.
func decompressionError(err error) error {
	if err == nil || errors.Is(err, ErrTooLarge) {
		return err
	}
	return errors.New("it does not decompress: " + err.Error())
}

// peek returns at least n bytes, or all that are left.
func (s *stream) peek(n int) ([]byte, error) {
	if len(s.ready) >= n || s.source == nil {
		return s.ready, nil
	}
	if n > largestPiece {
		return nil, errLargePiece
	}
	if len(s.buffer) < n {
		s.buffer = make([]byte, min(max(n, streamStep, 2*len(s.buffer)), largestPiece))
	}
	s.ready = s.buffer[:copy(s.buffer, s.ready)]
	for len(s.ready) < n && s.source != nil {
		if err := s.ctx.Err(); err != nil {
			return nil, err
		}
		have := len(s.ready)
		got, err := s.source.Read(s.buffer[have:min(have+streamStep, len(s.buffer))])
		s.ready, s.expanded = s.buffer[:have+got], s.expanded+int64(got)
		switch {
		case s.expanded > largestExpansion:
			return nil, errLargeBatch
		case errors.Is(err, io.EOF):
			s.source = nil
		case err != nil:
			return nil, decompressionError(err)
		}
	}
	return s.ready, nil
}

// next takes n bytes, which stay valid until the next peek.
func (s *stream) next(n int) ([]byte, error) {
	data, err := s.peek(n)
	if err != nil {
		return nil, err
	}
	if len(data) < n {
		return nil, errMalformed
	}
	s.ready = data[n:]
	return data[:n:n], nil
}

func (s *stream) skip(n int) error {
	for n > len(s.ready) {
		n, s.ready = n-len(s.ready), nil
		if more, err := s.peek(1); err != nil {
			return err
		} else if len(more) == 0 {
			return errMalformed
		}
	}
	s.ready = s.ready[n:]
	return nil
}
