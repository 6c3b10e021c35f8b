package write

import (
	"bufio"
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
		return encodeCSVParts(ctx, db, p, csv, take)
	case as == v1alpha1.OutputJSONLines:
		return encodeLines(ctx, db, p, lines{appendLine: jsonLine(p.Rest)}, take)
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

func encodeCSVParts(ctx context.Context, db *duckdb.Engine, p *duckdb.Partitioning, o format.CSVOptions, take func(int, string) error) error {
	header, row := csvLines(p.Rest, o, Escaped{})
	lineEnd := "\n"
	if o.CRLF {
		lineEnd = "\r\n"
	}
	l := lines{sql: row, charset: o, appendLine: func(out []byte, row duckdb.Row) []byte { return append(append(out, row[0]...), lineEnd...) }}
	if !o.NoHeader {
		err := db.Stream(ctx, duckdb.Relation{SQL: "SELECT " + header, Columns: make(schema.Columns, 1)}, func(row duckdb.Row) error {
			l.header = l.appendLine(nil, row)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return encodeLines(ctx, db, p, l, take)
}

// lines is a format that has a line for each row.
type lines struct {
	header []byte
	// sql, unless it is empty, joins a row's texts into one before appendLine gets them.
	sql        string
	appendLine func([]byte, duckdb.Row) []byte
	// charset has the encoding and the byte order mark.
	charset format.CSVOptions
}

// encodeLines writes the files in Go, since a statement for each costs more than a small file does.
func encodeLines(ctx context.Context, db *duckdb.Engine, p *duckdb.Partitioning, l lines, take func(int, string) error) error {
	rows, err := db.Gather(ctx, p, duckdb.Spelled, l.sql)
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
	err = eachRow(func(row duckdb.Row) error {
		_, err := out.Write(l.appendLine(out.AvailableBuffer(), row))
		return err
	})
	return cmp.Or(err, out.Flush(), file.Close())
}
