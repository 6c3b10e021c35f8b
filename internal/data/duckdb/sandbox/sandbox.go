// Package sandbox runs a user's SELECT in a second, locked database. The guard refuses a query that reaches outside
// its tables or would differ on a retry. The review refuses one that would round a parameter or sort numbers as text.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"strings"

	driver "github.com/duckdb/duckdb-go/v2"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
)

// Query is a user's SELECT, and all that it may read.
type Query struct {
	SQL        string
	Parameters []expr.Constant
	Tables     []Table

	// frugal has a sort merge 2,048 rows at a time, which is slower. Otherwise it holds 122,880, however wide they are.
	frugal bool
}

// Table is a table under the name by which a query knows it.
type Table struct {
	Name    string
	Columns schema.Columns
	// Paths are its data files.
	Paths []string
	// Bounded, if set, names a column. Only the rows in which it is AtMost that value are seen.
	Bounded, AtMost string

	// numbered gives it the column rowNumber, for which files counts the rows of each path.
	numbered bool
	files    []parquetfile.File
}

// Check finds the errors that show without any rows, and returns a relation with the result's columns and no row.
func Check(ctx context.Context, db *duckdb.Engine, q Query) (duckdb.Relation, error) {
	return inSandbox(ctx, db.Options(), q, func(s *sandbox) (duckdb.Relation, error) {
		return duckdb.Scan(nil, s.result.withReadings(nil)), nil
	})
}

// Run evaluates a query that has passed Check. The relation reads the stored result, whose rows and
// order are the same each time for the same tables.
func Run(ctx context.Context, db *duckdb.Engine, q Query) (duckdb.Relation, error) {
	rows, err := run(ctx, db, q)
	if errors.Is(err, duckdb.ErrMemory) {
		q.frugal = true
		return run(ctx, db, q)
	}
	return rows, err
}

func run(ctx context.Context, db *duckdb.Engine, q Query) (duckdb.Relation, error) {
	return inSandbox(ctx, db.Options(), q, func(s *sandbox) (duckdb.Relation, error) {
		order := " ORDER BY ALL"
		if s.statement.ordered {
			order = ""
		}
		if err := s.store(ctx, q.Tables, order); err != nil {
			return duckdb.Relation{}, err
		}
		filled, err := filledFields(ctx, db, s.path)
		return duckdb.Scan([]string{s.path}, s.result.withReadings(filled)), err
	})
}

// store evaluates the prepared statement into the sandbox's file.
func (s *sandbox) store(ctx context.Context, tables []Table, order string) error {
	if err := s.createViews(ctx, tables, true); err != nil {
		return err
	}
	columns := s.result.columns
	fields := sqltext.Join(columns, func(i int, _ schema.Column) string { return resultField(i) })
	ids := sqltext.Join(columns, func(_ int, c schema.Column) string { return fmt.Sprintf("%s: %d", sqltext.Field(c), c.ID) })
	query := fmt.Sprintf("SELECT %s FROM (%s\n) AS result(%s)%s", strings.Join(s.result.conversions, ", "), s.statement.text, fields, order)
	options := fmt.Sprintf("FORMAT parquet, USE_TMP_FILE false, %s, FIELD_IDS {%s}", duckdb.RowGroups, ids)
	_, err := s.CopyTo(ctx, duckdb.Relation{SQL: query, Args: s.args}, s.path, options)
	return err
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
	// path is the only file that it may write.
	path      string
	statement statement
	args      []any
	result    result
	// untyped says that the query needs a column which has no values yet as another type than text. All such
	// columns are then nulls of any type.
	untyped bool
	// volatile is the guard's, which takes long to list.
	volatile []string
}

func inSandbox(ctx context.Context, options duckdb.Options, q Query, use func(*sandbox) (duckdb.Relation, error)) (_ duckdb.Relation, err error) {
	second, err := duckdb.Open(ctx, options)
	if err != nil {
		return duckdb.Relation{}, err
	}
	defer func() { err = errors.Join(asQueryError(err), second.Close()) }()
	s := &sandbox{Engine: second, path: second.NewPath("result")}
	if q.frugal { // DuckDB has no other setting for it.
		if _, err := s.Exec(ctx, "PRAGMA verify_parallelism"); err != nil {
			return duckdb.Relation{}, err
		}
	}
	if err := s.lock(ctx, q.Tables); err != nil {
		return duckdb.Relation{}, err
	}
	if err := s.prepare(ctx, q); err != nil {
		return duckdb.Relation{}, err
	}
	return use(s)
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
	if q.SQL, err = s.review(ctx, q); err != nil || q.SQL == "" {
		return err
	}
	return s.setStatement(ctx, q)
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
	allowed := []string{s.path}
	for _, t := range tables {
		for _, path := range t.Paths {
			allowed = append(allowed, path, sqltext.EscapeGlob(path))
		}
	}
	statements := []string{
		// With more threads, ties, LIMIT, string_agg and sums of floats depend on which thread is first.
		"SET threads = 1",
		"SET allowed_paths = [" + sqltext.Join(allowed, func(_ int, path string) string { return sqltext.Literal(path) }) + "]",
		"SET enable_external_access = false",
		"SET lock_configuration = true",
	}
	for _, statement := range statements {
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
