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
	prepared, err := sandbox.Prepare(ctx, v.db, query)
	if err != nil {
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
	result, err := prepared.Run(ctx, query.Tables)
	if err != nil {
		return none, queryFailure{sandbox.ForPrompt(err, query.Tables)}
	}
	return result, nil
}

// digest is the same for the same rows in the same order. A table needs none, since its rows have their places in its files.
func (v view) digest(ctx context.Context) (digest string, _ error) {
	if v.result == nil {
		return "", nil
	}
	query := "SELECT coalesce(bit_xor(hash(xor(hash(place), value))), 0)::VARCHAR " +
		"FROM (SELECT row_number() OVER () AS place, hash(each_row) AS value FROM (" + v.result.SQL + ") AS each_row)"
	err := v.db.Query(ctx, query, nil, []any{&digest}, nil)
	return digest, err
}
