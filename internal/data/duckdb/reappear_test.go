package duckdb_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/schema"
)

var _ = Describe("Whole rows that are compared", func() {
	ctx := context.Background()
	columns := schema.Columns{{Name: "id", Type: schema.Integer}, {Name: "a", Type: schema.Text}, {Name: "b", Type: schema.Text}}
	rows := func(query string) duckdb.Relation {
		return duckdb.Relation{SQL: "SELECT id::BIGINT AS id, a::VARCHAR AS a, b::VARCHAR AS b FROM (" + query + ") AS t(id, a, b)", Columns: columns}
	}

	It("differ by where a text ends, and by null against empty", func() {
		e, was := open(ctx), rows("VALUES (1, 'x', 'yz'), (2, NULL, ''), (3, NULL, 'a' || chr(0))")
		Expect(e.CountShared(ctx, was, rows("VALUES (1, 'xy', 'z'), (2, '', NULL), (3, NULL, 'a')"))).To(BeZero())
		Expect(e.CountShared(ctx, was, was)).To(BeEquivalentTo(3))
		Expect(e.Reappears(ctx, was, rows("VALUES (2, '', NULL)"), []string{"ID"}, nil, nil)).To(BeTrue())
		Expect(e.Reappears(ctx, was, rows("VALUES (2, NULL, ''), (4, 'x', 'yz')"), []string{"ID"}, nil, nil)).To(BeFalse())
	})

	It("need not fit in memory or on the scratch disk", func() {
		e, err := duckdb.Open(ctx, duckdb.Options{Dir: GinkgoT().TempDir(), MemoryLimit: 64 << 20, SpillLimit: 1})
		Expect(err).NotTo(HaveOccurred())
		defer e.Close()
		long := func(changed int) duckdb.Relation {
			return rows(fmt.Sprintf("SELECT range, repeat('x', 2000) || range, range = %d FROM range(20000)", changed))
		}
		Expect(e.CountShared(ctx, long(-1), long(7))).To(BeEquivalentTo(19_999))
	})
})
