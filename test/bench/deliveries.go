package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/test/support/servers"
)

var stores = shape{name: "stores", rows: 400, columns: []column{
	{"store", "VARCHAR", func(out []byte, r *record) []byte { return appendPadded(append(out, 'S'), r.id-1, 3) }},
	{"region", "VARCHAR", func(out []byte, r *record) []byte { return appendPadded(append(out, 'R'), r.IntN(20), 2) }},
}}

func (b *bench) deliveries() []contest {
	const all, join = "SELECT * FROM sales", "SELECT sales.*, region FROM sales JOIN stores USING (store) ORDER BY region, id"
	usual, wide := dataset{sales, usualDays}, dataset{wideText, usualDays}
	return []contest{
		b.toFile("CSV Output", usual, "", ".csv", 1),
		b.toFile("Parquet Output", usual, "", ".parquet", 1),
		b.toFile("Parquet Output, 200 columns", wide, "", ".parquet", 1),
		b.toFile("Parquet Output, 130,000 rows of 3 KB", dataset{longRows(3), 13}, "", ".parquet", 1),
		b.toFile("Query: a join with a sort", usual, join, ".csv", 1),
		b.toFile("Query: a sort of 500,000 rows of 1 KB", dataset{longRows(1), 50}, all+" ORDER BY id", ".csv", 1.5),
		b.toFile("Query: all of 130,000 rows of 2 KB", dataset{longRows(2), 13}, all, ".csv", 1.5),
		b.toFile("Query: all of 200 columns", wide, all, ".csv", 1.5),
		b.oneDayOnS3(),
		b.toPartitions(),
	}
}

// export is a delivery of a dataset, which is loaded as the table sales. A query may also read stores.
type export struct {
	data     dataset
	table    v1alpha1.TableSpec
	spec     v1alpha1.OutputSpec
	wantRows int64
}

func fileNamed(name string) *v1alpha1.FileDestination {
	return &v1alpha1.FileDestination{ConnectionRef: v1alpha1.Reference{Name: outbox}, Name: name}
}

func (b *bench) tablesOf(d dataset) string { return b.path(b.tables, "exported-"+d.folder()) }

func (b *bench) sourcesOf(e export) []job {
	lookup := dataset{stores, 1}
	jobs := []job{{name: "sales", spec: wholeFolder(e.data, onVolume), tables: b.tablesOf(e.data), wantRows: e.data.totalRows()}}
	jobs[0].spec.Table = e.table
	if strings.Contains(e.spec.Query, stores.name) {
		jobs = append(jobs, job{name: stores.name, spec: wholeFolder(lookup, onVolume), tables: b.tablesOf(e.data), wantRows: lookup.totalRows()})
	}
	return jobs
}

func (b *bench) loadSources(ctx context.Context, e export) error {
	err := errors.Join(os.RemoveAll(b.tablesOf(e.data)), b.generate(ctx, dataset{stores, 1}))
	for _, j := range b.sourcesOf(e) {
		err = cmp.Or(err, b.load(ctx, j))
	}
	return err
}

// deliver has a new Output each time, which has sent nothing yet.
func (b *bench) deliver(ctx context.Context, e export, work string) (cost, error) {
	world, output := b.world(time.Now()), &v1alpha1.Output{ObjectMeta: named(fmt.Sprint("export-", b.started)), Spec: e.spec}
	for _, j := range b.sourcesOf(e) {
		world.Datasources[j.name] = &v1alpha1.Datasource{ObjectMeta: named(j.name), Spec: j.spec}
		output.Spec.From = append(output.Spec.From, v1alpha1.OutputSource{Name: j.name})
	}
	world.Outputs = map[string]*v1alpha1.Output{output.Name: output}
	p, err := b.freeze(v1alpha1.RunSpec{OutputRef: &v1alpha1.Reference{Name: output.Name}}, world)
	if err != nil {
		return cost{}, err
	}
	spent, ended, err := b.runWorker(ctx, p, defaultMemory, b.tablesOf(e.data), work)
	if err == nil && ended.Result.RowsWritten != e.wantRows {
		err = fmt.Errorf("it wrote %d rows, not %d", ended.Result.RowsWritten, e.wantRows)
	}
	return spent, err
}

func (b *bench) delivering(name string, e export, result string) entrant {
	return entrant{
		name: name, data: e.data, result: result,
		prepare: func(ctx context.Context) error { return b.loadSources(ctx, e) },
		run:     func(ctx context.Context, work string) (cost, error) { return b.deliver(ctx, e, work) },
	}
}

// onTables has DuckDB read Daybook's own data files, without the columns that an Output leaves out.
func (b *bench) onTables(d dataset, query string) string {
	with := fmt.Sprintf("WITH sales AS NOT MATERIALIZED (SELECT * EXCLUDE (_file_, _file_modified_at) FROM %s)", dataFiles(b.tablesOf(d), "sales"))
	if strings.Contains(query, stores.name) {
		with += fmt.Sprintf(", stores AS NOT MATERIALIZED (FROM %s)", dataFiles(b.tablesOf(d), stores.name))
	}
	return with + " " + cmp.Or(query, "FROM sales")
}

func (b *bench) toFile(name string, d dataset, query, extension string, goal float64) contest {
	file := "out" + extension
	e := export{data: d, spec: v1alpha1.OutputSpec{Query: query, File: fileNamed(file)}, wantRows: d.totalRows()}
	peer := entrant{name: "DuckDB CLI", data: d, result: file, run: copying(b.onTables(d, query), file, "")}
	return contest{name, b.delivering("Daybook", e, filepath.Join(outbox, file)), []rival{{peer, goal}}}
}

func (b *bench) toPartitions() contest {
	const partitions = 10_000
	d := dataset{sales.with("spread", sales.rows, "store", func(out []byte, r *record) []byte {
		return appendPadded(append(out, 'S'), r.IntN(partitions), 4)
	}), 5}
	to := &v1alpha1.DatasetDestination{ConnectionRef: v1alpha1.Reference{Name: outbox}, Prefix: "{today}", PartitionBy: []string{"store"}}
	result := filepath.Join("*", "*", "*.parquet")
	peer := entrant{name: "DuckDB CLI", data: d, result: result, run: copying(b.onTables(d, ""), "set", "(FORMAT parquet, PARTITION_BY (store))")}
	e := export{data: d, spec: v1alpha1.OutputSpec{Dataset: to}, wantRows: d.totalRows()}
	return contest{"A dataset of 10,000 partitions", b.delivering("Daybook", e, filepath.Join(outbox, result)), []rival{{peer, 1.5}}}
}

func (b *bench) oneDayOnS3() contest {
	d, day := dataset{shape{name: "daily", rows: 20_000, columns: salesColumns}, yearDays}, firstDay.AddDate(0, 6, 0).Format(time.DateOnly)
	byQuery := export{data: d, table: v1alpha1.TableSpec{ConnectionRef: &v1alpha1.Reference{Name: onS3}}, wantRows: int64(d.rows)}
	byQuery.spec.File = fileNamed("out.csv")
	byWhere := byQuery
	byQuery.spec.Query = "SELECT * FROM sales WHERE day = " + quoted(day)
	byWhere.spec.Where = []v1alpha1.Filter{{Column: "day", Operator: "Equals", Value: &day}}
	query, where := b.delivering("Daybook", byQuery, ""), b.delivering("`where`", byWhere, "")
	query.prepare = func(context.Context) error { return b.startMinIO() }
	return contest{"Query: one day of 365, on S3", query, []rival{{where, 1.5}}}
}

func (b *bench) startMinIO() (err error) {
	if b.minio, err = servers.StartMinIO(servers.MinIOOptions{}); err != nil {
		return err
	}
	b.bucket, err = b.minio.NewBucket()
	return errors.Join(err, b.writeSecret(onS3, map[string]string{"accessKeyID": b.minio.AccessKeyID, "secretAccessKey": b.minio.SecretAccessKey}))
}
