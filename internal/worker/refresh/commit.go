package refresh

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/publish"
	"daybook.dev/daybook/internal/worker/refresh/expect"
)

// draft is what the steps have made, for the commit.
type draft struct {
	listing Listing
	batch   Batch
	// change has only the columns and the data files.
	change iceberg.Change
	memory expect.Memory
	result v1alpha1.RunResult
}

// changeWithoutRows keeps the table as it is. Only a table can hold last_refresh, so if there is none, one is made with
// the columns that are known.
func changeWithoutRows(t Task) iceberg.Change {
	change := iceberg.Change{Columns: t.Columns}
	if !t.State.Exists {
		change.Columns, _ = t.Table.Assign(t.Resolved.Params)
	}
	return change
}

// commit ends a refresh. It returns the Run's whole result.
func commit(ctx context.Context, t Task, d draft) (v1alpha1.RunResult, error) {
	change, err := record(t, d)
	if err != nil {
		return d.result, err
	}
	return commitChange(ctx, t, change, d.result)
}

// commitChange is the only place where a Run commits.
func commitChange(ctx context.Context, t Task, change iceberg.Change, result v1alpha1.RunResult) (v1alpha1.RunResult, error) {
	t.Env.Log.Debug("committing", "added", len(change.Add), "removed", len(change.Remove))
	change.Now, change.Scratch, change.Force = t.Env.Now(), t.Env.Scratch, t.Plan.Run.Force
	change.Retention, change.Timeout = retention(t.Plan, change.Now), t.Spec.TimeoutOrDefault()
	change.Then = func() { _ = t.Keeper.FollowTable(ctx) } // If this fails, the end of the Run tries again.
	committed, err := t.Table.Commit(ctx, change)
	if err != nil {
		return result, GeneralError{err}
	}
	result = succeed(Sum(result, v1alpha1.RunResult{Notes: committed.Notes}), t.Table.State(), false)
	if mayCleanUp := tellCatalog(ctx, t, &result); mayCleanUp && committed.CleanUpDue {
		// The clean-up cannot fail the Run, and takes at most a tenth of its time.
		ctx, cancel := context.WithTimeout(ctx, t.Spec.TimeoutOrDefault()/10)
		defer cancel()
		if err := t.Table.CleanUp(ctx, t.Spec.RetentionOrDefault()); err != nil {
			Note(&result, "unused files stay until a later refresh: %v", err)
		}
	}
	return result, nil
}

// tellCatalog publishes the table of a result that has one, and reports whether the catalog allows a clean-up. It
// cannot fail the Run.
func tellCatalog(ctx context.Context, t Task, result *v1alpha1.RunResult) (mayCleanUp bool) {
	published := publish.Table(ctx, t.Env, t.Plan, t.Table.Table)
	result.Table.Catalog = published.Status
	if published.Note != "" {
		Note(result, "%s", published.Note)
	}
	return published.MayCleanUp
}

// retention is spec.table.retention, or longer while a delivery that is owed needs an older snapshot.
func retention(p *plan.Plan, now time.Time) time.Duration {
	if p.Book.KeepSince.IsZero() {
		return p.Datasource.RetentionOrDefault()
	}
	return max(p.Datasource.RetentionOrDefault(), now.Sub(p.Book.KeepSince))
}

// record returns the change with everything that a commit stores beside its rows.
func record(t Task, d draft) (change iceberg.Change, err error) {
	change = d.change
	change.RunUID, change.At, change.Backfill = t.Plan.Run.UID, t.Plan.Run.At, t.Result.Backfill
	if t.lateOnly { // No attempt at the Run may take this commit for its end.
		change.RunUID += "/late"
	}
	items := d.listing.Items
	onlyLate := d.result.FilesUnchanged == 0 && len(items) > 0 && items[0].Combination >= t.own
	if !change.Backfill && !onlyLate {
		change.LastRefresh = t.Resolved.NextLastRefresh
	}
	// Late values leave the rows of the files that the last refresh listed as they are.
	change.KeepSources = len(items) == 0 && d.result.FilesUnchanged > 0 || onlyLate && !t.Plan.Run.Force && slices.Equal(change.Columns, t.Columns)
	if !change.KeepSources {
		change.Sources = stableFingerprints(d)
	}
	change.Result = report.Report{Result: d.result}.Encode()
	change.Memory, err = json.Marshal(d.memory)
	return change, err
}

// stableFingerprints returns the files' fingerprints, by which the next refresh skips them, but only if reading them
// again would give the same columns and values. The first refresh, for one, is not held to schemaChange: Fail.
func stableFingerprints(d draft) iceberg.Sources {
	switch listed := d.listing.Fingerprints; {
	case listed.IsZero() || !d.batch.Stage.FitsUnchanged(d.change.Columns, d.batch.Added):
		return iceberg.Sources{}
	case d.batch.Stage.NeedsAllSources(d.change.Columns):
		return iceberg.Sources{All: listed.All}
	default:
		return listed
	}
}

// findEarlierCommit returns the result that an earlier attempt at this Run stored with its commit, if there is one.
func findEarlierCommit(ctx context.Context, t Task) (result v1alpha1.RunResult, found bool, _ error) {
	if t.Plan.Run.DryRun {
		return result, false, nil
	}
	stored, found, err := t.Table.FindRun(ctx, t.Plan.Run.UID)
	if err != nil || !found {
		return result, false, err
	}
	earlier, err := report.Decode(string(stored))
	if err != nil {
		return result, false, err
	}
	result = earlier.Result
	if t.Env.Shard == nil { // To a shard it is most often another shard's commit.
		Note(&result, "an earlier attempt of this Run had already committed")
	}
	if err := t.Table.WriteHint(ctx, t.Env.Scratch); err != nil {
		Note(&result, "%v", err)
	}
	return succeed(result, t.Table.State(), false), true, nil
}
