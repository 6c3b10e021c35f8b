package deliver_test

import (
	"context"
	"os"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/test/support/rig"
	"daybook.dev/daybook/test/support/servers"
)

var _ = Describe("The hidden file of a killed Run", func() {
	var s *rig.Shop
	BeforeEach(func() {
		s = rig.NewShop()
		s.Load("a.csv", "n\n"+rig.NumberLines(1, 100_000))
		s.UseSFTP(servers.SFTPOptions{})
		s.Output.File.Folder = ""
	})
	hidden := func() (names []string) {
		for name := range rig.FilesBelow(Default, s.Outbox("")) {
			if strings.HasSuffix(name, ".part") {
				names = append(names, name)
			}
		}
		return names
	}
	kill := func(ctx context.Context, p *plan.Plan) string {
		GinkgoHelper()
		defer s.CutAfter(256 << 10)()
		Expect(rig.ErrorOf(worker.Run(ctx, p, s.Env))).To(HaveOccurred())
		Expect(hidden()).To(HaveLen(1))
		return hidden()[0]
	}
	age := func(name string) {
		then := time.Now().Add(-48 * time.Hour)
		Expect(os.Chtimes(s.Outbox(name), then, then)).To(Succeed())
	}
	expectAfterDelivery := func(left ...string) {
		GinkgoHelper()
		Expect(s.Deliver()).To(HaveField("Outcome", v1alpha1.OutcomeDelivered))
		Expect(hidden()).To(ConsistOf(left))
	}

	DescribeTable("goes when another Run makes that delivery", func(ctx context.Context, use func()) {
		use()
		kill(ctx, s.OutputPlan())
		expectAfterDelivery()
	},
		Entry("of a file", func() {}),
		Entry("of a value", func() {
			s.Output.ForEach, s.Output.File.Name = "_file", "of_{_file}.csv"
		}),
		Entry("of a dataset", func() {
			s.Output.Select = []string{"n", "_file"}
			s.Output.File, s.Output.Dataset = nil, &v1alpha1.DatasetDestination{
				ConnectionRef: v1alpha1.Reference{Name: "outbox"}, PartitionBy: []string{"_file"}, FileLayout: v1alpha1.FileLayout{Format: v1alpha1.OutputCSV},
			}
		}),
	)

	It("stays while it may be another day's upload, and goes once it is old", func(ctx context.Context) {
		p := s.OutputPlan()
		p.Run.At = p.Run.At.AddDate(0, 0, 1)
		left := kill(ctx, p)
		expectAfterDelivery(left)
		age(left)
		expectAfterDelivery()
	})

	It("stays, however old, if it is another Output's with the same file name", func(ctx context.Context) {
		s.Output.File.Name = "daily.csv"
		p := s.OutputPlan()
		p.Name = "other"
		left := kill(ctx, p)
		age(left)
		expectAfterDelivery(left)
	})

	It("stays, however old, while it shows that its file never got its name", func(ctx context.Context) {
		s.UseSFTP(servers.SFTPOptions{Deny: []string{"rename", "posix-rename", "remove"}})
		tomorrow := func() error {
			p := s.OutputPlan()
			p.Run.At, p.Run.ByHand = p.Run.At.AddDate(0, 0, 1), false
			return rig.ErrorOf(worker.Run(ctx, p, s.Env))
		}
		Expect(tomorrow()).To(HaveOccurred())
		Expect(hidden()).To(HaveLen(1))
		age(hidden()[0])
		s.UseSFTP(servers.SFTPOptions{})
		expectAfterDelivery(hidden()...)
		Expect(tomorrow()).To(Succeed())
		Expect(hidden()).To(BeEmpty())
	})

	It("still shows that its file never got its name when the Output has other tables", func(ctx context.Context) {
		s.UseSFTP(servers.SFTPOptions{Deny: []string{"rename", "posix-rename", "remove"}})
		run := func() error {
			p := s.OutputPlan()
			p.Run.ByHand = false
			return rig.ErrorOf(worker.Run(ctx, p, s.Env))
		}
		Expect(run()).To(HaveOccurred())
		Expect(hidden()).To(HaveLen(1))
		s.UseSFTP(servers.SFTPOptions{})
		s.Output.From = append(s.Output.From, v1alpha1.OutputSource{Name: s.Output.From[0].Name, As: "again"})
		s.Output.Query = "SELECT n FROM again"
		Expect(run()).To(Succeed())
		Expect(hidden()).To(BeEmpty())
	})

	It("does not trouble a login that may not list", func(ctx context.Context) {
		s.UseSFTP(servers.SFTPOptions{Deny: []string{"opendir"}})
		expectAfterDelivery(kill(ctx, s.OutputPlan()))
	})
})
