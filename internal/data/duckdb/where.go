package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/schema"
)

// Where keeps the rows that pass every filter. A null passes only IsNull and NotEquals.
func (e *Engine) Where(r Relation, filters []expr.Filter) (Relation, error) {
	if len(filters) == 0 {
		return r, nil
	}
	args := sqltext.Args(slices.Clone(r.Args))
	conditions := make([]string, len(filters))
	for i, f := range filters {
		position, values, err := expr.Operands(f, r.Columns, e.options.Zone)
		if err != nil {
			return Relation{}, err
		}
		column := r.Columns[position]
		for j, value := range values {
			values[j] = fmt.Sprintf("%s::VARCHAR::%s", args.Bind(value), sqltext.Type(column))
		}
		conditions[i] = condition(compared(sqltext.Identifier(column.Name), column, f.Operator), f.Operator, values)
	}
	query := "SELECT * FROM (" + r.SQL + ") WHERE " + strings.Join(conditions, " AND ")
	return Relation{SQL: query, Args: args, Columns: r.Columns}, nil
}

var comparisons = map[v1alpha1.Operator]string{
	v1alpha1.Equals: "=", v1alpha1.NotEquals: "IS DISTINCT FROM", v1alpha1.LessThan: "<", v1alpha1.AtMost: "<=",
	v1alpha1.GreaterThan: ">", v1alpha1.AtLeast: ">=", v1alpha1.IsNull: "IS NULL", v1alpha1.IsNotNull: "IS NOT NULL",
}

// compared treats blanks as null in a column that has no values yet, since they would otherwise sort below every bound.
func compared(name string, c schema.Column, operator v1alpha1.Operator) string {
	if c.Reading == schema.ReadingNone && expr.Orders(operator) {
		return "nullif(trim(" + name + "), '')"
	}
	return name
}

func condition(column string, operator v1alpha1.Operator, values []string) string {
	if operator != v1alpha1.In {
		return "(" + column + " " + comparisons[operator] + " " + strings.Join(values, "") + ")"
	}
	if len(values) == 0 {
		return "false"
	}
	return "(" + column + " IN (" + strings.Join(values, ", ") + "))"
}

// Bounds says which values one column may hold in one data file.
type Bounds struct {
	MayHoldNull, MayHoldValue bool
	// Bounded says that each value is from Lower to Upper, which are texts that cast to the column's type.
	Bounded      bool
	Lower, Upper string
}

// overlaps holds, by operator, when a value between lower and upper may pass a comparison with v.
var overlaps = map[v1alpha1.Operator]string{
	v1alpha1.Equals: "v BETWEEN lower AND upper", v1alpha1.In: "v BETWEEN lower AND upper",
	v1alpha1.LessThan: "lower < v", v1alpha1.AtMost: "lower <= v",
	v1alpha1.GreaterThan: "upper > v", v1alpha1.AtLeast: "upper >= v",
}

// MayPass returns, in order, the positions of the files in which a row may pass a filter.
func (e *Engine) MayPass(ctx context.Context, f expr.Filter, columns schema.Columns, files []Bounds) ([]int, error) {
	column, values, err := expr.Operands(f, columns, e.options.Zone)
	if err != nil {
		return nil, err
	}
	overlap, compares := overlaps[f.Operator]
	passes := make([]bool, len(files))
	var bounded []int64
	var lowers, uppers []string
	for i, file := range files {
		switch {
		case f.Operator == v1alpha1.IsNull:
			passes[i] = file.MayHoldNull
		case f.Operator == v1alpha1.NotEquals:
			passes[i] = true
		case compares && file.Bounded:
			bounded, lowers, uppers = append(bounded, int64(i)), append(lowers, file.Lower), append(uppers, file.Upper)
		default:
			passes[i] = file.MayHoldValue
		}
	}
	if len(bounded) > 0 && len(values) > 0 {
		query := fmt.Sprintf(`SELECT DISTINCT position
			FROM (SELECT unnest($1::BIGINT[]) AS position, unnest($2::VARCHAR[])::%[1]s AS lower, unnest($3::VARCHAR[])::%[1]s AS upper),
				(SELECT unnest($4::VARCHAR[])::%[1]s AS v)
			WHERE %[2]s`, sqltext.Type(columns[column]), overlap)
		var position int
		mark := func() error { passes[position] = true; return nil }
		if err := e.Query(ctx, query, []any{bounded, lowers, uppers, values}, []any{&position}, mark); err != nil {
			return nil, err
		}
	}
	var positions []int
	for i, pass := range passes {
		if pass {
			positions = append(positions, i)
		}
	}
	return positions, nil
}

// Sieve applies a Datasource's filters, whose values may differ from one source to the next, to its new rows.
type Sieve struct {
	// Set is a column that the files must have beside the table's, with each row's index into the sets of filters.
	Set schema.Column

	engine  *Engine
	columns schema.Columns
	// compared are the columns that condition may name.
	compared  schema.Columns
	condition string
	args      sqltext.Args
}

// NewSieve takes sets of at least one filter, which differ only in their values.
func (e *Engine) NewSieve(columns schema.Columns, filterSets [][]expr.Filter) (*Sieve, error) {
	// The prefix alone cannot clash with a column: no variable has an empty name, and no source column may begin with it.
	s := &Sieve{engine: e, columns: columns, Set: schema.Column{Name: schema.ParamPrefix, Type: schema.Integer}}
	for _, c := range columns {
		s.Set.ID = max(s.Set.ID, c.ID+1)
	}
	s.compared = schema.Columns{s.Set}
	var conditions []string
	for i, f := range filterSets[0] {
		bySet := make([][]string, len(f.Values))
		var column schema.Column
		for _, filters := range filterSets {
			position, values, err := expr.Operands(filters[i], columns, e.options.Zone)
			if err != nil {
				return nil, err
			}
			column = columns[position]
			for j, value := range values {
				bySet[j] = append(bySet[j], value)
			}
		}
		if !slices.Contains(s.compared, column) {
			s.compared = append(s.compared, column)
		}
		operands := make([]string, len(bySet))
		for j, values := range bySet {
			operands[j] = s.operand(values, column)
		}
		conditions = append(conditions, condition(compared("stored."+sqltext.Field(column), column, f.Operator), f.Operator, operands))
	}
	s.condition = strings.Join(conditions, " AND ")
	return s, nil
}

// operand looks up the row's value in a list, which keeps the rows' order as a join would not.
func (s *Sieve) operand(bySet []string, c schema.Column) string {
	if !slices.ContainsFunc(bySet, func(v string) bool { return v != bySet[0] }) {
		return fmt.Sprintf("%s::VARCHAR::%s", s.args.Bind(bySet[0]), sqltext.Type(c))
	}
	return fmt.Sprintf("(%s::VARCHAR[]::%s[])[stored.%s + 1]", s.args.Bind(bySet), sqltext.Type(c), sqltext.Field(s.Set))
}
