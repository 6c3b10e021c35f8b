package write

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/batch"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/write/format"
)

func init() { encoders[v1alpha1.OutputCSV] = encodeCSV }

func encodeCSV(ctx context.Context, db *duckdb.Engine, rows duckdb.Relation, options Options) (content, error) {
	o, escapes := options.CSV, make([]int64, len(rows.Columns))
	fill := csvLines(rows.Columns, o, escapes).of(ctx, db, rows, options.Digest)
	if o.Encoding == nil && !o.BOM {
		return content{fill: fill, escapes: escapes}, nil
	}
	path := db.NewPath("csv")
	if err := create(path, fill); err != nil {
		_ = os.Remove(path) // Under forEach, other values need the room.
		return content{}, err
	}
	return content{fill: func(out io.Writer) error { return transcode(ctx, out, path, db, rows, o) }, escapes: escapes}, nil
}

// csvLines adds each column's apostrophes to escapes.
func csvLines(columns schema.Columns, o format.CSVOptions, escapes []int64) lines {
	l := lines{newEncoder: func(out io.Writer) batch.Encoder { return newCSVEncoder(out, columns, o, escapes) }}
	if !o.NoHeader {
		e := newCSVEncoder(nil, columns, o, escapes)
		for i, c := range columns {
			l.header = e.endCell(e.appendText(l.header, i, []byte(c.Name)), i)
		}
		copy(escapes, e.escapes)
	}
	return l
}

// csvEncoder writes null as nothing, and empty text as "". In a file of one column null is "" too, since readers skip an empty line.
type csvEncoder struct {
	out      io.Writer
	columns  schema.Columns
	options  format.CSVOptions
	spellers []batch.Speller

	delimiter, lineEnd string
	// special are the texts for which a cell is quoted, and starts their first bytes.
	special [][]byte
	starts  [256]bool
	// quotesValues says that even a number or a date may hold one of them.
	quotesValues bool

	lines, value []byte
	// escapes counts each column's apostrophes in lines, and allEscapes those of the file.
	escapes, allEscapes []int64
}

func newCSVEncoder(out io.Writer, columns schema.Columns, o format.CSVOptions, escapes []int64) *csvEncoder {
	e := &csvEncoder{
		out: out, columns: columns, options: o, delimiter: cmp.Or(o.Delimiter, ","), lineEnd: "\n",
		spellers: batch.Spellers(columns), escapes: make([]int64, len(columns)), allEscapes: escapes,
	}
	if o.CRLF {
		e.lineEnd = "\r\n"
	}
	e.special = [][]byte{[]byte(e.delimiter), {'"'}, {'\r'}, {'\n'}}
	if o == (format.CSVOptions{Escaping: o.Escaping}) { // Some readers of the default layout take it for a comment.
		e.special = append(e.special, []byte("#"))
	}
	for _, text := range e.special {
		e.starts[text[0]] = true
	}
	e.quotesValues = o.DecimalComma || !strings.ContainsAny(e.delimiter, ",;|\t")
	return e
}

func (e *csvEncoder) Encode(b *batch.Batch) error {
	lines := e.lines
	for row := range b.Rows {
		for i := range e.columns {
			switch t := e.columns[i].Type; {
			case b.IsNull(i, row):
				if len(e.columns) == 1 {
					lines = append(lines, `""`...)
				}
			case t == schema.Text || t == "":
				lines = e.appendText(lines, i, b.Text(i, row))
			case e.quotesValues:
				e.value = e.spellers[i](e.value[:0], b, row)
				if point := bytes.IndexByte(e.value, '.'); point >= 0 && e.options.DecimalComma && t.IsNumber() {
					e.value[point] = ','
				}
				lines = e.appendCell(lines, e.value)
			default:
				lines = e.spellers[i](lines, b, row)
			}
			lines = e.endCell(lines, i)
		}
	}
	e.lines = lines
	return nil
}

func (e *csvEncoder) Flush() error {
	for i, count := range e.escapes {
		e.allEscapes[i] += count
	}
	clear(e.escapes)
	_, err := e.out.Write(e.lines)
	e.lines = e.lines[:0]
	return err
}

func (e *csvEncoder) endCell(out []byte, column int) []byte {
	switch {
	case column == len(e.columns)-1:
		return append(out, e.lineEnd...)
	case len(e.delimiter) == 1:
		return append(out, e.delimiter[0])
	default:
		return append(out, e.delimiter...)
	}
}

func (e *csvEncoder) appendText(out []byte, column int, text []byte) []byte {
	if len(text) > 0 && formulaStarts[text[0]] && isFormula(text, e.options.Escaping) {
		e.escapes[column]++
		return appendQuoted(append(out, `"'`...), text)
	}
	return e.appendCell(out, text)
}

func (e *csvEncoder) appendCell(out, text []byte) []byte {
	if len(text) == 0 || e.hasSpecial(text) {
		return appendQuoted(append(out, '"'), text)
	}
	return append(out, text...)
}

func (e *csvEncoder) hasSpecial(text []byte) bool {
	// A short text is gone through once, and a long one with vector instructions for each character.
	if len(text) < 48 {
		at := 0
		for at < len(text) && !e.starts[text[at]] {
			at++
		}
		if at == len(text) || len(e.delimiter) == 1 {
			return at < len(text)
		}
	}
	for _, special := range e.special {
		if bytes.Contains(text, special) {
			return true
		}
	}
	return false
}

// appendQuoted writes what follows the opening quote.
func appendQuoted(out, text []byte) []byte {
	for quote := bytes.IndexByte(text, '"'); quote >= 0; quote = bytes.IndexByte(text, '"') {
		out, text = append(append(out, text[:quote]...), `""`...), text[quote+1:]
	}
	return append(append(out, text...), '"')
}
