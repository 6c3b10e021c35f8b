package check_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/protocol/seal"
	"daybook.dev/daybook/test/support/specs"
)

var _ = DescribeTable("A Run with show is refused", func(edit func(*v1alpha1.RunSpec), want string) {
	run := &v1alpha1.Run{Spec: v1alpha1.RunSpec{
		DatasourceRef: &v1alpha1.Reference{Name: "sales"}, DryRun: true, Show: &v1alpha1.ShowSpec{Limit: 1}, PublicKey: specs.Must(seal.NewKey()).Public(),
	}}
	Expect(check.Run(run, check.World{}).Err()).To(Succeed())
	edit(&run.Spec)
	Expect(check.Run(run, check.World{}).Err()).To(MatchError(ContainSubstring(want)))
	Expect(plan.Freeze(run, 0, check.World{})).Error().To(MatchError(ContainSubstring(want)))
},
	Entry("unless it is a dry run", func(s *v1alpha1.RunSpec) { s.DryRun = false }, "spec.dryRun"),
	Entry("for an Output", func(s *v1alpha1.RunSpec) { s.DatasourceRef, s.OutputRef = nil, s.DatasourceRef }, "only a Datasource"),
	Entry("with fields that it would ignore", func(s *v1alpha1.RunSpec) { s.Force = true }, "remove backfill, force"),
	Entry("with a limit on a journal", func(s *v1alpha1.RunSpec) { s.Show.Journal = &v1alpha1.JournalQuery{} }, "spec.show.journal"),
	Entry("for what a Datasource owes", func(s *v1alpha1.RunSpec) { s.Show = &v1alpha1.ShowSpec{Journal: &v1alpha1.JournalQuery{Owed: true}} }, "spec.show.journal.owed"),
	Entry("with an offset in no snapshot", func(s *v1alpha1.RunSpec) { s.Show.Offset = 5 }, "spec.show.snapshot"),
	Entry("with an offset in a second table that may change", func(s *v1alpha1.RunSpec) {
		s.Show = &v1alpha1.ShowSpec{Query: "FROM sales, b", Offset: 5, Snapshot: "7", With: []v1alpha1.ShownTable{{Name: "b"}}}
	}, "spec.show.with[0].snapshot"),
	Entry("with a time and a snapshot", func(s *v1alpha1.RunSpec) { s.Show.Snapshot, s.Show.AsOf = "7", new(metav1.Now()) }, "asOf chooses"),
	Entry("with two tables and no query", func(s *v1alpha1.RunSpec) { s.Show.With = []v1alpha1.ShownTable{{Name: "b"}} }, "spec.show.query"),
	Entry("with its own table twice", func(s *v1alpha1.RunSpec) {
		s.Show = &v1alpha1.ShowSpec{Query: "FROM sales", With: []v1alpha1.ShownTable{{Name: "sales"}}}
	}, "spec.show.with[0].name"),
	Entry("with no key", func(s *v1alpha1.RunSpec) { s.PublicKey = "" }, "spec.publicKey: Required"),
	Entry("with a key that is none", func(s *v1alpha1.RunSpec) { s.PublicKey = "c2hvcnQ=" }, "spec.publicKey: Invalid"),
)
