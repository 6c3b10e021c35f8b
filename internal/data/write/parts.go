package write

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"os"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/write/format"
)

// EncodeParts writes each group's rows to a new file, and gives it to take before it begins the next. The files are
// neither escaped nor wrapped.
func EncodeParts(ctx context.Context, db *duckdb.Engine, p *duckdb.Partitioning, as v1alpha1.OutputFormat, csv format.CSVOptions,
	take func(position int, path string) error,
) error {
	switch csv.Escaping = format.EscapeNone; {
	case len(p.Values) <= 1:
	case as == v1alpha1.OutputParquet:
		return db.EachParquet(ctx, p, take)
	case as == v1alpha1.OutputCSV:
		return encodeLines(ctx, db, p, csvLines(p.Rest, csv), take)
	case as == v1alpha1.OutputJSONLines:
		return encodeLines(ctx, db, p, jsonLines(p.Rest), take)
	}
	parts, err := db.Split(ctx, p)
	for i := 0; err == nil && i < len(parts); i++ {
		var file File
		if file, err = Encode(ctx, db, parts[i], Options{Format: as, CSV: csv}); err == nil {
			err = take(i, file.Path)
		}
	}
	return err
}

// lines is a format that has a line for each row.
type lines struct {
	header     []byte
	appendLine func([]byte, duckdb.Row) []byte
	// charset has the encoding and the byte order mark.
	charset format.CSVOptions
}

// encodeLines writes the files in Go, since a statement for each costs more than a small file does.
func encodeLines(ctx context.Context, db *duckdb.Engine, p *duckdb.Partitioning, l lines, take func(int, string) error) error {
	rows, err := db.Gather(ctx, p, duckdb.Spelled)
	if err != nil {
		return err
	}
	defer rows.Close()
	buffered := bufio.NewWriterSize(nil, bufferBytes)
	for i := range p.Values {
		path := db.NewPath("lines")
		err := l.write(path, buffered, func(visit func(duckdb.Row) error) error { return rows.Each(ctx, i, visit) })
		if plain := path; err == nil && (l.charset.Encoding != nil || l.charset.BOM) {
			path = db.NewPath("output")
			err = create(path, func(out io.Writer) error { return transcode(ctx, out, plain, db, p.Rows(), l.charset) })
		}
		if err == nil {
			err = take(i, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// write uses the caller's buffer, which is larger than most files.
func (l lines) write(path string, out *bufio.Writer, eachRow func(func(duckdb.Row) error) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	out.Reset(file)
	_, _ = out.Write(l.header) // Flush reports a failure.
	var line []byte
	err = eachRow(func(row duckdb.Row) error {
		line = l.appendLine(line[:0], row)
		_, err := out.Write(line)
		return err
	})
	return cmp.Or(err, out.Flush(), file.Close())
}

// csvLines gives the bytes that encodeCSV does.
func csvLines(columns schema.Columns, o format.CSVOptions) lines {
	delimiter, lineEnd := cmp.Or(o.Delimiter, ","), "\n"
	if o.CRLF {
		lineEnd = "\r\n"
	}
	special := delimiter + "\"\r\n"
	if o == (format.CSVOptions{Escaping: o.Escaping}) {
		special += "#"
	}
	appendCells := func(line []byte, row duckdb.Row, isHeader bool) []byte {
		for i, cell := range row {
			if i > 0 {
				line = append(line, delimiter...)
			}
			if t := columns[i].Type; o.DecimalComma && !isHeader && cell != nil && (t == schema.Decimal || t == schema.Float) {
				cell = bytes.ReplaceAll(cell, []byte("."), []byte(","))
			}
			switch {
			case cell == nil && len(row) > 1:
			case len(cell) == 0 || bytes.ContainsAny(cell, special):
				line = append(append(append(line, '"'), bytes.ReplaceAll(cell, []byte(`"`), []byte(`""`))...), '"')
			default:
				line = append(line, cell...)
			}
		}
		return append(line, lineEnd...)
	}
	l := lines{appendLine: func(line []byte, row duckdb.Row) []byte { return appendCells(line, row, false) }, charset: o}
	if !o.NoHeader {
		names := make(duckdb.Row, len(columns))
		for i, c := range columns {
			names[i] = []byte(c.Name)
		}
		l.header = appendCells(nil, names, true)
	}
	return l
}

// jsonLines gives the bytes that encodeJSONLines does.
func jsonLines(columns schema.Columns) lines {
	keys := make([][]byte, len(columns))
	for i, c := range columns {
		keys[i] = append(appendJSONText([]byte{','}, []byte(c.Name)), ':')
	}
	keys[0][0] = '{'
	return lines{appendLine: func(line []byte, row duckdb.Row) []byte {
		for i, value := range row {
			line = appendJSON(append(line, keys[i]...), value, columns[i].Type)
		}
		return append(line, "}\n"...)
	}}
}
