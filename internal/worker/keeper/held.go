package keeper

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/connector/discover"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/plan/timing"
)

// seedBytes bounds the data files that are read to start a journal. Older days then stay Unknown.
const seedBytes = 2 << 30

// held counts a table's rows by period and value.
type held map[book.Period]map[string]int64

func (h held) add(p book.Period, value string, rows int64) {
	if h[p] == nil {
		h[p] = map[string]int64{}
	}
	h[p][value] += rows
}

// heldRows counts the rows of a snapshot, whose latest refresh was for r.At. It leaves out those whose period the table does not tell.
func (k *Keeper) heldRows(ctx context.Context, r iceberg.Revision, zone *time.Location) (held, error) {
	spec, latest := k.plan.Datasource, r.At
	if ranged, hasRange := timing.DayVariableOf(spec); hasRange {
		return k.heldByParams(ctx, r.Snapshot, ranged.Index, func(values []string) book.Period {
			if instant, err := time.Parse(time.RFC3339, values[ranged.Index]); err == nil {
				return book.Period{Day: instant.In(zone).Format(time.DateOnly), Time: instant.UTC()}
			}
			return book.Period{Day: values[ranged.Index]}
		})
	}
	switch wants := k.wantsAt(latest); {
	case latest.IsZero() || len(wants) == 0:
	case spec.ModeOrDefault() == v1alpha1.ModeSnapshot:
		return k.heldByParams(ctx, r.Snapshot, -1, func([]string) book.Period { return wants[0].Period })
	case spec.Files != nil:
		return k.heldByNames(ctx, r.Snapshot, latest.In(zone))
	}
	return nil, nil
}

// heldByParams goes by the _param_ columns. The variable at ranged is no part of a value's name.
func (k *Keeper) heldByParams(ctx context.Context, id string, ranged int, periodOf func(values []string) book.Period) (held, error) {
	scope, _ := resolve.ScopeOf(k.plan.Datasource)
	rows := held{}
	return rows, k.countRows(ctx, id, resolve.ParamColumns(scope), func(values []string, count int64) {
		rows.add(periodOf(values), timing.Label(scope.Variables(), values, ranged), count)
	})
}

// heldByNames gives each _file to the latest earlier Run whose pattern matches it.
func (k *Keeper) heldByNames(ctx context.Context, id string, latest time.Time) (held, error) {
	var combinations []discover.Combination
	var wants []book.Want
	var newest, oldest *resolve.Refresh
	for _, at := range k.timesBack(latest) {
		resolved, err := k.resolveAt(at)
		if err != nil || len(resolved.Combinations) == 0 || len(wants) >= maxWants {
			break
		}
		for _, c := range resolved.Combinations {
			combinations = append(combinations, discover.Combination{Folder: c.Folder, Glob: c.Glob})
		}
		wants = append(wants, timing.Wants(k.plan.Datasource, resolved, at)...)
		newest, oldest = cmp.Or(newest, resolved), resolved
	}
	if newest == nil || combinations[0] == combinations[len(combinations)-len(oldest.Combinations)] {
		return nil, nil // The names hold no date.
	}
	counts := map[string]int64{}
	err := k.countRows(ctx, id, schema.Columns{{Name: schema.FileColumn, Type: schema.Text}}, func(values []string, count int64) {
		counts[path.Join(newest.FixedFolder, values[0])] += count
	})
	if err != nil {
		return nil, err
	}
	files, err := discover.Among(ctx, slices.Collect(maps.Keys(counts)), combinations)
	rows := held{}
	for _, file := range files {
		rows.add(wants[file.Combination].Period, wants[file.Combination].Value, counts[file.Path])
	}
	return rows, err
}

// timesBack returns latest and the times of the Runs before it, newest first. With no schedule, it takes one a day.
func (k *Keeper) timesBack(latest time.Time) []time.Time {
	since := latest.Add(-book.DefaultRetention)
	times := append(k.scheduled(since, latest), latest)
	slices.Reverse(times)
	for at := latest.AddDate(0, 0, -1); k.plan.Feed().Schedule == "" && at.After(since); at = at.AddDate(0, 0, -1) {
		times = append(times, at)
	}
	return times
}

// countRows counts a snapshot's rows by their values in some columns, as a refresh writes those. It reads only the
// data files whose statistics do not tell, the newest first. It counts nothing if the table lacks a column.
func (k *Keeper) countRows(ctx context.Context, id string, wanted schema.Columns, visit func(values []string, rows int64)) error {
	snapshot, err := k.Table.Snapshot(ctx, id)
	if err != nil {
		return err
	}
	var columns schema.Columns
	for _, c := range wanted {
		have := snapshot.Columns
		i := have.Index(c.Name)
		if i < 0 || have[i].Type != c.Type {
			return nil
		}
		columns = append(columns, have[i])
	}
	var mixed []iceberg.DataFile
	var size int64
	for _, file := range slices.Backward(snapshot.Files) {
		var values []string
		for _, c := range columns {
			if stats := file.Stats[c.ID]; stats.Bounded && stats.Nulls == 0 && stats.Lower == stats.Upper && c.Type != schema.TimestampTZ {
				values = append(values, stats.Lower)
			}
		}
		if len(values) == len(columns) {
			visit(values, file.Rows)
		} else if size += file.Size; size <= seedBytes {
			mixed = append(mixed, file)
		} else {
			break
		}
	}
	if len(mixed) == 0 {
		return nil
	}
	dir, err := os.MkdirTemp(k.env.Scratch, "seed-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	paths, err := k.Table.Fetch(ctx, mixed, dir)
	if err != nil {
		return err
	}
	zone, _ := timing.Zone(k.plan.Feed()) // seed has checked it.
	db, err := duckdb.Open(ctx, duckdb.Options{Dir: dir, MemoryLimit: k.env.MemoryLimit, Zone: zone})
	if err != nil {
		return err
	}
	defer db.Close()
	return db.CountByValues(ctx, duckdb.Scan(paths, columns), visit)
}
