package overview

import (
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/cli/ui/days"
	"daybook.dev/daybook/internal/plan/timing"
)

// freshnessSince judges a journal's last success as the manager would.
func freshnessSince(success time.Time, feed v1alpha1.Feed, feeds []v1alpha1.Feed, now time.Time) Cell {
	text, staleAfter := succeeded(success, now), feed.FeedSpec().StaleAfter.Or(0)
	if staleAfter <= 0 {
		return Cell{Text: text}
	}
	datasources := map[string]*v1alpha1.Datasource{}
	for _, other := range feeds {
		if ds, ok := other.(*v1alpha1.Datasource); ok && ds.Namespace == feed.GetNamespace() {
			datasources[ds.Name] = ds
		}
	}
	if now.Before(timing.AfterOpenTime(feed, timing.Leaders(feed, datasources), success, staleAfter)) {
		return Cell{days.Succeeded, "fresh", text}
	}
	return stale(feed, text)
}

// newestResult says how the day stands that was last asked for. A book keeps no Runs, so the words are a day's.
func newestResult(feed v1alpha1.Feed, all []book.Day, now time.Time) (_ Cell, found bool) {
	var newest book.Day
	for _, d := range all {
		if !d.At.Before(newest.At) && d.State != book.Pending && d.State != book.Unknown {
			newest = d
		}
	}
	c, err := days.New(days.History{Feed: feed, Now: now})
	if newest.At.IsZero() || err != nil {
		return Cell{}, false
	}
	cell := Cell{days.Missing, strings.ToLower(string(newest.State)), days.FormatTime(newest.At, wallclock.ZoneOrUTC(feed.FeedSpec().TimeZone)) + ": " + c.Summary(newest)}
	switch newest.State {
	case book.Complete:
		cell.State = days.Succeeded
	case book.StateSkipped:
		cell.State = days.Skipped
	case book.StateFailed:
		cell.State = days.Failed
	}
	return cell, true
}
