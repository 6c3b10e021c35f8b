package operator_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/test/support/servers"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("A Datasource with a catalog", func() {
	It("shows that it is behind, and catches it up with a Sync that has no login for the source", func() {
		postgres := specs.Must(servers.StartPostgres(servers.DatabaseOptions{}))
		DeferCleanup(postgres.Stop)
		store := specs.Must(servers.StartMinIO(servers.MinIOOptions{}))
		DeferCleanup(store.Stop)
		database := specs.Must(postgres.NewDatabase())
		for _, name := range []string{"erp", "catalog"} {
			create(&corev1.Secret{ObjectMeta: named(name), StringData: map[string]string{"username": postgres.Username, "password": postgres.Password}},
				&v1alpha1.Connection{ObjectMeta: named(name), Spec: postgres.Connection(database, name)})
		}
		create(&corev1.Secret{ObjectMeta: named("lake"), StringData: map[string]string{"accessKeyID": store.AccessKeyID, "secretAccessKey": store.SecretAccessKey}},
			&v1alpha1.Connection{ObjectMeta: named("lake"), Spec: v1alpha1.ConnectionSpec{
				S3:        &v1alpha1.S3Connection{Bucket: specs.Must(store.NewBucket()), Endpoint: store.Endpoint, Region: store.Region},
				SecretRef: &v1alpha1.Reference{Name: "lake"},
			}})
		sales := &v1alpha1.Datasource{ObjectMeta: named("sales"), Spec: v1alpha1.DatasourceSpec{
			Database: &v1alpha1.DatabaseSource{ConnectionRef: v1alpha1.Reference{Name: "erp"}, Query: "SELECT 1 AS id"},
			Table: v1alpha1.TableSpec{
				ConnectionRef: &v1alpha1.Reference{Name: "lake"}, Catalog: &v1alpha1.CatalogSpec{ConnectionRef: v1alpha1.Reference{Name: "catalog"}},
			},
		}}
		Eventually(func() error { return cluster.Create(ctx, sales.DeepCopy(), client.DryRunAll) }).
			Should(MatchError(ContainSubstring("spec.table.catalog.catalogName")))
		sales.Spec.Table.Catalog.CatalogName = "lake"
		first := manualRun("first", "sales")
		create(sales, first)
		carryOut := func(run *v1alpha1.Run) {
			job := jobOf(run)
			runPod(newPod(job))
			completeJob(job)
		}

		Expect(planOf(first).Secrets()).To(ConsistOf("erp", "lake", "catalog"))
		carryOut(first)
		Eventually(current(sales)).Should(haveCondition(v1alpha1.ConditionPublished, metav1.ConditionFalse, "CatalogBehind", "iceberg_tables"))
		Expect(read(first).Status.Phase).To(Equal(v1alpha1.RunSucceeded))

		Expect(postgres.SQL(database, servers.JDBCCatalog)).Error().NotTo(HaveOccurred())
		var sync *v1alpha1.Run
		Eventually(runsOf(sales)).Should(ContainElement(HaveField("Spec.Task", v1alpha1.TaskSync), &sync))
		Expect(planOf(sync).Secrets()).To(ConsistOf("lake", "catalog"))
		carryOut(sync)
		Eventually(current(sales)).Should(haveCondition(v1alpha1.ConditionPublished, metav1.ConditionTrue, "Published"))
		Expect(postgres.SQL(database, "SELECT metadata_location FROM iceberg_tables")).To(Equal(read(sales).Status.Table.Location + "/metadata/v1.metadata.json"))
	})
})
