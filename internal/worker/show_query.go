package worker

import (
	"context"
	"os"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sandbox"
)

// queryFailure is an error from a query. It may quote rows, as that of a cast does.
type queryFailure struct{ error }

func (f queryFailure) Unwrap() error { return f.error }

// evaluate runs a query as an Output's is run, so each pod that is asked for a part of its rows finds them in the same order.
func (v view) evaluate(ctx context.Context, sql string) (none duckdb.Relation, _ error) {
	query := sandbox.Query{SQL: sql}
	for _, t := range v.tables {
		query.Tables = append(query.Tables, sandbox.Table{Name: t.name, Columns: t.snapshot.Columns})
	}
	// A wrong query fails before anything is downloaded.
	if _, err := sandbox.Check(ctx, v.db, query); err != nil {
		return none, queryFailure{sandbox.ForPrompt(err, query.Tables)}
	}
	for i, t := range v.tables {
		// Two tables' files may have one name.
		downloads, err := os.MkdirTemp(v.scratch, "files-")
		if err != nil {
			return none, err
		}
		if query.Tables[i].Paths, err = t.source.Fetch(ctx, t.snapshot.Files, downloads); err != nil {
			return none, err
		}
	}
	result, err := sandbox.Run(ctx, v.db, query)
	if err != nil {
		return none, queryFailure{sandbox.ForPrompt(err, query.Tables)}
	}
	return result, nil
}
