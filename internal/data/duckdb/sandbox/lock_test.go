package sandbox

import (
	"context"
	"os"
	"path/filepath"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
)

var _ = ginkgo.It("A query's database stays shut even to a statement that was not checked", func(ctx context.Context) {
	dir := ginkgo.GinkgoT().TempDir()
	secret := filepath.Join(dir, "password")
	gomega.Expect(os.WriteFile(secret, []byte("swordfish"), 0o600)).To(gomega.Succeed())
	db, err := duckdb.Open(ctx, duckdb.Options{Dir: dir})
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	defer db.Close()
	s := &sandbox{Engine: db}
	gomega.Expect(s.lock(ctx, nil)).To(gomega.Succeed())

	for statement, message := range map[string]string{
		"FROM read_text(" + sqltext.Literal(secret) + ")":      "disabled by configuration",
		"COPY (SELECT 1) TO " + sqltext.Literal(secret+".csv"): "disabled by configuration",
		"ATTACH " + sqltext.Literal(secret+".db"):              "disabled by configuration",
		"SET threads = 2": "locked",
	} {
		gomega.Expect(s.Exec(ctx, statement)).Error().To(gomega.MatchError(gomega.ContainSubstring(message)), statement)
	}
})
