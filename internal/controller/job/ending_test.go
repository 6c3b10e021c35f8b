package job_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/job"
)

func withPhase(phase corev1.PodPhase, pod corev1.Pod) corev1.Pod {
	pod.Status.Phase = phase
	return pod
}

func withSidecar(pod corev1.Pod) corev1.Pod {
	pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses,
		corev1.ContainerStatus{Name: "proxy", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}})
	return withPhase(corev1.PodRunning, pod)
}

func startedAgo(age time.Duration, pod corev1.Pod) corev1.Pod {
	pod.Status.StartTime = new(metav1.NewTime(noon.Add(-age)))
	return pod
}

func lostAfter(wait time.Duration) *job.Ending {
	return &job.Ending{Phase: corev1.PodFailed, Reason: "NodeLost", NotBefore: noon.Add(wait)}
}

var _ = Describe("A pod's ending", func() {
	DescribeTable("is the manager's to write", func(pod corev1.Pod, want *job.Ending) {
		template := build(salesPlan()).Spec.Template
		pod.Labels, pod.Spec = template.Labels, template.Spec
		Expect(job.EndingOf(&pod)).To(Equal(want))
	},
		Entry("when a sidecar outlives a success", withSidecar(succeededWith(v1alpha1.OutcomeCommitted)), &job.Ending{Phase: corev1.PodSucceeded}),
		Entry("when a sidecar outlives a failure", withSidecar(failedWith(1, "refused")), &job.Ending{Phase: corev1.PodFailed}),
		Entry("not while the worker runs", withSidecar(running), nil),
		Entry("not when the kubelet is about to", withPhase(corev1.PodRunning, failedWith(1, "refused")), nil),
		Entry("not when it has ended", deleted(failedWith(1, "refused")), nil),
		Entry("on a silent node, once its own deadline has stopped it", deleted(startedAgo(10*time.Minute, running)), lostAfter(51*time.Minute+30*time.Second)),
		Entry("on a silent node that may have started it", deleted(pending), lostAfter(61*time.Minute+30*time.Second)),
		Entry("on a silent node, never before it has had time to stop", deleted(startedAgo(2*time.Hour, running)), lostAfter(time.Minute)),
	)

	It("is left alone if it is no Run's", func() {
		Expect(job.EndingOf(new(withSidecar(failedWith(1, "refused"))))).To(BeNil())
	})

	lost := corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodFailed, Reason: "NodeLost"}}
	DescribeTable("decides the Run's", expectProgress,
		Entry("while its node is silent", given{pods: pods(deleted(inPhase(corev1.PodRunning, disrupted("DeletionByTaintManager", "")...)))},
			"Running/Retrying", "has not reported", "node.kubernetes.io/out-of-service"),
		Entry("when it is lost", given{job: jobFailed(batchv1.JobReasonDeadlineExceeded, 1), pods: pods(deleted(lost))}, "Failed/TimedOut", "stopped answering"),
		Entry("by the worker, when a sidecar has crashed",
			given{job: jobFailed(batchv1.JobReasonBackoffLimitExceeded, 1), pods: pods(withPhase(corev1.PodFailed, succeededWith(v1alpha1.OutcomeCommitted)))},
			"Succeeded/Committed"),
		Entry("and names a crashed sidecar while the Job tries again",
			given{pods: pods(withPhase(corev1.PodFailed, succeededWith(v1alpha1.OutcomeCommitted)))}, "Running/Retrying", "the worker succeeded", "sidecar"),
	)
})
