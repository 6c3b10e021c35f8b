package queries

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	pgquery "github.com/wasilibs/go-pgquery/parser"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/queries/mysql"
	"daybook.dev/daybook/internal/plan/sqltext"
)

var dialects = []struct {
	driver  v1alpha1.DatabaseDriver
	refusal func(*sqltext.Statement) error
}{{v1alpha1.PostgreSQL, postgresRefusal}, {v1alpha1.MySQL, mysqlRefusal}}

// DatabaseRefusal returns the syntax error in a database source's query, or nil. With no driver, the query may be of either.
// It is silent about what package sqltext refuses, which the checker reports.
func DatabaseRefusal(query string, driver v1alpha1.DatabaseDriver) error {
	var causes []string
	for _, dialect := range dialects {
		statement, err := sqltext.Parse(query, dialect.driver)
		if err != nil || driver != "" && driver != dialect.driver {
			continue
		}
		if err = dialect.refusal(statement); err == nil {
			return nil
		}
		causes = append(causes, fmt.Sprintf("for %s, %v", dialect.driver, err))
	}
	if causes == nil {
		return nil
	}
	return errors.New(strings.Join(causes, "; "))
}

func mysqlRefusal(s *sqltext.Statement) error {
	return mysql.Refusal(s.Join(func(name int) string { return " $" + s.Names[name] }))
}

// newerPostgres matches syntax from after version 17, whose grammar the parser has.
var newerPostgres = regexp.MustCompile(`(?i)\b((ignore|respect)\s+nulls|group\s+by\s+all|graph_table)\b`)

// postgresRefusal asks PostgreSQL's own parser. Its WebAssembly build spares every build of the CLI minutes of compiling C.
func postgresRefusal(s *sqltext.Statement) error {
	// It panics when thousands of levels overflow its stack, which says nothing of the syntax.
	defer func() { _ = recover() }()
	query := s.Join(func(int) string { return "$1" })
	_, err := pgquery.ParseToJSON(query)
	refusal, ok := errors.AsType[*pgquery.Error](err)
	if !ok || newerPostgres.MatchString(query) {
		return nil
	}
	characters := []rune(strings.TrimRight(query, " \t\r\n"))
	before := characters[:min(max(refusal.Cursorpos-1, 0), len(characters))]
	return fmt.Errorf("line %d: %.200s", 1+strings.Count(string(before), "\n"), strings.ReplaceAll(refusal.Message, `"$1"`, "a $name"))
}
