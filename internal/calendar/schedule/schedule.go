// Package schedule turns a cron expression and a zone into instants. It reads no clock and does no I/O.
//
// When clocks change, a schedule with fixed hours runs once: at the end of a gap, or at the first
// occurrence of a repeated time. One that matches every hour runs whenever the clock shows a match.
package schedule

import (
	"iter"
	"slices"
	"time"

	"daybook.dev/daybook/internal/calendar/wallclock"
)

const (
	day = 24 * 60 * 60
	// horizon is well above the longest wait: the eight years between two leap days around 2100.
	horizon = 20 * 366 * day
)

// Schedule is a parsed cron expression in a zone.
type Schedule struct {
	zone                   *time.Location
	days, months, weekdays set
	// times are the seconds after midnight at which a matching date runs, in order.
	times []int64
	// elapsed is set when every hour matches.
	elapsed bool
	// only, if set, chooses among the matching dates.
	only func(date time.Time) bool
}

// Only returns the schedule without its times on other dates than some. Each is given as midnight in UTC.
// Such a schedule may have no time left, and then gives the zero time.
func (s *Schedule) Only(dates func(date time.Time) bool) *Schedule {
	narrowed := *s
	narrowed.only = dates
	return &narrowed
}

// Next returns the first scheduled time strictly after the given one, in the schedule's zone.
func (s *Schedule) Next(after time.Time) time.Time {
	first := after.Unix() + 1
	for from := first; from < first+horizon; from += day {
		if runs := s.runs(from, from+day); len(runs) > 0 {
			return s.time(runs[0])
		}
	}
	return time.Time{}
}

// Latest returns the last scheduled time at or before the given one, in the schedule's zone.
func (s *Schedule) Latest(notAfter time.Time) time.Time {
	for run := range s.backward(notAfter.Unix()-horizon, notAfter.Unix()+1) {
		return run
	}
	return time.Time{}
}

func (s *Schedule) time(unix int64) time.Time { return time.Unix(unix, 0).In(s.zone) }

// backward yields the runs in [from, to), newest first.
func (s *Schedule) backward(from, to int64) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for end := to; end > from; end -= day {
			for _, run := range slices.Backward(s.runs(max(from, end-day), end)) {
				if !yield(s.time(run)) {
					return
				}
			}
		}
	}
}

// count returns the number of runs in [from, to). Only days near a clock change are listed to count them.
func (s *Schedule) count(from, to int64) int {
	total := 0
	for start := from; start < to; start += day {
		end := min(start+day, to)
		before, after := s.offsets(start, end)
		if before != after {
			total += len(s.runs(start, end))
			continue
		}
		for _, times := range s.readings(start+after, end+after) {
			total += len(times)
		}
	}
	return total
}

// offsets returns the zone's offsets on either side of [from, to). A change up to a day earlier counts,
// since the local times after it may be repeats.
func (s *Schedule) offsets(from, to int64) (before, after int64) {
	return wallclock.Offset(from-day, s.zone), wallclock.Offset(to, s.zone)
}

// runs returns the Unix times of the runs in [from, to), which is at most a day, in order.
func (s *Schedule) runs(from, to int64) []int64 {
	before, after := s.offsets(from, to)
	var runs []int64
	for midnight, times := range s.readings(from+min(before, after), to+max(before, after)) {
		for _, t := range times {
			runs = s.appendInstants(runs, midnight+t, before, after)
		}
	}
	runs = slices.DeleteFunc(runs, func(run int64) bool { return run < from || run >= to })
	slices.Sort(runs)
	return slices.Compact(runs)
}

// appendInstants adds the runs that one matching wall-clock reading gives.
func (s *Schedule) appendInstants(runs []int64, reading, before, after int64) []int64 {
	if before == after {
		return append(runs, reading-after)
	}
	if !s.elapsed {
		return append(runs, wallclock.Reached(time.Unix(reading, 0).UTC(), s.zone).Unix())
	}
	for _, offset := range [...]int64{before, after} {
		if wallclock.Offset(reading-offset, s.zone) == offset {
			runs = append(runs, reading-offset)
		}
	}
	return runs
}

// readings yields each matching date's midnight, and its times that fall in [from, to) on a zone-free calendar.
func (s *Schedule) readings(from, to int64) iter.Seq2[int64, []int64] {
	return func(yield func(int64, []int64) bool) {
		for midnight := from - (from%day+day)%day; midnight < to; midnight += day {
			if date := time.Unix(midnight, 0).UTC(); !s.matches(date) || s.only != nil && !s.only(date) {
				continue
			}
			first, _ := slices.BinarySearch(s.times, from-midnight)
			end, _ := slices.BinarySearch(s.times, to-midnight)
			if !yield(midnight, s.times[first:end]) {
				return
			}
		}
	}
}

func (s *Schedule) matches(date time.Time) bool {
	_, month, dayOfMonth := date.Date()
	if !s.months.has(int(month)) {
		return false
	}
	byDay, byWeekday := s.days.has(dayOfMonth), s.weekdays.has(int(date.Weekday()))
	if (s.days|s.weekdays)&star != 0 {
		return byDay && byWeekday
	}
	return byDay || byWeekday
}
