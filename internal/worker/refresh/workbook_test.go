package refresh_test

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/xuri/excelize/v2"

	"daybook.dev/daybook/test/support/rig"
)

var _ = Describe("Workbooks that openpyxl wrote", Ordered, ContinueOnFailure, func() {
	var written rig.Files
	BeforeAll(func() { written = writtenBy("write_workbooks.py") })
	holding := func(name, spec string) *rig.Datasource {
		return rig.NewDatasource(spec).Holding(rig.Files{"a.xlsx": written[name+".xlsx"]})
	}

	DescribeTable("give each value, and not its display", func(name string) {
		r := holding(name, `files: {csv: {decimal: ","}}`)
		r.Refresh()
		Expect(r.Lines()).To(Equal([]string{
			"code:text|zip:text|long:integer|net:decimal|paid:boolean|day:date|sold:timestamp|opens:text|note:text",
			"00184|00184|123456789012345|0.3|true|2026-10-17|2026-10-17T14:30:05.25|09:30:00| a<b\n& ",
			"12|∅|1|1234.5|false|1904-03-01|2026-01-01T00:00:00|36:00:00|∅",
		}))
	}, Entry("counting from 1900", "types"), Entry("counting from 1904", "types-1904"), Entry("with ISO dates", "types-iso"))

	DescribeTable("give the same table", func(name, spec string, notes ...string) {
		r := holding(name, spec)
		result := r.Refresh()
		Expect(r.Lines()).To(Equal([]string{"id:integer|city:text", "1|Forlì", "2|Aosta"}))
		Expect(result.Notes).To(HaveLen(len(notes)))
		for _, note := range notes {
			Expect(result.Notes).To(ContainElement(ContainSubstring(note)))
		}
	},
		Entry("below a merged title, with empty rows", "title", "", `skipped 1 title row above the header, from "Branch list"`),
		Entry("away from A1", "offset", "", "title"),
		Entry("between skipped rows", "footer", "files: {xlsx: {skipRows: 1, skipFooter: 1}}", "skipped 1 row at the end, from row 6"),
		Entry("with merged cells", "merged", "", "merged cells, such as B3:B4"),
		Entry("with a hidden row", "hidden-row", ""),
		Entry("after a hidden sheet", "sheets", "", `read the sheet "Sheet", and not "Second"`),
	)

	It("give the sheet that is named", func() {
		r := holding("sheets", "files: {xlsx: {sheet: second}}")
		r.Refresh()
		Expect(r.Lines()).To(Equal([]string{"n:integer", "7"}))
	})

	It("leave out a total that adds up", func() {
		r := holding("total", "")
		Expect(r.Refresh().Notes).To(ConsistOf("a.xlsx: left out a total, at row 4"))
		Expect(r.Lines()).To(Equal([]string{"city:text|net:integer", "Bari|2", "Aosta|3"}))
		Expect(holding("total", "files: {xlsx: {skipFooter: 1}}").Refresh().Notes).To(ConsistOf(ContainSubstring("skipped 1 row at the end")))
	})

	It("keep an error cell as text, unless nullValues names it", func() {
		r := holding("error", "")
		Expect(r.Refresh().Notes).To(ContainElement(ContainSubstring(`cell B3 holds "#N/A"`)))
		Expect(r.Lines()).To(Equal([]string{"id:integer|net:text", "1|9.5", "2|#N/A"}))
		r = holding("error", `files: {csv: {nullValues: ["#N/A"]}}`)
		r.Refresh()
		Expect(r.Lines()).To(Equal([]string{"id:integer|net:decimal", "1|9.5", "2|∅"}))
	})

	It("make no date of the 29 February that only Excel has", func() {
		r := holding("leap", "")
		r.Refresh()
		Expect(r.Lines()).To(Equal([]string{"day:text", "1900-02-28", "1900-02-29"}))
	})

	It("round no value at row 50,000", func() {
		r := holding("late-fraction", "")
		r.Refresh()
		lines := r.Lines()
		Expect([]string{lines[0], lines[50_000]}).To(Equal([]string{"qty:decimal", "1.7"}))
		r.With("columns: [{name: qty, type: integer}]").Refuse("a.xlsx", "row 50001", "qty", "1.7")
	})

	DescribeTable("are refused", func(name, spec string, texts ...string) { holding(name, spec).Refuse(texts...) },
		Entry("for a cell beyond the header", "wide-row", "", `a.xlsx, sheet "Sheet", cell C4`, "extra"),
		Entry("for a header of two rows", "two-headers", "", "merged cells A1:A2", "skipRows"),
		Entry("for a formula with no result", "formula", "", "cell B2", "without a result"),
		Entry("for an unknown sheet", "sheets", "files: {xlsx: {sheet: Third}}", `"Lookups", "Sheet", "Second"`),
		Entry("past the scratch size", "late-fraction", "worker: {scratchSize: 1Mi}", "scratchSize"),
	)

	DescribeTable("are told from other files", func(content func() string, cause string) {
		rig.NewDatasource("").Holding(rig.Files{"a.XLSX": content()}).Refuse("a.XLSX", cause)
	},
		Entry("CSV", func() string { return "id,city\n" }, "set spec.files.format to CSV"),
		Entry("HTML", func() string { return "<html>" }, "HTML"),
		Entry("half a workbook", func() string { return written["types.xlsx"][:2000] }, "cut short"),
		Entry("one with a password", func() string {
			encrypted, err := excelize.Encrypt([]byte(written["types.xlsx"]), &excelize.Options{Password: "secret"})
			Expect(err).NotTo(HaveOccurred())
			return string(encrypted)
		}, "encrypted"),
	)
})

var _ = Describe("A workbook", func() {
	It("from excelize keeps a long id, rich text and a formula's result", func() {
		book := excelize.NewFile()
		Expect(book.SetSheetRow("Sheet1", "A1", &[]string{"id", "name", "sum"})).To(Succeed())
		Expect(book.SetCellInt("Sheet1", "A2", 9007199254740993)).To(Succeed())
		Expect(book.SetCellRichText("Sheet1", "B2", []excelize.RichTextRun{{Text: "Cit"}, {Text: "tà\r_x0041_"}})).To(Succeed())
		Expect(book.SetCellInt("Sheet1", "C2", 2)).To(Succeed())
		Expect(book.SetCellFormula("Sheet1", "C2", "1+1")).To(Succeed())
		var content bytes.Buffer
		Expect(book.Write(&content)).To(Succeed())
		r := rig.NewDatasource("columns: [{name: sum, type: integer}]").Holding(rig.Files{"a.xlsx": content.String()})
		r.Refresh()
		Expect(r.Lines()).To(Equal([]string{"id:integer|name:text|sum:integer", "9007199254740993|Città\r_x0041_|2"}))
	})

	It("gives the shared strings that do not stay in memory", func() {
		const rows = 5000
		r := rig.NewDatasource("")
		Expect(writeLargeWorkbook(filepath.Join(r.Dir, "inbox", "a.xlsx"), rows, 4000)).To(Succeed())
		r.Refresh()
		_, got := r.Cells()
		Expect(got).To(HaveLen(rows))
		for n, row := range got {
			Expect(*row[3]).To(Equal(fmt.Sprintf("t%04000x", n)), "row %d", n)
		}
	})
})

// writeLargeWorkbook streams a workbook in which each row has a shared string of its own, as Excel saves one.
func writeLargeWorkbook(path string, rows, textLength int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	archive := zip.NewWriter(file)
	part := func(name, head string, each func(w io.Writer, n int), tail string) {
		entry, failure := archive.Create(name)
		if err = cmp.Or(err, failure); err != nil {
			return
		}
		w := bufio.NewWriter(entry)
		fmt.Fprint(w, head)
		for n := 0; each != nil && n < rows; n++ {
			each(w, n)
		}
		fmt.Fprint(w, tail)
		err = w.Flush()
	}
	link := func(kind, target string) string {
		return fmt.Sprintf(`<Relationship Id="%s" Type="x/%[1]s" Target="%s"/>`, kind, target)
	}
	part("_rels/.rels", "<Relationships>"+link("officeDocument", "xl/workbook.xml"), nil, "</Relationships>")
	part("xl/_rels/workbook.xml.rels", "<Relationships>"+link("worksheet", "sheet.xml")+link("styles", "styles.xml")+link("sharedStrings", "strings.xml"), nil, "</Relationships>")
	part("xl/workbook.xml", `<workbook><sheets><sheet name="Sales" r:id="worksheet"/></sheets>`, nil, "</workbook>")
	part("xl/styles.xml", `<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>`, nil, "</styleSheet>")
	part("xl/strings.xml", "<sst><si><t>id</t></si><si><t>amount</t></si><si><t>day</t></si><si><t>note</t></si>", func(w io.Writer, n int) {
		fmt.Fprintf(w, "<si><t>t%0*x</t></si>", textLength, n)
	}, "</sst>")
	part("xl/sheet.xml", `<worksheet><sheetData><row><c t="s"><v>0</v></c><c t="s"><v>1</v></c><c t="s"><v>2</v></c><c t="s"><v>3</v></c></row>`, func(w io.Writer, n int) {
		fmt.Fprintf(w, `<row r="%d"><c r="A%[1]d"><v>%d</v></c><c r="B%[1]d"><v>%[3]d.25</v></c><c r="C%[1]d" s="1"><v>%[4]d</v></c><c r="D%[1]d" t="s"><v>%[5]d</v></c></row>`,
			n+2, n, n%5000, 46000+n%365, n+4)
	}, "</sheetData></worksheet>")
	return cmp.Or(err, archive.Close())
}
