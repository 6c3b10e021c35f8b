package sandbox

import (
	"cmp"
	"slices"
	"strings"

	"daybook.dev/daybook/internal/data/duckdb/sqltext"
)

var (
	// rowGenerators are the table functions whose rows come from their arguments alone.
	rowGenerators = []string{"generate_series", "json_each", "json_tree", "range", "unnest"}
	readNodes     = []string{"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}

	clockKeywords = []string{"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
	clockReaders  = slices.Concat(clockKeywords, []string{
		"ago", "current_localtime", "current_localtimestamp", "get_current_time", "get_current_timestamp", "now",
		"pg_conf_load_time", "pg_postmaster_start_time", "today", "transaction_timestamp",
	})
	// introspectors look into the database or plan other SQL, though DuckDB does not mark them as volatile.
	introspectors = []string{"format_type", "get_block_size", "json_serialize_plan", "pg_get_constraintdef", "pg_get_viewdef"}
	// volatile are the functions whose value does not follow from their arguments. DuckDB takes longer to list them than
	// to run a small query, so a spec compares them with its list.
	volatile = strings.Fields(`current_connection_id current_database current_date current_query current_query_id current_schema
		current_schemas current_setting current_transaction_id currval gen_random_uuid get_current_time get_current_timestamp getvariable
		in_search_path nextval now random setseed setval sleep_ms stats today transaction_timestamp txid_current uuid uuidv4 uuidv7
		vector_type write_log`)
)

// guard refuses what the lock would let through: the tables' own files, DuckDB's catalogue and settings, and
// whatever would give a retry other rows.
type guard struct {
	tables []string
	uses   []parameterUse
}

func newGuard(tables []Table) *guard {
	g := &guard{}
	for _, t := range tables {
		g.tables = append(g.tables, t.Name)
	}
	return g
}

// visit checks a node and all below it. with holds the names that WITH has given there.
func (g *guard) visit(n node, with []string) error {
	for _, entry := range n.child("cte_map").list("map") {
		if err := g.visit(entry, with); err != nil {
			return err
		}
		with = append(slices.Clip(with), entry.text("key"))
	}
	if err := g.check(n, with); err != nil {
		return err
	}
	for _, key := range n.keys() {
		visible := with
		if key == "cte_map" {
			continue
		} else if key == "right" && n.text("type") == "RECURSIVE_CTE_NODE" {
			visible = append(slices.Clip(with), n.text("cte_name"))
		}
		for _, child := range n.list(key) {
			if err := g.visit(child, visible); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *guard) check(n node, with []string) error {
	if sample := n.child("sample"); sample != nil && sample.number("seed") < 0 {
		return refuse("a sample would differ on a retry: give it a seed, as in USING SAMPLE 10%% (bernoulli, 1)")
	}
	switch kind := n.text("type"); {
	case kind == "BASE_TABLE":
		return g.checkTable(n, with)
	case kind == "TABLE_FUNCTION":
		if name := n.child("function").text("function_name"); !hasName(rowGenerators, name) {
			return refuse("%s() is not allowed, since a query reaches no file, network or setting: read %s, or make rows with %s",
				name, g.named(), strings.Join(rowGenerators, ", "))
		}
	case kind == "SHOW_REF", strings.HasSuffix(kind, "_NODE") && !slices.Contains(readNodes, kind):
		return refuse("it must be one read-only SELECT, with no other statement inside it")
	case kind == "FUNCTION":
		return g.checkFunction(n)
	case kind == "COLUMN_REF":
		if names := n.items("column_names"); len(names) == 1 {
			if name, _ := names[0].(string); hasName(clockKeywords, name) {
				return refuseClock(name)
			}
		}
	case kind == "VALUE_PARAMETER":
		g.uses = append(g.uses, parameterUse{n.text("identifier"), n.number("query_location"), n.number("query_location_length")})
	}
	return nil
}

func (g *guard) checkTable(n node, with []string) error {
	name := n.text("table_name")
	if qualifier := strings.Trim(n.text("catalog_name")+"."+n.text("schema_name"), "."); strings.EqualFold(qualifier, "recurring") && hasName(with, name) {
		return nil // All the rows so far of WITH RECURSIVE … USING KEY.
	} else if qualifier != "" {
		name = qualifier + "." + name
	} else if hasName(g.tables, name) || hasName(with, name) {
		return nil
	}
	return refuse("there is no table %s: a query reads only the tables of spec.from, which are %s", name, g.named())
}

func (g *guard) checkFunction(n node) error {
	name := n.text("function_name")
	switch {
	// In x.age(), the x before the dot is one more argument, but it might also be a schema.
	case hasName(clockReaders, name), hasName([]string{"age"}, name) && len(n.items("arguments")) < 2:
		return refuseClock(name + "()")
	case hasName(volatile, name), hasName(introspectors, name):
		return refuse("%s() is not allowed: the rows must follow from the tables and the parameters alone, so that a retry gives the same", name)
	}
	return nil
}

const (
	clockHarm       = "so a retry or a backfill would get other rows: "
	parameterAdvice = `declare a parameter such as "day = {today}" in spec.parameters, and write $day::DATE`
)

func refuseClock(what string) error {
	return refuse("%s reads the clock, %s", what, clockHarm+parameterAdvice)
}

func (g *guard) named() string {
	return cmp.Or(sqltext.Join(g.tables, func(_ int, name string) string { return sqltext.Identifier(name) }), "a Datasource by its name")
}

// hasName compares names as DuckDB does, which ignores the case of ASCII letters only.
func hasName(names []string, name string) bool {
	lower := func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}
	name = strings.Map(lower, name)
	return slices.ContainsFunc(names, func(other string) bool { return strings.Map(lower, other) == name })
}
