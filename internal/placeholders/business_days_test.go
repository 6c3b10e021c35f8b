package placeholders_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/calendar/business"
	"daybook.dev/daybook/internal/placeholders"
)

var _ = Describe("bd", func() {
	inItaly := func(at string) placeholders.Run {
		run := runAt(at, "Europe/Rome")
		run.Days = must(business.New(business.Rules{Weekend: []time.Weekday{time.Saturday, time.Sunday}, Holidays: []string{"IT"}}))
		return run
	}
	const afterEaster = "2026-04-07T06:00:00+02:00"

	DescribeTable("in an offset", func(at, template, want string) {
		Expect(render(template, variables(), inItaly(at))).To(ConsistOf(want))
	},
		Entry(nil, afterEaster, "{today-1bd} {today+1bd} {today-0bd} {today+0bd}", "2026-04-03 2026-04-08 2026-04-07 2026-04-07"),
		Entry(nil, "2026-04-05T06:00:00+02:00", "{today-1bd} {today+1bd} {today-0bd} {today+0bd}", "2026-04-03 2026-04-07 2026-04-03 2026-04-07"),
		Entry("goes by the zone's date", "2026-04-07T22:30:00Z", "{today-1bd} {now-1bd}", "2026-04-07 2026-04-07T00:30:00+02:00"),
		Entry("keeps the clock time", "2026-03-30T06:00:00+02:00", "{now-1bd}", "2026-03-27T06:00:00+01:00"),
		Entry("follows other offsets", afterEaster, "{start_of_month+1m+0bd} {start_of_month+2m-1bd}", "2026-05-04 2026-05-29"),
	)

	DescribeTable("in a range", func(line string, want ...string) {
		Expect(render("{d:dd}-{d_end:dd}", variables(line), inItaly(afterEaster))).To(HaveExactElements(want))
	},
		Entry(nil, "d = today-3bd .. today step 1bd", "01-02", "02-03", "03-07"),
		Entry(nil, "d = today-1bd .. today", "03-04", "04-05", "05-06", "06-07"),
		Entry(nil, "d = 2026-04-04 .. 2026-04-15 step 2bd", "07-09", "09-13", "13-15"),
		Entry(nil, "d = 2026-04-04T06:00 .. 2026-04-08T07:00 step 1bd", "07-08", "08-08"),
	)

	It("has nothing to do in a range of closed days, and refuses one that is backwards", func() {
		_, values, err := bind("{d}", variables("d = yesterday .. today step 1bd"), inItaly(afterEaster))
		Expect(values, err).To(HaveField("UpToDate", true))
		Expect(render("{d}", variables("d = 2026-04-08 .. 2026-04-01 step 1bd"), inItaly(afterEaster))).Error().To(MatchError(placeholders.ErrEmptyRange))
	})

	It("counts a huge range, and refuses a year that does not exist", func() {
		Expect(render("{d}", variables("d = 1900-01-01 .. 2900-01-01 step 1bd"), inItaly(afterEaster))).Error().To(MatchError(ContainSubstring("the cap is 1000")))
		Expect(render("{today+7900y+99999bd}", variables(), inItaly(afterEaster))).Error().To(MatchError(ContainSubstring("outside the years")))
	})

	It("assumes no calendar", func() {
		Expect(render("{today-1bd}", variables(), saturday)).Error().To(MatchError(ContainSubstring("not known")))
		Expect(render("{d}", variables("d = today-3 .. today step 1bd"), saturday)).Error().To(MatchError(ContainSubstring("not known")))
	})

	It("is told from text that looks like it", func() {
		for text, want := range map[string]bool{
			"{today-1bd}": true, "{{{ today-1m+0bd:dd}}}": true, `{"a":"{now+2bd}"}`: true, "{{today-1bd}}": false, "x-1bd": false, "{today:'-1bd'}": false,
		} {
			Expect(placeholders.CountsBusinessDays(text)).To(Equal(want), text)
		}
		for line, want := range map[string]bool{"d = today-1bd .. today": true, "d = today-7 .. today step 1bd": true, "room = 1bd, 2bd": false} {
			Expect(placeholders.RangeCountsBusinessDays(line)).To(Equal(want), line)
		}
	})
})
