package write

import (
	"bytes"
	"regexp"

	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/write/format"
	"daybook.dev/daybook/internal/lazy"
)

// fullWidth is the first byte of ＝, ＋, － and ＠.
const fullWidth = 0xEF

// formulaStarts are the bytes that a formula can begin with. Testing for them spares most texts the pattern.
var formulaStarts = [256]bool{'=': true, '+': true, '-': true, '@': true, ' ': true, '\t': true, '\r': true, '\n': true, fullWidth: true}

const (
	// blank is what a spreadsheet may trim before it looks at a cell.
	blank = `[ \t\r\n]*`
	// call is a function's name and its bracket. With a space between them it may be prose, as in "- tea (green)",
	// so what follows must then be a quoted text, a cell or another call.
	call = `\pL[\pL\pN_.]*(?:[(（]|\s+[(（]\s*(?:"|\$?[A-Za-z]{1,3}\$?\d+\s*[:,;)&]|\pL[\pL\pN_.]*\s*\())`
	// link reaches another program (cmd|'/c calc'!A0) or another file ('\\host\[a.xlsx]Sheet1'!A1).
	link = `\|.*!|(?:'|\][\pL\pN_]*)!\$?\pL`
)

// formulas match the texts that get an apostrophe.
var formulas = map[format.Escaping]func() *regexp.Regexp{
	format.EscapeLive: lazy.Regexp(`(?s)^` + blank + `(?:[=＝]|[-+@＋－＠].*(?:` + call + `|` + link + `))`),
	format.EscapeAll:  lazy.Regexp(`^(?:[\t\r\n]|` + blank + `[-=+@＝＋－＠])`),
}

// Escaped counts the cells of a CSV file that got an apostrophe, and names their columns.
type Escaped struct {
	Cells   int64
	Columns []string
}

func isFormula(text []byte, escaping format.Escaping) bool {
	// Telephone numbers are spared the pattern, which is slow.
	if escaping == format.EscapeNone || escaping == format.EscapeLive && !bytes.ContainsAny(text, "=＝(（!") {
		return false
	}
	return formulas[escaping]().Match(text)
}

// escapedIn takes a count for each column, or none.
func escapedIn(columns schema.Columns, counts []int64) (found Escaped) {
	for i, count := range counts {
		if count > 0 {
			found.Cells, found.Columns = found.Cells+count, append(found.Columns, columns[i].Name)
		}
	}
	return found
}
