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
