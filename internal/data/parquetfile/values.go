// Package parquetfile encodes a table's Parquet files from values that already have their types.
//
// Any goroutine may encode a row group, one column at a time, and then append it to a Writer. arrow-go writes the page
// headers and the footer. The pages are encoded here, because a whole refresh takes at least a quarter more CPU time
// with arrow-go's column writers. BenchmarkEncoders compares the two.
package parquetfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/parquet/metadata"

	"daybook.dev/daybook/internal/data/schema"
)

// narrowDigits is the greatest precision of a decimal that is stored in 64 bits.
const narrowDigits = 18

// IsWide reports whether a column is a decimal of 128 bits, whose values are added with AddWide.
func IsWide(c schema.Column) bool { return c.Type == schema.Decimal && c.Precision > narrowDigits }

// Values is one column of a row group. Its zero value is empty.
type Values struct {
	// nulls holds, for each null, how many values come before it.
	nulls   []int32
	numbers []int64
	texts   [][]byte
	wides   []wide
}

// wide is a number of 128 bits in two's complement, with its highest byte first.
type wide [16]byte

func (v *Values) count() int { return len(v.numbers) + len(v.texts) + len(v.wides) }

// AddNull adds a null.
func (v *Values) AddNull() { v.nulls = append(v.nulls, int32(v.count())) }

// AddText adds valid UTF-8, which must stay as it is until the column is encoded.
func (v *Values) AddText(text []byte) { v.texts = append(v.texts, text) }

// AddNumber adds an integer, a decimal's digits, a float's bits, 0 or 1 for a boolean, a date's days since 1970,
// or a time's microseconds since then.
func (v *Values) AddNumber(n int64) { v.numbers = append(v.numbers, n) }

// RepeatNumber adds the last number again, a number of times.
func (v *Values) RepeatNumber(times int) {
	numbers, last := v.numbers, v.numbers[len(v.numbers)-1]
	for range times {
		numbers = append(numbers, last)
	}
	v.numbers = numbers
}

// AddWide adds a decimal's digits, as the high and low halves of a 128-bit number in two's complement.
func (v *Values) AddWide(high, low uint64) {
	var w wide
	binary.BigEndian.PutUint64(w[:8], high)
	binary.BigEndian.PutUint64(w[8:], low)
	v.wides = append(v.wides, w)
}

func (v *Values) reset() {
	v.nulls, v.numbers, v.texts, v.wides = v.nulls[:0], v.numbers[:0], v.texts[:0], v.wides[:0]
}

// maxBoundBytes is the longest text that is kept as a bound, in the file's footer and then in a manifest.
const maxBoundBytes = 256

// appendPlain writes the values, without the nulls, in Parquet's plain encoding.
func (v *Values) appendPlain(out []byte, c schema.Column) []byte {
	switch {
	case c.Type == schema.Text:
		for _, text := range v.texts {
			out = append(binary.LittleEndian.AppendUint32(out, uint32(len(text))), text...)
		}
	case IsWide(c):
		for _, w := range v.wides {
			out = append(out, w[:]...)
		}
	case c.Type == schema.Boolean:
		for i, n := range v.numbers {
			if i%8 == 0 {
				out = append(out, 0)
			}
			out[len(out)-1] |= byte(n) << (i % 8)
		}
	case c.Type == schema.Date:
		for _, n := range v.numbers {
			out = binary.LittleEndian.AppendUint32(out, uint32(n))
		}
	default:
		for _, n := range v.numbers {
			out = binary.LittleEndian.AppendUint64(out, uint64(n))
		}
	}
	return out
}

// bounds returns the minimum and maximum. Floats get none, since readers would conclude that there is no NaN.
func (v *Values) bounds(c schema.Column) (stats metadata.EncodedStatistics) {
	var lower, upper []byte
	switch {
	case v.count() == 0 || c.Type == schema.Float:
		return stats
	case c.Type == schema.Text:
		if lower, upper = textBounds(v.texts); max(len(lower), len(upper)) > maxBoundBytes {
			return stats
		}
		lower, upper = append([]byte{}, lower...), append([]byte{}, upper...)
	case IsWide(c):
		least, greatest := slices.MinFunc(v.wides, compareWides), slices.MaxFunc(v.wides, compareWides)
		lower, upper = least[:], greatest[:]
	default:
		plain := func(n int64) []byte { return (&Values{numbers: []int64{n}}).appendPlain(nil, c) }
		lower, upper = plain(slices.Min(v.numbers)), plain(slices.Max(v.numbers))
	}
	return metadata.EncodedStatistics{HasMin: true, Min: lower, HasMax: true, Max: upper}
}

func textBounds(texts [][]byte) (lower, upper []byte) {
	lower, upper = texts[0], texts[0]
	for _, text := range texts {
		if len(text) > 0 && len(lower) > 0 && lower[0] < text[0] && text[0] < upper[0] {
			continue
		}
		if bytes.Compare(text, lower) < 0 {
			lower = text
		} else if bytes.Compare(text, upper) > 0 {
			upper = text
		}
	}
	return lower, upper
}

func compareWides(a, b wide) int {
	return cmp.Or(cmp.Compare(int8(a[0]), int8(b[0])), bytes.Compare(a[:], b[:]))
}
