package write

import (
	"context"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb"
)

func init() { encoders[v1alpha1.OutputParquet] = encodeParquet }

// encodeParquet uses one thread, so that where a row group ends cannot depend on which thread is first.
func encodeParquet(ctx context.Context, db *duckdb.Engine, rows duckdb.Relation, _ Options) (content, error) {
	path := db.NewPath("parquet")
	return content{path: path}, db.OnOneThread(ctx, func() error {
		_, err := db.CopyTo(ctx, rows, path, "FORMAT parquet, COMPRESSION snappy, "+duckdb.RowGroups)
		return err
	})
}
