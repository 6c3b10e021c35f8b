package upsert

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
)

// DuckDB's memory grows with the columns that it converts at once. The copy then holds a row group of every one of them.
const convertedColumns, convertedRows = 128, 2048

// Rewrite copies one of the files without the dropped rows. The others keep their order. Several files may be rewritten at once.
func (d Dropped) Rewrite(ctx context.Context, file int) (_ parquetfile.File, err error) {
	original, dir, err := d.prepare(ctx, file)
	defer func() {
		for _, path := range original.Converted {
			err = errors.Join(err, os.Remove(path))
		}
	}()
	if err != nil {
		return parquetfile.File{}, err
	}
	return parquetfile.Copy(ctx, dir, d.view.Columns, original)
}

// prepare is DuckDB's part. It reads only the columns that change their type, since it would hold whole rows several times over.
func (d Dropped) prepare(ctx context.Context, file int) (o parquetfile.Original, dir string, _ error) {
	d.engineLock.Lock()
	defer d.engineLock.Unlock()
	dropped, err := d.db.CollectRows(ctx, fmt.Sprintf("SELECT position FROM %s WHERE file = %d", d.table, file))
	if err != nil {
		return o, "", err
	}
	o = parquetfile.Original{Path: d.paths[file], Keeps: func(row int64) bool { return !dropped.Has(row) }}
	for columns := range slices.Chunk(d.view.Retyped(), convertedColumns) {
		path, query := d.db.NewPath("converted"), "SELECT "+sqltext.Fields(columns)+" FROM "+d.view.Only(columns).Read([]string{o.Path})
		ids := sqltext.Join(columns, func(_ int, c schema.Column) string { return sqltext.Field(c) + ": " + strconv.Itoa(c.ID) })
		options := fmt.Sprintf("FORMAT parquet, ROW_GROUP_SIZE %d, FIELD_IDS {%s}", convertedRows, ids)
		if _, err := d.db.CopyTo(ctx, duckdb.Relation{SQL: query}, path, options); err != nil {
			return o, "", err
		}
		o.Converted = append(o.Converted, path)
	}
	return o, filepath.Dir(d.db.NewPath("data")), nil
}
