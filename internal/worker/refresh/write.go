package refresh

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/read/spool"
	"daybook.dev/daybook/internal/plan/check"
)

// A data file ends with an item once it has this many bytes of cells. An Append's is smaller, so that a large
// item that comes again takes whole data files with it, and nothing is rewritten.
const appendFileBytes, snapshotFileBytes = 4 << 20, 48 << 20

// waitingFiles is how far the making of data files may run ahead of their upload.
const waitingFiles = 4

// newFiles are the data files with the new rows. Each list has all of them, in order, or is empty.
type newFiles struct {
	local    []parquetfile.File
	uploaded []iceberg.DataFile
}

// write turns the staged rows that pass spec.where into data files.
func write(ctx context.Context, t Task, work *Workspace, batch Batch, types Types) (files newFiles, err error) {
	switch {
	case batch.Uploaded != nil:
		files.uploaded, work.Passed, err = batch.Uploaded(ctx, types)
	case len(t.Spec.Keys) > 0 && check.RepeatedKeys(t.Spec) == v1alpha1.RepeatedKeysKeepLast:
		// The merge may yet take rows out of them, so the upload waits for it.
		files.local, err = WriteLocal(ctx, t, work, batch, types)
	default:
		files, err = writeAndUpload(ctx, t, work, batch, types)
	}
	return files, err
}

// WriteLocal leaves the data files in the scratch folder.
func WriteLocal(ctx context.Context, t Task, work *Workspace, batch Batch, types Types) (files []parquetfile.File, err error) {
	err = writeEach(ctx, t, work, batch, types, func(file parquetfile.File) error {
		files = append(files, file)
		return nil
	})
	return files, err
}

// writeAndUpload sends each data file to the store while the next is made. It keeps a local copy only for keys and checks.
func writeAndUpload(ctx context.Context, t Task, work *Workspace, batch Batch, types Types) (files newFiles, err error) {
	made := make(chan parquetfile.File, waitingFiles)
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error {
		defer close(made)
		return writeEach(ctx, t, work, batch, types, func(file parquetfile.File) error {
			select {
			case made <- file:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	both.Go(func() error {
		for file := range made {
			uploaded, err := t.Table.Upload(ctx, file.Path, types.Columns)
			if err != nil {
				return err
			}
			files.uploaded = append(files.uploaded, uploaded)
			if len(t.Spec.Keys) > 0 || t.Spec.Expect.ChecksRows() {
				files.local = append(files.local, file)
			} else if err := os.Remove(file.Path); err != nil {
				return err
			}
		}
		return nil
	})
	err = both.Wait()
	return files, err
}

// writeEach calls use with each data file as soon as it is whole.
func writeEach(ctx context.Context, t Task, work *Workspace, batch Batch, types Types, use func(parquetfile.File) error) error {
	output := spool.Output{
		Columns: types.Columns, Added: func(item int) []string { return batch.Origins[item].Values },
		FileBytes: appendFileBytes, Writers: writers(t.Env.MemoryLimit),
	}
	if t.IsSnapshot() {
		output.FileBytes = snapshotFileBytes
	}
	if len(t.Spec.Where) == 0 {
		return batch.Stage.Write(ctx, types.Decision, output, use)
	}
	filters := make([][]expr.Filter, len(t.Resolved.Combinations))
	for i, c := range t.Resolved.Combinations {
		filters[i] = c.Where
	}
	sieve, err := work.engine.NewSieve(types.Columns, filters)
	if err != nil {
		return err
	}
	work.Passed = nil
	// One more column tells the sieve which combination's filters apply to a row.
	output.Columns = append(slices.Clone(output.Columns), sieve.Set)
	output.Added = func(item int) []string {
		return append(slices.Clone(batch.Origins[item].Values), strconv.Itoa(batch.Origins[item].Combination))
	}
	return batch.Stage.Write(ctx, types.Decision, output, func(file parquetfile.File) error {
		kept, passed, err := sieve.Apply(ctx, file)
		if t.Spec.Expect.ChecksRows() {
			work.Passed = append(work.Passed, passed)
		}
		if err != nil || kept.Rows == 0 {
			return err
		}
		return use(kept)
	})
}

// writers is one more than the cores, since one mostly waits to append its row group. They may take a quarter of the memory.
func writers(memoryLimit int64) int {
	return min(runtime.GOMAXPROCS(0)+1, int(cmp.Or(memoryLimit, duckdb.DefaultMemory)/4/spool.WriterBytes))
}

func localPaths(files []parquetfile.File) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}
