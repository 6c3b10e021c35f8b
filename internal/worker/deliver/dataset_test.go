package deliver_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/test/support/rig"
	"daybook.dev/daybook/test/support/tools"
)

var _ = Describe("A dataset", func() {
	var s *rig.Shop
	outbox := func() rig.Files { return rig.FilesBelow(Default, s.Outbox("")) }
	BeforeEach(func() {
		s = rig.NewShop()
		Expect(os.Mkdir(s.Outbox("sales"), 0o755)).To(Succeed())
		s.Output.File, s.Output.Dataset = nil, &v1alpha1.DatasetDestination{
			ConnectionRef: v1alpha1.Reference{Name: "outbox"}, Prefix: "sales", PartitionBy: []string{"day"},
			FileLayout: v1alpha1.FileLayout{Format: v1alpha1.OutputCSV},
		}
		s.Load("a.csv", "day,part,n\n2026-10-16,b,1\n2026-10-17,z,2\n2026-10-16,a,3\n")
	})

	It("replaces only the partitions that it writes, and keeps the rows' order", func() {
		Expect(s.Deliver()).To(And(HaveField("RowsWritten", int64(3)), HaveField("Written", HaveLen(2))))
		s.Load("a.csv", "day,part,n\n2026-10-17,y,4\n2026-10-18,x,5\n")
		Expect(s.Deliver()).To(HaveField("Written", []string{"sales/day=2026-10-17/data.csv", "sales/day=2026-10-18/data.csv"}))
		Expect(outbox()).To(Equal(rig.Files{
			"sales/day=2026-10-16/data.csv": "part,n\nb,1\na,3\n",
			"sales/day=2026-10-17/data.csv": "part,n\ny,4\n",
			"sales/day=2026-10-18/data.csv": "part,n\nx,5\n",
		}))
	})

	It("keeps odd values in their folders, from which PyArrow reads them back", func() {
		s.Table.Path = "shop/odd"
		s.Load("a.csv", "a/b,n\n../up,1\nx/y,2\n\"\",3\n,4\n50% é=+,5\n..,6\n")
		s.Output.Select = []string{"a/b", "n"}
		s.Output.Dataset.PartitionBy, s.Output.Dataset.Format = []string{"A/B"}, ""
		Expect(s.Deliver()).To(HaveField("Written", And(HaveLen(6), HaveEach(MatchRegexp(`^sales/a%2Fb=[^/]*/data\.parquet$`)))))
		python, err := tools.Python()
		Expect(err).NotTo(HaveOccurred())
		Expect(exec.Command(python, "-c", `import json, sys, pyarrow.dataset as d
print(json.dumps(d.dataset(sys.argv[1], partitioning="hive").to_table().sort_by("n").to_pydict()))`, s.Outbox("sales")).CombinedOutput()).
			To(MatchJSON(`{"n": [1, 2, 3, 4, 5, 6], "a/b": ["../up", "x/y", "", null, "50% é=+", ".."]}`))
	})

	It("tells which of many files have arrived when one cannot, and finishes them later", func() {
		s.Table.Path = "shop/many"
		s.Load("a.csv", "n\n"+rig.NumberLines(0, 59))
		s.Output.Query, s.Output.Dataset.PartitionBy = "SELECT n, n AS k FROM sales", []string{"k"}
		Expect(os.MkdirAll(s.Outbox("sales/k=30/data.csv/taken"), 0o755)).To(Succeed())
		result, err := s.Deliver()
		Expect(err).To(rig.FailPermanently(fmt.Sprintf("after %d partitions of 60: ", len(result.Written))))
		Expect(slices.Collect(maps.Keys(outbox()))).To(And(ConsistOf(result.Written), ContainElement("sales/k=29/data.csv")))

		Expect(os.RemoveAll(s.Outbox("sales/k=30"))).To(Succeed())
		var names []string
		want := rig.Files{}
		for n := range 60 {
			names = append(names, fmt.Sprintf("sales/k=%d/data.csv", n))
			want[names[n]] = fmt.Sprintf("n\n%d\n", n)
		}
		Expect(s.Deliver()).To(HaveField("Written", names))
		Expect(outbox()).To(Equal(want))
	})

	It("goes to MinIO, on two levels", func(ctx context.Context) {
		server, bucket := s.UseBucket("outbox")
		s.Output.Dataset.PartitionBy = []string{"day", "part"}
		Expect(s.Deliver()).To(HaveField("Outcome", v1alpha1.OutcomeDelivered))
		var keys []string
		for object := range server.Client.ListObjectsIter(ctx, bucket, minio.ListObjectsOptions{Recursive: true}) {
			keys = append(keys, object.Key)
		}
		Expect(keys).To(ConsistOf("sales/day=2026-10-16/part=a/data.csv", "sales/day=2026-10-16/part=b/data.csv", "sales/day=2026-10-17/part=z/data.csv"))
	})

	It("empties a partition that set names, when no rows come and ifEmpty is Write", func() {
		s.Output.Set, s.Output.Dataset.PartitionBy = []v1alpha1.NameValue{{Name: "ds", Value: "{yesterday:yyyyMMdd}"}}, []string{"ds"}
		Expect(s.Deliver()).To(HaveField("RowsWritten", int64(3)))
		s.Where("n", v1alpha1.GreaterThan, "9")
		s.Output.IfEmpty = v1alpha1.IfEmptyWrite
		Expect(s.Deliver()).To(HaveField("Outcome", v1alpha1.OutcomeDelivered))
		Expect(outbox()).To(Equal(rig.Files{"sales/ds=20261017/data.csv": "day,part,n\n"}))
	})

	It("shows its names and rows in a dry run", func(ctx context.Context) {
		p := s.OutputPlan()
		p.Run.DryRun = true
		Expect(worker.Run(ctx, p, s.Env)).To(HaveField("Found", ContainElement(HavePrefix(
			"would write 3 rows to sales/day=2026-10-16/data.csv, sales/day=2026-10-17/data.csv"))))
		Expect(outbox()).To(BeEmpty())
	})

	It("says in a dry run that no rows give no partition", func(ctx context.Context) {
		s.Where("n", v1alpha1.GreaterThan, "9")
		s.Output.IfEmpty = v1alpha1.IfEmptyWrite
		p := s.OutputPlan()
		p.Run.DryRun = true
		Expect(worker.Run(ctx, p, s.Env)).To(HaveField("Found", ConsistOf(HavePrefix("would write nothing: there are no rows"))))
	})

	DescribeTable("fails permanently, and writes nothing, on", func(breakIt func(), message string) {
		breakIt()
		Expect(rig.ErrorOf(s.Deliver())).To(rig.FailPermanently(message))
		Expect(outbox()).To(BeEmpty())
	},
		Entry("an unknown column", func() { s.Output.Dataset.PartitionBy = []string{"dya"} }, `spec.dataset.partitionBy[0]: there is no column "dya"`),
		Entry("no column left", func() { s.Output.Select = []string{"day"} }, "leaves none for the files"),
		Entry("a fixed prefix that is missing", func() { s.Output.Dataset.Prefix = "slaes" }, "folder slaes"),
		Entry("too many partitions", func() {
			s.Load("a.csv", "n\n"+rig.NumberLines(0, 10_000))
			s.Output.Dataset.PartitionBy = []string{"n"}
		}, "limit of 10000 partitions"),
		Entry("a value too long for a folder", func() {
			s.Load("b.csv", "day,part,n\n2026-10-16,"+strings.Repeat("z", 255)+",1\n")
			s.Output.Dataset.PartitionBy = []string{"part"}
		}, "255"),
		Entry("text that would be read as null", func() {
			s.Load("b.csv", "day,part,n\n2026-10-16,__HIVE_DEFAULT_PARTITION__,1\n")
			s.Output.Dataset.PartitionBy = []string{"part"}
		}, "would take for null"),
	)
})
