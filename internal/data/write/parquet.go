package write

import (
	"context"
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/schema"
)

func init() { encoders[v1alpha1.OutputParquet] = encodeParquet }

func encodeParquet(ctx context.Context, db *duckdb.Engine, rows duckdb.Relation, o Options) (content, error) {
	path, err := db.WriteParquet(ctx, rows, withoutIDs(rows.Columns), o.Digest)
	return content{path: path}, err
}

// withoutIDs is for a delivered file. Only a table's files have field ids.
func withoutIDs(columns schema.Columns) schema.Columns {
	fields := slices.Clone(columns)
	for i := range fields {
		fields[i].ID = -1
	}
	return fields
}
