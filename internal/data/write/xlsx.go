package write

import (
	"archive/zip"
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/archive"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
)

// Excel's limits.
const (
	sheetRows      = 1_048_576
	sheetColumns   = 16_384
	cellCharacters = 32_767
)

func init() { encoders[v1alpha1.OutputXLSX] = encodeXLSX }

// encodeXLSX counts first, which is quicker than writing rows that will not fit.
func encodeXLSX(ctx context.Context, db *duckdb.Engine, rows duckdb.Relation, o Options) (content, error) {
	if len(rows.Columns) > sheetColumns {
		return content{}, fault.Permanentf("%d columns are more than the 16,384 of an Excel sheet: select fewer, or write CSV or Parquet", len(rows.Columns))
	}
	layout, err := layOut(rows.Columns, o.XLSX)
	if err == nil {
		err = layout.measure(ctx, db, rows)
	}
	if err != nil {
		return content{}, err
	}
	if last := layout.headerRow() + layout.rows; last > sheetRows || last == sheetRows && layout.hasTotals {
		return content{}, fault.Permanentf("%d rows, with the header and any title or totals, are more than the 1,048,576 rows of an Excel sheet: "+
			"send fewer, or write CSV or Parquet", layout.rows)
	}
	return content{fill: func(out io.Writer) error { return writeWorkbook(ctx, out, db, rows, layout) }}, nil
}

// writeWorkbook writes one sheet, with instants as local times in the engine's zone.
// It does not use excelize, which replaces control characters and builds the whole archive in memory.
func writeWorkbook(ctx context.Context, out io.Writer, db *duckdb.Engine, rows duckdb.Relation, layout *sheetLayout) error {
	zipped := zip.NewWriter(out)
	var last io.Writer
	for _, part := range workbookParts(layout) {
		var err error
		if last, err = zipped.CreateHeader(&zip.FileHeader{Name: part.name, Method: zip.Deflate, Modified: archive.ZipEpoch}); err != nil {
			return err
		}
		if _, err = io.WriteString(last, xmlDeclaration+part.content); err != nil {
			return err
		}
	}
	s := sheet{sheetLayout: layout, out: bufio.NewWriterSize(last, bufferBytes), zone: db.Options().Zone}
	if err := s.write(ctx, db, rows); err != nil {
		return err
	}
	return zipped.Close()
}

type sheet struct {
	*sheetLayout
	// out reports an error at each later write too, and at Flush.
	out  *bufio.Writer
	zone *time.Location
	// letters name the columns, and written counts the rows of data.
	letters []string
	written int64
	// line is the row being written, and number its own.
	line   []byte
	number string
}

func (s *sheet) write(ctx context.Context, db *duckdb.Engine, rows duckdb.Relation) error {
	for i := range s.columns {
		s.letters = append(s.letters, tabular.ColumnLetters(i))
	}
	if err := s.writeTop(); err != nil {
		return err
	}
	if err := eachRow(ctx, db, rows, s.writeRow); err != nil {
		return err
	}
	if s.hasTotals {
		s.writeTotals()
	}
	_, _ = s.out.WriteString(sheetEnd)
	return s.out.Flush()
}

// writeTop writes the title and the header.
func (s *sheet) writeTop() error {
	if s.title != "" {
		if err := checkLength([]byte(s.title), func() string { return s.field + ".title" }); err != nil {
			return err
		}
		s.startRow(1)
		s.addText(0, titleStyle, []byte(s.title))
		_ = s.endRow()
	}
	s.startRow(s.headerRow())
	for i, c := range s.columns {
		if err := checkLength([]byte(c.Name), func() string { return place(0, c.Column) }); err != nil {
			return err
		}
		if c.Type.IsNumber() || c.Type.IsTime() {
			s.addText(i, rightHeaderStyle, []byte(c.Name))
		} else {
			s.addText(i, headerStyle, []byte(c.Name))
		}
	}
	return s.endRow()
}

func (s *sheet) writeRow(row duckdb.Row) error {
	s.written++
	s.startRow(s.headerRow() + s.written)
	for i, value := range row {
		if value == nil {
			continue
		}
		c := &s.columns[i]
		if err := checkLength(value, func() string { return place(s.written, c.Column) }); err != nil {
			return err
		}
		switch cell, style := cellOf(value, c.Column, s.zone); {
		case style == textStyle && c.total != nil && c.Type.IsNumber():
			return fault.Permanentf("%s is %q, which Excel cannot hold as a number, so its total would be wrong: round it in a query, "+
				"or take the column out of %s.totals", place(s.written, c.Column), cell, s.field)
		case style == textStyle:
			s.addText(i, style, cell)
		case style == booleanStyle:
			s.addCell(i, style, ` t="b"><v>`, cell)
		default:
			if s.addCell(i, cmp.Or(c.style, style), "><v>", cell); c.total != nil {
				c.total.add(cell)
			}
		}
	}
	return s.endRow()
}

// writeTotals stores each formula with its result, for the readers that do not calculate.
func (s *sheet) writeTotals() {
	first, last := s.headerRow()+1, s.headerRow()+s.written
	s.startRow(last + 1)
	for i, c := range s.columns {
		switch {
		case c.total != nil:
			s.addCell(i, c.totalStyle, fmt.Sprintf("><f>SUM(%[1]s%[2]d:%[1]s%[3]d)</f><v>", s.letters[i], first, last), []byte(c.total.String()))
		case i == s.label:
			s.addText(i, totalStyle, []byte("Total"))
		default:
			s.startCell(i, totalStyle)
			s.line = append(s.line, "/>"...)
		}
	}
	_ = s.endRow()
}

func (s *sheet) startRow(number int64) {
	s.number = strconv.FormatInt(number, 10)
	s.line = append(s.line[:0], `<row r="`+s.number+`">`...)
}

func (s *sheet) endRow() error {
	s.line = append(s.line, "</row>"...)
	_, err := s.out.Write(s.line)
	return err
}

func (s *sheet) startCell(column, style int) {
	s.line = append(s.line, `<c r="`+s.letters[column]+s.number+`" s="`+strconv.Itoa(style)+`"`...)
}

// addCell takes what stands between a cell's style and its value.
func (s *sheet) addCell(column, style int, between string, value []byte) {
	s.startCell(column, style)
	s.line = append(append(append(s.line, between...), value...), "</v></c>"...)
}

func (s *sheet) addText(column, style int, text []byte) {
	s.startCell(column, style)
	s.line = append(appendCellText(append(s.line, ` t="inlineStr"><is>`...), text), "</is></c>"...)
}

func checkLength(text []byte, place func() string) error {
	if len(text) <= cellCharacters || excelLength(text) <= cellCharacters {
		return nil
	}
	return fault.Permanentf("%s has %d characters, more than the 32,767 of an Excel cell: leave it out, or write CSV or Parquet", place(), excelLength(text))
}

// excelLength counts as Excel does, in UTF-16.
func excelLength(text []byte) (length int) {
	for _, c := range string(text) {
		length += utf16.RuneLen(c)
	}
	return length
}

// appendCellText writes the characters that XML lacks as _x0001_. Text that only looks like that is cut into runs
// after the underscore, since not every reader undoes the format's own escape for it.
func appendCellText(line, text []byte) []byte {
	const start, end = `<t xml:space="preserve">`, "</t>"
	lookalikes := escapeLookalike().FindAllIndex(text, -1)
	if lookalikes == nil {
		return append(appendXML(append(line, start...), text), end...)
	}
	from := 0
	for _, found := range append(lookalikes, []int{len(text) - 1}) {
		line = append(appendXML(append(line, "<r>"+start...), text[from:found[0]+1]), end+"</r>"...)
		from = found[0] + 1
	}
	return line
}

func appendXML(line, text []byte) []byte {
	for _, c := range string(text) {
		switch {
		case c == '&', c == '<', c == '>', c == '\r':
			line = fmt.Appendf(line, "&#%d;", c)
		case c < ' ' && c != '\t' && c != '\n', c == 0xFFFE, c == 0xFFFF:
			line = fmt.Appendf(line, "_x%04X_", c)
		default:
			line = utf8.AppendRune(line, c)
		}
	}
	return line
}
