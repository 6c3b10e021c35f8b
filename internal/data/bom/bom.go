// Package bom deals with the byte order mark, with which some programs start a text to name its encoding.
package bom

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Mark is the byte order mark in UTF-8.
const Mark = "\uFEFF"

// Trim removes the mark from the start of a text that must be UTF-8.
func Trim(text []byte) []byte { return bytes.TrimPrefix(text, []byte(Mark)) }

// IsUTF16 reports whether a text starts with the mark of UTF-16, in either byte order.
func IsUTF16(text []byte) bool {
	return bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff"))
}

// NewReader returns content as UTF-8 without a mark. Content that has no mark goes through decoder, which is
// transform.Nop for UTF-8. Invalid bytes become U+FFFD if transcoded is set, and otherwise stay as they are.
func NewReader(content io.Reader, decoder transform.Transformer) (text io.Reader, transcoded bool, err error) {
	buffered := bufio.NewReaderSize(content, len(Mark))
	start, err := buffered.Peek(len(Mark))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, false, err
	}
	isUTF8 := string(start) == Mark
	if transcoded = IsUTF16(start) || decoder != transform.Nop && !isUTF8; !transcoded && !isUTF8 {
		// Most files are plain UTF-8, which need not be copied through a transformer.
		return buffered, false, nil
	}
	return transform.NewReader(buffered, unicode.BOMOverride(decoder)), transcoded, nil
}

// Decode returns a whole text as UTF-8 without a mark. One that has no mark stays as it is.
func Decode(text []byte) []byte {
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text) // Invalid bytes are replaced, never refused.
	return text
}
