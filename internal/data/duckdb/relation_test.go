package duckdb_test

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/schema"
)

var _ = Describe("Data files that are read as one", func() {
	const files, rows = 8, 5000
	ctx, columns := context.Background(), schema.Columns{{ID: 1, Name: "n", Type: schema.Integer}}
	var e *duckdb.Engine
	var paths []string
	BeforeEach(func() {
		db, err := sql.Open("duckdb", "")
		Expect(err).NotTo(HaveOccurred())
		defer db.Close()
		dir := GinkgoT().TempDir()
		paths = nil
		for i := range files {
			paths = append(paths, filepath.Join(dir, strconv.Itoa(files-i)))
			Expect(db.ExecContext(ctx, "COPY (SELECT range AS n FROM range($1, $2)) TO "+sqltext.Literal(paths[i])+
				" (FORMAT parquet, ROW_GROUP_SIZE 2048, FIELD_IDS {n: 1})", i*rows, (i+1)*rows)).Error().NotTo(HaveOccurred())
		}
		e, err = duckdb.Open(ctx, duckdb.Options{Dir: dir})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(e.Close)
	})

	It("keep their order", func() {
		inPlace, position := 0, 0
		Expect(e.EachRow(ctx, duckdb.Scan(paths, columns), 2*files*rows, func(row []*string) error {
			if *row[0] == strconv.Itoa(position) {
				inPlace++
			}
			position++
			return nil
		})).To(Succeed())
		Expect([]int{inPlace, position}).To(HaveEach(files * rows))
	})

	It("give an error, and not fewer rows, when a clean-up has taken one", func() {
		Expect(os.Remove(paths[3])).To(Succeed())
		Expect(e.CountRows(ctx, duckdb.Scan(paths, columns))).Error().To(MatchError(ContainSubstring(paths[3])))
	})
})
