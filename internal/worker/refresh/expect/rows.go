package expect

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/protocol/report"
)

// ShownRows is how many rows a message names for one check, and shownChecks for how many checks it does.
const ShownRows, shownChecks = 3, 3

// Breach is the rows that fail one check.
type Breach struct {
	// Check is its name in a message.
	Check string
	// Offences are in the order of their sources.
	Offences []Offence
}

// Offence is one source's share of a Breach.
type Offence struct {
	// Source is an index into Refresh.Sources.
	Source int
	Rows   int64
	// First describes up to ShownRows of them.
	First []string
	// Repeats holds the sources whose rows they repeat, if that is their fault. The table counts as the source itself.
	Repeats map[int]bool
}

// Refusal is a failure that is due to certain sources.
type Refusal struct {
	message string
	// Causes says what is wrong with each, by its index.
	Causes map[int]string
}

func (r *Refusal) Error() string { return r.message }

const (
	rowsAdvice  = ": have the source corrected, change spec.expect, or accept it with a Run that has force"
	shortAdvice = ": have it sent again; if it is right, accept it with a Run that has force, or lower spec.expect.minRows"
	forced      = "accepted by force: "
)

// CheckMinRows refuses the sources that have too few rows. With force it returns a note instead.
func (m *Memory) CheckMinRows(r Refresh) (notes []string, _ error) {
	var short []string
	causes := map[int]string{}
	for i, s := range r.Sources {
		if s.rows() >= r.Rules.MinRows || m.excuses(r, s) {
			continue
		}
		found := fmt.Sprintf("%s has %s", strings.TrimSuffix(s.Name, " for "), report.Count(s.rows(), "row"))
		short, causes[i] = append(short, found), fmt.Sprintf("%s, and spec.expect.minRows is %d%s", found, r.Rules.MinRows, shortAdvice)
	}
	if len(short) == 0 {
		return nil, nil
	}
	return m.settle(r, fmt.Sprintf("%s, and spec.expect.minRows is %d", report.Some(short, ", "), r.Rules.MinRows), shortAdvice, causes)
}

// CheckBreaches refuses the sources of rows that fail a check. With force it returns a note instead.
func (m *Memory) CheckBreaches(r Refresh, breaches []Breach) (notes []string, _ error) {
	var all []Breach
	bySource := map[int][]Breach{}
	for _, b := range breaches {
		b.Offences = slices.DeleteFunc(slices.Clone(b.Offences), func(o Offence) bool { return m.excuses(r, r.Sources[o.Source]) })
		for _, o := range b.Offences {
			bySource[o.Source] = append(bySource[o.Source], Breach{b.Check, []Offence{o}})
		}
		if len(b.Offences) > 0 {
			all = append(all, b)
		}
	}
	if len(all) == 0 {
		return nil, nil
	}
	causes := map[int]string{}
	for _, source := range slices.Sorted(maps.Keys(bySource)) {
		if own := bySource[source]; r.Force || !repeatsOnly(own, causes) {
			for _, culprit := range r.culprits(source, own) {
				causes[culprit] = describe(own) + rowsAdvice
			}
		}
	}
	return m.settle(r, describe(all), rowsAdvice, causes)
}

// culprits returns the source itself or, if it was loaded before and only repeats some that were not, those.
func (r Refresh) culprits(source int, own []Breach) []int {
	repeated := slices.Collect(maps.Keys(own[0].Offences[0].Repeats))
	isLoaded := func(i int) bool { return r.Sources[i].IsLoaded }
	if r.Force || !isLoaded(source) || len(own) > 1 || len(repeated) == 0 || slices.ContainsFunc(repeated, isLoaded) {
		return []int{source}
	}
	return repeated
}

// repeatsOnly reports whether a source has no fault but to repeat those that are refused, so that it is good without them.
func repeatsOnly(own []Breach, refused map[int]string) bool {
	repeats := own[0].Offences[0].Repeats
	for source := range repeats {
		if refused[source] == "" {
			return false
		}
	}
	return len(own) == 1 && len(repeats) > 0
}

func describe(breaches []Breach) string {
	sentences := make([]string, len(breaches))
	for i, b := range breaches {
		var rows int64
		var first []string
		for _, o := range b.Offences {
			rows, first = rows+o.Rows, append(first, o.First[:min(len(o.First), ShownRows-len(first))]...)
		}
		if sentences[i] = fmt.Sprintf("%s is not met by %s", b.Check, report.Count(rows, "row")); i >= shownChecks {
			continue
		}
		if more := rows - int64(len(first)); more > 0 {
			first = append(first, fmt.Sprintf("and %d more", more))
		}
		sentences[i] += " (" + strings.Join(first, "; ") + ")"
	}
	return strings.Join(sentences, ", and ")
}

func (m *Memory) settle(r Refresh, found, advice string, causes map[int]string) (notes []string, _ error) {
	if !r.Force {
		return nil, fault.Permanentf("%w", &Refusal{found + advice, causes})
	}
	for source := range causes {
		s := r.Sources[source]
		m.accept(r, s, underChecks(r, s))
	}
	return []string{forced + found}, nil
}

// excuses reports whether force has let a file in as it is now, and if so remembers that for longer.
func (m *Memory) excuses(r Refresh, s Source) bool {
	id := underChecks(r, s)
	if _, accepted := m.Accepted[id]; !accepted || r.Force {
		return false
	}
	m.Accepted[id] = dayOf(r.At)
	return true
}

// underChecks identifies a file together with the checks, so that it is held to new ones.
func underChecks(r Refresh, s Source) string {
	rules, _ := json.Marshal(r.Rules.Rules) // Texts always have a JSON form.
	return digest(s.Name, s.Version, fmt.Sprintf("%d %q %s", r.Rules.MinRows, r.Rules.Unique, rules))
}
