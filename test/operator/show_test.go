package operator_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/protocol/seal"
)

var _ = Describe("A Run with show", func() {
	It("needs no source, is not queued, and is deleted when the CLI leaves it behind", func() {
		setTime("2026-10-18T12:00:00Z")
		sales, run := datasource("sales", ""), manualRun("shown", "sales")
		run.Spec.DryRun, run.Spec.Show = true, &v1alpha1.ShowSpec{Limit: 3, Snapshot: "7", Offset: 2}
		Expect(cluster.Create(ctx, run)).To(And(MatchError(apierrors.IsInvalid, "invalid"), MatchError(ContainSubstring("spec.publicKey"))))
		key, err := seal.NewKey()
		Expect(err).NotTo(HaveOccurred())
		run.Spec.PublicKey = key.Public()
		run.Labels = map[string]string{v1alpha1.LabelTrigger: v1alpha1.TriggerCLI}
		create(sales, run)
		frozen := planOf(run)
		Expect(frozen.Run.Show).To(Equal(run.Spec.Show))
		Expect(frozen.Run.PublicKey).To(Equal(key.Public()))
		Expect(frozen.Tables).To(ConsistOf(HaveField("Snapshot", "7")))
		Expect(frozen.Connections).To(BeEmpty())
		Expect(frozen.Claims()).To(ConsistOf(HaveField("ReadOnly", true)))

		succeedWith(run, v1alpha1.RunResult{Outcome: v1alpha1.OutcomeDryRun})
		Eventually(current(run)).Should(bePhase(v1alpha1.RunSucceeded, "DryRun"))
		Expect(read(sales).Status).To(And(HaveField("LastRunNumber", BeZero()), HaveField("LastRun", BeNil())))

		setTime("2026-10-18T12:15:00Z", run)
		Eventually(func() error { _, err := current(run)(); return err }).Should(MatchError(apierrors.IsNotFound, "is not found"))
	})
})

var _ = Describe("A Run with a query", func() {
	// onBucket stores a Datasource whose table has a Connection of its own. With an account, that logs in as the pod.
	onBucket := func(name, account string) *v1alpha1.Datasource {
		GinkgoHelper()
		store := &v1alpha1.Connection{ObjectMeta: named(name), Spec: v1alpha1.ConnectionSpec{
			S3: &v1alpha1.S3Connection{Bucket: "tables", Region: "eu-south-1", WorkloadIdentity: account != ""},
		}}
		if account == "" {
			store.Spec.SecretRef = &v1alpha1.Reference{Name: name + "-login"}
		}
		ds := datasource(name, "")
		ds.Spec.Table.ConnectionRef, ds.Spec.Worker.ServiceAccountName = &v1alpha1.Reference{Name: name}, account
		create(store, ds)
		return ds
	}
	query := func(first string, others ...string) *v1alpha1.Run {
		GinkgoHelper()
		key, err := seal.NewKey()
		Expect(err).NotTo(HaveOccurred())
		run := manualRun("query-"+first, first)
		run.Labels = map[string]string{v1alpha1.LabelTrigger: v1alpha1.TriggerCLI}
		run.Spec.DryRun, run.Spec.PublicKey, run.Spec.Show = true, key.Public(), &v1alpha1.ShowSpec{Query: "FROM " + first}
		for _, name := range others {
			run.Spec.Show.Query += `, "` + name + `"`
			run.Spec.Show.With = append(run.Spec.Show.With, v1alpha1.ShownTable{Name: name, Snapshot: "7"})
		}
		create(run)
		return run
	}

	It("gets only the stores of its tables, beside a refresh, and leaves their feeds as they were", func() {
		sales, refresh := datasource("sales", ""), manualRun("refresh", "sales")
		create(partner(), sales, refresh)
		jobOf(refresh)
		branches := onBucket("shop-branches.it", "")
		onBucket("wages", "")
		Eventually(current(sales)).Should(HaveField("Status.ActiveRun.Name", refresh.Name))
		before := []v1alpha1.DatasourceStatus{read(sales).Status, read(branches).Status}

		run := query("sales", branches.Name)
		frozen := planOf(run)
		Expect(frozen.Run.Show).To(Equal(run.Spec.Show))
		Expect(frozen.Tables).To(HaveExactElements(HaveField("Datasource", "sales"), And(HaveField("Datasource", branches.Name), HaveField("Snapshot", "7"))))
		Expect(frozen.Connections).To(And(HaveLen(1), HaveKey(branches.Name)))
		Expect(frozen.Secrets()).To(ConsistOf("shop-branches.it-login"))
		Expect(frozen.Claims()).To(ConsistOf(HaveField("ReadOnly", true)))

		failWith(run, "Datasource sales has no table yet")
		Eventually(current(run)).Should(HaveField("Status.Phase", v1alpha1.RunFailed))
		Consistently(func() []v1alpha1.DatasourceStatus {
			return []v1alpha1.DatasourceStatus{read(sales).Status, read(branches).Status}
		}, "1s").Should(Equal(before))
	})

	It("opens no table as the service account of another Datasource", func() {
		onBucket("sales", "")
		onBucket("wages", "payroll")
		onBucket("stock", "warehouse")
		Expect(jobOf(query("sales", "wages")).Spec.Template.Spec.ServiceAccountName).To(Equal("payroll"))
		Eventually(current(query("wages", "stock"))).Should(bePhase(v1alpha1.RunFailed, "Refused", "service account payroll", "stock as warehouse"))
		Expect(allJobs()).To(HaveLen(1))
	})

	It("fails at once for a Datasource that does not exist", func() {
		onBucket("sales", "")
		Eventually(current(query("sales", "gone"))).Should(bePhase(v1alpha1.RunFailed, "Refused", `no Datasource "gone"`))
	})
})
