package sandbox

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/lazy"
)

// result is what a query gives.
type result struct {
	columns schema.Columns
	// conversions turn each resultField into the field of its column.
	conversions []string
	// origins go with the columns, as far as they are known.
	origins []origin
}

// withReadings returns the columns with what a filter must know of the text ones. filled are the fields with a value.
func (r result) withReadings(filled map[string]bool) schema.Columns {
	columns := slices.Clone(r.columns)
	for i, c := range columns {
		switch {
		case c.Type != schema.Text:
		case !filled[sqltext.Field(c)]:
			columns[i].Reading = schema.ReadingNone
		case i < len(r.origins) && len(r.origins[i].columns) == 1 && r.origins[i].columns[0].Reading != schema.ReadingNone:
			columns[i].Reading = r.origins[i].columns[0].Reading
		}
	}
	return columns
}

func resultField(position int) string { return "c" + strconv.Itoa(position) }

func (s *sandbox) describe(ctx context.Context) (r result, err error) {
	var name, duckType string
	var rest any
	seen := map[string]bool{}
	err = s.Query(ctx, "DESCRIBE "+s.statement.text, s.args, []any{&name, &duckType, &rest, &rest, &rest, &rest}, func() error {
		if seen[schema.Fold(name)] {
			return refuse("two of its columns are named %q, and letter case does not count: rename one with AS, or leave one out with EXCLUDE", name)
		}
		seen[schema.Fold(name)] = true
		column, value, err := resultColumn(name, duckType, resultField(len(r.columns)))
		if err != nil {
			return err
		}
		column.Name, column.ID = name, len(r.columns)+1
		r.columns = append(r.columns, column)
		r.conversions = append(r.conversions, fmt.Sprintf("(%s)::%s AS %s", value, sqltext.Type(column), sqltext.Field(column)))
		return nil
	})
	return r, err
}

var (
	// widened are DuckDB's types whose every value one of ours holds.
	widened = map[string]schema.Type{
		"BOOLEAN": schema.Boolean, "DOUBLE": schema.Float, "DATE": schema.Date,
		"TINYINT": schema.Integer, "SMALLINT": schema.Integer, "INTEGER": schema.Integer, "BIGINT": schema.Integer,
		"UTINYINT": schema.Integer, "USMALLINT": schema.Integer, "UINTEGER": schema.Integer,
		"TIMESTAMP": schema.Timestamp, "TIMESTAMP_S": schema.Timestamp, "TIMESTAMP_MS": schema.Timestamp,
		"TIMESTAMP WITH TIME ZONE": schema.TimestampTZ,
	}
	nanoseconds = map[string]schema.Type{"TIMESTAMP_NS": schema.Timestamp, "TIMESTAMPTZ_NS": schema.TimestampTZ}
	decimalType = lazy.Regexp(`^DECIMAL\((\d+), ?(\d+)\)$`)
	nestedType  = lazy.Regexp(`^(STRUCT|TUPLE|MAP|UNION|VARIANT)|]$`)
)

// resultColumn returns the type that holds one of DuckDB's, and an expression that can be cast to it without loss.
func resultColumn(name, duckType, value string) (schema.Column, string, error) {
	unless := func(lost, complaint string) string {
		return fmt.Sprintf("CASE WHEN %s THEN error(%s) ELSE %s END", lost, sqltext.Literal(fmt.Sprintf("the column %q %s", name, complaint)), value)
	}
	switch digits := decimalType().FindStringSubmatch(duckType); {
	case widened[duckType] != "":
		return schema.Column{Type: widened[duckType]}, value, nil
	case digits != nil:
		precision, _ := strconv.Atoi(digits[1]) // The pattern admits only digits.
		scale, _ := strconv.Atoi(digits[2])
		return schema.Column{Type: schema.Decimal, Precision: precision, Scale: scale}, value, nil
	case duckType == "UBIGINT":
		return schema.Column{Type: schema.Decimal, Precision: 20}, value, nil
	case duckType == "HUGEINT", duckType == "UHUGEINT":
		lost := fmt.Sprintf("%[1]s IS NOT NULL AND TRY_CAST(%[1]s AS DECIMAL(38,0)) IS NULL", value)
		return schema.Column{Type: schema.Decimal, Precision: 38}, unless(lost, "has a number of more than 38 digits: cast it to VARCHAR"), nil
	case duckType == "FLOAT": // Through text, so that 0.1 does not become 0.10000000149.
		return schema.Column{Type: schema.Float}, value + "::VARCHAR", nil
	case nanoseconds[duckType] != "":
		lost := fmt.Sprintf(`regexp_matches(%s::VARCHAR, '\.\d{6}0*[1-9]')`, value)
		return schema.Column{Type: nanoseconds[duckType]},
			unless(lost, "has a time finer than a microsecond: cast it to TIMESTAMP to round it, or to VARCHAR to keep it"), nil
	case duckType == "BLOB":
		return schema.Column{}, "", refuse("the column %q holds bytes: turn them into text with hex(), base64() or decode()", name)
	case nestedType().MatchString(duckType):
		return schema.Column{Type: schema.Text}, value + "::JSON", nil
	default:
		return schema.Column{Type: schema.Text}, value, nil
	}
}
