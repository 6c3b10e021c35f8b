package placeholders

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/lazy"
)

// moment is a calendar date, held as midnight in UTC, or an instant, held in its zone.
type moment struct {
	time.Time
	isDate bool
}

func date(year int, month time.Month, day int) moment {
	return moment{time.Date(year, month, day, 0, 0, 0, 0, time.UTC), true}
}

// instant returns the moment itself, or a date's local midnight.
func (m moment) instant(zone *time.Location) time.Time {
	if m.isDate {
		return wallclock.Instant(m.Time, zone)
	}
	return m.Time
}

func sinceMonday(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }

// unit is what an offset counts. Units are in order of length, but for business days, which have none.
type unit int

const (
	seconds unit = iota
	minutes
	hours
	days
	weeks
	months
	years
	businessDays
)

var unitNames = map[string]unit{
	"s": seconds, "min": minutes, "h": hours, "": days, "d": days, "w": weeks, "m": months, "y": years, "bd": businessDays,
}

// unitSeconds is exact for elapsed units, and the usual shortest length of the others.
var unitSeconds = [...]int64{1, 60, 3600, 86400, 7 * 86400, 28 * 86400, 365 * 86400, 86400}

func (u unit) elapsed() bool { return u <= hours }

type offset struct {
	n    int64
	unit unit
}

func (m moment) add(o offset, run *Run) moment {
	zone := run.Zone
	if o.unit.elapsed() {
		return moment{Time: time.Unix(m.instant(zone).Unix()+o.n*unitSeconds[o.unit], 0).In(zone)}
	}
	if o.n == 0 && (o.unit != businessDays || run.Days.IsOpen(m.Time)) {
		return m // Recomputing could pick the wrong occurrence of a repeated local time.
	}
	reading := wallclock.Reading(m.Time)
	switch o.unit {
	case days:
		reading = reading.AddDate(0, 0, int(o.n))
	case weeks:
		reading = reading.AddDate(0, 0, 7*int(o.n))
	case businessDays:
		reading = run.Days.Add(reading, int(o.n)).Add(reading.Sub(reading.Truncate(24 * time.Hour)))
	case months:
		reading = addMonths(reading, int(o.n))
	default:
		reading = addMonths(reading, 12*int(o.n))
	}
	if m.isDate {
		return moment{reading, true}
	}
	return moment{Time: wallclock.Instant(reading, zone)}
}

func addMonths(reading time.Time, n int) time.Time {
	moved := reading.AddDate(0, n, 0)
	if moved.Day() != reading.Day() {
		return moved.AddDate(0, 0, -moved.Day()) // It ran into the next month.
	}
	return moved
}

var errYear = timeDependent{errors.New("the result is outside the years 1 to 9999")}

func (m moment) shift(offsets []offset, run *Run) (moment, error) {
	if run.Days == nil && anyBusinessDays(offsets) {
		return m, errNoCalendar
	}
	for _, o := range offsets {
		if !m.inRange() {
			break
		}
		m = m.add(o, run)
	}
	if !m.inRange() {
		return m, errYear
	}
	return m, nil
}

func (m moment) inRange() bool {
	year := m.Year()
	return year >= 1 && year <= 9999
}

const (
	maxOffsets      = 4
	maxOffsetDigits = 5
)

var offsetPattern = lazy.Regexp(`^([+-])(\d+)([A-Za-z]*)`)

func parseOffsets(text string) ([]offset, error) {
	var offsets []offset
	for count := 0; text != ""; count++ {
		match := offsetPattern().FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("%q is not an offset: write a sign, a number and a unit with no spaces, such as -1d", brief(text))
		}
		u, known := unitNames[match[3]]
		switch {
		case !known:
			return nil, fmt.Errorf("unknown unit %q: use y, m (months), w, d, bd (business days), h, min or s", brief(match[3]))
		case len(match[2]) > maxOffsetDigits:
			return nil, fmt.Errorf("an offset has at most %d digits: use a larger unit", maxOffsetDigits)
		case count == maxOffsets:
			return nil, fmt.Errorf("there can be at most %d offsets", maxOffsets)
		}
		n, _ := strconv.ParseInt(match[1]+match[2], 10, 64) // A sign and five digits always parse.
		if n == 0 && u == businessDays && match[1] == "-" { // Where +0bd moves a closed day on, -0bd moves it back.
			offsets, n = append(offsets, offset{1, days}), -1
		}
		offsets = append(offsets, offset{n, u})
		text = text[len(match[0]):]
	}
	return offsets, nil
}

func anyElapsed(offsets []offset) bool {
	return slices.ContainsFunc(offsets, func(o offset) bool { return o.unit.elapsed() })
}
