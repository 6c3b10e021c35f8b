package refresh

import (
	"context"
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/timing"
	"daybook.dev/daybook/internal/protocol/report"
)

const barredCause = "its load was rolled back, so it is not read again until it changes, or by a Run that has force"

// rollBack commits the table as the last refresh up to a time left it.
func rollBack(ctx context.Context, t Task) (result v1alpha1.RunResult, _ error) {
	zone, err := timing.Zone(&t.Spec.FeedSpec)
	if err != nil {
		return result, fault.Permanentf("spec.timeZone: %w", err)
	}
	shown := func(at time.Time) string { return at.In(zone).Format(time.RFC3339) }
	history, err := t.Table.History("")
	if err != nil {
		return result, err
	}
	to, all := t.Plan.Run.RollbackTo, history.Revisions
	first := slices.IndexFunc(all, func(r iceberg.Revision) bool { return r.At.After(to) })
	switch result.Backfill = true; {
	case first < 0:
		Note(&result, "no refresh is later than %s: there is nothing to undo", shown(to))
		result.Outcome = v1alpha1.OutcomeUpToDate
		return succeed(result, t.State, false), nil
	case first == 0:
		return result, fault.Permanentf("the table has no snapshot from up to %s, since its oldest is of %s: choose a later time; "+
			"spec.table.retention says how long snapshots stay", shown(to), shown(all[0].At))
	}
	change, err := t.Table.Restoring(ctx, all[first-1].Snapshot)
	if err == nil {
		change.Entries, err = undo(ctx, t, all, first, zone, &result)
	}
	if err != nil {
		return result, err
	}
	var days []string
	for _, e := range change.Entries {
		days = append(days, e.Day)
	}
	days = slices.Compact(slices.Sorted(slices.Values(days)))
	Note(&result, "back to the refresh of %s, which undoes %s", shown(all[first-1].At), report.Count(len(all)-first, "commit"))
	if len(days) > 0 {
		Note(&result, "%s owed again: %s", report.Count(len(days), "day"), report.Some(days, ", "))
	}
	if t.Plan.Run.DryRun {
		return succeed(result, t.State, true), nil
	}
	change.RunUID, change.At, change.Result = t.Plan.Run.UID, all[first-1].At, report.Report{Result: result}.Encode()
	return commitChange(ctx, t, change, result)
}

// undo returns the entries that take back the commits from first on, and bar the files that the first of them brought in.
func undo(ctx context.Context, t Task, all []iceberg.Revision, first int, zone *time.Location, result *v1alpha1.RunResult) (entries []book.Entry, _ error) {
	undone, cause := all[first:], "rolled back to "+all[first-1].At.In(zone).Format(time.RFC3339)
	commits, firstDay := make([][]book.Entry, len(undone)), "9999-12-31"
	// Those from before the book have no entries.
	untold := 0
	for i, revision := range undone {
		var err error
		if commits[i], _, err = t.Table.Entries(ctx, book.Commit{Snapshot: revision.Snapshot}); err != nil {
			return nil, err
		}
		if untold == i && len(commits[i]) == 0 {
			untold++
		}
		for _, e := range commits[i] {
			firstDay = min(firstDay, e.Day)
		}
	}
	before, err := filesBefore(ctx, t, firstDay, undone[0].Snapshot)
	if err != nil {
		return nil, err
	}
	from, to := lastOf(all[:first+untold]), lastOf(all[:first])
	bars, err := haveSameFiles(ctx, t, from, to)
	var unseeded []book.Entry
	if err == nil && !bars {
		Note(result, "the book does not know which files the first undone refresh read, so none is barred: correct or remove any bad one now")
		unseeded, err = t.Keeper.Unseed(ctx, from, to, zone, cause)
	}
	if err != nil {
		return nil, err
	}
	for _, commit := range commits {
		back := before.Undo(commit, bars, cause)
		bars = bars && !slices.ContainsFunc(back, func(e book.Entry) bool { return e.Fingerprint != "" })
		entries = append(entries, back...)
	}
	// They come last, since undoing a later commit may put their rows back.
	entries = append(entries, unseeded...)
	for i, e := range entries {
		entries[i] = t.Keeper.Stamp(e)
	}
	return entries, nil
}

// lastOf returns the last of some commits, with the latest time that any of them stands for.
func lastOf(commits []iceberg.Revision) iceberg.Revision {
	last := commits[len(commits)-1]
	last.At = slices.MaxFunc(commits, func(a, b iceberg.Revision) int { return a.At.Compare(b.At) }).At
	return last
}

func haveSameFiles(ctx context.Context, t Task, a, b iceberg.Revision) (bool, error) {
	one, err := t.Table.Snapshot(ctx, a.Snapshot)
	if err != nil {
		return false, err
	}
	other, err := t.Table.Snapshot(ctx, b.Snapshot)
	return slices.EqualFunc(one.Files, other.Files, func(a, b iceberg.DataFile) bool { return a.Path == b.Path }), err
}

// filesBefore returns the files that the table held before a commit. It looks back a week further than a day, for
// files with no date in their names.
func filesBefore(ctx context.Context, t Task, day, snapshot string) (files book.Files, _ error) {
	date, _ := time.Parse(time.DateOnly, day) // With no date, all days are read.
	lineage := t.Table.Lineage()
	limit := lineage[slices.IndexFunc(lineage, func(c book.Commit) bool { return c.Snapshot == snapshot })].Sequence
	err := t.Keeper.Entries(ctx, date.AddDate(0, 0, -7).Format(time.DateOnly), "", func(s book.Segment, e book.Entry) error {
		if s.Commit.Sequence < limit && (s.Commit.Sequence > 0 || e.RunUID == "") {
			files.Add(e)
		}
		return nil
	})
	return files, err
}
