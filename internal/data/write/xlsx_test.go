package write_test

import (
	"bytes"
	"encoding/xml"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/xuri/excelize/v2"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/read"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/data/write"
	"daybook.dev/daybook/internal/data/write/format"
)

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

var _ = Describe("A workbook with a layout", func() {
	shop, day := column("shop", schema.Text), column("day", schema.Date)
	net := schema.Column{Name: "net", Type: schema.Decimal, Precision: 18, Scale: 2}
	laidOut := func(o format.XLSXOptions) write.Options {
		o.Field = "xlsx"
		return write.Options{Format: v1alpha1.OutputXLSX, XLSX: o}
	}
	shown := func(name, code string) format.XLSXColumn {
		return format.XLSXColumn{Name: name, Format: must(format.ParseCellFormat(code))}
	}
	open := func(rows duckdb.Relation, o format.XLSXOptions) *excelize.File {
		book := must(excelize.OpenReader(strings.NewReader(encoded(rows, laidOut(o)))))
		DeferCleanup(book.Close)
		return book
	}
	readBack := func(rows duckdb.Relation, o format.XLSXOptions) []string {
		stage := must(read.NewStage(&v1alpha1.DatasourceSpec{Files: &v1alpha1.FilesSource{}}, time.UTC, 1, GinkgoT().TempDir(), 1<<30))
		var lines []string
		names := must(stage.Scan(0, read.Part{Name: "a.xlsx", Content: strings.NewReader(encoded(rows, laidOut(o)))}, func(cells [][]byte) {
			lines = append(lines, string(bytes.Join(cells, []byte("|"))))
		}))
		return append(lines, strings.Join(names, "|"))
	}

	It("shows its title, formats and totals, and keeps the user's texts as text", func() {
		const name = `R&D's "<1>"`
		rows := values("('Rome', DATE '2026-10-17', 999999.10, 0.1::DOUBLE), ('=A1', NULL, 0.20, 0.25), (NULL, NULL, NULL, NULL)", shop, day, net, column("rate", schema.Float))
		book := open(rows, format.XLSXOptions{
			Sheet: name, Title: "=1+1 <b>", Totals: []string{"NET", "rate"},
			Columns: []format.XLSXColumn{shown("net", `#,##0.00 "<€>"`), shown("day", "dd/MM/yyyy"), shown("rate", "0%"), {Name: "shop", Width: 33}},
		})
		Expect(book.GetSheetList()).To(ConsistOf(name))
		Expect(book.GetRows(name)).To(Equal([][]string{
			{"=1+1 <b>"}, nil, {"shop", "day", "net", "rate"},
			{"Rome", "17/10/2026", "999,999.10 <€>", "10%"}, {"=A1", "", "0.20 <€>", "25%"}, nil, {"Total", "", "999,999.30 <€>", "35%"},
		}))
		Expect(book.GetCellFormula(name, "A1")).To(BeEmpty())
		Expect(book.GetCellFormula(name, "C7")).To(Equal("SUM(C4:C6)"))
		Expect(book.GetColWidth(name, "A")).To(BeEquivalentTo(33))
	})

	It("adds up the first column too, and needs one for the label", func() {
		book := open(values("(1.25, 'a', DATE '2026-10-17'), (2.50, 'b', NULL)", net, shop, day), format.XLSXOptions{Totals: []string{"net"}})
		Expect(book.GetRows("Sheet1")).To(HaveExactElements(HaveLen(3), HaveLen(3), HaveLen(2), []string{"3.75", "Total"}))
		Expect(book.GetCellFormula("Sheet1", "A4")).To(Equal("SUM(A2:A3)"))
		Expect(refusal(values("(1.25)", net), laidOut(format.XLSXOptions{Totals: []string{"net"}}))).To(failPermanently("it names every column"))
	})

	It("stores exact totals, and makes room for them", func() {
		rows := duckdb.Relation{SQL: "SELECT 'a' AS shop, 9999999.99::DECIMAL(18,2) AS net, '日本語の長い名前です' AS name FROM range(1001)", Columns: schema.Columns{
			shop, net, column("name", schema.Text),
		}}
		book := open(rows, format.XLSXOptions{Totals: []string{"net"}, Columns: []format.XLSXColumn{shown("net", "#,##0.00")}})
		Expect(book.GetCellValue("Sheet1", "B1003")).To(Equal("10,009,999,989.99"))
		Expect(encoded(rows, laidOut(format.XLSXOptions{Totals: []string{"net"}}))).To(Equal(encoded(rows, laidOut(format.XLSXOptions{Totals: []string{"net"}}))))
		Expect(book.GetColWidth("Sheet1", "A")).To(BeEquivalentTo(8))
		Expect(book.GetColWidth("Sheet1", "B")).To(BeNumerically("~", len("10,009,999,989.99")+4, 2))
		Expect(book.GetColWidth("Sheet1", "C")).To(BeNumerically("~", 23, 2))
	})

	DescribeTable("is read back to the same rows as one without", func(list string, totals []string, columns ...schema.Column) {
		rows := values(strings.TrimPrefix(list, "none "), columns...)
		if strings.HasPrefix(list, "none ") {
			rows.SQL += " WHERE false"
		}
		o := format.XLSXOptions{Sheet: "Read me _x0041_", Title: "Shops", Totals: totals}
		for _, c := range columns {
			if c.Type.IsNumber() {
				o.Columns = append(o.Columns, shown(c.Name, `#,##0 "days";[Red](#,##0);"-"`))
			} else if c.Type.IsTime() {
				o.Columns = append(o.Columns, shown(c.Name, "mmm yy"))
			}
		}
		plain := readBack(rows, format.XLSXOptions{})
		Expect(plain).To(HaveLen(1 + strings.Count(list, "(") - strings.Count(list, "none")))
		Expect(readBack(rows, o)).To(Equal(plain))
	},
		Entry("of sales", "('a', DATE '2026-10-17', 1.25), ('b', DATE '2026-10-18', -7.50)", []string{"net"}, shop, day, net),
		Entry("with the label below dates", "(DATE '2026-10-17', 1.25), (DATE '2026-10-18', NULL)", []string{"net"}, day, net),
		Entry("with the label after the sum", "(1.25, 'a'), (7.50, 'b')", []string{"net"}, net, shop),
		Entry("of one row", "('a', 1.25)", []string{"net"}, shop, net),
		Entry("of none", "none ('a', 1.25)", []string{"net"}, shop, net),
		Entry("that add up to nothing", "('a', 1.25), ('b', -1.25)", []string{"net"}, shop, net),
		Entry("with nothing to add", "('a', NULL), ('b', NULL)", []string{"net"}, shop, net),
		Entry("of floats", "('a', 0.1::DOUBLE), ('b', 0.2), ('c', 1e-9)", []string{"f"}, shop, column("f", schema.Float)),
		Entry("of one column of words", "('Rome'), ('Milan')", nil, shop),
	)

	DescribeTable("is refused", func(o format.XLSXOptions, message string) {
		rows := values("(1, 'a', DATE '2026-10-17', 1234567890123456.78)", column("id", schema.Integer), shop, day, net)
		Expect(refusal(rows, laidOut(o))).To(failPermanently(message))
	},
		Entry(nil, format.XLSXOptions{Totals: []string{"gross"}}, `xlsx.totals[0]: there is no column "gross"`),
		Entry(nil, format.XLSXOptions{Totals: []string{"shop"}}, "is text, which has no sum"),
		Entry(nil, format.XLSXOptions{Totals: []string{"net"}}, `", which Excel cannot hold as a number, so its total would be wrong`),
		Entry(nil, format.XLSXOptions{Columns: []format.XLSXColumn{{Name: "day", Format: format.CellFormat{Code: "0"}}}}, `0 cannot show the column "day"`),
	)

	It("counts its title and totals among Excel's rows", func() {
		rows := duckdb.Relation{SQL: "SELECT 'a' AS shop, 1.00 AS net FROM range(1048573)", Columns: schema.Columns{shop, net}}
		Expect(refusal(rows, laidOut(format.XLSXOptions{Title: "Sales", Totals: []string{"net"}}))).To(failPermanently("1,048,576 rows"))
	})
})

func FuzzCellFormat(f *testing.F) {
	for _, code := range []string{`#,##0.00 [$€-410];[Red]-#,##0.00`, `_($* #,##0_)`, "0.0E+00", "d mmmm yyyy h:mm:ss.000 AM/PM", `0 "`} {
		f.Add(code)
	}
	f.Fuzz(func(t *testing.T, code string) {
		parsed, err := format.ParseCellFormat(code)
		if err != nil {
			return
		}
		if parsed.IsDate && parsed.Rest == 0 || !parsed.IsDate && !strings.ContainsAny(code, "0#?") {
			t.Errorf("%q shows nothing", code)
		}
		var escaped bytes.Buffer
		if _ = xml.EscapeText(&escaped, []byte(code)); strings.Contains(escaped.String(), "&#x") {
			t.Errorf("%q holds a control character", code)
		}
	})
}
