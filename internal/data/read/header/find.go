// Package header finds the header among a file's first rows, and tells it from titles, units and data.
package header

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/read/words"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/lazy"
)

// Names holds folded names of columns.
type Names map[string]bool

// Ambiguity is why the row that was found may not be the header.
type Ambiguity uint8

// The values of Ambiguity.
const (
	Certain Ambiguity = iota
	mayBeTitle
	mayBeData
)

// Find returns the index of the header among the rows. known are the names that the table and the spec have. With
// isPlaced, for header: true or skipRows, it takes the first row that is as wide as the table.
func (s *Sample) Find(known Names, isPlaced bool) (int, Ambiguity) {
	if len(s.Rows) == 0 {
		return 0, Certain
	}
	if header, found := s.knownHeader(known); found {
		if header > 0 && s.hasDataAbove(header) {
			return 0, mayBeData
		}
		return header, Certain
	}
	byShape, ambiguous := s.titles()
	header, mayBeLower := byShape, false
	if !isPlaced {
		header, mayBeLower = s.belowTitleBlock(byShape)
	}
	switch {
	case header > byShape:
		return header, Certain
	case ambiguous && !isPlaced, mayBeLower:
		return header, mayBeTitle
	case s.looksLikeData(header):
		return header, mayBeData
	default:
		return header, Certain
	}
}

// Explain returns the error for an ambiguous row. field is the path of the spec's block that has the settings.
func (d Ambiguity) Explain(r Row, in tabular.Unit, field string, known Names) error {
	if d == mayBeData {
		header := "the header"
		if len(known) > 0 {
			header += " (" + tabular.List(slices.Sorted(maps.Keys(known))) + ")"
		}
		return fmt.Errorf("%s %d, from %s, looks like data, so %s may be missing: have it sent with one; "+
			"or set %s.header, to false for files that have none or to true if this is one", in, r.Line, tabular.Quote(r.First()), header, field)
	}
	return fmt.Errorf("%s %d, from %s, could be a title or a header: skip titles with %s.skipRows, or set %[4]s.header to true",
		in, r.Line, tabular.Quote(r.First()), field)
}

// knownHeader finds the row with the most known names, if they are most of its cells.
func (s *Sample) knownHeader(known Names) (header int, found bool) {
	best := min(len(known), 2) - 1
	for i := 0; i < len(s.Rows) && len(known) > 0; i++ {
		matches := 0
		for _, cell := range s.Rows[i].Cells {
			matches += tabular.OneIf(known[schema.Fold(cell)])
		}
		if matches > best && 2*matches >= s.Rows[i].Filled {
			header, found, best = i, true, matches
		}
		if found && i == 0 && matches == s.Rows[0].Filled {
			break
		}
	}
	return header, found
}

// hasDataAbove reports whether the row right above a header could be one of its table.
func (s *Sample) hasDataAbove(header int) bool {
	r, head := s.Rows[header-1], s.Rows[header]
	if r.BeforeEmpty || r.hasLabel() || len(r.Cells) != len(head.Cells) || 2*r.Filled <= head.Filled || r.isProse() && r.AllWords() {
		return false
	}
	fitting, clashing := s.compareTypes(r, header)
	return clashing == 0 && (fitting > 0 || !s.StandsOut(header) && header+1 < len(s.Rows))
}

var year = lazy.Regexp(`^(19|20)\d\d$`)

// looksLikeData reports whether a row is like those below it in some column, and is not clearly the name of any.
func (s *Sample) looksLikeData(i int) (isLike bool) {
	r := s.Rows[i]
	if r.isNumbered() || r.CommonNames() > 0 && r.Class(0) == infer.ClassWord && !s.recurs(i, 0) && words.ColumnNames.AllIn(r.First()) {
		return false
	}
	for column, cell := range r.Cells {
		most, _ := s.classBelow(i, column)
		switch c := r.Class(column); {
		case c == infer.ClassBlank:
			isLike = isLike || column > 0 && most.IsTyped() && s.startsLikeNext(i)
		case c == infer.ClassWord && most.IsTyped():
			// NA and Missing can also be the names of columns.
			if !infer.IsNullMarker(cell) || !strings.Contains(cell, "/") && !s.startsLikeNext(i) {
				return false
			}
			isLike = true
		case c == infer.ClassWord:
			isLike = isLike || r.Filled > 1 && s.recurs(i, column) || s.isCodeLikeBelow(i, column)
		case year().MatchString(cell):
			isLike = isLike || s.startsLikeNext(i) && r.Class(0) == infer.ClassWord && r.Filled == 2 || s.isAllBelow(i, func(b Row) bool { return year().MatchString(b.Cell(column)) })
		default:
			isLike = isLike || c == most || most == infer.ClassBlank && c == infer.ClassNumber
		}
	}
	return isLike
}

// isNumbered reports the header ",0,1,2" that pandas writes for columns that have no names.
func (r Row) isNumbered() bool {
	for column, cell := range r.Cells[1:] {
		if cell != strconv.Itoa(column) {
			return false
		}
	}
	return r.Cells[0] == ""
}

func (s *Sample) isAllBelow(i int, holds func(Row) bool) bool {
	return i+1 < len(s.Rows) && !slices.ContainsFunc(s.Rows[i+1:], func(b Row) bool { return !holds(b) })
}

// startsLikeNext reports whether a row's first cell has the shape of the next row's.
func (s *Sample) startsLikeNext(i int) bool {
	return i+1 < len(s.Rows) && infer.ShapeOf([]byte(s.Rows[i].Cell(0))) == infer.ShapeOf([]byte(s.Rows[i+1].Cell(0)))
}

func (s *Sample) recurs(i, column int) bool {
	r := s.Rows[i]
	return slices.ContainsFunc(s.Rows[i+1:], func(b Row) bool { return b.Cell(column) == r.Cells[column] && !b.Repeats(r) })
}

var (
	digitRun = lazy.Regexp(`\d+`)
	address  = lazy.Regexp(`^[^@ ]+@[^@ ]+\.|^https?://|^[[:xdigit:]]{8}-[[:xdigit:]]{4}-`)
)

// isCodeLikeBelow reports whether a cell is an address, or a code of one series, as all below it are.
func (s *Sample) isCodeLikeBelow(i, column int) bool {
	cell := s.Rows[i].Cells[column]
	if strings.ContainsAny(cell, "@:-") && address().MatchString(cell) {
		return s.isAllBelow(i, func(b Row) bool { return address().MatchString(b.Cell(column)) })
	}
	if !strings.ContainsFunc(cell, unicode.IsDigit) {
		return false
	}
	series, shape := digitRun().ReplaceAllString(cell, "9"), infer.ShapeOf([]byte(cell))
	return s.isAllBelow(i, func(b Row) bool {
		return digitRun().ReplaceAllString(b.Cell(column), "9") == series || strings.Count(shape, "9") >= 3 && infer.ShapeOf([]byte(b.Cell(column))) == shape
	})
}

// UnitAtTop looks in the first row for a word above a column of numbers or dates, which suggests a row of units. In a
// column that may hold text, only a known unit counts.
func (s *Sample) UnitAtTop(mayHoldText func(column int) bool) (word string, found bool) {
	first := s.Rows[0]
	if len(s.Rows) == 1 && first.Cell(0) == "" && first.Filled > 0 {
		// A file with no data has nothing below its units.
		return first.First(), !slices.ContainsFunc(first.Cells, func(cell string) bool { return cell != "" && !words.IsUnit(cell) })
	}
	for column, cell := range first.Cells {
		most, _ := s.classBelow(0, column)
		if cell == "" || !most.IsTyped() || infer.IsNullMarker(cell) {
			continue
		}
		// A total's label may stand in a column of numbers.
		isWordToo := func(r Row) bool {
			return r.Class(column) == infer.ClassWord && !r.AllWords() && !infer.IsNullMarker(r.Cells[column]) && words.LabelOf([]byte(r.Cells[column]), nil) == words.NoLabel
		}
		if slices.ContainsFunc(s.Rows[1:], isWordToo) {
			continue
		}
		mayBeValue := mayHoldText(column) || len(first.Cells) == 1 || strings.ContainsFunc(cell, unicode.IsDigit) || s.startsLikeNext(0) && infer.IsCode(first.Cell(0))
		if words.IsUnit(cell) || !mayBeValue || first.Cell(0) == "" && s.Rows[1].Cell(0) != "" {
			return cell, true
		}
	}
	return "", false
}
