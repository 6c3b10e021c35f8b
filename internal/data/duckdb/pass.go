package duckdb

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"daybook.dev/daybook/internal/data/batch"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
)

// Pass is one reading of a relation's rows, in their order and with their types.
type Pass struct {
	Size batch.Size
	// NewEncoder's batches begin with the relation's columns.
	NewEncoder func() batch.Encoder
	// Spelled makes text of the columns that no batch.Speller takes.
	Spelled bool
	// Digest, if set, is worked out on the way.
	Digest *Digest
}

// Encode gives a relation's rows to encoders. After an error they may have got only a part.
func (e *Engine) Encode(ctx context.Context, r Relation, p Pass) error {
	// The encoders need most of the time, and further threads would only hold their rows until it is their turn.
	return e.OnOneThread(ctx, func() error { return e.encode(ctx, r, p) })
}

func (e *Engine) encode(ctx context.Context, r Relation, p Pass) error {
	ctx, stop := e.options.Scratch.Watch(ctx)
	defer stop()
	rows, texts := p.vectorsOf(r)
	var total sum
	line := batch.NewLine(rows.Columns, p.Size, e.memory(), func() batch.Encoder {
		if p.Digest == nil {
			return p.NewEncoder()
		}
		return p.Digest.before(p.NewEncoder(), texts, &total)
	})
	chunks := chunkReader{columns: rows.Columns, line: line}
	err := line.Finish(e.eachChunk(ctx, rows, chunks.read))
	if err == nil && p.Digest != nil {
		p.Digest.text = total.String()
	}
	return err
}

// vectorsOf returns the relation that fills the batches. texts has, by a column's name, the one from which a Digest reads it.
func (p Pass) vectorsOf(r Relation) (rows Relation, texts map[string]int) {
	var inner, outer, casts []string
	texts = make(map[string]int, len(r.Columns))
	for i, c := range r.Columns {
		value, cast := fmt.Sprint("v", i), fmt.Sprint("t", i)
		if texts[c.Name] = i; !batch.CanSpell(c) {
			inner = append(inner, sqltext.ExactText(c)+" AS "+cast)
			if p.Digest != nil {
				texts[c.Name], casts = len(r.Columns)+len(casts), append(casts, cast)
			}
		}
		c.Type = cmp.Or(c.Type, schema.Text)
		inner = append(inner, fmt.Sprintf("%s::%s AS %s", sqltext.Identifier(c.Name), vectorType(c), value))
		if p.Spelled && !batch.CanSpell(c) {
			value = sqltext.Respell(cast, c)
		}
		outer = append(outer, value)
	}
	rows.Columns = p.typesOf(r.Columns)
	for _, cast := range casts {
		outer, rows.Columns = append(outer, cast), append(rows.Columns, schema.Column{Type: schema.Text})
	}
	rows.SQL = fmt.Sprintf("SELECT %s FROM (SELECT %s FROM (%s))", strings.Join(outer, ", "), strings.Join(inner, ", "), r.SQL)
	rows.Args = r.Args
	return rows, texts
}

// typesOf returns the columns as the batches have them.
func (p Pass) typesOf(columns schema.Columns) schema.Columns {
	columns = slices.Clone(columns)
	for i, c := range columns {
		if c.Type == "" || p.Spelled && !batch.CanSpell(c) {
			columns[i].Type = schema.Text
		}
	}
	return columns
}

// vectorType widens a decimal that DuckDB would keep in less than 64 bits.
func vectorType(c schema.Column) string {
	c.Precision = max(c.Precision, 18)
	return sqltext.Type(c)
}

// WriteParquet writes a relation to a new file, with a field for each of as. digest may be nil. The same rows give the same
// bytes, except that a digest's texts count towards the end of a row group.
func (e *Engine) WriteParquet(ctx context.Context, r Relation, as schema.Columns, digest *Digest) (path string, _ error) {
	written, err := e.newParquet(as, func(file *parquetfile.Writer) error {
		pass := Pass{Size: batch.RowGroup(as), NewEncoder: func() batch.Encoder { return batch.ToParquet(as, file.Append) }, Digest: digest}
		return cmp.Or(e.Encode(ctx, r, pass), e.options.Scratch.Check(0))
	})
	return written.Path, err
}

// WriteSorted is WriteParquet for a file in scratch, in the order of a batch.Sorter.
func (e *Engine) WriteSorted(ctx context.Context, r Relation, as schema.Columns, keys []batch.Key) (path string, _ error) {
	sorter := batch.NewSorter(e.dir, as, keys, e.memory())
	defer sorter.Close()
	if err := e.encode(ctx, r, Pass{Size: batch.Small, NewEncoder: sorter.NewEncoder}); err != nil {
		return "", err
	}
	ctx, stop := e.options.Scratch.Watch(ctx)
	defer stop()
	written, err := e.newParquet(as, func(file *parquetfile.Writer) error {
		line := batch.NewLine(as, batch.ScratchGroup(as), e.memory(), func() batch.Encoder { return batch.ToParquet(as, file.Append) })
		return cmp.Or(line.Finish(sorter.Into(ctx, line)), e.options.Scratch.Check(0))
	})
	return written.Path, err
}

// newParquet leaves no file after a failure, since later work needs the room.
func (e *Engine) newParquet(columns schema.Columns, fill func(*parquetfile.Writer) error) (parquetfile.File, error) {
	out, err := parquetfile.Create(e.dir, columns)
	if err != nil {
		return parquetfile.File{}, err
	}
	if err := fill(out); err != nil {
		out.Abandon()
		return parquetfile.File{}, err
	}
	file, err := out.Finish()
	if err != nil {
		_ = os.Remove(file.Path)
	}
	return file, err
}
