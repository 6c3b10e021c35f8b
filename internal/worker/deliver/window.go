package deliver

import (
	"cmp"
	"regexp"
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

// limit is a date or a time beyond which the job takes no rows.
type limit struct {
	operator v1alpha1.Operator
	value    string
}

// limitInQuery finds what seems to be an equality or an upper bound, and its parameter.
var limitInQuery = regexp.MustCompile(`(?i)(<=|<|[^>!]=|\band|\bin)[\s(]*\$(\w+)`)

// limits returns those of spec.where and of the query.
func (j job) limits() (all []limit) {
	for _, f := range j.resolved.Where {
		if slices.Contains([]v1alpha1.Operator{v1alpha1.Equals, v1alpha1.In, v1alpha1.AtMost, v1alpha1.LessThan}, f.Operator) && len(f.Values) > 0 {
			all = append(all, limit{f.Operator, slices.Max(f.Values)})
		}
	}
	for _, found := range limitInQuery.FindAllStringSubmatch(j.plan.Output.Query, -1) {
		operator := v1alpha1.AtMost
		if found[1] == "<" {
			operator = v1alpha1.LessThan
		} else if found[1] != "<=" && strings.HasSuffix(found[1], "=") {
			operator = v1alpha1.Equals
		}
		for _, p := range j.resolved.Parameters {
			if strings.EqualFold(p.Name, found[2]) {
				all = append(all, limit{operator, p.Value})
			}
		}
	}
	return all
}

// endsInPast reports whether the job's rows are those of days or times that were over by its at. More of them are
// then late, and not just new.
func (j job) endsInPast() bool {
	at := j.plan.Run.At
	today := at.In(j.resolved.Zone).Format(time.DateOnly)
	return j.use.ChoosesRows && slices.ContainsFunc(j.limits(), func(l limit) bool {
		if _, last, isDate := boundsOf(l.operator, []string{l.value}, time.DateOnly, 24*time.Hour); isDate {
			return last.Format(time.DateOnly) < today
		}
		_, last, isTime := boundsOf(l.operator, []string{l.value}, time.RFC3339, time.Second)
		return isTime && last.Before(at)
	})
}

// picksOneDay reports whether the job's rows are those of its own day alone.
func (j job) picksOneDay() bool {
	return j.isDated && slices.Contains(j.limits(), limit{v1alpha1.Equals, j.want.Day})
}

// isWanted reports whether spec.where lets pass the rows of a value, such as "store=MI".
func (j job) isWanted(value string) bool {
	return j.plan.Output.Query != "" || !slices.ContainsFunc(j.resolved.Where, func(f expr.Filter) bool {
		name, isParam := strings.CutPrefix(schema.Fold(f.Column), schema.ParamPrefix)
		has := func(text string) bool {
			return strings.Contains(", "+schema.Fold(value)+", ", ", "+name+"="+schema.Fold(text))
		}
		return isParam && (f.Operator == v1alpha1.Equals || f.Operator == v1alpha1.In) && has("") &&
			!slices.ContainsFunc(f.Values, func(text string) bool { return has(text + ", ") })
	})
}

// queryEndsDays reports whether the query seems to keep a table's day column at or below a parameter.
func (j job) queryEndsDays(t plan.Table) bool {
	bound := regexp.MustCompile(`(?i)\b` + regexp.QuoteMeta(t.Source.DayColumn) + `"?\s*(=|<=?|between|in)[\s(]*\$`)
	return t.Source.DayColumn != "" && bound.MatchString(j.plan.Output.Query)
}

// filteredPeriods returns the days and times to which spec.where keeps a source's day column.
func (j job) filteredPeriods(s source) (span book.Span) {
	described := j.tableOf(s).Source
	if described == nil || j.plan.Output.Query != "" {
		return span
	}
	zone, err := wallclock.Zone(described.TimeZone)
	if err != nil {
		return span
	}
	for _, f := range j.resolved.Where {
		if schema.Fold(f.Column) != schema.Fold(described.DayColumn) {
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

// boundsOf returns the first and last times that pass a filter, in steps of unit. A zero time is no bound. It reports
// false if a value does not have the layout.
func boundsOf(operator v1alpha1.Operator, values []string, layout string, unit time.Duration) (first, last time.Time, _ bool) {
	var times []time.Time
	for _, value := range values {
		parsed, err := time.Parse(layout, value)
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
