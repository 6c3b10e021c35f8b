// Package fixed reads text whose columns are told by their positions. Nothing in such a line shows that it has shifted,
// so one of the wrong length, or with text outside the columns, is refused.
package fixed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/read/format"
	"daybook.dev/daybook/internal/data/read/stated"
	"daybook.dev/daybook/internal/data/read/textfile"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/protocol/report"
)

const (
	block    = "spec.files.fixedWidth"
	csvBlock = "spec.files.csv"
)

type reader struct {
	name     string
	settings v1alpha1.CSVReading
	window   *textfile.Window
	cutter   *cutter
	names    []string
	// line is the number of the line at the start of the window's data.
	line int
	// heading holds the header and the titles, which come again on each page of a report.
	heading   []string
	emptyRows int
	notes     format.Notes
}

// Open reads a file down to its first row of data.
func Open(in format.Input) (format.Reader, error) {
	if in.Spec.Files == nil || in.Spec.Files.FixedWidth == nil {
		return nil, fault.Permanentf("%s: the positions of its columns are not known: set %s", in.Name, block)
	}
	w, err := textfile.Open(in.Content, in.Spec.CSV.Encoding, textfile.FooterLines(in.Spec.CSV))
	if err != nil {
		return nil, err
	}
	w.ChecksLines = true
	layout := in.Spec.Files.FixedWidth
	r := &reader{name: in.Name, settings: in.Spec.CSV, window: w, line: 1, cutter: newCutter(layout, in.Spec.CSV)}
	for _, column := range layout.Columns {
		if column.Name != "" {
			r.names = append(r.names, strings.TrimSpace(column.Name))
		}
	}
	if w.Transcoded && layout.Unit == v1alpha1.UnitBytes {
		err = r.failf(1, "it is not UTF-8, so its positions cannot count bytes: remove %s.unit", block)
	} else {
		err = r.readTop()
	}
	if err != nil {
		w.Release()
		return nil, err
	}
	if in.Spec.Rows.Headers == v1alpha1.RowsKeep {
		r.heading = nil
	}
	return r, nil
}

func (r *reader) Header() []string { return r.names }

// peek returns the next line, and its length with its line end. That is 0 at the end of the text.
func (r *reader) peek() ([]byte, int, error) {
	line, length, err := r.window.PeekLine()
	if errors.Is(err, textfile.ErrFull) {
		err = r.failf(r.line, "it is longer than the limit of %d MiB: have the file sent with a line break after each row", tabular.MaxRowBytes>>20)
	}
	return line, length, err
}

func (r *reader) pass(length int) { r.window.Data, r.line = r.window.Data[length:], r.line+1 }

func (r *reader) Next() (*tabular.Row, error) {
	for {
		line, length, err := r.peek()
		if err != nil || length == 0 {
			return nil, cmp.Or(err, io.EOF)
		}
		number := r.line
		r.pass(length)
		if err := r.checkText(line, number); err != nil {
			return nil, err
		}
		line = withoutPageBreak(line)
		switch text := bytes.TrimSpace(line); {
		case len(text) == 0:
			r.emptyRows++
		case isRuled(text):
			r.notes.Add("a ruled line", "left out a ruled line, at line %d", number)
		case slices.ContainsFunc(r.heading, func(above string) bool { return above == string(text) }):
			r.notes.Add("a repeated header", "left out a repeated header, at line %d", number)
		default:
			row, err := r.cutter.row(line)
			if err != nil {
				return nil, r.failf(number, "%v; if it is a title or a footer, skip it with %s.skipRows or skipFooter", err, csvBlock)
			}
			row.Line, row.HasNext = number, r.hasMore()
			return row, nil
		}
	}
}

// hasMore reports whether the window shows another line that will not be left out.
func (r *reader) hasMore() bool {
	next := bytes.TrimLeft(r.window.Data, " ")
	if len(next) == 0 || !infer.IsDigit(next[0]) && (next[0]|0x20 < 'a' || next[0]|0x20 > 'z') {
		return false
	}
	return !slices.ContainsFunc(r.heading, func(above string) bool { return above[0] == next[0] })
}

func withoutPageBreak(line []byte) []byte { return bytes.TrimPrefix(line, []byte("\f")) }

// isRuled reports a line such as "----- ---", but not the dashes that stand for no value.
func isRuled(text []byte) bool {
	return (text[0] == '-' || text[0] == '=') && len(bytes.Trim(text, "-=+| ")) == 0 && bytes.Contains(text, []byte{text[0], text[0], text[0]})
}

func (r *reader) checkText(line []byte, number int) error {
	switch w := r.window; {
	case bytes.IndexByte(line, 0) >= 0:
		return r.failf(number, "it holds a NUL byte: if it is UTF-16 without a byte order mark, set %s.encoding to utf-16le or utf-16be; "+
			"otherwise it is damaged or no text", csvBlock)
	case w.Transcoded && bytes.ContainsRune(line, utf8.RuneError):
		return r.failf(number, "it holds bytes that are not valid in its encoding: set %s.encoding to the right one", csvBlock)
	case !w.IsValid && !utf8.Valid(line):
		return r.failf(number, "it holds bytes that are not UTF-8: set %s.encoding, such as windows-1252", csvBlock)
	default:
		return nil
	}
}

func (r *reader) End() format.End {
	w, end := r.window, format.End{LastLine: format.Ended}
	if r.names == nil {
		end.LastLine, end.IsBlank = format.NoLine, true
	} else if w.IsUnended {
		end.LastLine = format.Unended
	}
	if trailer := r.settings.Trailer; trailer != nil {
		line, found := w.CutTrailer(r.line, func(line string) bool { _, ok := stated.Starts(line, trailer.StartsWith); return ok })
		end.Trailer = &format.Trailer{Line: line, IsMissing: !found}
	}
	for held, number := w.Held, r.line; len(held) > 0; number++ {
		line, length := textfile.NextLine(held)
		if held = held[length:]; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		// A line that cannot be a row has no cells.
		footer := new(tabular.Row)
		if row, err := r.cutter.row(line); err == nil && r.checkText(line, number) == nil {
			footer = row.CopyInto(footer)
		}
		footer.Line, end.Footer = number, append(end.Footer, footer)
	}
	return end
}

func (r *reader) Close() []format.Note {
	if r.emptyRows > 0 {
		r.notes.Add("empty rows", "skipped %s", report.Count(r.emptyRows, "empty row"))
	}
	r.window.Release()
	return r.notes
}

func (r *reader) failf(line int, format string, args ...any) error {
	return fault.Permanentf("%s, line %d: %s", r.name, line, fmt.Sprintf(format, args...))
}
