package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/schema"
)

// Reappears reports whether a row that passed from is gone, and one with its keys has come that passes to. was and is
// have the same columns, and no Args. A filter with a date takes a column of times by its days.
func (e *Engine) Reappears(ctx context.Context, was, is Relation, keys []string, from, to []expr.Filter) (bool, error) {
	named := slices.Clone(keys)
	for _, f := range slices.Concat(from, to) {
		named = append(named, f.Column)
	}
	was, is = condensed(was, named), condensed(is, named)
	gone, err := e.Where(byDays(except(was, is), from), from)
	if err == nil {
		gone, err = Select(gone, keys)
	}
	if err != nil {
		return false, err
	}
	name := e.NewName("gone")
	if _, err := e.Exec(ctx, "CREATE TEMP TABLE "+name+" AS "+DistinctRows(gone).SQL, gone.Args...); err != nil {
		return false, err
	}
	var same []string
	for _, c := range gone.Columns {
		same = append(same, fmt.Sprintf("r.%[1]s IS NOT DISTINCT FROM g.%[1]s", sqltext.Identifier(c.Name)))
	}
	withKeys := func(r Relation) Relation {
		return Relation{SQL: fmt.Sprintf("SELECT * FROM (%s) r SEMI JOIN %s g ON %s", r.SQL, name, strings.Join(same, " AND ")), Columns: r.Columns}
	}
	come, err := e.Where(byDays(except(withKeys(is), withKeys(was)), to), to)
	if err != nil {
		return false, err
	}
	count, err := e.CountRows(ctx, come)
	if err == nil {
		_, err = e.Exec(ctx, "DROP TABLE "+name)
	}
	return count > 0, err
}

// condensed has a SHA-256 in the place of all columns but the named ones, since DuckDB holds the rows that it compares.
// Rows with the same types are then equal just when they were before.
func condensed(r Relation, names []string) Relation {
	var kept, others schema.Columns
	for _, c := range r.Columns {
		if slices.ContainsFunc(names, func(name string) bool { return schema.Fold(name) == schema.Fold(c.Name) }) {
			kept = append(kept, c)
		} else {
			others = append(others, c)
		}
	}
	if len(others) == 0 {
		return r
	}
	// No column has the prefix alone as its name.
	digest := schema.Column{Name: schema.ParamPrefix, Type: schema.Text}
	values := sqltext.Join(others, func(_ int, c schema.Column) string { return sqltext.Identifier(c.Name) + ", 'ASC NULLS LAST'" })
	list := "sha256(create_sort_key(" + values + ")) AS " + sqltext.Identifier(digest.Name)
	if len(kept) > 0 {
		list += ", " + sqltext.Identifiers(kept)
	}
	return Relation{SQL: "SELECT " + list + " FROM (" + r.SQL + ")", Args: r.Args, Columns: append(schema.Columns{digest}, kept...)}
}

func except(a, b Relation) Relation {
	return Relation{SQL: "(" + a.SQL + ") EXCEPT ALL (" + b.SQL + ")", Columns: a.Columns}
}

// byDays makes a date of each column that a filter compares with one.
func byDays(r Relation, filters []expr.Filter) Relation {
	r.Columns = slices.Clone(r.Columns)
	for _, f := range filters {
		i := r.Columns.Index(f.Column)
		if _, err := time.Parse(time.DateOnly, f.Values[0]); err == nil && i >= 0 && r.Columns[i].Type != schema.Date {
			r.SQL = fmt.Sprintf("SELECT * REPLACE (TRY_CAST(%[1]s AS DATE) AS %[1]s) FROM (%s)", sqltext.Identifier(r.Columns[i].Name), r.SQL)
			r.Columns[i] = schema.Column{Name: r.Columns[i].Name, Type: schema.Date}
		}
	}
	return r
}
