// Package due says when a Run's files are due, and how long it waits for them. It is pure.
package due

import (
	"errors"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/calendar/schedule"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/plan/timing"
)

const (
	// longestOverdue bounds the wait of a weekly or monthly feed, whose other Runs queue behind it.
	longestOverdue = 24 * time.Hour
	// PollInterval is how often a Run polls for its files. One is left for the last poll, so that the next Run is not late.
	PollInterval = 5 * time.Minute
)

// Wait is a Run's wait for its files.
type Wait struct {
	// Due is when a file that has not come is trouble, in the feed's zone. It is zero where dueBy does not apply.
	Due time.Time
	// Until is the time of the last poll. It is zero for a Run that does not wait.
	Until time.Time
	// LoadsWhatCame says that from Due on, the files that have come do not wait for the others. The Run then ends, and
	// a Repair waits in its place.
	LoadsWhatCame bool
}

// ParseClock returns how far past midnight a clock that shows a time of day is.
func ParseClock(text string) (time.Duration, error) {
	clock, err := time.Parse("15:04", text)
	if err != nil {
		return 0, errors.New(`write a time of day from "00:00" to "23:59", such as "09:30"; its zone is spec.timeZone`)
	}
	return time.Duration(clock.Hour())*time.Hour + time.Duration(clock.Minute())*time.Minute, nil
}

// Of returns a Run's wait. Only a scheduled Run has a due time: whoever asks for any other wants its answer.
func Of(run *v1alpha1.Run, feed v1alpha1.Feed) Wait {
	if IsRest(run) && feed != nil {
		wait := Latest(feed)
		return Wait{Until: wait.Until, LoadsWhatCame: wait.LoadsWhatCame}
	}
	if run.Spec.Task != "" {
		return Wait{}
	}
	isScheduled := run.Labels[v1alpha1.LabelTrigger] == v1alpha1.TriggerSchedule && !run.Spec.Backfill && !run.Spec.DryRun
	if wait := At(feed, run.At()); isScheduled && !wait.Due.IsZero() {
		return wait
	}
	return Wait{Until: timing.WaitsUntil(run, feed)}
}

// IsRest reports the Repair that waits for the rest of a scheduled Run's files.
func IsRest(run *v1alpha1.Run) bool {
	return run.Spec.Task == v1alpha1.TaskRepair && run.Labels[v1alpha1.LabelTrigger] == v1alpha1.TriggerBook
}

// Latest returns the wait of a feed's latest scheduled Run.
func Latest(feed v1alpha1.Feed) Wait {
	if at := feed.FeedStatus().LastScheduleTime; at != nil {
		return At(feed, at.Time)
	}
	return Wait{}
}

// At returns the wait of a feed's scheduled Run for a time. It is zero without a valid dueBy.
func At(feed v1alpha1.Feed, at time.Time) Wait {
	ds, ok := feed.(*v1alpha1.Datasource)
	if !ok || ds.Spec.Files == nil || ds.Spec.Files.DueBy == "" {
		return Wait{}
	}
	clock, err := ParseClock(ds.Spec.Files.DueBy)
	cron := scheduleOf(feed)
	if err != nil || cron == nil {
		return Wait{}
	}
	zone, date := dateOf(feed, at)
	due := wallclock.Reached(date.Add(clock), zone)
	// The date's first scheduled time decides for all of them, so that noon's Run is not given until tomorrow.
	first := cron.Next(wallclock.Reached(date, zone).Add(-time.Second))
	if !first.Before(wallclock.Reached(date.AddDate(0, 0, 1), zone)) {
		first = at
	}
	if first.After(due) {
		// Friday evening's file is due on Monday morning.
		business := timing.BusinessOf(feed)
		date = date.AddDate(0, 0, 1)
		for business.Closed(date.Format(time.DateOnly)) != "" && !business.Rests(at) {
			date = date.AddDate(0, 0, 1)
		}
		due = wallclock.Reached(date.Add(clock), zone)
	}
	if waitFor := ds.Spec.Files.WaitFor; waitFor != "" {
		return Wait{Due: due, Until: wallclock.Later(due, at.Add(waitFor.Or(0)))}
	}
	until := due.Add(longestOverdue)
	if next := cron.Next(wallclock.Later(due, at)); !next.IsZero() && next.Add(-PollInterval).Before(until) {
		until = wallclock.Later(due, next.Add(-PollInterval))
	}
	return Wait{Due: due, Until: until, LoadsWhatCame: ds.Spec.Files.Missing != v1alpha1.MissingFail}
}

// Previous returns a feed's last scheduled time on a date before that of at, or the zero time.
func Previous(feed v1alpha1.Feed, at time.Time) time.Time {
	cron := scheduleOf(feed)
	if cron == nil {
		return time.Time{}
	}
	zone, date := dateOf(feed, at)
	return cron.Latest(wallclock.Reached(date, zone).Add(-time.Second))
}

// FromLastEvening returns the scheduled time of the day before, if its files are due on the date of now and no later
// time has come.
func FromLastEvening(feed v1alpha1.Feed, now time.Time) (at time.Time, found bool) {
	if at = Previous(feed, now); at.IsZero() {
		return at, false
	}
	wait := At(feed, at)
	_, today := dateOf(feed, now)
	_, dueOn := dateOf(feed, wait.Due)
	next := scheduleOf(feed).Next(at)
	return at, !wait.Due.IsZero() && dueOn.Equal(today) && (next.IsZero() || now.Before(next))
}

func scheduleOf(feed v1alpha1.Feed) *schedule.Schedule {
	cron, _ := timing.Schedule(feed.FeedSpec()) // The feed's own check reports a fault.
	return cron
}

// dateOf returns a feed's zone, and the reading of its clock at the midnight before a time.
func dateOf(feed v1alpha1.Feed, t time.Time) (*time.Location, time.Time) {
	zone := wallclock.ZoneOrUTC(feed.FeedSpec().TimeZone)
	year, month, day := t.In(zone).Date()
	return zone, time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}
