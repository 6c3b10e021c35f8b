package operator_test

import (
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/internal/worker/runenv"
)

var _ = Describe("A feed with dueBy", func() {
	var (
		files claims
		sales *v1alpha1.Datasource
		run   *v1alpha1.Run
	)
	// poll lets the real worker look, and returns when the Run waits again.
	poll := func(next string) {
		GinkgoHelper()
		result, err := worker.Run(ctx, planOf(run), runenv.Env{
			ClaimDir: func(claim string) string { return filepath.Join(string(files), claim) }, Scratch: GinkgoT().TempDir(), Now: clock.Now,
		})
		Expect(err).NotTo(HaveOccurred())
		succeedWith(run, result)
		Eventually(current(run)).Should(HaveField("Status.NextLookTime", beTime(next)))
		Eventually(allJobs).ShouldNot(ContainElement(HaveField("Name", HavePrefix(run.Name))))
	}
	messages := func() []*v1alpha1.Run {
		return slices.DeleteFunc(runsOf(sales)(), func(run *v1alpha1.Run) bool { return run.Spec.Task != v1alpha1.TaskNotify })
	}
	BeforeEach(func() {
		setTime("2026-10-24T23:00:00+02:00")
		files, sales = newClaims(), datasource("sales", "30 23 * * *")
		sales.Spec.Files.DueBy = "06:00"
		sales.Spec.Notify = []v1alpha1.Notification{{Webhook: &v1alpha1.WebhookNotification{ConnectionRef: v1alpha1.Reference{Name: "chat"}}}}
		create(&v1alpha1.Connection{ObjectMeta: named("chat"), Spec: v1alpha1.ConnectionSpec{HTTP: &v1alpha1.HTTPConnection{BaseURL: "https://hooks.example"}}})
		create(filesConnection(), sales)
		files.put("sales_20261021.csv", "n\n1\n")
		files.put("sales_20261022.csv", "n\n1\n")
		setTime("2026-10-24T23:30:00+02:00", sales)
		run = activeRun(sales, 1)
		jobOf(run)
		setTime("2026-10-25T05:58:00+01:00")
		poll("2026-10-25T06:00:00+01:00")
	})

	It("tells of a file that is late while its Run waits on, and tells again when it has come", func() {
		Expect(messages()).To(BeEmpty())
		setTime("2026-10-25T06:00:00+01:00", run)
		poll("2026-10-25T06:05:00+01:00")
		Eventually(current(sales)).Should(And(haveTrouble(1), HaveField("Status.Trouble", ConsistOf(HaveField("State", "Pending"))),
			haveCondition(v1alpha1.ConditionDaysComplete, "False", "DaysInTrouble", "2026-10-23 Pending (due by 06:00")))
		Eventually(messages).Should(ConsistOf(HaveField("Spec.Message.Started", ConsistOf(v1alpha1.DayGroup{
			Days: []string{"2026-10-23"}, State: "Pending", Cause: "due by 06:00, and still awaited: in/sales_20261023.csv",
		}))))
		succeedWith(messages()[0], v1alpha1.RunResult{Outcome: v1alpha1.OutcomeNotified})

		files.put("sales_20261023.csv", "n\n1\n")
		setTime("2026-10-25T06:05:00+01:00", run)
		files.work(sales)
		Eventually(current(sales)).Should(haveTrouble(0))
		Eventually(messages).Should(And(HaveLen(2), ContainElement(HaveField("Spec.Message.Ended", ConsistOf(HaveField("Days", ConsistOf("2026-10-23")))))))
	})

	It("says nothing of one that comes at the last minute", func() {
		files.put("sales_20261023.csv", "n\n1\n")
		setTime("2026-10-25T06:00:00+01:00", run, sales)
		files.work(sales)
		Expect(read(sales)).To(haveTrouble(0))
		Consistently(messages).Should(BeEmpty())
	})

	It("gives up before the next scheduled time, whose file does not wait for the old one", func() {
		setTime("2026-10-25T23:25:00+01:00", run)
		frozen, _ := files.work(sales)
		Expect(frozen.Run.MayWait).To(BeFalse())
		files.put("sales_20261024.csv", "n\n1\n")
		setTime("2026-10-25T23:30:00+01:00", sales)
		frozen, result := files.work(sales)
		Expect(frozen.Run.MayWait).To(BeTrue())
		Expect(result.Outcome).To(Equal(v1alpha1.OutcomeCommitted))
		Expect(daysOf(sales)()).To(Equal(map[string]string{"21": "Complete", "22": "Complete", "23": "Missing", "24": "Complete"}))
	})
})

var _ = It("A month to date has nothing to do on the 1st, and nor has its Output", func() {
	setTime("2026-11-01T01:00:00+01:00")
	files, sales, daily := newClaims(), datasource("sales", "30 2 * * *"), output("daily", "sales")
	sales.Spec.Variables, daily.Spec.AfterRefresh = []string{"day = start_of_month .. today"}, true
	create(filesConnection(), sales, daily)
	setTime("2026-11-01T02:30:00+01:00", sales)
	_, refreshed := files.work(sales)
	_, delivered := files.work(daily)
	Expect([]v1alpha1.Outcome{refreshed.Outcome, delivered.Outcome}).To(HaveExactElements(v1alpha1.OutcomeUpToDate, v1alpha1.OutcomeSkipped))

	files.put("sales_20261101.csv", "n\n1\n")
	setTime("2026-11-02T02:30:00+01:00", sales)
	files.work(sales)
	files.work(daily)
	Expect(files.delivered()).To(Equal(map[string]string{"daily_2026-11-01.csv": "n,_param_day 1,2026-11-01"}))
	Expect([]v1alpha1.Feed{read(sales), read(daily)}).To(HaveEach(haveTrouble(0)))
})
