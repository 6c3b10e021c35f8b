// Package nondata leaves out the rows below a header that are not data: totals, repeated headers, units and ruled
// lines. Where a row could be either, it fails and names the setting of spec.rows that decides.
package nondata

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/read/format"
	"daybook.dev/daybook/internal/data/read/words"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
)

// watchedColumns is how many of a row's first columns are searched for a total's label. In the last row, all are.
const watchedColumns = 4

// watchedGaps is how many blanks in each such column are checked for a subtotal that has no label.
const watchedGaps = 3

// Options describe the file that a Filter reads.
type Options struct {
	// File is its name, for messages.
	File   string
	Reader format.Reader
	Rules  v1alpha1.RowRules
	// Sparse says that a record may leave out its nulls, as in JSON.
	Sparse bool
	// IsText reports whether the spec or the table has the named column as text.
	IsText func(column string) bool
	Kept   Kept
	// Notes receives a note on each kind of row that is left out.
	Notes *format.Notes
}

// Kept is what became of the rows that a Filter has returned so far.
type Kept interface {
	// Rows counts them, and Width their columns.
	Rows() int64
	Width() int
	// IsTyped reports whether a column has had values, and only numbers or dates.
	IsTyped(column int) bool
	// Replay visits them again, until visit returns false.
	Replay(visit func(*tabular.Row) bool) error
}

// Filter returns a file's rows of data, and skips or refuses the others. Nearly all rows take only a quick test.
type Filter struct {
	Options

	// ahead holds copies of the rows that were read ahead. current is the copy being checked, and spare one to reuse.
	ahead   []*tabular.Row
	spare   *tabular.Row
	current *tabular.Row
	ended   bool

	heading heading
	// atTop says that no row of data has come since the header.
	atTop bool
	// gaps counts, by column, the rows of data that had a blank there. hasWord says that some first cell was no number.
	gaps    [watchedColumns]int
	hasWord bool
	sums    runningSums
}

// NewFilter returns a Filter that starts at the first row below the header.
func NewFilter(o Options) *Filter { return &Filter{Options: o, atTop: true} }

// Next returns the next row of data. The caller adds it to Kept before it calls again.
func (f *Filter) Next() (*tabular.Row, error) {
	for {
		r, err := f.read()
		if err != nil {
			if errors.Is(err, io.EOF) {
				err = cmp.Or(f.checkFirstRow(), err)
			}
			return nil, err
		}
		isSuspect := f.atTop || f.needsCheck(r)
		if isSuspect || !r.HasNext {
			if r, err = f.check(r, isSuspect); err != nil {
				return nil, err
			}
		}
		if r != nil {
			f.sums.add(r)
			return r, nil
		}
	}
}

func (f *Filter) read() (*tabular.Row, error) {
	if f.current != nil {
		f.spare, f.current = f.current, nil
	}
	if len(f.ahead) > 0 {
		f.current = f.ahead[0]
		f.ahead = slices.Delete(f.ahead, 0, 1)
		return f.current, nil
	}
	if f.ended {
		return nil, io.EOF
	}
	return f.Reader.Next()
}

// lookAhead reads up to a number of rows past r, and returns a copy of r, since reading overwrites it.
func (f *Filter) lookAhead(r *tabular.Row, rows int) (*tabular.Row, error) {
	const mostBytes = 1 << 20
	if f.current == nil {
		f.current = f.copy(r)
	}
	for size := 0; !f.ended && len(f.ahead) < rows && size < mostBytes; {
		next, err := f.Reader.Next()
		if f.ended = errors.Is(err, io.EOF); err != nil && !f.ended {
			return nil, err
		} else if err == nil {
			next = f.copy(next)
			f.ahead, size = append(f.ahead, next), size+next.Size()
		}
	}
	return f.current, nil
}

func (f *Filter) copy(r *tabular.Row) *tabular.Row {
	spare := f.spare
	if f.spare = nil; spare == nil {
		spare = new(tabular.Row)
	}
	return r.CopyInto(spare)
}

// needsCheck is the quick test that every row takes. It is false for a row that is certainly data, unless it is last.
func (f *Filter) needsCheck(r *tabular.Row) bool {
	for i, cell := range r.Cells[:min(len(r.Cells), watchedColumns)] {
		switch {
		case len(cell) == 0:
			if f.gaps[i] < watchedGaps {
				return true
			}
		case infer.IsDigit(cell[0]) && infer.IsDigit(cell[len(cell)-1]):
		case i == 0 && !f.hasWord, words.MayBeLabel(cell):
			return true
		}
	}
	return f.heading.mayRepeat(r)
}

// check examines a row that failed the quick test or may be the last. It returns nil for one that is left out.
func (f *Filter) check(r *tabular.Row, isSuspect bool) (_ *tabular.Row, err error) {
	if !r.HasNext {
		if r, err = f.lookAhead(r, 1); err != nil {
			return nil, err
		}
	}
	isLast := !r.HasNext && len(f.ahead) == 0
	if !isSuspect && !isLast {
		return r, nil
	}
	if f.heading.names == nil {
		f.heading = newHeading(f.Reader)
	}
	if isRuledLine(r) {
		f.noteSkipped(r, "a ruled line")
		return nil, nil
	}
	if skip, err := f.checkRepeat(r); skip || err != nil {
		return nil, err
	}
	if f.atTop {
		if r, err = f.checkUnits(r); r == nil {
			return nil, err
		}
	}
	if skip, err := f.checkTotal(r, isLast); skip || err != nil {
		return nil, err
	}
	for i := range watchedColumns {
		f.gaps[i] += tabular.OneIf(i >= len(r.Cells) || len(r.Cells[i]) == 0)
	}
	first := r.Cell(0)
	f.atTop, f.hasWord = false, f.hasWord || len(first) > 0 && (!infer.IsDigit(first[0]) || !infer.IsDigit(first[len(first)-1]))
	return r, nil
}

// isRuledLine reports a row such as -----,---, which some tools draw below the header.
func isRuledLine(r *tabular.Row) bool {
	return r.Kinds == nil && len(r.Cells) > 1 && len(r.Cell(0)) > 2 &&
		!slices.ContainsFunc(r.Cells, func(cell []byte) bool { return len(cell) < 2 || len(bytes.Trim(cell, "-= ")) > 0 })
}

func (f *Filter) refuse(r *tabular.Row, format string, args ...any) error {
	return fault.Permanentf("%s, %s %d: %s", f.File, r.Unit, r.Line, fmt.Sprintf(format, args...))
}

func (f *Filter) noteSkipped(r *tabular.Row, what string) {
	f.Notes.Add(what, "left out %s, at %s %d", what, r.Unit, r.Line)
}
