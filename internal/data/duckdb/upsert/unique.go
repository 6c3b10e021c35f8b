package upsert

import (
	"context"
	"fmt"
	"slices"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
)

// NumberedKeys holds the key of each new row, with the row's number. It outlives their files, which a merge may rewrite.
type NumberedKeys struct{ Keys }

// NumberKeys reads the keys of data files. With lastOf, of the rows that share those columns it takes only the last.
func NumberKeys(ctx context.Context, db *duckdb.Engine, files []parquetfile.File, columns, lastOf schema.Columns) (NumberedKeys, error) {
	k := Keys{db, db.NewName("numbered"), columns}
	table, number := duckdb.Numbered(files, columns)
	query := fmt.Sprintf("SELECT %s, %s AS number FROM %s", sqltext.Fields(columns), number, table)
	if len(lastOf) > 0 {
		keyed, _ := duckdb.Numbered(files, lastOf)
		query = fmt.Sprintf("SELECT * FROM (%s) WHERE number IN (SELECT max(%s) FROM %s GROUP BY %s)", query, number, keyed, sqltext.Fields(lastOf))
	}
	_, err := db.Exec(ctx, "CREATE TEMP TABLE "+k.table+" AS "+query)
	return NumberedKeys{k}, err
}

// Repeats returns, in order, the rows whose key an earlier one has, or a row of the stored files. Each has its number, that of
// the first row with its key or else -1, the stored row's value of origin if that column is given, and then the key.
func (k NumberedKeys) Repeats(stored []string, origin *schema.Column) duckdb.Relation {
	fields, read, from := sqltext.Fields(k.columns), k.columns, "NULL::VARCHAR"
	if origin != nil {
		if from = "stored." + sqltext.Field(*origin); read.Index(origin.Name) < 0 {
			read = append(slices.Clone(read), *origin)
		}
	}
	old := fmt.Sprintf("SELECT %s, -1, %s FROM %s AS stored SEMI JOIN %s AS other ON %s", fields, from, sqltext.ReadFields(stored, read), k.table, k.sameKey("other"))
	firsts := fmt.Sprintf(`SELECT %[1]s, min(number) AS earliest, min(origin) AS origin
		FROM (SELECT %[1]s, number, NULL::VARCHAR AS origin FROM %[2]s UNION ALL %[3]s) GROUP BY %[1]s HAVING count(*) > 1`, fields, k.table, old)
	columns := schema.Columns{{Name: "number", Type: schema.Integer}, {Name: "earliest", Type: schema.Integer}, {Name: "origin", Type: schema.Text}}
	list := sqltext.Join(k.columns, func(_ int, c schema.Column) string {
		c.Name = sqltext.Field(c)
		columns = append(columns, c)
		return "stored." + c.Name
	})
	query := fmt.Sprintf(`SELECT stored.number, other.earliest, other.origin, %s FROM %s AS stored JOIN (%s) AS other ON %s
		WHERE stored.number > other.earliest ORDER BY stored.number`, list, k.table, firsts, k.sameKey("other"))
	return duckdb.Relation{SQL: query, Columns: columns}
}
