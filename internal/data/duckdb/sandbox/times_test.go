package sandbox_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sandbox"
	"daybook.dev/daybook/internal/data/expr"
)

var _ = DescribeTable("A time that the clocks show twice is the first in each copy of an expression", func(ctx context.Context, query string, want ...string) {
	zone, err := time.LoadLocation("Europe/Rome")
	Expect(err).NotTo(HaveOccurred())
	db, err := duckdb.Open(ctx, duckdb.Options{Dir: GinkgoT().TempDir(), Zone: zone})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(db.Close)
	// The second row lies between the two.
	const sales = "WITH sales AS (SELECT n, to_timestamp(1792886400 + 3600 * (n - 1)) AS sold FROM range(1, 4) AS r(n)) "
	prepared, err := sandbox.Prepare(ctx, db, sandbox.Query{SQL: sales + query, Parameters: []expr.Constant{{Name: "p", Value: "2026-10-25 02:30:00"}}})
	Expect(err).NotTo(HaveOccurred())
	rows, err := prepared.Run(ctx, nil)
	Expect(err).NotTo(HaveOccurred())
	var got []string
	Expect(db.Stream(ctx, rows, func(row duckdb.Row) error {
		for _, value := range row {
			got = append(got, string(value))
		}
		return nil
	})).To(Succeed())
	Expect(got).To(Equal(want))
},
	Entry("in ORDER BY", "SELECT n, sold > $p AS late FROM sales ORDER BY sold > $p, n DESC LIMIT 3", "1", "false", "3", "true", "2", "true"),
	Entry("in aggregates", "SELECT count_if(sold > $p) AS a, 10 * count_if(sold > $p) AS b FROM sales HAVING count_if(sold > $p) = 2", "2", "20"),
)
