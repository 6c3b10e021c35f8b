package fixed

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/tabular"
)

// cutter cuts lines into cells, which point into the line wherever they can.
type cutter struct {
	*v1alpha1.FixedWidthReading
	// width is the last column's last position.
	width        int
	nulls        []string
	decimalComma bool

	line []byte
	// starts holds the offset of each character of the line, and then its length. It is empty if each byte is a position.
	starts []int
	// lastBytes and lastLength are those of the row before.
	lastBytes, lastLength int
	current               tabular.Row
	numbers               []byte
}

func newCutter(layout *v1alpha1.FixedWidthReading, settings v1alpha1.CSVReading) *cutter {
	c := &cutter{
		FixedWidthReading: layout, width: int(layout.Columns[len(layout.Columns)-1].To),
		decimalComma: settings.Decimal == "," || settings.Thousands == ".",
	}
	for _, text := range settings.NullValues {
		c.nulls = append(c.nulls, string(tabular.Trim([]byte(text))))
	}
	return c
}

// load takes the next line, and returns its length in positions.
func (c *cutter) load(line []byte) int {
	if c.line, c.starts = line, c.starts[:0]; c.Unit == v1alpha1.UnitBytes || utf8.RuneCount(line) == len(line) {
		return len(line)
	}
	for at := range string(line) {
		c.starts = append(c.starts, at)
	}
	c.starts = append(c.starts, len(line))
	return len(c.starts) - 1
}

// offset returns where the text after a number of positions starts.
func (c *cutter) offset(positions int32) int {
	if len(c.starts) == 0 {
		return min(int(positions), len(c.line))
	}
	return c.starts[min(int(positions), len(c.starts)-1)]
}

func (c *cutter) cell(column v1alpha1.FixedWidthColumn) []byte {
	return tabular.Trim(c.line[c.offset(column.From-1):c.offset(column.To)])
}

// texts returns what any line has in the named columns.
func (c *cutter) texts(line []byte) (texts []string) {
	c.load(line)
	for _, column := range c.Columns {
		if column.Name == "" {
			continue
		}
		cell := c.cell(column)
		if c.isNull(cell) {
			cell = nil
		} else if number, ok := c.number(cell, column); ok {
			cell = number
		}
		texts = append(texts, string(cell))
	}
	return texts
}

// row cuts a line of data. The row is valid until the next.
func (c *cutter) row(line []byte) (*tabular.Row, error) {
	if err := c.checkLength(c.load(line)); err != nil {
		return nil, err
	}
	c.current.Cells, c.numbers = c.current.Cells[:0], c.numbers[:0]
	var end int32
	for _, column := range c.Columns {
		if column.From-1 > end && len(tabular.Trim(line[c.offset(end):c.offset(column.From-1)])) > 0 {
			return nil, outside(fmt.Sprintf("in positions %d to %d", end+1, column.From-1))
		}
		if end = column.To; column.Name == "" {
			continue
		}
		cell := c.cell(column)
		switch {
		case c.isNull(cell):
			cell = nil
		case c.Unit == v1alpha1.UnitBytes && !utf8.Valid(cell):
			return nil, fmt.Errorf("the column %s has half of a character: correct its positions, or remove %s.unit", column.Name, block)
		case column.Decimals != nil:
			var ok bool
			if cell, ok = c.number(cell, column); !ok {
				return nil, fmt.Errorf("%s in column %s is not digits with at most a sign: have it corrected, or correct that column's positions or decimals in %s",
					tabular.Quote(string(c.cell(column))), column.Name, block)
			}
		}
		c.current.Cells = append(c.current.Cells, cell)
	}
	if len(tabular.Trim(line[c.offset(end):])) > 0 {
		return nil, outside(fmt.Sprintf("after position %d", end))
	}
	return &c.current, nil
}

func outside(where string) error {
	return fmt.Errorf("it has text %s, where there is no column, so its values may have shifted: have it corrected, "+
		"or list those positions in %s.columns, without a name to pass over them", where, block)
}

func (c *cutter) isNull(cell []byte) bool {
	return len(cell) == 0 || len(c.nulls) > 0 && slices.Contains(c.nulls, string(cell))
}

func (c *cutter) checkLength(length int) error {
	size := len(c.line)
	isPaddedInBytes := length < size && size == c.width || !c.ShortLines && size == c.lastBytes && length != c.lastLength
	c.lastBytes, c.lastLength = size, length
	switch {
	case isPaddedInBytes && c.Unit == "":
		return fmt.Errorf("it has %d characters in %d bytes, and the lines seem to be padded to a number of bytes: set %s.unit to Bytes or Characters", length, size, block)
	case length >= c.width:
		return nil
	case bytes.IndexByte(c.line, '\t') >= 0:
		return errors.New("it is short and has a tab, so its positions are not known: have it padded with spaces")
	case !c.ShortLines:
		return fmt.Errorf("it ends at position %d, and the columns at %d: have it sent again, or if the sender drops the spaces at the end of a line, "+
			"set %s.shortLines", length, c.width, block)
	default:
		return nil
	}
}

// number writes the digits of a column that has decimals as a plain number.
func (c *cutter) number(cell []byte, column v1alpha1.FixedWidthColumn) (_ []byte, ok bool) {
	if column.Decimals == nil {
		return nil, false
	}
	sign, digits := byte('+'), cell
	if last := len(cell) - 1; cell[0] == '-' || cell[0] == '+' {
		sign, digits = cell[0], cell[1:]
	} else if cell[last] == '-' || cell[last] == '+' {
		sign, digits = cell[last], cell[:last]
	}
	if digits = tabular.Trim(digits); len(digits) == 0 || infer.DigitsEnd(digits, 0) < len(digits) {
		return nil, false
	}
	for len(digits) > 0 && digits[0] == '0' {
		digits = digits[1:]
	}
	start, places := len(c.numbers), int(*column.Decimals)
	if c.numbers = infer.AppendDecimal(c.numbers, sign == '-' && len(digits) > 0, digits, places); c.decimalComma && places > 0 {
		c.numbers[len(c.numbers)-places-1] = ','
	}
	return c.numbers[start:], true
}
