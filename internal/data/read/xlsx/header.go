package xlsx

import (
	"fmt"

	"k8s.io/utils/ptr"

	"daybook.dev/daybook/internal/data/read/header"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/protocol/report"
)

// readHeader passes the titles, by the rule that CSV files follow, and takes the columns' names.
func (r *reader) readHeader() error {
	footer := int(r.settings.SkipFooter)
	if err := r.readAhead(header.SampleRows + footer); err != nil || len(r.ahead) <= footer {
		return err
	}
	top := r.ahead[:len(r.ahead)-footer]
	if !ptr.Deref(r.settings.Header, true) {
		// Count from the sheet's first column, so that no name shifts on a day when that one is empty.
		_, right := extent(top)
		return r.useNames(header.PositionalNames(right))
	}
	s := sampleOf(top)
	titles, ambiguity := s.Find(r.known, r.settings.Header != nil || r.settings.SkipRows > 0)
	if r.book.hasOwnTitle(top) {
		titles, ambiguity = 1, header.Certain
	}
	if ambiguity != header.Certain && r.settings.Header == nil {
		return ambiguity.Explain(s.Rows[titles], tabular.InRows, "spec.files.xlsx", r.known)
	}
	if r.titleRows = s.Rows[:titles]; titles > 0 {
		r.notes.Add("title", "skipped %s above the header, from %s", report.Count(titles, "title row"), tabular.Quote(s.Rows[0].First()))
	}

	head := top[titles]
	// A first column of values may have no name, as a data frame's index has none.
	r.left, _ = extent(top[titles:])
	_, right := extent(top[titles : titles+1])
	r.headerRow, r.ahead = head.Number, r.ahead[titles+1:]
	return r.useNames(texts(head, r.left, right))
}

func (r *reader) useNames(names []string) error {
	if len(names) > tabular.MaxColumns {
		return fmt.Errorf("it has more than the limit of %d columns", tabular.MaxColumns)
	}
	added := len(names) - len(r.names)
	r.names, r.Cells, r.Kinds = names, append(r.Cells, make([][]byte, added)...), append(r.Kinds, make([]tabular.Kind, added)...)
	return nil
}

func sampleOf(rows []*sheetRow) *header.Sample {
	left, right := extent(rows)
	s := &header.Sample{}
	for i, row := range rows {
		r := header.NewRow(texts(row, left, right), row.Number)
		r.BeforeEmpty = i+1 < len(rows) && rows[i+1].Number > row.Number+1
		s.Rows = append(s.Rows, r)
	}
	s.Measure()
	return s
}

// extent returns the first column in which the rows hold something, and the one after the last.
func extent(rows []*sheetRow) (left, right int) {
	left = -1
	for _, row := range rows {
		for _, cell := range row.Cells {
			if len(tabular.Trim(cell.Value)) == 0 {
				continue
			}
			if right = max(right, cell.Column+1); left < 0 || cell.Column < left {
				left = cell.Column
			}
		}
	}
	return left, right
}

func texts(row *sheetRow, left, right int) []string {
	cells := make([]string, right-left)
	for _, cell := range row.Cells {
		if cell.Column >= left && cell.Column < right {
			cells[cell.Column-left] = string(tabular.Trim(cell.Value))
		}
	}
	return cells
}
