package upsert_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/duckdb/sqltext"
	"daybook.dev/daybook/internal/data/duckdb/upsert"
	"daybook.dev/daybook/internal/data/parquetfile"
	"daybook.dev/daybook/internal/data/schema"
)

// kinds have a value for each i, which h scatters.
var kinds = []struct {
	column schema.Column
	value  string
}{
	{schema.Column{Type: schema.Integer}, "h - 500"},
	{schema.Column{Type: schema.Integer}, "[-9223372036854775808, 9223372036854775807][i % 2 + 1]"},
	{schema.Column{Type: schema.Text}, "repeat('é', h % 4)"},
	{schema.Column{Type: schema.Text}, "md5(i::VARCHAR) || chr(0)"},
	{schema.Column{Type: schema.Boolean}, "h % 3 = 0"},
	{schema.Column{Type: schema.Float}, "['NaN', '-inf', '-0.0', '1e-300', h::VARCHAR][i % 5 + 1]"},
	{schema.Column{Type: schema.Date}, "DATE '1969-01-01' + h::INT"},
	{schema.Column{Type: schema.Timestamp}, "make_timestamp(-i)"},
	{schema.Column{Type: schema.TimestampTZ}, "make_timestamp(h * 999)"},
	{schema.Column{Type: schema.Decimal, Precision: 6, Scale: 2}, "(h - 500) / 4"},
	{schema.Column{Type: schema.Decimal, Precision: 14, Scale: 2}, "(i - 3000) * 1234567"},
	{schema.Column{Type: schema.Decimal, Precision: 30, Scale: 2}, "(h - 500)::HUGEINT * 98765432109876543210"},
}

var _ = Describe("A rewritten file", func() {
	ctx := context.Background()
	var db *duckdb.Engine
	BeforeEach(func() {
		var err error
		db, err = duckdb.Open(ctx, duckdb.Options{Dir: GinkgoT().TempDir(), MemoryLimit: 256 << 20})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(db.Close)
	})
	texts := func(query string) (all []string) {
		GinkgoHelper()
		var text string
		Expect(db.Query(ctx, query, nil, []any{&text}, func() error {
			all = append(all, text)
			return nil
		})).To(Succeed())
		return all
	}
	lines := func(view duckdb.View, condition string, paths ...string) []string {
		return texts(fmt.Sprintf("SELECT row(%s)::VARCHAR FROM %s WHERE %s ORDER BY file_index, file_row_number",
			sqltext.Fields(view.Columns), view.Read(paths), condition))
	}
	// without drops the rows whose first column, f1, meets a condition.
	without := func(path string, view duckdb.View, condition string) parquetfile.File {
		GinkgoHelper()
		key := view.Columns[:1]
		ids := texts("SELECT f1::VARCHAR FROM " + sqltext.ReadFields([]string{path}, key) + " WHERE " + condition)
		keys, err := upsert.KeysOfValues(ctx, db, [][]string{append(ids, "-1")}, key)
		Expect(err).NotTo(HaveOccurred())
		dropped, err := keys.FindReplaced(ctx, view, []string{path}, upsert.Keys{})
		Expect(err).NotTo(HaveOccurred())
		file, err := dropped.Rewrite(ctx, 0)
		Expect(err).NotTo(HaveOccurred())
		return file
	}
	// expectFile compares what DuckDB reads, and what it finds in the footer of each row group.
	expectFile := func(file parquetfile.File, columns schema.Columns, want []string) {
		GinkgoHelper()
		Expect(slices.Equal(lines(duckdb.PlainView(columns), "true", file.Path), want)).To(BeTrue(), "the rows differ")
		Expect(file.Rows).To(BeEquivalentTo(len(want)))
		path, fields, stated, found := sqltext.Literal(file.Path), make([]string, len(columns)), "", ""
		for i, c := range columns {
			fields[i] = fmt.Sprint(c.ID, " ", c.Name, " ", sqltext.Type(c))
			stated += fmt.Sprintf(", any_value(row(stats_null_count, TRY_CAST(stats_min_value AS %[1]s), TRY_CAST(stats_max_value AS %[1]s))) FILTER (column_id = %d)",
				sqltext.Type(c), i)
			found += fmt.Sprintf(", row(count(*) - count(%[1]s), min(%[1]s) FILTER (%[2]t), max(%[1]s) FILTER (%[2]t))", c.Name, c.Type != schema.Float)
		}
		Expect(texts("SELECT concat_ws(' ', field_id, name, replace(duckdb_type, 'TIMESTAMP WITH TIME ZONE', 'TIMESTAMPTZ')) FROM parquet_schema(" +
			path + ") WHERE type IS NOT NULL")).To(Equal(fields))
		Expect(texts(fmt.Sprintf("SELECT row(row_group_id%s)::VARCHAR FROM parquet_metadata(%s) GROUP BY row_group_id ORDER BY row_group_id", stated, path))).
			To(Equal(texts(fmt.Sprintf(`SELECT row(g%s)::VARCHAR FROM read_parquet(%s, file_row_number = true)
				JOIN (SELECT row_group_id AS g, row_group_num_rows AS n, sum(n) OVER (ORDER BY g) AS after FROM parquet_metadata(%[2]s) WHERE column_id = 0)
				ON file_row_number >= after - n AND file_row_number < after GROUP BY g ORDER BY g`, found, path))))
	}

	for seed := range uint64(2) {
		It(fmt.Sprint("keeps values, nulls, types, field ids and statistics while rows go and columns change, with seed ", seed), func() {
			random := rand.New(rand.NewPCG(seed, 7))
			columns, list := schema.Columns{{ID: 1, Name: "c1", Type: schema.Integer}}, "i AS c1"
			for _, kind := range kinds {
				c := kind.column
				c.ID, c.Name = len(columns)+1, fmt.Sprint("c", len(columns)+1)
				isNull := []string{"false", "h % 13 = 0", "h % 13 != 0", "i < 2100"}[random.IntN(4)]
				columns, list = append(columns, c), list+fmt.Sprintf(", if(%s, NULL, %s)::%s AS %s", isNull, kind.value, sqltext.Type(c), c.Name)
			}
			// Earlier releases had DuckDB write their files.
			file, lastID := parquetfile.File{Path: db.NewPath("data")}, len(columns)
			ids := sqltext.Join(columns, func(_ int, c schema.Column) string { return c.Name + ": " + strconv.Itoa(c.ID) })
			rows := duckdb.Relation{SQL: fmt.Sprintf("SELECT %s FROM (SELECT i, (hash(i, %d) %% 1000)::BIGINT AS h FROM range(6500) AS t(i))", list, seed)}
			Expect(db.CopyTo(ctx, rows, file.Path, "FORMAT parquet, ROW_GROUP_SIZE 2048, FIELD_IDS {"+ids+"}")).Error().NotTo(HaveOccurred())
			first := file.Path

			conditions := []string{"false", "f1 IN (0, 63, 64)", "f1 BETWEEN 2048 AND 4095", "f1 > 6000", fmt.Sprint("f1 % 97 = ", random.IntN(97))}
			for _, next := range random.Perm(len(conditions)) {
				changed := slices.Clone(columns)
				for i := range changed[1:] {
					switch c := &changed[i+1]; {
					case c.Type == schema.Decimal:
						c.Precision = min(38, c.Precision+random.IntN(8))
					case c.Type != schema.Text && random.IntN(12) == 0:
						lastID++
						c.ID, c.Type = lastID, schema.Text
					}
				}
				added := kinds[random.IntN(len(kinds))].column
				lastID++
				added.ID, added.Name = lastID, fmt.Sprint("c", lastID)
				changed = slices.Insert(changed, 1+random.IntN(len(changed)), added)
				view, err := db.NewView(columns, changed, nil)
				Expect(err).NotTo(HaveOccurred())
				want := lines(view, "NOT ("+conditions[next]+")", file.Path)
				file, columns = without(file.Path, view, conditions[next]), changed
				expectFile(file, columns, want)
			}

			joined, err := parquetfile.Join(ctx, GinkgoT().TempDir(), columns, []string{file.Path, first})
			Expect(err).NotTo(HaveOccurred())
			expectFile(joined, columns, lines(duckdb.PlainView(columns), "true", file.Path, first))
		})
	}

	// write makes a file with a row group for each list of numbers.
	write := func(columns schema.Columns, text func(int) string, groups ...[]int) string {
		w, err := parquetfile.Create(GinkgoT().TempDir(), columns)
		Expect(err).NotTo(HaveOccurred())
		for _, numbers := range groups {
			var group parquetfile.Group
			for _, c := range columns {
				for _, n := range numbers {
					if c.Type == schema.Text {
						group.AddText([]byte(text(n)))
					} else {
						group.AddNumber(int64(c.ID * n))
					}
				}
				group.Encode(c)
			}
			Expect(w.Append(&group)).To(Succeed())
		}
		file, err := w.Finish()
		Expect(err).NotTo(HaveOccurred())
		return file.Path
	}

	It("may have 2,000 columns in a quarter of the default memory, and may have no rows left", func() {
		var columns schema.Columns
		for id := 1; id <= 2000; id++ {
			columns = append(columns, schema.Column{ID: id, Name: "c" + strconv.Itoa(id), Type: schema.Integer})
		}
		path, all, last := write(columns, nil, []int{0, 1}, []int{2}), duckdb.PlainView(columns), duckdb.PlainView(columns[1998:])
		Expect(lines(last, "true", without(path, all, "f1 = 1").Path)).To(Equal([]string{"(0, 0)", "(3998, 4000)"}))
		Expect(lines(last, "true", without(path, all, "true").Path)).To(BeEmpty())
	})

	It("of unique keys need not fit in memory", func() {
		small, err := duckdb.Open(ctx, duckdb.Options{Dir: GinkgoT().TempDir(), MemoryLimit: 48 << 20, SpillLimit: 1})
		Expect(err).NotTo(HaveOccurred())
		defer small.Close()
		columns := schema.Columns{{ID: 1, Name: "id", Type: schema.Integer}, {ID: 2, Name: "note", Type: schema.Text}}
		var groups [][]int
		for n := range 16_000 {
			if n%500 == 0 {
				groups = append(groups, nil)
			}
			groups[n/500] = append(groups[n/500], min(n, 15_998))
		}
		files := []parquetfile.File{{Path: write(columns, func(n int) string { return fmt.Sprintf("%03000d", n) }, groups...), Rows: 16_000}}
		keys, err := upsert.NumberKeys(ctx, small, files, columns[1:], nil)
		Expect(err).NotTo(HaveOccurred())
		Expect(small.CountRows(ctx, keys.Repeats(nil, nil))).To(BeEquivalentTo(1))
	})

	It("of long keys that all repeat need not fit in memory, and tells them apart by their last character", func() {
		small, err := duckdb.Open(ctx, duckdb.Options{Dir: GinkgoT().TempDir(), MemoryLimit: 64 << 20, SpillLimit: 1})
		Expect(err).NotTo(HaveOccurred())
		defer small.Close()
		columns := schema.Columns{{ID: 1, Name: "note", Type: schema.Text}}
		file := func(from, to int) parquetfile.File {
			var groups [][]int
			for n := from; n < to; n++ {
				groups = append(groups, []int{n})
			}
			return parquetfile.File{Path: write(columns, func(n int) string { return fmt.Sprintf("%0500000d", n) }, groups...), Rows: int64(to - from)}
		}
		first, second, view := file(0, 100), file(10, 110), duckdb.PlainView(columns)
		both := []string{first.Path, second.Path}

		keys, err := upsert.KeysOfRows(ctx, small, both, columns)
		Expect(err).NotTo(HaveOccurred())
		count, example, err := keys.Repeated(ctx)
		Expect(err).NotTo(HaveOccurred())
		Expect(count).To(BeEquivalentTo(90))
		Expect(example).To(Equal("note=" + strings.Repeat("0", 60)))
		Expect(keys.FindSuperseded(ctx, view, both)).To(HaveField("Counts", []int64{90, 0}))
		Expect(keys.FindReplaced(ctx, view, []string{file(105, 120).Path}, upsert.Keys{})).To(HaveField("Counts", []int64{5}))

		numbered, err := upsert.NumberKeys(ctx, small, []parquetfile.File{second}, columns, columns)
		Expect(err).NotTo(HaveOccurred())
		Expect(small.CountRows(ctx, numbered.Repeats(both[:1], nil))).To(BeEquivalentTo(90))
	})

	It("that joins others unites row groups only while they are small, counting a repeated text each time", func() {
		columns := schema.Columns{{ID: 1, Name: "note", Type: schema.Text}}
		path := write(columns, func(int) string { return strings.Repeat("x", 3000) }, make([]int, 2000))
		joined, err := parquetfile.Join(ctx, GinkgoT().TempDir(), columns, []string{path, path, path})
		Expect(err).NotTo(HaveOccurred())
		Expect(texts("SELECT row_group_num_rows::VARCHAR FROM parquet_metadata(" + sqltext.Literal(joined.Path) + ")")).To(Equal([]string{"4000", "2000"}))
	})

	It("is refused if a field has another type than its column", func() {
		path := write(schema.Columns{{ID: 1, Name: "n", Type: schema.Integer}}, nil, []int{1})
		Expect(parquetfile.Join(ctx, GinkgoT().TempDir(), schema.Columns{{ID: 1, Name: "n", Type: schema.Timestamp}}, []string{path})).
			Error().To(MatchError(ContainSubstring("column n is stored as INT64")))
	})
})
