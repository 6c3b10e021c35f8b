package resolve

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/calendar/business"
	"daybook.dev/daybook/internal/calendar/schedule"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/findings"
)

// ErrCalendar is in the error for a feed whose Calendar is absent or invalid.
var ErrCalendar = errors.New("the business days are not known")

// Calendar returns the business days that a Calendar's spec gives, and records its faults. It is nil if there are any.
func Calendar(f *findings.List, spec *v1alpha1.CalendarSpec) *business.Calendar {
	rules := business.Rules{Closed: dates(f, specPath.Child("closed"), spec.Closed), Open: dates(f, specPath.Child("open"), spec.Open)}
	for i, date := range spec.Open {
		if slices.Contains(spec.Closed, date) {
			f.Invalid(specPath.Child("open").Index(i), date, "it is in closed too: remove one")
		}
	}
	for day := time.Sunday; day <= time.Saturday; day++ {
		if slices.Contains(spec.WeekendOrDefault(), v1alpha1.Weekday(day.String())) {
			rules.Weekend = append(rules.Weekend, day)
		}
	}
	for _, name := range spec.Holidays {
		rules.Holidays = append(rules.Holidays, string(name))
	}
	days, err := business.New(rules)
	switch {
	case errors.Is(err, business.ErrNoWeek):
		f.Forbidden(specPath.Child("weekend"), err.Error())
	case err != nil:
		f.Forbidden(specPath.Child("holidays"), err.Error())
	}
	if f.HasFaults() {
		return nil
	}
	return days
}

func dates(f *findings.List, path *field.Path, texts []string) (parsed []time.Time) {
	for i, text := range texts {
		date, err := time.Parse(time.DateOnly, text)
		if err != nil {
			f.Invalid(path.Index(i), text, "write a date that exists, such as 2026-12-24")
		}
		parsed = append(parsed, date)
	}
	return parsed
}

// BusinessDays returns a feed's. They are Monday to Friday only if it names no Calendar.
func BusinessDays(spec *v1alpha1.FeedSpec) (*business.Calendar, error) {
	switch {
	case spec.Calendar == nil && spec.CalendarRef == nil:
		return business.Weekdays(), nil
	case spec.Calendar == nil:
		return nil, fmt.Errorf("%w: %s %q does not exist: create it, or fix spec.calendarRef", ErrCalendar, v1alpha1.KindCalendar, spec.CalendarRef.Name)
	}
	var f findings.List
	days := Calendar(&f, spec.Calendar)
	if days == nil {
		return nil, fmt.Errorf("%w: fix the %s: %w", ErrCalendar, v1alpha1.KindCalendar, f.Result().Err())
	}
	return days, nil
}

// Schedule returns a feed's schedule, or nil when it has none. If it is narrowed, the feed must have its Calendar.
func Schedule(spec *v1alpha1.FeedSpec) (*schedule.Schedule, error) {
	if spec.Schedule == "" {
		return nil, nil
	}
	zone, err := wallclock.Zone(spec.TimeZone)
	if err != nil {
		return nil, err
	}
	cron, err := schedule.Parse(spec.Schedule, zone)
	if err != nil || !spec.IsNarrowed() {
		return cron, err
	}
	switch days, err := BusinessDays(spec); {
	case err != nil:
		return nil, err
	case len(spec.BusinessDayOfMonth) > 0:
		return cron.Only(func(date time.Time) bool { return days.IsNthOfMonth(date, spec.BusinessDayOfMonth) }), nil
	default:
		return cron.Only(days.IsOpen), nil
	}
}

// useCalendar gives the templates their business days. If those are unknown, a stand-in lets other faults be found,
// and the findings are not Usable.
func (r *resolver) useCalendar(spec *v1alpha1.FeedSpec) {
	var err error
	r.feed = spec
	if r.run.Days, err = BusinessDays(spec); err == nil {
		return
	}
	r.run.Days, r.sampled = business.Weekdays(), true
	if path := r.paths("calendarRef"); spec.Calendar == nil {
		r.NotFound(path, v1alpha1.KindCalendar, spec.CalendarRef.Name)
	} else {
		r.Forbidden(path, err.Error())
	}
}

// CountsBusinessDays reports whether a feed's templates, parameters or variables have the unit bd.
func CountsBusinessDays(feed v1alpha1.Feed) bool {
	if ds, ok := feed.(*v1alpha1.Datasource); ok && slices.ContainsFunc(ds.Spec.Variables, placeholders.RangeCountsBusinessDays) {
		return true
	}
	return slices.ContainsFunc(slices.Concat(TemplateInputs(feed)...), placeholders.CountsBusinessDays)
}
