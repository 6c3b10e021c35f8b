package database

import (
	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/worker/refresh"
)

// Review goes on without rows where the columns alone say something: a result, unlike an API's answer, always has them.
func (source) Review(t refresh.Task, listing refresh.Listing, batch refresh.Batch) (v refresh.Verdict, _ error) {
	isDry, all := t.Plan.Run.DryRun, len(t.Resolved.Combinations)
	if isDry && all > 1 {
		refresh.Note(&v.Result, "ran the query for the first of %d combinations: %s", all, t.Resolved.Combinations[0].Label)
	}
	mayEmpty := t.Plan.Run.Force || t.Spec.Expect.MaxShrinkOrDefault() == 100 || t.State.Rows == 0
	switch v.Next = refresh.Load; {
	case batch.Result.RowsRead > 0:
	case len(listing.Items) == 0:
		v.Result.Outcome, v.Next = v1alpha1.OutcomeNoData, refresh.Stop
	case t.IsSnapshot() && !mayEmpty && len(listing.Items) == all:
		err := t.FailUnlessDry(&v.Result, fault.Permanentf("the query gave no rows, and a Snapshot would empty the table, so it is kept as it was: "+
			"check spec.database.query, or use mode Append for a feed that may have none; to accept this, run with force, or set spec.expect.maxShrink to 100%%"))
		return v, err
	case isDry, t.IsSnapshot(), len(t.KnownColumns()) == 0, t.IsKeyedByValues():
		refresh.Note(&v.Result, "the query gave no rows")
	default:
		refresh.Note(&v.Result, "the query gave no rows: none was added or removed")
		if v.Result.Outcome, v.Next = v1alpha1.OutcomeNoData, refresh.CommitNoRows; t.Result.Backfill {
			v.Next = refresh.Stop
		}
	}
	return v, nil
}
