// Package timing answers from a feed's spec when it runs, which day a row belongs to, and which refreshes start an
// Output. It is pure: callers pass the time.
package timing

import (
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/calendar/schedule"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/plan/resolve"
)

// Zone returns the zone of a feed's schedule and placeholders.
func Zone(spec *v1alpha1.FeedSpec) (*time.Location, error) { return wallclock.Zone(spec.TimeZone) }

// Schedule returns a feed's schedule, as its Calendar narrows it, or nil when it has none.
func Schedule(spec *v1alpha1.FeedSpec) (*schedule.Schedule, error) { return resolve.Schedule(spec) }

// ScheduleInForce returns nil for a source that is absent, suspended or has no valid schedule.
func ScheduleInForce(source *v1alpha1.Datasource) *schedule.Schedule {
	if source == nil || source.Spec.Suspend {
		return nil
	}
	cron, _ := Schedule(&source.Spec.FeedSpec) // The source's own check reports a fault.
	return cron
}

// StandsFor returns the scheduled time that a Run with no cluster takes the place of, since cron starts none to the
// second: the last one on its day, or else the next. With no schedule that is at. It reports false if the day has none.
func StandsFor(spec *v1alpha1.FeedSpec, at time.Time) (_ time.Time, isDue bool) {
	cron, _ := Schedule(spec) // The Run reports a fault in either.
	zone, err := Zone(spec)
	if cron == nil || err != nil {
		return at, true
	}
	for _, scheduled := range []time.Time{cron.Latest(at), cron.Next(at)} {
		if dateIn(scheduled, zone) == dateIn(at, zone) {
			return scheduled, true
		}
	}
	return at, false
}

// NextRuns returns the first scheduled times after the given one. A schedule with a fault has none.
func NextRuns(spec *v1alpha1.FeedSpec, after time.Time, count int) []time.Time {
	times := []time.Time{}
	schedule, err := Schedule(spec)
	if err != nil || schedule == nil || spec.Suspend {
		return times
	}
	for range count {
		if after = schedule.Next(after); after.IsZero() {
			break
		}
		times = append(times, after)
	}
	return times
}

// WhenItRuns returns a line for each thing that starts a feed, including its next times.
func WhenItRuns(feed v1alpha1.Feed, next []time.Time) []string {
	if feed.FeedSpec().Suspend {
		return []string{"is suspended, and runs only when asked"}
	}
	var lines []string
	if output, ok := feed.(*v1alpha1.Output); ok && output.Spec.AfterRefresh {
		if sources := output.SourceNames(); len(sources) == 1 {
			lines = append(lines, Pace{Leaders: sources}.String())
		} else {
			// Which those are depends on other objects. The checker's preview says.
			lines = append(lines, "runs after those of its sources that refresh most often")
		}
	}
	for _, at := range next {
		lines = append(lines, "runs "+at.Format("Mon 2006-01-02 15:04 -07:00"))
	}
	if len(lines) == 0 && feed.FeedSpec().Schedule == "" {
		return []string{"has no schedule, and runs only when asked"}
	}
	return lines
}

// WaitsUntil returns the time up to which a Run waits for its files. It is zero for one that does not wait.
func WaitsUntil(run *v1alpha1.Run, parent v1alpha1.Feed) time.Time {
	ds, ok := parent.(*v1alpha1.Datasource)
	if !ok || ds.Spec.Files == nil || ds.Spec.Files.WaitFor == "" || run.Spec.DryRun {
		return time.Time{}
	}
	return run.At().Add(ds.Spec.Files.WaitFor.Or(0))
}
