package feed

import (
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/due"
)

// maxRepairedDays is how many a Run's spec holds.
const maxRepairedDays = 400

// willBringPage leaves out the Repair of restRun, which may wait all day.
func willBringPage(run *v1alpha1.Run) bool {
	return status.IsOutstanding(run) && !run.Spec.DryRun && !due.IsRest(run)
}

// restRun returns the Repair that goes on with the wait under dueBy, once a Run has loaded some files and ended.
func (s *state) restRun() *v1alpha1.Run {
	wait := due.Latest(s.feed)
	if !wait.LoadsWhatCame || !s.now.Before(wait.Until) || s.feed.FeedSpec().Suspend || book.CountTrouble(s.copy.Days) == 0 ||
		s.status.ActiveRun != nil || slices.ContainsFunc(s.runs, status.IsOutstanding) {
		return nil
	}
	at := s.status.LastScheduleTime.Time
	days := slices.DeleteFunc(status.DueDays(s.feed, at), func(date string) bool {
		return !slices.ContainsFunc(s.copy.Days, func(d book.Day) bool {
			// A day that has rows is Failed after a Repair that could not reach the server.
			return d.Date == date && (d.State == book.Incomplete || d.State == book.Missing || d.State == book.StateFailed && d.Rows > 0)
		})
	})
	if len(days) == 0 {
		return nil
	}
	if last := s.status.LastRun; last != nil {
		at = wallclock.Later(last.At.Time, at) // An earlier time would be a backfill, which a Snapshot refuses.
	}
	run := s.newRun(s.nameForBook("late"), v1alpha1.TriggerBook, at)
	run.Spec.Task, run.Spec.Days = v1alpha1.TaskRepair, days[max(0, len(days)-maxRepairedDays):]
	return run
}
