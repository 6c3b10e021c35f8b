package book

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/lazy"
)

// The limits of a Message and of a ReceiverStatus.
const (
	maxToldDays = 400
	maxGroups   = 10
)

// Tell compares the days with told, the dates that a receiver takes to be in trouble. It returns the message for that
// receiver, without its ID and time, or nil if there is none to send; and what told becomes.
//
// A day that is Pending, Unknown or absent has not changed. So another try says nothing, and nor does a copy that is
// being rebuilt.
func Tell(receiver *v1alpha1.Notification, told []string, days []Day) (*v1alpha1.Message, []string) {
	var m v1alpha1.Message
	told = slices.Clone(told)
	for _, d := range tail(days, maxToldDays) {
		switch i, wasTold := slices.BinarySearch(told, d.Date); {
		case d.InTrouble() && !wasTold:
			told = slices.Insert(told, i, d.Date)
			if receiver.Wants(v1alpha1.TroubleStarts) {
				m.Started = addToGroup(m.Started, d, causeOf(d))
			}
		case wasTold && (d.State == Complete || d.State == StateSkipped):
			told = slices.Delete(told, i, i+1)
			if receiver.Wants(v1alpha1.TroubleEnds) {
				m.Ended = addToGroup(m.Ended, d, "")
			}
		}
	}
	if told = tail(told, maxToldDays); len(m.Started)+len(m.Ended) == 0 {
		return nil, told
	}
	return &m, told
}

func addToGroup(groups []v1alpha1.DayGroup, d Day, cause string) []v1alpha1.DayGroup {
	state := string(d.State)
	i := slices.IndexFunc(groups, func(g v1alpha1.DayGroup) bool { return g.State == state && g.Cause == cause })
	switch {
	case i >= 0:
	case len(groups) < maxGroups:
		i, groups = len(groups), append(groups, v1alpha1.DayGroup{State: state, Cause: cause})
	default:
		i = maxGroups - 1
		groups[i].State, groups[i].Cause = "", ""
	}
	groups[i].Days = append(groups[i].Days, d.Date)
	return groups
}

func causeOf(d Day) string {
	const shownNames = 5
	var parts []string
	if count := len(d.Names); count > 0 && !d.FromRows {
		lacks := "lacks " + strings.Join(d.Names[:min(count, shownNames)], "; ")
		if count > shownNames {
			lacks += fmt.Sprintf(" and %d more", count-shownNames)
		}
		parts = append(parts, shorten(lacks))
	}
	if d.Reason != "" {
		parts = append(parts, shorten(withoutData(withoutLabel(d.Reason))))
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' ' // Line breaks and marks of direction would let a file's name pose as part of the message.
	}, strings.Join(parts, ": "))
}

// withoutLabel takes the variables' values from the cause of a failed call, where they would pass for data.
func withoutLabel(reason string) string {
	lead, rest, _ := strings.Cut(reason, ": ")
	label, cause, found := strings.Cut(rest, ": ")
	if found && strings.HasPrefix(lead, "Connection ") && isLabel().MatchString(label) {
		return lead + ": " + cause
	}
	return reason
}

var isLabel = lazy.Regexp(`^\w+=`)

// Daybook writes a value in quotes or after =. What a database, a query or an API says may hold one anywhere, so the
// words that lead to it count as well.
const (
	leadsToData = `\btable \S+: |spec\.(?:database\.)?query: |\bthe query's result: |Error: |DuckDB: |converting column |answered \d{3}[ A-Za-z]*: |\bthe answer\b|\bit holds\b|` +
		`\bthe cursor\b|\bthe next link\b|\bfinds |\bcannot hold |\bthe columns are |\bnot all there |\bin memory |\bscratch disk |` +
		`\ba sum of |=`
	// names are no data, though they are in quotes or have a =.
	names = `\b(?:Datasource|Output|Connection|column) "[\w.-]+"|^Datasource [\w.-]+ lacks .*`
)

var (
	quoting = lazy.Regexp(`(` + leadsToData + `)|(` + names + `)|["{\x60]|\B'`)
	// place is where in a file the quoted value is.
	place = lazy.Regexp(`^"(?:[^"\\]|\\.)*"( \([^"()]+, (?:line|row|record) \d+\))`)
)

// withoutData cuts a cause where it begins to quote. What follows is dropped whole, since a quote in a file's name
// would hide where a value ends.
func withoutData(cause string) string {
	for _, at := range quoting().FindAllStringSubmatchIndex(cause, -1) {
		if isName := at[4] >= 0; isName {
			continue
		}
		kept := cause[:max(at[0], at[3])] + "…"
		if found := place().FindStringSubmatch(cause[at[0]:]); found != nil {
			kept += found[1]
		}
		return kept
	}
	return cause
}
