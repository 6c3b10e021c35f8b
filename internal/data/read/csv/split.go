package csv

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/read/textfile"
	"daybook.dev/daybook/internal/data/tabular"
)

// splitResult says how far a splitter got.
type splitResult int

const (
	splitDone splitResult = iota
	// splitShort means that the record may go on past the data.
	splitShort
	splitUnclosed
)

// splitter cuts one CSV record at a time into cells, which point into the data wherever they can.
type splitter struct {
	tabular.Row
	delimiter []byte
	quotes    v1alpha1.Quoting
	// lineEnds counts those in the record and the one after it, and quotedLineEnds only the first.
	lineEnds, quotedLineEnds int
	// hasEscaped says that some record so far had a quote inside quotes, written as it should be.
	hasEscaped bool
	// strayQuote says that a cell began with a quote that did not enclose it, and was taken as written.
	strayQuote bool
	// hasNUL says that the record holds that byte.
	hasNUL    bool
	unescaped []byte
}

func newSplitter(delimiter string, quotes v1alpha1.Quoting) *splitter {
	return &splitter{delimiter: []byte(delimiter), quotes: quotes}
}

// nextStop returns the position, from at, of the first byte that is stop or could end a line or be NUL, or else the
// data's end. It looks at eight bytes at a time.
func nextStop(data []byte, at int, stop byte) int {
	const ones, highBits, aboveLineEnds = 0x0101010101010101, 0x8080808080808080, '\r' + 1
	for ; at+8 <= len(data); at += 8 {
		word := binary.LittleEndian.Uint64(data[at:])
		others := word ^ ones*uint64(stop)
		if found := ((others-ones)&^others | (word-ones*aboveLineEnds)&^word) & highBits; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(data) && data[at] != stop && data[at] >= aboveLineEnds {
		at++
	}
	return at
}

// split reads the record at the start of data, and returns its length with its line end.
func (s *splitter) split(data []byte, atEOF bool) (int, splitResult) {
	s.Cells, s.unescaped = s.Cells[:0], s.unescaped[:0]
	s.hasNUL, s.strayQuote, s.quotedLineEnds = false, false, 0
	for at := 0; ; at += len(s.delimiter) {
		var endsLine bool
		if at, endsLine = s.simpleCells(data, at); endsLine {
			return s.endLine(data, at, atEOF)
		}
		if at < len(data) && (data[at] == '"' || data[at] == ' ') && s.quotes != v1alpha1.QuotesNone {
			var result splitResult
			if at, result = s.maybeQuoted(data, at, atEOF); result != splitDone {
				return 0, result
			}
		} else {
			at = s.bare(data, at)
		}
		// One more cell than the limit is enough for a refusal, and bounds the memory of a row of separators.
		if at == len(data) || data[at] == '\n' || data[at] == '\r' || len(s.Cells) > maxCells {
			return s.endLine(data, at, atEOF)
		}
	}
}

// simpleCells is a fast path for cells that hold no quote or control character and have a one-byte delimiter or a line end
// right after them. It returns the start of the first other cell, or of the line end.
func (s *splitter) simpleCells(data []byte, at int) (_ int, endsLine bool) {
	cells, delimiter := s.Cells, s.delimiter[0]
	otherQuotes := s.quotes != "" && s.quotes != v1alpha1.QuotesDouble
	for len(s.delimiter) == 1 && at < len(data) && data[at] != ' ' && len(cells) < maxCells {
		var cell []byte
		var end int
		if data[at] == '"' {
			if otherQuotes {
				break
			}
			closing := nextStop(data, at+1, '"')
			if end = closing + 1; end >= len(data) || data[closing] != '"' {
				break
			}
			cell = data[at+1 : closing]
		} else if end = nextStop(data, at, delimiter); end > at {
			cell = data[at:end]
		}
		if end == len(data) || data[end] != delimiter {
			if endsLine = end < len(data) && (data[end] == '\n' || data[end] == '\r'); endsLine {
				cells, at = append(cells, cell), end
			}
			break
		}
		cells, at = append(cells, cell), end+1
	}
	s.Cells = cells
	return at, endsLine
}

// maxCells leaves room for the empty cells that a spreadsheet adds up to its last column.
const maxCells = 1 << 14

func (s *splitter) endLine(data []byte, at int, atEOF bool) (int, splitResult) {
	if at+1 >= len(data) && !atEOF {
		return 0, splitShort
	}
	if s.lineEnds = s.quotedLineEnds; at == len(data) {
		return at, splitDone
	}
	s.lineEnds++
	return at + textfile.LineEndLength(data[at:]), splitDone
}

// bare takes the cell at start as it is written, and returns its end.
func (s *splitter) bare(data []byte, start int) int {
	at := nextStop(data, start, s.delimiter[0])
	for ; at < len(data) && !s.endsCell(data, at); at = nextStop(data, at+1, s.delimiter[0]) {
		s.hasNUL = s.hasNUL || data[at] == 0
	}
	if at == start {
		s.Cells = append(s.Cells, nil)
	} else {
		s.Cells = append(s.Cells, data[start:at])
	}
	return at
}

func (s *splitter) endsCell(data []byte, at int) bool {
	b := data[at]
	return b == s.delimiter[0] && (len(s.delimiter) == 1 || bytes.HasPrefix(data[at:], s.delimiter)) || b == '\n' || b == '\r'
}

// maybeQuoted takes a cell that may stand in quotes, with spaces around them, and returns its end.
func (s *splitter) maybeQuoted(data []byte, start int, atEOF bool) (int, splitResult) {
	opening := s.skipSpaces(data, start)
	if opening == len(data) || data[opening] != '"' {
		return s.bare(data, start), splitDone
	}
	closing, lineEnds, escaped := s.closingQuote(data, opening+1)
	end := s.skipSpaces(data, min(closing+1, len(data)))
	switch {
	case end+len(s.delimiter) > len(data) && !atEOF:
		return 0, splitShort
	case closing == len(data):
		return 0, splitUnclosed
	case end < len(data) && !s.endsCell(data, end):
		if lineEnds > 0 {
			return 0, splitUnclosed
		}
		s.strayQuote = true
		return s.bare(data, start), splitDone
	}
	cell := data[opening+1 : closing]
	if s.hasEscaped = s.hasEscaped || escaped; escaped || s.quotes == v1alpha1.QuotesBackslash {
		cell = s.unescape(cell)
	}
	s.Cells, s.quotedLineEnds = append(s.Cells, cell), s.quotedLineEnds+lineEnds
	return end, splitDone
}

func (s *splitter) skipSpaces(data []byte, at int) int {
	for at < len(data) && data[at] == ' ' && s.delimiter[0] != ' ' {
		at++
	}
	return at
}

// closingQuote returns the position of the first quote that is not escaped, or the data's end.
func (s *splitter) closingQuote(data []byte, at int) (closing, lineEnds int, doubled bool) {
	for at = nextStop(data, at, '"'); at < len(data); at = nextStop(data, at+1, '"') {
		switch b := data[at]; {
		case b != '"':
			s.hasNUL = s.hasNUL || b == 0
			if b == '\r' || b == '\n' && data[at-1] != '\r' {
				lineEnds++
			}
		case s.quotes == v1alpha1.QuotesBackslash && endsInEscape(data[:at]):
		case at+1 < len(data) && data[at+1] == '"':
			doubled = true
			at++
		default:
			return at, lineEnds, doubled
		}
	}
	return len(data), lineEnds, doubled
}

// endsInEscape reports an odd number of backslashes at the end.
func endsInEscape(text []byte) bool { return (len(text)-len(bytes.TrimRight(text, `\`)))%2 == 1 }

// unescape leaves a backslash before anything but a quote or another backslash, as in a path.
func (s *splitter) unescape(cell []byte) []byte {
	if len(cell) == 0 {
		return cell
	}
	start := len(s.unescaped)
	for i := 0; i < len(cell); i++ {
		isEscape := cell[i] == '"' || cell[i] == '\\' && s.quotes == v1alpha1.QuotesBackslash
		if isEscape && i+1 < len(cell) && (cell[i+1] == '"' || cell[i+1] == '\\') {
			i++
		}
		s.unescaped = append(s.unescaped, cell[i])
	}
	return s.unescaped[start:]
}
