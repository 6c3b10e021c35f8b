package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/lazy"
)

// ConditionError says why a condition cannot be evaluated.
type ConditionError struct {
	// Index is its position among the conditions.
	Index  int
	Reason string
	// OfTypes says that it may be sound, and a column is text that should not be.
	OfTypes bool
}

func (e ConditionError) Error() string { return e.Reason }

// aboutText finds the complaints that one stray word in a column can cause.
var aboutText = lazy.Regexp(`(is|gives) text|VARCHAR`)

// rowNumber cannot clash with a column: no variable has an empty name, and no source column may begin with the prefix.
const rowNumber = schema.ParamPrefix

// Offenders gives visit, for each condition in turn, the rows for which it is not true: it is false or null, or cannot be
// worked out. Each has its number, from 0, and then the columns that the condition names. They are in order, and valid
// until visit returns. Without columns the conditions are only parsed.
func Offenders(ctx context.Context, db *duckdb.Engine, files []parquetfile.File, columns schema.Columns, conditions []string,
	visit func(condition int, rows duckdb.Relation) error,
) (err error) {
	second, err := duckdb.Open(ctx, db.Options())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, second.Close()) }()
	s, table := &sandbox{Engine: second}, Table{Name: "new rows", Columns: columns, numbered: true, files: files}
	for _, file := range files {
		table.Paths = append(table.Paths, file.Path)
	}
	if err := s.lock(ctx, []Table{table}); err != nil {
		return err
	}
	for i, condition := range conditions {
		path, err := s.offenders(ctx, table, condition)
		if why, ok := errors.AsType[refusal](asQueryError(err)); ok {
			reason := strings.Replace(string(why), parameterAdvice, "compare with a _param_ column, or with _file_modified_at", 1)
			return fault.Permanentf("%w", ConditionError{i, reason, aboutText().MatchString(reason)})
		}
		if err != nil {
			return err
		}
		if path == "" {
			continue
		}
		if err := errors.Join(visit(i, duckdb.Scan([]string{path}, s.result.columns)), os.Remove(path)); err != nil {
			return err
		}
	}
	return nil
}

// offenders returns the file of the rows, or none for a table without files.
func (s *sandbox) offenders(ctx context.Context, t Table, condition string) (path string, _ error) {
	names, err := s.namesIn(ctx, condition)
	if err != nil || len(t.Columns) == 0 {
		return "", err
	}
	list := sqltext.Identifier(rowNumber)
	var named schema.Columns
	for _, name := range names {
		if i := t.Columns.Index(name); i >= 0 && named.Index(name) < 0 {
			value := sqltext.Identifier(t.Columns[i].Name)
			if t.Columns[i].Type == schema.Text { // A message shows only its beginning.
				value = fmt.Sprintf("left(%[1]s, 320) AS %[1]s", value)
			}
			named, list = append(named, t.Columns[i]), list+", "+value
		}
	}
	from := " FROM " + sqltext.Identifier(t.Name)
	// WHERE would take any number for true, and under TRY the review would not say what is wrong.
	q := Query{SQL: "SELECT (" + condition + "\n) AS holds" + from + " WHERE (" + condition + "\n) IS NULL", Tables: []Table{t}}
	if err := s.prepare(ctx, q); err != nil {
		return "", explainName(err, names, t.Columns)
	}
	if found := s.result.columns[0].Type; found != schema.Boolean {
		return "", refuse("it is no condition, since it gives %s: write one such as amount >= 0", found)
	}
	// OFFSET keeps the filter from moving down to the whole texts, of which it would collect 2,048 however long they are.
	q.SQL = fmt.Sprintf("SELECT * EXCLUDE (%[1]s) FROM (SELECT %[2]s, TRY((%[3]s\n)) AS %[1]s%[4]s OFFSET 0) WHERE %[1]s IS NOT TRUE",
		sqltext.Identifier(rowNumber+" holds"), list, condition, from)
	if err := s.prepare(ctx, q); err != nil || len(t.Paths) == 0 {
		return "", err
	}
	// One thread keeps the rows' order.
	return s.store(ctx, q.Tables, order{})
}

// namesIn returns the names that a condition uses. It refuses one that looks beyond its own row, since which rows are
// read together is a matter of chance.
func (s *sandbox) namesIn(ctx context.Context, condition string) (names []string, err error) {
	const ofOneRow = "it must be one condition on one row, such as amount >= 0"
	tree, err := s.tree(ctx, "json_serialize_sql($1::VARCHAR)", "SELECT "+condition)
	if err != nil {
		return nil, err
	}
	statements := tree.list("statements")
	if len(statements) != 1 {
		return nil, refuse("%s", strings.TrimSuffix(ofOneRow+": "+tree.text("error_message"), ": "))
	}
	root := statements[0].child("node")
	if len(root.list("select_list")) != 1 || root.child("from_table").text("type") != "EMPTY" {
		return nil, refuse(ofOneRow)
	}
	var columns []node
	root.walk(func(n node) {
		switch n.text("class") {
		case "SUBQUERY", "WINDOW", "STAR", "POSITIONAL_REFERENCE":
			err = refuse(ofOneRow + ", with no subquery, window, * or #")
		case "PARAMETER":
			err = refuse("it takes no parameters: a variable's value is in its _param_ column")
		case "COLUMN_REF":
			columns = append(columns, n)
		}
	})
	slices.SortStableFunc(columns, func(a, b node) int { return a.number("query_location") - b.number("query_location") })
	for _, column := range columns {
		names = append(names, fmt.Sprint(column.items("column_names")[0]))
	}
	return names, err
}

// explainName replaces DuckDB's complaint about a name, which may suggest one of the view's own.
func explainName(err error, names []string, columns schema.Columns) error {
	for _, name := range names {
		if columns.Index(name) < 0 && strings.Contains(err.Error(), `"`+name+`" not found`) {
			return refuse("there is no column %q (a text needs single quotes, and a name with a dot or a space double ones): the columns are %s",
				name, strings.Join(columns.Names(), ", "))
		}
	}
	return err
}

// source returns what a Table's view reads, the rest of its select list, and its names.
func (t Table) source() (table, more, names string) {
	if !t.numbered {
		return sqltext.ReadFields(t.Paths, t.Columns), "", sqltext.Identifiers(t.Columns)
	}
	table, number := duckdb.Numbered(t.files[:len(t.Paths)], t.Columns) // A view without rows has no paths.
	return table, ", " + number, sqltext.Identifiers(t.Columns) + ", " + sqltext.Identifier(rowNumber)
}
