package database

import (
	"cmp"
	"slices"
	"strconv"

	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/lazy"
)

// mostDigits is the widest decimal that rows have.
const mostDigits = 38

// column is a column of the database's table.
type column struct {
	name string
	// definition gives another column the same type.
	definition string
	// holds has no type where Daybook cannot tell what the database would make of a value. A decimal with no
	// precision holds any number.
	holds schema.Capacity
	// parsed is set for a type such as uuid or json, which takes text and refuses what is malformed.
	parsed    bool
	generated bool
	// position is that of the rows' column which fills it.
	position int
}

// accepted lists, for the type of a table's column, the types of values that may be tried in it.
var accepted = map[schema.Type][]schema.Type{
	schema.Text:        {schema.Text, schema.Integer, schema.Decimal, schema.Date},
	schema.Integer:     {schema.Integer, schema.Decimal, schema.Float, schema.Boolean, schema.Text},
	schema.Decimal:     {schema.Integer, schema.Decimal, schema.Float, schema.Text},
	schema.Float:       {schema.Integer, schema.Decimal, schema.Float},
	schema.Boolean:     {schema.Boolean, schema.Text},
	schema.Date:        {schema.Date, schema.Timestamp, schema.Text},
	schema.Timestamp:   {schema.Date, schema.Timestamp, schema.TimestampTZ},
	schema.TimestampTZ: {schema.TimestampTZ},
}

// match returns the table's column for each of the rows', with the type in which its values are sent.
func match(rows schema.Columns, table []column) ([]column, error) {
	matched := make([]column, len(rows))
	for i, from := range rows {
		to, err := named(from.Name, table)
		switch {
		case err != nil:
			return nil, err
		case to.generated:
			return nil, fault.Permanentf("the database computes the column %q: leave it out with spec.select", to.name)
		case !slices.Contains(accepted[to.holds.As.Type], from.Type) || to.parsed && from.Type != schema.Text:
			return nil, fault.Permanentf("the column %q is %s, which might change a value of the type %s: alter the column, or cast the value in spec.query",
				to.name, to.holds.Declared, from.Type)
		}
		to.position, to.holds.As = i, sentAs(from, to.holds.As)
		matched[i] = to
	}
	return matched, nil
}

// named finds a column in any letter case. It prefers the same spelling, since PostgreSQL may have both id and ID.
func named(name string, table []column) (column, error) {
	var alike []column
	for _, c := range table {
		if c.name == name {
			return c, nil
		}
		if schema.Fold(c.name) == schema.Fold(name) {
			alike = append(alike, c)
		}
	}
	switch len(alike) {
	case 1:
		return alike[0], nil
	case 0:
		return column{}, fault.Permanentf("there is no column %q: add it, or leave it out with spec.select (the columns are %s)",
			name, list(each(table, func(_ int, c column) string { return c.name })))
	default:
		return column{}, fault.Permanentf("%q could be the column %q or %q: spell it as one of them in spec.query", name, alike[0].name, alike[1].name)
	}
}

// sentAs picks the type in which values are sent: their own, if the column holds any value of it.
func sentAs(from, to schema.Column) schema.Column {
	switch {
	case from.Type == schema.Boolean, from.Type == schema.TimestampTZ:
		return from
	case to.Type != schema.Decimal:
		return to
	case to.Precision == 0 && from.Type == schema.Text:
		return schema.Column{Type: schema.Integer}
	case to.Precision == 0:
		return from
	case to.Precision <= mostDigits && to.Scale <= to.Precision:
		return to
	case from.Type == schema.Integer, from.Type == schema.Decimal && from.Scale <= to.Scale:
		return from
	default:
		return schema.Column{Type: schema.Decimal, Precision: mostDigits, Scale: min(to.Scale, mostDigits/2)}
	}
}

// typeSizes matches the (10,2) of numeric(10,2). With a negative scale the type stays unknown.
var typeSizes = lazy.Regexp(`\((\d+)(?:,(\d+))?\)`)

// splitType returns a type's name without its sizes, and those. A missing one is -1.
func splitType(declared string) (name string, size, scale int) {
	size, scale = -1, -1
	if sizes := typeSizes().FindStringSubmatch(declared); sizes != nil {
		size, _ = strconv.Atoi(sizes[1])
		scale, _ = strconv.Atoi(cmp.Or(sizes[2], "-1"))
	}
	return typeSizes().ReplaceAllString(declared, ""), size, scale
}
