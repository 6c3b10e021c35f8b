package operator_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
)

var _ = Describe("A worker is admitted", func() {
	admitted := func(worker v1alpha1.WorkerSpec) corev1.PodSpec {
		GinkgoHelper()
		sales, run := datasource("sales", ""), manualRun("first", "sales")
		sales.Spec.Worker = worker
		create(partner(), sales, run)
		return newPod(jobOf(run)).Spec
	}

	It("at the restricted level with every setting of securityContext", func() {
		Expect(admitted(v1alpha1.WorkerSpec{SecurityContext: v1alpha1.WorkerSecurityContext{
			RunAsUser: new(int32(1000)), RunAsGroup: new(int32(0)), FSGroup: new(int32(2000)), SupplementalGroups: []int32{7},
			SELinuxOptions: &v1alpha1.SELinuxOptions{Level: "s0:c1,c2"},
		}}).SecurityContext).To(And(HaveField("RunAsUser", HaveValue(BeEquivalentTo(1000))), HaveField("SELinuxOptions.Level", "s0:c1,c2")))
	})

	It("as the user that OpenShift gives its namespace", func() {
		annotate(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, "openshift.io/sa.scc.uid-range", "1000620000/10000")
		first := HaveValue(BeEquivalentTo(1000620000))
		Expect(admitted(v1alpha1.WorkerSpec{}).SecurityContext).To(And(HaveField("RunAsUser", first), HaveField("FSGroup", first)))
	})

	It("under a quota of CPU, and a LimitRange that is below its default request", func() {
		quota := &corev1.ResourceQuota{ObjectMeta: named("cpu"), Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{"requests.cpu": resource.MustParse("1")}}}
		create(quota, &corev1.LimitRange{ObjectMeta: named("disk"), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{
			{Type: corev1.LimitTypeContainer, Max: corev1.ResourceList{corev1.ResourceEphemeralStorage: resource.MustParse("500Mi")}},
		}}})
		quota.Status = corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: corev1.ResourceList{"requests.cpu": resource.MustParse("0")}}
		Expect(cluster.Status().Update(ctx, quota)).To(Succeed())
		requests := admitted(v1alpha1.WorkerSpec{}).Containers[0].Resources.Requests
		Expect([]string{requests.Cpu().String(), requests.StorageEphemeral().String()}).To(Equal([]string{"100m", "500Mi"}))
	})

	It("with all its scratch space on Autopilot", func() {
		options := managerOptions()
		options.IsAutopilot = true
		stopManager()
		startManagerWith(options)
		DeferCleanup(func() {
			stopManager()
			startManager()
		})
		Expect(admitted(v1alpha1.WorkerSpec{}).Containers[0].Resources.Requests.StorageEphemeral().String()).To(Equal("10Gi"))
	})
})
