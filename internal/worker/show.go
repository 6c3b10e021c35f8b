package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/worker/runenv"
)

const (
	// showBatchRows and showBatchFiles bound the data files that Show holds at once.
	showBatchRows  = 100_000
	showBatchFiles = 64
)

// Show reads the table of a Datasource's Plan, or the result of its query: first the columns, then the first limit rows, or
// with 0 all. Values are text, with times in ISO 8601 and in the Datasource's zone, and nil is null. It creates nothing.
func Show(ctx context.Context, p *plan.Plan, env runenv.Env, limit int, onColumns func(schema.Columns) error, onRow func([]*string) error) error {
	return viewRows(ctx, env, p, func(v view) error {
		if err := onColumns(v.columns); err != nil {
			return err
		}
		_, err := v.eachRow(ctx, 0, int64(limit), onRow)
		return err
	})
}

// view is the rows to show, open for reading: those of one table, or a query's.
type view struct {
	tables  []shownTable
	columns schema.Columns
	// result is set if there is a query. Without one, rows come straight from the data files, a few at a time.
	result  *duckdb.Relation
	db      *duckdb.Engine
	scratch string
}

type shownTable struct {
	name     string
	source   runenv.Table
	snapshot iceberg.Snapshot
}

func viewRows(ctx context.Context, e runenv.Env, p *plan.Plan, use func(view) error) error {
	zone, err := time.LoadLocation(p.Datasource.TimeZone)
	if err != nil {
		return fault.Permanentf("spec.timeZone: %w", err)
	}
	var v view
	wanted := cmp.Or(p.Run.Show, &v1alpha1.ShowSpec{})
	for _, t := range p.Tables {
		opened := shownTable{name: t.Datasource}
		if opened.source, opened.snapshot, err = e.OpenSnapshot(ctx, p, t); err != nil {
			return err
		}
		defer opened.source.Close()
		if wanted.AsOf != nil {
			if opened.snapshot, err = opened.asOf(ctx, wanted.AsOf.In(zone)); err != nil {
				return err
			}
		}
		v.tables = append(v.tables, opened)
	}
	if v.scratch, err = os.MkdirTemp(e.Scratch, "daybook-show-"); err != nil {
		return err
	}
	defer os.RemoveAll(v.scratch)
	room := p.Datasource.Worker.ScratchSizeOrDefault()
	if v.db, err = duckdb.Open(ctx, duckdb.Options{Dir: v.scratch, MemoryLimit: e.MemoryLimit, SpillLimit: room.Value() / 2, Zone: zone}); err != nil {
		return err
	}
	defer v.db.Close()
	if v.columns = v.tables[0].snapshot.Columns; wanted.Query != "" {
		result, err := v.evaluate(ctx, wanted.Query)
		if err != nil {
			return err
		}
		v.result, v.columns = &result, result.Columns
	}
	return use(v)
}

// asOf returns the snapshot that a rollback to a time would restore: the one before the first refresh for a later time.
func (t shownTable) asOf(ctx context.Context, at time.Time) (iceberg.Snapshot, error) {
	history, err := t.source.History("")
	if err != nil {
		return iceberg.Snapshot{}, err
	}
	all := history.Revisions
	local := func(other time.Time) string { return other.In(at.Location()).Format(time.RFC3339) }
	switch later := slices.IndexFunc(all, func(r iceberg.Revision) bool { return r.At.After(at) }); {
	case !history.Whole && (later == 0 || all[0].Committed.After(at)):
		// The oldest may be a backfill's, which also has the rows of later refreshes whose snapshots have expired.
		return iceberg.Snapshot{}, fault.Permanentf("Datasource %s no longer has the snapshot for %s, and its oldest is from %s: choose a later time, "+
			"and raise its spec.table.retention to keep more from now on", t.name, local(at), local(all[0].Committed))
	case later == 0:
		return iceberg.Snapshot{}, fault.Permanentf("Datasource %s has no snapshot for %s, which is before its first refresh (%s): choose a later time",
			t.name, local(at), local(all[0].At))
	case later < 0:
		return t.snapshot, nil
	default:
		return t.source.Snapshot(ctx, all[later-1].Snapshot)
	}
}

// after returns the request for the wanted rows that follow the first few, from the same snapshots.
func (v view) after(wanted v1alpha1.ShowSpec, rows int64) *v1alpha1.ShowSpec {
	rest := &v1alpha1.ShowSpec{Query: wanted.Query, Snapshot: v.tables[0].snapshot.ID, Offset: wanted.Offset + rows, Limit: max(0, wanted.Limit-rows)}
	for _, t := range v.tables[1:] {
		rest.With = append(rest.With, v1alpha1.ShownTable{Name: t.name, Snapshot: t.snapshot.ID})
	}
	return rest
}

var errEnoughRows = errors.New("the limit is reached")

// eachRow visits limit rows, or with 0 all, after the first offset. It returns how many visit took without an error.
func (v view) eachRow(ctx context.Context, offset, limit int64, visit func([]*string) error) (taken int64, err error) {
	limit = cmp.Or(limit, math.MaxInt64)
	err = v.inBatches(ctx, offset, limit, func(batch duckdb.Relation) error {
		return v.db.EachRow(ctx, batch, 0, func(row []*string) error {
			if err := visit(row); err != nil {
				return err
			}
			if taken++; taken == limit {
				return errEnoughRows
			}
			return nil
		})
	})
	if errors.Is(err, errEnoughRows) {
		return taken, nil
	}
	if expected := min(limit, max(0, v.tables[0].snapshot.Rows-offset)); err == nil && v.result == nil && taken != expected {
		return taken, fault.Permanentf("the table's data files gave %d rows where its metadata has %d: restore its folder from a backup", taken, expected)
	}
	return taken, err
}

// inBatches visits the rows after the first offset, in as many data files as it takes to have limit of them.
func (v view) inBatches(ctx context.Context, offset, limit int64, visit func(batch duckdb.Relation) error) error {
	if v.result != nil {
		rest := *v.result
		rest.SQL = fmt.Sprintf("SELECT * FROM (%s) OFFSET %d", rest.SQL, offset)
		return visit(rest)
	}
	table := v.tables[0]
	fetchAndVisit := func(batch []iceberg.DataFile, skip int64) error {
		downloads, err := os.MkdirTemp(v.scratch, "files-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(downloads)
		paths, err := table.source.Fetch(ctx, batch, downloads)
		if err != nil {
			return err
		}
		return visit(duckdb.ScanFrom(paths, v.columns, skip))
	}
	files := table.snapshot.Files
	for len(files) > 0 && offset >= files[0].Rows {
		files, offset = files[1:], offset-files[0].Rows
	}
	for len(files) > 0 && limit > 0 {
		count, rows := firstBatch(files, min(limit, showBatchRows))
		if offset > 0 {
			count, rows = 1, files[0].Rows-offset
		}
		if err := fetchAndVisit(files[:count], offset); err != nil {
			return err
		}
		files, offset, limit = files[count:], 0, limit-rows
	}
	return nil
}

// firstBatch returns how many of the first files it takes to have enough rows, and how many those hold.
func firstBatch(files []iceberg.DataFile, enough int64) (count int, rows int64) {
	for ; count < min(len(files), showBatchFiles) && rows < enough; count++ {
		rows += files[count].Rows
	}
	return count, rows
}
