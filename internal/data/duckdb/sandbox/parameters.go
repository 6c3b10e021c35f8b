package sandbox

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/lazy"
)

// parameterUse is a $name, and the bytes of the query that it takes up.
type parameterUse struct {
	name          string
	start, length int
}

func (u parameterUse) is(p expr.Constant) bool { return strings.EqualFold(p.Name, u.name) }

// bind returns the values of the parameters that the statement uses.
func (s statement) bind(parameters []expr.Constant) (args []any, err error) {
	names := make([]string, len(parameters))
	for i, p := range parameters {
		names[i] = p.Name
	}
	for _, use := range s.uses {
		position := slices.IndexFunc(parameters, use.is)
		if position < 0 {
			return nil, refuse("%s", expr.NoSuchParameter(use.name, names))
		}
		if arg := any(sql.Named(use.name, parameters[position].Value)); !slices.Contains(args, arg) {
			args = append(args, arg)
		}
	}
	return args, nil
}

var (
	plainValue   = lazy.Regexp(`^(-?\d+|\d{4}-\d\d-\d\d|\D*)$`)
	endsInZone   = lazy.Regexp(`:\d\d(\.\d+)? ?([A-Za-z][\w/+-]*|[-+]\d\d(:?\d\d)?)$`)
	zonelessTime = lazy.Regexp(`^TIMESTAMP(_S|_SEC|_MS|_NS)?$`)
	// secondDigits holds how many digits of a second each type keeps.
	secondDigits = map[string]int{
		"TIMESTAMP_S": 0, "TIMESTAMP_SEC": 0, "TIMESTAMP_MS": 3, "TIMESTAMP": 6, "TIMESTAMP WITH TIME ZONE": 6, "TIME": 6, "TIMESTAMP_NS": 9,
	}
	floatBits = map[string]int{"FLOAT": 32, "DOUBLE": 64}
)

// mayRound is false for a text that DuckDB either casts exactly or refuses, unless the cast is to a float.
func mayRound(text string) bool { return !plainValue().MatchString(text) }

// checkCast refuses a parameter that DuckDB would round or cut, as it does '1.7' beside an integer.
func (s *sandbox) checkCast(c castOf, used []expr.Constant) error {
	i := slices.IndexFunc(used, func(p expr.Constant) bool { return p.Value == c.text || c.isPiece && strings.Contains(p.Value, c.text) })
	if i < 0 {
		return nil
	}
	name, id := used[i].Name, c.to.text("id")
	var column schema.Column
	cast := exactCast(c.text)
	switch digits, isTime := secondDigits[id]; {
	case floatBits[id] > 0 && schema.Float.Accepts(c.text) && !expr.FitsFloat(c.text, floatBits[id]):
		return refuse("$%s is %q, and is used as a float, which would lose digits of it: give it fewer, or cast both sides to a decimal", name, c.text)
	case c.as != "" || !mayRound(c.text):
		// A second cast is how a query asks for a time's date.
		return nil
	case strings.HasSuffix(id, "INT"), strings.HasSuffix(id, "INTEGER"):
		column.Type = schema.Integer
	case id == "DECIMAL":
		info := c.to.child("type_info")
		column = schema.Column{Type: schema.Decimal, Precision: info.number("width"), Scale: info.number("scale")}
	case id == "DATE":
		column.Type, cast = schema.Date, "::TIMESTAMPTZ"
	case zonelessTime().MatchString(id) && endsInZone().MatchString(c.text):
		return refuse("$%s is %q, and is used as a timestamp, which has no offset: write $%[1]s::TIMESTAMPTZ", name, c.text)
	case isTime && schema.SecondDigits(c.text) > digits:
		return refuse("$%s is %q, and is used as a time that keeps %d digits of a second: give it no more", name, c.text, digits)
	default:
		return nil
	}
	if _, fits := expr.Operand(c.text, column, v1alpha1.Equals, s.Options().Zone); fits {
		return nil
	}
	return refuse("$%s is %q, which does not fit the %s that it is used as: give it %s, or cast it to a type that holds it, as in $%[1]s%[5]s",
		name, c.text, column.Type, expr.Example(column), cast)
}

// exactCast is a cast that keeps every place of a number.
func exactCast(text string) string {
	if strings.ContainsAny(text, "eE") {
		return "::DOUBLE"
	}
	_, places, _ := strings.Cut(text, ".")
	return fmt.Sprintf("::DECIMAL(38,%d)", max(10, len(places)))
}
