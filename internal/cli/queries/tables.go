package queries

import (
	"context"
	"errors"
	"os"
	"strings"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sandbox"
)

// Datasources returns the names of those that a query reads, at least one, or why it cannot run whatever their columns are.
func Datasources(ctx context.Context, sql string) ([]string, error) {
	dir, err := os.MkdirTemp("", "daybook-sql-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	db, err := duckdb.Open(ctx, duckdb.Options{Dir: dir})
	if err != nil {
		return nil, err
	}
	defer db.Close()
	parser, err := sandbox.NewParser(ctx, db)
	if err != nil {
		return nil, err
	}
	names, err := parser.TablesOf(ctx, sql)
	if err != nil {
		return nil, sandbox.ForPrompt(err, nil)
	}
	if len(names) == 0 {
		return nil, errors.New("the query reads no table: name a Datasource, as in SELECT count(*) FROM sales")
	}
	for i, name := range names {
		names[i] = strings.ToLower(name) // SQL ignores the case of a name, and an object's has no capitals.
	}
	return names, nil
}
