package batch

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
)

// CanSpell reports whether a Speller takes a column. Floats and times are left to DuckDB, which has its own zones.
func CanSpell(c schema.Column) bool {
	return c.Type != schema.Float && c.Type != schema.Timestamp && c.Type != schema.TimestampTZ
}

// Speller appends a value that is not null, as text.
type Speller func(out []byte, b *Batch, row int) []byte

// Spellers returns the Speller of each of a batch's first columns.
func Spellers(columns schema.Columns) []Speller {
	spellers := make([]Speller, len(columns))
	for i, c := range columns {
		spellers[i] = NewSpeller(c, i, false)
	}
	return spellers
}

// NewSpeller returns the Speller of the column at a position, which agrees with duckdb.Spelled. With eras, a year
// before 1 is rather given as DuckDB casts it.
func NewSpeller(c schema.Column, position int, eras bool) Speller {
	switch {
	case c.Type == schema.Integer:
		return func(out []byte, b *Batch, row int) []byte { return strconv.AppendInt(out, b.Number(position, row), 10) }
	case c.Type == schema.Boolean:
		return func(out []byte, b *Batch, row int) []byte {
			return strconv.AppendBool(out, b.Number(position, row) != 0)
		}
	case c.Type == schema.Date:
		day, text := int64(0), appendDate(nil, 0, eras) // Neighbours mostly have the same.
		return func(out []byte, b *Batch, row int) []byte {
			if next := b.Number(position, row); next != day {
				day, text = next, appendDate(text[:0], next, eras)
			}
			return append(out, text...)
		}
	case parquetfile.IsWide(c):
		return func(out []byte, b *Batch, row int) []byte {
			high, low := b.Wide(position, row)
			return withPoint(appendWide(out, high, low), len(out), c.Scale)
		}
	case c.Type == schema.Decimal:
		return func(out []byte, b *Batch, row int) []byte {
			return withPoint(strconv.AppendInt(out, b.Number(position, row), 10), len(out), c.Scale)
		}
	default:
		return func(out []byte, b *Batch, row int) []byte { return append(out, b.Text(position, row)...) }
	}
}

func appendWide(out []byte, high, low uint64) []byte {
	if int64(high) == int64(low)>>63 {
		return strconv.AppendInt(out, int64(low), 10)
	}
	n := big.NewInt(int64(high))
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(low)).Append(out, 10)
}

// withPoint makes a decimal of the integer that out has from start.
func withPoint(out []byte, start, scale int) []byte {
	if scale == 0 {
		return out
	}
	if out[start] == '-' {
		start++
	}
	for len(out)-start <= scale {
		out = insert(out, start, '0')
	}
	return insert(out, len(out)-scale, '.')
}

func insert(out []byte, at int, c byte) []byte {
	out = append(out, c)
	for i := len(out) - 1; i > at; i-- {
		out[i] = out[i-1]
	}
	out[at] = c
	return out
}

func appendDate(out []byte, days int64, eras bool) []byte {
	switch year, month, day := time.Unix(days*24*60*60, 0).UTC().Date(); {
	case days == math.MaxInt32:
		return append(out, "infinity"...)
	case days == -math.MaxInt32:
		return append(out, "-infinity"...)
	case year < 1 && eras:
		return fmt.Appendf(out, "%04d-%02d-%02d (BC)", 1-year, month, day)
	case year < 0:
		return fmt.Appendf(out, "-%04d-%02d-%02d", -year, month, day)
	case year > 9999:
		return fmt.Appendf(out, "%d-%02d-%02d", year, month, day)
	default:
		digit := func(n int) byte { return '0' + byte(n%10) }
		return append(out, digit(year/1000), digit(year/100), digit(year/10), digit(year), '-', digit(int(month)/10), digit(int(month)), '-', digit(day/10), digit(day))
	}
}
