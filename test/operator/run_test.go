package operator_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/protocol/handover"
	"daybook.dev/daybook/internal/protocol/report"
)

var background = client.PropagationPolicy(metav1.DeletePropagationBackground)

var _ = Describe("A Run", func() {
	var (
		sales *v1alpha1.Datasource
		run   *v1alpha1.Run
	)
	BeforeEach(func() {
		sales, run = datasource("sales", ""), salesRunAt("first", "2026-10-17T02:30:00+02:00")
	})

	It("freezes its Plan into a Job, and makes the default claim", func() {
		sales.Spec.Parameters = []string{"price = $$ and $(HOME)"}
		sales.Spec.Retries, sales.Spec.Timeout = new(int32(1)), "90m"
		sales.Spec.Worker = v1alpha1.WorkerSpec{
			Labels:    map[string]v1alpha1.MetadataValue{"team": "finance"},
			Resources: v1alpha1.WorkerResources{Requests: corev1.ResourceList{"memory": resource.MustParse("2Gi")}},
		}
		run.Spec.Variables = []string{"day = 2026-09-01 .. 2026-09-03"}
		create(partner(), sales, run)

		job := jobOf(run)
		change(sales, func() { sales.Spec.Files.Folder = "elsewhere" })
		Expect(planOf(run)).To(And(
			HaveField("Run.Number", BeEquivalentTo(1)), HaveField("Run.UID", BeEquivalentTo(run.UID)),
			HaveField("Datasource.Files.Folder", "in"),
			HaveField("Datasource.Variables", run.Spec.Variables), HaveField("Datasource.Parameters", sales.Spec.Parameters),
		))
		Expect(job.Spec).To(And(HaveField("BackoffLimit", HaveValue(BeEquivalentTo(1))), HaveField("ActiveDeadlineSeconds", HaveValue(BeEquivalentTo(5400)))))

		pod := newPod(job)
		Expect(pod.Labels).To(HaveKeyWithValue("team", "finance"))
		Expect(pod.Spec.AutomountServiceAccountToken).To(HaveValue(BeFalse()))
		Expect(pod.Spec.Containers[0].Args).To(ContainElements(
			"--plan-sha256="+handover.Hash([]byte(pod.Annotations["daybook.dev/plan"])), "--memory-limit=2147483648"))
		Expect(pod.Spec.Containers[0].VolumeMounts).To(ContainElements(
			HaveField("MountPath", "/daybook/secrets/partner-login"), HaveField("MountPath", "/daybook/claims/daybook-tables")))
		for key, value := range pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].LabelSelector.MatchLabels {
			Expect(pod.Labels).To(HaveKeyWithValue(key, value), "the first such pod must match itself")
		}
		Expect(read(&corev1.PersistentVolumeClaim{ObjectMeta: named("daybook-tables")})).To(And(
			HaveField("OwnerReferences", BeEmpty()), HaveField("Spec.StorageClassName", HaveValue(Equal("fast"))),
			HaveField("Spec.Resources.Requests", HaveKeyWithValue(corev1.ResourceStorage, resource.MustParse("3Gi"))),
		))
	})

	It("brings its result into status, its parent and Events", func() {
		const missing = "1 value without a file: day=2026-10-15 (in/sales_20261015.csv)"
		result := committed("9007199254740993")
		result.Missing = &v1alpha1.MissingValues{Count: 1, Sample: []string{"day=2026-10-15 (in/sales_20261015.csv)"}}
		result.LastRefresh = run.Spec.At
		create(partner(), sales, run)
		succeedWith(run, result)

		Eventually(current(run)).Should(bePhase(v1alpha1.RunSucceeded, "Committed", "read 20 rows from 2 files", missing))
		idle(sales, 1)
		Expect(read(sales)).To(And(
			HaveField("Status.Table", result.Table), HaveField("Status.LastRun.Missing", result.Missing),
			HaveField("Status.LastRefresh", beTime("2026-10-17T02:30:00+02:00")),
			HaveField("Status.LastSuccessTime", beTime("2026-10-17T14:30:05+02:00")),
			haveCondition(v1alpha1.ConditionLastRunSucceeded, "True", "Succeeded", missing),
		))
		Eventually(eventsOf(run)).Should(ContainElement("ValuesMissing: " + missing))
		Eventually(eventsOf(sales)).Should(ContainElement(HavePrefix("RunSucceeded: Run first")))
	})

	It("stops naming a snapshot when a success loses its report", func() {
		second := manualRun("second", "sales")
		create(partner(), sales, run, second)
		succeed(run)
		completeJob(jobOf(second))
		Eventually(current(second)).Should(bePhase(v1alpha1.RunSucceeded, "ReportLost"))
		idle(sales, 2)
		Expect(read(sales).Status.Table.Snapshot).To(BeEmpty())
	})

	Context("that goes wrong", func() {
		var job *batchv1.Job
		BeforeEach(func() {
			create(partner(), sales, run)
			job = jobOf(run)
		})
		AfterEach(func() {
			idle(sales, 1)
			next := manualRun("next", "sales")
			create(next)
			jobOf(next)
		})

		It("shows a permanent fault in the worker's words", func() {
			failWith(run, "in/a.csv, line 4: 3 fields")
			Eventually(current(run)).Should(bePhase(v1alpha1.RunFailed, "LastingFault", "in/a.csv, line 4: 3 fields"))
			Eventually(current(sales)).Should(And(
				haveCondition(v1alpha1.ConditionLastRunSucceeded, "False", "Failed", "line 4"), haveCondition(v1alpha1.ConditionReady, "True", "Valid")))
			Expect(job.Spec.PodFailurePolicy.Rules).To(ContainElement(And(
				HaveField("Action", batchv1.PodFailurePolicyActionFailJob), HaveField("OnExitCodes", Not(BeNil())), HaveField("OnExitCodes.Values", ConsistOf(int32(3))))))
		})

		It("shows each transient fault, and then the last", func() {
			exit(newPod(job), 1, report.Report{Error: "connection refused"})
			Eventually(current(run)).Should(bePhase(v1alpha1.RunRunning, "Retrying", "connection refused"))
			setStatus(newPod(job), corev1.PodFailed, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled"}})
			failJob(job, batchv1.JobReasonBackoffLimitExceeded, 2)
			Eventually(current(run)).Should(bePhase(v1alpha1.RunFailed, "RetriesExhausted", "2 attempts", "spec.worker.resources.limits.memory"))
			Expect(read(run).Status.Attempts).To(BeEquivalentTo(2))
		})

		It("shows why its pod cannot start, and still does after the timeout", func() {
			const cause = `secret "partner-login" not found`
			pod := newPod(job)
			create(&corev1.Event{
				ObjectMeta: named("mount"), Type: corev1.EventTypeWarning, Reason: "FailedMount", Message: cause,
				InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: namespace, Name: pod.Name, UID: pod.UID},
			})
			Eventually(current(run)).Should(bePhase(v1alpha1.RunPending, "CannotStart", cause))
			Expect(cluster.Delete(ctx, pod)).To(Succeed())
			failJob(job, batchv1.JobReasonDeadlineExceeded, 1)
			Eventually(current(run)).Should(bePhase(v1alpha1.RunFailed, "TimedOut", "spec.timeout (1h0m0s)", cause))
		})

		It("fails when its Job is deleted, once the pod has gone", func() {
			pod := newPod(job)
			setStatus(pod, corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "no such image"}})
			Eventually(current(run)).Should(bePhase(v1alpha1.RunPending, "CannotStart", "ErrImagePull: no such image"))
			Expect(cluster.Delete(ctx, job, background)).To(Succeed())
			Eventually(current(run)).Should(bePhase(v1alpha1.RunRunning, "Stopping"))
			Expect(cluster.Delete(ctx, pod)).To(Succeed())
			Eventually(current(run)).Should(bePhase(v1alpha1.RunFailed, "JobDeleted"))
			Expect(allJobs()).To(BeEmpty())
		})

		It("stays active after it is deleted, until its pod has gone", func() {
			pod := newPod(job)
			setStatus(pod, corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
			Eventually(current(run)).Should(bePhase(v1alpha1.RunRunning, "Running"))
			Expect(job.OwnerReferences).To(ConsistOf(HaveField("UID", run.UID)))
			Expect(cluster.Delete(ctx, run)).To(Succeed())
			Expect(cluster.Delete(ctx, job, background)).To(Succeed())
			Consistently(current(sales)).Should(HaveField("Status.ActiveRun.Name", "first"))
			Expect(cluster.Delete(ctx, pod)).To(Succeed())
		})
	})

	It("fails with no Job when the checker refuses it", func() {
		setTime("2026-10-31T12:00:00+01:00")
		sales.Spec.Schedule, sales.Spec.Variables = "30 2 * * *", []string{"day = today .. 2026-11-01"}
		create(partner(), sales)
		setTime("2026-11-01T02:30:00+01:00", sales)
		Eventually(runsOf(sales)).Should(ConsistOf(bePhase(v1alpha1.RunFailed, "Refused", "spec.variables[0]", "empty")))
		Expect(allJobs()).To(BeEmpty())
	})

	It("waits for objects that are applied after it", func() {
		create(run)
		Eventually(current(run)).Should(bePhase(v1alpha1.RunPending, "ObjectAbsent", `Datasource "sales"`))
		create(sales)
		Eventually(current(run)).Should(bePhase(v1alpha1.RunPending, "ObjectAbsent", `Connection "partner"`))
		create(partner())
		jobOf(run)
	})

	It("waits for a Connection no longer than the timeout", func() {
		create(sales, run)
		Eventually(current(run)).Should(bePhase(v1alpha1.RunPending, "ObjectAbsent"))
		setTime("2026-10-17T15:30:05+02:00", run)
		Eventually(current(run)).Should(bePhase(v1alpha1.RunFailed, "TimedOut", `Connection "partner"`))
	})

	It("becomes active in order of time, with backfills last", func() {
		backfill, late, early := salesRunAt("backfill", "2026-09-01T00:00:00Z"), salesRunAt("a-late", "2026-10-17T12:00:00Z"), salesRunAt("b-early", "2026-10-17T11:00:00Z")
		backfill.Spec.Backfill = true
		create(partner(), sales, run)
		jobOf(run)
		create(backfill, late, early)
		Eventually(current(early)).Should(bePhase(v1alpha1.RunPending, "Queued"))
		for i, want := range []*v1alpha1.Run{run, early, late, backfill} {
			Expect(activeRun(sales, int64(i+1)).Name).To(Equal(want.Name))
			jobOf(want)
			Expect(allJobs()).To(HaveLen(i + 1))
			succeed(want)
		}
	})

	It("never starts again once restored, and numbering goes on from it", func() {
		run.Annotations = map[string]string{v1alpha1.AnnotationStartedUID: "an-earlier-uid", v1alpha1.AnnotationNumber: "41"}
		create(partner(), sales, run)
		Eventually(current(run)).Should(bePhase(v1alpha1.RunFailed, "Restored"))
		syncEmpty(sales)
		next := manualRun("next", "sales")
		create(next)
		Expect(planOf(next).Run.Number).To(BeEquivalentTo(42))
		Expect(allJobs()).To(HaveLen(2), "the Sync's and its own")
	})

	It("is pruned beyond the history limits, unless it came from a manifest", func() {
		sales.Spec.SuccessfulRunsHistoryLimit, sales.Spec.FailedRunsHistoryLimit = new(int32(1)), new(int32(1))
		create(partner(), sales, run)
		succeed(run)
		for number := int64(2); number <= 5; number++ {
			annotate(sales, v1alpha1.AnnotationRequestedAt, strings.Repeat("x", int(number)))
			if number%2 == 0 {
				succeed(activeRun(sales, number))
			} else {
				failWith(activeRun(sales, number), "no file")
			}
		}
		number := func(n int64) OmegaMatcher { return HaveField("Status.Number", n) }
		Eventually(runsOf(sales)).Should(ConsistOf(number(1), number(4), number(5)))
	})

	It("gets a valid Job of its own however long its parent's name is", func() {
		connection := partner()
		connection.Spec.MaxConcurrentRuns = new(int32(10))
		create(connection)
		shared := strings.Repeat("a", 25) + "." + strings.Repeat("b", 34)
		var feeds []*v1alpha1.Datasource
		for _, name := range []string{shared[:52], shared + "one", shared + "two", shared + strings.Repeat("c", 193)} {
			feeds = append(feeds, datasource(name, "0 * * * *"))
			create(feeds[len(feeds)-1])
		}
		for _, feed := range feeds {
			setTime("2026-10-17T15:00:00+02:00", feed)
			newPod(jobOf(activeRun(feed, 1)))
		}
		Expect(allJobs()).To(HaveLen(len(feeds)))
	})
})
