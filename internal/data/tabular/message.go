package tabular

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"daybook.dev/daybook/internal/protocol/report"
)

// Unit is what a format's rows are counted in.
type Unit uint8

// The units.
const (
	InLines Unit = iota
	InRows
	InRecords
	// InParquetRows differs from a workbook's InRows only in that csv.nullValues does not apply.
	InParquetRows
)

// String returns the unit's name in messages.
func (u Unit) String() string { return [...]string{"line", "row", "record", "row"}[u] }

// Quote returns a value in quotes for a message, shortened if it is long.
func Quote(value string) string {
	const shown = 60
	if utf8.RuneCountInString(value) > shown {
		value = fmt.Sprintf("%.*s…", shown, value)
	}
	return strconv.Quote(value)
}

// List joins names for a message, and counts those past the first few.
func List(names []string) string {
	const shown = 20
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:shown], ", ") + " and " + report.Count(len(names)-shown, "other")
}

// ColumnLetters names a sheet's column as Excel does, with A for 0.
func ColumnLetters(column int) (letters string) {
	for ; column >= 0; column = column/26 - 1 {
		letters = string(rune('A'+column%26)) + letters
	}
	return letters
}
