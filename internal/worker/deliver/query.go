package deliver

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sandbox"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/plan/check"
)

// queryRows returns the shaped result of spec.query, and the Run's notes about it.
func queryRows(ctx context.Context, j job, from tables) (_ duckdb.Relation, notes []string, _ error) {
	spec := j.plan.Output
	query := sandbox.Query{SQL: spec.Query, Parameters: j.resolved.Parameters}
	for _, source := range spec.From {
		query.Tables = append(query.Tables, sandbox.Table{Name: check.NameInQuery(source), Columns: from[from.index(source.Name)].snapshot.Columns})
	}
	// A wrong query or column fails before anything is downloaded.
	prepared, err := sandbox.Prepare(ctx, j.db, query)
	rows := prepared.Rows
	if err == nil {
		_, err = shape(j, rows)
	}
	if err != nil {
		return rows, nil, err
	}
	for i, source := range spec.From {
		t := from[from.index(source.Name)]
		files, err := filesInUse(ctx, j.db, t.snapshot, prepared.Uses[i])
		if err == nil {
			query.Tables[i].Paths, err = t.fetch(ctx, j, files)
		}
		if err != nil {
			return rows, nil, err
		}
		query.Tables[i].WithoutFiles = t.laterFiles
		if t.lastDay.Column != "" {
			query.Tables[i].Bounded, query.Tables[i].AtMost = t.lastDay.Column, t.lastDay.Values[0]
		}
	}
	if rows, err = prepared.Run(ctx, query.Tables); err != nil {
		return rows, nil, err
	}
	shaped, err := shape(j, rows)
	if len(spec.Select) == 0 {
		notes = leftOutNotes(spec.Query, rows.Columns, shaped.Columns)
	}
	return shaped, notes, err
}

// filesInUse returns, in the table's order, the files that may have a row for any of its uses.
func filesInUse(ctx context.Context, db *duckdb.Engine, snapshot iceberg.Snapshot, uses sandbox.Uses) ([]iceberg.DataFile, error) {
	isUsed := map[string]bool{}
	for _, filters := range uses {
		files, err := filesThatMayPass(ctx, db, snapshot, filters)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			isUsed[file.Path] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(snapshot.Files), func(f iceberg.DataFile) bool { return !isUsed[f.Path] }), nil
}

// leftOutNotes tell of each column that the query names and gives, and that is not written by default.
func leftOutNotes(query string, given, kept schema.Columns) (notes []string) {
	for _, c := range given {
		if kept.Index(c.Name) < 0 && regexp.MustCompile(`(?i)\b`+regexp.QuoteMeta(c.Name)+`\b`).MatchString(query) {
			notes = append(notes, fmt.Sprintf("the query's column %s was left out: to write it, name it in spec.select, or rename it with AS", c.Name))
		}
	}
	return notes
}
