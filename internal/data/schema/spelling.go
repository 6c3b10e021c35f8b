package schema

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"daybook.dev/daybook/internal/lazy"
)

var (
	decimalSyntax  = lazy.Regexp(`^[-+]?(\d+|\d*\.\d+)$`)
	secondFraction = lazy.Regexp(`:\d\d[.,](\d+)`)
	floatSyntax    = lazy.Regexp(`^[-+]?(\d+|\d*\.\d+)([eE][-+]?\d+)?$`)
)

// Accepts reports whether text is a valid value of this type in a filter or a query's parameter.
func (t Type) Accepts(text string) bool {
	switch t {
	case Integer:
		_, err := strconv.ParseInt(text, 10, 64)
		return err == nil
	case Decimal:
		return decimalSyntax().MatchString(text)
	case Float:
		_, err := strconv.ParseFloat(text, 64)
		return err == nil && floatSyntax().MatchString(text)
	case Boolean:
		lower := strings.ToLower(text)
		return lower == "true" || lower == "false"
	case Date:
		_, err := time.Parse(time.DateOnly, text)
		return err == nil
	case Timestamp, TimestampTZ:
		_, _, ok := ParseTime(text)
		return ok
	default:
		return true
	}
}

var spellings = map[Type]string{
	Integer:     "a whole number",
	Decimal:     "a number such as 12.50",
	Float:       "a number such as 1.5",
	Boolean:     "true or false",
	Date:        "a date such as 2026-10-17, as {today} gives with no format",
	Timestamp:   "a date, or a time such as 2026-10-17T14:30:05+02:00",
	TimestampTZ: "a date, or a time such as 2026-10-17T14:30:05+02:00",
}

// Spelling tells someone whose value was not accepted what to write.
func (t Type) Spelling() string { return cmp.Or(spellings[t], "any text") }

// SecondDigits returns how many digits of a second a time needs.
func SecondDigits(text string) int {
	if fraction := secondFraction().FindStringSubmatch(text); fraction != nil {
		return len(strings.TrimRight(fraction[1], "0"))
	}
	return 0
}

// ParseTime reads a date, or a time of whole microseconds, as a spec writes it. One with no offset comes back in UTC.
func ParseTime(text string) (parsed time.Time, hasOffset, ok bool) {
	text = strings.Replace(text, " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, strings.Contains(layout, "Z"), SecondDigits(text) <= 6
		}
	}
	return time.Time{}, false, false
}
