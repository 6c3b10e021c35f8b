package plan_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("A Calendar", func() {
	const onBankDays = `schedule: "0 6 * * *", runOn: BusinessDays, calendarRef: {name: bank}`
	var w check.World
	calendar := func(spec string) *v1alpha1.Calendar { return specs.Layered[v1alpha1.Calendar]("spec: {" + spec + "}") }
	BeforeEach(func() {
		w = specs.World()
		w.Calendars = map[string]*v1alpha1.Calendar{"bank": calendar(`holidays: [IT], closed: ["2026-10-16", "2026-10-19"]`)}
		w.Datasources["sales"] = specs.Sales(onBankDays + `, variables: ["branch = a", "day = today-1bd .. today step 1bd"]`)
	})
	frozen := func(fields string) *plan.Plan {
		p := specs.Must(plan.Freeze(specs.Run(fields), 7, w))
		w.Calendars["bank"].Spec = v1alpha1.CalendarSpec{}
		return specs.Must(plan.Unmarshal(specs.Must(p.Marshal())))
	}

	DescribeTable("is refused", func(spec, field, text string) {
		Expect(check.Calendar(calendar(spec), w.At)).To(specs.RefuseOnly(field, text))
	},
		Entry(nil, `closed: ["2026-02-30"]`, "spec.closed[0]", "a date that exists"),
		Entry(nil, `closed: ["2026-02-03"], open: ["2026-02-03"]`, "spec.open[0]", "in closed too"),
		Entry(nil, `weekend: [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday]`, "spec.weekend", "leave out at least one"),
	)

	DescribeTable("cannot help a feed", func(spec, field, text string) {
		Expect(check.Feed(specs.Sales(spec), nil, w)).To(specs.RefuseOnly(field, text))
	},
		Entry(nil, `schedule: "", runOn: BusinessDays`, "spec.runOn", "there is none"),
		Entry(nil, `schedule: "0 6 * * SAT", runOn: BusinessDays`, "spec.runOn", "would never run"),
		Entry(nil, `schedule: "0 6 * * *", businessDayOfMonth: [24]`, "spec.businessDayOfMonth", "would never run"),
		Entry(nil, `schedule: "0 6 * * *", businessDayOfMonth: [1, 0]`, "spec.businessDayOfMonth[1]", "the last is -1"),
	)

	It("is previewed, and warned of where it changes nothing", func() {
		Expect(check.Feed(specs.Sales(onBankDays+", businessDayOfMonth: [3, -1]"), nil, w).AdmissionWarnings()).To(ContainElements(
			"spec.businessDayOfMonth: next days: Fri 2026-10-30, Wed 2026-11-04, Mon 2026-11-30, Thu 2026-12-03",
			"spec.calendarRef: next holidays: Mon 2026-10-19, Tue 2026-12-08, Fri 2026-12-25, Fri 2027-01-01"))
		Expect(check.Feed(specs.Sales("calendarRef: {name: bank}"), nil, w)).To(specs.AcceptWith("still expects every day"))
	})

	It("is frozen in a Plan", func() {
		Expect(specs.Must(frozen(ofSales).ResolveRefresh(w.At)).Combinations).To(ConsistOf(HaveField("Label", "branch=a, day=2026-10-15")))
	})

	It("is frozen with an empty weekend", func() {
		w.Calendars["bank"] = calendar("weekend: []")
		Expect(frozen(ofSales).Feed().Calendar.WeekendOrDefault()).To(BeEmpty())
	})

	It("is frozen in the Plans of the Outputs that read the feed", func() {
		Expect(frozen(ofDaily).Tables[0].Schedule().Next(w.At).Day()).To(Equal(20))
	})

	DescribeTable("stops the Runs of the feed and its Outputs", func(edit func(), text string) {
		edit()
		for _, fields := range []string{ofSales, ofDaily} {
			Expect(plan.Freeze(specs.Run(fields), 7, w)).Error().To(MatchError(ContainSubstring(text)))
		}
	},
		Entry("while it is absent", func() { delete(w.Calendars, "bank") }, `Calendar "bank" does not exist`),
		Entry("while it is invalid", func() { w.Calendars["bank"] = calendar("closed: [soon]") }, "a date that exists"),
	)

	It("is not replaced by Monday to Friday in a Plan that has lost it", func() {
		p := frozen(ofSales)
		p.Feed().Calendar = nil
		Expect(p.ResolveRefresh(w.At)).Error().To(MatchError(ContainSubstring(`Calendar "bank" does not exist`)))
	})
})
