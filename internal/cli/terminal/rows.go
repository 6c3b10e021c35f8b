package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"daybook.dev/daybook/internal/data/schema"
)

// alignedRows is how many rows share their columns' widths, and so wait in memory.
const alignedRows = 10_000

// RowPrinter writes a table as its rows come. A nil value is null.
type RowPrinter interface {
	Begin(schema.Columns) error
	Row([]*string) error
	End() error
}

// NewRowPrinter takes the value of -o: json, csv or table.
func NewRowPrinter(format string, w io.Writer) RowPrinter {
	switch format {
	case "json":
		return &jsonRows{w: w}
	case "csv":
		return csvRows{w}
	default:
		return &tableRows{w: tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	}
}

func header(columns schema.Columns) []*string {
	names := make([]*string, len(columns))
	for i := range columns {
		names[i] = &columns[i].Name
	}
	return names
}

func printLine(w io.Writer, values []*string, separator, null string, quote func(string) string) error {
	cells := make([]string, len(values))
	for i, value := range values {
		if cells[i] = null; value != nil {
			cells[i] = quote(*value)
		}
	}
	_, err := io.WriteString(w, strings.Join(cells, separator)+"\n")
	return err
}

type tableRows struct {
	w     *tabwriter.Writer
	count int
}

func (t *tableRows) Begin(columns schema.Columns) error { return t.Row(header(columns)) }
func (t *tableRows) End() error                         { return t.w.Flush() }

func (t *tableRows) Row(values []*string) error {
	if t.count++; t.count%alignedRows == 0 {
		if err := t.w.Flush(); err != nil {
			return err
		}
	}
	return printLine(t.w, values, "\t", "<null>", func(text string) string {
		// Control characters from a file must not reach the terminal or break the columns.
		if strings.ContainsFunc(text, unicode.IsControl) {
			return strconv.Quote(text)
		}
		return text
	})
}

// csvRows quotes empty text, which encoding/csv would write as it writes null.
type csvRows struct{ w io.Writer }

func (c csvRows) Begin(columns schema.Columns) error { return c.Row(header(columns)) }
func (csvRows) End() error                           { return nil }

func (c csvRows) Row(values []*string) error {
	return printLine(c.w, values, ",", "", func(text string) string {
		if text == "" || strings.ContainsAny(text, ",\"\r\n") {
			return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		return text
	})
}

// formula matches a text that a spreadsheet may take for a formula.
var formula = regexp.MustCompile(`^(?:[\t\r\n]|\s*[-=+@＝＋－＠])`)

// AsText puts an apostrophe before a CSV cell that a spreadsheet might otherwise run.
func AsText(cell string) string {
	if formula.MatchString(cell) {
		return "'" + cell
	}
	return cell
}

type jsonRows struct {
	w         io.Writer
	separator string
}

func (j *jsonRows) Begin(columns schema.Columns) error {
	type column struct {
		Name string      `json:"name"`
		Type schema.Type `json:"type"`
	}
	described := make([]column, len(columns))
	for i, c := range columns {
		described[i] = column{c.Name, c.Type}
	}
	encoded, _ := json.Marshal(described) // Plain strings.
	_, err := fmt.Fprintf(j.w, `{"columns":%s,"rows":[`, encoded)
	return err
}

func (j *jsonRows) Row(values []*string) error {
	encoded, _ := json.Marshal(values)
	_, err := fmt.Fprintf(j.w, "%s\n%s", j.separator, encoded)
	j.separator = ","
	return err
}

func (j *jsonRows) End() error {
	_, err := io.WriteString(j.w, "\n]}\n")
	return err
}

// FirstRows passes on only the first Limit rows, or with 0 all.
type FirstRows struct {
	RowPrinter
	Limit int
	seen  int
}

// Row implements RowPrinter.
func (f *FirstRows) Row(values []*string) error {
	if f.seen++; f.IsCut() {
		return nil
	}
	return f.RowPrinter.Row(values)
}

// IsCut reports whether a row was left out.
func (f *FirstRows) IsCut() bool { return f.Limit > 0 && f.seen > f.Limit }

// ColumnList prints a row for each column of a table, and none of the table's own.
type ColumnList struct{ RowPrinter }

// Begin implements RowPrinter.
func (l ColumnList) Begin(columns schema.Columns) error {
	if err := l.RowPrinter.Begin(schema.Columns{{Name: "name", Type: schema.Text}, {Name: "type", Type: schema.Text}}); err != nil {
		return err
	}
	for _, c := range columns {
		if err := l.RowPrinter.Row([]*string{&c.Name, new(string(c.Type))}); err != nil {
			return err
		}
	}
	return nil
}

// Row implements RowPrinter.
func (ColumnList) Row([]*string) error { return nil }
