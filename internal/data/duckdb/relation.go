package duckdb

import (
	"fmt"
	"slices"
	"strings"

	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
)

// Relation is a query that has not run yet. Its rows keep the order of its files.
type Relation struct {
	// SQL is a SELECT whose columns are named as Columns are.
	SQL string
	// Args are the values of its parameters $1, $2 and so on.
	Args    []any
	Columns schema.Columns
}

// Scan reads Parquet data files by field id. A column that a file lacks is null there, and a field that is
// not among columns is left out.
func Scan(paths []string, columns schema.Columns) Relation {
	return Relation{SQL: "SELECT " + sqltext.StoredByName(columns) + " FROM " + sqltext.ReadFields(paths, columns) + " AS stored", Columns: columns}
}

// ScanFrom is Scan without the first skip rows of each file. Their row groups are not read.
func ScanFrom(paths []string, columns schema.Columns, skip int64) Relation {
	return Relation{SQL: fmt.Sprintf("%s WHERE stored.file_row_number >= %d", Scan(paths, columns).SQL, skip), Columns: columns}
}

// Select keeps the named columns, in that order. With no names it keeps all but _file and _file_modified_at.
func Select(r Relation, names []string) (Relation, error) {
	var columns schema.Columns
	if len(names) == 0 {
		columns = slices.DeleteFunc(slices.Clone(r.Columns), func(c schema.Column) bool {
			return c.Name == schema.FileColumn || c.Name == schema.FileModifiedAtColumn
		})
	}
	known, taken := r.Columns.ByName(), map[string]bool{}
	for i, name := range names {
		column, ok := known[schema.Fold(name)]
		switch {
		case !ok:
			return Relation{}, noSuchColumn("spec.select", i, name, r.Columns)
		case taken[column.Name]:
			return Relation{}, fault.Permanentf("spec.select[%d]: the column %q is already selected: remove one", i, name)
		}
		columns, taken[column.Name] = append(columns, column), true
	}
	return Relation{SQL: "SELECT " + sqltext.Identifiers(columns) + " FROM (" + r.SQL + ")", Args: r.Args, Columns: columns}, nil
}

func noSuchColumn(field string, index int, name string, columns schema.Columns) error {
	return fault.Permanentf("%s[%d]: there is no column %q: the columns are %s", field, index, name, strings.Join(columns.Names(), ", "))
}

// DistinctRows returns each of a relation's rows once.
func DistinctRows(r Relation) Relation {
	return Relation{SQL: "SELECT DISTINCT * FROM (" + r.SQL + ")", Args: r.Args, Columns: r.Columns}
}

// TextRow returns one row of text columns.
func TextRow(names, values []string) Relation {
	var r Relation
	var args sqltext.Args
	r.SQL = "SELECT " + sqltext.Join(names, func(i int, name string) string {
		r.Columns = append(r.Columns, schema.Column{Name: name, Type: schema.Text})
		return args.Bind(values[i]) + "::VARCHAR AS " + sqltext.Identifier(name)
	})
	r.Args = args
	return r
}

// WithoutFiles leaves out the rows whose _file is one of some names.
func WithoutFiles(r Relation, names []string) Relation {
	if len(names) > 0 {
		r.SQL = "SELECT * FROM (" + r.SQL + ") WHERE " + sqltext.NotAmong(sqltext.Identifier(schema.FileColumn), names)
	}
	return r
}

// Set adds a text column for each constant, after the others.
func Set(r Relation, constants []expr.Constant) (Relation, error) {
	if len(constants) == 0 {
		return r, nil
	}
	args, columns := sqltext.Args(slices.Clone(r.Args)), slices.Clone(r.Columns)
	for i, constant := range constants {
		if taken := columns.Index(constant.Name); taken >= 0 {
			return Relation{}, fault.Permanentf("spec.set[%d].name: the rows already have a column %q: choose another name, or leave that column out with spec.select",
				i, columns[taken].Name)
		}
		columns = append(columns, schema.Column{Name: constant.Name, Type: schema.Text})
	}
	list := sqltext.Join(constants, func(_ int, c expr.Constant) string {
		return args.Bind(c.Value) + "::VARCHAR AS " + sqltext.Identifier(c.Name)
	})
	return Relation{SQL: "SELECT *, " + list + " FROM (" + r.SQL + ")", Args: args, Columns: columns}, nil
}

// Spelled gives a relation's values as text, as Outputs and show write them. Its Columns keep their types.
func Spelled(r Relation) Relation {
	cast := sqltext.Join(r.Columns, func(i int, c schema.Column) string { return fmt.Sprintf("%s AS c%d", sqltext.ExactText(c), i) })
	list := sqltext.Join(r.Columns, func(i int, c schema.Column) string {
		return sqltext.Respell(fmt.Sprintf("cast_row.c%d", i), c) + " AS " + sqltext.Identifier(c.Name)
	})
	return Relation{SQL: "SELECT " + list + " FROM (SELECT " + cast + " FROM (" + r.SQL + ")) AS cast_row", Args: r.Args, Columns: r.Columns}
}
