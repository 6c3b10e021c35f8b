package sandbox_test

import (
	"crypto/sha256"
	"database/sql"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sandbox"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/write"
	"daybook.dev/daybook/internal/data/write/format"
)

// BenchmarkQuery takes 10,000,000 rows through a query to CSV in 512 MiB. With -benchtime=2x it also shows that
// work which overflows to disk gives the same bytes each time.
func BenchmarkQuery(b *testing.B) {
	g, path := NewWithT(b), filepath.Join(b.TempDir(), "sales.parquet")
	maker, err := sql.Open("duckdb", "?threads=1")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(maker.Exec(`COPY (SELECT i * 7919 % 10000000 AS id, i % 400 AS store, 't' || hash(i) AS note FROM range(10000000) AS r(i)) TO ` +
		sqltext.Literal(path) + ` (FIELD_IDS {id: 1, store: 2, note: 3})`)).Error().NotTo(HaveOccurred())
	g.Expect(maker.Close()).To(Succeed())
	sales := sandbox.Table{Name: "sales", Paths: []string{path}, Columns: schema.Columns{
		{ID: 1, Name: "id", Type: schema.Integer}, {ID: 2, Name: "store", Type: schema.Integer}, {ID: 3, Name: "note", Type: schema.Text},
	}}
	for _, c := range []struct{ name, query string }{
		{"all rows", "FROM sales"},
		{"a group for each row, ordered with ties", "SELECT id, store, note, count(*) AS n FROM sales GROUP BY ALL ORDER BY store"},
		{"a join", "SELECT a.id, b.note FROM sales a JOIN sales b USING (id)"},
	} {
		b.Run(c.name, func(b *testing.B) {
			g, digests := NewWithT(b), map[string]bool{}
			for b.Loop() {
				db, err := duckdb.Open(b.Context(), duckdb.Options{Dir: b.TempDir(), MemoryLimit: 512 << 20})
				g.Expect(err).NotTo(HaveOccurred())
				prepared, err := sandbox.Prepare(b.Context(), db, sandbox.Query{SQL: c.query, Tables: []sandbox.Table{sales}})
				g.Expect(err).NotTo(HaveOccurred())
				rows, err := prepared.Run(b.Context(), []sandbox.Table{sales})
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(db.CountRows(b.Context(), rows)).To(BeEquivalentTo(10_000_000))
				written, err := write.Encode(b.Context(), db, rows, write.Options{Format: v1alpha1.OutputCSV, CSV: format.CSVOptions{Escaping: format.EscapeNone}})
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(db.Close()).To(Succeed())
				digests[digestOf(g, written.Path)] = true
			}
			g.Expect(digests).To(HaveLen(1))
			var usage syscall.Rusage
			g.Expect(syscall.Getrusage(syscall.RUSAGE_SELF, &usage)).To(Succeed())
			b.ReportMetric(float64(usage.Maxrss)/1024, "peak-MiB")
		})
	}
}

func digestOf(g Gomega, path string) string {
	file, err := os.Open(path)
	g.Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	hash := sha256.New()
	g.Expect(io.Copy(hash, file)).To(BeNumerically(">", 0))
	return string(hash.Sum(nil))
}
