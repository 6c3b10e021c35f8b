package feed

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/status"
)

var _ = Describe("A feed whose last Run was number 5", func() {
	var s *state
	BeforeEach(func() {
		s = newState(datasource("sales", ""), at("12:00"))
		s.status.LastRunNumber = 5
	})
	activate := func(run *v1alpha1.Run) {
		s.runs, s.status.ActiveRun = append(s.runs, run), &v1alpha1.ActiveRun{Name: run.Name, UID: string(run.UID)}
	}

	DescribeTable("makes active", func(queue []*v1alpha1.Run, name string, number int64) {
		s.runs = queue
		s.activateNextRun()
		Expect(s.status.ActiveRun).To(Equal(&v1alpha1.ActiveRun{Name: name, UID: name, Number: number}))
	},
		Entry("the Run with the earliest time", runs(runAt("a", "02:00"), runAt("b", "01:00")), "b", int64(6)),
		Entry("the first by name, in a tie", runs(runAt("b", "01:00"), runAt("a", "01:00")), "a", int64(6)),
		Entry("any other before a backfill", runs(runAt("a", "01:00", backfill), runAt("b", "02:00")), "b", int64(6)),
		Entry("a Run that has started, with its number", runs(runAt("a", "01:00"), runAt("b", "02:00", backfill, numbered(3))), "b", int64(3)),
		Entry("no Run that has ended", runs(runAt("a", "01:00", failed), runAt("b", "02:00")), "b", int64(6)),
		Entry("no restored Run, and numbers on from it", runs(runAt("a", "01:00", restored, numbered(41)), runAt("b", "02:00")), "b", int64(42)),
	)

	It("keeps its active Run until that has ended or is gone", func() {
		activate(runAt("a", "02:00"))
		s.runs = append(s.runs, runAt("b", "01:00"))
		s.finishActiveRun()
		s.activateNextRun()
		Expect(s.status.ActiveRun.Name).To(Equal("a"))

		s.activeRunGone = true
		s.finishActiveRun()
		Expect(s.status.ActiveRun).To(BeNil())
		Expect(s.events).To(ConsistOf(HaveField("Reason", "RunCancelled")))
	})

	DescribeTable("says whether a deleted Run's work comes back by itself", func(trigger, advice string) {
		run := runAt("a", "02:00")
		run.Labels = map[string]string{v1alpha1.LabelTrigger: trigger}
		s.runs = runs(run)
		s.activateNextRun()
		s.activeRunGone = true
		s.finishActiveRun()
		Expect(s.events).To(ConsistOf(HaveField("Note", ContainSubstring(advice))))
	},
		Entry(nil, v1alpha1.TriggerSchedule, "is still owed"),
		Entry(nil, v1alpha1.TriggerCLI, "create another Run"),
	)

	reporting := func(result v1alpha1.RunResult) func(*v1alpha1.Run) {
		return func(run *v1alpha1.Run) { run.Status.Result = &result }
	}
	DescribeTable("records the end of its active Run", func(run *v1alpha1.Run, want ...string) {
		run.Status.CompletionTime = status.Seconds(s.now)
		activate(run)
		s.finishActiveRun()
		Expect(s.status.ActiveRun).To(BeNil())
		Expect(map[string]bool{
			"lastRun": s.status.LastRun != nil, "refreshes": len(s.feed.(*v1alpha1.Datasource).Status.Refreshes) > 0, "lastSuccessTime": s.status.LastSuccessTime != nil,
		}).To(Equal(map[string]bool{
			"lastRun": slices.Contains(want, "lastRun"), "refreshes": slices.Contains(want, "refreshes"), "lastSuccessTime": slices.Contains(want, "lastSuccessTime"),
		}))
	},
		Entry("a success", runAt("a", "01:00", succeeded), "lastRun", "refreshes", "lastSuccessTime"),
		Entry("a success that found nothing", runAt("a", "01:00", succeeded, reporting(v1alpha1.RunResult{Outcome: v1alpha1.OutcomeNoData})), "lastRun", "refreshes"),
		Entry("a failure", runAt("a", "01:00", failed), "lastRun"),
		Entry("a backfill", runAt("a", "01:00", succeeded, backfill), "lastRun"),
		Entry("a Run that its worker found to be a backfill", runAt("a", "01:00", succeeded, reporting(v1alpha1.RunResult{Backfill: true})), "lastRun"),
		Entry("nothing of a dry run", runAt("a", "01:00", succeeded, dryRun)),
	)

	It("keeps the last ten refreshes in strict order, even if the clock stands still", func() {
		for number := range int64(12) {
			s.record(runAt("a", "01:00", succeeded, numbered(number+1)))
		}
		kept := s.feed.(*v1alpha1.Datasource).Status.Refreshes
		Expect(kept).To(HaveLen(10))
		Expect(kept[0].Number).To(BeEquivalentTo(3))
		Expect(kept[9].Ended.Sub(kept[0].Ended.Time)).To(Equal(9 * time.Microsecond))
	})

	It("prunes beyond each history limit, but no Run that status still needs, and none from a manifest", func() {
		s.feed.FeedSpec().SuccessfulRunsHistoryLimit, s.feed.FeedSpec().FailedRunsHistoryLimit = new(int32(1)), new(int32(0))
		s.status.LastScheduleTime = status.Seconds(at("05:00"))
		s.runs = runs(
			runAt("older", "01:00", scheduled, succeeded, numbered(1)), runAt("newer", "02:00", scheduled, succeeded, numbered(2)),
			runAt("failed", "03:00", scheduled, failed, numbered(3)), runAt("manifest", "04:00", failed, numbered(4)),
			runAt("unsaved time", "06:00", scheduled, failed), runAt("unsaved number", "00:00", scheduled, failed, numbered(9)),
		)
		activate(runAt("active", "05:00", scheduled, failed, numbered(5)))
		Expect(s.expiredRuns()).To(ConsistOf(HaveField("Name", "older"), HaveField("Name", "failed")))
	})
})
