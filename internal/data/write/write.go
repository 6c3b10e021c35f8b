// Package write encodes rows as the file that an Output delivers. Each format has a file here, which registers its
// encoder, and an entry in the table of package format. Apart from PGP, the same rows always give the same bytes.
package write

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/archive"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/write/format"
	"daybook.dev/daybook/internal/fault"
)

const bufferBytes = 64 << 10

// Options say how rows become the bytes of a file.
type Options struct {
	Format v1alpha1.OutputFormat
	CSV    format.CSVOptions
	XLSX   format.XLSXOptions
	// Wrapping adds the compression and encryption that the file's name asks for.
	Wrapping archive.Wrapping
	// Digest, if set, is worked out by the formats that can do so on the way.
	Digest *duckdb.Digest
}

// File is a finished file in the engine's folder.
type File struct {
	Path    string
	Escaped Escaped
}

// content is a file before it is wrapped: either it is at path, or fill writes it.
type content struct {
	path string
	fill func(io.Writer) error
	// escapes counts the escaped cells of each column, once the file is written.
	escapes []int64
}

// encoders holds an encoder for each entry of format.All.
var encoders = map[v1alpha1.OutputFormat]func(context.Context, *duckdb.Engine, duckdb.Relation, Options) (content, error){}

// Encode writes rows to a new file.
func Encode(ctx context.Context, db *duckdb.Engine, rows duckdb.Relation, o Options) (File, error) {
	encode, known := encoders[o.Format]
	if !known {
		return File{}, fault.Permanentf("this release cannot write the format %q", o.Format)
	}
	scratch := db.Options().Scratch
	ctx, stop := scratch.Watch(ctx)
	defer stop()
	plain, err := encode(ctx, db, rows, o)
	if err != nil {
		return File{}, err
	}
	if plain.path != "" {
		if o.Wrapping.Bare() {
			return File{Path: plain.path}, nil
		}
		defer os.Remove(plain.path)
		plain.fill = func(out io.Writer) error { return copyTo(ctx, out, plain.path) }
	}
	file := File{Path: db.NewPath("output")}
	if err = create(file.Path, func(out io.Writer) error { return o.Wrapping.Wrap(out, plain.fill) }); err == nil {
		err = scratch.Check(0)
	}
	if err != nil {
		_ = os.Remove(file.Path) // Under forEach, other values need the room.
	}
	file.Escaped = escapedIn(rows.Columns, plain.escapes)
	return file, err
}

// Seal replaces a file with a PGP file that a retry can recognize, and returns its path. See archive.Wrapping.Seal.
func Seal(path string, wrapping archive.Wrapping, secret []byte) (sealed string, session *archive.Session, _ error) {
	in, err := os.Open(path)
	if err != nil {
		return "", nil, err
	}
	defer os.Remove(path)
	defer in.Close()
	sealed = path + ".pgp"
	err = create(sealed, func(out io.Writer) (err error) {
		session, err = wrapping.Seal(out, in, secret)
		return err
	})
	return sealed, session, err
}

func create(path string, fill func(io.Writer) error) error {
	return createWith(bufio.NewWriterSize(nil, 256<<10), path, fill)
}

func createWith(out *bufio.Writer, path string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	out.Reset(file)
	if err = fill(out); err == nil {
		err = out.Flush()
	}
	return errors.Join(err, file.Close())
}

// copyTo copies a file to out, in pieces so that it can be cancelled.
func copyTo(ctx context.Context, out io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for ctx.Err() == nil {
		if _, err := io.CopyN(out, file, 4<<20); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// eachRow gives the rows to an encoder in Go. Such an encoder is slower than one of DuckDB's threads, so further
// threads would only spin while they wait.
func eachRow(ctx context.Context, db *duckdb.Engine, rows duckdb.Relation, visit func(duckdb.Row) error) error {
	return db.OnOneThread(ctx, func() error { return db.Stream(ctx, duckdb.Spelled(rows), visit) })
}

// place names a cell in a message. Rows count from 1, and the header is row 0.
func place(row int64, column schema.Column) string {
	if row == 0 {
		return fmt.Sprintf("the name of the column %.255q", column.Name)
	}
	return fmt.Sprintf("row %d, column %.255q", row, column.Name)
}

// nonFinite holds the usual words for DuckDB's floats that are no numbers.
var nonFinite = map[string]string{"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
