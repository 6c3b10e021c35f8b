package write

import (
	"bytes"
	"context"
	"encoding/json"
	"io"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/batch"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/schema"
)

func init() { encoders[v1alpha1.OutputJSONLines] = encodeJSONLines }

//nolint:unparam // Every encoder has this signature.
func encodeJSONLines(ctx context.Context, db *duckdb.Engine, rows duckdb.Relation, o Options) (content, error) {
	return content{fill: jsonLines(rows.Columns).of(ctx, db, rows, o.Digest)}, nil
}

func jsonLines(columns schema.Columns) lines {
	keys := make([][]byte, len(columns))
	for i, c := range columns {
		keys[i] = append(appendJSONText([]byte{','}, []byte(c.Name)), ':')
	}
	keys[0][0] = '{'
	return lines{newEncoder: func(out io.Writer) batch.Encoder {
		return &jsonEncoder{out: out, columns: columns, keys: keys, spellers: batch.Spellers(columns)}
	}}
}

// jsonEncoder writes each row as an object. Numbers keep their spelling, and those that JSON lacks become texts.
type jsonEncoder struct {
	out          io.Writer
	columns      schema.Columns
	keys         [][]byte
	spellers     []batch.Speller
	lines, value []byte
}

func (e *jsonEncoder) Encode(b *batch.Batch) error {
	e.lines = e.lines[:0]
	for row := range b.Rows {
		for i, key := range e.keys {
			if e.lines = append(e.lines, key...); b.IsNull(i, row) {
				e.lines = append(e.lines, "null"...)
				continue
			}
			e.value = e.spellers[i](e.value[:0], b, row)
			e.lines = appendJSON(e.lines, e.value, e.columns[i].Type)
		}
		e.lines = append(e.lines, "}\n"...)
	}
	return nil
}

func (e *jsonEncoder) Flush() error {
	_, err := e.out.Write(e.lines)
	return err
}

func appendJSON(line, value []byte, t schema.Type) []byte {
	switch {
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
