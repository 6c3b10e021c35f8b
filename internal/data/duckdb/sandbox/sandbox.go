// Package sandbox runs a user's SELECT in a second, locked database. The guard refuses a query that reaches outside
// its tables or would differ on a retry. The review refuses one that would round a parameter or sort numbers as text.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	driver "github.com/duckdb/duckdb-go/v2"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
)

// maxParallelColumns bounds what DuckDB does not count: each thread holds about 100 KB for a column.
const maxParallelColumns = 1000

// Query is a user's SELECT, and all that it may read.
type Query struct {
	SQL        string
	Parameters []expr.Constant
	Tables     []Table
}

// Table is a table under the name by which a query knows it.
type Table struct {
	Name    string
	Columns schema.Columns
	// Paths are its data files.
	Paths []string
	// Bounded, if set, names a column. Only the rows in which it is AtMost that value are seen.
	Bounded, AtMost string
	// WithoutFiles hides the rows whose _file is one of these.
	WithoutFiles []string

	// numbered gives it the column rowNumber, for which files counts the rows of each path.
	numbered bool
	files    []parquetfile.File
}

// Prepared is a query that has passed the guard and the review.
type Prepared struct {
	// Rows has the result's columns and no row.
	Rows duckdb.Relation
	// Uses go with the query's tables.
	Uses []Uses

	db *duckdb.Engine
	reviewed
}

// Prepare finds the errors that show without any rows. The tables need no Paths yet.
func Prepare(ctx context.Context, db *duckdb.Engine, q Query) (*Prepared, error) {
	p := &Prepared{db: db}
	err := inSandbox(ctx, db.Options(), func(s *sandbox) error {
		if err := s.lock(ctx, nil); err != nil {
			return err
		}
		if err := s.prepare(ctx, q); err != nil {
			return err
		}
		root, err := s.oneSelect(ctx, q.SQL)
		for _, t := range q.Tables {
			p.Uses = append(p.Uses, usesOf(root, t, q.Parameters))
		}
		if err == nil {
			err = s.takeOverOrder(ctx, q)
		}
		p.reviewed, p.Rows = s.reviewed, duckdb.Scan(nil, s.result.withReadings(nil))
		return err
	})
	return p, err
}

// takeOverOrder leaves the statement without the ORDER BY whose keys are known, or else leaves the sort to DuckDB.
func (s *sandbox) takeOverOrder(ctx context.Context, q Query) (err error) {
	if s.order.keys == nil {
		return nil
	}
	if q.SQL, err = s.withoutOrder(ctx); err != nil || q.SQL == "" {
		s.order = order{}
		return err
	}
	return s.setStatement(ctx, q)
}

// Run evaluates the query over the same tables, now with their Paths. The relation reads the stored result, whose rows
// and order are the same each time.
func (p *Prepared) Run(ctx context.Context, tables []Table) (duckdb.Relation, error) {
	var path string
	var err error
	// DuckDB fills what it is given before it uses the disk, and holds rows beside that. So it first gets little.
	for try, percent := range []int64{30, 45, 60} {
		if path, err = p.run(ctx, tables, percent, try > 0); !errors.Is(err, duckdb.ErrMemory) {
			break
		}
	}
	if err != nil {
		return duckdb.Relation{}, err
	}
	filled, err := filledFields(ctx, p.db, path)
	return duckdb.Scan([]string{path}, p.result.withReadings(filled)), err
}

func (p *Prepared) run(ctx context.Context, tables []Table, percent int64, isFrugal bool) (path string, _ error) {
	options := p.db.Options()
	options.Percent = percent
	err := inSandbox(ctx, options, func(s *sandbox) (err error) {
		if s.reviewed = p.reviewed; isFrugal {
			// This is the only setting by which DuckDB's sort merges 2,048 rows at a time, and not 122,880.
			if _, err := s.Exec(ctx, "PRAGMA verify_parallelism"); err != nil {
				return err
			}
			s.order.isParallel = false
		}
		if err := s.lock(ctx, tables); err != nil {
			return err
		}
		path, err = s.store(ctx, tables, s.order)
		return err
	})
	return path, err
}

// store evaluates the prepared statement into a new data file.
func (s *sandbox) store(ctx context.Context, tables []Table, o order) (path string, _ error) {
	if err := s.createViews(ctx, tables, true); err != nil {
		return "", err
	}
	rows := duckdb.Relation{Args: s.args, Columns: slices.Clone(s.result.columns)}
	for i, c := range rows.Columns {
		rows.Columns[i].Name = sqltext.Field(c)
	}
	fields := sqltext.Join(rows.Columns, func(i int, _ schema.Column) string { return resultField(i) })
	rows.SQL = fmt.Sprintf("SELECT %s FROM (%s\n) AS result(%s)", strings.Join(s.result.conversions, ", "), s.statement.text, fields)
	if o.isOwn {
		return s.WriteSorted(ctx, rows, rows.Columns, o.keys)
	}
	return s.WriteParquet(ctx, rows, rows.Columns, nil)
}

// filledFields returns the fields of the result that may have a value.
func filledFields(ctx context.Context, db *duckdb.Engine, path string) (map[string]bool, error) {
	filled := map[string]bool{}
	var name string
	query := "SELECT DISTINCT path_in_schema FROM parquet_metadata(" + sqltext.PathList([]string{path}) +
		") WHERE stats_null_count IS DISTINCT FROM num_values AND trim(stats_max_value) IS DISTINCT FROM ''"
	return filled, db.Query(ctx, query, nil, []any{&name}, func() error {
		filled[name] = true
		return nil
	})
}

// sandbox is a second database, for one query. A lock cannot be undone, and the first database still has files to write.
type sandbox struct {
	*duckdb.Engine
	reviewed
}

// reviewed is what is known of a query once it is prepared.
type reviewed struct {
	statement statement
	args      []any
	result    result
	order     order
	// untyped says that the query needs a column which has no values yet as another type than text. All such
	// columns are then nulls of any type.
	untyped bool
}

func inSandbox(ctx context.Context, options duckdb.Options, use func(*sandbox) error) error {
	second, err := duckdb.Open(ctx, options)
	if err != nil {
		return err
	}
	return errors.Join(asQueryError(use(&sandbox{Engine: second})), second.Close())
}

// prepare validates the query over tables without files, since DuckDB cannot serialize a plan that reads Parquet.
func (s *sandbox) prepare(ctx context.Context, q Query) (err error) {
	if err := s.setStatement(ctx, q); err != nil {
		return err
	}
	for _, s.untyped = range []bool{false, true} {
		if err := s.createViews(ctx, q.Tables, false); err != nil {
			return err
		}
		if s.result, err = s.describe(ctx); !isTypeClash(err) {
			break
		}
	}
	if isTypeClash(err) {
		return s.explainTypeClash(ctx, q, err)
	}
	if err != nil {
		return err
	}
	// A plan has an expression once, however often the query repeats it. Each rewriting brings the next copy to light.
	for {
		if q.SQL, err = s.review(ctx, q); err != nil || q.SQL == "" {
			return err
		}
		if err := s.setStatement(ctx, q); err != nil {
			return err
		}
	}
}

// createViews makes a view of each table. Each column passes through an alias, by which the review finds it in a plan.
func (s *sandbox) createViews(ctx context.Context, tables []Table, withRows bool) error {
	for i, t := range tables {
		if !withRows {
			t.Paths = nil
		}
		list := sqltext.Join(t.Columns, func(_ int, c schema.Column) string {
			value := "stored." + sqltext.Field(c)
			if s.untyped && c.Reading == schema.ReadingNone {
				value = "NULL"
			}
			return value + " AS " + sqltext.Identifier(storedAlias(i, c))
		})
		where := ""
		if withRows && t.Bounded != "" {
			c := t.Columns[t.Columns.Index(t.Bounded)]
			where = fmt.Sprintf(" WHERE stored.%s <= %s::%s", sqltext.Field(c), sqltext.Literal(t.AtMost), sqltext.Type(c))
		} else if withRows && len(t.WithoutFiles) > 0 {
			where = " WHERE " + sqltext.NotAmong("stored."+sqltext.Field(t.Columns[t.Columns.Index(schema.FileColumn)]), t.WithoutFiles)
		}
		table, more, names := t.source()
		statement := fmt.Sprintf("CREATE OR REPLACE VIEW %s AS SELECT * FROM (SELECT %s FROM %s AS stored%s) AS named(%s)",
			sqltext.Identifier(t.Name), list+more, table, where, names)
		if _, err := s.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (s *sandbox) setStatement(ctx context.Context, q Query) (err error) {
	if s.statement, err = s.parse(ctx, q); err == nil {
		s.args, err = s.statement.bind(q.Parameters)
	}
	return err
}

// lock denies the network, changes of settings, and every file but those of the tables.
func (s *sandbox) lock(ctx context.Context, tables []Table) error {
	var allowed []string
	for _, t := range tables {
		for _, path := range t.Paths {
			allowed = append(allowed, path, sqltext.EscapeGlob(path))
		}
	}
	statements := []string{
		"SET allowed_paths = [" + sqltext.Join(allowed, func(_ int, path string) string { return sqltext.Literal(path) }) + "]",
		"SET enable_external_access = false",
		"SET lock_configuration = true",
	}
	threads := "SET threads = 1" // Ties, LIMIT, string_agg and sums of floats depend on which thread is first.
	if s.order.isParallel && len(s.result.columns) <= maxParallelColumns {
		threads = "SET preserve_insertion_order = false"
	}
	for _, statement := range slices.Insert(statements, 0, threads) {
		if _, err := s.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// refusal is what is wrong with a user's SQL.
type refusal string

func (r refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error {
	return fault.Permanentf("spec.query: %w", refusal(fmt.Sprintf(format, args...)))
}

// asQueryError makes DuckDB's errors permanent, except those about the disk.
func asQueryError(err error) error {
	cause, ok := errors.AsType[*driver.Error](err)
	if !ok || cause.Type == driver.ErrorTypeIO {
		return err
	}
	// What follows quotes the statement that wraps the query.
	message, _, _ := strings.Cut(cause.Msg, "\nLINE ")
	return refuse("%s", strings.Join(strings.Fields(message), " "))
}
