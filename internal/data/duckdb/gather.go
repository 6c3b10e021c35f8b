package duckdb

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"daybook.dev/daybook/internal/data/batch"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
)

// EachGroup calls visit for each position in Values. Its encode gives that group's rows, with only the columns of Rest,
// to the encoders of the Pass. The rows are read once: DuckDB needs milliseconds to begin a file, whether by a statement
// for each or by a partitioned COPY.
func (e *Engine) EachGroup(ctx context.Context, p *Partitioning, pass Pass, visit func(position int, encode func() error) error) error {
	columns := pass.typesOf(p.Rest)
	groups, err := batch.NewGroups(e.dir, columns, pass.typesOf(p.By), e.memory(), func() error {
		return cmp.Or(context.Cause(ctx), e.options.Scratch.Check(0))
	})
	if err != nil {
		return err
	}
	defer groups.Close()
	read := func(r Relation, newEncoder func() batch.Encoder) error {
		return e.Encode(ctx, r, Pass{Size: batch.Small, Spelled: pass.Spelled, NewEncoder: newEncoder})
	}
	by := comparableKeys(p.By)
	if err := read(Relation{SQL: fmt.Sprintf("SELECT %s FROM (%s)", by, p.keys().SQL), Columns: p.By}, groups.Declarer); err != nil {
		return err
	}
	err = read(Relation{
		SQL: fmt.Sprintf("SELECT %s, %s FROM (%s)", sqltext.Identifiers(p.Rest), by, p.rows.SQL), Args: p.rows.Args, Columns: slices.Concat(p.Rest, p.By),
	}, groups.Filler)
	line := batch.NewLine(columns, pass.Size, e.memory(), pass.NewEncoder)
	for i := 0; err == nil && i < len(p.Values); i++ {
		err = cmp.Or(visit(i, func() error { return line.Finish(groups.Into(i, line)) }), context.Cause(ctx))
	}
	return err
}

// comparableKeys selects the columns so that equal values also have the same bits, which 0 and -0 have not, nor all NaNs.
func comparableKeys(columns schema.Columns) string {
	return sqltext.Join(columns, func(_ int, c schema.Column) string {
		if c.Type != schema.Float {
			return sqltext.Identifier(c.Name)
		}
		return fmt.Sprintf("CASE WHEN %[1]s = 0 THEN 0 WHEN isnan(%[1]s) THEN 'nan'::DOUBLE ELSE %[1]s END AS %[1]s", sqltext.Identifier(c.Name))
	})
}

// EachParquet writes each group's rows to a Parquet file of its own, with a field for each of as, and gives it to take with its position.
func (e *Engine) EachParquet(ctx context.Context, p *Partitioning, as schema.Columns, take func(int, parquetfile.File) error) error {
	var file *parquetfile.Writer
	pass := Pass{Size: batch.RowGroup(as), NewEncoder: func() batch.Encoder {
		return batch.ToParquet(as, func(group *parquetfile.Group) error { return file.Append(group) })
	}}
	return e.EachGroup(ctx, p, pass, func(i int, encode func() error) error {
		written, err := e.newParquet(as, func(next *parquetfile.Writer) error {
			file = next
			return encode()
		})
		if err != nil {
			return err
		}
		return take(i, written)
	})
}
