package placeholders

import (
	"errors"
	"slices"
	"strings"

	"daybook.dev/daybook/internal/lazy"
)

var errNoCalendar = errors.New("bd needs the business days, which are not known")

// inBusinessDays finds a placeholder with such an offset, in a text with no doubled braces.
var inBusinessDays = lazy.Regexp(`\{\s*\w+(?:[+-]\d+[a-z]*)*[+-]\d+bd\b`)

// CountsBusinessDays reports whether a template has an offset in bd. It needs no Scope.
func CountsBusinessDays(template string) bool {
	return strings.Contains(template, "bd") && inBusinessDays().MatchString(strings.ReplaceAll(template, "{{", ""))
}

// RangeCountsBusinessDays reports whether a variable's line has a bound or a step in bd.
func RangeCountsBusinessDays(line string) bool {
	var v variable
	_, value, _ := SplitLine(line) // Declare reports a fault.
	return strings.Contains(value, "bd") && v.parse(value) == nil && v.span != nil && anyBusinessDays(v.span.offsets())
}

func anyBusinessDays(offsets []offset) bool {
	return slices.ContainsFunc(offsets, func(o offset) bool { return o.unit == businessDays })
}

// StepsByDay reports whether the i-th variable is a range with a step of a day or less.
func (s *Scope) StepsByDay(i int) bool {
	span := s.variables[i].span
	return span != nil && span.step.n*unitSeconds[span.step.unit] <= unitSeconds[days]
}
