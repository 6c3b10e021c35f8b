package slots

import (
	"context"
	"slices"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/job"
	"daybook.dev/daybook/internal/plan"
)

func TestSlots(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Slots")
}

var _ = Describe("A Pool", func() {
	var (
		pool    *Pool
		holders []job.Owner
		counts  int
		clock   *clocktesting.FakePassiveClock
		woken   workqueue.TypedRateLimitingInterface[reconcile.Request]
	)
	ctx := context.Background()
	start := func(maxActive int) {
		holders, counts, clock = nil, 0, clocktesting.NewFakePassiveClock(time.Unix(1e9, 0))
		pool = New(func(context.Context) ([]job.Owner, error) { counts++; return holders, nil }, clock, maxActive)
		woken = workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
		DeferCleanup(woken.ShutDown)
		Expect(pool.SetQueue(ctx, woken)).To(Succeed())
	}
	named := func(name string) *v1alpha1.Run {
		return &v1alpha1.Run{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name)}}
	}
	key := func(name string) client.ObjectKey { return client.ObjectKeyFromObject(named(name)) }
	take := func(name string) (string, error) { return pool.Take(ctx, named(name), &plan.Plan{}) }
	expectWoken := func(name string) {
		GinkgoHelper()
		Expect(woken.Len()).To(Equal(1))
		request, _ := woken.Get()
		Expect(request.Name).To(Equal(name))
	}
	granted, refused := BeEmpty(), ContainSubstring("--max-active-runs")

	It("counts a grant before its Job is seen, and only once after", func() {
		start(2)
		Expect(take("a")).To(granted)
		holders = slices.Repeat([]job.Owner{{Namespace: "shop", RunUID: "a", Slots: 1}}, 2)
		Expect(take("b")).To(granted)
		Expect(take("c")).To(refused)
		Expect(take("b")).To(granted)
		Expect([]bool{pool.IsWaiting(named("b")), pool.IsWaiting(named("c"))}).To(Equal([]bool{false, true}))
	})

	It("keeps a freed slot for the first in the queue, once the holder's pod has stopped", func() {
		start(1)
		holders = []job.Owner{{Namespace: "shop", RunUID: "a", Slots: 1}}
		Expect(take("b")).To(refused)
		Expect(take("c")).To(refused)
		Expect(pool.Release(ctx, key("a"))).To(Succeed())
		Expect(woken.Len()).To(BeZero())

		holders = nil
		Expect(pool.Release(ctx, key("a"))).To(Succeed())
		expectWoken("b")
		Expect(take("c")).To(refused)
		Expect(pool.StopWaiting(ctx, key("b"))).To(Succeed())
		expectWoken("c")
		Expect(take("c")).To(granted)
	})

	It("frees the slot of a Run that another of its name has replaced", func() {
		start(1)
		Expect(take("a")).To(granted)
		Expect(take("b")).To(refused)
		again := named("a")
		Expect(pool.ReleaseReplaced(ctx, again)).To(Succeed())
		Expect(woken.Len()).To(BeZero())
		again.UID = "another"
		Expect(pool.ReleaseReplaced(ctx, again)).To(Succeed())
		expectWoken("b")
	})

	It("grants a burst exactly its limit, with far fewer counts than Runs", func() {
		start(500)
		for i := range 500 {
			Expect(take(strconv.Itoa(i))).To(granted)
		}
		Expect(take("last")).To(refused)
		Expect(counts).To(BeNumerically("<", 100))
	})

	It("sees within a second a Job that it did not grant", func() {
		start(41)
		for i := range 40 {
			Expect(take(strconv.Itoa(i))).To(granted)
		}
		holders = []job.Owner{{Namespace: "shop", RunUID: "of a former leader", Slots: 1}}
		clock.SetTime(clock.Now().Add(countTTL + 1))
		Expect(take("last")).To(refused)
	})
})

var _ = DescribeTable("A Run of eight shards that publishes asks for", func(source string, limit *int32, run plan.Run, slots int, connections ...string) {
	want := demandOf(&v1alpha1.Run{}, &plan.Plan{
		Run: run,
		Datasource: &v1alpha1.DatasourceSpec{
			FeedSpec: v1alpha1.FeedSpec{Worker: v1alpha1.WorkerSpec{Shards: 8}},
			API:      &v1alpha1.APISource{ConnectionRef: v1alpha1.Reference{Name: source}},
			Table:    v1alpha1.TableSpec{Catalog: &v1alpha1.CatalogSpec{ConnectionRef: v1alpha1.Reference{Name: "catalog"}}},
		},
		Connections: map[string]v1alpha1.ConnectionSpec{
			"shop":    {HTTP: &v1alpha1.HTTPConnection{}, MaxConcurrentRuns: new(int32(10))},
			"catalog": {HTTP: &v1alpha1.HTTPConnection{}, MaxConcurrentRuns: limit},
		},
	})
	Expect(want.connections).To(HaveExactElements(connections))
	Expect(want.slots).To(Equal(slots))
},
	Entry("no slot of its catalog", "shop", nil, plan.Run{}, 8, "shop"),
	Entry("unless that states a limit", "shop", new(int32(2)), plan.Run{}, 2, "catalog", "shop"),
	Entry("which does not hold for a dry run", "shop", new(int32(2)), plan.Run{DryRun: true}, 1, "shop"),
	Entry("or is its source too", "catalog", nil, plan.Run{}, 4, "catalog", "shop"),
	Entry("which a Sync does not read", "catalog", nil, plan.Run{Task: v1alpha1.TaskSync}, 1),
)
