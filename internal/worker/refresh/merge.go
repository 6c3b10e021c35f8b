package refresh

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/upsert"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/runenv"
)

// merged is what the new rows do to the table. All of its files are on the store.
type merged struct {
	result v1alpha1.RunResult
	change iceberg.Change
	key    key
	// held counts, for a key of items, each item's rows in the table before. It is nil when none had any.
	held []int64
	// rewritten are the files among those added that hold old rows.
	rewritten []iceberg.DataFile
}

// staying returns the data files with the old rows that stay.
func (m merged) staying(old []iceberg.DataFile) []iceberg.DataFile {
	return append(iceberg.Without(old, m.change.Remove), m.rewritten...)
}

// merge applies spec.repeatedKeys to the new rows, and takes out the old rows that they replace.
func merge(ctx context.Context, t Task, work *Workspace, listing Listing, batch Batch, types Types, files newFiles) (m merged, err error) {
	m.change = iceberg.Change{Columns: types.Columns, ReplaceAll: t.IsSnapshot()}
	if t.IsSnapshot() {
		m.result.RowsReplaced = t.State.Rows
	}
	if len(t.Spec.Keys) > 0 {
		if m.key, err = resolveKey(t, types.Columns, listing, batch); err != nil {
			return m, err
		}
	}
	replaces := len(t.Spec.Keys) > 0 && len(work.old.Files) > 0
	var keys upsert.Keys
	if m.key.findsRepeats || replaces && m.key.ofItems == nil {
		if files.local, err = localCopies(ctx, t, work, files); err != nil {
			return m, err
		}
		if keys, err = upsert.KeysOfRows(ctx, work.engine, localPaths(files.local), m.key.columns); err != nil {
			return m, err
		}
	}
	kept := files.local
	if m.key.findsRepeats {
		if kept, m.result.Notes, err = settleRepeats(ctx, t, types, files.local, keys); err != nil {
			return m, err
		}
	}
	if replaces {
		old, err := replaceOldRows(ctx, t, work, types, m.key, keys)
		if m.result.RowsReplaced = old.rows; err != nil {
			return m, err
		}
		m.change.Add, m.change.Remove, m.held, m.rewritten = slices.Clone(old.add), old.remove, old.held, old.add
	}
	uploaded, err := uploadKept(ctx, t, types, files, kept)
	for _, file := range uploaded {
		m.change.Add, m.result.RowsWritten = append(m.change.Add, file), m.result.RowsWritten+file.Rows
	}
	return m, err
}

// localCopies fetches the files that shards have uploaded. It returns links to them: keepLast removes what it rewrites,
// and on a volume that would be the shard's only copy.
func localCopies(ctx context.Context, t Task, work *Workspace, files newFiles) ([]parquetfile.File, error) {
	if len(files.local) > 0 {
		return files.local, nil
	}
	paths, err := work.fetch(ctx, t, files.uploaded)
	if err != nil {
		return nil, err
	}
	links := make([]parquetfile.File, len(paths))
	for i, path := range paths {
		links[i] = parquetfile.File{Path: filepath.Join(t.Env.Scratch, "shared-"+strconv.Itoa(i)), Rows: files.uploaded[i].Rows}
		if err := os.Symlink(path, links[i].Path); err != nil {
			return nil, err
		}
	}
	return links, nil
}

// settleRepeats returns the new files as spec.repeatedKeys leaves them.
func settleRepeats(ctx context.Context, t Task, types Types, files []parquetfile.File, keys upsert.Keys) (
	kept []parquetfile.File, notes []string, _ error,
) {
	count, example, err := keys.Repeated(ctx)
	if err != nil || count == 0 {
		return files, nil, err
	}
	found := report.Count(count, "key") + " on several rows, such as " + example
	switch check.RepeatedKeys(t.Spec) {
	case v1alpha1.RepeatedKeysFail:
		return nil, nil, fault.Permanentf("%s, and spec.repeatedKeys is Fail: add a column to spec.keys, or choose KeepAll or KeepLast", found)
	case v1alpha1.RepeatedKeysKeepLast:
		kept, dropped, err := keepLast(ctx, types, files, keys)
		return kept, []string{found + ": kept the last of each, and left out " + report.Count(dropped, "row")}, err
	default:
		return files, []string{found + ": all are kept"}, nil
	}
}

func keepLast(ctx context.Context, types Types, files []parquetfile.File, keys upsert.Keys) (kept []parquetfile.File, rows int64, _ error) {
	dropped, err := keys.FindSuperseded(ctx, duckdb.PlainView(types.Columns), localPaths(files))
	if err != nil {
		return nil, 0, err
	}
	for i, file := range files {
		if rows += dropped.Counts[i]; dropped.Counts[i] > 0 {
			if file, err = dropped.Rewrite(ctx, i); err != nil {
				return nil, 0, err
			}
			if err := os.Remove(files[i].Path); err != nil {
				return nil, 0, err
			}
		}
		kept = append(kept, file)
	}
	return kept, rows, nil
}

// uploadKept returns the new files on the store. It uploads those that are not there yet, or have lost rows since.
func uploadKept(ctx context.Context, t Task, types Types, files newFiles, kept []parquetfile.File) (uploaded []iceberg.DataFile, err error) {
	uploaded = slices.Clone(files.uploaded)
	for i, file := range kept {
		if len(files.uploaded) == 0 {
			one, err := t.Table.Upload(ctx, file.Path, types.Columns)
			if err == nil {
				err = os.Remove(file.Path)
			}
			if err != nil {
				return uploaded, err
			}
			uploaded = append(uploaded, one)
		} else if file.Path != files.local[i].Path {
			if uploaded[i], err = uploadInPlaceOf(ctx, t, uploaded[i], file, types.Columns); err != nil {
				return nil, err
			}
		}
	}
	return uploaded, nil
}

// uploadInPlaceOf moves a local file to the store. Its rows take the place of old in the table's order.
func uploadInPlaceOf(ctx context.Context, t Task, old iceberg.DataFile, file parquetfile.File, columns schema.Columns) (iceberg.DataFile, error) {
	uploaded, err := t.Table.UploadInPlaceOf(ctx, old, file.Path, columns)
	if err != nil {
		return uploaded, err
	}
	return uploaded, os.Remove(file.Path)
}

// replaced is the table's data files that lose rows, and the files with the rows that they keep.
type replaced struct {
	remove, add []iceberg.DataFile
	rows        int64
	held        []int64
}

// replaceOldRows rewrites the data files that hold one of the new keys, or all of them when a type has changed.
// keys are those of the new rows, and do not count for a key of items.
func replaceOldRows(ctx context.Context, t Task, work *Workspace, types Types, k key, keys upsert.Keys) (r replaced, err error) {
	if k.ofItems != nil {
		if keys, err = upsert.KeysOfValues(ctx, work.engine, k.ofItems, k.columns); err != nil {
			return r, err
		}
	}
	files, paths, err := filesToSearch(ctx, t, work, types, keys)
	if err != nil || len(files) == 0 {
		return r, err
	}
	view, err := work.engine.NewView(t.Columns, types.Columns, types.Decision.Respell)
	var within upsert.Keys
	switch {
	case err != nil:
	case k.narrow != nil:
		keys, r.held, err = keys.Narrowed(ctx, view, paths, k.ofItems, *k.narrow)
	case k.params != nil:
		within, err = upsert.KeysOfValues(ctx, work.engine, k.loaded, k.params)
	}
	if err != nil {
		return r, err
	}
	dropped, err := keys.FindReplaced(ctx, view, paths, within)
	if err != nil {
		return r, err
	}
	if k.ofItems != nil && k.narrow == nil && slices.Max(dropped.Counts) > 0 {
		if r.held, err = dropped.CountByKey(ctx, k.ofItems, k.columns); err != nil {
			return r, err
		}
	}
	var staying []int
	for i, file := range files {
		if dropped.Counts[i] == 0 && !types.retyped {
			continue
		}
		r.remove = append(r.remove, file)
		if r.rows += dropped.Counts[i]; dropped.Counts[i] < file.Rows {
			staying = append(staying, i)
		}
	}
	r.add, err = rewrite(ctx, t, types, dropped, files, staying)
	return r, err
}

// rewrite uploads, for each of some positions among files, a copy without the dropped rows.
func rewrite(ctx context.Context, t Task, types Types, dropped upsert.Dropped, files []iceberg.DataFile, positions []int) ([]iceberg.DataFile, error) {
	// The footers of the widest files take up to half of this.
	const memoryPerFile = 256 << 20
	uploaded := make([]iceberg.DataFile, len(positions))
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(max(1, min(runtime.GOMAXPROCS(0), int(cmp.Or(t.Env.MemoryLimit, duckdb.DefaultMemory)/2/memoryPerFile))))
	for i, position := range positions {
		all.Go(func() error {
			rest, err := dropped.Rewrite(ctx, position)
			if err == nil {
				uploaded[i], err = uploadInPlaceOf(ctx, t, files[position], rest, types.Columns)
			}
			return err
		})
	}
	return uploaded, all.Wait()
}

// filesToSearch returns the old files that may have to be rewritten, and their local paths.
func filesToSearch(ctx context.Context, t Task, work *Workspace, types Types, keys upsert.Keys) (files []iceberg.DataFile, paths []string, err error) {
	files = work.old.Files
	if !types.retyped {
		if files, err = mayHold(ctx, work.old.Files, keys); err != nil || len(files) == 0 {
			return nil, nil, err
		}
	}
	paths, err = work.fetch(ctx, t, files)
	return files, paths, err
}

// mayHold returns the old files whose bounds do not rule out every key.
func mayHold(ctx context.Context, old []iceberg.DataFile, keys upsert.Keys) (files []iceberg.DataFile, _ error) {
	may, err := keys.MayHold(ctx, len(old), func(i int, c schema.Column) duckdb.Bounds {
		return runenv.BoundsOf(old[i], c)
	})
	for i, ok := range may {
		if ok {
			files = append(files, old[i])
		}
	}
	return files, err
}
