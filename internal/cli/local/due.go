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
	"daybook.dev/daybook/internal/plan/timing"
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

// StillWaiting returns the time of a Run from an earlier day that has yet to get its files: they are due today, or no call
// has come since its last poll.
func (r *Runner) StillWaiting(ctx context.Context, f v1alpha1.Feed, now time.Time) (at time.Time, found bool) {
	at, isDueToday := due.FromLastEvening(f, now)
	// What a closed day's Run asks for is left to the next business day's.
	if at.IsZero() || due.At(f, at).Due.IsZero() || !isDueToday && timing.BusinessOf(f).Rests(at) {
		return at, false
	}
	days, _ := r.Days(ctx, f) // Its Run says why those cannot be read.
	// A later refresh has looked for that Run's values too, and an earlier time would now be a backfill.
	if len(days) == 0 && !isDueToday || slices.ContainsFunc(days, func(d book.Day) bool { return d.At.After(at) }) {
		return at, false
	}
	return at, slices.ContainsFunc(status.DueDays(f, at), func(date string) bool {
		return !slices.ContainsFunc(days, func(d book.Day) bool {
			return d.Date == date && (d.State == book.Complete || d.State == book.StateSkipped || d.State.IsTrouble() && !isDueToday)
		})
	})
}

// HasDueBy reports a Datasource that cron is to call more than once for a scheduled time.
func (m *Manifests) HasDueBy(namespace, name string) bool {
	source := m.worlds[namespace].Datasources[name]
	return source != nil && source.Spec.Files != nil && source.Spec.Files.DueBy != ""
}

// WaitsForLater reports a refresh that has polled for the files of a scheduled time after the given one.
func (m *Manifests) WaitsForLater(refresh *v1alpha1.Run, than time.Time) bool {
	source := m.worlds[refresh.Namespace].Datasources[refresh.Spec.DatasourceRef.Name]
	scheduled, _ := timing.StandsFor(source.FeedSpec(), refresh.At())
	return IsWaiting(refresh) && scheduled.After(than)
}
