package duckdb

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
)

// gatheredGroupBytes ends a row group. It does not follow the memory limit, so that the same rows always give the same bytes.
const gatheredGroupBytes = 32 << 20

// EachParquet writes each group's rows to a Parquet file of its own, and gives it to take. DuckDB needs milliseconds to
// begin a file, whether by a statement for each or by a partitioned COPY, so they are encoded here.
func (e *Engine) EachParquet(ctx context.Context, p *Partitioning, take func(position int, path string) error) error {
	columns := slices.Clone(p.Rest)
	for i := range columns {
		columns[i].ID = -1 // A delivered file has no field ids.
	}
	return e.eachParquet(ctx, p, columns, take)
}

// eachParquet writes the columns of Rest with the names and field ids of stored.
func (e *Engine) eachParquet(ctx context.Context, p *Partitioning, stored schema.Columns, take func(int, string) error) error {
	rows, err := e.Gather(ctx, p, asStored, "")
	if err != nil {
		return err
	}
	defer rows.Close()
	encoder := parquetEncoder{columns: stored}
	for i := range p.Values {
		path, err := encoder.write(e.dir, func(visit func(Row) error) error { return rows.Each(ctx, i, visit) })
		if err == nil {
			err = take(i, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// asStored gives dates and times as the numbers that Parquet stores, with DuckDB's own for the infinities.
func asStored(r Relation) Relation {
	const finiteOr = "CASE WHEN isfinite(%[1]s) THEN %[2]s WHEN %[1]s = 'infinity' THEN %[3]d WHEN %[1]s = '-infinity' THEN -%[3]d END"
	list := sqltext.Join(r.Columns, func(_ int, c schema.Column) string {
		switch name := sqltext.Identifier(c.Name); c.Type {
		case schema.Date:
			return fmt.Sprintf(finiteOr, name, name+" - DATE '1970-01-01'", math.MaxInt32)
		case schema.Timestamp, schema.TimestampTZ:
			return fmt.Sprintf(finiteOr, name, "epoch_us("+name+")", math.MaxInt64)
		case schema.Boolean:
			return name + "::TINYINT"
		default:
			return name + "::" + sqltext.Type(c)
		}
	})
	return Relation{SQL: "SELECT " + list + " FROM (" + r.SQL + ")", Args: r.Args, Columns: r.Columns}
}

// parquetEncoder keeps its memory from one file to the next.
type parquetEncoder struct {
	columns schema.Columns
	group   parquetfile.Group
	// held has the rows of the current row group, and next the place of each one's next value.
	held []byte
	next []int
}

func (p *parquetEncoder) write(dir string, eachRow func(func(Row) error) error) (path string, _ error) {
	out, err := parquetfile.Create(dir, p.columns)
	if err != nil {
		return "", err
	}
	err = eachRow(func(row Row) error {
		p.next, p.held = append(p.next, len(p.held)), appendRow(p.held, row)
		if len(p.next) < rowGroupMost && len(p.held) < gatheredGroupBytes {
			return nil
		}
		return p.endGroup(out)
	})
	if err == nil && len(p.next) > 0 {
		err = p.endGroup(out)
	}
	if err != nil {
		out.Abandon()
		return "", err
	}
	file, err := out.Finish()
	return file.Path, err
}

func (p *parquetEncoder) endGroup(out *parquetfile.Writer) error {
	for _, c := range p.columns {
		for i, at := range p.next {
			value, rest := cutValue(p.held[at:])
			if err := addStored(&p.group.Values, c, value); err != nil {
				return fmt.Errorf("encoding the column %q: %w", c.Name, err)
			}
			p.next[i] = len(p.held) - len(rest)
		}
		p.group.Encode(c)
	}
	p.held, p.next = p.held[:0], p.next[:0]
	return out.Append(&p.group)
}

// addStored adds a value as asStored spells it.
func addStored(to *parquetfile.Values, c schema.Column, text []byte) error {
	switch {
	case text == nil:
		to.AddNull()
	case c.Type == schema.Text:
		to.AddText(text)
	case parquetfile.IsWide(c):
		to.AddWide(decimalDigits(text))
	case c.Type == schema.Decimal:
		_, low := decimalDigits(text)
		to.AddNumber(int64(low))
	case c.Type == schema.Float:
		// ParseFloat takes no sign before nan.
		unsigned, isNegative := bytes.CutPrefix(text, []byte("-"))
		f, err := strconv.ParseFloat(string(unsigned), 64)
		if isNegative {
			f = math.Copysign(f, -1)
		}
		to.AddNumber(int64(math.Float64bits(f)))
		return err
	default:
		n, err := strconv.ParseInt(string(text), 10, 64)
		to.AddNumber(n)
		return err
	}
	return nil
}

// decimalDigits returns the halves of a decimal without its point, in two's complement. DuckDB spells every digit of the scale.
func decimalDigits(text []byte) (high, low uint64) {
	digits, isNegative := bytes.CutPrefix(text, []byte("-"))
	for _, digit := range digits {
		if digit != '.' {
			over, tens := bits.Mul64(low, 10)
			sum, carry := bits.Add64(tens, uint64(digit-'0'), 0)
			high, low = high*10+over+carry, sum
		}
	}
	if isNegative {
		negated, borrow := bits.Sub64(0, low, 0)
		return -high - borrow, negated
	}
	return high, low
}
