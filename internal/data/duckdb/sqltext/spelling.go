package sqltext

import (
	"fmt"

	"daybook.dev/daybook/internal/data/schema"
)

// ExactText casts a column to text. Until 1972 some zones had offsets with seconds, which DuckDB drops and
// ISO 8601 cannot hold, so such an instant is given in UTC. A NaN loses its sign, which depends on the processor.
func ExactText(c schema.Column) string {
	if c.Type == schema.Float {
		return fmt.Sprintf("(CASE WHEN isnan(%[1]s) THEN 'nan' ELSE %[1]s END)::VARCHAR", Identifier(c.Name))
	}
	if c.Type != schema.TimestampTZ {
		return Identifier(c.Name) + "::VARCHAR"
	}
	return fmt.Sprintf(`CASE WHEN %[1]s >= TIMESTAMPTZ '1973-01-01 00:00:00+00' OR TRY_CAST(%[1]s::VARCHAR AS TIMESTAMPTZ) = %[1]s
		THEN %[1]s::VARCHAR ELSE make_timestamp(epoch_us(%[1]s))::VARCHAR || '+00' END`, Identifier(c.Name))
}

// Respell turns DuckDB's text for a value into the usual one: 0.50 for .50, and times in ISO 8601.
func Respell(text string, c schema.Column) string {
	switch {
	case c.Type == schema.Decimal && c.Precision == c.Scale:
		return fmt.Sprintf(`regexp_replace(%s, '^(-?)\.', '\10.')`, text)
	case c.Type == schema.Date:
		return withoutEra(text)
	case c.Type == schema.Timestamp:
		return fmt.Sprintf("replace(%s, ' ', 'T')", withoutEra(text))
	case c.Type == schema.TimestampTZ:
		// DuckDB leaves out an offset's minutes when they are zero.
		return fmt.Sprintf("replace(%[2]s, ' ', 'T') || CASE WHEN right(%[1]s, 3) LIKE ':%%' OR suffix(%[1]s, 'infinity') THEN '' ELSE ':00' END",
			text, withoutEra(text))
	default:
		return text
	}
}

// withoutEra gives a year before 1 as ISO 8601 does, where 1 BC is 0000. Some programs write 0001-01-01T00:00:00+01:00
// to mean "no time", and in UTC that is in such a year.
func withoutEra(text string) string {
	return fmt.Sprintf(`CASE WHEN contains(%[1]s, '(BC)')
		THEN CASE WHEN prefix(%[1]s, '0001-') THEN '' ELSE '-' END || printf('%%04d', split_part(%[1]s, '-', 1)::INTEGER - 1)
			|| replace(substr(%[1]s, strpos(%[1]s, '-')), ' (BC)', '')
		ELSE %[1]s END`, text)
}
