// Package inflate unpacks Deflate (RFC 1951) and gzip. The libraries take their input a byte at a time, which made
// unpacking cost more than all the rest of a refresh. BenchmarkInflate compares the two.
package inflate

import (
	"encoding/binary"
	"errors"
	"io"
)

const (
	// historyBytes is how far back a match may reach, and longestMatch how much it may copy.
	historyBytes, longestMatch = 32 << 10, 258
	windowBytes                = 128 << 10
	// Words are copied whole, so that a match may write this far past its end.
	slackBytes = 16
	// A step of decode starts below windowLimit, and so ends within the window.
	windowLimit = windowBytes - 2*longestMatch
)

var errCorrupt = errors.New("its Deflate stream is corrupt")

type reader struct {
	in input
	// window holds what has been unpacked up to end, and has been handed out up to given.
	window     [windowBytes + slackBytes]byte
	given, end int

	codes
	// stored is how many bytes a stored block has left, and inCoded says that a block of codes is open.
	stored          int
	inCoded, isLast bool
	err             error
}

// NewReader unpacks a Deflate stream. It may read past the stream's end. It is a zip.Decompressor.
func NewReader(packed io.Reader) io.ReadCloser { return io.NopCloser(newReader(packed)) }

func newReader(packed io.Reader) *reader {
	r := new(reader)
	r.in.source = packed
	return r
}

// restart prepares for another stream in the same input.
func (r *reader) restart() { r.given, r.end, r.isLast, r.err = 0, 0, false, nil }

func (r *reader) Read(p []byte) (int, error) {
	for r.given == r.end {
		if r.err != nil {
			return 0, r.err
		}
		if r.end >= windowLimit {
			r.end = copy(r.window[:], r.window[r.end-historyBytes:r.end])
			r.given = r.end
		}
		r.in.fill()
		if r.err = r.step(); r.in.isOverrun() {
			r.end, r.err = r.given, r.in.shortage()
		}
	}
	n := copy(p, r.window[r.given:r.end])
	r.given += n
	return n, nil
}

func (r *reader) step() error {
	switch {
	case r.inCoded:
		return r.decode()
	case r.stored > 0:
		n, err := r.in.Read(r.window[r.end:min(r.end+r.stored, windowLimit)])
		if r.end, r.stored = r.end+n, r.stored-n; err != nil {
			return r.in.shortage()
		}
		return nil
	case r.isLast:
		r.in.align()
		return io.EOF
	default:
		return r.openBlock()
	}
}

func (r *reader) openBlock() error {
	const stored, fixed, dynamic = 0, 1, 2
	r.isLast = r.in.take(1) == 1
	switch r.in.take(2) {
	case stored:
		r.in.align()
		if r.stored = r.in.take(16); r.stored^r.in.take(16) == 0xffff {
			return nil
		}
	case fixed:
		r.useFixed()
		r.inCoded = true
		return nil
	case dynamic:
		if r.inCoded = r.readCodes(&r.in); r.inCoded {
			return nil
		}
	}
	return errCorrupt
}

// decode unpacks a block's symbols until it ends, or the input or the window does.
func (r *reader) decode() error {
	for limit := r.in.safeEnd(); r.inCoded && r.in.bit/8 < limit && r.end < windowLimit; {
		r.decodeUsual(limit)
		if err := r.decodeOne(); err != nil {
			return err
		}
	}
	return nil
}

// decodeOne unpacks any one symbol.
func (r *reader) decodeOne() error {
	e, length := r.literals.read(&r.in)
	switch {
	case e&isLiteral != 0:
		r.window[r.end] = byte(length)
		r.end++
	case e&isMatch != 0:
		e, distance := r.distances.read(&r.in)
		if e&isMatch == 0 || distance > r.end {
			return errCorrupt
		}
		// Each round doubles what there is of a pattern that repeats.
		for from, end := r.end-distance, r.end+length; r.end < end; {
			r.end += copy(r.window[r.end:end], r.window[from:r.end])
		}
	case e&isEnd != 0:
		r.inCoded = false
	default:
		return errCorrupt
	}
	return nil
}

// decodeUsual is a fast path for literals, and for matches that reach back a word or more, whose codes are in the
// tables. It stops before any other symbol, and leaves room for one. The masks only spare the checks of bounds.
func (r *reader) decodeUsual(limit int) {
	const inMask, windowMask = inputBytes - 1, windowBytes - 1
	// word holds count bits of the input, which end before the byte at.
	at, end := r.in.bit/8+7, r.end
	word, count := r.in.peek(), uint32(56-r.in.bit%8)
	for at < limit && end < windowLimit-longestMatch {
		word |= binary.LittleEndian.Uint64(r.in.buffer[at&inMask:][:8]) << (count & 63)
		at, count = at+int(63-count)>>3, count|56
		e := r.literals.table[word&tableMask]
		if e&isLiteral != 0 {
			r.window[end&windowMask] = byte(e.base())
			end, word, count = end+1, word>>(e&63), count-e.bits()
			if e = r.literals.table[word&tableMask]; e&isLiteral != 0 {
				r.window[end&windowMask] = byte(e.base())
				end, word, count = end+1, word>>(e&63), count-e.bits()
				continue
			}
		}
		rest := word >> (e & 63)
		d := r.distances.table[rest&tableMask]
		distance := d.value(rest)
		if e&d&isMatch == 0 || distance < 8 || distance > end {
			break
		}
		to, from := end, end-distance
		end, word, count = end+e.value(word), rest>>(d&63), count-e.bits()-d.bits()
		for {
			source, target := (*[16]byte)(r.window[from&windowMask:]), (*[16]byte)(r.window[to&windowMask:])
			binary.LittleEndian.PutUint64(target[:], binary.LittleEndian.Uint64(source[:]))
			binary.LittleEndian.PutUint64(target[8:], binary.LittleEndian.Uint64(source[8:]))
			if to, from = to+16, from+16; to >= end {
				break
			}
		}
	}
	r.in.bit, r.end = 8*at-int(count), end
}
