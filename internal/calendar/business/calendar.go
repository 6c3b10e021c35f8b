// Package business says which dates are business days, and counts in them. It reads no clock and does no I/O.
//
// A date is a time.Time of which only the year, month and day on its own clock count.
package business

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rickar/cal/v2"

	"daybook.dev/daybook/internal/calendar/wallclock"
)

const lastYear = 9999

// ErrNoWeek refuses a weekend of seven days. So there is always a next business day.
var ErrNoWeek = errors.New("every day of the week is in the weekend: leave out at least one")

// Rules say which days are closed. Open has the last word.
type Rules struct {
	Weekend []time.Weekday
	// Holidays are among Sets.
	Holidays     []string
	Closed, Open []time.Time
}

// Calendar works out each year as it is asked about it, and so is for one goroutine.
type Calendar struct {
	weekend  [7]bool
	holidays []*cal.Holiday
	// listed says of the dates in Closed and Open whether they are open.
	listed map[time.Time]bool
	years  map[int]*year
}

type year struct {
	// open has the business days, as rising days of the year.
	open     []int16
	holidays map[int]string
}

// New returns the Calendar that follows some Rules.
func New(rules Rules) (*Calendar, error) {
	c := EveryDay()
	for _, day := range rules.Weekend {
		c.weekend[day] = true
	}
	if !slices.Contains(c.weekend[:], false) {
		return nil, ErrNoWeek
	}
	for _, name := range rules.Holidays {
		if sets[name] == nil {
			return nil, fmt.Errorf("there are no holidays named %.30q: write one of %s", name, strings.Join(Sets(), ", "))
		}
		c.holidays = append(c.holidays, sets[name]...)
	}
	for i, date := range slices.Concat(rules.Closed, rules.Open) {
		c.listed[midnight(date)] = i >= len(rules.Closed)
	}
	return c, nil
}

// EveryDay returns a Calendar with no closed day.
func EveryDay() *Calendar { return &Calendar{listed: map[time.Time]bool{}, years: map[int]*year{}} }

// Weekdays returns the Calendar of Monday to Friday.
func Weekdays() *Calendar {
	c := EveryDay()
	c.weekend[time.Saturday], c.weekend[time.Sunday] = true, true
	return c
}

func midnight(date time.Time) time.Time { return dayOfYear(date.Year(), date.YearDay()) }

func dayOfYear(year, day int) time.Time {
	return time.Date(year, time.January, day, 0, 0, 0, 0, time.UTC)
}

func (c *Calendar) year(number int) *year {
	if y := c.years[number]; y != nil {
		return y
	}
	y := &year{holidays: holidaysIn(number, c.holidays)}
	for date := dayOfYear(number, 1); date.Year() == number; date = date.Add(24 * time.Hour) {
		if c.whyClosed(date, y) == "" {
			y.open = append(y.open, int16(date.YearDay()))
		}
	}
	c.years[number] = y
	return y
}

// WhyClosed names the holiday or the day of the weekend, and returns "" for a business day.
func (c *Calendar) WhyClosed(date time.Time) string {
	return c.whyClosed(midnight(date), c.year(date.Year()))
}

func (c *Calendar) whyClosed(date time.Time, y *year) string {
	switch isOpen, isListed := c.listed[date]; {
	case isOpen:
		return ""
	case y.holidays[date.YearDay()] != "":
		return y.holidays[date.YearDay()]
	case c.weekend[date.Weekday()]:
		return date.Weekday().String()
	case isListed:
		return "listed as closed"
	default:
		return ""
	}
}

// IsOpen reports whether a date is a business day.
func (c *Calendar) IsOpen(date time.Time) bool { return c.WhyClosed(date) == "" }

// before counts the business days of a year that come before one of its days.
func (y *year) before(day int) int {
	count, _ := slices.BinarySearch(y.open, int16(day))
	return count
}

// Add returns the nth business day after a date, or before it if n is negative, as midnight in UTC. It counts from any
// day, and with 0 gives the first business day from the date on. A result beyond the years 1 to 9999 is not exact.
func (c *Calendar) Add(date time.Time, n int) time.Time {
	number := date.Year()
	index := c.year(number).before(date.YearDay()) + n
	if n > 0 && !c.IsOpen(date) {
		index--
	}
	for ; index < 0; index += len(c.year(number).open) {
		if number--; number < 1 {
			return dayOfYear(0, 1)
		}
	}
	for ; index >= len(c.year(number).open); number++ {
		if index -= len(c.year(number).open); number >= lastYear {
			return dayOfYear(lastYear+1, 2)
		}
	}
	return dayOfYear(number, int(c.year(number).open[index]))
}

// IsNthOfMonth reports whether a date is a business day with one of those places in its month. The last is -1.
func (c *Calendar) IsNthOfMonth(date time.Time, places []int32) bool {
	if !c.IsOpen(date) {
		return false
	}
	y, first := c.year(date.Year()), date.YearDay()-date.Day()+1
	length := time.Date(date.Year(), date.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
	own := y.before(date.YearDay())
	return slices.Contains(places, int32(own-y.before(first)+1)) || slices.Contains(places, int32(own-y.before(first+length)))
}

// Elapse returns when a length of time has passed since another, on a clock that stops on closed days. Days begin in
// the zone of since.
func (c *Calendar) Elapse(since time.Time, length time.Duration) time.Time {
	zone := since.Location()
	for date := c.Add(since, 0); date.Year() <= lastYear; date = c.Add(date, 1) {
		start, end := wallclock.Reached(date, zone), wallclock.Reached(date.AddDate(0, 0, 1), zone)
		if start.Before(since) {
			start = since
		}
		if length < end.Sub(start) {
			return start.Add(length)
		}
		length -= end.Sub(start)
	}
	return dayOfYear(lastYear+1, 1)
}

// Holidays returns the first dates from one on, within a year, that are closed although they are not in the weekend.
func (c *Calendar) Holidays(from time.Time, most int) (dates []time.Time) {
	for i := 0; i <= 366 && len(dates) < most; i++ {
		if date := midnight(from).AddDate(0, 0, i); !c.weekend[date.Weekday()] && !c.IsOpen(date) {
			dates = append(dates, date)
		}
	}
	return dates
}
