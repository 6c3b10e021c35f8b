package business_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/calendar/business"
	"daybook.dev/daybook/internal/calendar/wallclock"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func date(text string) time.Time { return must(time.Parse(time.DateOnly, text)) }

var weekend = []time.Weekday{time.Saturday, time.Sunday}

func withHolidays(sets ...string) *business.Calendar {
	return must(business.New(business.Rules{Weekend: weekend, Holidays: sets}))
}

// closedWeekdays lists a year's as MMDD.
func closedWeekdays(days *business.Calendar, year int) (closed []string) {
	for _, d := range days.Holidays(time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC), 100) {
		if d.Year() == year {
			closed = append(closed, d.Format("0102"))
		}
	}
	return closed
}

var _ = DescribeTable("From 2024 to 2027, the weekdays that are closed", func(set string, years ...string) {
	for i, want := range years {
		Expect(closedWeekdays(withHolidays(set), 2024+i)).To(Equal(strings.Fields(want)), "%d", 2024+i)
	}
},
	Entry("in Germany", "DE",
		"0101 0329 0401 0501 0509 0520 1003 1225 1226", "0101 0418 0421 0501 0529 0609 1003 1225 1226",
		"0101 0403 0406 0501 0514 0525 1225", "0101 0326 0329 0506 0517"),
	Entry("for TARGET", "ECB",
		"0101 0329 0401 0501 1225 1226", "0101 0418 0421 0501 1225 1226", "0101 0403 0406 0501 1225", "0101 0326 0329"),
	Entry("in England and Wales", "GB",
		"0101 0329 0401 0506 0527 0826 1225 1226", "0101 0418 0421 0505 0526 0825 1225 1226",
		"0101 0403 0406 0504 0525 0831 1225 1228", "0101 0326 0329 0503 0531 0830 1227 1228"),
	Entry("in Italy", "IT",
		"0101 0401 0425 0501 0815 1101 1225 1226", "0101 0106 0421 0425 0501 0602 0815 1208 1225 1226",
		"0101 0106 0406 0501 0602 1208 1225", "0101 0106 0329 0602 1004 1101 1208"),
	Entry("for the federal government", "US",
		"0101 0115 0219 0527 0619 0704 0902 1014 1111 1128 1225", "0101 0120 0217 0526 0619 0704 0901 1013 1111 1127 1225",
		"0101 0119 0216 0525 0619 0703 0907 1012 1111 1126 1225", "0101 0118 0215 0531 0618 0705 0906 1011 1111 1125 1224 1231"),
	Entry("for the Federal Reserve Banks", "US-Fed",
		"0101 0115 0219 0527 0619 0704 0902 1014 1111 1128 1225", "0101 0120 0217 0526 0619 0704 0901 1013 1111 1127 1225",
		"0101 0119 0216 0525 0619 0907 1012 1111 1126 1225", "0101 0118 0215 0531 0705 0906 1011 1111 1125"),
)

var _ = Describe("A Calendar", func() {
	It("has England's one-off holidays", func() {
		Expect(closedWeekdays(withHolidays("GB"), 2020)).To(Equal(strings.Fields("0101 0410 0413 0508 0525 0831 1225 1228")))
		Expect(closedWeekdays(withHolidays("GB"), 2022)).To(Equal(strings.Fields("0103 0415 0418 0502 0602 0603 0829 0919 1226 1227")))
		Expect(closedWeekdays(withHolidays("GB"), 2023)).To(Equal(strings.Fields("0102 0407 0410 0501 0508 0529 0828 1225 1226")))
	})

	It("lets open override a holiday and a weekend, and says why a day is closed", func() {
		days := must(business.New(business.Rules{
			Weekend: []time.Weekday{time.Friday}, Holidays: []string{"GB"},
			Closed: []time.Time{date("2026-12-24")}, Open: []time.Time{date("2026-12-28"), date("2026-12-18")},
		}))
		for day, why := range map[string]string{
			"2026-12-11": "Friday", "2026-12-18": "", "2026-12-20": "", "2026-12-24": "listed as closed", "2026-12-26": "Boxing Day", "2026-12-28": "",
		} {
			Expect(days.WhyClosed(date(day))).To(Equal(why), day)
		}
	})

	It("needs a day of the week, and sets that exist", func() {
		Expect(business.New(business.Rules{Weekend: []time.Weekday{0, 1, 2, 3, 4, 5, 6}})).Error().To(MatchError(business.ErrNoWeek))
		Expect(business.New(business.Rules{Holidays: []string{"UK"}})).Error().To(MatchError(ContainSubstring("one of DE, ECB, GB")))
	})

	It("counts as stepping from day to day does", func() {
		days := withHolidays("IT", "US")
		for from := date("2026-12-15"); from.Before(date("2027-01-15")); from = from.AddDate(0, 0, 1) {
			for _, direction := range []int{-1, 1} {
				for n, d := 0, from.AddDate(0, 0, direction); n < 600; d = d.AddDate(0, 0, direction) {
					if days.IsOpen(d) {
						n++
						Expect(days.Add(from, n*direction)).To(Equal(d))
					}
				}
			}
		}
	})

	It("stops counting at the ends of time", func() {
		Expect(withHolidays("GB").Add(date("9999-12-01"), 99999).Year()).To(Equal(10000))
		Expect(withHolidays("GB").Add(date("0001-02-01"), -99999).Year()).To(BeZero())
	})

	It("numbers a month's business days from both ends", func() {
		var found []string
		for d := date("2026-12-01"); d.Before(date("2027-03-01")); d = d.AddDate(0, 0, 1) {
			if withHolidays("IT").IsNthOfMonth(d, []int32{3, -1, 25, 0}) {
				found = append(found, d.Format("0102"))
			}
		}
		Expect(found).To(Equal(strings.Fields("1203 1231 0107 0129 0203 0226")))
	})

	DescribeTable("stops the clock on closed days", func(zone, since string, hours int, want string) {
		start := must(time.Parse(time.RFC3339, since)).In(must(wallclock.Zone(zone)))
		Expect(withHolidays("ECB").Elapse(start, time.Duration(hours)*time.Hour).Format(time.RFC3339)).To(Equal(want))
	},
		Entry("not within a week", "Europe/Rome", "2026-10-20T06:00:00+02:00", 26, "2026-10-21T08:00:00+02:00"),
		Entry("over a weekend with a clock change", "Europe/Rome", "2026-10-23T06:00:00+02:00", 26, "2026-10-26T08:00:00+01:00"),
		Entry("over Easter", "Europe/Rome", "2026-04-02T06:00:00+02:00", 26, "2026-04-07T08:00:00+02:00"),
		Entry("from a closed day", "Europe/Rome", "2026-10-17T12:00:00+02:00", 2, "2026-10-19T02:00:00+02:00"),
		Entry("also at Friday's very end", "UTC", "2026-10-16T00:00:00Z", 24, "2026-10-19T00:00:00Z"),
		Entry("by the days of the zone", "Pacific/Auckland", "2026-10-16T11:30:00Z", 1, "2026-10-19T01:00:00+13:00"),
	)
})
