package xlsx

import (
	"bytes"
	"io"
	"slices"
	"strconv"

	"daybook.dev/daybook/internal/data/tabular"
)

// maxColumns is the width of a sheet, A to XFD.
const maxColumns = 16384

// sheetRow is a row's cells that hold something, from left to right.
type sheetRow struct {
	// Number counts from 1.
	Number int
	Cells  []sheetCell
}

// Size returns about how many bytes the row takes.
func (r *sheetRow) Size() (size int) {
	const cellBytes = 48
	for _, cell := range r.Cells {
		size += cellBytes + len(cell.Value)
	}
	return size
}

// Clone returns a row that outlives the next call of Next.
func (r *sheetRow) Clone() *sheetRow {
	clone := &sheetRow{Number: r.Number, Cells: slices.Clone(r.Cells)}
	for i := range clone.Cells {
		clone.Cells[i].Value = bytes.Clone(clone.Cells[i].Value)
	}
	return clone
}

// cellRange is a block of merged cells. Columns count from 0 and rows from 1.
type cellRange struct{ Left, Top, Right, Bottom int }

func (r cellRange) String() string {
	return cellName(r.Left, r.Top) + ":" + cellName(r.Right, r.Bottom)
}

// sheetRows reads one sheet from top to bottom.
type sheetRows struct {
	// Merged, if set, is called for each merged range. A sheet lists them after its last row.
	Merged func(cellRange)

	scanner  *scanner
	styles   []style
	strings  *sharedStrings
	from1904 bool
	inData   bool
	row      sheetRow
	// values backs the row's cells, and stored is the latest cell as the file has it.
	values, stored []byte
}

// Rows opens a sheet. Only the first call uses its spill, which all sheets then share.
func (w *workbook) Rows(sheet sheetTab, spill spillFile) (_ *sheetRows, err error) {
	r := &sheetRows{scanner: w.scan(sheet.part), from1904: w.from1904}
	if r.scanner.err != nil {
		return nil, r.scanner.err
	}
	if w.strings == nil {
		if w.styles, err = w.readStyles(); err != nil {
			return nil, err
		}
		if w.strings, err = w.readStrings(spill); err != nil {
			return nil, err
		}
	}
	r.styles, r.strings = w.styles, w.strings
	return r, nil
}

// Peek is like Rows, for reading only a sheet's top. It does not count against the limit.
func (w *workbook) Peek(sheet sheetTab, spill spillFile) (*sheetRows, error) {
	rows, err := w.Rows(sheet, spill)
	if err == nil {
		w.left += w.parts[sheet.part].UncompressedSize64
	}
	return rows, err
}

// HasData reports whether a sheet may hold a value. It stops at the first, or after a few MiB, and then assumes one.
func (w *workbook) HasData(sheet sheetTab) bool {
	defer func(left uint64) { w.left = left }(w.left)
	s := w.scan(sheet.part)
	s.source = io.LimitReader(s.source, maxBytes)
	for s.err == nil && s.depth > 0 {
		if s.step(nil) && (s.is("v") || s.is("is") || s.is("f")) {
			return true
		}
	}
	return s.err != nil
}

// Next returns the next row that holds something, which is valid until the next call, and then io.EOF.
// An error about one cell is a *cellError.
func (r *sheetRows) Next() (*sheetRow, error) {
	s := r.scanner
	for {
		for r.inData && s.child(2) {
			if !s.is("row") {
				continue
			}
			if r.readRow(); s.err == nil && len(r.row.Cells) > 0 {
				return &r.row, nil
			}
		}
		if !s.child(1) {
			break
		}
		if r.inData = s.is("sheetData"); s.is("mergeCells") {
			r.readMerged()
		}
	}
	if err := s.finish(); err != nil {
		return nil, err
	}
	return nil, io.EOF
}

func (r *sheetRows) readRow() {
	s, previous := r.scanner, r.row.Number
	r.row, r.values = sheetRow{Number: previous + 1, Cells: r.row.Cells[:0]}, r.values[:0]
	for name, value := s.nextAttribute(); name != nil; name, value = s.nextAttribute() {
		if string(name) == "r" {
			r.row.Number = parseIndex(value)
			break
		}
	}
	for column := r.plainCells(-1); s.child(3); column = r.plainCells(column) {
		if s.is("c") {
			column = r.readCell(column)
		}
	}
	if r.row.Number <= previous {
		s.fail(damaged("its rows are out of order after row %d", previous))
	}
}

func (r *sheetRows) readMerged() {
	for s := r.scanner; s.child(2) && r.Merged != nil; {
		first, last, _ := bytes.Cut([]byte(s.attribute("ref")), []byte(":"))
		var merged cellRange
		merged.Left, merged.Top = parseCellName(first)
		if merged.Right, merged.Bottom = parseCellName(last); min(merged.Left, merged.Top, merged.Right, merged.Bottom) >= 0 {
			r.Merged(merged)
		}
	}
}

// parseCellName reads B7 as 1 and 7. What is missing or wrong is -1.
func parseCellName(name []byte) (column, row int) {
	letters := 0
	for ; letters < min(len(name), 4) && name[letters]|0x20 >= 'a' && name[letters]|0x20 <= 'z'; letters++ {
		column = 26*column + int(name[letters]|0x20-'a') + 1
	}
	return column - 1, parseIndex(name[letters:])
}

// cellName spells column 1 of row 7 as B7.
func cellName(column, row int) string { return tabular.ColumnLetters(column) + strconv.Itoa(row) }
