package textfile

import (
	"bytes"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
)

// Line is a line of a text, without its line end. Number is 0 if there is none.
type Line struct {
	Number int
	Text   string
}

// FooterLines returns how many lines to hold back. A trailer is one of those of skipFooter.
func FooterLines(settings v1alpha1.CSVReading) int {
	if settings.Trailer != nil {
		return max(1, int(settings.SkipFooter))
	}
	return int(settings.SkipFooter)
}

// CutTrailer empties the last of the held lines that is a trailer, and returns it. Without one it returns the last line
// that is not blank. number is that of the first held line.
func (w *Window) CutTrailer(number int, isTrailer func(line string) bool) (_ Line, found bool) {
	var last, trailer Line
	var start int
	for at := 0; at < len(w.Held); number++ {
		text, length := NextLine(w.Held[at:])
		if len(bytes.Trim(text, " \t,;|")) > 0 {
			if last = (Line{number, string(text)}); isTrailer(last.Text) {
				trailer, start, found = last, at, true
			}
		}
		at += length
	}
	if !found {
		return last, false
	}
	// The space keeps a CR before the line and an LF after it from becoming one line end.
	w.Held = slices.Concat(w.Held[:start], []byte(" "), w.Held[start+len(trailer.Text):])
	trailer.Text = strings.TrimSuffix(trailer.Text, endOfFileMark)
	return trailer, true
}

// NextLine returns the first line of data, and its length with its line end.
func NextLine(data []byte) (line []byte, length int) {
	end := bytes.IndexAny(data, "\r\n")
	if end < 0 {
		return data, len(data)
	}
	return data[:end], end + LineEndLength(data[end:])
}
