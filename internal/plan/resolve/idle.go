package resolve

import (
	"errors"
	"slices"
	"time"

	"daybook.dev/daybook/internal/calendar/schedule"
	"daybook.dev/daybook/internal/placeholders"
)

// The other times at which a range is tried span a year, and fall on all hours and minutes.
const (
	probes    = 366
	probeStep = 25*time.Hour + 7*time.Minute
)

func isEmptyRange(found placeholders.Fault) bool {
	return errors.Is(found.Err, placeholders.ErrEmptyRange)
}

// bindOrIdle is Bind, but a range that is empty only now and then, as start_of_month .. today is, is up to date.
// It is a fault if it has yet to begin, has ended for good, or is empty at each time of the schedule.
func (r *resolver) bindOrIdle(run placeholders.Run) (*placeholders.Values, []placeholders.Fault) {
	values, faults := r.Scope.Bind(run)
	if !slices.ContainsFunc(faults, isEmptyRange) {
		return values, faults
	}
	if cron := r.schedule(); !r.hasValuesAround(run, cron, -probeStep) || !r.hasValuesAround(run, cron, probeStep) {
		return nil, faults
	}
	if faults = slices.DeleteFunc(faults, isEmptyRange); len(faults) > 0 {
		return nil, faults
	}
	return &placeholders.Values{UpToDate: true}, nil
}

// CheckSomeRunHasValues refuses a feed whose scheduled Runs all have nothing to do, whatever its ranges hold just now.
// A suspended one is only run by hand, at any time.
func (d *Templates) CheckSomeRunHasValues() {
	if _, err := BusinessDays(d.feed); err != nil || d.feed.Suspend || d.HasFaults() || len(d.declared.Variables) == 0 {
		return
	}
	cron := d.schedule()
	if cron != nil && cron.Next(d.run.At).IsZero() { // That is the schedule's fault.
		return
	}
	if !d.hasValuesAround(d.run, cron, -probeStep) && !d.hasValuesAround(d.run, cron, probeStep) {
		d.Forbidden(d.paths("variables"), "whenever the feed runs, a range is empty or has only closed days, so nothing would ever be read: "+
			"widen the range, as in today-1bd .. today, or change spec.schedule")
	}
}

// schedule is nil without a valid one. A Run may then be at any time.
func (r *resolver) schedule() *schedule.Schedule {
	cron, _ := Schedule(r.feed)
	return cron
}

// hasValuesAround reports whether an earlier Run, or with a positive step a later one, has no empty range.
func (r *resolver) hasValuesAround(run placeholders.Run, cron *schedule.Schedule, step time.Duration) bool {
	from := run.At
	for i := range probes {
		switch run.At = from.Add(time.Duration(i) * step); {
		case cron != nil && step > 0:
			run.At = cron.Next(run.At)
		case cron != nil:
			run.At = cron.Latest(run.At)
		}
		if run.At.IsZero() {
			return false
		}
		values, faults := r.Scope.Bind(run)
		hasOnlyClosedDays := values != nil && values.UpToDate && !r.Scope.UsesLastRefresh()
		if !hasOnlyClosedDays && !slices.ContainsFunc(faults, isEmptyRange) {
			return true
		}
	}
	return false
}
