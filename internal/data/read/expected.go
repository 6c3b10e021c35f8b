package read

import (
	"math"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/read/header"
	"daybook.dev/daybook/internal/data/read/spool"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/lazy"
)

// Usual is a column that recent sources have had.
type Usual struct {
	Name string
	// Absent is the share of rows that have no value in it.
	Absent float64
}

// CheckNames refuses a source that has none of the usual columns, or seems to have renamed one. If usual is empty, the
// first source sets it. have are all of the table's columns.
func (s *Stage) CheckNames(usual []Usual, have schema.Columns) error {
	if err := s.checkAliases(have); err != nil {
		return err
	}
	// A table with one column and no value may have been created from a file that held only a message.
	if usual = slices.DeleteFunc(usual, func(c Usual) bool { return schema.IsAdded(c.Name) }); len(usual) == 1 && usual[0].Absent == 1 {
		usual = nil
	}
	isOld := header.Names{}
	for _, c := range have {
		isOld[schema.Fold(s.spec.Rename(c.Name))] = true
	}
	for _, parts := range s.sources {
		for _, sent := range s.tablesIn(parts) {
			if len(usual) == 0 && !s.isMessage(sent) {
				usual = sent.columns
				for _, c := range usual {
					isOld[schema.Fold(c.Name)] = true
				}
			} else if err := s.compareNames(sent, usual, isOld); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkAliases refuses an alias that is the table's name for a column: old and new rows would be in two columns.
func (s *Stage) checkAliases(have schema.Columns) error {
	for _, c := range have {
		if own := s.spec.Rename(c.Name); own != c.Name && have.Index(own) < 0 && s.spec.ModeOrDefault() == v1alpha1.ModeAppend {
			index, _ := s.spec.Entry(own)
			return fault.Permanentf("spec.columns[%d].aliases has %s, which is the table's name for the column: "+
				"make that the entry's name, and %s an alias", index, c.Name, own)
		}
	}
	return nil
}

// sourceTable is one part, or a run of sparse parts such as an API's pages, which are compared as a whole.
type sourceTable struct {
	name     string
	rows     int64
	isSparse bool
	// A column's Absent is 0 if it is always there, and otherwise 1: the exact share is not known.
	columns []Usual
}

// tablesIn returns a source's tables, without the empty ones.
func (s *Stage) tablesIn(parts []stagedPart) (tables []sourceTable) {
	var full []int64
	positions := map[int16]int{}
	for _, part := range parts {
		if last := len(tables) - 1; last < 0 || !part.sparse || !tables[last].isSparse {
			tables, full = append(tables, sourceTable{name: part.name, isSparse: part.sparse}), full[:0]
			clear(positions)
		}
		sent := &tables[len(tables)-1]
		sent.rows += part.Rows
		for i, c := range part.Columns {
			if _, known := positions[c.ID]; !known && c.ID != spool.NoColumn {
				positions[c.ID], full = len(full), append(full, 0)
				sent.columns = append(sent.columns, Usual{Name: s.columns.ByID[c.ID].Name})
			}
			if c.ID != spool.NoColumn && part.sparse && part.full[i] == 1 {
				full[positions[c.ID]] += part.Rows
			}
		}
		for i := range sent.columns {
			sent.columns[i].Absent = float64(tabular.OneIf(part.sparse && full[i] < sent.rows))
		}
	}
	return slices.DeleteFunc(tables, func(sent sourceTable) bool { return len(sent.columns) == 0 && sent.rows == 0 })
}

// isMessage reports a file that holds only a sentence, such as "No records found".
func (s *Stage) isMessage(sent sourceTable) bool {
	if sent.rows > 0 || len(sent.columns) != 1 {
		return false
	}
	name := sent.columns[0].Name
	return len(strings.Fields(name)) > 2 && !s.known[schema.Fold(name)]
}

var hasYear = lazy.Regexp(`(^|\D)20\d\d($|\D)`)

// isStableName is false for the name of a day or a month, since such columns come and go.
func isStableName(name string) bool {
	return infer.ClassOf([]byte(name)) == infer.ClassWord && !hasYear().MatchString(name)
}

func (s *Stage) compareNames(sent sourceTable, usual []Usual, isOld header.Names) error {
	// Records may leave out their nulls. A key counts as gone only if that is an unlikely explanation.
	const byChance = 0.01
	has, shared := make(header.Names, len(sent.columns)), 0
	var fresh, gone, all []string
	for _, c := range sent.columns {
		name := schema.Fold(c.Name)
		_, isDeclared := s.spec.Entry(name)
		if has[name] = true; isOld[name] || isDeclared {
			shared++
		} else if isStableName(name) {
			fresh = append(fresh, c.Name)
		}
	}
	for _, c := range usual {
		name := s.spec.Rename(c.Name)
		all = append(all, name)
		if !has[schema.Fold(name)] && isStableName(name) && (!sent.isSparse || math.Pow(c.Absent, float64(sent.rows)) < byChance) {
			gone = append(gone, name)
		}
	}
	// A key that holds an object in one file may hold a value in the next.
	fresh = slices.DeleteFunc(fresh, func(name string) bool {
		return slices.ContainsFunc(gone, func(old string) bool { return strings.HasPrefix(old, name+".") || strings.HasPrefix(name, old+".") })
	})
	switch {
	case len(sent.columns) == 0 && slices.ContainsFunc(s.spec.Keys, func(key string) bool { return !schema.IsAdded(key) }):
		// The later error about the missing key is clearer.
		return nil
	case shared == 0 && sent.rows == 0 && len(sent.columns) == 1:
		return fault.Permanentf("%s: it holds only the text %s, and not the expected table: have it sent again, or if that text "+
			"means a day without rows, add it to %s.nullValues", sent.name, tabular.Quote(sent.columns[0].Name), s.spec.CSVField)
	case shared == 0 && len(gone) > 0:
		return fault.Permanentf("%s: it has none of the expected %s, so it is another file or lacks its header: have it sent again; "+
			"if the columns have new names, list those in spec.columns[].aliases; %s", sent.name, infer.ColumnsNamed(all), s.fixNewColumns())
	case len(fresh) > 0 && len(gone) > 0:
		return fault.Permanentf("%s: it lacks the %s and has the new %s, which may be a renaming: if so, add {name: %s, aliases: [%s]} to spec.columns; %s",
			sent.name, infer.ColumnsNamed(gone), infer.ColumnsNamed(fresh), tabular.Quote(gone[0]), tabular.Quote(fresh[0]), s.fixNewColumns())
	default:
		return nil
	}
}

func (s *Stage) fixNewColumns() string {
	const declare = "if they are other columns, give each an entry in spec.columns"
	if s.spec.ModeOrDefault() == v1alpha1.ModeSnapshot {
		return declare + ", or start over with a Run that has force"
	}
	return declare
}
