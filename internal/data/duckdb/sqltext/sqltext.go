// Package sqltext writes the pieces of DuckDB's SQL that every statement needs: quoted names, types, the fields of
// data files, and the spelling of values as text. It runs nothing.
package sqltext

import (
	"fmt"
	"strconv"
	"strings"

	"daybook.dev/daybook/internal/data/schema"
)

// Identifier quotes a column's name.
func Identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Identifiers returns the columns' quoted names, as a list.
func Identifiers(columns schema.Columns) string {
	return Join(columns, func(_ int, c schema.Column) string { return Identifier(c.Name) })
}

// Literal quotes a text, for the places where DuckDB takes no bound value.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// NotAmong is true where a text is null, or none of some values.
func NotAmong(text string, values []string) string {
	return "coalesce(" + text + " NOT IN (" + Join(values, func(_ int, value string) string { return Literal(value) }) + "), true)"
}

var sqlTypes = map[schema.Type]string{
	schema.Text: "VARCHAR", schema.Integer: "BIGINT", schema.Float: "DOUBLE", schema.Boolean: "BOOLEAN",
	schema.Date: "DATE", schema.Timestamp: "TIMESTAMP", schema.TimestampTZ: "TIMESTAMPTZ",
}

// Type returns a column's type as DuckDB names it.
func Type(c schema.Column) string {
	if c.Type == schema.Decimal {
		return fmt.Sprintf("DECIMAL(%d,%d)", c.Precision, c.Scale)
	}
	return sqlTypes[c.Type]
}

var globEscaper = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// EscapeGlob returns a pattern that matches only the path.
func EscapeGlob(path string) string { return globEscaper.Replace(path) }

// PathList returns files as a list for a reader, which takes each for a glob.
func PathList(paths []string) string {
	return "[" + Join(paths, func(_ int, path string) string { return Literal(EscapeGlob(path)) }) + "]"
}

// Join returns the text of each item, with commas between.
func Join[T any](items []T, text func(int, T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(i, item)
	}
	return strings.Join(texts, ", ")
}

// Args collects the values of a statement.
type Args []any

// Bind returns the parameter that stands for value.
func (p *Args) Bind(value any) string {
	*p = append(*p, value)
	return "$" + strconv.Itoa(len(*p))
}

// Field is a column's name in ReadFields. Users' names are not used, since one might be file_row_number.
func Field(c schema.Column) string { return "f" + strconv.Itoa(c.ID) }

// Fields returns the Field of each column, as a list.
func Fields(columns schema.Columns) string {
	return Join(columns, func(_ int, c schema.Column) string { return Field(c) })
}

// FieldText spells a field as Outputs and show do.
func FieldText(c schema.Column) string { return "(" + Respell(Field(c)+"::VARCHAR", c) + ")" }

// ReadFields returns a table with each column's field, and with file_index and file_row_number.
func ReadFields(paths []string, columns schema.Columns) string {
	if len(paths) == 0 {
		nulls := Join(columns, func(_ int, c schema.Column) string { return "NULL::" + Type(c) + " AS " + Field(c) })
		return "(SELECT " + nulls + ", 0 AS file_index, 0 AS file_row_number WHERE false)"
	}
	fields := Join(columns, func(_ int, c schema.Column) string {
		return fmt.Sprintf("%d: {name: '%s', type: '%s', default_value: NULL}", c.ID, Field(c), Type(c))
	})
	return fmt.Sprintf("read_parquet(%s, hive_partitioning = false, file_row_number = true, schema = MAP {%s})",
		PathList(paths), fields)
}

// StoredByName returns a select list that gives the fields of a table called stored their columns' names.
func StoredByName(columns schema.Columns) string {
	return Join(columns, func(_ int, c schema.Column) string { return "stored." + Field(c) + " AS " + Identifier(c.Name) })
}
