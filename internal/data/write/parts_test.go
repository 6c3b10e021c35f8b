package write_test

import (
	"context"
	"fmt"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/write"
	"daybook.dev/daybook/internal/data/write/format"
)

var _ = Describe("The files of many groups", func() {
	decimal := func(name string, precision, scale int) schema.Column {
		return schema.Column{Name: name, Type: schema.Decimal, Precision: precision, Scale: scale}
	}
	columns := schema.Columns{
		column("g", schema.Integer), column(`a,"#;.`, schema.Text), column("n", schema.Integer), column("f.", schema.Float), column("b", schema.Boolean),
		decimal("small", 2, 2), decimal("narrow", 18, 3), decimal("wide", 38, 1),
		column("d", schema.Date), column("t", schema.Timestamp), column("z", schema.TimestampTZ),
	}
	texts := values(`
		('1', 'a,"b"' || chr(13) || chr(10), '-9223372036854775808', '-0.0', 'true', '-0.05', '999999999999999.999',
			'-9999999999999999999999999999999999999.9', '0001-01-01 (BC)', '1969-12-31 23:59:59.999999', '1880-01-01 00:00:00+00'),
		('2', '', '9223372036854775807', '5e-324', 'false', '0', '-0.001', '1844674407370955161.6', 'infinity', '-infinity', 'infinity'),
		('1', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
		('2', 'NULL', '0', '-nan', NULL, '0.99', '-1', '-1844674407370955161.6', '-infinity', 'infinity', '-infinity'),
		('1', '#é' || chr(0), '1', '-inf', 'false', NULL, '0', '0', '2026-10-17', '2026-10-17 01:02:03', '2026-10-25 00:30:00+00'),
		('2', ' =1;§', '2', '0.30000000000000004', 'true', NULL, '1', '-0.1', '12026-10-17', '9999-12-31 23:59:59.5', '2026-10-25 01:30:00+00')`,
		columns...)
	rows := duckdb.Relation{Columns: columns, SQL: "SELECT " + sqltext.Join(columns, func(_ int, c schema.Column) string {
		return fmt.Sprintf("%[1]s::%[2]s AS %[1]s", sqltext.Identifier(c.Name), sqltext.Type(c))
	}) + " " + texts.SQL}

	// encodeParts returns each group's file, and its rows as DuckDB picks them.
	encodeParts := func(e *duckdb.Engine, rows duckdb.Relation, o write.Options) (paths []string, groups []duckdb.Relation) {
		GinkgoHelper()
		p, err := e.Partition(context.Background(), rows, "by", []string{"g"})
		Expect(err).NotTo(HaveOccurred())
		Expect(write.EncodeParts(context.Background(), e, p, o.Format, o.CSV, func(i int, path string) error {
			query := fmt.Sprintf("SELECT * EXCLUDE (g) FROM (%s) WHERE g = '%s'", rows.SQL, *p.Values[i][0])
			paths, groups = append(paths, path), append(groups, duckdb.Relation{SQL: query, Columns: p.Rest})
			return nil
		})).To(Succeed())
		return paths, groups
	}
	expectSameBytes := func(e *duckdb.Engine, rows duckdb.Relation, o write.Options, files int) {
		GinkgoHelper()
		o.CSV.Escaping = format.EscapeNone
		paths, groups := encodeParts(e, rows, o)
		Expect(paths).To(HaveLen(files))
		for i, path := range paths {
			_, want := encode(e, groups[i], o)
			Expect(os.ReadFile(path)).To(WithTransform(func(got []byte) string { return string(got) }, Equal(want)))
		}
	}
	// expectSameRows compares the types and values in Parquet files, and returns the files' bytes.
	expectSameRows := func(e *duckdb.Engine, rows duckdb.Relation) (contents [][]byte) {
		GinkgoHelper()
		paths, groups := encodeParts(e, rows, write.Options{Format: v1alpha1.OutputParquet})
		for i, path := range paths {
			describe := func(query string) (text string) {
				query = "SELECT any_value(typeof(r)) || string_agg(r::VARCHAR) FROM (" + query + ") r"
				Expect(e.OnOneThread(context.Background(), func() error { return e.Query(context.Background(), query, nil, []any{&text}, nil) })).To(Succeed())
				return text
			}
			Expect(describe("FROM read_parquet(" + sqltext.Literal(path) + ")")).To(Equal(describe(groups[i].SQL)))
			content, err := os.ReadFile(path)
			Expect(err).NotTo(HaveOccurred())
			contents = append(contents, content)
		}
		return contents
	}

	DescribeTable("have the bytes that each would have alone", func(o write.Options) {
		e := openIn("Europe/Rome")
		expectSameBytes(e, rows, o, 2)
		oneColumn, err := duckdb.Select(rows, columns[:2].Names())
		Expect(err).NotTo(HaveOccurred())
		expectSameBytes(e, oneColumn, o, 2)
	},
		Entry("as plain CSV", plainCSV),
		Entry("with decimal commas", csvWith(format.CSVOptions{DecimalComma: true, CRLF: true})),
		Entry("with another delimiter and no header", csvWith(format.CSVOptions{Delimiter: "§", NoHeader: true, BOM: true})),
		Entry("in UTF-16", csvWith(format.CSVOptions{Encoding: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), BOM: true})),
		Entry("as JSON lines", write.Options{Format: v1alpha1.OutputJSONLines}),
		Entry("as workbooks", write.Options{Format: v1alpha1.OutputXLSX}),
	)

	It("keep every type and value as Parquet", func() {
		Expect(expectSameRows(openIn("Europe/Rome"), rows)).To(HaveLen(2))
	})

	It("take 0 and -0 for one group, and all NaNs for another", func() {
		floats := values("('0.0'::DOUBLE, 1), ('-nan', 2), ('-0.0', 3), ('nan', 4)", column("g", schema.Float), column("n", schema.Integer))
		expectSameBytes(openIn("UTC"), floats, plainCSV, 2)
	})

	It("are split from rows whose columns outnumber the blocks in DuckDB's memory", func(ctx context.Context) {
		wide := duckdb.Relation{SQL: "SELECT range % 2 AS g", Columns: schema.Columns{column("g", schema.Integer)}}
		for i := range 150 {
			name := fmt.Sprint("c", i)
			wide.SQL, wide.Columns = wide.SQL+", 'a text that is not short ' || range AS "+name, append(wide.Columns, column(name, schema.Text))
		}
		wide.SQL += " FROM range(100)"
		small, err := duckdb.Open(ctx, duckdb.Options{Dir: GinkgoT().TempDir(), MemoryLimit: 64 << 20})
		Expect(err).NotTo(HaveOccurred())
		defer small.Close()
		p, err := small.Partition(ctx, wide, "by", []string{"g"})
		Expect(err).NotTo(HaveOccurred())
		parts, err := small.Split(ctx, p)
		Expect(err).NotTo(HaveOccurred())
		Expect(small.CountRows(ctx, parts[1].Relation)).To(And(BeEquivalentTo(50), Equal(parts[1].Count)))
	})

	It("keep their order and their bytes when the rows do not fit in memory", func(ctx context.Context) {
		// The first group has more than one row group.
		many := duckdb.Relation{
			SQL:     "SELECT (range % 10 = 0)::BIGINT AS g, repeat('x', 20) || range AS t FROM range(150000)",
			Columns: schema.Columns{column("g", schema.Integer), column("t", schema.Text)},
		}
		small, err := duckdb.Open(ctx, duckdb.Options{Dir: GinkgoT().TempDir(), MemoryLimit: 64 << 20})
		Expect(err).NotTo(HaveOccurred())
		defer small.Close()
		expectSameBytes(small, many, plainCSV, 2)
		paths, _ := encodeParts(small, many, write.Options{Format: v1alpha1.OutputParquet})
		for i, want := range expectSameRows(openIn("UTC"), many) {
			Expect(os.ReadFile(paths[i])).To(Equal(want))
		}
	})
})
