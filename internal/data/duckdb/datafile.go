package duckdb

import (
	"context"
	"fmt"
	"strconv"

	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
)

const rowGroupLeast, rowGroupMost = 2048, 122880

// RowGroups are options for a COPY to Parquet, which holds a whole row group in memory. They do not follow the memory
// limit, so that on one thread the same rows always give the same bytes.
const RowGroups = "ROW_GROUP_SIZE 122880, ROW_GROUP_SIZE_BYTES '32MiB'"

// rowGroupRows keeps a row group, which each thread holds in memory, small however wide the rows are.
func rowGroupRows(columns schema.Columns, textBytes int) int {
	const groupBytes, valueBytes = 32 << 20, 16
	return min(rowGroupMost, max(rowGroupLeast, groupBytes/(valueBytes*len(columns)+textBytes)))
}

// CopyDataFile writes a relation, which reads the data file at path, as a new data file. Its row groups are no larger than
// the original's, which were sized for the width of its rows.
func (e *Engine) CopyDataFile(ctx context.Context, path string, r Relation) (parquetfile.File, error) {
	var rows int
	query := "SELECT coalesce(max(row_group_num_rows), 1) FROM parquet_metadata(" + sqltext.PathList([]string{path}) + ")"
	if err := e.Query(ctx, query, nil, []any{&rows}, nil); err != nil {
		return parquetfile.File{}, err
	}
	return e.writeDataFile(ctx, r, min(max(rows, rowGroupLeast), rowGroupRows(r.Columns, 0)))
}

func (e *Engine) writeDataFile(ctx context.Context, r Relation, groupRows int) (parquetfile.File, error) {
	file := parquetfile.File{Path: e.NewPath("data")}
	ids := sqltext.Join(r.Columns, func(_ int, c schema.Column) string { return sqltext.Identifier(c.Name) + ": " + strconv.Itoa(c.ID) })
	var err error
	file.Rows, err = e.CopyTo(ctx, r, file.Path, fmt.Sprintf("FORMAT parquet, COMPRESSION snappy, ROW_GROUP_SIZE %d, FIELD_IDS {%s}", groupRows, ids))
	return file, err
}

// Concatenate copies the rows of data files, in their order, into one that has the given columns.
func (e *Engine) Concatenate(ctx context.Context, paths []string, columns schema.Columns) (parquetfile.File, error) {
	// A file's size says little of its rows' width, since a text that repeats is stored once.
	widths := sqltext.Join(columns, func(_ int, c schema.Column) string {
		if c.Type != schema.Text {
			return "avg(0)"
		}
		return "avg(strlen(" + sqltext.Field(c) + "))"
	})
	var textBytes int
	query := "SELECT coalesce(list_sum([" + widths + "]), 0)::BIGINT FROM " + sqltext.ReadFields(paths, columns)
	if err := e.Query(ctx, query, nil, []any{&textBytes}, nil); err != nil {
		return parquetfile.File{}, err
	}
	return e.writeDataFile(ctx, Scan(paths, columns), rowGroupRows(columns, textBytes))
}
