package duckdb_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"math/big"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/zeebo/xxh3"

	"daybook.dev/daybook/internal/data/batch"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
)

var _ = Describe("Rows that pass through Go with their types", func() {
	ctx := context.Background()
	// Each column takes its values in an order of its own, and is null now and then.
	type filled struct {
		schema.Column
		values string
	}
	var mixed duckdb.Relation
	mixed.SQL = "SELECT " + sqltext.Join([]filled{
		{schema.Column{Type: schema.Text}, `'', 'a', 'a' || chr(0), 'a' || chr(0) || chr(0) || 'b', 'a' || chr(1), 'é', 'twelve bytes', 'thirteen byte', repeat('long', 99)`},
		{schema.Column{Type: schema.Float}, `'0.0', '-0.0', '-1.5', '100', '1e100', '-1e-300', 'inf', '-inf', 'nan'`},
		{schema.Column{Type: schema.Decimal, Precision: 38, Scale: 2}, `'0', '-0.01', '10', repeat('9', 36), '-' || repeat('9', 36), '92233720368547758.08'`},
		{schema.Column{Type: schema.Decimal, Precision: 3, Scale: 3}, `'0', '-0.5', '0.001'`},
		{schema.Column{Type: schema.Integer}, `'0', '-1', '100', '9223372036854775807', '-9223372036854775808'`},
		{schema.Column{Type: schema.Boolean}, `'true', 'false'`},
		{schema.Column{Type: schema.Date}, `'1970-01-01', '2026-10-17', '0044-03-15 (BC)', '12345-01-01', 'infinity', '-infinity'`},
		{schema.Column{Type: schema.Timestamp}, `'1969-12-31 23:59:59.5', '2026-10-17', 'infinity'`},
		{schema.Column{Type: schema.TimestampTZ}, `'1900-01-01 00:00:00+00', '2026-10-25 00:30:00+00'`},
	}, func(i int, c filled) string {
		c.ID, c.Name = i+1, fmt.Sprint("c", i)
		mixed.Columns = append(mixed.Columns, c.Column)
		return fmt.Sprintf("([%[1]s, NULL])[1 + (hash(i * 9 + %[2]d) %% (len([%[1]s]) + 1))::INTEGER]::%[3]s AS c%[2]d", c.values, i, sqltext.Type(c.Column))
	}) + " FROM range(3000) AS r(i)"

	// open gives DuckDB 256 MiB, whatever Go is told that it has.
	open := func(memory int64) *duckdb.Engine {
		GinkgoHelper()
		zone, err := time.LoadLocation("Europe/Amsterdam")
		Expect(err).NotTo(HaveOccurred())
		e, err := duckdb.Open(ctx, duckdb.Options{Dir: GinkgoT().TempDir(), MemoryLimit: memory, Percent: 100 * (256 << 20) / memory, Zone: zone})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(e.Close)
		return e
	}
	texts := func(e *duckdb.Engine, r duckdb.Relation) (rows []string) {
		GinkgoHelper()
		Expect(e.Stream(ctx, r, func(row duckdb.Row) error {
			rows = append(rows, fmt.Sprintf("%#v", row))
			return nil
		})).To(Succeed())
		return rows
	}
	filesOf := func(e *duckdb.Engine) ([]string, error) {
		return filepath.Glob(filepath.Join(filepath.Dir(e.NewPath("none")), "*"))
	}

	It("come back from Parquet as they were", func() {
		e := open(1 << 30)
		path, err := e.WriteParquet(ctx, mixed, mixed.Columns, nil)
		Expect(err).NotTo(HaveOccurred())
		Expect(texts(e, duckdb.Scan([]string{path}, mixed.Columns))).To(And(HaveLen(3000), Equal(texts(e, mixed))))
	})

	It("have the digest that journals hold, alone or on the way to a file", func() {
		e := open(1 << 30)
		cells := sqltext.Join(mixed.Columns, func(_ int, c schema.Column) string {
			text := sqltext.ExactText(c)
			switch c.Type {
			case schema.Decimal:
				text = "rtrim(rtrim(" + sqltext.Respell(text, c) + ", '0'), '.')"
			case schema.Float:
				text = "rtrim(replace(" + text + " || ' ', '.0 ', ''))"
			}
			return fmt.Sprintf("'%08x' || %s", crc32.ChecksumIEEE([]byte(c.Name)), text)
		})
		var row string
		total := new(big.Int)
		Expect(e.Query(ctx, "SELECT concat("+cells+") FROM ("+mixed.SQL+")", nil, []any{&row}, func() error {
			hash := xxh3.HashString128(row).Bytes()
			total.Add(total, new(big.Int).SetBytes(hash[:]))
			return nil
		})).To(Succeed())
		want := fmt.Sprintf("%032x", total.Mod(total, new(big.Int).Lsh(big.NewInt(1), 128)))
		Expect(duckdb.NewDigest(mixed).Text(ctx, e)).To(Equal(want))

		digest := duckdb.NewDigest(mixed)
		Expect(e.WriteParquet(ctx, mixed, mixed.Columns, digest)).Error().NotTo(HaveOccurred())
		Expect(digest.Text(ctx, nil)).To(Equal(want))
		Expect(duckdb.NewDigest(duckdb.Relation{SQL: mixed.SQL + " WHERE false", Columns: mixed.Columns}).Text(ctx, e)).To(MatchRegexp("^0{32}$"))
	})

	It("have a digest that stays from release to release", func() {
		// A row of nulls is the empty text, whose hash is among XXH3's published values.
		nulls := duckdb.Relation{SQL: "SELECT NULL AS t", Columns: schema.Columns{{Name: "t", Type: schema.Text}}}
		Expect(duckdb.NewDigest(nulls).Text(ctx, open(1<<30))).To(Equal("99aa06d3014798d86001c324468d497f"))
	})

	It("have one digest for a NaN of either sign", func() {
		e := open(1 << 30)
		of := func(value string) *duckdb.Digest {
			return duckdb.NewDigest(duckdb.Relation{SQL: "SELECT '" + value + "'::DOUBLE AS f", Columns: schema.Columns{{Name: "f", Type: schema.Float}}})
		}
		want, err := of("nan").Text(ctx, e)
		Expect(err).NotTo(HaveOccurred())
		Expect(of("-nan").Text(ctx, e)).To(Equal(want))
	})

	DescribeTable("are sorted as by DuckDB, in a memory that takes several merges", func(by string, keys ...batch.Key) {
		e := open(1 << 20)
		path, err := e.WriteSorted(ctx, mixed, mixed.Columns, keys)
		Expect(err).NotTo(HaveOccurred())
		Expect(filesOf(e)).To(ConsistOf(path))
		// Among the ties -0 comes before 0. DuckDB sorts only the numbers of the rows, since it may lose that sign.
		rows, want := texts(e, mixed), []string{}
		var n int
		query := "SELECT n FROM (SELECT row_number() OVER () - 1 AS n, * FROM (" + mixed.SQL + ")) ORDER BY " + by + "c0, c1, c1::VARCHAR, c2, c3, c4, c5, c6, c7, c8"
		Expect(e.Query(ctx, query, nil, []any{&n}, func() error { want = append(want, rows[n]); return nil })).To(Succeed())
		Expect(texts(e, duckdb.Scan([]string{path}, mixed.Columns))).To(Equal(want))
	},
		Entry("by all columns", ""),
		Entry("by the first", "c0, ", batch.Key{}),
		Entry("by text, downwards", "c0 DESC, c4, ", batch.Key{Descending: true}, batch.Key{Column: 4}),
		Entry("by a float whose zeros tie", "c1 DESC NULLS FIRST, c6, ", batch.Key{Column: 1, Descending: true, NullsFirst: true}, batch.Key{Column: 6}),
		Entry("by decimals", "c2 NULLS FIRST, c3 DESC, ", batch.Key{Column: 2, NullsFirst: true}, batch.Key{Column: 3, Descending: true}),
	)

	It("end a row group by their bytes, whatever the memory and the pieces in which they come", func() {
		columns := schema.Columns{{ID: 1, Name: "t", Type: schema.Text}}
		sum := func(e *duckdb.Engine, ranges string) [sha256.Size]byte {
			path, err := e.WriteParquet(ctx, duckdb.Relation{SQL: "SELECT repeat('x', 100000) || range AS t FROM (" + ranges + ")", Columns: columns}, columns, nil)
			Expect(err).NotTo(HaveOccurred())
			var groups string
			Expect(e.Query(ctx, "SELECT list(row_group_num_rows ORDER BY row_group_id)::VARCHAR FROM parquet_metadata($1)", []any{path}, []any{&groups}, nil)).To(Succeed())
			Expect(groups).To(Equal("[167, 167, 66]"))
			content, err := os.ReadFile(path)
			Expect(err).NotTo(HaveOccurred())
			return sha256.Sum256(content)
		}
		Expect(sum(open(1<<30), "FROM range(400)")).To(Equal(sum(open(1<<20), "FROM range(170) UNION ALL FROM range(170, 171) UNION ALL FROM range(171, 400)")))
	})

	DescribeTable("leave an error and no file", func(value, message string, timeout time.Duration) {
		e, columns := open(1<<20), schema.Columns{{ID: 1, Name: "n", Type: schema.Integer}}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		Expect(e.Exec(context.Background(), "SET streaming_buffer_size = '64KiB'")).Error().NotTo(HaveOccurred())
		r := duckdb.Relation{SQL: "SELECT " + value + " AS n FROM range(1000000000000)", Columns: columns}
		Expect(e.WriteParquet(ctx, r, columns, nil)).Error().To(MatchError(ContainSubstring(message)))
		Expect(e.WriteSorted(ctx, r, columns, nil)).Error().To(MatchError(ContainSubstring(message)))
		Expect(filesOf(e)).To(BeEmpty())
		Expect(e.CountRows(context.Background(), mixed)).To(BeEquivalentTo(3000))
	},
		Entry("if DuckDB fails after many of them", "CASE WHEN range = 150000 THEN error('late') ELSE range END", "late", time.Minute),
		Entry("if it is stopped before the first", "sum(range % 7)", "deadline", 50*time.Millisecond),
	)

	It("name the field to raise when DuckDB's memory runs out", func() {
		e, columns := open(1<<30), schema.Columns{{ID: 1, Name: "n", Type: schema.Integer}}
		Expect(e.Exec(ctx, "SET memory_limit = '8MiB'")).Error().NotTo(HaveOccurred())
		_, err := e.WriteParquet(ctx, duckdb.Relation{SQL: "SELECT len(list(range)) AS n FROM range(9000000)", Columns: columns}, columns, nil)
		Expect(err).To(And(MatchError(duckdb.ErrMemory), Satisfy(fault.IsPermanent)))
	})
})
