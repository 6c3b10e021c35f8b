package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
)

// Passed says which of a file's rows pass a Sieve.
type Passed struct {
	Rows int64
	// Bits has one for each row.
	Bits []byte
}

// Has reports whether a row passes. They count from 0.
func (p Passed) Has(row int64) bool { return p.Bits[row/8]&(1<<(row%8)) != 0 }

// Passing tells which rows Apply would keep.
func (s *Sieve) Passing(ctx context.Context, file parquetfile.File) (Passed, error) {
	passed := Passed{Rows: file.Rows, Bits: make([]byte, (file.Rows+7)/8)}
	query := fmt.Sprintf("SELECT stored.file_row_number // 8, bit_or(1 << (stored.file_row_number %% 8)) FROM %s AS stored WHERE %s GROUP BY 1",
		sqltext.ReadFields([]string{file.Path}, append(slices.Clone(s.columns), s.Set)), s.condition)
	err := s.engine.Stream(ctx, Relation{SQL: query, Args: s.args, Columns: make(schema.Columns, 2)}, func(row Row) error {
		position, err := strconv.Atoi(string(row[0]))
		if err != nil {
			return err
		}
		bits, err := strconv.ParseUint(string(row[1]), 10, 8)
		passed.Bits[position] = byte(bits)
		return err
	})
	return passed, err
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
