package due_test

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/due"
	"daybook.dev/daybook/test/support/specs"
)

var _ = DescribeTable("A scheduled Run in Rome has its due time and its last poll", func(schedule, files, at, dueAt, until string) {
	wait := due.At(specs.Sales(`schedule: "`+schedule+`", files: {`+files+`}`), specs.At("2026-"+at))
	Expect(wait.Due).To(BeTemporally("==", specs.At("2026-"+dueAt)))
	Expect(wait.Until).To(BeTemporally("==", specs.At("2026-"+until)))
},
	Entry("with no waitFor", "0 6 * * *", `dueBy: "09:00"`, "10-17T06:00:00+02:00", "10-17T09:00:00+02:00", "10-18T05:55:00+02:00"),
	Entry("with a waitFor that ends later", "0 6 * * *", `dueBy: "9:00", waitFor: 8h`, "10-17T06:00:00+02:00", "10-17T09:00:00+02:00", "10-17T14:00:00+02:00"),
	Entry("with one that ends sooner", "0 6 * * *", `dueBy: "09:00", waitFor: 1h`, "10-17T06:00:00+02:00", "10-17T09:00:00+02:00", "10-17T09:00:00+02:00"),
	Entry("at its own time", "0 9 * * *", `dueBy: "09:00"`, "10-17T09:00:00+02:00", "10-17T09:00:00+02:00", "10-18T08:55:00+02:00"),
	Entry("the evening before", "30 23 * * *", `dueBy: "06:00"`, "10-17T23:30:00+02:00", "10-18T06:00:00+02:00", "10-18T23:25:00+02:00"),
	Entry("the first of two that evening", "0 22,23 * * *", `dueBy: "06:00"`, "10-17T22:00:00+02:00", "10-18T06:00:00+02:00", "10-18T21:55:00+02:00"),
	Entry("at midnight", "0 18 * * *", `dueBy: "00:00"`, "10-17T18:00:00+02:00", "10-18T00:00:00+02:00", "10-18T17:55:00+02:00"),
	Entry("the second of its day", "0 6,12 * * *", `dueBy: "09:00"`, "10-17T12:00:00+02:00", "10-17T09:00:00+02:00", "10-18T05:55:00+02:00"),
	Entry("once a month", "0 6 1 * *", `dueBy: "09:00"`, "10-01T06:00:00+02:00", "10-01T09:00:00+02:00", "10-02T09:00:00+02:00"),
	Entry("over a short night", "30 23 * * *", `dueBy: "06:00"`, "03-28T23:30:00+01:00", "03-29T06:00:00+02:00", "03-29T23:25:00+02:00"),
	Entry("over a long night", "30 23 * * *", `dueBy: "06:00"`, "10-24T23:30:00+02:00", "10-25T06:00:00+01:00", "10-25T23:25:00+01:00"),
	Entry("in a skipped hour", "0 1 * * *", `dueBy: "02:30"`, "03-29T01:00:00+01:00", "03-29T03:00:00+02:00", "03-30T00:55:00+02:00"),
	Entry("when both are skipped", "15 2 * * *", `dueBy: "02:30"`, "03-29T03:00:00+02:00", "03-29T03:00:00+02:00", "03-30T02:10:00+02:00"),
	Entry("in a repeated hour", "0 1 * * *", `dueBy: "02:30"`, "10-25T01:00:00+02:00", "10-25T02:30:00+02:00", "10-26T00:55:00+01:00"),
)

var _ = DescribeTable("Friday evening's file is due on a business day, for a feed that keeps them", func(changes, want string) {
	wait := due.At(specs.Sales(`schedule: "0 22 * * *", files: {dueBy: "06:00"}`+changes), specs.At("2026-10-16T22:00:00+02:00"))
	Expect(wait.Due).To(BeTemporally("==", specs.At(want)))
},
	Entry(nil, "", "2026-10-17T06:00:00+02:00"),
	Entry(nil, ", runOn: BusinessDays", "2026-10-19T06:00:00+02:00"),
)

var _ = DescribeTable("Any other Run has only waitFor", func(trigger, spec string, waits time.Duration) {
	run := specs.Run(`at: "2026-10-17T00:30:00Z", ` + spec)
	run.Labels = map[string]string{v1alpha1.LabelTrigger: trigger}
	Expect(due.Of(run, specs.Sales(`files: {dueBy: "09:00"}`))).To(BeZero())
	Expect(due.Of(run, specs.Sales(`files: {dueBy: "09:00", waitFor: 1h}`))).To(And(HaveField("Due", BeZero()), HaveField("Until", BeTemporally("==", run.At().Add(waits)))))
},
	Entry("by hand", v1alpha1.TriggerCLI, "", time.Hour),
	Entry("from a manifest", "", "", time.Hour),
	Entry("a backfill", v1alpha1.TriggerSchedule, "backfill: true", time.Hour),
)

var _ = DescribeTable("What has come is loaded at dueBy, unless the spec asks for all", func(files string, loads bool) {
	feed := specs.Sales(`files: {dueBy: "09:00", ` + files + `}`)
	Expect(due.At(feed, specs.At("2026-10-17T02:30:00+02:00")).LoadsWhatCame).To(Equal(loads))
	Expect(check.Feed(feed, nil, specs.World())).To(specs.AcceptWith())
}, Entry(nil, "", true), Entry(nil, "waitFor: 8h", false), Entry(nil, "missing: Fail", false))

var _ = Describe("The checker", func() {
	DescribeTable("refuses dueBy", func(changes, want string) {
		Expect(check.Feed(specs.Sales(changes), nil, specs.World())).To(specs.RefuseOnly("spec.files.dueBy", want))
	},
		Entry(nil, `files: {dueBy: 9am}`, `such as "09:30"`),
		Entry(nil, `files: {dueBy: "24:00"}`, `to "23:59"`),
		Entry(nil, `files: {dueBy: "09:00Z"}`, "spec.timeZone"),
		Entry(nil, `schedule: "", files: {dueBy: "09:00"}`, "set spec.schedule"),
		Entry(nil, `files: {dueBy: "09:00", missing: Allow}`, "no file is owed"),
	)

	It("previews dueBy, and warns of a waitFor that ends before it", func() {
		verdict := check.Feed(specs.Sales(`files: {dueBy: "09:00", waitFor: 1h}`), nil, specs.World())
		Expect(verdict).To(specs.AcceptWith("it ends before dueBy"))
		Expect(verdict.AdmissionWarnings()).To(ContainElement("spec.files.dueBy: for the Run of Sun 2026-10-18 02:30: Sun 2026-10-18 09:00, waits until Sun 09:00"))
	})
})

func FuzzParseClock(f *testing.F) {
	f.Add("09:30")
	f.Fuzz(func(t *testing.T, text string) {
		clock, _ := due.ParseClock(text)
		NewWithT(t).Expect(clock).To(And(BeNumerically(">=", 0), BeNumerically("<", 24*time.Hour)))
	})
}
