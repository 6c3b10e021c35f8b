package duckdb

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
)

// maxPartitions is how many partitions one Run may write.
const maxPartitions = 10_000

// Partitioning is a relation's rows in groups, by the values of some columns.
type Partitioning struct {
	// By are those columns, and Rest the others.
	By, Rest schema.Columns
	// Values holds each group's values of By, as a CSV file would spell them and nil for null.
	Values [][]*string

	rows Relation
	// groups is a table of the values, as k0, k1 and so on, in the order of Values.
	groups string
}

// Partition finds the groups of a relation's rows. field is where the names stand in the spec, for messages.
func (e *Engine) Partition(ctx context.Context, r Relation, field string, names []string) (*Partitioning, error) {
	p := &Partitioning{rows: r, groups: e.NewName("groups")}
	for i, name := range names {
		position := r.Columns.Index(name)
		if position < 0 {
			return nil, noSuchColumn(field, i, name, r.Columns)
		}
		p.By = append(p.By, r.Columns[position])
	}
	p.Rest = slices.DeleteFunc(slices.Clone(r.Columns), func(c schema.Column) bool { return p.By.Index(c.Name) >= 0 })
	if len(p.Rest) == 0 {
		return nil, fault.Permanentf("%s: it names every column, which leaves none for the files", field)
	}

	keys := sqltext.Join(p.By, func(i int, c schema.Column) string { return fmt.Sprintf("%s AS k%d", sqltext.Identifier(c.Name), i) })
	order := sqltext.Join(p.By, func(i int, _ schema.Column) string { return fmt.Sprintf("k%d", i) })
	if _, err := e.Exec(ctx, fmt.Sprintf(
		"CREATE TEMP TABLE %s AS FROM (SELECT DISTINCT %s FROM (%s) LIMIT %d) ORDER BY %s",
		p.groups, keys, r.SQL, maxPartitions+1, order), r.Args...); err != nil {
		return nil, err
	}
	err := e.EachRow(ctx, p.keys(), maxPartitions+1, func(values []*string) error {
		p.Values = append(p.Values, values)
		return nil
	})
	if len(p.Values) > maxPartitions {
		return nil, fault.Permanentf("%s: the rows have more than the limit of %d partitions: choose coarser columns, or fewer rows with spec.where", field, maxPartitions)
	}
	return p, err
}

// keys returns each group's values of By, in the order of Values.
func (p *Partitioning) keys() Relation {
	named := sqltext.Join(p.By, func(i int, c schema.Column) string { return fmt.Sprintf("k%d AS %s", i, sqltext.Identifier(c.Name)) })
	return Relation{SQL: "SELECT " + named + " FROM " + p.groups, Columns: p.By}
}

// Rows returns the rows of all groups, with only the columns of Rest.
func (p *Partitioning) Rows() Relation {
	return Relation{SQL: "SELECT " + sqltext.Identifiers(p.Rest) + " FROM (" + p.rows.SQL + ")", Args: p.rows.Args, Columns: p.Rest}
}

// Part is one group's rows.
type Part struct {
	Relation
	Count int64
}

// Split returns each group's rows, in their order and with only the columns of Rest. They stay in scratch, in a file
// for each group, so that reading every group costs one pass in all.
func (e *Engine) Split(ctx context.Context, p *Partitioning) ([]Part, error) {
	if len(p.Values) == 1 {
		count, err := e.CountRows(ctx, p.Rows())
		return []Part{{p.Rows(), count}}, err
	}
	// In the engine's own folder they would all be measured again at each statement.
	dir, err := os.MkdirTemp(filepath.Dir(e.dir), "split-")
	if err != nil {
		return nil, err
	}
	numbered, stored := slices.Clone(p.Rest), slices.Clone(p.Rest)
	for i := range numbered {
		numbered[i].ID = i + 1
		stored[i].ID, stored[i].Name = i+1, sqltext.Field(numbered[i])
	}
	parts := make([]Part, len(p.Values))
	return parts, e.EachParquet(ctx, p, stored, func(i int, file parquetfile.File) error {
		kept := filepath.Join(dir, strconv.Itoa(i))
		parts[i] = Part{Scan([]string{kept}, numbered), file.Rows}
		info, err := os.Stat(file.Path)
		if err != nil {
			return err
		}
		return cmp.Or(os.Rename(file.Path, kept), e.options.Scratch.Reserve(info.Size()))
	})
}
