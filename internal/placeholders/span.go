package placeholders

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/lazy"
)

// span is a range as it is written.
type span struct {
	start, end bound
	step       offset
}

var (
	stepKeyword = lazy.Regexp(`(?i)\sstep`)
	stepPattern = lazy.Regexp(`^(\d{1,4})(min|h|d|bd|w|m|y|)$`)
)

func parseSpan(start, rest string) (*span, error) {
	s := &span{step: offset{1, days}}
	if where := stepKeyword().FindStringIndex(rest); where != nil {
		step := strings.TrimSpace(rest[where[1]:])
		match := stepPattern().FindStringSubmatch(step)
		if match == nil || strings.Trim(match[1], "0") == "" {
			return nil, fmt.Errorf("%q is not a step: write 1 to 9999 and one of min, h, d, bd, w, m and y, as in step 1d", brief(step))
		}
		n, _ := strconv.ParseInt(match[1], 10, 64) // Four digits always parse.
		s.step, rest = offset{n, unitNames[match[2]]}, rest[:where[0]]
	}
	var err error
	if s.start, err = parseBound(strings.TrimSpace(start)); err != nil {
		return nil, fmt.Errorf(`the range's start: %w (a list's value that holds .. goes in "quotes")`, err)
	}
	if s.end, err = parseBound(strings.TrimSpace(rest)); err != nil {
		return nil, fmt.Errorf("the range's end: %w", err)
	}
	return s, nil
}

func (s *span) givesDates() bool { return s.start.isDate && s.end.isDate && !s.step.unit.elapsed() }

// hasFixedSize reports whether the range has the same number of values whenever it is worked out.
func (s *span) hasFixedSize() bool {
	if s.start.name == "" || s.end.name == "" {
		return s.start.name == s.end.name
	}
	uneven := func(o offset) bool { return o.unit != days && o.unit != weeks }
	return s.start.name == s.end.name && s.givesDates() &&
		!slices.ContainsFunc(s.offsets(), uneven)
}

// offsets returns those of both bounds, and the step.
func (s *span) offsets() []offset {
	return slices.Concat(s.start.offsets, s.end.offsets, []offset{s.step})
}

// bound is a built-in name with offsets or, with no name, a fixed date or time.
type bound struct {
	name    string
	offsets []offset
	isDate  bool
	fixed   time.Time
	// zoned says that fixed is an instant, and not a local time.
	zoned bool
}

func (b bound) isLastRefresh() bool { return b.name == lastRefreshName }

func parseBound(text string) (bound, error) {
	name := leadingName(text)
	switch {
	case strings.ContainsAny(text, "{}"):
		return bound{}, errors.New("a bound has no braces: write it as in today-7")
	case name == "" || name[0] <= '9':
		return parseFixedBound(text)
	}
	b, known := builtins[name]
	if !known || !b.on(Datasource) {
		return bound{}, fmt.Errorf("unknown name %q: %s", brief(name), suggest(name, builtinNames(Datasource), "%s"))
	}
	offsets, err := parseOffsets(text[len(name):])
	if err == nil && b.isDate && anyElapsed(offsets) {
		err = noTimeOfDay(name)
	}
	return bound{name: name, offsets: offsets, isDate: b.isDate}, err
}

func parseFixedBound(text string) (bound, error) {
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return bound{fixed: day, isDate: true}, nil
	}
	iso := strings.Replace(text, " ", "T", 1)
	for _, clock := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if t, err := time.Parse(clock+zone, iso); err == nil {
				return bound{fixed: t.Truncate(time.Second), zoned: zone != ""}, nil
			}
		}
	}
	return bound{}, fmt.Errorf("%q is not a date: write 2026-01-31, 2026-01-31T06:00 or a name such as today-7", brief(text))
}

func (b bound) resolve(v *Values) (moment, error) {
	m := moment{b.fixed, b.isDate}
	switch {
	case b.name != "":
		m = builtins[b.name].moment(v)
	case b.zoned:
		m.Time = b.fixed.In(v.run.Zone)
	case !b.isDate:
		m.Time = wallclock.Instant(b.fixed, v.run.Zone)
	}
	return m.shift(b.offsets, &v.run)
}

// extent is a range at one time, not yet expanded.
type extent struct {
	start, end moment
	step       offset
	run        *Run
}

func (s *span) resolve(v *Values) (extent, error) {
	if v.run.Days == nil && s.step.unit == businessDays {
		return extent{}, errNoCalendar
	}
	start, err := s.start.resolve(v)
	if err != nil {
		return extent{}, err
	}
	end, err := s.end.resolve(v)
	if !s.givesDates() {
		start, end = moment{Time: start.instant(v.run.Zone)}, moment{Time: end.instant(v.run.Zone)}
	}
	return extent{start, end, s.step, &v.run}, err
}

func (e extent) value(k int) moment {
	step := offset{e.step.n * int64(k), e.step.unit}
	if step.unit == businessDays && k > 0 && !e.run.Days.IsOpen(e.start.Time) {
		step.n++ // The first value was the next business day.
	}
	return e.start.add(step, e.run)
}

// count finds the number of values by bisection, so a range of billions costs a few dozen steps.
func (e extent) count() int {
	if !e.start.Before(e.end.Time) {
		return 0
	}
	most := (e.end.Unix()-e.start.Unix())/(e.step.n*unitSeconds[e.step.unit]) + 2
	return sort.Search(int(most), func(k int) bool { return !e.value(k).Before(e.end.Time) })
}

// edges returns the values and then the range's end, so that each window runs from one edge to the next.
func (e extent) edges(count int) []moment {
	edges := make([]moment, 0, count+1)
	for k := range count {
		// Where a zone skips a whole day, two steps land on one instant.
		if m := e.value(k); k == 0 || m.After(edges[len(edges)-1].Time) {
			edges = append(edges, m)
		}
	}
	return append(edges, e.end)
}

func (e extent) String() string {
	return fmt.Sprintf("%s .. %s", appendPlain(nil, e.start, e.run.Zone), appendPlain(nil, e.end, e.run.Zone))
}
