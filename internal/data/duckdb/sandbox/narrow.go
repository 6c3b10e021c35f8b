package sandbox

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/schema"
)

// Uses has an entry for each place at which a query names a table. Rows that fail one of an entry's filters make no
// difference there, so a file can be left out if it has no row for any entry.
type Uses [][]expr.Filter

// comparators holds the operator of a comparison with the column on its left, and with the column on its right.
var comparators = map[string][2]v1alpha1.Operator{
	"COMPARE_EQUAL":                {v1alpha1.Equals, v1alpha1.Equals},
	"COMPARE_LESSTHAN":             {v1alpha1.LessThan, v1alpha1.GreaterThan},
	"COMPARE_GREATERTHAN":          {v1alpha1.GreaterThan, v1alpha1.LessThan},
	"COMPARE_LESSTHANOREQUALTO":    {v1alpha1.AtMost, v1alpha1.AtLeast},
	"COMPARE_GREATERTHANOREQUALTO": {v1alpha1.AtLeast, v1alpha1.AtMost},
}

// usesOf finds only the plainest filters. Whatever it does not know leaves more rows in.
func usesOf(root node, t Table, parameters []expr.Constant) (uses Uses) {
	isTable := func(n node) bool {
		return n.text("type") == "BASE_TABLE" && hasName([]string{t.Name}, n.text("table_name"))
	}
	places := 0
	root.walk(func(n node) {
		if isTable(n) {
			places++
		}
		// A sample is taken before WHERE.
		if n.text("type") != "SELECT_NODE" || n.child("sample") != nil {
			return
		}
		eachFiltered(n.child("from_table"), func(from node) {
			if !isTable(from) || len(from.items("column_name_alias")) > 0 {
				return
			}
			p := place{t.Columns, cmp.Or(from.text("alias"), t.Name), n.child("from_table"), parameters}
			uses = append(uses, p.filtersOf(n.child("where_clause")))
		})
	})
	if len(uses) < places || places == 0 {
		return Uses{nil}
	}
	return uses
}

// eachFiltered visits the parts of a FROM that might as well be filtered before they are joined.
func eachFiltered(from node, visit func(node)) {
	if from.child("sample") != nil || from.text("type") == "JOIN" && from.text("alias") != "" {
		return
	}
	if from.text("type") != "JOIN" {
		visit(from)
		return
	}
	kind, pairing := from.text("join_type"), from.text("ref_type")
	if pairing != "REGULAR" && pairing != "CROSS" {
		return
	}
	if kind == "INNER" || kind == "LEFT" {
		eachFiltered(from.child("left"), visit)
	}
	if kind == "INNER" {
		eachFiltered(from.child("right"), visit)
	}
}

// place is a table in one FROM.
type place struct {
	columns    schema.Columns
	name       string
	from       node
	parameters []expr.Constant
}

func (p place) filtersOf(condition node) (filters []expr.Filter) {
	add := func(column node, operator v1alpha1.Operator, operands ...node) {
		if filter, ok := p.filter(column, operator, operands); ok {
			filters = append(filters, filter)
		}
	}
	kind, children := condition.text("type"), condition.list("children")
	switch operators, isComparison := comparators[kind]; {
	case isComparison:
		add(condition.child("left"), operators[0], condition.child("right"))
		add(condition.child("right"), operators[1], condition.child("left"))
	case kind == "COMPARE_BETWEEN":
		add(condition.child("input"), v1alpha1.AtLeast, condition.child("lower"))
		add(condition.child("input"), v1alpha1.AtMost, condition.child("upper"))
		if len(filters) < 2 { // All three take one type, and a float on either side would round the others.
			return nil
		}
	case kind == "COMPARE_IN" && len(children) > 1:
		add(children[0], v1alpha1.In, children[1:]...)
	case kind == "CONJUNCTION_AND":
		for _, child := range children {
			filters = append(filters, p.filtersOf(child)...)
		}
	}
	return filters
}

func (p place) filter(column node, operator v1alpha1.Operator, operands []node) (f expr.Filter, _ bool) {
	c, found := p.column(column)
	if !found || c.Type == schema.Text && expr.Orders(operator) {
		return f, false
	}
	f = expr.Filter{Column: c.Name, Operator: operator}
	for _, operand := range operands {
		value, isKnown := p.value(operand, c.Type)
		if !isKnown {
			return f, false
		}
		f.Values = append(f.Values, value)
	}
	// Only a value in its plain spelling is sure to mean the same to DuckDB.
	_, plain, err := expr.Operands(f, p.columns, time.UTC)
	return f, err == nil && slices.Equal(plain, f.Values)
}

// column returns the table's date, integer or text column that a node names.
func (p place) column(n node) (schema.Column, bool) {
	names := namesOf(n.items("column_names"))
	isBare := len(names) == 1 && !p.isMerged(names[0])
	if n.text("type") != "COLUMN_REF" || !isBare && (len(names) != 2 || !hasName(names[:1], p.name)) {
		return schema.Column{}, false
	}
	for _, c := range p.columns {
		if hasName(names[len(names)-1:], c.Name) {
			return c, slices.Contains([]schema.Type{schema.Date, schema.Integer, schema.Text}, c.Type) && c.Reading != schema.ReadingNone
		}
	}
	return schema.Column{}, false
}

// isMerged reports whether a join may have given the bare name to another table's column.
func (p place) isMerged(name string) (found bool) {
	p.from.walk(func(n node) {
		found = found || n.text("ref_type") == "NATURAL" || hasName(namesOf(n.items("using_columns")), name)
	})
	return found
}

func namesOf(items []any) (names []string) {
	for _, item := range items {
		name, _ := item.(string)
		names = append(names, name)
	}
	return names
}

// value returns the text of a constant that takes, or has, the given type.
func (p place) value(n node, as schema.Type) (string, bool) {
	switch literal := n.child("literal"); {
	case n.text("type") == "VALUE_PARAMETER":
		if i := slices.IndexFunc(p.parameters, parameterUse{name: n.text("identifier")}.is); i >= 0 {
			return p.parameters[i].Value, true
		}
	case literal.text("kind") == "STRING", literal.text("kind") == "INTEGER" && as == schema.Integer:
		return literal.text("text"), true
	case as == schema.Date:
		day, isKnown := p.date(n)
		return day.Format(time.DateOnly), isKnown
	}
	return "", false
}

// date returns the value of a cast to DATE, with any days added or taken away.
func (p place) date(n node) (time.Time, bool) {
	if n.text("type") == "OPERATOR_CAST" && hasName([]string{"date"}, n.child("type_expr").text("type_name")) {
		text, isKnown := p.value(n.child("child"), schema.Text)
		day, err := time.Parse(time.DateOnly, text)
		return day, isKnown && err == nil
	}
	sign, arguments := n.text("function_name"), n.list("arguments")
	if sign != "+" && sign != "-" || len(arguments) != 2 {
		return time.Time{}, false
	}
	day, isKnown := p.date(arguments[0].child("expression"))
	literal := arguments[1].child("expression").child("literal")
	days, err := strconv.ParseInt(sign+literal.text("text"), 10, 16)
	return day.AddDate(0, 0, int(days)), isKnown && literal.text("kind") == "INTEGER" && err == nil
}
