package main

import (
	"context"
	"fmt"
	"path/filepath"

	"daybook.dev/daybook/api/v1alpha1"
)

var keepsAll = []v1alpha1.Filter{{Column: "store", Operator: v1alpha1.AtMost, Value: new("T")}}

// atTheLimits loads and sends the most columns and the longest rows that a source may have, in each way. They have no rival.
func (b *bench) atTheLimits() (contests []contest) {
	longest := longRows(8000)
	longest.rows, longest.csvOptions = 16, ", max_line_size = 9000000"
	filtered := v1alpha1.OutputSpec{File: fileNamed("out.csv")}
	filtered.Where = keepsAll
	for _, of := range []struct {
		name string
		data dataset
	}{{"4,096 columns", dataset{shape{name: "most", rows: 1000, columns: wideColumns(4096)}, 5}}, {"rows of 8 MB", dataset{longest, 4}}} {
		contests = append(contests, b.checkedAppend(of.name, of.data))
		toDataset := &v1alpha1.DatasetDestination{ConnectionRef: v1alpha1.Reference{Name: outbox}, Prefix: "{today}", PartitionBy: []string{"quantity"}}
		for _, way := range []struct {
			name, result string
			spec         v1alpha1.OutputSpec
		}{
			{"CSV", "out.csv", v1alpha1.OutputSpec{File: fileNamed("out.csv")}},
			{"JSON lines", "", v1alpha1.OutputSpec{File: fileNamed("out.jsonl")}},
			{"Parquet", "out.parquet", v1alpha1.OutputSpec{File: fileNamed("out.parquet")}},
			{"`where`", "out.csv", filtered},
			{"`select *`", "out.csv", v1alpha1.OutputSpec{File: fileNamed("out.csv"), Query: "SELECT * FROM sales"}},
			{"`forEach`", "*.csv", v1alpha1.OutputSpec{File: fileNamed("{quantity}.csv"), ForEach: "quantity"}},
			{"a dataset", filepath.Join("*", "*", "*.parquet"), v1alpha1.OutputSpec{Dataset: toDataset}},
		} {
			e := b.delivering("Daybook", export{data: of.data, spec: way.spec, wantRows: of.data.totalRows()}, "")
			if way.result != "" {
				e.result = filepath.Join(outbox, way.result)
			}
			contests = append(contests, contest{name: fmt.Sprintf("At the limit: %s, %s", of.name, way.name), daybook: e})
		}
	}
	for _, query := range []struct{ name, sql string }{
		{"a join with itself", "SELECT a.* FROM sales a JOIN sales b USING (note)"}, {"a sort by an expression", "SELECT * FROM sales ORDER BY -id"},
	} {
		c := b.toFile("At the limit: rows of 3 KB, "+query.name, dataset{longRows(3), 13}, query.sql, ".csv", 0)
		contests = append(contests, contest{name: c.name, daybook: c.daybook})
	}
	return append(contests, b.longestIntoPostgres(dataset{longest, 4}))
}

// checkedAppend replaces every row of a table by its longest text, through a filter and both kinds of check.
func (b *bench) checkedAppend(name string, d dataset) contest {
	j := job{spec: wholeFolder(d, onVolume), force: true, tables: b.path(b.tables, "checked"), wantRows: d.totalRows()}
	j.spec.Mode, j.spec.Keys, j.spec.Where = v1alpha1.ModeAppend, []string{"note"}, keepsAll
	j.spec.Expect.Unique, j.spec.Expect.Rules = []string{"note"}, []v1alpha1.Rule{{Name: "noted", SQL: "length(note) > 1"}}
	return contest{name: "At the limit: " + name + ", an Append with checks", daybook: entrant{
		name: "Daybook", data: d,
		prepare: func(ctx context.Context) error { return b.startTable(ctx, j) },
		run:     func(ctx context.Context, work string) (cost, error) { return b.refresh(ctx, j, work) },
	}}
}

// longestIntoPostgres has no wide twin, since a table there has at most 1,600 columns.
func (b *bench) longestIntoPostgres(d dataset) contest {
	to := &v1alpha1.DatabaseDestination{ConnectionRef: v1alpha1.Reference{Name: inPostgres}, Table: d.folder(), Mode: v1alpha1.LoadMerge, Keys: []string{"id"}}
	e := export{data: d, spec: v1alpha1.OutputSpec{Database: to}, wantRows: d.totalRows()}
	merge := b.delivering("Daybook", e, "")
	merge.run = func(ctx context.Context, work string) (cost, error) {
		if err := b.fillPostgres(to.Table, d, ", PRIMARY KEY (id)"); err != nil {
			return cost{}, err
		}
		return b.deliver(ctx, e, work)
	}
	return contest{name: "At the limit: rows of 8 MB, PostgreSQL", daybook: merge}
}
