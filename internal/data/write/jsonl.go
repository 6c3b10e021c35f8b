package write

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/schema"
)

func init() { encoders[v1alpha1.OutputJSONLines] = encodeJSONLines }

//nolint:unparam // Every encoder has this signature.
func encodeJSONLines(ctx context.Context, db *duckdb.Engine, rows duckdb.Relation, _ Options) (content, error) {
	return content{fill: func(out io.Writer) error { return writeJSONLines(ctx, out, db, rows) }}, nil
}

func writeJSONLines(ctx context.Context, out io.Writer, db *duckdb.Engine, rows duckdb.Relation) error {
	appendLine, buffered := jsonLine(rows.Columns), bufio.NewWriterSize(out, bufferBytes)
	err := eachRow(ctx, db, rows, func(row duckdb.Row) error {
		_, err := buffered.Write(appendLine(buffered.AvailableBuffer(), row))
		return err
	})
	if err != nil {
		return err
	}
	return buffered.Flush()
}

// jsonLine returns what appends a row as an object. Numbers keep their spelling, and those that JSON lacks become texts.
func jsonLine(columns schema.Columns) func([]byte, duckdb.Row) []byte {
	keys := make([][]byte, len(columns))
	for i, c := range columns {
		keys[i] = append(appendJSONText([]byte{','}, []byte(c.Name)), ':')
	}
	keys[0][0] = '{'
	return func(line []byte, row duckdb.Row) []byte {
		for i, value := range row {
			line = appendJSON(append(line, keys[i]...), value, columns[i].Type)
		}
		return append(line, "}\n"...)
	}
}

func appendJSON(line, value []byte, t schema.Type) []byte {
	switch {
	case value == nil:
		return append(line, "null"...)
	case t == schema.Float && nonFinite[string(value)] != "":
		return appendJSONText(line, []byte(nonFinite[string(value)]))
	case t.IsNumber(), t == schema.Boolean:
		return append(line, value...)
	default:
		return appendJSONText(line, value)
	}
}

func appendJSONText(line, text []byte) []byte {
	// Some readers end a line at U+2028 and U+2029.
	if !bytes.ContainsFunc(text, func(c rune) bool { return c < ' ' || c == '"' || c == '\\' || c == '\u2028' || c == '\u2029' }) {
		return append(append(append(line, '"'), text...), '"')
	}
	quoted, _ := json.Marshal(string(text)) // A string cannot fail.
	return append(line, quoted...)
}
