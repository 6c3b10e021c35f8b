package refresh

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"slices"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/fault"
)

// Workspace is where the steps work on rows: DuckDB, and local copies of the table's data files.
type Workspace struct {
	// Passed says which of the rows that were last written spec.where has kept. It is set only for checks, to find their lines.
	Passed []duckdb.Passed

	// engine is nil for a Snapshot that neither filters, compares, checks nor shows its rows.
	engine *duckdb.Engine
	// old is the table's rows that may stay. A Snapshot has none.
	old iceberg.Snapshot
	// fetched holds the local paths of data files, by their paths on the store.
	fetched      map[string]string
	fetchedBytes int64
}

// OpenWorkspace returns a Workspace in the Task's scratch folder. The caller closes it.
func OpenWorkspace(ctx context.Context, t Task) (w *Workspace, err error) {
	w = &Workspace{fetched: map[string]string{}}
	if !t.IsSnapshot() {
		if w.old, err = t.Table.Snapshot(ctx, ""); err != nil {
			return nil, err
		}
	}
	if !t.IsSnapshot() || len(t.Spec.Keys)+len(t.Spec.Where) > 0 || t.Spec.Expect.ChecksRows() || t.Plan.Run.DryRun {
		w.engine, err = duckdb.Open(ctx, duckdb.Options{
			Dir: t.Env.Scratch, MemoryLimit: engineMemory(t), SpillLimit: t.ScratchSize() / 2, Zone: t.Resolved.Zone,
		})
	}
	return w, err
}

// engineMemory is half of the worker's, unless that is little. DuckDB fills whatever it is given with keys before it uses the
// disk, and is hardly faster for it.
func engineMemory(t Task) int64 {
	limit := cmp.Or(t.Env.MemoryLimit, duckdb.DefaultMemory)
	return max(limit/2, min(limit, duckdb.DefaultMemory/2))
}

// returnMemory gives back what Go took for reading and writing, which would otherwise stay resident beside DuckDB's.
func (w *Workspace) returnMemory() {
	const worthCollecting = 192 << 20 // Taking it back costs a small refresh a tenth of its time.
	if w.engine == nil {
		return
	}
	var m runtime.MemStats
	if runtime.ReadMemStats(&m); m.HeapSys-m.HeapReleased >= worthCollecting {
		debug.FreeOSMemory()
	}
}

// Close frees DuckDB's memory. The files go with the scratch folder.
func (w *Workspace) Close() {
	if w.engine != nil {
		w.engine.Close()
	}
}

// fetch returns local paths for data files, and downloads each at most once.
func (w *Workspace) fetch(ctx context.Context, t Task, files []iceberg.DataFile) ([]string, error) {
	absent := slices.DeleteFunc(slices.Clone(files), func(f iceberg.DataFile) bool { return w.fetched[f.Path] != "" })
	for _, file := range absent {
		if _, local := t.Table.Store.LocalPath(file.Path); !local {
			w.fetchedBytes += file.Size
		}
	}
	if w.fetchedBytes > t.ScratchSize() {
		return nil, fault.Permanentf("the table's files that must be compared or rewritten hold %d bytes, "+
			"more than the %d of scratch space: raise spec.worker.scratchSize", w.fetchedBytes, t.ScratchSize())
	}
	dir, err := os.MkdirTemp(t.Env.Scratch, "table-")
	if err != nil {
		return nil, err
	}
	paths, err := t.Table.Fetch(ctx, absent, dir)
	if err != nil {
		return nil, err
	}
	for i, file := range absent {
		w.fetched[file.Path] = paths[i]
	}
	paths = make([]string, len(files))
	for i, file := range files {
		paths[i] = w.fetched[file.Path]
	}
	return paths, nil
}
