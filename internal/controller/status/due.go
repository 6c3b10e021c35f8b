package status

import (
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/plan/due"
)

// DueDays returns, in order, the days whose files are due under dueBy for a feed's scheduled Run: its last day, and any
// others that are new since the Run of an earlier date. A gap from before must not hold up today's file.
func DueDays(feed v1alpha1.Feed, at time.Time) (days []string) {
	var known string
	if previous := due.Previous(feed, at); !previous.IsZero() {
		for _, want := range wantsAt(feed, previous) {
			known = max(known, want.Day)
		}
	}
	_, last := DaysAt(feed, at)
	for _, want := range wantsAt(feed, at) {
		if want.Day > known {
			days = append(days, want.Day)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(append(days, last))))
}

// overdue says why a Run's files are in trouble under dueBy, or returns "". As a rule a poll must have found so, since
// a file may come at the last minute, and a Run may start late.
func overdue(run *v1alpha1.Run, now time.Time) string {
	switch end := dueGraceEnd(run); {
	case run.Status.Due != nil && run.Status.Due.Overdue != "":
		return run.Status.Due.Overdue
	case !end.IsZero() && !now.Before(end):
		return "its files are due, and its Run has not been able to look for them: " + ProgressOf(run).Reason
	default:
		return ""
	}
}

// dueGraceEnd returns when a Run that is kept from polling is in trouble all the same, or else the zero time.
func dueGraceEnd(run *v1alpha1.Run) time.Time {
	if run.Status.Due == nil || run.Status.Phase != v1alpha1.RunPending {
		return time.Time{}
	}
	return wallclock.Later(run.Status.Due.Time.Time, run.CreationTimestamp.Time).Add(grace)
}
