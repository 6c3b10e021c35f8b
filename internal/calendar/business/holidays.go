package business

import (
	"maps"
	"slices"
	"time"

	"github.com/rickar/cal/v2"
	"github.com/rickar/cal/v2/de"
	"github.com/rickar/cal/v2/ecb"
	"github.com/rickar/cal/v2/gb"
	"github.com/rickar/cal/v2/it"
	"github.com/rickar/cal/v2/us"
)

// The library works in the machine's zone, in which a holiday's midnight may not exist.
func init() { cal.DefaultLoc = time.UTC }

var sets = map[string][]*cal.Holiday{
	"DE":     de.Holidays,
	"ECB":    ecb.Holidays,
	"GB":     append(slices.Clone(gb.Holidays), stateFuneral),
	"IT":     it.Holidays,
	"US":     us.Holidays,
	"US-Fed": keptOnSaturday(us.Holidays),
}

// stateFuneral is a bank holiday that the library lacks.
var stateFuneral = &cal.Holiday{
	Name: "State Funeral of Queen Elizabeth II", StartYear: 2022, EndYear: 2022, Month: time.September, Day: 19, Func: cal.CalcDayOfMonth,
}

// Sets returns the names of the sets of holidays, sorted.
func Sets() []string { return slices.Sorted(maps.Keys(sets)) }

// keptOnSaturday is the rule of the Federal Reserve Banks, which open on the Friday before a Saturday's holiday.
func keptOnSaturday(holidays []*cal.Holiday) (kept []*cal.Holiday) {
	for _, holiday := range holidays {
		own := *holiday
		own.Observed = slices.DeleteFunc(slices.Clone(own.Observed), func(moved cal.AltDay) bool { return moved.Day == time.Saturday })
		kept = append(kept, &own)
	}
	return kept
}

// holidaysIn names a year's holidays by their day of the year. One that is observed on another day closes both.
func holidaysIn(year int, holidays []*cal.Holiday) map[int]string {
	names := map[int]string{}
	for _, holiday := range slices.Backward(holidays) {
		for _, own := range []int{year, year + 1} { // New Year's Day may be observed in December.
			actual, observed := holiday.Calc(own)
			for _, date := range []time.Time{actual, observed} {
				if !date.IsZero() && date.Year() == year {
					names[date.YearDay()] = holiday.Name
				}
			}
		}
	}
	return names
}
