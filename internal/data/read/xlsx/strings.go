package xlsx

import (
	"bytes"
	"encoding/binary"
	"io"
	"sort"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// spillFile is an empty scratch file, for the shared strings that are not kept in memory.
type spillFile interface {
	io.Writer
	io.ReaderAt
}

const (
	residentBytes = 16 << 20
	pageBytes     = 2 << 10
)

// sharedStrings is the table that text cells point into. Writers add strings as they meet them, so those that
// are used often come early and stay in memory, and the others are asked for in about their order.
type sharedStrings struct {
	count int
	// resident holds the first strings, each up to its entry in ends.
	resident []byte
	ends     []uint32

	spill   spillFile
	spilled int64
	pages   []page
	// page holds the strings of pages[loaded], each after its length.
	page   []byte
	loaded int
}

// page is a run of strings in the spill, from the one numbered first.
type page struct {
	first, size int
	offset      int64
}

func (w *workbook) readStrings(spill spillFile) (*sharedStrings, error) {
	t := &sharedStrings{spill: spill, loaded: -1}
	if w.parts[w.stringsPart] == nil {
		return t, nil
	}
	s := w.scan(w.stringsPart)
	var text []byte
	for t.addPlain(s); s.child(1); t.addPlain(s) {
		if s.is("si") {
			text = s.appendString(text[:0])
			s.fail(t.add(text))
		}
	}
	s.fail(t.flush())
	return t, s.finish()
}

func (t *sharedStrings) add(text []byte) error {
	if t.count++; len(t.resident)+4*len(t.ends) < residentBytes {
		t.resident = append(t.resident, text...)
		t.ends = append(t.ends, uint32(len(t.resident)))
		return nil
	}
	if len(t.page) == 0 {
		t.pages = append(t.pages, page{first: t.count - 1, offset: t.spilled})
	}
	if t.page = append(binary.AppendUvarint(t.page, uint64(len(text))), text...); len(t.page) >= pageBytes {
		return t.flush()
	}
	return nil
}

func (t *sharedStrings) flush() error {
	if len(t.page) == 0 {
		return nil
	}
	n, err := t.spill.Write(t.page)
	t.pages[len(t.pages)-1].size, t.spilled, t.page = n, t.spilled+int64(n), t.page[:0]
	return err
}

// get returns a string, which is valid until the next call. Its index is below count.
func (t *sharedStrings) get(index int) ([]byte, error) {
	if index < len(t.ends) {
		var start uint32
		if index > 0 {
			start = t.ends[index-1]
		}
		return t.resident[start:t.ends[index]], nil
	}
	at := sort.Search(len(t.pages), func(i int) bool { return t.pages[i].first > index }) - 1
	p := t.pages[at]
	if at != t.loaded {
		t.page, t.loaded = append(t.page[:0], make([]byte, p.size)...), at
		if n, err := t.spill.ReadAt(t.page, p.offset); n < p.size {
			return nil, err
		}
	}
	for i, rest := p.first, t.page; ; i++ {
		length, n := binary.Uvarint(rest)
		if rest = rest[n:]; i == index {
			return rest[:length], nil
		}
		rest = rest[length:]
	}
}

// appendString adds the text of the plain or rich string that has just started. Its phonetic runs, rPh, are a
// pronunciation guide, and are left out.
func (s *scanner) appendString(out []byte) []byte {
	for depth := s.depth; s.child(depth); {
		if s.is("t") {
			out = unescape(s.appendText(out), len(out))
		} else if s.is("r") {
			for s.child(depth + 1) {
				if s.is("t") {
					out = unescape(s.appendText(out), len(out))
				}
			}
		}
	}
	return out
}

const escapeLength = len("_x000D_")

// unescape resolves, in place and from start, the escapes for characters that XML cannot hold.
func unescape(text []byte, start int) []byte {
	first := bytes.Index(text[start:], []byte("_x"))
	if first < 0 {
		return text
	}
	out, rest := text[:start+first], text[start+first:]
	for len(rest) > 0 {
		char, length := escaped(rest), escapeLength
		if utf16.IsSurrogate(char) {
			if char, length = utf16.DecodeRune(char, escaped(rest[length:])), 2*length; char == utf8.RuneError {
				char = -1
			}
		}
		if char < 0 {
			out, rest = append(out, rest[0]), rest[1:]
		} else {
			out, rest = utf8.AppendRune(out, char), rest[length:]
		}
	}
	return out
}

// escaped returns the UTF-16 unit that text begins with an escape for, or -1.
func escaped(text []byte) rune {
	if len(text) < escapeLength || text[0] != '_' || text[1] != 'x' || text[escapeLength-1] != '_' {
		return -1
	}
	unit, err := strconv.ParseUint(string(text[2:escapeLength-1]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(unit)
}
