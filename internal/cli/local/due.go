package local

import (
	"cmp"
	"context"
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/due"
)

// applyDueBy makes a Run before its due time one poll, after which a file that has not come is no trouble. The next
// call is the next poll.
func (r *Runner) applyDueBy(p *plan.Plan, run *v1alpha1.Run, f v1alpha1.Feed) {
	if dueAt := due.Of(run, f).Due; !dueAt.IsZero() && cmp.Or(r.Present, r.Now()).Before(dueAt) {
		p.Run.MayWait, p.Run.WaitsFrom = true, status.DueDays(f, run.At())[0]
		run.Status.Due = &v1alpha1.FilesDue{Time: *status.Seconds(dueAt)}
	}
}

// IsWaiting reports a Run that has left everything as it was, since its files have not come and are not due yet.
func IsWaiting(run *v1alpha1.Run) bool {
	return run != nil && run.Status.Result != nil && run.Status.Result.Outcome == v1alpha1.OutcomeNotReady
}

// LastEvening returns the time of a Run from the day before that, on a cluster, would still be waiting for its files.
func (r *Runner) LastEvening(ctx context.Context, f v1alpha1.Feed, now time.Time) (at time.Time, found bool) {
	if at, found = due.FromLastEvening(f, now); !found {
		return at, false
	}
	days, _ := r.Days(ctx, f) // Its Run says why those cannot be read.
	// A later refresh has looked for that evening's values too, and an earlier time would now be a backfill.
	if slices.ContainsFunc(days, func(d book.Day) bool { return d.At.After(at) }) {
		return at, false
	}
	return at, slices.ContainsFunc(status.DueDays(f, at), func(date string) bool {
		return !slices.ContainsFunc(days, func(d book.Day) bool {
			return d.Date == date && (d.State == book.Complete || d.State == book.StateSkipped)
		})
	})
}
