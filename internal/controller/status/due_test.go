package status_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("Under dueBy", func() {
	DescribeTable("Monday's Run waits for the days that are new", func(changes string, days ...string) {
		Expect(status.DueDays(specs.Sales(changes), specs.At("2026-10-19T02:30:00+02:00"))).To(Equal(days))
	},
		Entry("each night", "", "2026-10-18"),
		Entry("on weekdays", `schedule: "30 2 * * MON-FRI"`, "2026-10-16", "2026-10-17", "2026-10-18"),
		Entry("or else for its last", `variables: ["branch = a", "day = start_of_month-1m .. start_of_month"]`, "2026-09-30"),
	)

	It("a Run that is kept from polling is in trouble after the grace, counted from its creation if that is later", func() {
		run := &v1alpha1.Run{Status: v1alpha1.RunStatus{Due: &v1alpha1.FilesDue{Time: *status.Seconds(noon)}}}
		status.Pending(status.ReasonWaitingForSlot, "").ApplyTo(run, noon)
		end := noon.Add(15 * time.Minute)
		Expect(status.GraceEnd(run)).To(Equal(end))
		Expect(status.Stuck(run, end.Add(-time.Second))).To(BeEmpty())
		Expect(status.Stuck(run, end)).To(ContainSubstring("not been able to look for them: WaitingForSlot"))
		run.CreationTimestamp.Time = end
		Expect(status.Stuck(run, end)).To(BeEmpty())
		status.Running(status.ReasonRunning, "").ApplyTo(run, noon)
		Expect(status.Stuck(run, end.Add(time.Hour))).To(BeEmpty())
	})
})
