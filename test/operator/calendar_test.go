package operator_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
)

var _ = Describe("A Calendar", func() {
	var bank *v1alpha1.Calendar
	var sales *v1alpha1.Datasource
	BeforeEach(func() {
		bank = &v1alpha1.Calendar{ObjectMeta: named("bank"), Spec: v1alpha1.CalendarSpec{Closed: []string{"2026-10-19"}}}
		sales = datasource("sales", "0 6 * * *")
		sales.Spec.CalendarRef, sales.Spec.RunOn, sales.Spec.StaleAfter = &v1alpha1.Reference{Name: "bank"}, v1alpha1.RunOnBusinessDays, "26h"
		sales.Spec.Variables = []string{"day = today-1bd .. today step 1bd"}
		create(partner(), sales)
	})
	isAbsent := haveCondition(v1alpha1.ConditionReady, "False", "ObjectAbsent", `Calendar "bank"`)

	It("is checked as it is saved", func() {
		bank.Spec.Open = []string{"2026-02-30"}
		Expect(cluster.Create(ctx, bank)).To(MatchError(ContainSubstring("spec.open[0]")))
	})

	It("is waited for, and followed when it is edited", func() {
		Expect(read(sales)).To(And(isAbsent, HaveField("Status.NextScheduleTime", BeNil())))
		create(bank)
		Eventually(current(bank)).Should(haveCondition(v1alpha1.ConditionReady, "True", "Valid"))
		Eventually(current(sales)).Should(And(
			HaveField("Status.NextScheduleTime", beTime("2026-10-20T06:00:00+02:00")),
			HaveField("Status.Preview", ContainElement("spec.files.pattern: now: sales_20261016.csv")),
		))
		change(bank, func() { bank.Spec.Closed = nil })
		Eventually(current(sales)).Should(HaveField("Status.NextScheduleTime", beTime("2026-10-19T06:00:00+02:00")))

		setTime("2026-10-19T06:00:00+02:00", sales)
		succeed(activeRun(sales, 1))
		idle(sales, 1)
		Expect(runsOf(sales)()).To(ConsistOf(standFor("2026-10-19T06:00:00+02:00")))
		Consistently(current(sales)).Should(HaveField("ResourceVersion", read(sales).ResourceVersion))
	})

	It("that is deleted puts the next day in trouble, until it is back", func() {
		create(bank.DeepCopy())
		Eventually(current(sales)).Should(HaveField("Status.NextScheduleTime", Not(BeNil())))
		Expect(cluster.Delete(ctx, bank)).To(Succeed())
		Eventually(current(sales)).Should(isAbsent)

		setTime("2026-10-20T06:00:00+02:00", sales)
		run := activeRun(sales, 1)
		Eventually(current(sales)).Should(haveCondition(v1alpha1.ConditionDaysComplete, "False", "DaysInTrouble", `Calendar "bank"`))
		create(bank)
		succeed(run)
		Eventually(current(sales)).Should(HaveField("Status.NextScheduleTime", beTime("2026-10-21T06:00:00+02:00")))
	})
})
