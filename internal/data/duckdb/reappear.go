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
