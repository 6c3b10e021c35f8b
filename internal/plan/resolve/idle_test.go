package resolve_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("A range that is empty on Monday, 1 June", func() {
	first := specs.At("2026-06-01T06:00:00+02:00")
	verdict := func(days, schedule string) findings.Verdict {
		w := specs.World()
		w.At = first
		return check.Feed(specs.Sales(`table: {retention: 2h}, variables: ["branch = a", "day = `+days+`"], schedule: "`+schedule+`"`), nil, w)
	}

	DescribeTable("has nothing to do", func(days, schedule string) {
		Expect(verdict(days, schedule)).To(And(specs.AcceptWith(), HaveField("Previews", ConsistOf(HaveField("Text", HavePrefix("nothing to do"))))))
	},
		Entry(nil, "start_of_month .. today", "0 6 * * *"),
		Entry(nil, "start_of_month .. today", ""),
		Entry(nil, "start_of_month .. yesterday", "0 6 * * MON"),
		Entry(nil, "start_of_week .. today", "* * * * *"),
		Entry(nil, "start_of_hour .. now step 5min", "*/5 * * * *"),
	)

	DescribeTable("is refused", func(days, schedule string) {
		Expect(verdict(days, schedule)).To(specs.RefuseOnly("spec.variables[1]", "is empty"))
	},
		Entry("if it always is", "today .. today", ""),
		Entry("if it is reversed", "today .. start_of_month", ""),
		Entry("if it is at each scheduled time", "start_of_month .. today", "0 6 1 * *"),
		Entry("if it is each hour", "start_of_hour .. now step 5min", "@hourly"),
		Entry("if it has yet to begin", "2026-07-01 .. today", ""),
		Entry("if it has ended", "today .. 2026-06-01", ""),
	)

	It("goes by the days that the schedule is narrowed to", func() {
		narrowed := func(days string) findings.Verdict {
			w := specs.World()
			w.At = first
			return check.Feed(specs.Sales(`variables: ["branch = a", "day = start_of_month .. today step 1bd"], `+days), nil, w)
		}
		Expect(narrowed("businessDayOfMonth: [1]")).To(specs.RefuseOnly("spec.variables[1]", "is empty"))
		Expect(narrowed("businessDayOfMonth: [1, -1]").Faults).To(BeEmpty())
		Expect(narrowed("runOn: BusinessDays").Faults).To(BeEmpty())
	})

	DescribeTable("or on any other day is refused if no Run would read anything", func(days, schedule string) {
		Expect(verdict(days, schedule)).To(specs.RefuseOnly("spec.variables", "nothing would ever be read"))
	},
		Entry("with a weekend each Monday", "today-2 .. today step 1bd", "0 6 * * MON"),
		Entry("with a Saturday each Sunday", "yesterday .. today step 1bd", "0 6 * * SUN"),
		Entry("with a Sunday each Sunday, though it has values now", "today .. today+1 step 1bd", "0 6 * * SUN"),
		Entry("with one weekend for good", "2026-05-30 .. 2026-06-01 step 1bd", ""),
		Entry("with no day at all when it runs", "today .. start_of_week+6d", "0 6 * * SUN"),
	)

	It("is held to the schedule in a Run too, unless that has variables of its own", func() {
		w := specs.World()
		w.Datasources["sales"] = specs.Sales(`schedule: "0 6 1 * *"`)
		run := specs.Run(`datasourceRef: {name: sales}, at: "2026-10-17T00:30:00Z", variables: ["day = start_of_month .. today"]`)
		Expect(check.Run(run, w).Faults).To(BeEmpty())
		w.Datasources["sales"].Spec.Variables[1], run.Spec.Variables = run.Spec.Variables[0], nil
		Expect(check.Run(run, w).Err()).To(MatchError(ContainSubstring("nothing would ever be read")))
	})

	It("is not held to a schedule that is suspended", func() {
		w := specs.World()
		w.At = specs.At("2026-06-15T06:00:00+02:00")
		Expect(check.Feed(specs.Sales(`variables: ["branch = a", "day = start_of_month .. today"], schedule: "0 6 1 * *", suspend: true`), nil, w).Faults).To(BeEmpty())
	})

	It("is not refused for its closed days if some Run has others", func() {
		Expect(verdict("today-2 .. today step 1bd", "0 6 * * MON,TUE").Faults).To(BeEmpty())
		Expect(verdict("2026-05-30 .. today step 1bd", "0 6 * * *").Faults).To(BeEmpty())
		Expect(verdict("today .. 2026-06-02", "0 6 * * *").Faults).To(BeEmpty())
	})

	It("renders as no text, and still shows its template's faults", func() {
		request := resolve.RenderRequest{Template: "{day}", At: first, Variables: []string{"day = start_of_month .. today"}}
		Expect(resolve.Render(request)).To(BeEmpty())
		request.Template = "{day}{todya}"
		Expect(resolve.Render(request)).Error().To(MatchError(ContainSubstring("todya")))
	})
})
