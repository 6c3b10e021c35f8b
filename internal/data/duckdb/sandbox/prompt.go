package sandbox

import (
	"context"
	"errors"
	"slices"
	"strings"

	"daybook.dev/daybook/internal/fault"
)

// TablesOf returns the names of the tables that a query reads, each once and in the order in which it first has them.
// It refuses what Refusal would, and any parameter.
func (p *Parser) TablesOf(ctx context.Context, sql string) ([]string, error) {
	root, err := p.oneSelect(ctx, sql)
	if err != nil {
		return nil, asQueryError(err)
	}
	var references []node
	root.walk(func(n node) {
		if n.text("type") == "BASE_TABLE" {
			references = append(references, n)
		}
	})
	slices.SortStableFunc(references, func(a, b node) int { return a.number("query_location") - b.number("query_location") })
	var names []string
	for _, n := range references {
		name := n.text("table_name")
		if qualifier := strings.Trim(n.text("catalog_name")+"."+n.text("schema_name"), "."); strings.EqualFold(qualifier, "recurring") {
			continue // The guard knows whether WITH has given this name.
		} else if qualifier != "" {
			return nil, refuse(`there is no table %s.%s: a Datasource's name with a dot needs double quotes, as in "%[1]s.%[2]s"`, qualifier, name)
		}
		if !hasName(names, name) {
			names = append(names, name)
		}
	}
	g := &guard{tables: names}
	if err := g.visit(root, nil); err != nil {
		return nil, err
	}
	if len(g.uses) > 0 {
		return nil, refuse("it takes no parameters: write the value of $%s in its place", g.uses[0].name)
	}
	// The guard knows where a name is one that WITH has given: it then does without a table of that name.
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		others := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
		return (&guard{tables: others}).visit(root, nil) == nil
	}), nil
}

// ForPrompt words a refusal for someone who has typed the query, and has no Output's spec. Other errors stay as they are.
func ForPrompt(err error, tables []Table) error {
	why, ok := errors.AsType[refusal](err)
	if !ok {
		return err
	}
	reason := strings.NewReplacer(
		clockHarm+parameterAdvice, "which a query may not: write the date itself, as in DATE '2026-10-17'",
		templateHint, "",
	).Replace(string(why))
	if name, isUnknown := unknownColumn(reason); isUnknown {
		reason = "there is no column " + name + " (a text needs single quotes, and a name with a dot or a space double ones)"
		for _, t := range tables {
			reason += "\n" + t.Name + " has " + strings.Join(t.Columns.Names(), ", ")
		}
	}
	return fault.Permanentf("the query: %s", reason)
}

// unknownColumn returns the name, in quotes, from either of DuckDB's complaints about one.
func unknownColumn(reason string) (name string, _ bool) {
	if rest, ok := strings.CutPrefix(reason, "Binder Error: Referenced column "); ok {
		name, _, ok = strings.Cut(rest, " not found in FROM clause")
		return name, ok
	}
	_, name, ok := strings.Cut(reason, " does not have a column named ")
	name, _, _ = strings.Cut(name, " Candidate bindings")
	return name, ok && strings.HasPrefix(reason, "Binder Error: ")
}
