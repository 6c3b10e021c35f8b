package job_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/job"
)

var _ = DescribeTable("The label that asks for Azure's identity", func(workloadIdentity bool, want OmegaMatcher) {
	frozen := tableOn(v1alpha1.ConnectionSpec{AzureBlob: &v1alpha1.AzureBlobConnection{WorkloadIdentity: workloadIdentity}})
	built, err := job.New(firstRun, frozen, job.Site{}, noon)
	Expect(err).NotTo(HaveOccurred())
	Expect(built.Spec.Template.Labels).To(want)
},
	Entry("is on a pod that logs in with it", true, HaveKeyWithValue("azure.workload.identity/use", "true")),
	Entry("and on no other", false, Not(HaveKey("azure.workload.identity/use"))),
)

var _ = It("A Job that publishes has its catalog's Secret, and holds no slot there", func() {
	frozen := salesPlan()
	frozen.Datasource.Table.Catalog = &v1alpha1.CatalogSpec{ConnectionRef: v1alpha1.Reference{Name: "catalog"}}
	frozen.Connections["catalog"] = v1alpha1.ConnectionSpec{HTTP: &v1alpha1.HTTPConnection{}, SecretRef: &v1alpha1.Reference{Name: "catalog-login"}}
	Expect(frozen.Secrets()).To(ContainElement("catalog-login"))
	Expect(build(frozen).Annotations).To(HaveKeyWithValue("daybook.dev/connections", "partner"))
})
