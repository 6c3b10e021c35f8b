package answer

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

const (
	sampleBytes = 64 << 10
	// topBytes is room for titles and a header.
	topBytes = 8 << 10
)

// readCSV reads an answer in CSV. whole is the answer as it came, and text is the same without the space around it.
func (r *Reader) readCSV(whole, text []byte, found *Findings) error {
	if len(text) > 0 && (text[0] == '{' || text[0] == '[') && json.Valid(text) {
		return r.complain(text, "the answer is JSON, and response.format says CSV")
	}
	if found.Before != nil && endsAboveRows(text, found.Before) {
		return nil
	}
	if r.Pagination == nil && len(whole) > sampleBytes {
		// No offset depends on its count, so a large answer is not read twice.
		start := whole[:bytes.LastIndexByte(whole[:sampleBytes], '\n')+1]
		sample := Findings{Options: Options{Call: found.Call, Name: found.Name}}
		if r.scan(start, start, &sample) == nil && sample.Rows > 1 {
			lines := bytes.Count(whole, []byte{'\n'})
			found.Rows, found.Received, found.Hashes, found.Fields = lines, lines, sample.Hashes, sample.Fields
			return nil
		}
	}
	return r.scan(whole, text, found)
}

// topOf returns an answer's folded lines down to its header, or none if it has no such header.
func topOf(text []byte, fields []string) (lines []string) {
	header := strings.Join(fields, "")
	for line := range bytes.Lines(text[:min(len(text), topBytes)]) {
		if lines = append(lines, FoldKey(string(line))); header != "" && lines[len(lines)-1] == header {
			return lines
		}
	}
	return nil
}

// endsAboveRows reports whether an answer stops at the header of the page before, or has only its title. With no
// rows below them, a title and a header cannot be told apart by themselves.
func endsAboveRows(text []byte, before *Findings) bool {
	if lines := bytes.Count(text, []byte{'\n'}) + 1; lines > 1 {
		return lines <= len(before.top) && len(topOf(text, before.Fields)) == lines
	}
	return len(before.top) > 0 && before.top[0] == FoldKey(string(text))
}

func (r *Reader) scan(whole, text []byte, found *Findings) error {
	var record []byte
	header, err := r.ScanCSV(found.Call, found.Name, bytes.NewReader(whole), func(cells [][]byte) {
		// A NUL separates the cells, and keeps the first from being taken for JSON.
		record = record[:0]
		for _, cell := range cells {
			record = append(append(record, 0), cell...)
		}
		found.addRecord(record)
	})
	found.Rows, found.Received = len(found.Hashes), len(found.Hashes)
	for _, name := range header[:min(len(header), maxFields)] {
		found.Fields = append(found.Fields, FoldKey(name))
	}
	found.HasBlank, found.top = hasBlankRecord(whole), topOf(text, found.Fields)
	isOneLine := len(text) > 0 && !bytes.ContainsAny(text, "\r\n")
	switch before := found.Before; {
	case err != nil && isOneLine:
		return r.complain(text, "the answer is text and no table: %s", FixNoRecords)
	case err != nil:
		return named{err}
	case before != nil && len(before.Fields) > 0 && len(header) > 0 && CountKnown(found.Fields, before.Fields) == 0:
		if found.Rows > 0 {
			return r.refuse(text, "the answer has none of the columns of the page before: have the API send the header on each page, "+
				"or leave it out of all and set response.csv.header to false")
		}
		return r.complain(text, "the answer is text, and has none of the columns of the page before: %s", FixNoRecords)
	case len(header) == 1 && found.Rows <= 1 || len(header) > 0 && found.Rows == 0:
		found.Ambiguous, found.IsProse = r.show(text), isProse(header)
	}
	return nil
}

// hasBlankRecord reports whether a line holds only separators. It is not loaded, but the server may count it.
func hasBlankRecord(text []byte) bool {
	for line := range bytes.Lines(text) {
		if line[0] != '\r' && line[0] != '\n' && len(bytes.TrimLeft(line, ",;|\t\"\r\n")) == 0 {
			return true
		}
	}
	return false
}

// isProse reports whether a header without rows reads as a message.
func isProse(header []string) bool {
	words := strings.ToLower(strings.Join(header, " "))
	isSentence := len(header) == 1 && strings.Count(words, " ") >= 2
	return len(header) <= 2 && (isSentence || slices.ContainsFunc(messageWords, func(said func() *regexp.Regexp) bool { return said().MatchString(words) }))
}

var messageWords = []func() *regexp.Regexp{noneWords, endWords, absentWord, faultWords, failWords}

// named is an error that already names the page.
type named struct{ error }

func (n named) Unwrap() error { return n.error }
