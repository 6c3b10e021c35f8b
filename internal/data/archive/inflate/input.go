package inflate

import (
	"encoding/binary"
	"io"
)

const (
	inputBytes = 64 << 10
	// aheadBytes is more than a block's header takes. So many can be taken after fill without a check for the end.
	aheadBytes = 1 << 10
)

// input is the packed data. Past its end it gives bits that mean nothing, and isOverrun tells when any were taken.
type input struct {
	source io.Reader
	buffer [inputBytes]byte
	// end is how many bytes the buffer holds, and bit how many of its bits have been taken.
	end, bit int
	// err is what ended the source.
	err error
}

// fill reads until aheadBytes are left, or the source ends.
func (in *input) fill() {
	if in.err != nil || in.end-in.bit/8 >= aheadBytes {
		return
	}
	in.end, in.bit = copy(in.buffer[:], in.buffer[in.bit/8:in.end]), in.bit%8
	for n := 0; in.err == nil && in.end < aheadBytes; in.end += n {
		n, in.err = in.source.Read(in.buffer[in.end : inputBytes-aheadBytes])
	}
	if in.err != nil {
		clear(in.buffer[in.end:][:aheadBytes])
	}
}

// safeEnd returns the byte before which a symbol may start, so that it ends within the data unless that is cut short.
func (in *input) safeEnd() int {
	if in.err != nil {
		return in.end + 1
	}
	return in.end - 32
}

func (in *input) isOverrun() bool { return in.bit > 8*in.end }

// shortage is the error for needing more than there is.
func (in *input) shortage() error {
	if in.err == io.EOF { //nolint:errorlint // Only the plain EOF is a clean end.
		return io.ErrUnexpectedEOF
	}
	return in.err
}

// peek returns the next 57 bits or more, from the lowest.
func (in *input) peek() uint64 {
	return binary.LittleEndian.Uint64(in.buffer[in.bit/8:]) >> (in.bit % 8)
}

func (in *input) take(bits int) int {
	value := in.peek() & (1<<bits - 1)
	in.bit += bits
	return int(value)
}

func (in *input) align() { in.bit = (in.bit + 7) &^ 7 }

// Read takes whole bytes, after align.
func (in *input) Read(p []byte) (int, error) {
	if in.fill(); in.bit/8 >= in.end {
		return 0, in.err
	}
	n := copy(p, in.buffer[in.bit/8:in.end])
	in.bit += 8 * n
	return n, nil
}

// ReadByte keeps package gzip from reading past a header.
func (in *input) ReadByte() (byte, error) {
	var b [1]byte
	_, err := in.Read(b[:])
	return b[0], err
}
