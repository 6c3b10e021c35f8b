package run

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/test/support/specs"
)

var _ = It("The store of a journal gets the manager's proxy, though the Output no longer reads from it", func(ctx SpecContext) {
	daily, world := specs.Daily(""), specs.World()
	former := specs.Connection(`s3: {bucket: lake}, secretRef: {name: keys}`)
	former.Namespace, former.Name = daily.Namespace, "former"
	daily.Status.Book.Store = &v1alpha1.JournalStore{Connection: former.Name}

	scheme, r := runtime.NewScheme(), &reconciler{}
	Expect(v1alpha1.AddToScheme(scheme)).To(Succeed())
	r.Client, r.Rules.Proxy.URL = fake.NewClientBuilder().WithScheme(scheme).WithObjects(former).Build(), "http://proxy.example:3128"
	Expect(r.addJournalStore(ctx, daily, world)).To(Succeed())
	Expect(world.Connections).To(HaveKeyWithValue(former.Name, HaveField("Spec.Proxy.URL", "http://proxy.example:3128")))
})
