package book

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/internal/calendar/wallclock"
)

// State is how a day or a period stands.
type State string

// The states, from the best to the worst. A day has the worst of its periods'.
const (
	StateSkipped  State = "Skipped"
	Complete      State = "Complete"
	Unknown       State = "Unknown"
	Pending       State = "Pending"
	StateOutdated State = "Outdated"
	Incomplete    State = "Incomplete"
	Missing       State = "Missing"
	StateFailed   State = "Failed"
)

var states = []State{StateSkipped, Complete, Unknown, Pending, StateOutdated, Incomplete, Missing, StateFailed}

func (s State) rank() int { return slices.Index(states, s) }

// IsTrouble reports whether the state calls for attention.
func (s State) IsTrouble() bool { return s.rank() > Pending.rank() }

const (
	maxReason    = 160
	maxStretches = 24
)

// Day is what users are told of a day.
type Day struct {
	Date  string `json:"day"`
	State State  `json:"state"`
	// Rows were read for the day, or delivered.
	Rows int64 `json:"rows,omitempty"`
	// Missing counts the values that the day lacks, once for each period. Names has each of them once, sorted.
	Missing int      `json:"missing,omitempty"`
	Names   []string `json:"names,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	// FromRows says that Names are values of forEach, and so data.
	FromRows bool `json:"fromRows,omitempty"`
	// Times are its times that are in trouble. A day that is one whole period has none.
	Times []Stretch `json:"times,omitempty"`
	// Cut says that Names and Times are not whole.
	Cut bool `json:"cut,omitempty"`
	// At is the latest at that first wanted one of its periods. Timed says that it has times, and may get more.
	At    time.Time `json:"at,omitzero"`
	Timed bool      `json:"timed,omitempty"`
	// Revision is the highest that was delivered. Uncertain says that something may have gone that is not on record.
	Revision  int  `json:"revision,omitempty"`
	Uncertain bool `json:"uncertain,omitempty"`
	// Stuck says that the day's Run cannot go on. Only Copy.Overlay sets it.
	Stuck bool `json:"stuck,omitempty"`
}

// InTrouble reports whether the day calls for attention.
func (d Day) InTrouble() bool { return d.State.IsTrouble() || d.Stuck }

// Stretch is periods in a row that have one state. First and Last are their Times.
type Stretch struct {
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	State State     `json:"state"`
}

// CountTrouble returns how many of the days are in trouble.
func CountTrouble(days []Day) (n int32) {
	for _, d := range days {
		if d.InTrouble() {
			n++
		}
	}
	return n
}

// Days returns, in order, the days of a span's dates that the book knows. Any other day is Unknown.
func (b *Book) Days(span Span) (days []Day, _ error) {
	for _, date := range b.dates() {
		if span.hasDay(date) {
			days = append(days, b.summarize(date, b.day(date)))
		}
	}
	if b.err != nil {
		return nil, b.err
	}
	return days, nil
}

// day is a day's details. Its JSON, with all below it, is a stored format.
type day struct {
	// Records are in the order of their times.
	Records []*record `json:"periods"`
}

// record is what is known of a period.
type record struct {
	Time time.Time `json:"time,omitzero"`
	// At is that of the Run that first wanted it.
	At time.Time `json:"at"`
	// Mark is the last entry's kind where that decides the state, and Cause is its cause.
	Mark      Kind   `json:"mark,omitempty"`
	Cause     string `json:"cause,omitempty"`
	Dismissed string `json:"dismissed,omitempty"`

	Values   map[string]*value `json:"values,omitempty"`
	Revision int64             `json:"revision,omitempty"`
	Filled   int64             `json:"filled,omitempty"`
	// Whole says that its rows are all that the table then held.
	Whole bool `json:"whole,omitempty"`

	delivery
}

func (d *day) search(t time.Time) (int, bool) {
	return slices.BinarySearchFunc(d.Records, t, func(r *record, t time.Time) int { return r.Time.Compare(t) })
}

func (d *day) find(t time.Time) *record {
	if i, found := d.search(t); found {
		return d.Records[i]
	}
	return nil
}

func (d *day) findOrAdd(t, at time.Time) *record {
	i, found := d.search(t)
	if !found {
		d.Records = slices.Insert(d.Records, i, &record{Time: t.UTC(), At: at.UTC()})
	}
	return d.Records[i]
}

// standing is a record's state, with what goes into its Day.
type standing struct {
	state     State
	reason    string
	rows      int64
	lacks     []string
	uncertain bool
	// goesOn says that some values can be sent unasked, though others are uncertain.
	goesOn bool
}

func (b *Book) stateOf(r *record) standing {
	s := r.valuesState()
	if b.Output {
		s = b.deliveryState(r)
	}
	switch {
	case !s.state.IsTrouble():
		return s
	case r.Dismissed != "":
		return standing{state: StateSkipped, reason: r.Dismissed, rows: s.rows}
	case r.At.Before(b.Superseded) && r.keepsPartitions():
		return standing{state: StateOutdated, reason: leftoverReason, rows: s.rows}
	case r.At.Before(b.Superseded):
		return standing{state: StateSkipped, reason: "a later one took its place", rows: s.rows}
	default:
		return s
	}
}

// worstOf returns the State that summarize gives.
func (b *Book) worstOf(d *day) (worst State) {
	for _, r := range d.Records {
		if s := b.stateOf(r); s.state.rank() >= worst.rank() {
			worst = s.state
		}
	}
	return cmp.Or(worst, Unknown)
}

func (b *Book) summarize(date string, d *day) Day {
	sum, previous := Day{Date: date}, Unknown
	for _, r := range d.Records {
		s := b.stateOf(r)
		if s.state.rank() >= sum.State.rank() {
			sum.State, sum.Reason = s.state, shorten(s.reason)
		}
		if r.Whole {
			sum.Rows = 0
		}
		if lacks := r.Parts.lacking(); len(lacks) > 0 && s.state.IsTrouble() {
			s.lacks, sum.FromRows = lacks, true
		}
		if r.Sent == nil {
			for _, part := range r.Parts.Sent {
				s.rows += part.Rows
			}
		}
		sum.Rows += s.rows
		sum.Missing += len(s.lacks)
		sum.Names = append(sum.Names, s.lacks...)
		sum.At, sum.Timed, sum.Uncertain = wallclock.Later(sum.At, r.At), !r.Time.IsZero(), sum.Uncertain || s.uncertain
		if r.Sent != nil {
			sum.Revision = max(sum.Revision, r.Sent.Revision)
		}
		switch {
		case !s.state.IsTrouble() || r.Time.IsZero():
		case s.state == previous:
			sum.Times[len(sum.Times)-1].Last = r.Time
		default:
			sum.Times = append(sum.Times, Stretch{r.Time, r.Time, s.state})
		}
		if !r.Time.IsZero() {
			previous = s.state
		}
	}
	sum.Names = slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(sum.Names, func(name string) bool { return name == "" }))))
	sum.State, sum.Cut, sum.Times = cmp.Or(sum.State, Unknown), len(sum.Times) > maxStretches, tail(sum.Times, maxStretches)
	return sum
}

// shorten fits a cause into status. The journal has it whole.
func shorten(cause string) string {
	if len(cause) <= maxReason {
		return cause
	}
	return strings.ToValidUTF8(cause[:maxReason-len("…")], "") + "…"
}
