package spool

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
)

// cellEncoder converts one part's cells of a column to the column's type.
type cellEncoder struct {
	// written converts the cells that are tagged as written, and usual the others.
	written, usual *infer.Converter
	// rewritesNumbers says that numbers are not all like -12.50.
	rewritesNumbers bool
	scratch         []byte
}

func (c *cellEncoder) addAll(values *parquetfile.Values, cells []byte) error {
	read := &c.usual.Column
	isText := read.Type == schema.Text
	isPlain := !c.rewritesNumbers && (read.Type == schema.Integer || read.Type == schema.Decimal && !parquetfile.IsWide(*read))
	for len(cells) > 0 {
		if isText {
			cells = addShortTexts(values, cells)
		} else if isPlain {
			cells = addShortNumbers(values, cells, read.Scale)
		}
		if len(cells) == 0 {
			break
		}
		cell, isWritten, rest := cutCell(cells)
		tagged := cells[:len(cells)-len(rest)]
		cells = rest
		if isText && cell != nil {
			values.AddText(cell)
			continue
		}
		r := c.usual
		if isWritten {
			r = c.written
		}
		if cell = tabular.Trim(cell); len(cell) == 0 {
			values.AddNull()
		} else if !c.add(values, cell, r) {
			return fmt.Errorf("%s was taken for %s, and is not", tabular.Quote(string(cell)), infer.DescribeType(r.Column))
		} else if read.Type == schema.Date {
			// Most often all rows of a file have the same date.
			times := repeats(tagged, cells)
			values.RepeatNumber(times)
			cells = cells[times*len(tagged):]
		}
	}
	return nil
}

// repeats counts at least half of the times that a cell comes again at the start of cells, by doubling what it compares.
func repeats(cell, cells []byte) int {
	end := 0
	for same := cell; bytes.HasPrefix(cells[end:], same); same = cells[:end] {
		end += len(same)
	}
	return end / len(cell)
}

// addShortTexts is a fast path for cells whose tag is one byte. It returns the cells from the first other one on.
func addShortTexts(values *parquetfile.Values, cells []byte) []byte {
	at := 0
	for at < len(cells) && int8(cells[at]) > nullTag {
		end := at + 1 + int(cells[at]-1)>>1
		values.AddText(cells[at+1 : end])
		at = end
	}
	return cells[at:]
}

// addShortNumbers is a fast path for unsigned numbers of up to 18 characters that have just the column's places.
// It returns the cells from the first other one on.
func addShortNumbers(values *parquetfile.Values, cells []byte, scale int) []byte {
	for len(cells) > 0 && cells[0] > 2 && cells[0] <= 2*infer.SmallDecimalDigits+1 {
		cell := cells[1 : 1+int(cells[0]-1)>>1]
		pointAt := len(cell) - scale - tabular.OneIf(scale > 0)
		if pointAt < 1 || scale > 0 && cell[pointAt] != '.' {
			break
		}
		n, isNumber := unscaled(cell, pointAt)
		if !isNumber {
			break
		}
		values.AddNumber(n)
		cells = cells[1+len(cell):]
	}
	return cells
}

// unscaled reads digits, and passes over the character at pointAt.
func unscaled(cell []byte, pointAt int) (n int64, isNumber bool) {
	if len(cell) <= 8 && cap(cell) >= 8 {
		// The number moves to the word's end, and the digits before a point move over it.
		padding := 8 * uint(8-len(cell))
		digits := tabular.LoadDigits(cell) << padding
		if pointAt < len(cell) {
			point := tabular.Digits(1) << (padding + 8*uint(pointAt))
			digits = digits&(point-1)<<8 | digits&^(point<<8-1)
		}
		return digits.Number(), digits.Others() == 0
	}
	for i, b := range cell {
		if b -= '0'; b <= 9 {
			n = 10*n + int64(b)
		} else if i != pointAt {
			return 0, false
		}
	}
	return n, true
}

// add reports whether the value fits. The Decision guarantees that, so false means a bug.
func (c *cellEncoder) add(values *parquetfile.Values, value []byte, r *infer.Converter) bool {
	switch r.Type {
	case schema.Integer, schema.Decimal, schema.Float:
		if c.rewritesNumbers {
			c.scratch = r.Append(c.scratch[:0], value)
			value = c.scratch
		}
		return addNumber(values, value, &r.Column)
	case schema.Boolean:
		values.AddNumber(int64(tabular.OneIf(value[0]|0x20 == 't')))
		return infer.IsBoolean(value)
	default:
		n, fits := r.SinceEpoch(value)
		values.AddNumber(n)
		return fits
	}
}

// addNumber takes a number such as -12.50, or for a float any that strconv does.
func addNumber(values *parquetfile.Values, text []byte, c *schema.Column) bool {
	if c.Type == schema.Float {
		f, err := strconv.ParseFloat(string(text), 64)
		values.AddNumber(int64(math.Float64bits(f)))
		return err == nil
	}
	negative := text[0] == '-'
	high, low, fits := infer.Unscaled(text[tabular.OneIf(negative):], c.Scale)
	switch isWide := parquetfile.IsWide(*c); {
	case isWide && negative:
		values.AddWide(^high+uint64(tabular.OneIf(low == 0)), -low)
	case isWide:
		values.AddWide(high, low)
	case high != 0 || low > math.MaxInt64+uint64(tabular.OneIf(negative)):
		return false
	case negative:
		values.AddNumber(-int64(low))
	default:
		values.AddNumber(int64(low))
	}
	return fits
}

// addConstant adds one of Output.Added's values to a number of rows.
func addConstant(values *parquetfile.Values, c schema.Column, text string, rows int) error {
	value := []byte(text)
	if c.Type == schema.Text {
		for range rows {
			values.AddText(value)
		}
		return nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	fits := err == nil
	if c.Type != schema.Integer && text != "" {
		n, fits = infer.ISOConverter(c).SinceEpoch(value)
	}
	if !fits {
		return fmt.Errorf("%s is no %s", tabular.Quote(text), c.Type)
	}
	for range rows {
		values.AddNumber(n)
	}
	return nil
}
