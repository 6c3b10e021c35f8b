package duckdb

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"sync"

	"github.com/duckdb/duckdb-go/v2"

	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/schema"
)

// EachValue visits the values of a column in data files as text, leaving out nulls.
func (e *Engine) EachValue(ctx context.Context, paths []string, c schema.Column, visit func(string)) error {
	query := fmt.Sprintf("SELECT %s FROM %s WHERE %s IS NOT NULL", sqltext.FieldText(c), sqltext.ReadFields(paths, schema.Columns{c}), sqltext.Field(c))
	return e.Stream(ctx, Relation{SQL: query, Columns: schema.Columns{c}}, func(row Row) error {
		visit(string(row[0]))
		return nil
	})
}

// View reads data files as a list of columns, which may have other types than the files were written with.
type View struct {
	Columns schema.Columns
	// fields are what is read, and values holds an expression over them for each column.
	fields schema.Columns
	values []string
}

// NewView reads files that were written with the columns have as the columns want. A column with a new field id has
// changed its type: its old values become text, and then pass through respell[schema.Fold(name)] to fit the new type.
func (e *Engine) NewView(have, want schema.Columns, respell map[string]func(string) string) (View, error) {
	v := View{Columns: want, fields: slices.Clone(want), values: make([]string, len(want))}
	old := have.ByName()
	for i, c := range want {
		from, exists := old[schema.Fold(c.Name)]
		if !exists || from.ID == c.ID {
			v.values[i] = sqltext.Field(c)
			continue
		}
		v.fields[i], v.values[i] = from, sqltext.FieldText(from)
		name, convert := e.NewName("respell"), respell[schema.Fold(c.Name)]
		if c.Type == schema.Text && convert == nil {
			continue
		}
		if convert == nil {
			return View{}, fmt.Errorf("the values of column %s are not proved to fit its new type", c.Name)
		}
		if err := duckdb.RegisterScalarUDF(e.conn, name, &textFunction{convert: convert}); err != nil {
			return View{}, fmt.Errorf("converting column %s: %w", c.Name, err)
		}
		v.values[i] = fmt.Sprintf("%s(%s)::%s", name, v.values[i], sqltext.Type(c))
	}
	return v, nil
}

// PlainView reads files that were written with the given columns.
func PlainView(columns schema.Columns) View {
	v := View{Columns: columns, fields: columns}
	for _, c := range columns {
		v.values = append(v.values, sqltext.Field(c))
	}
	return v
}

// Retyped returns the columns that the files have under another field id.
func (v View) Retyped() (columns schema.Columns) {
	for i, c := range v.Columns {
		if v.fields[i].ID != c.ID {
			columns = append(columns, c)
		}
	}
	return columns
}

// Only returns a view of some of the columns. DuckDB spends time and memory even on those that a query does not use.
func (v View) Only(columns schema.Columns) (part View) {
	for i, c := range v.Columns {
		if slices.ContainsFunc(columns, func(wanted schema.Column) bool { return wanted.ID == c.ID }) {
			part.Columns, part.fields, part.values = append(part.Columns, c), append(part.fields, v.fields[i]), append(part.values, v.values[i])
		}
	}
	return part
}

// Read returns a table with each column's field, and with file_index and file_row_number.
func (v View) Read(paths []string) string {
	list := sqltext.Join(v.Columns, func(i int, c schema.Column) string { return v.values[i] + " AS " + sqltext.Field(c) })
	return "(SELECT " + list + ", file_index, file_row_number FROM " + sqltext.ReadFields(paths, v.fields) + ")"
}

// textFunction lets SQL call a Go function from text to text, in which "" stands for null.
type textFunction struct {
	mutex   sync.Mutex
	convert func(string) string
}

func (*textFunction) Config() duckdb.ScalarFuncConfig {
	text, _ := duckdb.NewTypeInfo(duckdb.TYPE_VARCHAR) // It fails only for types that need more details.
	return duckdb.ScalarFuncConfig{InputTypeInfos: []duckdb.TypeInfo{text}, ResultTypeInfo: text, SpecialNullHandling: true}
}

func (f *textFunction) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{RowExecutor: func(values []driver.Value) (any, error) {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		text, _ := values[0].(string)
		if converted := f.convert(text); converted != "" {
			return converted, nil
		}
		return nil, nil
	}}
}
