// Package json reads JSON records, in an array or one after another, and flattens nested objects into columns.
package json

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/rawjson"
	"daybook.dev/daybook/internal/data/read/format"
	"daybook.dev/daybook/internal/data/read/textfile"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
)

// reader reads records that stand in an array, or one after another.
type reader struct {
	name   string
	window *textfile.Window
	record *record
	spec   *infer.Spec
	// line is the number of the line at the start of the window's data.
	line    int
	records int
	inArray bool
	// hasText says that the file is more than white space.
	hasText bool
}

// Open returns a reader of the file's records.
func Open(in format.Input) (format.Reader, error) {
	w, err := textfile.Open(in.Content, "", 0)
	if err != nil {
		return nil, err
	}
	return &reader{name: in.Name, window: w, record: newRecord(in.Spec.Rename), line: 1, spec: in.Spec}, nil
}

func (r *reader) Header() []string { return r.record.names }

func (r *reader) End() format.End { return format.End{IsBlank: !r.hasText} }

func (r *reader) Close() []format.Note {
	r.window.Release()
	return nil
}

func (r *reader) Next() (*tabular.Row, error) {
	if err := r.findRecord(); err != nil {
		return nil, err
	}
	r.records++
	row := &r.record.Row
	if row.Line, row.Unit = r.line, tabular.InLines; r.inArray {
		row.Line, row.Unit = r.records, tabular.InRecords
	}
	if err := r.readRecord(); err != nil {
		return nil, err
	}
	if r.records == 1 && !r.inArray {
		return row, r.refuseWrapper()
	}
	row.HasNext = r.records > 1 && r.showsRecord()
	return row, nil
}

// showsRecord reports whether the window shows that another record starts next.
func (r *reader) showsRecord() bool {
	for _, b := range r.window.Data {
		if b > ' ' && b != ',' {
			return b == '{'
		}
	}
	return false
}

// peek passes white space, and returns the byte after it.
func (r *reader) peek() (byte, error) {
	for w := r.window; ; {
		r.advance(rawjson.LeadingSpace(w.Data))
		if len(w.Data) > 0 {
			r.hasText = true
			return w.Data[0], nil
		}
		if w.AtEOF {
			return 0, io.EOF
		}
		if err := w.Fill(); err != nil {
			return 0, err
		}
	}
}

func (r *reader) advance(length int) {
	r.line += bytes.Count(r.window.Data[:length], []byte("\n"))
	r.window.Data = r.window.Data[length:]
}

// findRecord passes what stands between two records.
func (r *reader) findRecord() error {
	if data := r.window.Data; !r.inArray && len(data) > 1 && data[0] == '\n' && data[1] == '{' {
		r.window.Data, r.line = data[1:], r.line+1
		return nil
	}
	for needsComma, needsRecord := r.inArray, false; ; r.advance(1) {
		b, err := r.peek()
		switch {
		case errors.Is(err, io.EOF) && r.inArray:
			return r.fail(0, 0, "the file ends before its array does: have it sent again, whole")
		case err != nil:
			return err
		case b == '[' && !r.inArray:
			r.inArray = true
		case b == ']' && r.inArray && !needsRecord:
			r.inArray, needsComma = false, false
		case b == ',' && needsComma:
			needsComma, needsRecord = false, true
		case needsComma:
			return r.fail(0, 0, rawjson.Unexpected(r.window.Data, "a comma or ]").Error())
		case b == '{':
			return nil
		default:
			return r.fail(0, r.records+1, fmt.Sprintf(`a record must be an object such as {"id": 1}, but here stands %s: `+
				"have the file corrected, or set spec.files.format if it is not JSON", rawjson.Excerpt(r.window.Data)))
		}
	}
}

func (r *reader) readRecord() error {
	for w := r.window; ; {
		err := r.record.read(w.Data)
		switch end := r.record.scanner.Offset(); {
		case err == nil && w.Transcoded && bytes.ContainsRune(w.Data[:end], utf8.RuneError):
			return r.fail(0, r.records, "it holds bytes that are not valid UTF-16: have the file saved as UTF-8")
		case err == nil:
			r.advance(end)
			return nil
		case !errors.Is(err, rawjson.ErrShort):
			return r.fail(end, r.records, err.Error())
		case w.AtEOF:
			return r.fail(0, r.records, "the file ends before this record does: have it sent again, whole")
		}
		if err := w.Fill(); errors.Is(err, textfile.ErrFull) {
			return r.fail(0, r.records, fmt.Sprintf("the record is longer than the limit of %d MiB: "+
				"if it is a wrapper around the records, %s", tabular.MaxRowBytes>>20, fixWrapper))
		} else if err != nil {
			return err
		}
	}
}

const fixWrapper = "have them sent as an array, or one on each line"

// refuseWrapper refuses a file such as {"data": [{…}, {…}]}, which would otherwise be one row.
func (r *reader) refuseWrapper() error {
	record, list := r.record, -1
	for i, cell := range record.Cells {
		holdsRecords := bytes.HasPrefix(cell, []byte("[{")) || len(record.Cells) == 1 && string(cell) == "[]"
		if holdsRecords && record.Kinds[i] == tabular.KindText && r.mayWrap(record.names[i]) && (list < 0 || len(cell) > len(record.Cells[list])) {
			list = i
		}
	}
	if list < 0 {
		return nil
	}
	// Looking ahead may move the window's data.
	for i, cell := range record.Cells {
		record.Cells[i] = bytes.Clone(cell)
	}
	if _, err := r.peek(); !errors.Is(err, io.EOF) {
		return err
	}
	return fault.Permanentf("%s: it is a single object, which could be one record or a wrapper around the records in %s: "+
		"%s, or for one record declare that column as text in spec.columns", r.name, tabular.Quote(record.names[list]), fixWrapper)
}

// mayWrap reports whether a list of objects in a file's only record could be the file's real records.
func (r *reader) mayWrap(column string) bool {
	name := strings.ToLower(r.name)
	return r.spec.Files != nil && r.spec.DeclaredType(column) == "" && !strings.Contains(name, ".jsonl") && !strings.Contains(name, ".ndjson")
}

// fail names the line at an offset into the window's data, and the record unless that is 0.
func (r *reader) fail(offset, record int, problem string) error {
	line := r.line + bytes.Count(r.window.Data[:offset], []byte("\n"))
	if record == 0 || record == line {
		return fault.Permanentf("%s, line %d: %s", r.name, line, problem)
	}
	return fault.Permanentf("%s, line %d, record %d: %s", r.name, line, record, problem)
}
