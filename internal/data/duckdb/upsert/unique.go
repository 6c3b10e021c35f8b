package upsert

import (
	"context"
	"fmt"
	"path/filepath"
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
	// A table would hold on to memory that the merge needs, and DuckDB writes long keys in huge row groups.
	copies, dir := make([]parquetfile.File, len(files)), filepath.Dir(db.NewPath("keys"))
	for i, file := range files {
		var err error
		if copies[i], err = parquetfile.Copy(ctx, dir, columns, parquetfile.Original{Path: file.Path}); err != nil {
			return NumberedKeys{}, err
		}
	}
	table, number := duckdb.Numbered(copies, columns)
	query := "FROM " + hashedKeys(table, columns, number+" AS number")
	if len(lastOf) > 0 {
		keyed, _ := duckdb.Numbered(files, lastOf)
		keyed = hashedKeys(keyed, lastOf, number+" AS number")
		superseded := db.NewName("superseded")
		statement := fmt.Sprintf(`CREATE TEMP TABLE %[1]s AS SELECT number FROM %[2]s
			WHERE number NOT IN (SELECT max(number) FROM %[2]s GROUP BY %[3]s)`, superseded, keyed, sqltext.Fields(lastOf))
		if _, err := db.Exec(ctx, statement); err != nil {
			return NumberedKeys{}, err
		}
		query += " WHERE number NOT IN (FROM " + superseded + ")"
	}
	k := Keys{db, db.NewName("numbered"), columns}
	_, err := db.Exec(ctx, "CREATE TEMP VIEW "+k.table+" AS "+query)
	return NumberedKeys{k}, err
}

// Repeats returns, in order, the rows whose key an earlier one has, or a row of the stored files. Each has its number, that of
// the first row with its key or else -1, the stored row's value of origin if that column is given, and then the key, shortened.
func (k NumberedKeys) Repeats(stored []string, origin *schema.Column) duckdb.Relation {
	fields, read, from := sqltext.Fields(k.columns), k.columns, "NULL::VARCHAR"
	if origin != nil {
		if from = sqltext.Field(*origin); read.Index(origin.Name) < 0 {
			read = append(slices.Clone(read), *origin)
		}
	}
	// Hashes are small, and rule out nearly every row. The keys themselves are compared only for the rest.
	table := hashedKeys(sqltext.ReadFields(stored, read), k.columns, from+" AS origin")
	suspects := fmt.Sprintf(`FROM %[1]s WHERE hashed IN (SELECT hashed FROM (SELECT hashed FROM %[1]s
		UNION ALL SELECT hashed FROM %[2]s WHERE hashed IN (SELECT hashed FROM %[1]s)) GROUP BY hashed HAVING count(*) > 1)`, k.table, table)
	old := fmt.Sprintf("SELECT %s, -1, origin FROM %s WHERE hashed IN (SELECT hashed FROM suspects)", fields, table)
	firsts := fmt.Sprintf(`SELECT %[1]s, min(number) AS earliest, min(origin) AS origin
		FROM (SELECT %[1]s, number, NULL::VARCHAR AS origin FROM suspects UNION ALL %[2]s) GROUP BY %[1]s HAVING count(*) > 1`, fields, old)
	columns := schema.Columns{{Name: "number", Type: schema.Integer}, {Name: "earliest", Type: schema.Integer}, {Name: "origin", Type: schema.Text}}
	list := sqltext.Join(k.columns, func(_ int, c schema.Column) string {
		c.Name = sqltext.Field(c)
		columns = append(columns, c)
		return "stored." + c.Name
	})
	query := fmt.Sprintf(`WITH suspects AS MATERIALIZED (%s)
		SELECT stored.number, other.earliest, other.origin, %s FROM suspects AS stored JOIN (%s) AS other ON %s
		WHERE stored.number > other.earliest ORDER BY stored.number`, suspects, list, firsts, k.sameKey("other"))
	return duckdb.Relation{SQL: query, Columns: columns}
}

// hashedKeys returns a table with the shortened keys of another, one more value, and the keys' hashes as hashed. It must come before
// any join or filter, where DuckDB collects up to 2,048 rows however long they are.
func hashedKeys(table string, columns schema.Columns, value string) string {
	return shortened(fmt.Sprintf("(SELECT %[1]s, %[2]s, hash(%[1]s) AS hashed FROM %[3]s)", sqltext.Fields(columns), value, table), columns)
}
