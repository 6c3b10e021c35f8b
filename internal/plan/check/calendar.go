package check

import (
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/calendar/business"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/plan/timing"
	"daybook.dev/daybook/internal/plan/valid"
)

// previewedDates is how many holidays or days of Runs a preview lists.
const previewedDates = 4

var calendarPath = specPath.Child("calendarRef")

// Calendar checks a Calendar, and previews its holidays from a time on.
func Calendar(calendar *v1alpha1.Calendar, at time.Time) findings.Verdict {
	var f findings.List
	if days := resolve.Calendar(&f, &calendar.Spec); days != nil {
		previewHolidays(&f, specPath, days, at)
	}
	return f.Result()
}

func previewHolidays(f *findings.List, path *field.Path, days *business.Calendar, from time.Time) {
	text := "no holiday within a year"
	if dates := days.Holidays(from, previewedDates); len(dates) > 0 {
		text = "next holidays: " + listDates(dates)
	}
	preview(f, path, text)
}

func preview(f *findings.List, path *field.Path, text string) {
	if len(f.Previews) < findings.MaxPreviews {
		f.Previews = append(f.Previews, findings.Preview{Field: path.String(), Text: text})
	}
}

func listDates(dates []time.Time) string {
	texts := make([]string, len(dates))
	for i, date := range dates {
		texts[i] = date.Format("Mon 2006-01-02")
	}
	return strings.Join(texts, ", ")
}

// checkBusinessDays checks calendarRef and what narrows a schedule. Package resolve reports an absent or invalid Calendar.
func checkBusinessDays(f *findings.List, feed v1alpha1.Feed, w World) {
	spec := feed.FeedSpec()
	checkNarrowing(f, spec, w.At)
	checkSourceCalendars(f, feed, w)
	if spec.CalendarRef != nil {
		valid.ObjectName(f, calendarPath.Child("name"), spec.CalendarRef.Name)
	}
	switch days, err := resolve.BusinessDays(spec); {
	case !timing.KeepsBusinessDays(feed):
		if spec.CalendarRef != nil {
			f.Warn(calendarPath, "the feed still expects every day: set runOn to BusinessDays, or count in bd")
		}
	case spec.CalendarRef == nil:
		preview(f, calendarPath, "not set, so business days are Monday to Friday")
	case err == nil:
		previewHolidays(f, calendarPath, days, w.At.In(wallclock.ZoneOrUTC(spec.TimeZone)))
	}
}

func checkNarrowing(f *findings.List, spec *v1alpha1.FeedSpec, at time.Time) {
	if !spec.IsNarrowed() {
		return
	}
	path := specPath.Child("runOn")
	if len(spec.BusinessDayOfMonth) > 0 {
		path = specPath.Child("businessDayOfMonth")
	}
	for i, place := range spec.BusinessDayOfMonth {
		if place == 0 {
			f.Invalid(path.Index(i), strconv.Itoa(int(place)), "the first business day is 1, and the last is -1")
			return
		}
	}
	if spec.Schedule == "" {
		f.Forbidden(path, "it narrows a schedule, and there is none: set schedule, as in 0 6 * * *, or remove this")
	}
	cron, _ := timing.Schedule(spec) // Other checks report the faults of the schedule, the zone and the Calendar.
	if cron == nil {
		return
	}
	var dates []time.Time
	for next := cron.Next(at.Add(-time.Second)); !next.IsZero() && len(dates) < previewedDates; {
		dates = append(dates, next)
		next = cron.Next(wallclock.Reached(time.Date(next.Year(), next.Month(), next.Day()+1, 0, 0, 0, 0, time.UTC), next.Location()).Add(-time.Second))
	}
	if len(dates) == 0 {
		f.Forbidden(path, "the schedule has no time on such a day, and would never run: write * for its days, or change this or the Calendar")
		return
	}
	preview(f, path, "next days: "+listDates(dates))
}

// checkSourceCalendars holds an Output back while it is unknown when its sources refresh.
func checkSourceCalendars(f *findings.List, feed v1alpha1.Feed, w World) {
	for _, name := range feed.SourceNames() {
		source := w.Datasources[name]
		if source == nil || !source.Spec.IsNarrowed() {
			continue
		}
		switch _, err := resolve.BusinessDays(&source.Spec.FeedSpec); {
		case err == nil:
		case source.Spec.Calendar == nil:
			f.NotFound(fromPath, v1alpha1.KindCalendar, source.Spec.CalendarRef.Name)
		default:
			f.Forbidden(fromPath, "for "+v1alpha1.KindDatasource+" "+name+", "+err.Error())
		}
	}
}
