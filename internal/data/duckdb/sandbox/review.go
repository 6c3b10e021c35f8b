package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	driver "github.com/duckdb/duckdb-go/v2"

	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/lazy"
)

// probe is a copy of a query with quoted values for its parameters. A parameter takes its type from its place, as a
// quoted text does, but DuckDB reports those types only for quoted texts. The copy is planned, and never runs.
type probe struct {
	text string
	used []expr.Constant
	// uses are where the parameters stand in the query, and values where they stand in text.
	uses, values []span
}

func newProbe(s statement, parameters []expr.Constant) (p probe) {
	var text strings.Builder
	done := 0
	for _, use := range s.uses {
		parameter := parameters[slices.IndexFunc(parameters, use.is)]
		text.WriteString(s.text[done:use.start] + " ")
		value := sqltext.Literal(parameter.Value)
		done = use.start + use.length
		p.used, p.uses, p.values = append(p.used, parameter), append(p.uses, span{use.start, done}), append(p.values, span{text.Len(), text.Len() + len(value)})
		text.WriteString(value + " ")
	}
	p.text = text.String() + s.text[done:]
	return p
}

// inQuery returns where a position of the probe is in the query.
func (p probe) inQuery(position int) int {
	for i, value := range slices.Backward(p.values) {
		switch {
		case position >= value.end:
			return p.uses[i].end + max(0, position-value.end-1)
		case position >= value.start:
			return p.uses[i].start
		}
	}
	return position
}

// review is what a query's plan does to its parameters and its text columns.
type review struct {
	probe
	casts []castOf
	// besideWall holds the places of the texts that are compared with a timestamp which has no zone.
	besideWall []span
	misuse     error
}

type castOf struct {
	quoted
	to node
}

func (r *review) cast(q quoted, to node) { r.casts = append(r.casts, castOf{q, to}) }

// compare is given each operand's expression, and its origin.
func (r *review) compare(kind string, operands []node, origins []origin) {
	orders := strings.Contains(kind, "THAN") || strings.Contains(kind, "BETWEEN")
	for i, o := range origins {
		others := origins[:1]
		if i == 0 {
			others = origins[1:]
		}
		var values []string
		for _, other := range others {
			for _, q := range other.quotes {
				if !q.isText {
					values = append(values, q.text)
				}
				if isWallClock(operands[i]) && len(o.quotes) == 0 {
					r.besideWall = append(r.besideWall, q.span)
				}
			}
		}
		for _, c := range o.columns {
			if misuse := expr.TextMisuse(c, orders, values...); misuse != "" {
				r.misuse = cmp.Or(r.misuse, refuse("%s%s", misuse, expr.TextAdvice(c, ", or cast it in the query; to compare text, add ::VARCHAR to the value")))
			}
		}
	}
}

func isWallClock(operand node) bool {
	children := operand.list("children")
	return operand.text("type") == "OPERATOR_CAST" && len(children) == 1 && zonelessTime().MatchString(children[0].child("return_type").text("id"))
}

func (r *review) sort(o origin) {
	if i := slices.IndexFunc(o.columns, expr.SortsWrongly); i >= 0 {
		r.misuse = cmp.Or(r.misuse, refuse("the column %s is text, so its numbers or dates would be sorted letter by letter%s",
			o.columns[i].Name, expr.TextAdvice(o.columns[i], ", as text if that is meant")))
	}
}

const serializePlan = "json_serialize_plan($1::VARCHAR, optimize := false)"

// review refuses a query that would round a parameter or order text as numbers. It returns the query as pinTimes
// rewrites it, or "" if it needs no change.
func (s *sandbox) review(ctx context.Context, q Query) (string, error) {
	r := &review{probe: newProbe(s.statement, q.Parameters)}
	tree, err := s.tree(ctx, serializePlan, r.text)
	if err != nil {
		return "", err
	}
	if message := tree.text("error_message"); message != "" && slices.ContainsFunc(r.used, func(p expr.Constant) bool { return mayRound(p.Value) }) {
		return "", refuse("the types of its parameters cannot be checked: %s", message)
	}
	f := flow{review: r, stored: textColumns(q.Tables), with: map[int][]origin{}}
	s.order = orderOf(s.statement, nil, 0)
	for _, root := range tree.list("plans") {
		s.order = orderOf(s.statement, root, len(s.result.columns))
		if s.statement.ordersAll {
			dropOrder(root)
		}
		s.result.origins = f.operator(root)
	}
	if err := s.reviewFolded(ctx, &f); err != nil {
		return "", err
	}
	for _, c := range r.casts {
		r.misuse = cmp.Or(r.misuse, s.checkCast(c, r.used))
	}
	if r.misuse != nil {
		return "", r.misuse
	}
	return s.pinTimes(ctx, r)
}

// dropOrder takes the outermost ORDER BY out of a plan.
func dropOrder(operator node) {
	switch kind, children := operator.text("type"), operator.list("children"); kind {
	case "LOGICAL_ORDER_BY":
		delete(operator, "orders")
	case "LOGICAL_PROJECTION", "LOGICAL_MATERIALIZED_CTE":
		dropOrder(children[len(children)-1])
	}
}

func storedAlias(table int, c schema.Column) string {
	return fmt.Sprintf("table %d, field %d", table, c.ID)
}

func textColumns(tables []Table) map[string]schema.Column {
	columns := map[string]schema.Column{}
	for i, t := range tables {
		for _, c := range t.Columns {
			if c.Type == schema.Text {
				columns[storedAlias(i, c)] = c
			}
		}
	}
	return columns
}

var typeClash = lazy.Regexp(`^Binder Error: (Cannot (compare|mix) values|No function matches)[^\n]*VARCHAR`)

func isTypeClash(err error) bool {
	cause, ok := errors.AsType[*driver.Error](err)
	return ok && typeClash().MatchString(cause.Msg)
}

// explainTypeClash names the text column that caused a type error.
func (s *sandbox) explainTypeClash(ctx context.Context, q Query, clash error) error {
	text := newProbe(s.statement, q.Parameters).text
	tree, err := s.tree(ctx, serializePlan, text)
	if err != nil {
		return clash
	}
	root, err := s.oneSelect(ctx, text)
	if err != nil {
		return clash
	}
	var names []string
	root.walk(func(n node) {
		if fmt.Sprint(n.number("query_location")) != tree.text("position") {
			return
		}
		n.walk(func(inner node) {
			if path := inner.items("column_names"); len(path) > 0 {
				names = append(names, fmt.Sprint(path[len(path)-1]))
			}
		})
	})
	for _, t := range q.Tables {
		for _, c := range t.Columns {
			if c.Type == schema.Text && hasName(names, c.Name) {
				summary, _, _ := strings.Cut(strings.TrimPrefix(clash.Error(), "Binder Error: "), "\n")
				return refuse("the column %s is text (%s)%s", c.Name, summary, expr.TextAdvice(c, ", or cast it in the query"))
			}
		}
	}
	return clash
}
