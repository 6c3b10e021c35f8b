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

// bindOrIdle is Bind, but a range that is empty only now and then, as start_of_month .. today is, is no fault.
// It is one if it has yet to begin, has ended for good, or is empty at each time of the schedule.
func (r *resolver) bindOrIdle(run placeholders.Run) (_ *placeholders.Values, _ []placeholders.Fault, isIdle bool) {
	values, faults := r.Scope.Bind(run)
	if !slices.ContainsFunc(faults, isEmptyRange) || !r.hasValuesAround(run, -probeStep) || !r.hasValuesAround(run, probeStep) {
		return values, faults, false
	}
	faults = slices.DeleteFunc(faults, isEmptyRange)
	return nil, faults, len(faults) == 0
}

// hasValuesAround reports whether an earlier Run, or with a positive step a later one, has no empty range.
func (r *resolver) hasValuesAround(run placeholders.Run, step time.Duration) bool {
	cron, _ := schedule.Parse(r.schedule, run.Zone) // Without a valid one, a Run may be at any time.
	if cron != nil {
		cron = cron.Only(r.runsOn)
	}
	from := run.At
	for i := range probes {
		switch run.At = from.Add(time.Duration(i+1) * step); {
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
