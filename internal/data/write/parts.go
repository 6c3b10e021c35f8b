package write

import (
	"bufio"
	"context"
	"io"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/batch"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/parquetfile"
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
		return db.EachParquet(ctx, p, withoutIDs(p.Rest), func(i int, file parquetfile.File) error { return take(i, file.Path) })
	case as == v1alpha1.OutputCSV:
		return csvLines(p.Rest, csv, make([]int64, len(p.Rest))).eachPart(ctx, db, p, csv, take)
	case as == v1alpha1.OutputJSONLines:
		return jsonLines(p.Rest).eachPart(ctx, db, p, format.CSVOptions{}, take)
	}
	parts, err := db.Split(ctx, p)
	for i := 0; err == nil && i < len(parts); i++ {
		var file File
		if file, err = Encode(ctx, db, parts[i].Relation, Options{Format: as, CSV: csv}); err == nil {
			err = take(i, file.Path)
		}
	}
	return err
}

// lines is a format that has a line for each row.
type lines struct {
	header     []byte
	newEncoder func(io.Writer) batch.Encoder
}

func (l lines) passTo(out io.Writer, digest *duckdb.Digest) duckdb.Pass {
	return duckdb.Pass{Size: batch.Small, Spelled: true, Digest: digest, NewEncoder: func() batch.Encoder { return l.newEncoder(out) }}
}

// of returns what fills a file with the rows.
func (l lines) of(ctx context.Context, db *duckdb.Engine, rows duckdb.Relation, digest *duckdb.Digest) func(io.Writer) error {
	return func(out io.Writer) error {
		if _, err := out.Write(l.header); err != nil {
			return err
		}
		return db.Encode(ctx, rows, l.passTo(out, digest))
	}
}

// eachPart takes the encoding and the byte order mark from charset.
func (l lines) eachPart(ctx context.Context, db *duckdb.Engine, p *duckdb.Partitioning, charset format.CSVOptions, take func(int, string) error) error {
	buffered := bufio.NewWriterSize(nil, bufferBytes) // One serves all, since it is larger than most files.
	return db.EachGroup(ctx, p, l.passTo(buffered, nil), func(i int, encode func() error) error {
		path := db.NewPath("lines")
		err := createWith(buffered, path, func(io.Writer) error {
			_, _ = buffered.Write(l.header) // Flush reports a failure.
			return encode()
		})
		if plain := path; err == nil && (charset.Encoding != nil || charset.BOM) {
			path = db.NewPath("output")
			err = createWith(buffered, path, func(out io.Writer) error { return transcode(ctx, out, plain, db, p.Rows(), charset) })
		}
		if err != nil {
			return err
		}
		return take(i, path)
	})
}
