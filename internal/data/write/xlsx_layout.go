package write

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/data/write/format"
	"daybook.dev/daybook/internal/fault"
)

// sheetLayout is a workbook's options, matched with the columns of its rows.
type sheetLayout struct {
	name, title string
	columns     []sheetColumn
	rows        int64
	hasTotals   bool
	// label is the position of the first column that is not added up.
	label int
	// field is where the spec gives the options.
	field string
}

type sheetColumn struct {
	schema.Column
	format format.CellFormat
	width  int
	// style is that of format, if it has one. totalStyle is that of the last row.
	style, totalStyle int
	// total is nil unless the last row adds the column up.
	total *total
}

// CheckWorkbook refuses options that do not suit the columns, as Encode would.
func CheckWorkbook(columns schema.Columns, o format.XLSXOptions) error {
	_, err := layOut(columns, o)
	return err
}

func layOut(columns schema.Columns, o format.XLSXOptions) (*sheetLayout, error) {
	l := &sheetLayout{name: format.SheetName(o.Sheet), title: o.Title, hasTotals: len(o.Totals) > 0, field: o.Field}
	for _, c := range columns {
		l.columns = append(l.columns, sheetColumn{Column: c})
	}
	find := func(list string, i int, name string) (*sheetColumn, error) {
		if position := columns.Index(name); position >= 0 {
			return &l.columns[position], nil
		}
		return nil, fault.Permanentf("%s.%s[%d]: there is no column %q: the columns are %s", o.Field, list, i, name, tabular.List(columns.Names()))
	}
	for i, asked := range o.Columns {
		c, err := find("columns", i, asked.Name)
		if err != nil {
			return nil, err
		}
		suits := asked.Format.IsDate && c.Type.IsTime() || !asked.Format.IsDate && c.Type.IsNumber()
		if c.width = asked.Width; suits {
			c.format = asked.Format
		} else if asked.Format.Code != "" && c.Reading != schema.ReadingNone {
			return nil, fault.Permanentf("%s.columns[%d].format: %s cannot show the column %q, which is %s: %s",
				o.Field, i, asked.Format.Code, c.Name, c.Type, typeAdvice)
		}
	}
	for i, name := range o.Totals {
		c, err := find("totals", i, name)
		switch {
		case err != nil:
			return nil, err
		case !c.Type.IsNumber() && c.Reading != schema.ReadingNone:
			return nil, fault.Permanentf("%s.totals[%d]: the column %q is %s, which has no sum: %s", o.Field, i, name, c.Type, typeAdvice)
		}
		c.total = newTotal(c.Column)
	}
	if l.label = slices.IndexFunc(l.columns, func(c sheetColumn) bool { return c.total == nil }); l.label < 0 && l.hasTotals {
		return nil, fault.Permanentf("%s.totals: it names every column, and without the label Total the sums would pass for data: "+
			"select one more, or add one with spec.set", o.Field)
	}
	return l, nil
}

const typeAdvice = "remove this, declare the column's type in the Datasource's spec.columns, or cast it in a query"

// headerRow counts from 1. An empty row sets a title apart.
func (l *sheetLayout) headerRow() int64 {
	if l.title != "" {
		return 3
	}
	return 1
}

// measure counts the rows and fits the widths, which a sheet states before its first row.
func (l *sheetLayout) measure(ctx context.Context, db *duckdb.Engine, rows duckdb.Relation) error {
	lengths, sizes := make([]int, len(l.columns)), make([]float64, len(l.columns))
	list, targets := "count(*)", []any{&l.rows}
	for i, c := range l.columns {
		name, size := sqltext.Identifier(c.Name), "0"
		if magnitude := fmt.Sprintf("(abs(%[1]s::DOUBLE)) FILTER (isfinite(%[1]s::DOUBLE))", name); c.Type.IsNumber() && c.total != nil {
			size = "sum" + magnitude
		} else if c.Type.IsNumber() {
			size = "max" + magnitude
		}
		// A character of three bytes is most often twice as wide.
		list += fmt.Sprintf(", coalesce(max((length(%[1]s::VARCHAR) + strlen(%[1]s::VARCHAR)) // 2), 0), coalesce(%s, 0)::DOUBLE", name, size)
		targets = append(targets, &lengths[i], &sizes[i])
	}
	// With more threads a sum of floats, and so a width, could differ on a retry.
	err := db.OnOneThread(ctx, func() error { return db.Query(ctx, "SELECT "+list+" FROM ("+rows.SQL+")", rows.Args, targets, nil) })
	l.hasTotals = l.hasTotals && l.rows > 0
	for i := range l.columns {
		const narrowest, widest = 6, 60
		if c := &l.columns[i]; c.width == 0 {
			// Capitals and bold letters are wider than the digits in which widths are counted.
			longest := max(narrowest, (utf8.RuneCountInString(c.Name)+len(c.Name))/2, c.longest(lengths[i], sizes[i]))
			c.width = min(widest, longest+longest/8+2)
		}
	}
	return err
}

// longest returns the most characters that a cell shows, since Excel shows ### for a number or a date that does not fit.
// length is that of the longest value as text, and size the largest number.
func (c *sheetColumn) longest(length int, size float64) int {
	switch {
	case c.format.IsDate:
		return c.format.Rest
	case c.Type == schema.Timestamp && length > len(time.DateTime), c.Type == schema.TimestampTZ && length > len(time.DateTime+"+00"):
		return len(time.DateTime + ".000")
	case c.Type == schema.TimestampTZ:
		return len(time.DateTime)
	case !c.Type.IsNumber():
		return length
	}
	if c.format.Percent {
		size *= 100
	}
	digits := max(c.format.Digits, len(strconv.FormatFloat(math.Ceil(size), 'f', 0, 64)))
	if c.format.Code == "" {
		return max(length, len("-")+min(digits, excelDigits+1)+len(".")+c.Scale)
	}
	if c.format.Groups {
		digits += (digits - 1) / 3
	}
	return len("-") + digits + c.format.Rest
}

// defaultCode is how a column's numbers are shown without a format.
func (c *sheetColumn) defaultCode() string {
	if c.Type == schema.Float || c.Scale > mostPlaces {
		return "General"
	}
	return strings.TrimSuffix("0."+strings.Repeat("0", c.Scale), ".")
}
