package feed

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
)

var _ = Describe("A Datasource's catalog", func() {
	const entry = "shop.sales on Connection lake"
	var b *bench
	var table *v1alpha1.TableSpec
	published := func() *metav1.Condition {
		b.conditions().SetPublished(b.feed)
		return meta.FindStatusCondition(b.status.Conditions, v1alpha1.ConditionPublished)
	}
	reporting := func(failure string) func(*v1alpha1.Run) {
		return func(run *v1alpha1.Run) {
			run.Status.Result.Table = &v1alpha1.TableStatus{Snapshot: "1", Catalog: &v1alpha1.CatalogStatus{Entry: entry, Failure: failure}}
		}
	}
	BeforeEach(func() {
		b = newBench(datasource("sales", "0 * * * *"))
		b.now, table = at("01:00"), &b.feed.(*v1alpha1.Datasource).Spec.Table
		table.Catalog = &v1alpha1.CatalogSpec{ConnectionRef: v1alpha1.Reference{Name: "lake"}, Namespace: "shop"}
		Expect(published()).To(HaveField("Status", metav1.ConditionUnknown))
		Expect(b.bookRun()).To(BeNil())
		b.tell(book.Loaded, "01:00", "")
	})

	It("shows when it is behind, and gets Syncs at growing intervals until it is not", func() {
		b.end(runAt("a", "01:00", scheduled), succeeded, b.withPage, reporting("refused"))
		Expect(published()).To(And(HaveField("Status", metav1.ConditionFalse), HaveField("Message", entry+" is behind: refused")))
		for _, wait := range []time.Duration{time.Minute, 2 * time.Minute} {
			b.end(b.bookRun(), succeeded, b.withPage, reporting("refused"))
			b.now = b.now.Add(wait - time.Second)
			Expect(b.bookRun()).To(BeNil())
			b.now = b.now.Add(time.Second)
			Expect(b.bookRun()).To(beSync())
		}
		b.end(b.bookRun(), succeeded, b.withPage, reporting(""))
		Expect(published()).To(HaveField("Status", metav1.ConditionTrue))
		Expect(b.bookRun()).To(BeNil())
	})

	It("gets a Sync when the spec names another entry, and has no condition once it names none", func() {
		b.end(runAt("a", "01:00", scheduled), succeeded, b.withPage, reporting(""))
		table.Catalog.Table = "orders"
		Expect(published()).To(HaveField("Status", metav1.ConditionUnknown))
		Expect(b.bookRun()).To(beSync())
		table.Catalog = nil
		Expect(published()).To(BeNil())
		Expect(b.bookRun()).To(BeNil())
	})
})
