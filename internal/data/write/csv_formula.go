package write

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/write/format"
	"daybook.dev/daybook/internal/lazy"
)

// formulaStarts are the characters that a formula can begin with. Testing for them spares most texts the pattern.
const formulaStarts = "=+-@ \t\r\n＝＋－＠"

const (
	// blank is what a spreadsheet may trim before it looks at a cell.
	blank = `[ \t\r\n]*`
	// call is a function's name and its bracket. With a space between them it may be prose, as in "- tea (green)",
	// so what follows must then be a quoted text, a cell or another call.
	call = `\pL[\pL\pN_.]*(?:[(（]|\s+[(（]\s*(?:"|\$?[A-Za-z]{1,3}\$?\d+\s*[:,;)&]|\pL[\pL\pN_.]*\s*\())`
	// link reaches another program (cmd|'/c calc'!A0) or another file ('\\host\[a.xlsx]Sheet1'!A1).
	link = `\|.*!|(?:'|\][\pL\pN_]*)!\$?\pL`
)

// formulas match the texts that get an apostrophe. Go and DuckDB both take RE2's syntax.
var formulas = map[format.Escaping]func() *regexp.Regexp{
	format.EscapeLive: lazy.Regexp(`(?s)^` + blank + `(?:[=＝]|[-+@＋－＠].*(?:` + call + `|` + link + `))`),
	format.EscapeAll:  lazy.Regexp(`^(?:[\t\r\n]|` + blank + `[-=+@＝＋－＠])`),
}

// Escaped counts the cells of a CSV file that got an apostrophe, and names their columns.
type Escaped struct {
	Cells   int64
	Columns []string
}

// isFormula returns the SQL condition that a text is escaped. CASE keeps DuckDB from trying the pattern first.
func isFormula(text string, escaping format.Escaping) string {
	starts := sqltext.Join([]rune(formulaStarts), func(_ int, c rune) string { return strconv.Itoa(int(c)) })
	return fmt.Sprintf("CASE WHEN unicode(%[1]s) IN (%[2]s) THEN regexp_matches(%[1]s, %[3]s) END", text, starts, sqltext.Literal(formulas[escaping]().String()))
}

// findFormulas counts the cells to escape, with those of the header.
func findFormulas(ctx context.Context, db *duckdb.Engine, rows duckdb.Relation, o format.CSVOptions) (found Escaped, _ error) {
	if o.Escaping == format.EscapeNone {
		return found, nil
	}
	counts, targets := make([]int64, len(rows.Columns)), make([]any, len(rows.Columns))
	list := sqltext.Join(rows.Columns, func(i int, c schema.Column) string {
		count := "0"
		if c.Type == schema.Text {
			count = fmt.Sprintf("count(CASE WHEN %s THEN 1 END)", isFormula(sqltext.Identifier(c.Name)+"::VARCHAR", o.Escaping))
		}
		targets[i] = &counts[i]
		return count
	})
	if slices.ContainsFunc(rows.Columns, func(c schema.Column) bool { return c.Type == schema.Text }) {
		if err := db.Query(ctx, "SELECT "+list+" FROM ("+rows.SQL+")", rows.Args, targets, nil); err != nil {
			return found, err
		}
	}
	for i, c := range rows.Columns {
		if !o.NoHeader && formulas[o.Escaping]().MatchString(c.Name) {
			counts[i]++
		}
		if counts[i] > 0 {
			found.Cells, found.Columns = found.Cells+counts[i], append(found.Columns, c.Name)
		}
	}
	return found, nil
}
