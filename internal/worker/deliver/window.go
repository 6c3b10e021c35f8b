package deliver

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/plan"
)

// endsInPast reports whether the job's rows seem to be those of days or times that were over by its at. More of them
// are then late, and not just new.
func (j job) endsInPast() bool {
	at := j.plan.Run.At
	today := at.In(j.resolved.Zone).Format(time.DateOnly)
	return j.use.ChoosesRows && (j.choice.StepsBack || slices.ContainsFunc(slices.Concat(j.resolved.Where, j.choice.Seen), func(f expr.Filter) bool {
		if _, last, _ := boundsOf(f.Operator, f.Values, time.DateOnly, 24*time.Hour); !last.IsZero() {
			return last.Format(time.DateOnly) < today
		}
		_, last, _ := boundsOf(f.Operator, f.Values, time.RFC3339, time.Second)
		return !last.IsZero() && last.Before(at)
	}))
}

// mayEndDays reports whether the query has an upper bound for a table's day column anywhere.
func (j job) mayEndDays(t plan.Table) bool {
	return slices.ContainsFunc(j.choice.Seen, func(f expr.Filter) bool {
		return isDayColumn(t, f) && f.Operator != v1alpha1.AtLeast && f.Operator != v1alpha1.GreaterThan
	})
}

func isDayColumn(t plan.Table, f expr.Filter) bool {
	return t.Source != nil && t.Source.DayColumn != "" && schema.Fold(f.Column) == schema.Fold(t.Source.DayColumn)
}

// picksOneDay reports whether the job takes, of a source, surely the rows of its own day alone.
func (j job) picksOneDay(s source) bool { return j.isDated && j.choice.KeepsTo(s.name, j.want.Day) }

// wanted returns the test of whether the job may take a source's rows of a value, such as "store=MI".
func (j job) wanted(s source) func(value string) bool {
	return func(value string) bool {
		return !slices.ContainsFunc(j.choice.Sure[s.name], func(f expr.Filter) bool {
			name, isParam := strings.CutPrefix(schema.Fold(f.Column), schema.ParamPrefix)
			has := func(text string) bool {
				return strings.Contains(", "+schema.Fold(value)+", ", ", "+name+"="+schema.Fold(text))
			}
			return isParam && (f.Operator == v1alpha1.Equals || f.Operator == v1alpha1.In) && has("") &&
				!slices.ContainsFunc(f.Values, func(text string) bool { return has(text + ", ") })
		})
	}
}

// filteredPeriods returns the days and times to which the job surely keeps a source's day column.
func (j job) filteredPeriods(s source) book.Span {
	return j.spanOf(s, func(f expr.Filter) bool { return isDayColumn(j.tableOf(s), f) })
}

// spanOf returns the days and times that some of the sure filters on a source let pass.
func (j job) spanOf(s source, counts func(expr.Filter) bool) (span book.Span) {
	described := j.tableOf(s).Source
	if described == nil {
		return span
	}
	zone, err := wallclock.Zone(described.TimeZone)
	if err != nil {
		return span
	}
	for _, f := range j.choice.Sure[s.name] {
		if !counts(f) {
			continue
		}
		if first, last, found := boundsOf(f.Operator, f.Values, time.DateOnly, 24*time.Hour); found {
			span.FirstDay, span.LastDay = dateOr(first, time.UTC, span.FirstDay), dateOr(last, time.UTC, span.LastDay)
		} else if first, last, found = boundsOf(f.Operator, f.Values, time.RFC3339, time.Second); found {
			span.FirstDay, span.LastDay = dateOr(first, zone, span.FirstDay), dateOr(last, zone, span.LastDay)
			span.FirstTime, span.LastTime = cmp.Or(first, span.FirstTime), cmp.Or(last, span.LastTime)
		}
	}
	return span
}

// reachesBack reports whether the job's time chooses rows that may be of several of a source's days, though not by its
// day column. first is the earliest of those, or "" if nothing says.
func (j job) reachesBack(s source) (first string, _ bool) {
	if t := j.tableOf(s); t.Source == nil || !t.Source.Appends || !t.Source.Dated || !j.use.Filters || j.picksOneDay(s) {
		return "", false
	}
	own := j.spanOf(s, func(expr.Filter) bool { return true })
	if own.FirstDay == "" {
		return "", j.plan.Output.Query != "" || own.LastDay != ""
	}
	return own.FirstDay, own.FirstDay != own.LastDay || !j.isDated
}

// dateFilters returns the sure filters that bound a table's dates or times, and those that all rows up to their end pass.
// If no end is sure, the query's other comparisons give it.
func (j job) dateFilters(t table) (within, upToEnd []expr.Filter) {
	for _, f := range j.choice.Sure[t.name] {
		first, last := t.boundsOf(f)
		if !first.IsZero() || !last.IsZero() {
			within = append(within, f)
		}
		if !last.IsZero() {
			upToEnd = append(upToEnd, upTo(f))
		}
	}
	if len(upToEnd) > 0 {
		return within, upToEnd
	}
	// A lower bound counts too, since only the $d of "< $d + 1" is seen.
	ends := map[string]time.Time{}
	for _, f := range j.choice.Seen {
		if end := wallclock.Later(t.boundsOf(f)); end.After(ends[f.Column]) {
			ends[f.Column] = end
			upToEnd = append(slices.DeleteFunc(upToEnd, func(other expr.Filter) bool { return other.Column == f.Column }), upTo(f))
		}
	}
	return within, upToEnd
}

// upTo returns the filter that all values up to another's bound pass.
func upTo(f expr.Filter) expr.Filter {
	if f.Values = []string{slices.Max(f.Values)}; f.Operator != v1alpha1.LessThan {
		f.Operator = v1alpha1.AtMost
	}
	return f
}

// boundsOf returns the first and last dates or times that pass a filter. There are none for another table's column.
func (t table) boundsOf(f expr.Filter) (first, last time.Time) {
	if t.snapshot.Columns.Index(f.Column) < 0 {
		return first, last
	}
	first, last, found := boundsOf(f.Operator, f.Values, time.DateOnly, 24*time.Hour)
	if !found {
		first, last, _ = boundsOf(f.Operator, f.Values, time.RFC3339, time.Second)
	}
	return first, last
}

// boundsOf returns the first and last times that pass a filter, in steps of unit. A zero time is no bound. It reports
// false if a value does not have the layout.
func boundsOf(operator v1alpha1.Operator, values []string, layout string, unit time.Duration) (first, last time.Time, _ bool) {
	var times []time.Time
	for _, value := range values {
		parsed, err := time.Parse(layout, value)
		if err != nil && layout == time.DateOnly {
			parsed, err = time.Parse("20060102", value)
		}
		if err != nil {
			return first, last, false
		}
		times = append(times, parsed.UTC())
	}
	if len(times) == 0 {
		return first, last, false
	}
	switch least, most := slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare); operator {
	case v1alpha1.Equals, v1alpha1.In:
		first, last = least, most
	case v1alpha1.AtLeast:
		first = least
	case v1alpha1.GreaterThan:
		first = least.Add(unit)
	case v1alpha1.AtMost:
		last = most
	case v1alpha1.LessThan:
		last = most.Add(-unit)
	}
	return first, last, true
}

func dateOr(t time.Time, zone *time.Location, otherwise string) string {
	if t.IsZero() {
		return otherwise
	}
	return t.In(zone).Format(time.DateOnly)
}
