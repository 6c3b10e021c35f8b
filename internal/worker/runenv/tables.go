package runenv

import (
	"context"
	"errors"
	"io/fs"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan"
)

// Table is a table and the connection to its store. Its Snapshot method lists the data files, and Fetch
// gives local paths to them for duckdb.Scan.
type Table struct {
	*iceberg.Table
	Store connector.TableStore
}

// OpenTable opens the newest version of one of a Plan's tables. One that does not exist yet is empty.
func (e Env) OpenTable(ctx context.Context, p *plan.Plan, t plan.Table) (Table, error) {
	store, err := e.OpenTableStore(ctx, t.Connection, p.Store(t))
	if err != nil {
		return Table{}, err
	}
	opened, err := iceberg.Recover(ctx, store, t.Path, iceberg.Owner{Namespace: p.Namespace, Name: t.Datasource}, recoveryOf(p, t))
	if err != nil {
		return Table{}, errors.Join(err, store.Close())
	}
	return Table{opened, store}, nil
}

// recoveryOf says what damage a forced refresh may skip. Only a Snapshot may skip the newest commit: an Append would
// lose that commit's rows.
func recoveryOf(p *plan.Plan, t plan.Table) iceberg.Recovery {
	recovery := iceberg.Recovery{FormerName: t.RenamedFrom}
	if p.Run.Force && p.Datasource != nil {
		recovery.WithoutMemory, recovery.WithoutNewest = true, p.Datasource.ModeOrDefault() == v1alpha1.ModeSnapshot
	}
	return recovery
}

// Close ends the connection to the store.
func (t Table) Close() error { return t.Store.Close() }

// BoundsOf says which values a column may hold in a data file.
func BoundsOf(file iceberg.DataFile, column schema.Column) duckdb.Bounds {
	stats, known := file.Stats[column.ID]
	if !known { // The column is new.
		stats.Nulls = file.Rows
	}
	return duckdb.Bounds{
		MayHoldNull: stats.Nulls != 0, MayHoldValue: stats.Nulls != file.Rows, Bounded: stats.Bounded, Lower: stats.Lower, Upper: stats.Upper,
	}
}

// OpenSnapshot opens a table for reading, at the snapshot that the Plan names. The table must exist.
func (e Env) OpenSnapshot(ctx context.Context, p *plan.Plan, t plan.Table) (Table, iceberg.Snapshot, error) {
	const noTable = "Datasource %s has no table yet (%v): refresh it first"
	opened, err := e.OpenTable(ctx, p, t)
	switch {
	case t.Connection == "" && errors.Is(err, fs.ErrNotExist):
		return Table{}, iceberg.Snapshot{}, fault.Permanentf(noTable, t.Datasource, err)
	case err != nil:
		return Table{}, iceberg.Snapshot{}, err
	case !opened.State().Exists:
		return Table{}, iceberg.Snapshot{}, errors.Join(fault.Permanentf(noTable, t.Datasource, "nothing is at "+opened.State().Location), opened.Close())
	}
	snapshot, err := opened.Snapshot(ctx, t.Snapshot)
	if err != nil {
		return Table{}, iceberg.Snapshot{}, errors.Join(err, opened.Close())
	}
	return opened, snapshot, nil
}
