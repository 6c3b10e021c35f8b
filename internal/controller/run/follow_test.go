package run

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"daybook.dev/daybook/internal/controller/cache"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/test/support/specs"
)

var _ = DescribeTable("A poll's start", func(ctx SpecContext, recordedJob string, age time.Duration) {
	r, run := &reconciler{}, specs.Run("")
	objects := fake.NewClientBuilder().WithIndex(&corev1.Pod{}, cache.ByJob, func(client.Object) []string { return nil }).Build()
	r.Client, r.Live, r.Clock = objects, objects, clocktesting.NewFakePassiveClock(specs.Saturday)
	run.Status.Job, run.Status.StartTime = recordedJob, status.Seconds(specs.Saturday.Add(-time.Hour))
	Expect(r.follow(ctx, run, &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "second-poll", Namespace: run.Namespace}})).Error().NotTo(HaveOccurred())
	Expect(run.Status.StartTime.Time).To(BeTemporally("==", specs.Saturday.Add(-age)))
},
	Entry("stays as it was recorded", "second-poll", time.Hour),
	Entry("is not the last poll's, if the write that named its Job was lost", "", time.Duration(0)),
)
