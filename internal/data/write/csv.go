package write

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/write/format"
)

func init() { encoders[v1alpha1.OutputCSV] = encodeCSV }

// encodeCSV has DuckDB write the file, on every core. Null is nothing and empty
// text is "". In a file of one column null is "" too, since readers skip an empty line.
func encodeCSV(ctx context.Context, db *duckdb.Engine, rows duckdb.Relation, options Options) (content, error) {
	o := options.CSV
	escaped, err := findFormulas(ctx, db, rows, o)
	if err != nil {
		return content{}, err
	}
	lines, copyOptions := csvCopy(duckdb.Spelled(rows), o, escaped)
	path := db.NewPath("csv")
	if _, err := db.CopyTo(ctx, lines, path, copyOptions); err != nil {
		return content{}, err
	}
	if o.Encoding == nil && !o.BOM {
		return content{path: path, escaped: escaped}, nil
	}
	return content{fill: func(out io.Writer) error { return transcode(ctx, out, path, db, rows, o) }, escaped: escaped}, nil
}

// isCopyLayout reports whether COPY's own quoting, which is quickest, can write a file. It cannot be told to quote an escaped cell.
func isCopyLayout(o format.CSVOptions, escaped Escaped) bool {
	return o == (format.CSVOptions{Escaping: o.Escaping}) && escaped.Cells == 0
}

// csvCopy returns what COPY is to write, and its options.
func csvCopy(texts duckdb.Relation, o format.CSVOptions, escaped Escaped) (duckdb.Relation, string) {
	if len(texts.Columns) > 1 && isCopyLayout(o, escaped) {
		return texts, "FORMAT csv, HEADER true, DELIMITER ','"
	}
	header, row := csvLines(texts.Columns, o, escaped)
	query := fmt.Sprintf("SELECT %s FROM (%s) AS texts", row, texts.SQL)
	if !o.NoHeader {
		query = fmt.Sprintf("SELECT %s UNION ALL %s", header, query)
	}
	lineEnd := `\n`
	if o.CRLF {
		lineEnd = `\r\n`
	}
	return duckdb.Relation{SQL: query, Args: texts.Args}, "FORMAT csv, HEADER false, QUOTE '', ESCAPE '', NEW_LINE '" + lineEnd + "'"
}

// csvLines returns the SQL of the header's line, and of the line for a row of the relation texts.
func csvLines(columns schema.Columns, o format.CSVOptions, escaped Escaped) (header, row string) {
	var names, values, escapedNames, escapedValues []string
	for i, c := range columns {
		value := "texts." + sqltext.Identifier(c.Name)
		if len(columns) == 1 {
			value = "coalesce(" + value + ", '')"
		}
		if o.DecimalComma && (c.Type == schema.Decimal || c.Type == schema.Float) {
			value = "replace(" + value + ", '.', ',')"
		}
		names, values = append(names, sqltext.Literal(c.Name)), append(values, value)
		if position := strconv.Itoa(i + 1); slices.Contains(escaped.Columns, c.Name) {
			if escapedNames = append(escapedNames, position); c.Type == schema.Text {
				escapedValues = append(escapedValues, position)
			}
		}
	}
	delimiter := sqltext.Literal(cmp.Or(o.Delimiter, ","))
	needsQuotes := "contains(cell, " + delimiter + ")"
	if isCopyLayout(o, escaped) {
		needsQuotes += " OR contains(cell, '#')" // As COPY does.
	}
	return csvLine(names, escapedNames, o.Escaping, delimiter, needsQuotes), csvLine(values, escapedValues, o.Escaping, delimiter, needsQuotes)
}

// csvLine returns the SQL that joins texts into a line. Those at the positions mayBeFormula, from 1, are escaped if
// they are formulas. One lambda serves all columns, since an expression for each costs wide tables much memory.
func csvLine(texts, mayBeFormula []string, escaping format.Escaping, delimiter, needsQuotes string) string {
	var ifFormula string
	if len(mayBeFormula) > 0 {
		ifFormula = fmt.Sprintf(`WHEN i IN (%s) AND %s THEN '"''' || replace(cell, '"', '""') || '"'`,
			strings.Join(mayBeFormula, ", "), isFormula("cell", escaping))
	}
	return fmt.Sprintf(`array_to_string(list_transform([%[1]s], lambda cell, i: CASE
		WHEN cell IS NULL THEN '' %[2]s
		WHEN cell = '' OR %[4]s OR contains(cell, '"') OR contains(cell, chr(13)) OR contains(cell, chr(10))
			THEN '"' || replace(cell, '"', '""') || '"'
		ELSE cell END), %[3]s)`, strings.Join(texts, ", "), ifFormula, delimiter, needsQuotes)
}
