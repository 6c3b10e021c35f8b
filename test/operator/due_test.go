package operator_test

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/internal/worker/runenv"
	"daybook.dev/daybook/test/manual"
)

// poll lets the real worker look, and returns when the Run waits again.
func (c claims) poll(run *v1alpha1.Run, next string) {
	GinkgoHelper()
	result, err := worker.Run(ctx, planOf(run), runenv.Env{
		ClaimDir: func(claim string) string { return filepath.Join(string(c), claim) }, Scratch: GinkgoT().TempDir(), Now: clock.Now,
	})
	Expect(err).NotTo(HaveOccurred())
	succeedWith(run, result)
	Eventually(current(run)).Should(HaveField("Status.NextLookTime", beTime(next)))
	Eventually(allJobs).ShouldNot(ContainElement(HaveField("Name", HavePrefix(run.Name))))
	// A reconcile that overlaps the test's next change of the clock would cost an extra poll.
	Consistently(current(run)).Should(HaveField("Status.Job", BeEmpty()))
}

func messagesOf(feed v1alpha1.Feed) []*v1alpha1.Run {
	return slices.DeleteFunc(runsOf(feed)(), func(run *v1alpha1.Run) bool { return run.Spec.Task != v1alpha1.TaskNotify })
}

func chat() *v1alpha1.Connection {
	return &v1alpha1.Connection{ObjectMeta: named("chat"), Spec: v1alpha1.ConnectionSpec{HTTP: &v1alpha1.HTTPConnection{BaseURL: "https://hooks.example"}}}
}

var _ = Describe("A feed with dueBy", func() {
	var (
		files claims
		sales *v1alpha1.Datasource
		run   *v1alpha1.Run
	)
	poll := func(next string) {
		GinkgoHelper()
		files.poll(run, next)
	}
	messages := func() []*v1alpha1.Run { return messagesOf(sales) }
	BeforeEach(func() {
		setTime("2026-10-23T23:00:00+02:00")
		files, sales = newClaims(), datasource("sales", "30 23 * * *")
		sales.Spec.Files.DueBy = "06:00"
		sales.Spec.Notify = []v1alpha1.Notification{{Webhook: &v1alpha1.WebhookNotification{ConnectionRef: v1alpha1.Reference{Name: "chat"}}}}
		create(chat(), filesConnection(), sales)
		files.put("sales_20261020.csv", "n\n1\n")
		files.put("sales_20261021.csv", "n\n1\n")
		files.put("sales_20261022.csv", "n\n1\n")
		setTime("2026-10-23T23:30:00+02:00", sales)
		files.work(sales)
		setTime("2026-10-24T23:30:00+02:00", sales)
		run = activeRun(sales, 2)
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
		Expect(daysOf(sales)()).To(Equal(map[string]string{"20": "Complete", "21": "Complete", "22": "Complete", "23": "Missing", "24": "Complete"}))
	})
})

var _ = Describe("Three stores with dueBy, of which two are late", func() {
	var (
		files claims
		sales *v1alpha1.Datasource
		rest  *v1alpha1.Run
	)
	send := func(store string) { files.put(store+"_16.csv", "n\n1\n") }
	BeforeEach(func() {
		setTime("2026-10-17T05:00:00+02:00")
		files, sales = newClaims(), datasource("sales", "0 6 * * *")
		sales.Spec.Variables = []string{"store = a, b, c", "day = yesterday .. today"}
		sales.Spec.Files.Pattern, sales.Spec.Files.DueBy = "{store}_{day:dd}.csv", "09:00"
		sales.Spec.Notify = []v1alpha1.Notification{{Webhook: &v1alpha1.WebhookNotification{ConnectionRef: v1alpha1.Reference{Name: "chat"}}}}
		create(chat(), filesConnection(), sales)
		send("a")
		setTime("2026-10-17T06:00:00+02:00", sales)
		run := activeRun(sales, 1)
		files.poll(run, "2026-10-17T06:05:00+02:00")
		Expect(messagesOf(sales)).To(BeEmpty())
		setTime("2026-10-17T09:00:00+02:00", run)
		files.work(sales)
		Expect(read(sales)).To(And(haveTrouble(1), HaveField("Status.Table.Rows", BeEquivalentTo(1))))
		Eventually(func() []*v1alpha1.Run { return messagesOf(sales) }).Should(ConsistOf(HaveField("Spec.Message.Started", ConsistOf(HaveField("State", "Incomplete")))))
		succeedWith(messagesOf(sales)[0], v1alpha1.RunResult{Outcome: v1alpha1.OutcomeNotified})
		rest = activeRun(sales, 2)
		files.poll(rest, "2026-10-17T09:05:00+02:00")
	})

	It("load the first at that time, and each of the others when it comes", func() {
		send("b")
		setTime("2026-10-17T09:05:00+02:00", rest)
		files.work(sales)
		Expect(read(sales)).To(And(haveTrouble(1), HaveField("Status.Table.Rows", BeEquivalentTo(2))))
		rest = activeRun(sales, 3)
		files.poll(rest, "2026-10-17T09:10:00+02:00")
		send("c")
		setTime("2026-10-17T09:10:00+02:00", rest)
		files.work(sales)
		Expect(read(sales)).To(And(haveTrouble(0), HaveField("Status.Table.Rows", BeEquivalentTo(3))))
		Eventually(func() []*v1alpha1.Run { return messagesOf(sales) }).Should(ContainElement(HaveField("Spec.Message.Ended", HaveLen(1))))
		idle(sales, 3)
	})

	It("hold up no Run by hand, and are waited for until just before the next scheduled time", func() {
		create(salesRunAt("mine", "2026-10-17T09:00:00+02:00"))
		setTime("2026-10-17T09:01:00+02:00", rest)
		Expect(activeRun(sales, 3).Name).To(Equal("mine"))
		files.work(sales)
		setTime("2026-10-17T09:10:00+02:00", sales)
		rest = activeRun(sales, 4)
		files.poll(rest, "2026-10-17T09:15:00+02:00")
		setTime("2026-10-18T05:55:00+02:00", rest)
		frozen, _ := files.work(sales)
		Expect(frozen.Run.MayWait).To(BeFalse())
		setTime("2026-10-18T05:59:00+02:00", sales)
		Consistently(current(sales)).Should(And(haveTrouble(1), HaveField("Status.LastRunNumber", BeEquivalentTo(4))))
	})
})

var _ = Describe("The recipe of a bank's file", func() {
	var (
		files      claims
		bank       *v1alpha1.Calendar
		statements *v1alpha1.Datasource
	)
	messages := func() []*v1alpha1.Run { return messagesOf(statements) }
	// overdue returns Monday's Run, which has not found Wednesday's file by nine.
	overdue := func() *v1alpha1.Run {
		GinkgoHelper()
		setTime("2026-12-28T07:00:00+01:00", statements)
		run := activeRun(statements, 2)
		files.poll(run, "2026-12-28T07:05:00+01:00")
		Expect(messages()).To(BeEmpty())
		setTime("2026-12-28T09:00:00+01:00", run)
		files.poll(run, "2026-12-28T09:05:00+01:00")
		Eventually(messages).Should(ConsistOf(HaveField("Spec.Message.Started", ConsistOf(v1alpha1.DayGroup{
			Days: []string{"2026-12-23"}, State: "Pending", Cause: "due by 09:00, and still awaited: in/statement_20261223.csv",
		}))))
		succeedWith(messages()[0], v1alpha1.RunResult{Outcome: v1alpha1.OutcomeNotified})
		return run
	}
	BeforeEach(func() {
		recipes := manual.Page("docs/guides/recipes.md").Manifests()
		recipe := recipes[slices.IndexFunc(recipes, func(text string) bool { return strings.Contains(text, "metadata: {name: statements}") })]
		first, second, _ := strings.Cut(recipe, "---\n")
		files, bank, statements = newClaims(), &v1alpha1.Calendar{}, &v1alpha1.Datasource{}
		Expect(errors.Join(yaml.UnmarshalStrict([]byte(first), bank), yaml.UnmarshalStrict([]byte(second), statements))).To(Succeed())
		bank.ObjectMeta, statements.ObjectMeta = named(bank.Name), named(statements.Name)
		setTime("2026-12-23T06:00:00+01:00")
		create(chat(), filesConnection(), bank, statements)
		Eventually(current(statements)).Should(HaveField("Status.NextScheduleTime", beTime("2026-12-23T07:00:00+01:00")))
		files.put("statement_20261222.csv", "n\n1\n")
		setTime("2026-12-23T07:00:00+01:00", statements)
		files.work(statements)
	})

	It("is silent over Christmas, and tells of the file that is late after it", func() {
		setTime("2026-12-27T12:00:00+01:00", statements)
		Consistently(current(statements)).Should(And(haveTrouble(0), HaveField("Status.LastRunNumber", BeEquivalentTo(1)),
			HaveField("Status.Conditions", ContainElement(And(HaveField("Type", v1alpha1.ConditionFresh), HaveField("Status", BeEquivalentTo("True")))))))
		run := overdue()
		files.put("statement_20261223.csv", "n\n1\n")
		setTime("2026-12-28T09:05:00+01:00", run)
		files.work(statements)
		Eventually(messages).Should(And(HaveLen(2), ContainElement(HaveField("Spec.Message.Ended", ConsistOf(HaveField("Days", ConsistOf("2026-12-23")))))))
		Expect(read(statements)).To(haveTrouble(0))
	})

	It("keeps a waiting Run to its day when that is closed, and ends the trouble with the next Run", func() {
		run := overdue()
		change(bank, func() { bank.Spec.Closed = append(bank.Spec.Closed, "2026-12-23") })
		Consistently(current(statements)).Should(haveTrouble(1))
		setTime("2026-12-29T06:55:00+01:00", run)
		_, result := files.work(statements)
		Expect(result.FilesRead + result.FilesUnchanged).To(BeZero())
		files.put("statement_20261228.csv", "n\n1\n")
		setTime("2026-12-29T07:00:00+01:00", statements)
		files.work(statements)
		Eventually(messages).Should(ContainElement(HaveField("Spec.Message.Ended", ConsistOf(v1alpha1.DayGroup{Days: []string{"2026-12-23"}, State: "Skipped"}))))
	})

	It("gives a queued Run its due time", func() {
		backfill := manualRun("old", statements.Name)
		backfill.Spec.Backfill = true
		create(backfill)
		activeRun(statements, 2)
		setTime("2026-12-28T07:00:00+01:00", statements)
		Eventually(runsOf(statements)).Should(ContainElement(HaveField("Status.Due", And(Not(BeNil()), HaveField("Time", beTime("2026-12-28T09:00:00+01:00"))))))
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
