// Package upsert merges by key: it collects the keys of new rows, finds the stored rows that they replace, and
// rewrites data files without those.
package upsert

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/schema"
)

// Keys is a set of keys, in which nulls equal each other. Its table holds them shortened.
type Keys struct {
	db      *duckdb.Engine
	table   string
	columns schema.Columns
}

// KeysOfRows returns the keys that the rows of data files have.
func KeysOfRows(ctx context.Context, db *duckdb.Engine, paths []string, columns schema.Columns) (Keys, error) {
	k := Keys{db, db.NewName("keys"), columns}
	_, err := db.Exec(ctx, fmt.Sprintf("CREATE TEMP TABLE %s AS SELECT %s, count(*) AS copies FROM %s GROUP BY %[2]s",
		k.table, sqltext.Fields(columns), shortened(sqltext.ReadFields(paths, columns), columns)))
	return k, err
}

// KeysOfValues returns the keys whose values are given, with a list of texts for each column.
func KeysOfValues(ctx context.Context, db *duckdb.Engine, values [][]string, columns schema.Columns) (Keys, error) {
	k := Keys{db, db.NewName("keys"), columns}
	list, args := selectValues(values, columns)
	_, err := db.Exec(ctx, fmt.Sprintf("CREATE TEMP TABLE %s AS SELECT DISTINCT * FROM %s", k.table, shortened("(SELECT "+list+")", columns)), args...)
	return k, err
}

// selectValues returns a select list that gives a row for each key, from a list of texts for each column.
func selectValues(values [][]string, columns schema.Columns) (string, sqltext.Args) {
	var args sqltext.Args
	list := sqltext.Join(columns, func(i int, c schema.Column) string {
		return fmt.Sprintf("unnest(%s::VARCHAR[])::%s AS %s", args.Bind(values[i]), sqltext.Type(c), sqltext.Field(c))
	})
	return list, args
}

// Repeated counts the keys from KeysOfRows that are on several rows, and shows the least of them: id=7.
func (k Keys) Repeated(ctx context.Context) (count int64, example string, err error) {
	texts, targets := make([]sql.NullString, len(k.columns)), []any{&count}
	for i := range texts {
		targets = append(targets, &texts[i])
	}
	query := fmt.Sprintf("SELECT (SELECT count(*) FROM %[1]s WHERE copies > 1), %[2]s FROM %[1]s WHERE copies > 1 ORDER BY %[3]s LIMIT 1",
		k.table, sqltext.Join(k.columns, func(_ int, c schema.Column) string { return sqltext.FieldText(c) }), sqltext.Fields(k.columns))
	err = k.db.Query(ctx, query, nil, targets, func() error {
		example = sqltext.Join(k.columns, func(i int, c schema.Column) string {
			if !texts[i].Valid {
				return c.Name + "=null"
			}
			return fmt.Sprintf("%s=%.60s", c.Name, texts[i].String)
		})
		return nil
	})
	return count, example, err
}

// MayHold reports, for each of a number of data files, whether it may hold one of the keys.
func (k Keys) MayHold(ctx context.Context, files int, bounds func(file int, c schema.Column) duckdb.Bounds) ([]bool, error) {
	may := slices.Repeat([]bool{true}, files)
	for _, c := range k.columns {
		var hasNull, hasValue bool
		query := fmt.Sprintf("SELECT count(*) > count(%[1]s), count(%[1]s) > 0 FROM %[2]s", sqltext.Field(c), k.table)
		if err := k.db.Query(ctx, query, nil, []any{&hasNull, &hasValue}, nil); err != nil {
			return nil, err
		}
		var numbers, lowers, uppers []string
		for i := range may {
			b := bounds(i, c)
			if !may[i] || hasNull && b.MayHoldNull {
				continue
			}
			if may[i] = hasValue && b.MayHoldValue; may[i] && b.Bounded {
				may[i] = false
				numbers, lowers, uppers = append(numbers, strconv.Itoa(i)), append(lowers, b.Lower), append(uppers, b.Upper)
			}
		}
		if len(numbers) == 0 {
			continue
		}
		if err := k.markWithin(ctx, c, []any{numbers, lowers, uppers}, may); err != nil {
			return nil, err
		}
	}
	return may, nil
}

// markWithin marks each file for which the least key at or above its lower bound is within its upper one.
func (k Keys) markWithin(ctx context.Context, c schema.Column, ranges []any, may []bool) error {
	compared := func(value string) string {
		if c.Type == schema.Text { // Texts' beginnings are in the same order as they are, and take less memory.
			return fmt.Sprintf("left(%s, %d)", value, prefixLength)
		}
		return value + "::" + sqltext.Type(c)
	}
	query := fmt.Sprintf(`SELECT file FROM (SELECT unnest($1::VARCHAR[])::BIGINT AS file, %s AS least_value, %s AS greatest_value)
		ASOF JOIN (SELECT DISTINCT %s AS wanted FROM %s) ON least_value <= wanted WHERE wanted <= greatest_value`,
		compared("unnest($2::VARCHAR[])"), compared("unnest($3::VARCHAR[])"), compared(sqltext.Field(c)), k.table)
	var file int
	return k.db.Query(ctx, query, ranges, []any{&file}, func() error {
		may[file] = true
		return nil
	})
}

// sameKey is the condition that the rows called stored and other have one key.
func (k Keys) sameKey(other string) string {
	conditions := make([]string, len(k.columns))
	for i, c := range k.columns {
		conditions[i] = fmt.Sprintf("(stored.%[2]s IS NOT DISTINCT FROM %[1]s.%[2]s)", other, sqltext.Field(c))
	}
	return strings.Join(conditions, " AND ")
}

// Dropped is a set of rows in some data files.
type Dropped struct {
	// Counts holds how many there are in each file.
	Counts []int64

	db         *duckdb.Engine
	engineLock *sync.Mutex
	table      string
	view       duckdb.View
	paths      []string
}

// FindReplaced returns the rows that have one of the keys, and also one of within unless that is zero. A row from before
// a column of within existed counts as having one.
func (k Keys) FindReplaced(ctx context.Context, v duckdb.View, paths []string, within Keys) (Dropped, error) {
	choice := fmt.Sprintf("AS stored SEMI JOIN %s AS incoming ON %s WHERE true", k.table, k.sameKey("incoming"))
	if within.table != "" {
		choice += fmt.Sprintf(" AND (EXISTS (FROM %s AS loaded WHERE %s)", within.table, within.sameKey("loaded"))
		for _, c := range within.columns {
			choice += " OR stored." + sqltext.Field(c) + " IS NULL"
		}
		choice += ")"
	}
	return k.findDropped(ctx, v, paths, within.columns, choice)
}

// FindSuperseded returns the rows whose key, from KeysOfRows, comes again in a later row.
func (k Keys) FindSuperseded(ctx context.Context, v duckdb.View, paths []string) (Dropped, error) {
	return k.findDropped(ctx, v, paths, nil, fmt.Sprintf(`AS stored SEMI JOIN (FROM %s WHERE copies > 1) AS repeated ON %s
		QUALIFY row_number() OVER (PARTITION BY %s ORDER BY file_index DESC, file_row_number DESC) > 1`,
		k.table, k.sameKey("repeated"), sqltext.Fields(k.columns)))
}

// findDropped takes a choice that names the keys' columns, and maybe others.
func (k Keys) findDropped(ctx context.Context, v duckdb.View, paths []string, others schema.Columns, choice string) (Dropped, error) {
	d := Dropped{Counts: make([]int64, len(paths)), db: k.db, engineLock: new(sync.Mutex), table: k.db.NewName("dropped"), view: v, paths: paths}
	statement := fmt.Sprintf("CREATE TEMP TABLE %s AS SELECT file_index AS file, file_row_number AS position FROM %s %s",
		d.table, storedKeys(v, paths, slices.Concat(k.columns, others)), choice)
	// DuckDB would hold the stored rows in memory, and look up the keys among them.
	if _, err := k.db.Exec(ctx, "SET disabled_optimizers = 'build_side_probe_side,join_order'"); err != nil {
		return Dropped{}, err
	}
	_, err := k.db.Exec(ctx, statement)
	if _, resetErr := k.db.Exec(context.WithoutCancel(ctx), "RESET disabled_optimizers"); err != nil || resetErr != nil {
		return Dropped{}, errors.Join(err, resetErr)
	}
	var file, count int64
	err = k.db.Query(ctx, "SELECT file::BIGINT, count(*) FROM "+d.table+" GROUP BY file", nil, []any{&file, &count}, func() error {
		d.Counts[file] = count
		return nil
	})
	return d, err
}

// CountByKey returns, for each of some keys, how many rows have it in the files that were searched. The keys are
// given as for KeysOfValues.
func (d Dropped) CountByKey(ctx context.Context, values [][]string, columns schema.Columns) ([]int64, error) {
	list, args := selectValues(values, columns)
	counts := make([]int64, len(values[0]))
	incoming := shortened(fmt.Sprintf("(SELECT unnest(range(%d)) AS position, %s)", len(counts), list), columns)
	query := fmt.Sprintf(`SELECT incoming.position, stored.copies FROM (SELECT %[1]s, count(*) AS copies FROM %[2]s GROUP BY %[1]s) AS stored
		JOIN %[3]s AS incoming ON %[4]s`,
		sqltext.Fields(columns), storedKeys(d.view, d.paths, columns), incoming, Keys{columns: columns}.sameKey("incoming"))
	var position, count int64
	return counts, d.db.Query(ctx, query, args, []any{&position, &count}, func() error {
		counts[position] = count
		return nil
	})
}
