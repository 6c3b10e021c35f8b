package write_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/write"
)

var _ = Describe("Rows on their way out", func() {
	ctx := context.Background()
	of := func(t schema.Type) schema.Column { return schema.Column{Name: "v", Type: t} }
	decimal := func(precision, scale int) schema.Column {
		return schema.Column{Name: "v", Type: schema.Decimal, Precision: precision, Scale: scale}
	}

	DescribeTable("are spelled alike in CSV and one by one", func(zone string, column schema.Column, value, want string) {
		e := openIn(zone)
		r := duckdb.Relation{SQL: "SELECT v FROM (VALUES (" + value + "), (NULL)) t(v)", Columns: schema.Columns{column}}
		_, content := encode(e, r, plainCSV)
		Expect(content).To(Equal("v\n" + want + "\n\"\"\n"))
		var rows [][]*string
		Expect(e.EachRow(ctx, r, 5, func(row []*string) error { rows = append(rows, row); return nil })).To(Succeed())
		Expect(rows).To(Equal([][]*string{{&want}, {nil}}))
	},
		Entry(nil, "UTC", of(schema.Integer), "'-9223372036854775808'::BIGINT", "-9223372036854775808"),
		Entry(nil, "UTC", decimal(18, 2), "12.5::DECIMAL(18,2)", "12.50"),
		Entry(nil, "UTC", decimal(2, 2), "(-0.5)::DECIMAL(2,2)", "-0.50"),
		Entry(nil, "UTC", decimal(38, 38), "0::DECIMAL(38,38)", "0."+strings.Repeat("0", 38)),
		Entry(nil, "UTC", decimal(38, 0), "repeat('9', 38)::DECIMAL(38,0)", strings.Repeat("9", 38)),
		Entry(nil, "UTC", of(schema.Float), "0.1::DOUBLE + 0.2::DOUBLE", "0.30000000000000004"),
		Entry(nil, "UTC", of(schema.Float), "'-nan'::DOUBLE", "nan"),
		Entry(nil, "UTC", of(schema.Float), "0 / 0", "nan"),
		Entry(nil, "UTC", of(schema.Float), "'-0.0'::DOUBLE", "-0.0"),
		Entry(nil, "UTC", of(schema.Boolean), "false", "false"),
		Entry(nil, "UTC", of(schema.Date), "DATE '0987-01-02'", "0987-01-02"),
		Entry(nil, "Europe/Rome", of(schema.Timestamp), "TIMESTAMP '2026-03-29 02:30:00'", "2026-03-29T02:30:00"),
		Entry(nil, "UTC", of(schema.Timestamp), "TIMESTAMP '2026-10-17 00:00:00.000010'", "2026-10-17T00:00:00.00001"),
		Entry(nil, "UTC", of(schema.TimestampTZ), "TIMESTAMPTZ '2026-10-17 08:00:00+02'", "2026-10-17T06:00:00+00:00"),
		Entry(nil, "Europe/Rome", of(schema.TimestampTZ), "TIMESTAMPTZ '2026-10-25 00:30:00.25+00'", "2026-10-25T02:30:00.25+02:00"),
		Entry(nil, "Europe/Rome", of(schema.TimestampTZ), "TIMESTAMPTZ '2026-10-25 01:30:00+00'", "2026-10-25T02:30:00+01:00"),
		Entry(nil, "America/St_Johns", of(schema.TimestampTZ), "TIMESTAMPTZ '2026-01-01 00:00:00+00'", "2025-12-31T20:30:00-03:30"),
		Entry(nil, "Africa/Monrovia", of(schema.TimestampTZ), "TIMESTAMPTZ '1970-01-01 12:00:00+00'", "1970-01-01T12:00:00+00:00"),
		Entry(nil, "America/New_York", of(schema.TimestampTZ), "TIMESTAMPTZ '0001-01-01 00:00:00+00'", "0001-01-01T00:00:00+00:00"),
		Entry(nil, "Europe/Rome", of(schema.TimestampTZ), "TIMESTAMPTZ '1960-01-01 12:00:00+00'", "1960-01-01T13:00:00+01:00"),
	)

	It("are spelled in CSV as DuckDB writes them", func() {
		r := duckdb.Relation{
			SQL: `SELECT ((hash(i) >> 1)::BIGINT - 4000000000000000000) // (1 + i * i * i) AS n, ((i - 900) * 0.0007)::DECIMAL(4,4) AS small,
				((i - 900)::HUGEINT * (hash(i)::HUGEINT >> (i % 64)) || 'e-3')::DECIMAL(38,3) AS wide, i % 3 = 0 AS b,
				CASE i WHEN 0 THEN DATE 'infinity' WHEN 1 THEN DATE '-infinity' ELSE DATE '0001-01-01' + ((i - 600) * abs(i - 600) * 3)::INTEGER END AS d,
				nullif(repeat('x', i % 70) || chr((i % 130)::INTEGER), 'xxA') AS t FROM range(2000) AS r(i)`,
			Columns: schema.Columns{
				column("n", schema.Integer), {Name: "small", Type: schema.Decimal, Precision: 4, Scale: 4}, {Name: "wide", Type: schema.Decimal, Precision: 38, Scale: 3},
				column("b", schema.Boolean), column("d", schema.Date), column("t", schema.Text),
			},
		}
		e := openIn("UTC")
		path := e.NewPath("theirs")
		Expect(e.CopyTo(ctx, duckdb.Spelled(r), path, "FORMAT csv")).To(BeEquivalentTo(2000))
		theirs, err := os.ReadFile(path)
		Expect(err).NotTo(HaveOccurred())
		_, ours := encode(e, r, plainCSV)
		Expect(ours).To(Equal(string(theirs)))
	})

	It("keep text as it is in CSV, and empty text apart from null", func() {
		r := duckdb.Relation{
			SQL:     `SELECT '' AS "a,b", NULL::VARCHAR AS "q""", $1 AS c1, ' 007 ' AS c0, '=1+1' AS cast_row`,
			Args:    []any{"é,\"x\"\r\ny"},
			Columns: schema.Columns{{Name: "a,b"}, {Name: `q"`}, {Name: "c1"}, {Name: "c0"}, {Name: "cast_row"}},
		}
		_, content := encode(openIn("UTC"), r, plainCSV)
		Expect(content).To(Equal(`"a,b","q""",c1,c0,cast_row` + "\n" + `"",,"é,""x""` + "\r\ny\", 007 ,=1+1\n"))
	})

	It("keep their files' order, and give the same bytes each time", func() {
		db, err := sql.Open("duckdb", "")
		Expect(err).NotTo(HaveOccurred())
		defer db.Close()
		const files, each = 4, 70_000
		var paths []string
		for i := range files {
			paths = append(paths, filepath.Join(GinkgoT().TempDir(), "rows.parquet"))
			_, err := db.Exec(fmt.Sprintf("COPY (SELECT range AS v FROM range(%d, %d)) TO '%s' (FIELD_IDS {v: 1}, ROW_GROUP_SIZE 8192)",
				i*each, (i+1)*each, paths[i]))
			Expect(err).NotTo(HaveOccurred())
		}
		run := func(o write.Options) (string, string) {
			e := openIn("UTC")
			r, err := e.Where(duckdb.Scan(paths, schema.Columns{{ID: 1, Name: "v", Type: schema.Integer}}),
				[]expr.Filter{{Column: "v", Operator: v1alpha1.AtLeast, Values: []string{"0"}}})
			Expect(err).NotTo(HaveOccurred())
			return encode(e, r, o)
		}
		want := []string{"v"}
		for i := range files * each {
			want = append(want, strconv.Itoa(i))
		}

		_, csv := run(plainCSV)
		path, first := run(write.Options{Format: v1alpha1.OutputParquet})
		_, second := run(write.Options{Format: v1alpha1.OutputParquet})

		Expect(strings.Compare(csv, strings.Join(want, "\n")+"\n")).To(BeZero())
		Expect(strings.Compare(first, second)).To(BeZero())
		var inPlace int
		Expect(db.QueryRow("SELECT count(*) FROM read_parquet($1, file_row_number = true) WHERE v = file_row_number", path).Scan(&inPlace)).To(Succeed())
		Expect(inPlace).To(Equal(files * each))
	})

})
