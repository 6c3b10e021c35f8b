package timing

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/calendar/business"
	"daybook.dev/daybook/internal/calendar/schedule"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/plan/resolve"
)

// KeepsBusinessDays reports whether a feed expects nothing on closed days: it narrows its schedule, or counts in bd.
func KeepsBusinessDays(feed v1alpha1.Feed) bool {
	return feed.FeedSpec().IsNarrowed() || resolve.CountsBusinessDays(feed)
}

// Business is the calendar of a feed that keeps business days. Its methods take nil for a feed that expects every day.
type Business struct {
	feed v1alpha1.Feed
	days *business.Calendar
	zone *time.Location
	// cron is the schedule as it is written, or nil.
	cron *schedule.Schedule
}

// BusinessOf returns nil also while a feed's business days are unknown, so that no trouble is hidden then.
func BusinessOf(feed v1alpha1.Feed) *Business {
	if !KeepsBusinessDays(feed) {
		return nil
	}
	spec := feed.FeedSpec()
	days, err := resolve.BusinessDays(spec)
	if err != nil {
		return nil
	}
	cron, _ := Schedule(&v1alpha1.FeedSpec{Schedule: spec.Schedule, TimeZone: spec.TimeZone}) // The feed's own check reports a fault.
	return &Business{feed, days, wallclock.ZoneOrUTC(spec.TimeZone), cron}
}

// Elapse returns when a length of time has passed since another. Closed days do not count.
func (b *Business) Elapse(since time.Time, length time.Duration) time.Time {
	if b == nil {
		return since.Add(length)
	}
	return b.days.Elapse(since.In(b.zone), length)
}

// AfterOpenTime returns when a length of time has passed for a feed with those Leaders. An Output that only follows
// refreshes, and has no business days of its own, rests while its sources do.
func AfterOpenTime(feed v1alpha1.Feed, leaders []*v1alpha1.Datasource, since time.Time, length time.Duration) time.Time {
	own := BusinessOf(feed)
	if own != nil || len(leaders) == 0 || feed.FeedSpec().Schedule != "" {
		return own.Elapse(since, length)
	}
	var ends []time.Time
	for _, leader := range leaders {
		ends = append(ends, BusinessOf(leader).Elapse(since, length))
	}
	return slices.MinFunc(ends, time.Time.Compare)
}

// Closed says why a day of the book is closed, or returns "".
func (b *Business) Closed(day string) string {
	date, err := time.Parse(time.DateOnly, day)
	if b == nil || err != nil || b.days.IsOpen(date) {
		return ""
	}
	return fmt.Sprintf("not a business day (%s)", b.days.WhyClosed(date))
}

// followsSources reports an Output whose sources alone say when it runs.
func (b *Business) followsSources() bool {
	output, ok := b.feed.(*v1alpha1.Output)
	return ok && output.Spec.AfterRefresh && b.cron == nil
}

// isDaily reports whether the Run at a time is one of a daily series. One with no schedule counts as such.
func (b *Business) isDaily(at time.Time) bool {
	if b.cron == nil || len(b.feed.FeedSpec().BusinessDayOfMonth) > 0 {
		return b.cron == nil && !b.followsSources()
	}
	year, month, day := at.In(b.zone).Date()
	start := func(offset int) time.Time {
		return wallclock.Reached(time.Date(year, month, day+offset, 0, 0, 0, 0, time.UTC), b.zone)
	}
	return slices.ContainsFunc([]int{-1, 1}, func(offset int) bool {
		return b.cron.Next(start(offset).Add(-time.Second)).Before(start(offset + 1))
	})
}

// Rests reports whether a time is on a closed day of a daily feed. A weekly Run on Saturday is meant to be there.
func (b *Business) Rests(at time.Time) bool {
	return b != nil && !b.days.IsOpen(at.In(b.zone)) && b.isDaily(at)
}

var startOfLongPeriod = lazy.Regexp(`\{\s*start_of_(week|month|year)`)

// Unexpected says why nothing need come for a want, or returns "". A week's or a month's data is expected even if its
// date is a Sunday. wantsAt gives all that a Run stands for.
func (b *Business) Unexpected(w book.Want, wantsAt func(time.Time) []book.Want) string {
	why := b.Closed(w.Day)
	if why == "" || !b.isOneDay(w) {
		return ""
	}
	if b.isDaily(w.At) || slices.ContainsFunc(wantsAt(w.At), func(other book.Want) bool { return b.Closed(other.Day) == "" }) {
		return why
	}
	return ""
}

// isOneDay reports whether a want's date stands for that day alone.
func (b *Business) isOneDay(w book.Want) bool {
	if ds, ok := b.feed.(*v1alpha1.Datasource); ok {
		if ranged, hasRange := DayVariableOf(&ds.Spec); hasRange {
			scope, _ := resolve.ScopeOf(&ds.Spec)
			return scope.StepsByDay(ranged.Index)
		}
	}
	return w.Day == dateIn(w.At, b.zone) || !slices.ContainsFunc(slices.Concat(resolve.TemplateInputs(b.feed)...), startOfLongPeriod().MatchString)
}

// Around returns, for a time on a closed day, the feed's nearest Runs on business days. It reports false if there are none.
func (b *Business) Around(at time.Time) (previous, next time.Time, found bool) {
	switch {
	case b == nil || b.days.IsOpen(at.In(b.zone)) || b.followsSources():
		return previous, next, false
	case b.cron == nil:
		local := at.In(b.zone)
		clock := wallclock.Reading(local).Sub(wallclock.Reading(local).Truncate(24 * time.Hour))
		return wallclock.Instant(b.days.Add(local, -1).Add(clock), b.zone), wallclock.Instant(b.days.Add(local, 1).Add(clock), b.zone), true
	}
	open := b.cron.Only(b.days.IsOpen)
	if spec := b.feed.FeedSpec(); spec.IsNarrowed() {
		open, _ = Schedule(spec) // Its cron and its days are valid.
	}
	previous, next = open.Latest(at), open.Next(at)
	return previous, next, !previous.IsZero() && !next.IsZero()
}

// WithClosed adds, as Skipped, the closed days between a book's first day and its last of which it has no record.
func (b *Business) WithClosed(known []book.Day) []book.Day {
	if b == nil {
		return known
	}
	var all []book.Day
	for i, day := range known {
		all = append(all, day)
		date, err := time.Parse(time.DateOnly, day.Date)
		for err == nil && i+1 < len(known) {
			date = date.AddDate(0, 0, 1)
			between := date.Format(time.DateOnly)
			if between >= known[i+1].Date {
				break
			}
			if why := b.Closed(between); why != "" {
				all = append(all, book.Day{Date: between, State: book.StateSkipped, Reason: why})
			}
		}
	}
	return all
}

// ChangedNothing reports a refresh that is known to have left every row as it was.
func ChangedNothing(result *v1alpha1.RunResult) bool {
	return result != nil && (result.Outcome == v1alpha1.OutcomeNoData || result.Outcome == v1alpha1.OutcomeUpToDate ||
		result.FilesUnchanged > 0 && result.FilesRead == 0)
}

// CalendarDigest returns a text that changes with a feed's Calendar. It is empty without one.
func CalendarDigest(spec *v1alpha1.FeedSpec) string {
	if spec.Calendar == nil {
		return ""
	}
	text, _ := json.Marshal(spec.Calendar) // A spec always has a JSON form.
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}
