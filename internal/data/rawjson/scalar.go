package rawjson

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

func (s *Scanner) done() bool { return s.at == len(s.text) }

// next returns the next byte, even if it is white space, or 0 at the end.
func (s *Scanner) next() byte {
	if s.at < len(s.text) {
		return s.text[s.at]
	}
	return 0
}

// accept reads c if it is the next byte.
func (s *Scanner) accept(c byte) bool {
	found := s.next() == c
	if found {
		s.at++
	}
	return found
}

func (s *Scanner) word(word string) ([]byte, error) {
	found := s.text[s.at:min(len(s.text), s.at+len(word))]
	if string(found) != word[:len(found)] {
		return nil, s.unexpected("a value")
	}
	if s.at += len(found); len(found) < len(word) {
		return nil, ErrShort
	}
	return found, nil
}

func (s *Scanner) number() ([]byte, error) {
	start := s.at
	s.accept('-')
	if !s.accept('0') && !s.digits() {
		return nil, s.unexpected("a value")
	}
	if s.accept('.') && !s.digits() {
		return nil, s.unexpected("a digit")
	}
	if s.accept('e') || s.accept('E') {
		if !s.accept('+') {
			s.accept('-')
		}
		if !s.digits() {
			return nil, s.unexpected("a digit")
		}
	}
	return s.text[start:s.at], nil
}

func (s *Scanner) digits() bool {
	start := s.at
	s.at = digitsEnd(s.text, start)
	return s.at > start
}

// These words have the lowest, or the highest, bit of each byte set. They serve to test eight bytes at once.
const ones, highBits = 0x0101010101010101, 0x8080808080808080

// digitsEnd returns where the digits from an offset on end.
func digitsEnd(text []byte, at int) int {
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:]) ^ ones*'0'
		if found := (word + ones*(0x80-10) | word) & highBits; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at]-'0' <= 9 {
		at++
	}
	return at
}

// plainEnd returns where the ASCII characters that a string can hold without an escape end, from an offset on.
func plainEnd(text []byte, at int) int {
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:])
		if found := ((word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones) | (word - ones*' ') | word) & highBits; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && int8(text[at]) >= ' ' && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}

// PlainScalar is a fast path for a string of ASCII with no escape, or a number with no exponent, at an offset. It returns
// the value as Scalar does, and its end. For anything else, valid or not, the end is 0.
func PlainScalar(text []byte, at int) (value []byte, kind Kind, end int) {
	if at >= len(text) {
		return nil, Null, 0
	}
	if text[at] == '"' {
		if end = plainEnd(text, at+1); end == len(text) || text[end] != '"' {
			return nil, Null, 0
		}
		return text[at+1 : end], String, end + 1
	}
	first := at
	if text[at] == '-' {
		first++
	}
	if end = digitsEnd(text, first); end == first || text[first] == '0' && end > first+1 {
		return nil, Null, 0
	}
	if end+1 < len(text) && text[end] == '.' && text[end+1]-'0' <= 9 {
		end = digitsEnd(text, end+1)
	}
	if end == len(text) || text[end] == '.' || text[end]|0x20 == 'e' {
		return nil, Null, 0
	}
	return text[at:end], Number, end
}

// string reads the string whose opening quote is next.
func (s *Scanner) string() ([]byte, error) {
	s.at++
	for mark := len(s.unescaped); ; {
		start, end, isASCII := s.at, plainEnd(s.text, s.at), true
		for ; end < len(s.text) && s.text[end] >= utf8.RuneSelf; end = plainEnd(s.text, end) {
			for isASCII = false; end < len(s.text) && s.text[end] >= utf8.RuneSelf; {
				end++
			}
		}
		run := s.text[start:end]
		switch s.at = end; {
		case s.done():
			return nil, ErrShort
		case !isASCII && !utf8.Valid(run):
			return nil, errors.New("a string holds bytes that are not UTF-8: have the file saved as UTF-8")
		case s.accept('"'):
			if len(s.unescaped) == mark {
				return run, nil
			}
			s.unescaped = append(s.unescaped, run...)
			return s.unescaped[mark:], nil
		case !s.accept('\\'):
			return nil, s.unexpected("a closing quote or an escape such as \\n")
		}
		char, err := s.escape()
		if err != nil {
			return nil, err
		}
		s.unescaped = utf8.AppendRune(append(s.unescaped, run...), char)
	}
}

// escape reads what follows a backslash.
func (s *Scanner) escape() (rune, error) {
	if i := bytes.IndexByte([]byte(`"\/bfnrt`), s.next()); i >= 0 {
		s.at++
		return rune("\"\\/\b\f\n\r\t"[i]), nil
	}
	first, err := s.codeUnit()
	if err != nil || !utf16.IsSurrogate(first) {
		return first, err
	}
	var second rune
	if s.done() {
		return 0, ErrShort
	}
	if s.accept('\\') && (s.done() || s.next() == 'u') {
		if second, err = s.codeUnit(); err != nil {
			return 0, err
		}
	}
	if char := utf16.DecodeRune(first, second); char != utf8.RuneError {
		return char, nil
	}
	return 0, fmt.Errorf(`a string holds \u%04x, which is only half of a character: have the file corrected`, first)
}

func (s *Scanner) codeUnit() (rune, error) {
	const hexDigits = 4
	if !s.accept('u') {
		return 0, s.unexpected("the letter of an escape")
	}
	if s.at+hexDigits > len(s.text) {
		return 0, ErrShort
	}
	unit, err := strconv.ParseUint(string(s.text[s.at:s.at+hexDigits]), 16, 16)
	if err != nil {
		return 0, s.unexpected("four hexadecimal digits")
	}
	s.at += hexDigits
	return rune(unit), nil
}

// closingQuote returns where the string that opens at an offset closes. It checks nothing.
func closingQuote(text []byte, at int) int {
	for at++; at < len(text) && text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return at
}
