package queries

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sandbox"
	"daybook.dev/daybook/internal/lazy"
)

var (
	// describe has a group for what is described.
	describe    = lazy.Regexp(`(?is)^\s*DESC(?:RIBE)?\s+(.*)$`)
	startsQuery = lazy.Regexp(`(?i)^(\(|(SELECT|FROM|WITH)\s)`)
	inspects    = lazy.Regexp(`(?i)^\s*(SHOW|SUMMARIZE|EXPLAIN)\s`)
	loneName    = lazy.Regexp(`^("[^"]+"|\w+)[\s;]*$`)
)

// Typed is what someone has given to the command sql.
type Typed struct {
	// Datasources are the names of those that it reads, at least one.
	Datasources []string
	// Describes says that it asks only for the columns.
	Describes bool
	// query is nil if the columns are those of a table, which then need not be read whole.
	query *sandbox.Clocked
}

// Query returns the SELECT to run at a time, or "" for the one table as it is.
func (t Typed) Query(now time.Time) string {
	if t.query == nil {
		return ""
	}
	return t.query.At(now)
}

// ParseTyped fails for a text that cannot run whatever its tables' columns are.
func ParseTyped(ctx context.Context, sql string) (t Typed, _ error) {
	if inspects().MatchString(sql) {
		return t, errors.New("sql runs a SELECT, or DESCRIBE NAME for a table's columns: the tables are the Datasources, which kubectl get datasources lists")
	}
	isTable := false
	if found := describe().FindStringSubmatch(sql); found != nil {
		if t.Describes, sql, isTable = true, found[1], loneName().MatchString(found[1]); !startsQuery().MatchString(sql) {
			sql = "FROM " + sql
		}
	}
	query, names, err := parseSelect(ctx, sql)
	if err != nil {
		return t, sandbox.ForPrompt(err, nil)
	}
	if len(names) == 0 {
		return t, errors.New("the query reads no table: name a Datasource, as in SELECT count(*) FROM sales")
	}
	for _, name := range names {
		t.Datasources = append(t.Datasources, strings.ToLower(name)) // SQL ignores the case of a name, and an object's has no capitals.
	}
	if !isTable {
		t.query = &query
	}
	return t, nil
}

func parseSelect(ctx context.Context, sql string) (query sandbox.Clocked, tables []string, _ error) {
	dir, err := os.MkdirTemp("", "daybook-sql-")
	if err != nil {
		return query, nil, err
	}
	defer os.RemoveAll(dir)
	db, err := duckdb.Open(ctx, duckdb.Options{Dir: dir})
	if err != nil {
		return query, nil, err
	}
	defer db.Close()
	parser := sandbox.NewParser(db)
	if query, err = parser.FindClock(ctx, sql); err != nil {
		return query, nil, err
	}
	// The real time needs the zone of a table, and any other names the same tables.
	tables, err = parser.TablesOf(ctx, query.At(time.Time{}))
	return query, tables, err
}
