package worker_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	miniogo "github.com/minio/minio-go/v7"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/test/support/readers"
	"daybook.dev/daybook/test/support/rig"
)

var _ = Describe("Show", func() {
	agreesWithPyIceberg := func(s *rig.Shop, properties map[string]string) {
		compare := func(result v1alpha1.RunResult, count int) schema.Columns {
			GinkgoHelper()
			columns, rows, err := s.Show(0)
			Expect(err).NotTo(HaveOccurred())
			outside, err := readers.PyIceberg(context.Background(), readers.Request{Location: result.Table.Location, Properties: properties, Zone: "Europe/Rome"})
			Expect(err).NotTo(HaveOccurred())
			Expect(rows).To(HaveLen(count))
			Expect(outside.Rows).To(ConsistOf(rows))
			Expect(outside.Columns).To(HaveLen(len(columns)))
			for i, column := range outside.Columns {
				Expect(column.Name).To(Equal(cmp.Or(map[string]string{"_file": "_file_"}[columns[i].Name], columns[i].Name)))
			}
			return columns
		}
		s.Load("16.csv", rig.ShopHeader+rig.ShopFriday)
		compare(s.Load("17.csv", rig.ShopHeader+rig.ShopSaturday), 3)
		columns := compare(s.Load("16.csv", "day,code,amount,sold,units,paid,packed\n"+
			"2026-10-16,001,2.00,,3,true,2026-10-16 09:00:00.5\n2026-10-16,002,0.10,,,false,\n"), 4)
		Expect(columns.Names()).To(ContainElements("units", "paid", "packed"))
	}

	It("gives PyIceberg's rows after an Append and a new column, on a volume", func() { agreesWithPyIceberg(rig.NewShop(), nil) })

	It("gives PyIceberg's rows on MinIO, where an Output also reads and writes", func() {
		s := rig.NewShop()
		server, bucket := s.UseBucket("outbox")
		s.Table.Connection = "outbox"
		agreesWithPyIceberg(s, readers.S3(server.Endpoint, server.AccessKeyID, server.SecretAccessKey))

		s.Where("day", v1alpha1.Equals, "{yesterday}")
		s.Output.Select = []string{"day", "code", "amount", "sold"}
		Expect(s.Deliver()).To(HaveField("RowsWritten", int64(2)))
		object, err := server.Client.GetObject(context.Background(), bucket, rig.DeliveredAs, miniogo.GetObjectOptions{})
		Expect(err).NotTo(HaveOccurred())
		defer object.Close()
		Expect(io.ReadAll(object)).To(BeEquivalentTo(rig.SaturdayOut))
	})

	It("stops at the limit, within a file or between batches, and when told to", func() {
		s := rig.NewShop()
		var many strings.Builder
		for n := range 100_000 {
			fmt.Fprintln(&many, n)
		}
		s.Load("a.csv", "n\n"+many.String())
		s.Load("b.csv", "n\n100000\n100001\n")
		for limit, count := range map[int]int{3: 3, 100_001: 100_001, 0: 100_002} {
			_, rows, err := s.Show(limit)
			Expect(err).NotTo(HaveOccurred())
			Expect([]any{len(rows), *rows[len(rows)-1][0]}).To(Equal([]any{count, fmt.Sprint(count - 1)}))
		}

		closed := errors.New("the pipe is closed")
		Expect(worker.Show(context.Background(), s.SourcePlan("*.csv"), s.Env, 0,
			func(schema.Columns) error { return nil }, func([]*string) error { return closed })).To(MatchError(closed))
		Expect(os.ReadDir(s.Env.Scratch)).To(BeEmpty())
	})

	It("tells null from empty text, and keeps line breaks, even in a table of one column", func() {
		r := rig.NewAPIDatasource("", rig.Answers{"/": `[{"a": "x\r\n\"y\","}, {"a": null}, {"a": ""}, {"a": null}]`})
		r.Refresh()
		p, err := plan.OfTable(r.Object, check.World{})
		Expect(err).NotTo(HaveOccurred())
		var rows [][]*string
		Expect(worker.Show(context.Background(), p, r.Env(), 0,
			func(schema.Columns) error { return nil }, func(row []*string) error { rows = append(rows, row); return nil })).To(Succeed())
		Expect(rows).To(Equal([][]*string{{new("x\r\n\"y\",")}, {nil}, {new("")}, {nil}}))
	})

	It("creates nothing when there is no table, or not even its claim", func() {
		s := rig.NewShop()
		claim := filepath.Join(s.Claims, v1alpha1.DefaultTableClaim)
		Expect(s.Show(0)).Error().To(rig.FailPermanently("Datasource sales has no table yet"))
		Expect(os.Remove(claim)).To(Succeed(), "it is still empty")
		Expect(s.Show(0)).Error().To(rig.FailPermanently("Datasource sales has no table yet"))
		Expect(claim).NotTo(BeAnExistingFile())
	})
})
