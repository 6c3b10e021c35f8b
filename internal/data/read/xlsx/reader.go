// Package xlsx reads one sheet of an Excel workbook, in memory that does not grow with it.
package xlsx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/read/format"
	"daybook.dev/daybook/internal/data/read/header"
	"daybook.dev/daybook/internal/data/read/scratch"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
)

const maxAheadBytes = 32 << 20

type reader struct {
	tabular.Row
	// name is the file's, and then also the sheet's.
	name     string
	settings v1alpha1.XLSXReading
	nulls    []string
	known    header.Names
	spilled  *scratch.File
	strings  *scratch.File
	book     *workbook
	rows     *sheetRows
	// ahead holds the rows that were read to find the header or the footer, and ended says that no others follow.
	ahead      []*sheetRow
	aheadBytes int
	ended      bool
	// left is the sheet's column of the first name.
	left, headerRow int
	// merged holds the ranges that may touch the header. A short sheet lists them before that is found.
	merged    []cellRange
	titleRows []header.Row
	names     []string
	notes     format.Notes
}

var _ format.TitledReader = (*reader)(nil)

// Open chooses a sheet, and reads it down to its first row of data.
func Open(in format.Input) (_ format.Reader, err error) {
	r := &reader{name: in.Name, settings: in.Spec.Files.XLSX, nulls: in.Spec.CSV.NullValues, known: in.Known, Row: tabular.Row{Unit: tabular.InRows}}
	if r.spilled, err = in.Scratch.Spill(in.Content); err != nil {
		return nil, err
	}
	if r.strings, err = in.Scratch.Create(); err == nil {
		err = r.openSheet(in.Scratch.Limit)
	}
	if err == nil {
		err = r.readHeader()
	}
	if err != nil {
		r.Close()
		return nil, r.explain(err)
	}
	return r, nil
}

func (r *reader) openSheet(limit int64) (err error) {
	if r.book, err = openWorkbook(r.spilled, r.spilled.Size(), limit); err != nil {
		return err
	}
	sheet, err := r.chooseSheet()
	if err != nil {
		return err
	}
	r.name += ", sheet " + tabular.Quote(sheet.Name)
	if r.rows, err = r.book.Rows(sheet, r.strings); err != nil {
		return err
	}
	r.rows.Merged = func(merged cellRange) {
		if merged.Top <= int(r.settings.SkipRows)+header.SampleRows && len(r.merged) < tabular.MaxColumns {
			r.merged = append(r.merged, merged)
		} else {
			r.noteMerged(merged)
		}
	}
	return nil
}

func (r *reader) noteMerged(merged cellRange) {
	r.notes.Add("merged", "it has merged cells, such as %s: only the first cell of each holds the value", merged)
}

// checkMerged refuses a header that may have a second row, which would pass for data. It runs at the sheet's end.
func (r *reader) checkMerged() error {
	for _, merged := range r.merged {
		if merged.Top == r.headerRow && r.settings.SkipRows == 0 && r.settings.Header == nil {
			return fmt.Errorf("its header, row %d, has the merged cells %s and may go on below: "+
				"set spec.files.xlsx.skipRows to the number of rows above the one that names the columns", r.headerRow, merged)
		}
		if merged.Bottom >= r.headerRow {
			r.noteMerged(merged)
		}
	}
	return io.EOF
}

// read returns the sheet's next row that is not blank, which is valid until the next call.
func (r *reader) read() (*sheetRow, error) {
	for {
		next, err := r.rows.Next()
		if err != nil {
			return nil, err
		}
		hasValue := slices.ContainsFunc(next.Cells, func(cell sheetCell) bool { return len(tabular.Trim(cell.Value)) > 0 })
		if hasValue && next.Number > int(r.settings.SkipRows) {
			return next, nil
		}
	}
}

// readAhead fills ahead up to count rows, or the sheet's end.
func (r *reader) readAhead(count int) error {
	for !r.ended && len(r.ahead) < count {
		next, err := r.read()
		if r.ended = errors.Is(err, io.EOF); r.ended {
			break
		}
		if err != nil {
			return err
		}
		if r.aheadBytes += next.Size(); r.aheadBytes > maxAheadBytes {
			return fmt.Errorf("its first rows, or those of its footer, hold more than the limit of %d MiB", maxAheadBytes>>20)
		}
		r.ahead = append(r.ahead, next.Clone())
	}
	return nil
}

func (r *reader) Header() []string { return r.names }

func (r *reader) Next() (*tabular.Row, error) {
	next, err := r.nextAboveFooter()
	if err == nil {
		err = r.take(next)
	} else if errors.Is(err, io.EOF) {
		err = r.checkMerged()
	}
	if err != nil {
		return nil, r.explain(err)
	}
	return &r.Row, nil
}

func (r *reader) nextAboveFooter() (*sheetRow, error) {
	footer := int(r.settings.SkipFooter)
	if footer == 0 && len(r.ahead) == 0 && !r.ended {
		return r.read()
	}
	if err := r.readAhead(footer + 1); err != nil {
		return nil, err
	}
	if len(r.ahead) <= footer {
		return nil, io.EOF
	}
	next := r.ahead[0]
	r.ahead[0], r.ahead, r.aheadBytes = nil, r.ahead[1:], r.aheadBytes-next.Size()
	return next, nil
}

func (r *reader) Titles() []header.Row { return r.titleRows }

func (r *reader) End() format.End {
	end := format.End{IsBlank: len(r.names) == 0}
	// What is left is the rows that skipFooter holds back. One that does not fit the header gets an extra cell.
	for _, held := range r.ahead {
		fits := r.take(held) == nil
		copied := r.CopyInto(new(tabular.Row))
		if !fits {
			copied.Cells = append(copied.Cells, nil)
		}
		end.Footer = append(end.Footer, copied)
	}
	return end
}

func (r *reader) take(next *sheetRow) error {
	r.Line = next.Number
	if r.headerRow == 0 {
		if _, right := extent([]*sheetRow{next}); right > len(r.names) {
			if err := r.useNames(header.PositionalNames(right)); err != nil {
				return err
			}
		}
	}
	clear(r.Cells)
	for _, cell := range next.Cells {
		i, text := cell.Column-r.left, tabular.Trim(cell.Value)
		var err error
		switch inside := i >= 0 && i < len(r.Cells); {
		case !inside && len(text) > 0:
			err = fmt.Errorf("it holds %s, outside the header in row %d: have its column named, or skip rows with spec.files.xlsx.skipRows or skipFooter",
				tabular.Quote(string(text)), r.headerRow)
		case inside && !slices.Contains(r.nulls, string(text)):
			r.Cells[i], r.Kinds[i], err = r.value(cell, next.Number)
		}
		if err != nil {
			return &cellError{Column: cell.Column, Row: next.Number, Err: err}
		}
	}
	return nil
}

func (r *reader) value(cell sheetCell, number int) ([]byte, tabular.Kind, error) {
	value := cell.Value
	switch {
	// A library that cannot calculate formulas stores no result, or stores 0 and asks Excel to recalculate.
	case cell.Kind == kindUncalculated, cell.Formula && r.book.Stale && string(value) == "0":
		return nil, tabular.KindText, errors.New("its formula was saved without a result: have the workbook calculated and saved, or sent with values")
	case cell.Kind == kindNumber && cell.Digits > 0 && infer.DigitsEnd(value, 0) == len(value):
		// A postcode is kept as 184, and shown as 00184.
		return append(bytes.Repeat([]byte("0"), max(0, int(cell.Digits)-len(value))), value...), tabular.KindText, nil
	case cell.Kind == kindNumber:
		return value, tabular.KindNumber, nil
	case cell.Kind == kindBoolean:
		return value, tabular.KindBoolean, nil
	case cell.Kind == kindDate:
		return value, tabular.KindTime, nil
	case cell.Kind == kindDateTime:
		value[len("2006-01-02")] = 'T'
		return value, tabular.KindTime, nil
	case cell.Kind == kindError, cell.Kind == kindBadDate:
		r.notes.Add("error cell", "cell %s holds %s, which is read as text: spec.files.csv.nullValues can make it null",
			cellName(cell.Column, number), tabular.Quote(string(value)))
		return value, tabular.KindText, nil
	default:
		return value, tabular.KindString, nil
	}
}

// explain adds the file and the cell to an error, and makes it permanent unless it came from the scratch disk.
func (r *reader) explain(err error) error {
	switch cell, isOfCell := errors.AsType[*cellError](err); {
	case errors.Is(err, io.EOF), errors.As(err, new(*fs.PathError)):
		return err
	case isOfCell:
		return fault.Permanentf("%s, cell %s: %w", r.name, cellName(cell.Column, cell.Row), cell.Err)
	default:
		return fault.Permanentf("%s: %w", r.name, err)
	}
}

func (r *reader) Close() []format.Note {
	// A file that cannot be removed now is removed with the scratch folder.
	if _ = r.spilled.Close(); r.strings != nil {
		_ = r.strings.Close()
	}
	return r.notes
}
