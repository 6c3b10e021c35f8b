package refresh

import (
	"context"
	"fmt"

	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/parquetfile"
)

// compact returns the draft with a change that also joins small data files. It takes at most a tenth of the Run's time.
// It fails the Run only when it finds that the table has lost rows: someone must hear of those while a backup still has them.
func compact(ctx context.Context, t Task, work *Workspace, d draft) (draft, error) {
	ctx, cancel := context.WithTimeout(ctx, t.Spec.TimeoutOrDefault()/10)
	defer cancel()
	runs, err := t.Table.MergeCandidates(ctx, d.change)
	for i := 0; err == nil && i < len(runs); i++ {
		d.change, err = joinFiles(ctx, t, work, d.change, runs[i])
	}
	if iceberg.IsDamage(err) && !t.Plan.Run.Force {
		return d, fmt.Errorf("merging small files: %w; until then, a refresh with force loads its rows without merging", err)
	}
	if err != nil {
		Note(&d.result, "small files stay until a later refresh: %v", err)
	}
	return d, nil
}

// joinFiles returns the change with one file in the place of several neighbours. After a failure it is still valid.
func joinFiles(ctx context.Context, t Task, work *Workspace, change iceberg.Change, files []iceberg.DataFile) (iceberg.Change, error) {
	paths, err := work.fetch(ctx, t, files)
	if err != nil {
		return change, err
	}
	local, err := parquetfile.Join(ctx, t.Env.Scratch, change.Columns, paths)
	if err != nil {
		return change, err
	}
	joined, err := uploadInPlaceOf(ctx, t, files[0], local, change.Columns)
	if err == nil {
		err = change.Merge(files, joined)
	}
	return change, err
}
