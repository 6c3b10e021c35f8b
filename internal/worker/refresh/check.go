package refresh

import (
	"context"
	"errors"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/read"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/worker/refresh/expect"
	"daybook.dev/daybook/internal/worker/refresh/rules"
)

// Checks of what was read are called from this file, apart from those of keys, which the merge makes. All run before
// the commit, with or without shards.
// A check of a file as it came belongs in checkSources, one of the rows' values in examine, and one of their counts in checkRows.

// ErrNeedsAllFiles asks for the refresh to start over with Task.ReadsAll. Unchanged files have a say in any change
// to the columns, and may then give other values: 1,000 is 1000 as an integer, but stays 1,000 as text.
var ErrNeedsAllFiles = errors.New("the changed files do not fit the table's columns as they are")

// checkSources refuses items that have the wrong columns or seem cut short. It returns the table's Memory with how they ended.
func checkSources(ctx context.Context, t Task, work *Workspace, listing Listing, batch Batch) (memory expect.Memory, err error) {
	old := work.old
	if t.IsSnapshot() && !t.Plan.Run.Force {
		if old, err = t.Table.Snapshot(ctx, ""); err != nil {
			return memory, err
		}
	}
	if err := batch.Stage.CheckNames(usualColumns(old, t.IsSnapshot()), old.Columns); err != nil {
		return memory, err
	}
	memory = t.Memory.Clone()
	if err := memory.CheckEndings(expectation(t, batch)); err != nil {
		return memory, err
	}
	if t.Spec.Files != nil {
		if err := memory.CheckBlanks(expectation(t, batch)); err != nil {
			return memory, err
		}
	}
	if err := checkKeyColumns(t, batch); err != nil {
		return memory, err
	}
	if listing.Result.FilesUnchanged > 0 && !batch.Stage.FitsUnchanged(t.Columns, batch.Added) {
		return memory, ErrNeedsAllFiles
	}
	return memory, nil
}

// checkRows refuses a change that takes too many rows from the table. It returns memory with the new sizes.
func checkRows(t Task, memory expect.Memory, batch Batch, m merged) (_ expect.Memory, err error) {
	switch memory = memory.Clone(); {
	case t.IsSnapshot():
		rangeValues := map[string]bool{}
		for i := range t.Resolved.Combinations {
			rangeValues[t.joinValues(i, false)] = true
		}
		err = memory.CheckSnapshot(expectation(t, batch), expect.Rebuild{
			Held: t.State.Rows, Rows: m.result.RowsWritten, Values: int64(len(rangeValues)), EndsAppend: t.endsAppend,
		})
	case m.key.ofItems != nil:
		err = memory.CheckKeys(expectation(t, batch), m.key.groups(m.held), t.Resolved.FixedFolder)
	}
	return memory, err
}

// checkMinRows applies spec.expect.minRows, also to items that have nothing to load. It returns the table's Memory with what
// force has let in, and adds its notes to result.
func checkMinRows(t Task, batch Batch, result *v1alpha1.RunResult) (expect.Memory, error) {
	// A dry run stops reading once it has enough rows to show.
	if t.Spec.Expect.MinRows == 0 || t.Plan.Run.DryRun && batch.Result.RowsRead >= PreviewRows {
		return t.Memory, nil
	}
	memory := t.Memory.Clone()
	notes, err := memory.CheckMinRows(expectation(t, batch))
	result.Notes = append(result.Notes, notes...)
	return memory, t.FailUnlessDry(result, err)
}

// examined is what the new rows show by themselves.
type examined struct {
	breaches []expect.Breach
	// unique is nil without spec.expect.unique.
	unique *rules.Unique
}

// examine evaluates spec.expect's rules. It comes before the merge, while the files still have the rows in the order of their lines.
func examine(ctx context.Context, t Task, work *Workspace, batch Batch, types Types, files []parquetfile.File, scrub func(string) string) (
	e examined, err error,
) {
	if len(files) == 0 && !t.Plan.Run.DryRun { // An empty file may lack the columns.
		return e, nil
	}
	rows := &rules.Rows{
		DB: work.engine, Columns: types.Columns, Files: files, Stage: batch.Stage, Sources: len(batch.Origins), Passed: work.Passed, Scrub: scrub,
	}
	if e.breaches, err = rows.Breaches(ctx, t.Spec.Expect.Rules); err != nil || len(t.Spec.Expect.Unique) == 0 || len(types.Columns) == 0 {
		return e, err
	}
	var lastOf []string
	if check.RepeatedKeys(t.Spec) == v1alpha1.RepeatedKeysKeepLast {
		lastOf = t.Spec.Keys
	}
	unique, err := rows.Unique(ctx, t.Spec.Expect.Unique, lastOf)
	e.unique = &unique
	return e, err
}

// generalIfOfSpec keeps a misspelt check from making every file a bad one.
func generalIfOfSpec(err error) error {
	if rules.IsOfSpec(err) {
		return GeneralError{err}
	}
	return err
}

// checkValues refuses rows that break a rule, or repeat one of the old files or each other. It returns memory with what force
// has let in, and adds its notes to result.
func checkValues(ctx context.Context, t Task, work *Workspace, memory expect.Memory, batch Batch, e examined, old []iceberg.DataFile,
	result *v1alpha1.RunResult,
) (_ expect.Memory, err error) {
	if e.unique != nil {
		if old, err = mayHold(ctx, old, e.unique.Keys); err != nil {
			return memory, err
		}
		paths, err := work.fetch(ctx, t, old)
		if err != nil {
			return memory, GeneralError{err}
		}
		repeats, err := e.unique.Breach(ctx, paths)
		if err != nil {
			return memory, err
		}
		e.breaches = append(e.breaches, repeats)
	}
	if len(e.breaches) == 0 {
		return memory, nil
	}
	memory = memory.Clone()
	notes, err := memory.CheckBreaches(expectation(t, batch), e.breaches)
	result.Notes = append(result.Notes, notes...)
	return memory, err
}

// checkAlone is for rows that are not merged, so it does not compare them with the table's. It returns what a Run would note.
func checkAlone(ctx context.Context, t Task, work *Workspace, batch Batch, types Types, files []parquetfile.File, scrub func(string) string) (
	result v1alpha1.RunResult, _ error,
) {
	values, err := examine(ctx, t, work, batch, types, files, scrub)
	if err == nil {
		_, err = checkValues(ctx, t, work, t.Memory, batch, values, nil, &result)
	}
	return result, err
}

// culprits returns the items that a check has found at fault, if the failure is one that knows them.
func culprits(items []Item, failure error) (bad []BadItem) {
	if refusal, ok := errors.AsType[*expect.Refusal](failure); ok {
		for i, item := range items {
			if cause, found := refusal.Causes[i]; found {
				bad = append(bad, BadItem{Item: item, Cause: cause})
			}
		}
	}
	return bad
}

func checkKeyColumns(t Task, batch Batch) error {
	for i, key := range t.Spec.Keys {
		if file, found := batch.Stage.FileWithout(key); found {
			return fault.Permanentf("%s has no column %s, which spec.keys[%d] names: have the source corrected, change the key, or list its new name in spec.columns[].aliases", file, key, i)
		}
	}
	return nil
}

// expectation is the refresh as package expect sees it. A backfill's sizes are dated by the table's latest time, not its own.
func expectation(t Task, batch Batch) expect.Refresh {
	at := wallclock.Later(t.Plan.Run.At, t.State.LatestAt)
	r := expect.Refresh{Rules: t.Spec.Expect, Force: t.Plan.Run.Force, At: at, Sources: make([]expect.Source, len(batch.Origins))}
	for i, origin := range batch.Origins {
		r.Sources[i] = origin.Source
		r.Sources[i].Reads, r.Sources[i].IsLoaded = batch.Stage.Reads(i), t.Targets[origin.Combination].IsLoaded
	}
	return r
}

// usualColumns goes by the newest rows, since an Append keeps the columns that its source has long dropped.
func usualColumns(old iceberg.Snapshot, isSnapshot bool) (usual []read.Usual) {
	const recentFiles = 8
	recent := old.Files[max(0, len(old.Files)-recentFiles):]
	for _, c := range old.Columns {
		rows, nulls, isLive := int64(0), int64(0), true
		for _, file := range recent {
			if absent := max(0, file.Stats[c.ID].Nulls); file.Rows > 0 {
				rows, nulls, isLive = rows+file.Rows, nulls+absent, absent < file.Rows
			}
		}
		if column := (read.Usual{Name: c.Name, Absent: 1}); isLive || isSnapshot {
			if rows > 0 {
				column.Absent = float64(nulls) / float64(rows)
			}
			usual = append(usual, column)
		}
	}
	return usual
}
