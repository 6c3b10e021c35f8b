package duckdb

import (
	"context"
	"fmt"
	"io"
	"os"
	"syscall"

	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/schema"
)

// Row has each value as text, and nil for null. Its memory is DuckDB's: it is not to be changed, nor kept for the next row.
type Row [][]byte

// Texts returns a copy that may be kept.
func (r Row) Texts() []*string {
	texts := make([]*string, len(r))
	for i, value := range r {
		if value != nil {
			texts[i] = new(string(value))
		}
	}
	return texts
}

// CopyTo has DuckDB write a relation to a file, with the options of its COPY statement. It returns the count of rows.
func (e *Engine) CopyTo(ctx context.Context, r Relation, path, options string) (int64, error) {
	rows, err := e.Exec(ctx, fmt.Sprintf("COPY (%s) TO %s (%s)", r.SQL, sqltext.Literal(path), options), r.Args...)
	if err == nil {
		err = e.options.Scratch.Check(0)
	}
	if info, statErr := os.Stat(path); err != nil && statErr == nil && info.Mode().IsRegular() {
		_ = os.Remove(path) // Later work needs the room.
	}
	return rows, err
}

// Pipe gives rows to Go as text. DuckDB writes them into a named pipe while read takes them, so they
// fill neither memory nor disk. They are CSV with no header, each value in double quotes, and the bare word NULL for
// null, which databases load as it is. After an error, read may have got only a part.
func (e *Engine) Pipe(ctx context.Context, r Relation, read func(io.Reader) error) error {
	path := e.NewPath("pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return fmt.Errorf("making a pipe in the scratch folder: %w", err)
	}
	defer os.Remove(path)
	// Holding a writing end keeps the reader from seeing EOF before DuckDB has begun, and from waiting if it never does.
	held, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer held.Close()
	out, err := os.Open(path)
	if err != nil {
		return err
	}
	defer out.Close()

	// The first of the two sides to fail is the cause.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	written := make(chan struct{})
	go func() {
		defer close(written)
		defer held.Close()
		if _, err := e.CopyTo(ctx, r, path, "FORMAT csv, HEADER false, NULLSTR 'NULL', FORCE_QUOTE *, USE_TMP_FILE false"); err != nil {
			stop(err)
		}
	}()
	if err := read(out); err != nil {
		stop(err)
	}
	// DuckDB cannot be interrupted while it waits to write.
	if left, _ := io.Copy(io.Discard, out); left > 0 {
		stop(io.ErrShortWrite)
	}
	<-written
	return context.Cause(ctx)
}

// Stream calls visit for each row. Values are as DuckDB casts them to text, unless the relation is Spelled.
func (e *Engine) Stream(ctx context.Context, r Relation, visit func(Row) error) error {
	ctx, stop := e.options.Scratch.Watch(ctx)
	defer stop()
	texts := sqltext.Join(r.Columns, func(i int, _ schema.Column) string { return fmt.Sprintf("#%d::VARCHAR", i+1) })
	r.SQL = "SELECT " + texts + " FROM (" + r.SQL + ")"
	row := make(Row, len(r.Columns))
	return e.eachChunk(ctx, r, func(vectors []vector, rows int) error {
		for position := 0; position < rows && ctx.Err() == nil; position++ {
			for i, v := range vectors {
				if row[i] = nil; !v.isNull(position) {
					row[i] = at[text](v, position).bytes()
				}
			}
			if err := visit(row); err != nil {
				return err
			}
		}
		return nil
	})
}

// EachRow streams a relation's first limit rows, or with 0 all, Spelled and as copies that visit may keep.
func (e *Engine) EachRow(ctx context.Context, r Relation, limit int64, visit func([]*string) error) error {
	if r = Spelled(r); limit > 0 {
		r.SQL += fmt.Sprintf(" LIMIT %d", limit)
	}
	return e.Stream(ctx, r, func(row Row) error { return visit(row.Texts()) })
}
