package database

import (
	"strconv"
	"strings"

	"daybook.dev/daybook/internal/fault"
)

// stageTable is the temporary table that holds new rows while they are compared with the old ones.
const stageTable = "daybook_stage"

// dialect is the SQL syntax that differs between the databases.
type dialect struct {
	quoteMark string
	// longestName is counted by nameLength, in nameUnit.
	longestName int
	nameLength  func(string) int
	nameUnit    string
	// parameter spells a statement's nth parameter, from 1.
	parameter    func(n int) string
	tableOptions string
	instant      string
}

func (d dialect) quote(name string) string {
	return d.quoteMark + strings.ReplaceAll(name, d.quoteMark, d.quoteMark+d.quoteMark) + d.quoteMark
}

func (d dialect) table(t Table) string { return d.quote(t.Schema) + "." + d.quote(t.Name) }

func (d dialect) names(columns []column) []string {
	return each(columns, func(_ int, c column) string { return d.quote(c.name) })
}

// checkNames refuses what PostgreSQL would silently truncate.
func (d dialect) checkNames(names ...string) error {
	for _, name := range names {
		if strings.ContainsRune(name, 0) {
			return fault.Permanentf("the name %q holds the character NUL: rename it", name)
		}
		if length := d.nameLength(name); length > d.longestName {
			return fault.Permanentf("the name %q has %d %s, and the database takes %d: shorten it", name, length, d.nameUnit, d.longestName)
		}
	}
	return nil
}

func (d dialect) definitions(columns []column) string {
	return list(each(columns, func(_ int, c column) string { return d.quote(c.name) + " " + c.definition }))
}

// staged is a column's name in the stage. A user's name could collide with one of the stage's own columns.
func (c column) staged() string { return "c" + strconv.Itoa(c.position) }

func stageNames(columns []column) []string {
	return each(columns, func(_ int, c column) string { return c.staged() })
}

func each[T, R any](items []T, convert func(int, T) R) []R {
	results := make([]R, len(items))
	for i, item := range items {
		results[i] = convert(i, item)
	}
	return results
}

func list(items []string) string { return strings.Join(items, ", ") }
