package sandbox

import (
	"context"
	"fmt"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/schema"
)

var _ = ginkgo.It("A query's filters are found only where other rows make no difference", func(ctx context.Context) {
	db, err := duckdb.Open(ctx, duckdb.Options{Dir: ginkgo.GinkgoT().TempDir()})
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	defer db.Close()
	s := &sandbox{Engine: db}
	sales := Table{Name: "sales", Columns: schema.Columns{
		{ID: 1, Name: "day", Type: schema.Date}, {ID: 2, Name: "n", Type: schema.Integer}, {ID: 3, Name: "store", Type: schema.Text},
		{ID: 4, Name: "sold", Type: schema.Timestamp},
	}}
	const all, oneDay = "[[]]", "[[{ day Equals [2026-10-17]}]]"
	for query, want := range map[string]string{
		"FROM sales WHERE day = $d":                                              oneDay,
		"FROM SALES s WHERE DATE '2026-10-17' = S.Day AND n + 1 > 2":             oneDay,
		"WITH d AS (FROM sales WHERE sales.day = $D::DATE) FROM d":               oneDay,
		"FROM sales LEFT JOIN stores USING (store) WHERE day = $d":               oneDay,
		"FROM stores, sales WHERE day = $d":                                      oneDay,
		"FROM sales WHERE day BETWEEN $d::DATE - 17 AND $d":                      "[[{ day AtLeast [2026-09-30]} { day AtMost [2026-10-17]}]]",
		"FROM sales WHERE 3 < n AND 9 >= n AND store IN ('a', 'b')":              "[[{ n GreaterThan [3]} { n AtMost [9]} { store In [a b]}]]",
		"FROM sales a JOIN sales b USING (store) WHERE a.day = $d AND b.n = 1":   "[[{ day Equals [2026-10-17]}] [{ n Equals [1]}]]",
		"SELECT (SELECT max(n) FROM sales) FROM sales WHERE day = $d":            "[[{ day Equals [2026-10-17]}] []]",
		"FROM sales WHERE day = $d OR n = 1":                                     all,
		"FROM sales WHERE NOT day = $d AND day NOT IN ($d) AND day <> $d":        all,
		"FROM sales WHERE day NOT BETWEEN $d AND $d":                             all,
		"FROM sales WHERE n BETWEEN 16777217 AND 1e9::FLOAT":                     all,
		"FROM sales WHERE day IN ($d, sold)":                                     all,
		"FROM sales WHERE day = '2026-1-7' AND n = 1.5 AND n < '1.5'":            all,
		"FROM sales WHERE store = 1 AND store > 'a' AND store = $d::DATE":        all,
		"FROM sales WHERE store COLLATE NOCASE = 'a' AND sold = $d":              all,
		"FROM sales WHERE day > $d::DATE - INTERVAL 1 HOUR":                      all,
		"FROM sales AS s(sold, n, store, day) WHERE day = $d":                    all,
		"FROM sales WHERE day = $d USING SAMPLE 1 ROWS":                          all,
		"FROM sales TABLESAMPLE 1 ROWS WHERE day = $d":                           all,
		"FROM (FROM sales LIMIT 1) WHERE day = $d":                               all,
		"FROM sales QUALIFY day = $d AND row_number() OVER () = 1":               all,
		"FROM sales, stores WHERE stores.day = $d":                               all,
		"FROM stores ASOF JOIN sales USING (sold) WHERE sales.day = $d":          all,
		"FROM sales POSITIONAL JOIN stores WHERE sales.day = $d":                 all,
		"FROM stores ANTI JOIN sales USING (store) WHERE day = $d":               all,
		"FROM a JOIN b USING (day) JOIN sales ON true WHERE day = $d":            all,
		"FROM a NATURAL JOIN b JOIN sales ON true WHERE day = $d":                all,
		"FROM stores sales WHERE EXISTS (FROM sales s WHERE sales.day = $d)":     all,
		"FROM sales PIVOT (sum(n) FOR store IN ('a')) WHERE day = $d":            all,
		"FROM sales a FULL JOIN b ON true JOIN sales c ON true WHERE c.day = $d": all,
	} {
		root, err := s.oneSelect(ctx, query)
		gomega.Expect(err).NotTo(gomega.HaveOccurred(), query)
		gomega.Expect(fmt.Sprint(usesOf(root, sales, []expr.Constant{{Name: "d", Value: "2026-10-17"}}))).To(gomega.Equal(want), query)
	}
})
