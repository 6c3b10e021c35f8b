package database

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
)

func (p *postgres) locate(ctx context.Context, t Table) (Table, error) {
	if t.Schema != "" {
		return t, nil
	}
	rows, err := p.query(ctx, `SELECT coalesce((SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE c.oid = to_regclass($1)), current_schema(), 'public')`, postgresDialect.quote(t.Name))
	if err != nil {
		return t, err
	}
	return Table{rows[0][0], t.Name}, nil
}

func (p *postgres) missingSchema(ctx context.Context, name string) (bool, error) {
	rows, err := p.query(ctx, "SELECT 1 FROM pg_namespace WHERE nspname = $1", name)
	return len(rows) == 0, err
}

// describe reports a domain as its base type.
func (p *postgres) describe(ctx context.Context, t Table) (columns []column, err error) {
	rows, err := p.query(ctx, `SELECT relkind, attname,
			CASE typtype WHEN 'd' THEN format_type(typbasetype, typtypmod) ELSE format_type(atttypid, atttypmod) END,
			typtype, attnotnull, attgenerated
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid
		WHERE nspname = $1 AND relname = $2 AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, t.Schema, t.Name)
	for _, row := range rows {
		if kind := row[0]; kind != "r" && kind != "p" {
			return nil, fault.Permanentf("%s is not an ordinary or a partitioned table: name one that is", t)
		}
		c := postgresColumn(row[1], row[2])
		if row[3] == "e" {
			c.holds.As.Type, c.parsed = schema.Text, true
		}
		c.holds.NoNull, c.generated = row[4] == "t", row[5] != ""
		columns = append(columns, c)
	}
	return columns, err
}

var createdInPostgres = map[schema.Type]string{
	schema.Text: "text", schema.Integer: "bigint", schema.Float: "double precision", schema.Boolean: "boolean", schema.Date: "date",
	schema.Timestamp: "timestamp without time zone", schema.TimestampTZ: "timestamp with time zone",
}

func (p *postgres) newColumn(c schema.Column) column {
	return postgresColumn(c.Name, cmp.Or(createdInPostgres[c.Type], fmt.Sprintf("numeric(%d,%d)", c.Precision, c.Scale)))
}

func postgresColumn(name, declared string) column {
	c := column{name: name, definition: declared, holds: schema.Capacity{Declared: declared, NoNUL: true, Fraction: 6}}
	switch kind, size, scale := splitType(declared); kind {
	case "text", "citext", "character varying", "character":
		c.holds.As.Type, c.holds.Characters, c.holds.Padded = schema.Text, max(size, 0), kind == "character"
	case "uuid", "json", "jsonb":
		c.holds.As.Type, c.parsed = schema.Text, true
	case "smallint", "integer", "bigint":
		c.holds.As.Type = schema.Integer
	case "numeric":
		c.holds.As = schema.Column{Type: schema.Decimal, Precision: max(size, 0), Scale: max(scale, 0)}
	case "real", "double precision":
		c.holds.As.Type, c.holds.Single = schema.Float, kind == "real"
	case "boolean", "date":
		c.holds.As.Type = schema.Type(kind)
	case "timestamp without time zone", "timestamp with time zone":
		c.holds.As.Type = schema.Timestamp
		if kind == "timestamp with time zone" {
			c.holds.As.Type = schema.TimestampTZ
		}
		if size >= 0 {
			c.holds.Fraction = size
		}
	}
	return c
}

func (p *postgres) createTable(ctx context.Context, table string, columns []column) error {
	_, err := p.exec(ctx, fmt.Sprintf("CREATE TABLE %s (%s)", table, postgresDialect.definitions(columns)))
	return err
}

func (p *postgres) createStage(ctx context.Context, columns, _ []column) error {
	definitions := each(columns, func(_ int, c column) string { return c.staged() + " " + c.definition })
	_, err := p.exec(ctx, fmt.Sprintf("CREATE TEMPORARY TABLE %s (%s) ON COMMIT DROP", stageTable, list(definitions)))
	return err
}

// sameKeys returns the keyCondition that suits the rows in the stage.
func (p *postgres) sameKeys(ctx context.Context, keys []column) (string, error) {
	if _, err := p.exec(ctx, "ANALYZE "+stageTable); err != nil {
		return "", err
	}
	hasNull, err := p.query(ctx, fmt.Sprintf("SELECT %s FROM %s",
		list(each(keys, func(_ int, c column) string { return "bool_or(" + c.staged() + " IS NULL)" })), stageTable))
	if err != nil {
		return "", err
	}
	return keyCondition(keys, hasNull[0]), nil
}

// keyCondition compares the table t with the stage s in ways that allow a hash join, which IS NOT DISTINCT FROM does
// not. hasNull is "t" for each key with a null in the stage. Those are compared as arrays, in which null equals null.
// The others use plain =, so that an index can serve.
func keyCondition(keys []column, hasNull []string) string {
	return strings.Join(each(keys, func(i int, c column) string {
		old, fresh := "t."+postgresDialect.quote(c.name), "s."+c.staged()
		plain, exact := old+" = "+fresh, "::"+c.definition
		// A collation, or citext, may ignore letter case.
		isText := strings.Contains(c.definition, "text") || strings.HasPrefix(c.definition, "character")
		if isText {
			exact = `::text COLLATE "C"`
		}
		switch {
		case hasNull[i] == "t":
			return fmt.Sprintf("ARRAY[%s%s] = ARRAY[%s%[2]s]", old, exact, fresh)
		case isText:
			return fmt.Sprintf("%s AND %s%s = %s%[3]s", plain, old, exact, fresh)
		default:
			return plain
		}
	}), " AND ")
}

func (p *postgres) merge(ctx context.Context, table string, columns, keys []column) error {
	same, err := p.sameKeys(ctx, keys)
	if err != nil {
		return err
	}
	// The keys are equal already, and one that is GENERATED ALWAYS may not be set.
	others := slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return slices.Contains(keys, c) })
	if len(others) > 0 {
		changes := each(others, func(_ int, c column) string { return postgresDialect.quote(c.name) + " = s." + c.staged() })
		if err = p.updateInOrder(ctx, fmt.Sprintf("UPDATE %s t SET %s FROM %s s WHERE %s", table, list(changes), stageTable, same)); err != nil {
			return err
		}
	}
	// The sort keeps the rows' order, and ends the search before the first insert, whose rows it could otherwise rescan.
	// An identity column takes the rows' values, as it does from COPY in the other modes.
	_, err = p.exec(ctx, fmt.Sprintf(`INSERT INTO %[1]s (%[2]s) OVERRIDING SYSTEM VALUE
		SELECT * FROM %[3]s s WHERE NOT EXISTS (SELECT FROM %[1]s t WHERE %[4]s) ORDER BY s.ctid`,
		table, list(postgresDialect.names(columns)), stageTable, same))
	return err
}

func (p *postgres) clear(ctx context.Context, table string, keys []column) (int64, error) {
	same, err := p.sameKeys(ctx, keys)
	if err != nil {
		return 0, err
	}
	return p.exec(ctx, fmt.Sprintf("DELETE FROM %s t USING %s s WHERE %s", table, stageTable, same))
}
