package files_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/worker/refresh"
	"daybook.dev/daybook/internal/worker/refresh/files"
	"daybook.dev/daybook/test/support/rig"
)

// breaksOff is a source that lists its files, and downloads none.
type breaksOff struct{ refresh.Source }

func (b breaksOff) Read(ctx context.Context, t refresh.Task, request refresh.Request) (refresh.Batch, error) {
	if len(request.Items) > 0 {
		return refresh.Batch{}, fault.Transientf("reading %s: connection reset", request.Items[0].Path)
	}
	return b.Source.Read(ctx, t, request)
}

var _ = Describe("A poll past dueBy", func() {
	const stores = `{schedule: "0 6 * * *", variables: ["store = a, b, c", "day = today .. today+1"], files: {pattern: "{store}{day:dd}.csv", dueBy: "09:00"}}`
	pastDue := func(p *plan.Plan) { p.Run.MayWait, p.Run.LoadsWhatCame = true, true }
	// poll returns what the last of its pods reports.
	poll := func(r *rig.Datasource) v1alpha1.RunResult {
		GinkgoHelper()
		if run := r.Start(); run.Frozen.Shards() > 1 {
			pastDue(run.Frozen)
			return run.Together()[0]
		}
		result, err := r.Try(pastDue)
		Expect(err).NotTo(HaveOccurred())
		return result
	}
	waitsFor := func(count int) OmegaMatcher {
		return And(HaveField("Outcome", v1alpha1.OutcomeNotReady), HaveField("Missing.Count", BeEquivalentTo(count)))
	}

	DescribeTable("loads what has come, and its Repair each file that follows", func(mode string, shards, repairShards int) {
		r := rig.NewDatasource(stores).With(mode).Sharded(shards).At("2026-10-16T06:00:00Z")
		Expect(poll(r)).To(waitsFor(3))
		put(r, "a16.csv", "id\n1\n", time.Hour)
		Expect(poll(r).Table.Rows).To(BeEquivalentTo(1))
		Expect(r.Days()).To(ConsistOf(HavePrefix("10-16 Incomplete 1")))

		r.Run.Task, r.Run.Days = v1alpha1.TaskRepair, []string{"2026-10-16"}
		Expect(r.Plan().Shards()).To(Equal(repairShards))
		Expect(poll(r)).To(waitsFor(2))
		put(r, "b16.csv", "id\n2\n", time.Hour)
		Expect(poll(r).Table.Rows).To(BeEquivalentTo(2))
		Expect(poll(r)).To(waitsFor(1))
		put(r, "c16.csv", "id\n3\n", time.Hour)
		poll(r)
		Expect(r.Lines()).To(ConsistOf("id:integer", "1", "2", "3"))
		Expect(r.Days()).To(ConsistOf(HavePrefix("10-16 Complete 3")))
	},
		Entry("by file", byFile, 1, 1),
		Entry("by day", "{mode: Append, keys: [_param_day]}", 1, 1),
		Entry("by a key of rows", "{mode: Append, keys: [id]}", 1, 1),
		Entry("from last_refresh", `{mode: Append, keys: [_file], initialLastRefresh: "2026-10-16", variables: ["store = a, b, c", "day = last_refresh .. today+1"]}`, 1, 1),
		Entry("as a Snapshot", "", 1, 1),
		Entry("with shards", byFile, 2, 1),
		Entry("as a Snapshot with shards", "", 2, 2),
	)

	It("loads an earlier day's file while today's have not come", func() {
		r := rig.NewDatasource(stores).With(byFile)
		put(r, "a16.csv", payments, time.Hour)
		r.At("2026-10-16T06:00:00Z").Refresh()
		Expect(poll(r.At("2026-10-17T06:00:00Z"))).To(waitsFor(3))
		put(r, "b16.csv", payments, time.Hour)
		Expect(rig.ErrorOf(r.Try(pastDue))).To(rig.FailPermanently("ask the sender for what is due by 09:00"))
		Expect(r.Days()).To(ConsistOf(HavePrefix("10-16 Incomplete 4"), HavePrefix("10-17 Missing")))
	})

	It("tries again a late file whose download broke off", func(ctx SpecContext) {
		r := rig.NewDatasource(stores).With(byFile).At("2026-10-16T06:00:00Z")
		put(r, "a16.csv", payments, time.Hour)
		poll(r)
		r.Run.Task = v1alpha1.TaskRepair
		put(r, "b16.csv", payments, time.Hour)
		open := func(t refresh.Task) (refresh.Source, error) { return breaksOff{files.Open(t)}, nil }
		for range 2 {
			p := r.Plan()
			pastDue(p)
			Expect(refresh.Run(ctx, r.Env(), p, open, refresh.Steps)).To(HaveField("Notes", ContainElement(ContainSubstring("connection reset"))))
		}
		Expect(poll(r).Table.Rows).To(BeEquivalentTo(4))
	})

	It("tries a bad late file once, and then waits for a better one", func() {
		r := rig.NewDatasource(stores).With(byFile).At("2026-10-16T06:00:00Z")
		put(r, "a16.csv", payments, time.Hour)
		put(r, "b16.csv", payments, time.Hour)
		poll(r)
		r.Run.Task = v1alpha1.TaskRepair
		put(r, "c16.csv", "payee,amount\nAda,much\n", time.Hour)
		poll(r)
		Expect(poll(r).Outcome).To(Equal(v1alpha1.OutcomeNotReady))
		put(r, "c16.csv", payments, time.Minute)
		Expect(poll(r).Table.Rows).To(BeEquivalentTo(6))
	})
})
