package sandbox

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"daybook.dev/daybook/internal/data/batch"
	"daybook.dev/daybook/internal/lazy"
)

// order says how a result gets the same order each time.
type order struct {
	// isOwn says that the statement's rows are sorted after it, by keys and then by all columns. Otherwise its own ORDER BY does.
	isOwn bool
	keys  []batch.Key
	// isParallel says that more threads would give the same rows, though in another order.
	isParallel bool
}

var (
	// exactTypes have no two values that are equal and look different, as 0.0 and -0.0 do, and are stored in their own order.
	exactTypes = strings.Fields(`BOOLEAN TINYINT SMALLINT INTEGER BIGINT HUGEINT UTINYINT USMALLINT UINTEGER UBIGINT UHUGEINT DECIMAL DATE TIMESTAMP VARCHAR`)
	// orderFree are the operators and aggregates in which it makes no difference which row is first.
	orderFree = strings.Fields(`PROJECTION FILTER DUMMY_SCAN EXPRESSION_GET COMPARISON_JOIN ANY_JOIN CROSS_PRODUCT UNION UNNEST
		MATERIALIZED_CTE CTE_REF AGGREGATE_AND_GROUP_BY DISTINCT ORDER_BY`)
	orderFreeAggregates = strings.Fields("count count_star sum avg min max bool_and bool_or")

	// A collation makes equal what is not the same. Any mention counts.
	collation = lazy.Regexp(`(?i)collate`)
	orderWord = lazy.Regexp(`(?i)\border\b`)
)

func isExact(expression node) bool {
	id := expression.child("return_type").text("id")
	return slices.Contains(exactTypes, id) || id == "TIMESTAMP WITH TIME ZONE"
}

// orderOf takes the plan of a statement, which may be nil. Whatever it does not know leaves the work to one thread of DuckDB's.
func orderOf(s statement, plan node, columns int) (o order) {
	isPlain := plan != nil && !collation().MatchString(s.text)
	if o.isOwn = !s.ordered; s.ordered && isPlain {
		o.keys = keysOf(plan, columns)
		o.isOwn = o.keys != nil
	}
	o.isParallel = o.isOwn && isPlain && isOrderFree(plan)
	return o
}

// keysOf returns nil unless the plan's last step is to sort by some of its result's columns.
func keysOf(plan node, columns int) (keys []batch.Key) {
	if children := plan.list("children"); plan.text("type") == "LOGICAL_MATERIALIZED_CTE" {
		return keysOf(children[len(children)-1], columns)
	} else if plan.text("type") != "LOGICAL_ORDER_BY" {
		return nil
	}
	for _, by := range plan.list("orders") {
		value, direction, nulls := by.child("expression"), by.text("type"), by.text("null_order")
		if value.text("type") != "BOUND_REF" || value.number("index") >= columns || !isExact(value) && value.child("return_type").text("id") != "DOUBLE" ||
			direction != "ASCENDING" && direction != "DESCENDING" || nulls != "NULLS FIRST" && nulls != "NULLS LAST" {
			return nil
		}
		keys = append(keys, batch.Key{Column: value.number("index"), Descending: direction == "DESCENDING", NullsFirst: nulls == "NULLS FIRST"})
	}
	return keys
}

func isOrderFree(operator node) bool {
	kind := strings.TrimPrefix(operator.text("type"), "LOGICAL_")
	compared := slices.Concat(operator.list("groups"), operator.list("distinct_targets"))
	switch {
	case !slices.Contains(orderFree, kind), operator.text("join_type") == "SINGLE",
		kind == "DISTINCT" && operator.text("distinct_type") != "DISTINCT", kind == "UNION" && operator["setop_all"] != true:
		return false
	case kind == "AGGREGATE_AND_GROUP_BY":
		for _, call := range operator.list("expressions") {
			path := namesOf(call.child("qname").items("path"))
			if len(path) == 0 || !slices.Contains(orderFreeAggregates, path[len(path)-1]) {
				return false
			}
			compared = append(compared, call.list("children")...)
		}
	}
	return !slices.ContainsFunc(compared, func(n node) bool { return !isExact(n) }) &&
		!slices.ContainsFunc(operator.list("children"), func(n node) bool { return !isOrderFree(n) })
}

// withoutOrder returns the statement's text without its last ORDER BY, or "" if that would change anything else.
func (s *sandbox) withoutOrder(ctx context.Context) (string, error) {
	text := s.statement.text
	root, err := s.oneSelect(ctx, text)
	if err != nil {
		return "", err
	}
	modifiers := root.items("modifiers")
	// DISTINCT ON keeps the first row in that order.
	isPicking := func(m node) bool { return len(m.items("distinct_on_targets")) > 0 }
	if all := root.list("modifiers"); all[len(all)-1].text("type") != "ORDER_MODIFIER" || slices.ContainsFunc(all, isPicking) {
		return "", nil
	}
	want := maps.Clone(root)
	want["modifiers"] = modifiers[:len(modifiers)-1]
	// The word may also stand in a key, such as "Order ID", or in a comment.
	for _, word := range slices.Backward(orderWord().FindAllStringIndex(text, -1)) {
		if rest, _ := s.oneSelect(ctx, text[:word[0]]); reflect.DeepEqual(rest, want) { // A text that does not parse has no tree.
			return text[:word[0]], nil
		}
	}
	return "", nil
}
