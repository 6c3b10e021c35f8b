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
	// lastPoll is left for the last poll, so that the next scheduled Run is not late.
	lastPoll = 5 * time.Minute
)

// Wait is a Run's wait for its files.
type Wait struct {
	// Due is when a file that has not come is trouble, in the feed's zone. It is zero where dueBy does not apply.
	Due time.Time
	// Until is the time of the last poll. It is zero for a Run that does not wait.
	Until time.Time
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
	isScheduled := run.Labels[v1alpha1.LabelTrigger] == v1alpha1.TriggerSchedule && !run.Spec.Backfill && !run.Spec.DryRun && run.Spec.Task == ""
	if wait := At(feed, run.At()); isScheduled && !wait.Due.IsZero() {
		return wait
	}
	return Wait{Until: timing.WaitsUntil(run, feed)}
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
		return Wait{due, wallclock.Later(due, at.Add(waitFor.Or(0)))}
	}
	until := due.Add(longestOverdue)
	if next := cron.Next(wallclock.Later(due, at)); !next.IsZero() && next.Add(-lastPoll).Before(until) {
		until = wallclock.Later(due, next.Add(-lastPoll))
	}
	return Wait{due, until}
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
