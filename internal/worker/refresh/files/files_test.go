package files

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/discover"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/read"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/worker/refresh"
)

var _ = Describe("Gaps", func() {
	one, gap, uploading := []discover.File{{Name: "a.csv"}}, []string{"day=2"}, []string{"b.csv is too new"}
	permanent, transient := Satisfy(fault.IsPermanent), And(HaveOccurred(), Not(Satisfy(fault.IsPermanent)))

	DescribeTable("under spec.files.missing", func(policy v1alpha1.MissingPolicy, found discover.Result, want OmegaMatcher) {
		Expect(checkGaps(policy, "", found)).To(want)
	},
		Entry("pass by default beside a file", v1alpha1.MissingPolicy(""), discover.Result{Files: one, Missing: gap, NotReady: uploading}, Succeed()),
		Entry("fail by default with no file", v1alpha1.MissingPolicy(""), discover.Result{Missing: gap}, permanent),
		Entry("are retried while the only file uploads", v1alpha1.MissingPolicy(""), discover.Result{NotReady: uploading}, transient),
		Entry("always pass with Allow", v1alpha1.MissingAllow, discover.Result{Missing: gap, NotReady: uploading}, Succeed()),
		Entry("fail beside a file with Fail", v1alpha1.MissingFail, discover.Result{Files: one, Missing: gap}, permanent),
		Entry("are retried with Fail while any uploads", v1alpha1.MissingFail, discover.Result{Files: one, Missing: gap, NotReady: uploading}, transient),
	)
})

var _ = Describe("The review of files", func() {
	review := func(spec v1alpha1.DatasourceSpec, exists bool, listing refresh.Listing) (refresh.Verdict, error) {
		t := refresh.Task{Spec: &spec, State: iceberg.State{Exists: exists}}
		return Open(t).Review(t, listing, refresh.Batch{Stage: &read.Stage{}})
	}
	noData := And(HaveField("Next", refresh.Stop), HaveField("Result.Outcome", v1alpha1.OutcomeNoData))
	blank := refresh.Listing{Items: []refresh.Item{fileOfAge("a.csv", 0)}}

	It("stops when there are none, but commits when all are unchanged", func() {
		Expect(review(v1alpha1.DatasourceSpec{}, true, refresh.Listing{})).To(noData)
		Expect(review(v1alpha1.DatasourceSpec{}, true, refresh.Listing{Result: v1alpha1.RunResult{FilesUnchanged: 1}})).To(HaveField("Next", refresh.CommitNoRows))
	})

	It("makes no table of blank files, and leaves them to the checks when there is one", func() {
		Expect(review(v1alpha1.DatasourceSpec{}, false, blank)).Error().To(MatchError(HavePrefix("in/a.csv is empty")))
		Expect(review(v1alpha1.DatasourceSpec{Mode: v1alpha1.ModeAppend}, false, blank)).To(noData)
		Expect(review(v1alpha1.DatasourceSpec{}, true, blank)).To(HaveField("Next", refresh.Load))
	})
})
