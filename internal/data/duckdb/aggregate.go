package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/schema"
)

// CountRows runs a relation and returns how many rows it has.
func (e *Engine) CountRows(ctx context.Context, r Relation) (count int64, err error) {
	err = e.Query(ctx, "SELECT count(*) FROM ("+r.SQL+")", r.Args, []any{&count}, nil)
	return count, err
}

// CountByValues counts the rows that have each combination of values, as EachRow spells them. It leaves out nulls.
func (e *Engine) CountByValues(ctx context.Context, r Relation, visit func(values []string, rows int64)) error {
	count := schema.Column{Name: "daybook rows", Type: schema.Integer}
	list := sqltext.Identifiers(r.Columns)
	query := fmt.Sprintf("SELECT %[1]s, count(*) AS %[2]s FROM (%[3]s) GROUP BY %[1]s", list, sqltext.Identifier(count.Name), r.SQL)
	return e.EachRow(ctx, Relation{SQL: query, Args: r.Args, Columns: append(slices.Clone(r.Columns), count)}, 0, func(row []*string) error {
		if slices.Contains(row, nil) {
			return nil
		}
		values := make([]string, len(r.Columns))
		for i := range values {
			values[i] = *row[i]
		}
		rows, err := strconv.ParseInt(*row[len(values)], 10, 64)
		visit(values, rows)
		return err
	})
}

// RepeatedRow describes a row that a relation has more than once, or returns "". Null equals null.
func (e *Engine) RepeatedRow(ctx context.Context, r Relation) (description string, err error) {
	list := sqltext.Identifiers(r.Columns)
	repeated := Relation{SQL: fmt.Sprintf("SELECT %[1]s FROM (%[2]s) GROUP BY %[1]s HAVING count(*) > 1", list, r.SQL), Args: r.Args, Columns: r.Columns}
	err = e.EachRow(ctx, repeated, 1, func(row []*string) error {
		description = sqltext.Join(row, func(i int, value *string) string { return r.Columns[i].Name + "=" + quotedOrNull(value) })
		return nil
	})
	return description, err
}

// CountShared returns how many distinct rows two relations with the same columns have in common.
func (e *Engine) CountShared(ctx context.Context, a, b Relation) (int64, error) {
	if slices.EqualFunc(a.Columns, b.Columns, func(x, y schema.Column) bool { return sqltext.Type(x) == sqltext.Type(y) }) {
		a, b = condensed(a, nil), condensed(b, nil)
	}
	name := e.NewName("shared")
	if _, err := e.Exec(ctx, "CREATE TEMP TABLE "+name+" AS "+a.SQL, a.Args...); err != nil {
		return 0, err
	}
	count, err := e.CountRows(ctx, Relation{SQL: "SELECT * FROM " + name + " INTERSECT SELECT * FROM (" + b.SQL + ")", Args: b.Args})
	if err == nil {
		_, err = e.Exec(ctx, "DROP TABLE "+name)
	}
	return count, err
}
