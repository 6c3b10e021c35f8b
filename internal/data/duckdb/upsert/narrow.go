package upsert

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/schema"
)

// Narrowing limits what some items replace, among the rows that have their keys, to those of the item's file and
// those that have its values in more columns. A row from before such a column existed counts as having them.
type Narrowing struct {
	// Values has a list of texts for each of the Columns, as for KeysOfValues.
	Columns schema.Columns
	Values  [][]string
	// File is the column that holds Files, which is nil if the items are no files.
	File  schema.Column
	Files []string
	// FileOnly says of each item that it replaces only the rows of its file.
	FileOnly []bool
}

// Narrowed returns the keys of the rows in some data files that items replace, and how many rows are each item's
// own. values are those from which k was made.
func (k Keys) Narrowed(ctx context.Context, v duckdb.View, paths []string, values [][]string, n Narrowing) (Keys, []int64, error) {
	narrowed := Keys{k.db, k.db.NewName("keys"), slices.Concat(k.columns, n.Columns)}
	values = slices.Concat(values, n.Values)
	sameFile, sameValue, mayBeSame := "false", "NOT file_only", "NOT file_only"
	if n.Files != nil {
		narrowed.columns, values = append(narrowed.columns, n.File), append(values, n.Files)
		sameFile = Keys{columns: schema.Columns{n.File}}.sameKey("incoming")
	}
	for _, c := range n.Columns {
		sameValue += fmt.Sprintf(" AND stored.%[1]s = incoming.%[1]s", sqltext.Field(c))
		mayBeSame += fmt.Sprintf(" AND coalesce(stored.%[1]s = incoming.%[1]s, true)", sqltext.Field(c))
	}
	list, args := selectValues(values, narrowed.columns)
	flags := make([]string, len(n.FileOnly))
	for i, flag := range n.FileOnly {
		flags[i] = strconv.FormatBool(flag)
	}
	list += fmt.Sprintf(", unnest(%s::VARCHAR[])::BOOLEAN AS file_only, unnest(range(%d)) AS position", args.Bind(flags), len(flags))
	statement := fmt.Sprintf(`CREATE TEMP TABLE %[1]s AS SELECT stored.*, position, %[6]s OR %[7]s AS is_own
		FROM (SELECT %[2]s, count(*) AS copies FROM %[3]s GROUP BY %[2]s) AS stored JOIN %[4]s AS incoming ON %[5]s WHERE %[6]s OR %[8]s`,
		narrowed.table, sqltext.Fields(narrowed.columns), storedKeys(v, paths, narrowed.columns), shortened("(SELECT "+list+")", narrowed.columns),
		k.sameKey("incoming"), sameFile, sameValue, mayBeSame)
	if _, err := k.db.Exec(ctx, statement, args...); err != nil {
		return Keys{}, nil, err
	}
	held := make([]int64, len(flags))
	var position, count int64
	err := k.db.Query(ctx, "SELECT position, sum(copies)::BIGINT FROM "+narrowed.table+" WHERE is_own GROUP BY position", nil, []any{&position, &count}, func() error {
		held[position] = count
		return nil
	})
	return narrowed, held, err
}
