package batch

import (
	"bytes"
	"encoding/binary"
	"math"

	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
)

// Key is a column to sort by.
type Key struct {
	Column                 int
	Descending, NullsFirst bool
}

// Each field of a record begins with one of these. They lie between 0x00 and 0xFF, which may follow the zero byte in a text.
const nullFirst, notNull, nullLast = 1, 2, 3

const signBit = 1 << 63

type kind uint8

const (
	numberKind kind = iota
	floatKind
	wideKind
	textKind
)

func kindOf(c schema.Column) kind {
	switch {
	case c.Type == schema.Text:
		return textKind
	case c.Type == schema.Float:
		return floatKind
	case parquetfile.IsWide(c):
		return wideKind
	default:
		return numberKind
	}
}

// layout writes rows as records whose bytes compare as the rows do: first the keys, and then every column, from
// which the row is read back. So only rows that are the same can tie.
type layout struct {
	keys  []Key
	kinds []kind
}

func newLayout(columns schema.Columns, keys []Key) (l layout) {
	for _, c := range columns {
		l.kinds = append(l.kinds, kindOf(c))
	}
	for i, key := range keys {
		// Keys that only repeat the first columns take no room.
		if key != (Key{Column: i}) || l.kinds[i] == floatKind {
			l.keys = keys
			break
		}
	}
	return l
}

// appendRecord also returns how many of the record's bytes are keys.
func (l layout) appendRecord(out []byte, b *Batch, row int) (_ []byte, keyBytes int) {
	first := len(out)
	for _, key := range l.keys {
		start := len(out)
		switch kind := l.kinds[key.Column]; {
		case key.NullsFirst && b.IsNull(key.Column, row):
			out = append(out, nullFirst)
		case kind == floatKind && !b.IsNull(key.Column, row):
			n := b.Number(key.Column, row)
			if f := math.Float64frombits(uint64(n)); f == 0 { // -0 ties with 0, and a NaN with any other.
				n = 0
			} else if math.IsNaN(f) {
				n = math.MaxInt64
			}
			out = binary.BigEndian.AppendUint64(append(out, notNull), floatRank(n))
		default:
			out = appendField(out, kind, b, key.Column, row)
		}
		for i := start + 1; key.Descending && i < len(out); i++ {
			out[i] = ^out[i]
		}
	}
	return l.appendFields(out, b, 0, row), len(out) - first
}

// appendFields writes what follows the keys. The layout's columns are the batch's from first on.
func (l layout) appendFields(out []byte, b *Batch, first, row int) []byte {
	for i, kind := range l.kinds {
		out = appendField(out, kind, b, first+i, row)
	}
	return out
}

func appendField(out []byte, kind kind, b *Batch, column, row int) []byte {
	if b.IsNull(column, row) {
		return append(out, nullLast)
	}
	switch out = append(out, notNull); kind {
	case textKind:
		text := b.Text(column, row)
		for zero := bytes.IndexByte(text, 0); zero >= 0; zero = bytes.IndexByte(text, 0) {
			out, text = append(append(out, text[:zero]...), 0, 0xFF), text[zero+1:]
		}
		return append(append(out, text...), 0)
	case wideKind:
		high, low := b.Wide(column, row)
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(out, high^signBit), low)
	case floatKind:
		return binary.BigEndian.AppendUint64(out, floatRank(b.Number(column, row)))
	default:
		return binary.BigEndian.AppendUint64(out, uint64(b.Number(column, row))^signBit)
	}
}

// negativeNaNs is how many there are. They would be below every number, and wrap around to be above.
const negativeNaNs = 1<<52 - 1

// floatRank turns a float's bits into an integer with the same order, and floatOf turns that back.
func floatRank(n int64) uint64 { return (uint64(flipNegative(n)) ^ signBit) - negativeNaNs }

func floatOf(rank uint64) int64 { return flipNegative(int64((rank + negativeNaNs) ^ signBit)) }

func flipNegative(n int64) int64 { return n ^ int64(uint64(n>>63)>>1) }

// addTo gives a Line the row of a record's fields, and may change them.
func (l layout) addTo(line *Line, fields []byte) error {
	b, _, err := line.Take([]int{len(fields) + CellBytes*len(l.kinds)})
	if err == nil {
		l.setRow(b, b.Rows-1, fields)
	}
	return err
}

func (l layout) setRow(b *Batch, row int, fields []byte) {
	number := func() uint64 {
		n := binary.BigEndian.Uint64(fields)
		fields = fields[8:]
		return n
	}
	for column, kind := range l.kinds {
		isNull := fields[0] == nullLast
		switch fields = fields[1:]; {
		case isNull:
			b.SetNull(column, row)
		case kind == textKind:
			var text []byte
			text, fields = cutText(fields)
			b.SetText(column, row, text)
		case kind == wideKind:
			high := number() ^ signBit
			b.SetWide(column, row, high, number())
		case kind == floatKind:
			b.SetNumber(column, row, floatOf(number()))
		default:
			b.SetNumber(column, row, int64(number()^signBit))
		}
	}
}

// cutText removes the marks after a text's zero bytes in place.
func cutText(fields []byte) (text, rest []byte) {
	end := bytes.IndexByte(fields, 0)
	text, rest = fields[:end], fields[end+1:]
	for len(rest) > 0 && rest[0] == 0xFF {
		end = bytes.IndexByte(rest, 0)
		text, rest = append(append(text, 0), rest[1:end]...), rest[end+1:]
	}
	return text, rest
}
