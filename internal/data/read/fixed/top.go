package fixed

import (
	"bytes"
	"slices"
	"strings"

	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/read/header"
	"daybook.dev/daybook/internal/data/read/textfile"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/protocol/report"
)

// topLine is one of a file's first lines that are neither empty nor ruled.
type topLine struct {
	header.Row
	text string
}

// readTop passes skipRows, and a header with the titles above it. The columns' names come from the spec in any case.
func (r *reader) readTop() error {
	for {
		line, length, err := r.peek()
		switch {
		case err != nil:
			return err
		case length == 0:
			if r.line-1 == r.emptyRows && len(bytes.TrimSpace(r.window.Held)) == 0 {
				r.names = nil
			}
			return nil
		case len(bytes.TrimSpace(line)) == 0:
			r.emptyRows++
		case r.line > int(r.settings.SkipRows):
			if err := r.checkText(line, r.line); err != nil {
				return err
			}
			return r.skipHeading(r.sample())
		}
		r.pass(length)
	}
}

func (r *reader) sample() (lines []topLine) {
	for data, number := r.window.Data, r.line; len(data) > 0 && len(lines) < header.SampleRows; number++ {
		line, length := textfile.NextLine(data)
		if data = data[length:]; len(line) == length && !r.window.AtEOF {
			break
		}
		if text := bytes.TrimSpace(line); len(text) > 0 && !isRuled(text) {
			lines = append(lines, topLine{header.NewRow(r.cutter.texts(withoutPageBreak(line)), number), string(text)})
		}
	}
	return lines
}

func (r *reader) skipHeading(lines []topLine) error {
	stated := r.settings.Header
	if len(lines) == 0 || stated != nil && !*stated {
		return nil
	}
	at := slices.IndexFunc(lines, r.hasNames)
	if at >= 0 && at+1 < len(lines) && slices.ContainsFunc(lines[:at], lines[at+1].isLike) {
		at = -1
	}
	switch {
	case at < 0 && stated == nil && standsOut(lines[0], lines[1:]):
		return r.failf(lines[0].Line, "it is unlike the lines below it, so it could be a title, a header or data: "+
			"skip it with %s.skipRows, or set %[1]s.header to false if it is data", csvBlock)
	case at < 0 && stated == nil:
		return nil
	case at < 0 && len(lines) > 1 && lines[0].isLike(lines[1]):
		return r.failf(lines[0].Line, "it looks like data, so the header may be missing: have it sent with one, or remove %s.header", csvBlock)
	case at > 0:
		r.notes.Add("title", "skipped %s above the header, from %s", report.Count(at, "title line"), tabular.Quote(lines[0].text))
	}
	at = max(at, 0)
	for _, line := range lines[:at+1] {
		r.heading = append(r.heading, line.text)
	}
	for r.line <= lines[at].Line {
		_, length := textfile.NextLine(r.window.Data)
		r.pass(length)
	}
	return nil
}

// hasNames reports a line that has most of the columns' names in their places, or just those names anywhere.
func (r *reader) hasNames(line topLine) bool {
	words := func(text string) string { return strings.Join(strings.Fields(strings.ReplaceAll(text, "_", " ")), " ") }
	matches := 0
	for i, name := range r.names {
		matches += tabular.OneIf(strings.EqualFold(words(line.Cell(i)), words(name)))
	}
	return 2*matches > len(r.names) || strings.EqualFold(words(line.text), words(strings.Join(r.names, " ")))
}

// isLike reports whether a line has numbers or dates, and in the same columns as another.
func (l topLine) isLike(other topLine) bool {
	for i := range l.Cells {
		if a, b := l.Class(i), other.Class(i); a != b && a != infer.ClassBlank && b != infer.ClassBlank {
			return false
		}
	}
	return !l.AllWords() && !other.AllWords()
}

// standsOut reports a first line that has a word where all lines below have numbers or dates, or is blank in the last of
// those columns and has its own kind of start, as a header record does.
func standsOut(first topLine, below []topLine) bool {
	if len(below) == 0 {
		return false
	}
	isBlank := false
	for i, cell := range first.Cells {
		if slices.ContainsFunc(below, func(l topLine) bool { return !l.Class(i).IsTyped() }) {
			continue
		}
		if first.Class(i) == infer.ClassWord && !infer.IsNullMarker(cell) {
			return true
		}
		isBlank = cell == ""
	}
	startsOtherwise := func(l topLine) bool { return l.text[0] != below[0].text[0] }
	return isBlank && (first.AllWords() && first.Filled == 1 || len(below) > 1 && startsOtherwise(first) && !slices.ContainsFunc(below, startsOtherwise))
}
