package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/plan/timing"
)

// newTable is the data files of a table that a run made in its own folder.
const newTable = "table/bench/sales/data/*.parquet"

func wholeFolder(d dataset, connection string) v1alpha1.DatasourceSpec {
	return v1alpha1.DatasourceSpec{Files: &v1alpha1.FilesSource{ConnectionRef: v1alpha1.Reference{Name: connection}, Folder: d.folder(), Pattern: "*.csv"}}
}

func (b *bench) snapshot(d dataset, connection string) entrant {
	return entrant{name: "Daybook", data: d, result: newTable, run: func(ctx context.Context, work string) (cost, error) {
		return b.refresh(ctx, job{spec: wholeFolder(d, connection), tables: filepath.Join(work, "table"), wantRows: d.totalRows()}, work)
	}}
}

func (b *bench) unchanged(d dataset) entrant {
	j := job{spec: wholeFolder(d, onVolume), tables: b.path(b.tables, "unchanged"), wantRows: d.totalRows()}
	return entrant{
		name: "Daybook", data: d,
		prepare: func(ctx context.Context) error { return b.startTable(ctx, j) },
		run:     func(ctx context.Context, work string) (cost, error) { return b.refresh(ctx, j, work) },
	}
}

// appendTo reads, each time, a new day and the two before it. The Runs are forced, so that all three are read.
func (b *bench) appendTo(days int, keys []string) entrant {
	d := dataset{sales, days + b.runs}
	jobFor := func(from, to int, keys ...string) job {
		spec := wholeFolder(d, onVolume)
		spec.Mode, spec.Keys, spec.Files.Pattern = v1alpha1.ModeAppend, keys, "sales_{day:yyyyMMdd}.csv"
		day := func(n int) string { return firstDay.AddDate(0, 0, n).Format(time.DateOnly) }
		spec.Variables = []string{fmt.Sprintf("day = %s .. %s", day(from), day(to))}
		return job{spec: spec, force: true, tables: b.path(b.tables, fmt.Sprint(days)), wantRows: int64(to * d.rows)}
	}
	held := days
	return entrant{
		name: "Daybook", data: d,
		prepare: func(ctx context.Context) error { return b.startTable(ctx, jobFor(0, days, "_file")) },
		run: func(ctx context.Context, work string) (cost, error) {
			held++
			return b.refresh(ctx, jobFor(held-3, held, keys...), work)
		},
	}
}

// night comes after as many real ones as make it the nth. Each reads a new day of 25 stores, and finds two days unchanged.
// The files are small, so that the table's and the book's own costs show.
func (b *bench) night(nth int) entrant {
	const window, storeCount = 3, 25
	d, names := dataset{smallSales, nth + b.runs + window}, make([]string, storeCount)
	for i := range names {
		names[i] = fmt.Sprint("S", i)
	}
	spec := wholeFolder(d, onVolume)
	spec.Mode, spec.Keys, spec.Schedule, spec.Files.Pattern = v1alpha1.ModeAppend, []string{"_file"}, "0 0 * * *", "{store}/sales_{day:yyyyMMdd}.csv"
	spec.Variables = []string{"store = " + strings.Join(names, ", "), fmt.Sprintf("day = today-%d .. today", window)}
	// The nights pass within minutes, and their snapshots must expire all the same.
	spec.Table.Retention, spec.Timeout = "2s", "1s"
	j, days := job{spec: spec, tables: b.path(b.tables, fmt.Sprint("nights", nth)), book: &v1alpha1.BookStatus{}}, window-1
	next := func(ctx context.Context, work string) (cost, error) {
		days++
		j.at, j.wantRows = firstDay.AddDate(0, 0, days), int64(days*storeCount*d.rows)
		return b.refresh(ctx, j, work)
	}
	return entrant{name: "Daybook", data: d, run: next, prepare: func(ctx context.Context) error {
		err := errors.Join(os.RemoveAll(j.tables), b.copyForStores(d, names))
		for n := 1; n < nth && err == nil; n++ {
			_, err = b.runOnce(ctx, entrant{run: next}, false)
		}
		return err
	}}
}

// byKey has Appends of a few rows whose keys the table holds. DuckDB writes the whole table again.
func (b *bench) byKey() []contest {
	const scatteredKeys = 100
	long, wide := dataset{sales, 25}, dataset{widestText, 10}
	scattered := sales.with("scattered", scatteredKeys, "id", func(out []byte, r *record) []byte {
		return strconv.AppendInt(out, int64(r.id)*long.totalRows()/scatteredKeys, 10)
	})
	oneRow := shape{name: "onerow", rows: 1, columns: widestText.columns}
	return []contest{
		b.replacing("One row by key into 2,000 columns", wide, dataset{oneRow, 1}),
		b.replacing("100 scattered keys into 5,000,000 rows", long, dataset{scattered, 1}),
	}
}

func (b *bench) replacing(name string, held, changed dataset) contest {
	jobFor := func(d dataset) job {
		spec := wholeFolder(d, onVolume)
		spec.Mode, spec.Keys = v1alpha1.ModeAppend, []string{"id"}
		return job{spec: spec, force: true, tables: b.path(b.tables, "keyed"), wantRows: held.totalRows()}
	}
	// Each run starts from a new table, since the first leaves the keys together in one file.
	daybook := entrant{name: "Daybook", data: changed, run: func(ctx context.Context, work string) (cost, error) {
		if err := b.startTable(ctx, jobFor(held)); err != nil {
			return cost{}, err
		}
		return b.refresh(ctx, jobFor(changed), work)
	}}
	before, rows := b.path(b.tables, "before"), typedCSV(changed, b.folderOf(changed))
	peer := entrant{
		name: "DuckDB CLI", data: held,
		prepare: func(ctx context.Context) error {
			return b.startTable(ctx, job{spec: wholeFolder(held, onVolume), tables: before, wantRows: held.totalRows()})
		},
		run: copying(fmt.Sprintf("FROM %s WHERE id NOT IN (SELECT id FROM %s) UNION ALL BY NAME FROM %[2]s", dataFiles(before, "sales"), rows), peerFile, ""),
	}
	return contest{name, daybook, []rival{{peer, 0}}}
}

// job is a refresh, the folder that stands for the tables' claim, and how many rows the table must then have.
type job struct {
	// name is the Datasource's. Default: sales.
	name     string
	spec     v1alpha1.DatasourceSpec
	force    bool
	tables   string
	wantRows int64
	// memory is the limit of the pod, if it is not the default.
	memory int64
	// at defaults to now. book, if set, is kept from one refresh to the next, as the controller keeps it.
	at   time.Time
	book *v1alpha1.BookStatus
}

func (b *bench) startTable(ctx context.Context, j job) error {
	if err := os.RemoveAll(j.tables); err != nil {
		return err
	}
	return b.load(ctx, j)
}

func (b *bench) load(ctx context.Context, j job) error {
	_, err := b.runOnce(ctx, entrant{run: func(ctx context.Context, work string) (cost, error) { return b.refresh(ctx, j, work) }}, false)
	return err
}

func (b *bench) refresh(ctx context.Context, j job, work string) (cost, error) {
	name := cmp.Or(j.name, "sales")
	world := b.world(cmp.Or(j.at, time.Now()))
	world.Datasources[name] = &v1alpha1.Datasource{ObjectMeta: named(name), Spec: j.spec}
	p, err := b.freeze(v1alpha1.RunSpec{DatasourceRef: &v1alpha1.Reference{Name: name}, Force: j.force}, world)
	if err != nil {
		return cost{}, err
	}
	if j.book != nil {
		p.Book.FeedUID, p.Book.Cursor = "sales", j.book.Cursor
	}
	spent, ended, err := b.runWorker(ctx, p, cmp.Or(j.memory, defaultMemory), j.tables, work)
	if err == nil && (ended.Result.Table == nil || ended.Result.Table.Rows != j.wantRows) {
		err = fmt.Errorf("the table should have %d rows: %+v", j.wantRows, ended.Result.Table)
	}
	if err == nil && j.book != nil && (ended.Result.Page != nil || b.tables != earlierTables) { // An earlier worker may keep no book.
		_, err = book.Receive(j.book, ended.Result.Page, timing.Values(&j.spec, resolve.Limits{}.OrDefault(), j.at))
	}
	return spent, err
}
