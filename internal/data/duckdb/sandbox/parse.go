package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// node is an object in a tree that DuckDB gives as JSON. It is a map since every branch must be visited, also
// one that a later DuckDB adds.
type node map[string]any

func (n node) text(key string) string {
	text, _ := n[key].(string)
	return text
}

func (n node) number(key string) int {
	number, _ := n[key].(float64)
	return int(number)
}

func (n node) child(key string) node {
	child, _ := n[key].(map[string]any)
	return child
}

func (n node) items(key string) []any {
	items, _ := n[key].([]any)
	return items
}

// list returns the objects under a key, which holds one, or lists of them.
func (n node) list(key string) []node { return nodesIn(n[key]) }

func nodesIn(value any) (nodes []node) {
	switch value := value.(type) {
	case map[string]any:
		return []node{value}
	case []any:
		for _, item := range value {
			nodes = append(nodes, nodesIn(item)...)
		}
	}
	return nodes
}

func (n node) keys() []string { return slices.Sorted(maps.Keys(n)) }

// walk visits a node, and then all below it.
func (n node) walk(visit func(node)) {
	visit(n)
	for _, key := range n.keys() {
		for _, child := range n.list(key) {
			child.walk(visit)
		}
	}
}

// tree returns what one of DuckDB's json_serialize functions makes of a text.
func (s *sandbox) tree(ctx context.Context, call, text string) (tree node, err error) {
	var encoded []byte
	if err := s.Query(ctx, "SELECT "+call+"::VARCHAR", []any{text}, []any{&encoded}, nil); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(encoded, &tree); err != nil {
		return nil, refuse("its structure cannot be checked (%v): simplify it", err)
	}
	return tree, nil
}

// statement is one SELECT that reads only its tables.
type statement struct {
	// text has no semicolon around it. It may end in a comment.
	text string
	// ordered says that its outermost level has ORDER BY.
	ordered bool
	// ordersAll says that this is ORDER BY ALL with no LIMIT, which gives the order of a query that has none.
	ordersAll bool
	// uses are its parameters, in the order in which they stand in the query as written.
	uses []parameterUse
}

func (s *sandbox) parse(ctx context.Context, q Query) (statement, error) {
	text, err := s.withoutSemicolons(ctx, q.SQL)
	if err != nil {
		return statement{}, err
	}
	root, err := s.oneSelect(ctx, q.SQL)
	if err != nil {
		return statement{}, err
	}
	guard := newGuard(q.Tables)
	if err := guard.visit(root, nil); err != nil {
		return statement{}, err
	}
	slices.SortFunc(guard.uses, func(a, b parameterUse) int { return a.start - b.start })
	ordered := slices.ContainsFunc(root.list("modifiers"), func(m node) bool { return m.text("type") == "ORDER_MODIFIER" })
	ordersAll := ordered && len(root.list("modifiers")) == 1 && root.list("modifiers")[0].list("orders")[0].child("expression").text("type") == "STAR"
	return statement{text: text, ordered: ordered, ordersAll: ordersAll, uses: slices.Compact(guard.uses)}, nil
}

func (s *sandbox) oneSelect(ctx context.Context, text string) (node, error) {
	tree, err := s.tree(ctx, "json_serialize_sql($1::VARCHAR)", text)
	if err != nil {
		return nil, err
	}
	message, statements := tree.text("error_message"), tree.list("statements")
	switch {
	case strings.HasPrefix(message, "Only SELECT"):
		return nil, refuse("it must be one read-only SELECT: remove any other statement, and give a PIVOT its values with IN (…)")
	case message != "":
		return nil, refuse("%s%s%s", lineOf(text, tree.text("position")), message, quotingHint(text))
	case len(statements) != 1:
		return nil, refuse("it must be one read-only SELECT, and has %d statements", len(statements))
	}
	return statements[0].child("node"), nil
}

func lineOf(text, position string) string {
	offset, err := strconv.Atoi(position)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("line %d: ", 1+strings.Count(text[:min(offset, len(text))], "\n"))
}

const templateHint = " (a query is not a template: it takes parameters as $name)"

func quotingHint(text string) string {
	if strings.Contains(text, "{") {
		return templateHint
	}
	return ` (a name with a dash, or one that is a keyword, needs double quotes: "daily-sales")`
}

// withoutSemicolons blanks those that end statements, so that every other byte keeps its place.
func (s *sandbox) withoutSemicolons(ctx context.Context, text string) (string, error) {
	blanked := []byte(text)
	var start int
	err := s.Query(ctx, "SELECT #1 FROM sql_tokenize($1::VARCHAR) WHERE #2 = 'TERMINATOR'", []any{text}, []any{&start}, func() error {
		if start < len(blanked) && blanked[start] == ';' {
			blanked[start] = ' '
		}
		return nil
	})
	return string(blanked), err
}
