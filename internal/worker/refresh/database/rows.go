package database

import (
	"errors"
	"io"
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/database"
	"daybook.dev/daybook/internal/data/read/format"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/protocol/report"
)

// rows is a result as a format.TypedReader.
type rows struct {
	*fetcher
	// chunk is the one being read, and unread its end.
	chunk, unread []byte

	names []string
	types []schema.Column
	row   tabular.Row
	// flags are the columns of integers that are declared as boolean, which is all the boolean that MySQL has.
	flags []int
	// failure is the database's error, as opposed to one of the stage.
	failure error
}

var flagWords = map[string][]byte{"0": []byte("false"), "1": []byte("true")}

func newRows(result *database.Result, declared []v1alpha1.ColumnSpec, enough int, meter *report.Meter) *rows {
	r := &rows{fetcher: startFetching(result, enough, meter), row: tabular.Row{Unit: tabular.InParquetRows, Cells: make([][]byte, len(result.Fields))}}
	for i, f := range result.Fields {
		r.names, r.types, r.row.Kinds = append(r.names, f.Name), append(r.types, f.Column), append(r.row.Kinds, f.Kind)
		isOwn := func(name string) bool { return schema.Fold(name) == schema.Fold(f.Name) }
		if f.Type == schema.Integer && slices.ContainsFunc(declared, func(c v1alpha1.ColumnSpec) bool {
			return schema.Type(c.Type) == schema.Boolean && (isOwn(c.Name) || slices.ContainsFunc(c.Aliases, isOwn))
		}) {
			r.flags, r.row.Kinds[i] = append(r.flags, i), tabular.KindText
		}
	}
	return r
}

func (r *rows) Header() []string       { return r.names }
func (r *rows) Types() []schema.Column { return r.types }
func (r *rows) End() format.End        { return format.End{} }

func (r *rows) Next() (*tabular.Row, error) {
	for len(r.unread) == 0 {
		if r.chunk != nil {
			r.spare <- r.chunk
		}
		var isOpen bool
		if r.chunk, isOpen = <-r.full; !isOpen {
			if !errors.Is(r.end, io.EOF) {
				r.failure = r.end
			}
			return nil, r.end
		}
		r.unread = r.chunk
	}
	cells := r.row.Cells
	r.unread, r.row.Line = cutRow(r.unread, cells), r.row.Line+1
	for _, i := range r.flags {
		if word, isFlag := flagWords[string(cells[i])]; isFlag {
			cells[i] = word
		}
	}
	return &r.row, nil
}

func (r *rows) Close() []format.Note { return nil }
