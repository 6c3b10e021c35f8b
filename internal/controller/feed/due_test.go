package feed

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/controller/status"
)

var _ = Describe("After a Run under dueBy", func() {
	leaving := func(state book.State, rows int64) *bench {
		source := datasource("sales", "0 6 * * *")
		source.Spec.Files = &v1alpha1.FilesSource{DueBy: "09:00"}
		b := newBench(source)
		b.now, b.status.LastScheduleTime, b.status.Book.SyncedGeneration = at("09:00"), status.Seconds(at("06:00")), 1
		b.copy.Days = []book.Day{{Date: today, State: state, Rows: rows}}
		return b
	}

	DescribeTable("a Repair waits for a day that lacks files", func(state book.State, rows int, waits bool) {
		Expect(leaving(state, int64(rows)).bookRun() != nil).To(Equal(waits))
	},
		Entry(nil, book.Incomplete, 24, true),
		Entry(nil, book.Missing, 0, true),
		Entry("also after an outage", book.StateFailed, 24, true),
		Entry("but not after a Run that failed", book.StateFailed, 0, false),
		Entry(nil, book.Complete, 25, false),
	)

	It("a Repair and a Sync that keeps failing take turns", func() {
		b := leaving(book.Incomplete, 24)
		b.status.Book.Behind = true
		sync := b.bookRun()
		Expect(sync.Spec.Task).To(Equal(v1alpha1.TaskSync))
		sync.Status.Phase, b.ended = v1alpha1.RunFailed, sync
		b.paceBookRuns(sync, false, false)
		rest := b.bookRun()
		Expect(rest).To(HaveField("Spec.Task", v1alpha1.TaskRepair))

		rest.Status.Phase, b.ended = v1alpha1.RunFailed, rest
		Expect(b.bookRun()).To(BeNil(), "a Repair that fails is not repeated at once")

		rest.Status.Phase, b.runs, b.ended = v1alpha1.RunWaiting, []*v1alpha1.Run{rest}, nil
		Expect(b.bookRun()).To(BeNil())
		b.now = at("09:01")
		Expect(b.bookRun()).To(HaveField("Spec.Task", v1alpha1.TaskSync))
		b.status.Book.Behind = false
		Expect(b.bookRun()).To(BeNil())
	})

	It("a Repair that achieves nothing puts off the next", func() {
		b := leaving(book.Incomplete, 24)
		rest := b.bookRun()
		Expect(rest.Spec).To(And(HaveField("Task", v1alpha1.TaskRepair), HaveField("Days", ConsistOf(today)), HaveField("At.Time", BeTemporally("==", at("06:00")))))
		rest.Status.Phase, rest.Status.Result = v1alpha1.RunSucceeded, &v1alpha1.RunResult{Outcome: v1alpha1.OutcomeNoData}
		b.paceBookRuns(rest, true, false)
		Expect(b.bookRun()).To(BeNil())
		b.now = at("09:01")
		Expect(b.bookRun()).NotTo(BeNil())
	})
})
