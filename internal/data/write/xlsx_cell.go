package write

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/lazy"
)

const (
	// excelDigits is how many digits of a number Excel keeps.
	excelDigits = 15
	// smallestNumber is the least that Excel does not take for zero.
	smallestNumber = 0x1p-1022
	secondsPerDay  = 24 * 60 * 60
)

var (
	escapeLookalike = lazy.Regexp(`_[xX][0-9A-Fa-f]{4}`)

	dayZero  = time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	firstDay = time.Date(1900, time.January, 1, 0, 0, 0, 0, time.UTC)
	// Excel counts a 29 February 1900, so the days before March are one lower.
	afterFalseLeapDay = time.Date(1900, time.March, 1, 0, 0, 0, 0, time.UTC)
	lastMoment        = time.Date(9999, time.December, 31, 23, 59, 59, 999e6, time.UTC)
)

// cellOf returns a cell's content and style. A value that Excel would change or refuse stays text.
func cellOf(value []byte, column schema.Column, zone *time.Location) (cell []byte, style int) {
	switch column.Type {
	case schema.Boolean:
		if string(value) == "true" {
			return []byte("1"), booleanStyle
		}
		return []byte("0"), booleanStyle
	case schema.Integer, schema.Decimal:
		if digits(value) <= excelDigits && column.Scale <= mostPlaces {
			return value, placesStyle + column.Scale
		} else if digits(value) <= excelDigits {
			return value, generalStyle
		}
	case schema.Float:
		if word := nonFinite[string(value)]; word != "" {
			return []byte(word), textStyle
		}
		// A cell is a 64-bit float too, so it holds this one exactly.
		if number, err := strconv.ParseFloat(string(value), 64); err == nil && (number == 0 || math.Abs(number) >= smallestNumber) {
			return value, generalStyle
		}
	case schema.Date:
		return momentCell(value, time.DateOnly, time.UTC, dateStyle)
	case schema.Timestamp:
		return momentCell(value, "2006-01-02T15:04:05", time.UTC, secondsStyle)
	case schema.TimestampTZ:
		return momentCell(value, time.RFC3339, zone, secondsStyle)
	}
	return value, textStyle
}

// digits counts a number's digits, without the zeros that lead it or end its fraction.
func digits(number []byte) int {
	whole, fraction, _ := bytes.Cut(number, []byte("."))
	whole, fraction = bytes.TrimLeft(whole, "-0"), bytes.TrimRight(fraction, "0")
	if len(whole) == 0 {
		fraction = bytes.TrimLeft(fraction, "0")
	}
	return len(whole) + len(fraction)
}

func momentCell(value []byte, spelling string, zone *time.Location, style int) ([]byte, int) {
	instant, err := time.Parse(spelling, string(value))
	clock := wallclock.Reading(instant.In(zone))
	if err != nil || clock.Before(firstDay) || clock.After(lastMoment) {
		return value, textStyle
	}
	seconds := clock.Unix() - dayZero.Unix()
	if clock.Before(afterFalseLeapDay) {
		seconds -= secondsPerDay
	}
	if clock.Nanosecond() != 0 {
		style = millisecondsStyle
	}
	days := float64(seconds/secondsPerDay) + (float64(seconds%secondsPerDay)+float64(clock.Nanosecond())/1e9)/secondsPerDay
	return strconv.AppendFloat(nil, days, 'f', -1, 64), style
}
