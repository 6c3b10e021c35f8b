package nondata

import (
	"slices"
	"strings"
	"unicode/utf8"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/bom"
	"daybook.dev/daybook/internal/data/infer"
	"daybook.dev/daybook/internal/data/read/format"
	"daybook.dev/daybook/internal/data/read/header"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
)

// heading is the header and the titles, which come again among the rows where files were concatenated.
type heading struct {
	names  header.Names
	titles []header.Row
	// column is the first that has a name. starts is a quick filter: for each first byte, a bit for each length of a
	// name or title that begins with it. ends is one for their last bytes, which keeps out codes such as A000123 below "account".
	column int
	starts [128]uint16
	ends   [128]bool
}

func newHeading(r format.Reader) heading {
	h := heading{names: header.Names{}, column: max(0, slices.IndexFunc(r.Header(), func(name string) bool { return name != "" }))}
	texts := slices.Clone(r.Header())
	for _, name := range texts {
		h.names[schema.Fold(name)] = name != ""
	}
	if titled, ok := r.(format.TitledReader); ok {
		h.titles = titled.Titles()
	}
	for _, title := range h.titles {
		texts = append(texts, title.First())
	}
	for _, text := range texts {
		if text != "" {
			h.starts[startOf(text[0])] |= 1 << (len(text) % 16)
			h.ends[startOf(text[len(text)-1])] = true
		}
	}
	return h
}

// mayRepeat is a quick test for a repeated header or title. A byte order mark counts too: it starts a concatenated
// file.
func (h *heading) mayRepeat(r *tabular.Row) bool {
	cell := r.Cell(h.column)
	if len(cell) == 0 || h.starts[startOf(cell[0])]&(1<<(len(cell)%16)) == 0 {
		return len(cell) > 0 && cell[0] == bom.Mark[0]
	}
	last := cell[len(cell)-1]
	return h.ends[startOf(last)] || last >= utf8.RuneSelf || last == '"' || cell[0] == bom.Mark[0]
}

// startOf is the same for both cases of a letter.
func startOf(first byte) byte { return (first | 0x20) % 128 }

// compare counts a row's values, those that are the name of any column, and those that are the name of their own.
func (h *heading) compare(r *tabular.Row, header []string) (filled, names, own int) {
	for i := range r.Cells {
		text := strings.Trim(string(bom.Trim(r.Cell(i))), `"`)
		if text == "" {
			continue
		}
		if filled++; h.names[schema.Fold(text)] {
			names, own = names+1, own+tabular.OneIf(strings.EqualFold(text, header[i]))
		} else if filled > 2*names+2 {
			break
		}
	}
	return filled, names, own
}

// checkRepeat reports whether a row is the header or a title again.
func (f *Filter) checkRepeat(r *tabular.Row) (skip bool, _ error) {
	const settings = "set spec.rows.headers, to Skip to leave it out or to Keep to read it as data"
	if f.Rules.Headers == v1alpha1.RowsKeep || !f.heading.mayRepeat(r) {
		return false, nil
	}
	columns := f.Reader.Header()
	named := len(slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return name == "" }))
	switch filled, names, own := f.heading.compare(r, columns); {
	case own == max(named, filled):
		if named == 1 && f.Rules.Headers == "" && !f.Kept.IsTyped(f.heading.column) {
			return false, f.refuse(r, "it could be the header again, or a value: %s", settings)
		}
		f.atTop = f.Rules.Units == v1alpha1.RowsSkip || f.atTop
	case names > 1 && names == filled && names > own:
		return false, f.refuse(r, "it looks like another header, with the columns in another order: have the tables sent as files "+
			"of their own, or set spec.rows.headers to Keep to read it as data")
	case len(f.heading.titles) == 0 || !slices.ContainsFunc(f.heading.titles, header.NewRow(r.Texts(), r.Line).Repeats):
		return false, nil
	}
	f.noteSkipped(r, "a repeated header")
	return true, nil
}

// checkUnits looks for units: a first row of words above columns of numbers or dates. It returns nil if it skips the
// row.
func (f *Filter) checkUnits(r *tabular.Row) (_ *tabular.Row, err error) {
	const rowsBelow = 20
	isTyped := func(cell []byte) bool { return infer.ClassOf(cell).IsTyped() }
	if f.Rules.Units == v1alpha1.RowsKeep || slices.ContainsFunc(r.Cells, isTyped) {
		return r, nil
	}
	if r, err = f.lookAhead(r, rowsBelow); err != nil {
		return nil, err
	}
	var top header.Sample
	for _, each := range slices.Concat([]*tabular.Row{r}, f.ahead) {
		top.Rows = append(top.Rows, header.NewRow(each.Texts(), each.Line))
	}
	// In JSON, a string among numbers is usually intended.
	word, found := top.UnitAtTop(func(column int) bool { return f.Sparse || f.IsText(f.Reader.Header()[column]) })
	switch {
	case !found:
		return r, nil
	case f.Rules.Units == "":
		return nil, f.refuse(r, "it has only words, such as %s, above numbers or dates, so it could be the header, units or data: "+
			"if it is the header, skip what is above it with skipRows; otherwise set spec.rows.units, to Skip to leave it out or to Keep to read it", tabular.Quote(word))
	default:
		f.noteSkipped(r, "a row of units")
		return nil, nil
	}
}
