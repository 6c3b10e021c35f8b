// Package batch carries typed rows from DuckDB to encoders that work on several cores. A batch ends by its bytes, where
// DuckDB's own end by their rows, so memory does not grow with the width of a row.
package batch

import (
	"encoding/binary"
	"slices"

	"daybook.dev/daybook/internal/data/schema"
)

// Batch is consecutive rows, column by column.
type Batch struct {
	Columns schema.Columns
	Rows    int

	vectors []vector
	// bytes holds the texts and the wide decimals of all columns.
	bytes []byte
}

// vector has for each row a number, or the start and the length of its bytes.
type vector struct {
	cells []int64
	nulls []bool
}

// grow adds rows whose values are yet to be set.
func (b *Batch) grow(rows, bytes int) {
	if bytes > cap(b.bytes)-len(b.bytes) {
		b.bytes = slices.Grow(b.bytes, max(bytes, len(b.bytes)))
	}
	if b.Rows += rows; b.Rows <= len(b.vectors[0].cells) {
		return
	}
	room := max(b.Rows, 2*len(b.vectors[0].cells))
	for i, old := range b.vectors {
		b.vectors[i] = vector{make([]int64, room), make([]bool, room)}
		copy(b.vectors[i].cells, old.cells)
		copy(b.vectors[i].nulls, old.nulls)
	}
}

// SetNull sets a null.
func (b *Batch) SetNull(column, row int) { b.vectors[column].nulls[row] = true }

// SetNumber sets a value as parquetfile.Values.AddNumber takes it.
func (b *Batch) SetNumber(column, row int, n int64) {
	v := &b.vectors[column]
	v.cells[row], v.nulls[row] = n, false
}

// SetText copies a text.
func (b *Batch) SetText(column, row int, text []byte) {
	b.SetNumber(column, row, int64(len(b.bytes))<<32|int64(len(text)))
	b.bytes = append(b.bytes, text...)
}

// SetWide sets a value as parquetfile.Values.AddWide takes it.
func (b *Batch) SetWide(column, row int, high, low uint64) {
	var both [16]byte
	binary.LittleEndian.PutUint64(both[:], high)
	binary.LittleEndian.PutUint64(both[8:], low)
	b.SetText(column, row, both[:])
}

// IsNull reports a null, which has no value.
func (b *Batch) IsNull(column, row int) bool { return b.vectors[column].nulls[row] }

// Number returns what SetNumber was given.
func (b *Batch) Number(column, row int) int64 { return b.vectors[column].cells[row] }

// Text returns what SetText was given. It is valid as long as the batch.
func (b *Batch) Text(column, row int) []byte {
	cell := b.vectors[column].cells[row]
	return b.bytes[cell>>32:][:uint32(cell)]
}

// Wide returns what SetWide was given.
func (b *Batch) Wide(column, row int) (high, low uint64) {
	both := b.Text(column, row)
	return binary.LittleEndian.Uint64(both), binary.LittleEndian.Uint64(both[8:])
}
