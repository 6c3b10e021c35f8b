package duckdb

import (
	"context"
	"encoding/binary"
	"os"
	"strconv"

	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
)

// RowSet has a bit for each row of a file, up to the last one in the set.
type RowSet []byte

// Has reports whether a row is in the set. They count from 0.
func (s RowSet) Has(row int64) bool { return row/8 < int64(len(s)) && s[row/8]&(1<<(row%8)) != 0 }

// CollectRows runs a query that gives the numbers of rows.
func (e *Engine) CollectRows(ctx context.Context, query string, args ...any) (set RowSet, _ error) {
	var word int
	var bits uint64
	query = "SELECT n // 64, bit_or(1::UBIGINT << (n % 64)::UBIGINT) FROM (" + query + ") AS numbers(n) GROUP BY 1"
	err := e.Query(ctx, query, args, []any{&word, &bits}, func() error {
		set = append(set, make([]byte, max(0, 8*(word+1)-len(set)))...)
		binary.LittleEndian.PutUint64(set[8*word:], bits)
		return nil
	})
	return set, err
}

// Passed says which of a file's rows pass a Sieve.
type Passed struct {
	Rows int64
	Bits RowSet
}

// Has reports whether a row passes.
func (p Passed) Has(row int64) bool { return p.Bits.Has(row) }

// Apply replaces a file with one of the rows that pass, in their order, and without the column Set.
func (s *Sieve) Apply(ctx context.Context, file parquetfile.File) (kept parquetfile.File, passed Passed, err error) {
	query := "SELECT stored.file_row_number FROM " + sqltext.ReadFields([]string{file.Path}, s.compared) + " AS stored WHERE " + s.condition
	if passed.Bits, err = s.engine.CollectRows(ctx, query, s.args...); err != nil {
		return kept, passed, err
	}
	passed.Rows = file.Rows
	if kept, err = parquetfile.Copy(ctx, s.engine.dir, s.columns, parquetfile.Original{Path: file.Path, Keeps: passed.Has}); err != nil {
		return kept, passed, err
	}
	return kept, passed, os.Remove(file.Path)
}

// Numbered returns a table like that of sqltext.ReadFields, and an expression that numbers its rows from 0, through all files.
func Numbered(files []parquetfile.File, columns schema.Columns) (table, number string) {
	paths, rows := make([]string, len(files)), int64(0)
	starts := sqltext.Join(files, func(i int, file parquetfile.File) string {
		paths[i], rows = file.Path, rows+file.Rows
		return strconv.FormatInt(rows-file.Rows, 10)
	})
	return sqltext.ReadFields(paths, columns), "(([" + starts + "]::BIGINT[])[file_index::BIGINT + 1] + file_row_number)"
}
