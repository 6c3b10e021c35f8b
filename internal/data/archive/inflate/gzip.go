package inflate

import (
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/gzip"
)

// gzipReader unpacks the members of a gzip file, one after another.
type gzipReader struct {
	content *reader
	// header only reads each member's header.
	header    gzip.Reader
	sum, size uint32
	err       error
}

// NewGzipReader unpacks a gzip file. It ends with io.EOF only once each member's checksum and size have matched.
func NewGzipReader(packed io.Reader) (io.Reader, error) {
	z := &gzipReader{content: newReader(packed)}
	return z, z.header.Reset(&z.content.in)
}

func (z *gzipReader) Read(p []byte) (n int, _ error) {
	for z.err == nil && n == 0 && len(p) > 0 {
		n, z.err = z.content.Read(p)
		z.sum, z.size = crc32.Update(z.sum, crc32.IEEETable, p[:n]), z.size+uint32(n)
		if z.err == io.EOF { //nolint:errorlint // Only the plain EOF is a clean end.
			z.err = z.endMember()
		}
	}
	return n, z.err
}

// endMember returns io.EOF if no other follows.
func (z *gzipReader) endMember() error {
	var trailer [8]byte
	in := &z.content.in
	if _, err := io.ReadFull(in, trailer[:]); err != nil {
		return in.shortage()
	}
	if binary.LittleEndian.Uint32(trailer[:]) != z.sum || binary.LittleEndian.Uint32(trailer[4:]) != z.size {
		return gzip.ErrChecksum
	}
	z.sum, z.size = 0, 0
	z.content.restart()
	if in.fill(); in.bit/8 == in.end {
		return in.err
	}
	if err := z.header.Reset(in); err != io.EOF { //nolint:errorlint // Only the plain EOF is a clean end.
		return err
	}
	return io.ErrUnexpectedEOF
}
