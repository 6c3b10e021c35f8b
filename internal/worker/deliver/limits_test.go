package deliver_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/test/support/rig"
)

var _ = Describe("An Output within its limits", func() {
	var s *rig.Shop
	BeforeEach(func() {
		s = rig.NewShop()
		s.Output.File.Folder, s.Output.File.Name = "", "daily.csv"
	})

	It("takes more wide rows than its memory holds through a query to Parquet, with the same bytes each time", func() {
		s.Load("a.csv", "n\n1\n")
		s.Output.Query = "SELECT range AS id, repeat(md5(range::VARCHAR), 64) AS body FROM range(100000) ORDER BY id % 7"
		s.Output.File.Name, s.Env.MemoryLimit = "daily.parquet", 320<<20
		sum := func() [sha256.Size]byte {
			Expect(s.Deliver()).To(HaveField("RowsWritten", int64(100_000)))
			content, err := os.ReadFile(s.Outbox("daily.parquet"))
			Expect(err).NotTo(HaveOccurred())
			return sha256.Sum256(content)
		}
		Expect(sum()).To(Equal(sum()))
	})

	Context("of scratch space", func() {
		// hashes has about 65 bytes in each row, which do not compress much.
		hashes := func(rows int) string {
			var text strings.Builder
			for i := range rows {
				fmt.Fprintf(&text, "h%x\n", sha256.Sum256(fmt.Append(nil, i)))
			}
			return "hash\n" + text.String()
		}
		BeforeEach(func() { s.Output.Worker.ScratchSize = new(resource.MustParse("1Mi")) })
		expectRefusal := func(text string) {
			GinkgoHelper()
			Expect(rig.ErrorOf(s.Deliver())).To(And(rig.FailPermanently(text), rig.FailPermanently("raise spec.worker.scratchSize")))
			Expect(os.ReadDir(s.Outbox(""))).To(BeEmpty())
		}

		DescribeTable("fails for a file that does not fit, and delivers it with more", func(name string, rows int) {
			s.Load("a.csv", hashes(rows))
			s.Output.File.Name = name
			expectRefusal("1048576 bytes")
			s.Output.Worker.ScratchSize = new(resource.MustParse("4Mi"))
			Expect(s.Deliver()).To(HaveField("RowsWritten", int64(rows)))
		},
			Entry("as CSV", "a.csv", 20_000), Entry("as Parquet", "a.parquet", 20_000), Entry("as JSON lines", "a.jsonl", 20_000),
			Entry("beside its plain copy", "a.parquet.gz", 14_000),
		)

		It("stops a query that would never end", func(ctx context.Context) {
			s.Load("a.csv", "n\n1\n")
			s.Env.MemoryLimit, s.Output.Query = 128<<20, "SELECT range, repeat(md5(range::VARCHAR), 8) AS body FROM range(1000000000000)"
			Expect(rig.ErrorOf(worker.Run(ctx, s.OutputPlan(), s.Env))).To(rig.FailPermanently("raise spec.worker.scratchSize"))
		}, SpecTimeout(time.Minute))

		It("downloads nothing of a table that does not fit", func() {
			s.UseBucket("lake")
			s.Table.Connection = "lake"
			s.Load("a.csv", hashes(20_000))
			expectRefusal("bytes of Datasource sales")
		})

		It("downloads for a query only the files that it asks about", func() {
			s.UseBucket("lake")
			s.Table.Connection, s.Output.Parameters = "lake", []string{"day = {yesterday}"}
			s.Load("a.csv", "day,"+strings.ReplaceAll(hashes(20_000), "\nh", "\n2026-10-16,h"))
			s.Load("b.csv", "day,hash\n2026-10-17,x\n")
			s.Load("c.csv", "day,hash\n2026-10-18,y\n")
			s.Output.Query = "SELECT hash FROM sales WHERE day = $day UNION ALL SELECT hash FROM sales WHERE day > $day::DATE + 0"
			Expect(s.Deliver()).To(HaveField("RowsWritten", int64(2)))
			Expect(os.ReadFile(s.Outbox("daily.csv"))).To(BeEquivalentTo("hash\nx\ny\n"))
		})

		It("needs room for only one of a dataset's files", func() {
			s.Load("a.csv", hashes(10_000))
			s.Load("b.csv", hashes(10_000))
			s.Output.Select = []string{"hash", "_file"}
			s.Output.File, s.Output.Dataset = nil, &v1alpha1.DatasetDestination{
				ConnectionRef: v1alpha1.Reference{Name: "outbox"}, PartitionBy: []string{"_file"}, FileLayout: v1alpha1.FileLayout{Format: v1alpha1.OutputCSV},
			}
			Expect(s.Deliver()).To(HaveField("Written", HaveLen(2)))
		})
	})
})
