// Package csv reads delimited text. It finds the delimiter and the header where the spec names none.
package csv

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/read/format"
	"daybook.dev/daybook/internal/data/read/header"
	"daybook.dev/daybook/internal/data/read/stated"
	"daybook.dev/daybook/internal/data/read/textfile"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/protocol/report"
)

type reader struct {
	name     string
	settings v1alpha1.CSVReading
	// field is the path of the settings in the spec.
	field    string
	known    header.Names
	window   *textfile.Window
	splitter *splitter
	// line is the number of the line at the start of the window's data.
	line       int
	titleRows  []header.Row
	names      []string
	headerLine int
	// width is the number of cells in each row, once the first is read. It differs from the header's only by
	// separators at the end.
	width int
	// pending says that the splitter holds a row that Next has not yet returned.
	pending bool
	// saysNoRows is set for a file whose only text is one of nullValues, such as "No records found".
	saysNoRows bool
	// escapesQuotes says that a row of one line had a quote inside quotes, written as it should be.
	escapesQuotes bool
	nulls         [][]byte
	emptyRows     int
	notes         format.Notes
}

var _ format.TitledReader = (*reader)(nil)

// Open reads a file down to its first row of data.
func Open(in format.Input) (format.Reader, error) {
	w, err := textfile.Open(in.Content, in.Spec.CSV.Encoding, textfile.FooterLines(in.Spec.CSV))
	if err != nil {
		return nil, err
	}
	w.ChecksLines = true
	r := &reader{name: in.Name, settings: in.Spec.CSV, field: in.Spec.CSVField, known: in.Known, window: w, line: 1}
	for _, text := range r.settings.NullValues {
		r.nulls = append(r.nulls, tabular.Trim([]byte(text)))
	}
	if err := r.readTop(); err != nil && !errors.Is(err, io.EOF) {
		w.Release()
		return nil, r.explain(err)
	}
	return r, nil
}

func (r *reader) Header() []string { return r.names }

// read puts the next record that is not empty into the splitter.
func (r *reader) read() error {
	w, s := r.window, r.splitter
	for {
		length, result := s.split(w.Data, w.AtEOF)
		switch {
		case result == splitShort:
			if err := w.Fill(); err != nil {
				return err
			}
			continue
		case result == splitUnclosed:
			return r.failf(r.line, "a quote is opened and not closed: have it closed and quotes inside it doubled, "+
				"set %[1]s.quotes to None or Backslash, or skip a title with %[1]s.skipRows", r.field)
		case length == 0:
			return io.EOF
		}
		if err := r.check(w.Data[:length]); err != nil {
			return err
		}
		w.Data, s.Line, r.line = w.Data[length:], r.line, r.line+s.lineEnds
		if tabular.FilledWidth(s.Cells) > 0 {
			return nil
		}
		r.emptyRows++
		r.skipEmptyLines()
	}
}

// skipEmptyLines is a fast path for a run of line ends, of which a small archive can hold billions.
func (r *reader) skipEmptyLines() {
	data, lines := r.window.Data, 0
	// The last byte is left, since a CR there may be half of a line end.
	for ; len(data) > 1 && (data[0] == '\n' || data[0] == '\r'); lines++ {
		data = data[textfile.LineEndLength(data):]
	}
	r.window.Data, r.line, r.emptyRows = data, r.line+lines, r.emptyRows+lines
}

func (r *reader) Next() (*tabular.Row, error) {
	if r.names == nil {
		return nil, io.EOF
	}
	if !r.pending {
		if err := r.read(); err != nil {
			return nil, r.explain(err)
		}
	}
	r.pending = false
	s := r.splitter
	if len(s.Cells) != r.width || r.width != len(r.names) {
		if err := r.fitToHeader(); err != nil {
			return nil, err
		}
	}
	if s.strayQuote {
		r.notes.Add("quote", "line %d has a field that quotes do not enclose, so they are part of its value", s.Line)
	}
	if r.nulls != nil {
		r.blankNulls()
	}
	s.HasNext = r.hasMore()
	return &s.Row, nil
}

// hasMore reports whether the window shows another row that is not empty.
func (r *reader) hasMore() bool {
	for _, b := range r.window.Data {
		if (infer.IsDigit(b) || b|0x20 >= 'a' && b|0x20 <= 'z') && b != r.splitter.delimiter[0] {
			return true
		}
		if b == '\n' {
			break
		}
	}
	return false
}

func (r *reader) Titles() []header.Row { return r.titleRows }

// footerRows returns the lines that skipFooter holds back, once all others are read. One that cannot be data has more
// or fewer cells than the header.
func (r *reader) footerRows() (rows []*tabular.Row) {
	s, line := r.splitter, r.line
	for held := r.window.Held; len(held) > 0 && r.names != nil; line += s.lineEnds {
		length, result := s.split(held, true)
		if result != splitDone || !utf8.Valid(held[:length]) || s.hasNUL {
			return append(rows, &tabular.Row{Line: line})
		}
		if held, s.Line = held[length:], line; tabular.FilledWidth(s.Cells) > 0 {
			if r.fitToHeader() == nil {
				r.blankNulls()
			}
			rows = append(rows, s.CopyInto(new(tabular.Row)))
		}
	}
	return rows
}

func (r *reader) cutTrailer() *format.Trailer {
	if r.settings.Trailer == nil {
		return nil
	}
	line, found := r.window.CutTrailer(r.line, func(line string) bool { return stated.StartsWithWord(line, r.settings.Trailer.StartsWith) })
	trailer := &format.Trailer{Line: line, IsMissing: !found, Delimiter: strings.Replace(r.settings.Delimiter, `\t`, "\t", 1)}
	if len(r.names) > 1 {
		trailer.Delimiter = string(r.splitter.delimiter)
	}
	return trailer
}

func (r *reader) End() format.End {
	end := format.End{LastLine: format.Ended, Trailer: r.cutTrailer()}
	if end.Footer = r.footerRows(); r.names == nil {
		end.LastLine, end.IsBlank = format.NoLine, !r.saysNoRows && end.Trailer == nil
	} else if r.window.IsUnended {
		end.LastLine = format.Unended
	}
	return end
}

// fitToHeader gives a row the header's width. Separators at the end are accepted only if every row has them, since in a
// single row they may mean that its fields have shifted.
func (r *reader) fitToHeader() error {
	s := r.splitter
	width := len(s.Cells)
	lacksNamed := slices.ContainsFunc(r.names[min(width, len(r.names)):], func(name string) bool { return name != "" })
	if lacksNamed || tabular.FilledWidth(s.Cells) > len(r.names) || r.width != 0 && width != r.width {
		return r.wrongWidth(width)
	}
	if r.width == 0 && width > len(r.names) {
		r.notes.Add("separators", "its rows end with a separator that the header lacks")
	}
	for r.width = width; len(s.Cells) < len(r.names); {
		s.Cells = append(s.Cells, nil)
	}
	s.Cells = s.Cells[:len(r.names)]
	return nil
}

func (r *reader) blankNulls() {
	cells := r.splitter.Cells
	for i, cell := range cells {
		value := tabular.Trim(cell)
		for _, null := range r.nulls {
			if bytes.Equal(value, null) {
				cells[i] = nil
			}
		}
	}
}

func (r *reader) Close() []format.Note {
	if r.emptyRows > 0 {
		r.notes.Add("empty rows", "skipped %s", report.Count(r.emptyRows, "empty row"))
	}
	r.window.Release()
	return r.notes
}

// check refuses a record that is not text, or is too wide.
func (r *reader) check(record []byte) error {
	if !r.window.IsValid && !utf8.Valid(record) || r.window.Transcoded && bytes.ContainsRune(record, utf8.RuneError) || r.splitter.hasNUL {
		return r.notText(record)
	}
	if len(r.splitter.Cells) > maxCells {
		return r.failf(r.line, "it has more fields than the limit of %d columns", tabular.MaxColumns)
	}
	if r.splitter.strayQuote || r.splitter.quotedLineEnds > 0 {
		return r.checkQuotes(record)
	}
	r.escapesQuotes = r.splitter.hasEscaped
	return nil
}
