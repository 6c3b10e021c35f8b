package archive

import (
	"bufio"
	"errors"
	"io"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"daybook.dev/daybook/internal/fault"
)

// layer is the bytes at one depth of a file. It keeps its first error, since decoders reword or swallow those of
// their input, and a download that broke off must not be called a damaged file.
type layer struct {
	content io.Reader
	err     error
	// stopped returns the context's error, and is unset for the download, which reports that itself. A spilled zip or
	// signed file no longer reads its source.
	stopped func() error

	// The rest is unset for the file itself.
	outer *layer
	name  string
	kind  kind
	total *atomic.Int64
	limit int64
}

func (l *layer) Read(p []byte) (int, error) {
	if l.err != nil {
		return 0, l.err
	}
	n, err := l.content.Read(p)
	switch {
	case l.outer != nil && l.total.Add(int64(n)) > l.limit:
		n, err = 0, tooLarge(l.name, l.limit)
	case l.stopped != nil && l.stopped() != nil:
		n, err = 0, l.stopped()
	case l.outer == nil:
	case err == io.EOF: //nolint:errorlint // Only the plain EOF is a clean end.
		if failure := l.outer.drain(); failure != nil {
			err = failure
		}
	case err != nil:
		err = l.explain(err)
	}
	l.err = err
	return n, err
}

// drain reads to the end, where the checksums are.
func (l *layer) drain() error {
	_, err := io.Copy(io.Discard, l)
	return err
}

func (l *layer) failure() error {
	if l.err == io.EOF { //nolint:errorlint // Only the plain EOF is a clean end.
		return nil
	}
	return l.err
}

// explain turns a decoder's error into one for the user.
func (l *layer) explain(err error) error {
	switch {
	case l.outer.failure() != nil:
		return l.outer.failure()
	case fault.IsPermanent(err):
		return fault.Permanentf("%s: %w", l.name, err)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		// Not wrapped: readers take those two errors for the end of their input.
		return fault.Permanentf("%s: its %s data is cut short: have it sent again, and set spec.files.minAge if it was still uploading", l.name, l.kind)
	default:
		return fault.Permanentf("%s: it is damaged, cut short or not %s data (%s): have it sent again", l.name, l.kind, err.Error())
	}
}

func tooLarge(name string, limit int64) error {
	return fault.Permanentf("%s: with it the files unpack to more than the %d bytes of scratch space: raise spec.worker.scratchSize", name, limit)
}

// decode opens a layer that holds one stream.
func (u *Unwrapper) decode(outer kind, packed io.Reader) (io.ReadCloser, error) {
	const bufferBytes, shortest = 64 << 10, 4
	in := bufio.NewReaderSize(packed, bufferBytes)
	// Some decoders take input that is too short for any layer for an empty stream.
	if _, err := in.Peek(shortest); err != nil {
		return nil, err
	}
	switch outer {
	case gzipped:
		return gzip.NewReader(in)
	case zstandard:
		decoder, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err != nil {
			return nil, err
		}
		return zstdReader{decoder.IOReadCloser()}, nil
	default:
		m, err := u.Keys.open(in, u.Limit, nil)
		return io.NopCloser(m), err
	}
}

type zstdReader struct{ io.ReadCloser }

func (r zstdReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		err = fault.Permanentf("its Zstandard window is over the limit of %d MiB: have it compressed without --long and --ultra", maxWindow>>20)
	}
	return n, err
}
