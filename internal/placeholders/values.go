package placeholders

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"time"

	"daybook.dev/daybook/internal/calendar/business"
)

// Run is what the built-in names stand for.
type Run struct {
	At   time.Time
	Zone *time.Location
	// Days are the business days. Without them, bd is a fault.
	Days *business.Calendar
	// LastRefresh is zero before the first refresh, when initialLastRefresh takes its place.
	LastRefresh time.Time
	Flow        string
	ID          int64
	// MaxValues caps the values of a variable, and their combinations.
	MaxValues int
	// MaxCalls, unless it is 0, caps them too, since each combination is a call to an API.
	MaxCalls int
}

// limit returns the lower of the caps, and how a message names it.
func (r Run) limit() (int, string) {
	if r.MaxCalls > 0 && r.MaxCalls <= r.MaxValues {
		return r.MaxCalls, fmt.Sprintf("%d calls to an API (--max-api-calls)", r.MaxCalls)
	}
	return r.MaxValues, fmt.Sprint(r.MaxValues)
}

// ErrEmptyRange is in the error for a range with no values.
var ErrEmptyRange = errors.New("is empty")

// Values holds what every name is in one Run, for each combination of the variables.
type Values struct {
	// UpToDate is set, with no combinations, when a range from last_refresh has caught up, or one has only closed days.
	UpToDate bool
	// NextLastRefresh is what last_refresh becomes when the Run succeeds.
	NextLastRefresh time.Time
	// Parameters are in the order of their lines.
	Parameters []Parameter

	run              Run
	now, lastRefresh time.Time
	axes             []axis
	combinations     int
}

// Parameter is the value of a parameter.
type Parameter struct {
	Name, Text string
	// inName is the form for file names, which differs in {flow}.
	inName string
}

// axis is one variable's values.
type axis struct {
	*variable
	extent extent
	count  int
	edges  []moment
	// stride is how many combinations pass before the variable takes its next value.
	stride int
}

func (a *axis) index(combination int) int { return combination / a.stride % a.count }

// Bind works out the names for a Run. Call it once the spec's templates are parsed.
// The caps are checked before any range is expanded.
func (s *Scope) Bind(run Run) (*Values, []Fault) {
	v := newValues(run)
	if err := v.bindLastRefresh(s); err != nil {
		return nil, []Fault{{InInitialLastRefresh, Whole, err}}
	}
	faults := v.bindParameters(s.parameters)
	for _, variable := range s.variables {
		if err := v.measure(variable); err != nil {
			faults = append(faults, Fault{InVariables, variable.line, err})
		}
	}
	if len(faults) > 0 {
		return nil, faults
	}
	if v.UpToDate {
		v.NextLastRefresh = v.lastRefresh
		return v, nil
	}
	if err := v.checkCombinations(); err != nil {
		return nil, []Fault{{InVariables, Whole, err}}
	}
	v.expand()
	return v, nil
}

// Sample returns one combination, of each variable's first value, whatever the ranges' sizes. It lets
// templates be checked while Bind gives nothing to check them with. It is nil when even that fails.
func (s *Scope) Sample(run Run) *Values {
	v := newValues(run)
	if v.bindLastRefresh(s) != nil {
		v.lastRefresh = v.now
	}
	if len(v.bindParameters(s.parameters)) > 0 {
		return nil
	}
	for _, variable := range s.variables {
		a := axis{variable: variable, count: 1, stride: 1}
		if a.span != nil {
			e, err := a.span.resolve(v)
			if err != nil {
				return nil
			}
			a.edges = e.edges(1)
		}
		v.axes = append(v.axes, a)
	}
	v.combinations = 1
	return v
}

func newValues(run Run) *Values {
	now := run.At.Truncate(time.Second).In(run.Zone)
	return &Values{run: run, now: now, NextLastRefresh: now}
}

func (v *Values) bindLastRefresh(s *Scope) error {
	switch {
	case !v.run.LastRefresh.IsZero():
		v.lastRefresh = v.run.LastRefresh.Truncate(time.Second).In(v.run.Zone)
	case s.initial != nil:
		initial, err := s.initial.resolve(v)
		v.lastRefresh = initial.instant(v.run.Zone)
		return err
	case s.usesLastRefresh:
		return errors.New("last_refresh needs a value before the first refresh: set one, such as 2026-01-01 or today-30")
	}
	return nil
}

func (v *Values) bindParameters(parameters []*parameter) (faults []Fault) {
	for _, p := range parameters {
		text, err := p.value.Resolve(v, 0, Plain)
		if err != nil {
			faults = append(faults, Fault{InParameters, p.line, fmt.Errorf("in the value of %s, %w", brief(p.name), err)})
		}
		inName, _ := p.value.Resolve(v, 0, inPath) // It fails only if the plain form does.
		v.Parameters = append(v.Parameters, Parameter{p.name, text, inName})
	}
	return faults
}

// measure counts a variable's values.
func (v *Values) measure(variable *variable) (err error) {
	a := axis{variable: variable, count: len(variable.list)}
	name, fix := brief(a.name), "shorten the list"
	if a.span != nil {
		if a.extent, err = a.span.resolve(v); err != nil {
			return err
		}
		a.count, fix = a.extent.count(), "shorten the range or take a longer step"
	}
	v.axes = append(v.axes, a)
	fromLastRefresh := a.span != nil && a.span.start.isLastRefresh()
	switch limit, named := v.run.limit(); {
	case a.count == 0 && a.extent.start.Before(a.extent.end.Time):
		v.UpToDate = true // Its step is in business days, and it has none.
	case a.count == 0 && fromLastRefresh && !v.run.LastRefresh.IsZero():
		v.UpToDate = true
	case a.count == 0:
		err = fmt.Errorf("the range %s %w (%s): its end is not included, so it must come after its start", name, ErrEmptyRange, a.extent)
	case a.count > limit:
		err = fmt.Errorf("the variable %s has %d values, and the cap is %s: %s", name, a.count, named, fix)
	case fromLastRefresh && a.extent.end.Before(v.NextLastRefresh):
		v.NextLastRefresh = a.extent.end.Time
	}
	if err != nil && a.varies() {
		return timeDependent{err}
	}
	return err
}

func (a *axis) varies() bool { return a.span != nil && !a.span.hasFixedSize() }

func (v *Values) checkCombinations() error {
	product, varies := big.NewInt(1), false
	var factors []string
	for _, a := range v.axes {
		product.Mul(product, big.NewInt(int64(a.count)))
		factors = append(factors, fmt.Sprintf("%d of %s", a.count, brief(a.name)))
		varies = varies || a.varies()
	}
	limit, named := v.run.limit()
	if len(v.axes) == 0 || product.Cmp(big.NewInt(int64(limit))) <= 0 {
		return nil
	}
	err := fmt.Errorf("the variables give %d combinations (%s), and the cap is %s: use fewer values",
		product, strings.Join(factors, " × "), named)
	if varies {
		return timeDependent{err}
	}
	return err
}

func (v *Values) expand() {
	v.combinations = 1
	for i := len(v.axes) - 1; i >= 0; i-- {
		a := &v.axes[i]
		if a.span != nil {
			a.edges = a.extent.edges(a.count)
			a.count = len(a.edges) - 1
		}
		a.stride = v.combinations
		v.combinations *= a.count
	}
}

// Len returns the number of combinations: one when there are no variables. The last variable varies fastest.
func (v *Values) Len() int { return v.combinations }

// Combination returns each variable's value: text as it is, a date as 2026-10-15, a date-time in RFC 3339.
func (v *Values) Combination(combination int) []string {
	texts := make([]string, len(v.axes))
	for i := range v.axes {
		a := &v.axes[i]
		if a.span == nil {
			texts[i] = a.list[a.index(combination)]
			continue
		}
		m := a.edges[a.index(combination)]
		if _, offset := m.Zone(); offset%60 != 0 {
			m.Time = m.UTC() // RFC 3339 has no seconds in an offset.
		}
		texts[i] = string(appendPlain(nil, m, v.run.Zone))
	}
	return texts
}
