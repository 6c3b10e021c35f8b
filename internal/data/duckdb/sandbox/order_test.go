package sandbox

import (
	"context"
	"fmt"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/schema"
)

var _ = ginkgo.Describe("A query", func() {
	var db *duckdb.Engine
	ginkgo.BeforeEach(func(ctx context.Context) {
		var err error
		db, err = duckdb.Open(ctx, duckdb.Options{Dir: ginkgo.GinkgoT().TempDir()})
		gomega.Expect(err).NotTo(gomega.HaveOccurred())
		ginkgo.DeferCleanup(db.Close)
	})

	ginkgo.It("has several threads only if they cannot change its rows, and leaves DuckDB an order that is not plain", func(ctx context.Context) {
		sales := Table{Name: "sales", Columns: schema.Columns{
			{ID: 1, Name: "n", Type: schema.Integer}, {ID: 2, Name: "t", Type: schema.Text}, {ID: 3, Name: "f", Type: schema.Float},
		}}
		const parallel, single, theirs = "{true [] true}", "{true [] false}", "{false [] false}"
		for query, want := range map[string]string{
			"FROM sales UNION ALL FROM sales": parallel,
			"SELECT t, sum(n), avg(n), count(*), max(t) FROM sales GROUP BY t ORDER BY 2 DESC, t NULLS FIRST;": "{true [{1 true false} {0 false true}] true}",
			"WITH s AS (FROM sales) SELECT a.*, b.t AS u FROM s a JOIN s b USING (n) ORDER BY b.t, a.f":        "{true [{3 false false} {2 false false}] true}",
			"SELECT DISTINCT t FROM sales ORDER BY ALL":                                                        "{true [{0 false false}] true}",
			"SELECT t, sum(f) FROM sales GROUP BY t ORDER BY t":                                                "{true [{0 false false}] false}",
			"SELECT string_agg(t) FROM sales":                                                                  single,
			"SELECT count(*) FROM sales GROUP BY f":                                                            single,
			"SELECT DISTINCT f FROM sales":                                                                     single,
			"SELECT f FROM sales UNION SELECT f FROM sales":                                                    single,
			"SELECT DISTINCT ON (t) n FROM sales":                                                              single,
			"SELECT min(t COLLATE NOCASE) FROM sales":                                                          single,
			"SELECT row_number() OVER () FROM sales":                                                           single,
			"SELECT (SELECT n FROM sales LIMIT 1)":                                                             single,
			"FROM sales USING SAMPLE 10% (bernoulli, 1)":                                                       single,
			"FROM sales a POSITIONAL JOIN (SELECT n AS m FROM sales)":                                          single,
			"FROM sales a ASOF JOIN (SELECT n, t AS u FROM sales) USING (n)":                                   single,
			"FROM sales ORDER BY n LIMIT 5":                                                                    theirs,
			"SELECT t FROM sales ORDER BY n":                                                                   theirs,
			"SELECT DISTINCT ON (t) t, n FROM sales ORDER BY t, n DESC":                                        theirs,
			"SELECT t COLLATE NOCASE AS u FROM sales ORDER BY u":                                               theirs,
			"SELECT t::ENUM('b', 'a') AS u FROM sales ORDER BY u":                                              theirs,
			"SELECT to_days(n::INTEGER) AS d FROM sales ORDER BY d":                                            theirs,
			"(FROM sales ORDER BY n)":                                                                          theirs,
			"FROM sales ORDER BY n -- in order":                                                                "{true [{0 false false}] true}",
			`SELECT t, n AS "Order ID" FROM sales ORDER BY "Order ID"`:                                         "{true [{1 false false}] true}",
		} {
			p, err := Prepare(ctx, db, Query{SQL: query, Tables: []Table{sales}})
			gomega.Expect(err).NotTo(gomega.HaveOccurred(), query)
			gomega.Expect(fmt.Sprint(p.order)).To(gomega.Equal(want), query)
			gomega.Expect(p.statement.ordered).To(gomega.Equal(want == theirs), query)
		}
	})

	ginkgo.It("is refused every function that DuckDB calls volatile, but for error", func(ctx context.Context) {
		var name string
		var names []string
		const query = "SELECT DISTINCT function_name FROM duckdb_functions() WHERE stability <> 'CONSISTENT' AND function_name <> 'error'"
		gomega.Expect(db.Query(ctx, query, nil, []any{&name}, func() error { names = append(names, name); return nil })).To(gomega.Succeed())
		gomega.Expect(volatile).To(gomega.ConsistOf(names))
	})
})
