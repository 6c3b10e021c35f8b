package timing

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/calendar/business"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/resolve"
)

// Wants returns the period and the value of each of a refresh's Combinations, in their order.
func Wants(spec *v1alpha1.DatasourceSpec, refresh *resolve.Refresh, at time.Time) []book.Want {
	at = at.UTC()
	ranged, hasRange := DayVariableOf(spec)
	own := book.Period{Day: dateIn(at, refresh.Zone), Time: at}
	if !hasRange && spec.Files != nil {
		days, _ := resolve.BusinessDays(&spec.FeedSpec) // The refresh was resolved with them.
		if date, hasTime := dateInNames(spec, placeholders.Run{At: at, Zone: refresh.Zone, Days: days}); date != "" && hasTime {
			own.Day = date
		} else if date != "" {
			own = book.Period{Day: date}
		}
	}
	// Each refresh of a Snapshot replaces the table, so what an earlier one loaded does not count for it.
	isSnapshot := spec.ModeOrDefault() == v1alpha1.ModeSnapshot
	scope, _ := resolve.ScopeOf(spec)
	variables := scope.Variables()
	wants := make([]book.Want, len(refresh.Combinations))
	for i, c := range refresh.Combinations {
		w, leftOut := book.Want{At: at, Period: own}, -1
		if hasRange {
			w.Period, leftOut = book.Period{Day: c.Values[ranged.Index]}, ranged.Index
			if instant, err := time.Parse(time.RFC3339, w.Day); err == nil {
				w.Period = book.Period{Day: dateIn(instant, refresh.Zone), Time: instant.UTC()}
			}
		}
		if isSnapshot {
			if !w.Time.IsZero() {
				leftOut = -1
			}
			w.Time = at
		}
		w.Value = Label(variables, c.Values, leftOut)
		wants[i] = w
	}
	return wants
}

// ReadsByDate reports whether a Datasource has a range, or one date in its files' names.
func ReadsByDate(spec *v1alpha1.DatasourceSpec) bool {
	if _, hasRange := DayVariableOf(spec); hasRange || spec.Files == nil {
		return hasRange
	}
	date, _ := dateInNames(spec, placeholders.Run{At: paceEpoch, Zone: time.UTC, Days: business.Weekdays()})
	return date != ""
}

func dateInNames(spec *v1alpha1.DatasourceSpec, run placeholders.Run) (date string, hasTime bool) {
	side := placeholders.Declarations{Side: placeholders.Datasource, Parameters: spec.Parameters}
	return onlyDate(side, []string{spec.Files.Folder, spec.Files.Pattern}, run)
}

// Values returns the combinations of a Datasource's lists, as Wants names them. A page gives missing values by their
// places in it. It is empty for an Output.
func Values(spec *v1alpha1.DatasourceSpec, limits resolve.Limits, at time.Time) (values []string) {
	if spec == nil {
		return nil
	}
	all, isValid := resolve.ScopeOf(spec)
	zone, err := Zone(&spec.FeedSpec)
	if !isValid || err != nil {
		return nil
	}
	lists := placeholders.Declarations{Side: placeholders.Datasource}
	for i, v := range all.Variables() {
		if v.Kind == placeholders.Text {
			lists.Variables = append(lists.Variables, spec.Variables[i])
		}
	}
	scope, _ := placeholders.Declare(lists)
	bound, faults := scope.Bind(placeholders.Run{At: at, Zone: zone, MaxValues: limits.OrDefault().MaxValues})
	for i := 0; len(faults) == 0 && i < bound.Len(); i++ {
		values = append(values, Label(scope.Variables(), bound.Combination(i), -1))
	}
	return values
}

// Label names a combination in the book, without the variable at leftOut.
func Label(variables []placeholders.Variable, values []string, leftOut int) string {
	var parts []string
	for i, v := range variables {
		if i != leftOut {
			parts = append(parts, v.Name+"="+values[i])
		}
	}
	return strings.Join(parts, ", ")
}

var queryParameter = lazy.Regexp(`\$(\w+)`)

// DeliveryWant returns the period that an Output's Run stands for. isDated says that its rows are chosen by that day.
func DeliveryWant(spec *v1alpha1.OutputSpec, at time.Time) (_ book.Want, isDated bool) {
	zone := wallclock.ZoneOrUTC(spec.TimeZone) // A Run that is refused for its zone still needs a day.
	var templates []string
	for _, filter := range spec.Where {
		if templates = append(templates, filter.Values...); filter.Value != nil {
			templates = append(templates, *filter.Value)
		}
	}
	for _, use := range queryParameter().FindAllStringSubmatch(spec.Query, -1) {
		templates = append(templates, "{"+use[1]+"}")
	}
	dateAt := func(later int, days *business.Calendar) string {
		run := placeholders.Run{At: at, Zone: zone, Days: days}
		if later != 0 {
			run.At = at.In(zone).AddDate(0, 0, later)
		}
		date, _ := onlyDate(placeholders.Declarations{Side: placeholders.Output, Parameters: spec.Parameters}, templates, run)
		return date
	}
	// A date that stands still over a weekend is still one day's.
	staysFor := func(later int) bool { return dateAt(later, business.EveryDay()) == dateAt(0, business.EveryDay()) }
	days, _ := resolve.BusinessDays(&spec.FeedSpec) // Without them, a date in bd is no date.
	date := dateAt(0, days)
	isOpenEnded := spec.Query == "" && !slices.ContainsFunc(spec.Where, func(f v1alpha1.Filter) bool {
		return f.Operator != v1alpha1.AtLeast && f.Operator != v1alpha1.GreaterThan && (f.Value == nil || strings.Contains(*f.Value, "{"))
	})
	if isOpenEnded && date != "" && (staysFor(1) || staysFor(-1)) {
		date = "" // The start of a month to date is no day of its deliveries.
	}
	if isDated = date != ""; !isDated {
		date = dateIn(at, zone)
	}
	return book.Want{At: at.UTC(), Period: book.Period{Day: date, Time: at.UTC()}}, isDated
}

// placeholder finds a placeholder and its expression, and passes over an escaped brace.
var placeholder = lazy.Regexp(`\{\{|\{([^{}:]+)(?::[^{}]*)?\}`)

// onlyDate returns the date that templates hold, if they hold exactly one, and whether they change within a day.
func onlyDate(d placeholders.Declarations, templates []string, run placeholders.Run) (date string, hasTime bool) {
	text, at := strings.Join(templates, " "), run.At
	for _, line := range d.Parameters {
		if name, value, err := placeholders.SplitLine(line); err == nil {
			text = regexp.MustCompile(`(?i)\{\s*`+regexp.QuoteMeta(name)+`\s*\}`).ReplaceAllLiteralString(text, value)
		}
	}
	render := func(template string, at time.Time) string {
		scope, _ := placeholders.Declare(placeholders.Declarations{Side: d.Side})
		parsed, err := scope.Parse(template)
		if err != nil {
			return ""
		}
		values, faults := scope.Bind(placeholders.Run{At: at, Zone: run.Zone, Days: run.Days, MaxValues: 1})
		if len(faults) > 0 {
			return ""
		}
		rendered, _ := parsed.Resolve(values, 0, placeholders.Plain) // What does not resolve is no date.
		return rendered
	}
	dates := map[string]bool{}
	for _, found := range placeholder().FindAllStringSubmatch(text, -1) {
		date := render("{"+found[1]+":yyyy-MM-dd}", at)
		if date == "" {
			continue
		}
		dates[date] = true
		for _, shift := range []time.Duration{-time.Hour, time.Hour} {
			other := at.Add(shift)
			hasTime = hasTime || render("{"+found[1]+":yyyy-MM-dd}", other) == date && render(found[0], other) != render(found[0], at)
		}
	}
	if len(dates) != 1 {
		return "", false
	}
	return slices.Collect(maps.Keys(dates))[0], hasTime
}

func dateIn(t time.Time, zone *time.Location) string { return t.In(zone).Format(time.DateOnly) }
