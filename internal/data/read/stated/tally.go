// Package stated compares a file with what its sender states of it, in a trailer or a control file: the number of
// rows, the sums of columns and a checksum.
package stated

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/protocol/report"
)

// Tally counts and sums rows, for the figures that a block of the spec names.
type Tally struct {
	spec    *infer.Spec
	figures *v1alpha1.Figures
	// block is the path of the figures in the spec.
	block string
	rows  int64
	sums  []columnSum
}

type columnSum struct {
	total *infer.Total
	// position is the column's in the present table, or -1. isFound says that some table had it.
	position int
	isFound  bool
}

// NewTally returns a Tally of no rows.
func NewTally(spec *infer.Spec, figures *v1alpha1.Figures, block string) *Tally {
	t := &Tally{spec: spec, figures: figures, block: block}
	for _, sum := range figures.Sums {
		t.sums = append(t.sums, columnSum{total: spec.NewTotal(sum.Column), position: -1})
	}
	return t
}

// Locate takes the names of the columns that the next rows have.
func (t *Tally) Locate(names []string) {
	for i := range t.sums {
		sum, wanted := &t.sums[i], schema.Fold(t.spec.Rename(t.figures.Sums[i].Column))
		sum.position = slices.IndexFunc(names, func(name string) bool { return schema.Fold(t.spec.Rename(name)) == wanted })
		sum.isFound = sum.isFound || sum.position >= 0
	}
}

// Add takes a row of data.
func (t *Tally) Add(file string, row *tabular.Row) error {
	t.rows++
	for i, sum := range t.sums {
		if sum.position < 0 {
			continue
		}
		if cell := row.Cell(sum.position); len(cell) > 0 && !sum.total.Add(cell, row.IsCanonical(sum.position)) {
			return fault.Permanentf("%s, %s %d: %s in column %s is not a number with the marks of those before it, so %s.sums[%d] cannot add it up: "+
				"have it corrected, or if it means no value add it to %s.nullValues",
				file, row.Unit, row.Line, tabular.Quote(string(cell)), t.figures.Sums[i].Column, t.block, i, t.spec.CSVField)
		}
	}
	return nil
}

// Check compares the rows so far with a Statement.
func (t *Tally) Check(s Statement) error {
	var differences []string
	if field := t.figures.RowCountField; field > 0 {
		count, extra := t.spec.NewTotal(""), int64(t.figures.RowCountExtra)
		count.Add(strconv.AppendInt(nil, t.rows+extra, 10), true)
		switch _, found := count.Compare(s.field(field), 0); {
		case found == infer.NoNumber:
			return s.lacks("a count", field, t.block+".rowCountField")
		case found == infer.Differs && extra > 0:
			differences = append(differences, fmt.Sprintf("a count of %s, but the file has %s, or %d with rowCountExtra", s.field(field), report.Count(t.rows, "row"), t.rows+extra))
		case found == infer.Differs:
			differences = append(differences, fmt.Sprintf("a count of %s, but the file has %s", s.field(field), report.Count(t.rows, "row")))
		}
	}
	for i, want := range t.figures.Sums {
		figure := s.field(want.Field)
		if figure == "" && t.rows == 0 {
			continue
		}
		switch sum, found := t.sums[i].total.Compare(figure, int(want.Decimals)); {
		case !t.sums[i].isFound && t.rows > 0:
			return fault.Permanentf("%s: it has no column %s, which %s.sums[%d] names: have the file corrected, or change that name", s.File, want.Column, t.block, i)
		case found == infer.NoNumber:
			return s.lacks("a sum", want.Field, fmt.Sprintf("%s.sums[%d].field", t.block, i))
		case found == infer.Unsure:
			return fault.Permanentf("%s: %s states a sum of %s for %s, whose values could have a decimal mark or a mark between thousands "+
				"(they add up to %s): set %s.decimal", s.File, s.Place, figure, want.Column, sum, t.spec.CSVField)
		case found == infer.Differs:
			differences = append(differences, fmt.Sprintf("a sum of %s for %s, but the rows add up to %s", figure, want.Column, sum))
		}
	}
	if differences == nil {
		return nil
	}
	return fault.Permanentf("%s: %s states %s: have it sent again, or correct %s", s.File, s.Place, strings.Join(differences, ", and "), t.block)
}
