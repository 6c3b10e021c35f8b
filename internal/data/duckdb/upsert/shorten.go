package upsert

import (
	"fmt"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/schema"
)

// A long text keeps its first prefixLength characters, for bounds and messages. Its SHA-256 has digestLength.
const prefixLength, digestLength = 256, 64

// shortened returns a table in which each long text of some columns is its beginning and its SHA-256. DuckDB would hold
// whole keys in memory, several times over. A text that stays as it is has fewer characters, and so equals none of those.
func shortened(table string, columns schema.Columns) string {
	var texts schema.Columns
	for _, c := range columns {
		if c.Type == schema.Text && texts.Index(c.Name) < 0 {
			texts = append(texts, c)
		}
	}
	if len(texts) == 0 {
		return table
	}
	list := sqltext.Join(texts, func(_ int, c schema.Column) string {
		return fmt.Sprintf("if(length(%[1]s) < %[2]d, %[1]s, left(%[1]s, %[3]d) || sha256(%[1]s)) AS %[1]s",
			sqltext.Field(c), prefixLength+digestLength, prefixLength)
	})
	return "(SELECT * REPLACE (" + list + ") FROM " + table + ")"
}

// storedKeys is View.Read for some columns, in the form in which keys are compared.
func storedKeys(v duckdb.View, paths []string, columns schema.Columns) string {
	return shortened(v.Only(columns).Read(paths), columns)
}
