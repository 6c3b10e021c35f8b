package sftp

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"

	"github.com/pkg/sftp"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/fault"
)

const (
	// packetSize is the largest request that every server accepts.
	packetSize = 32 << 10
	// window is how many bytes SSH lets a server send before it must wait.
	window = 2 << 20
)

// Download implements connector.Source. A small file costs three round trips: open, read, and a probe for a change or
// for more bytes. The close is not waited for.
func (s *Store) Download(ctx context.Context, file connector.Entry, w io.Writer) error {
	got, err := s.read(ctx, file, w)
	if err != nil || got.size == file.Size && got.stated == file.Size {
		return err
	}
	return s.confirm(ctx, file, got)
}

// reading is what came of a file.
type reading struct {
	size int64
	sum  uint32
	// stated is the size of the open file if isDescribed, and otherwise the listed one.
	stated      int64
	isDescribed bool
}

// read copies a file to its end, whatever size was listed.
func (s *Store) read(ctx context.Context, file connector.Entry, w io.Writer) (reading, error) {
	var f *sftp.File
	held, err := s.open(ctx, func(session *session) (err error) {
		f, err = session.client.Open(file.Path)
		return err
	}, func(err error) error { return describeOpen(file, err) })
	if err != nil {
		return reading{}, err
	}
	defer held.closeLater(f)

	if file.IsLink && file.ModTime.IsZero() {
		return reading{}, fault.Permanentf("reading %s: it is a link, and the server will not describe its target", file.Path)
	}
	d := &download{session: held.session, remote: f, listed: file, w: w, got: reading{stated: file.Size}}
	err = d.run(ctx)
	return d.got, err
}

func describeOpen(file connector.Entry, err error) error {
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return describe("reading", file.Path, err)
	case file.IsLink:
		return describe("following the link", file.Path, err)
	default:
		return connector.Vanished(file.Path)
	}
}

// download is an open file that is being copied to w.
type download struct {
	*session
	remote *sftp.File
	listed connector.Entry
	w      io.Writer
	got    reading
	// ended says that the server has reported the end of the file.
	ended bool
}

func (d *download) run(ctx context.Context) error {
	for end := d.listed.Size; ; end = math.MaxInt64 {
		if err := d.copyUpTo(ctx, end); err != nil {
			return err
		}
		switch more, err := d.probe(ctx); {
		case err != nil, len(more) == 0:
			return err
		case d.ended:
			return connector.Changed(d.listed.Path)
		default: // Some servers cannot go back to send it again.
			if err := d.save(more); err != nil {
				return err
			}
		}
	}
}

// copyUpTo stops at an offset or at the file's end. It uses ReadAt, since the library's WriteTo leaves a gap when
// a server sends less than was asked.
func (d *download) copyUpTo(ctx context.Context, end int64) error {
	if end-d.got.size > window {
		d.large.Add(1)
		defer d.large.Add(-1)
	}
	buffer := make([]byte, min(max(end-d.got.size, 0), int64(d.atOnce(window/packetSize))*packetSize))
	for d.got.size < end && !d.ended {
		part, n := buffer[:min(int64(len(buffer)), end-d.got.size, shareOfWindow(d.large.Load()))], 0
		err := d.call(ctx, func() (err error) {
			n, err = d.remote.ReadAt(part, d.got.size)
			return err
		})
		switch {
		case isEnd(err) && len(part) <= packetSize:
			d.ended = true
		case isEnd(err):
			// A read of several packets mistakes a short packet for the end of the file. A read of one packet retries.
			buffer = buffer[:packetSize]
		case err != nil:
			return describe("reading", d.listed.Path, err)
		}
		if err := d.save(part[:n]); err != nil {
			return err
		}
	}
	return nil
}

// shareOfWindow returns how much each of some large downloads asks for at once. They have one window between them, so
// more would not come sooner, and would leave the processor's cache before it is parsed. Half of them may be saving.
func shareOfWindow(downloads int64) int64 {
	const leastPackets = 8
	return max(leastPackets, 2*window/packetSize/max(1, downloads)) * packetSize
}

func (d *download) save(part []byte) error {
	if _, err := d.w.Write(part); err != nil {
		return fmt.Errorf("saving %s: %w", d.listed.Path, err)
	}
	d.got.size, d.got.sum = d.got.size+int64(len(part)), crc32.Update(d.got.sum, crc32.IEEETable, part)
	return nil
}

// probe stats the open file and returns the byte past those copied, if there is one, in one round trip.
func (d *download) probe(ctx context.Context) (more []byte, _ error) {
	var info fs.FileInfo
	err := d.call(ctx, func() error {
		var described fs.FileInfo
		stat := make(chan error, 1)
		ask := func() (err error) {
			described, err = d.remote.Stat()
			return err
		}
		if d.pipelines {
			go func() { stat <- ask() }()
		} else {
			stat <- ask()
		}
		next := make([]byte, 1)
		n, readErr := d.remote.ReadAt(next, d.got.size)
		more = next[:n]
		switch err := <-stat; {
		case err == nil && isKnown(described.ModTime()):
			info = described
		case err != nil && !isRefusal(err):
			return err
		}
		// Some servers refuse a read at the end of a file, and then the size from stat has to be trusted.
		if isEnd(readErr) || isRefusal(readErr) && (d.ended || info != nil && info.Size() == d.got.size) {
			return nil
		}
		return readErr
	})
	if info != nil {
		if isKnown(d.listed.ModTime) && !info.ModTime().Equal(d.listed.ModTime) {
			return nil, connector.Changed(d.listed.Path)
		}
		d.got.stated, d.got.isDescribed = info.Size(), true
	}
	return more, describe("reading", d.listed.Path, err)
}

// isEnd distinguishes the end of the file from the end of the connection, whose EOF is wrapped.
func isEnd(err error) bool { return errors.Is(err, io.EOF) && errors.Unwrap(err) == nil }
