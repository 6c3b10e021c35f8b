package files_test

import (
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/test/support/pack"
	"daybook.dev/daybook/test/support/rig"
)

const (
	byFile   = "{mode: Append, keys: [_file]}"
	payments = "payee,amount\nAda,10.50\nTea,20.25\n"
)

var paid = []string{"payee:text|amount:decimal", "Ada|10.50", "Tea|20.25"}

// put adds a file that was written some time ago.
func put(r *rig.Datasource, name, content string, age time.Duration) {
	GinkgoHelper()
	Expect(os.WriteFile(filepath.Join(r.Dir, "inbox", name), []byte(content), 0o644)).To(Succeed())
	r.Age(name, age)
}

var _ = Describe("A trailer", func() {
	const trailer = "files: {csv: {trailer: {startsWith: T, rowCountField: 2, sums: [{field: 3, column: amount}]}}}"

	DescribeTable("that agrees is no row", func(changes, content string) {
		r := rig.NewDatasource(trailer).With(changes).CSV(content)
		r.Refresh()
		Expect(r.Lines()).To(Equal(paid))
	},
		Entry("plain", "", payments+"T,2,30.75\n"),
		Entry("padded, in quotes and with no line break", "expect: {lastLineBreak: true}", payments+`"T","000002","+0030.750"`),
		Entry("with the file's marks, below a title", "", "Payments of 17 October\r\n\r\npayee;amount\r\nAda;10,50\r\nTea;20,25\r\nT;2;30,75\r\n;\r\n"),
		Entry("ended by Ctrl-Z", "", payments+"T,2,30.75\x1a"),
		Entry("among other last lines", "files: {csv: {skipFooter: 2}}", payments+"T,2,30.75\nEOF\n"),
		Entry("by positions, counting all lines, in cents", `files: {csv: {trailer: {rowCountField: 1, rowCountExtra: 2,
			sums: [{field: 2, column: amount, decimals: 2}], fields: [{from: 2, to: 5}, {from: 6, to: 12}]}}}`, payments+"T00040003075\n"),
	)

	It("refuses a file that lacks it or differs, also with force", func() {
		r := rig.NewDatasource(trailer).CSV(payments + "T,2,30.75\n")
		r.Refresh()
		r.Run.Force = true
		r.CSV(payments).Refuse(`a.csv: it has no trailer that starts with "T" (it ends at line 3`)
		r.CSV("").Refuse("without even a trailer")
		r.CSV(payments + "T,3,30.76\n").Refuse("a.csv: its trailer, on line 4, states a count of 3, but the file has 2 rows, and a sum of 30.76 for amount, but the rows add up to 30.75")
		r.CSV(payments + "T,2\n").Refuse("should have a sum in field 3, and has only 2 fields")
		r.CSV("payee,net\nAda,0\nT,1,0\n").Refuse("it has no column amount")
		r.Holding(rig.Files{"a.json": `[{"payee": "Ada"}]`}).Refuse("a.json: only CSV and fixed-width files")
		r.Holding(rig.Files{"a.zip": pack.Zip("1.csv", payments+"T,2,30.75\n", "2.csv", payments)}).Refuse("a.zip/2.csv: it has no trailer")
	})

	It("is compared with the values as the table will read them", func() {
		r := rig.NewDatasource(trailer).With(byFile)
		r.CSV("payee;amount\nAda;1,25\nT;1;1,25\n").Refresh()
		r.CSV("payee;amount\nAda;1,250\nTea;2,000\nT;2;3250\n").Refuse("a sum of 3250 for amount, but the rows add up to 3,250")
		r.CSV("payee;amount\nAda;1.000\nTea;2.000\nT;2;3,00\n").Refuse("but the rows add up to 3000")
		r.CSV("payee;amount\nAda;1.000\nTea;2.000\nT;2;3000\n").Refresh()
		r.CSV("payee;amount\nAda;1000\nTea;2000\nT;2;3,000\n").Refresh()
	})

	DescribeTable("or a control file is refused while another file may settle the decimal mark", func(spec string, files rig.Files) {
		r := rig.NewDatasource(spec).Holding(files)
		r.Refuse("a.csv: its ", "a sum of 1250 for amount, whose values could have a decimal mark or a mark between thousands")
		r.With(`files: {csv: {decimal: ","}}`).Refuse("a sum of 1250 for amount, but the rows add up to 1,250")
		r.With(`files: {pattern: a.csv, csv: {decimal: "."}}`).Refresh()
		Expect(r.Lines()).To(Equal([]string{"payee:text|amount:integer", "Ada|1250"}))
	},
		Entry("in the same refresh", trailer, rig.Files{"a.csv": "payee;amount\nAda;1,250\nT;1;1250\n", "b.csv": "payee;amount\nBo;2,5\nT;1;2,5\n"}),
		Entry("in a later one", "files: {control: {suffix: .ctl, sums: [{field: 1, column: amount}]}}", rig.Files{"a.csv": "payee;amount\nAda;1,250\n", "a.ctl": "1250"}),
	)

	It("goes with rules, which name the true line of a fixed-width file in a zip", func() {
		r := rig.NewDatasource(`{expect: {rules: [{name: positive, sql: amount > 0}]}, files: {csv: {skipRows: 1, trailer: {startsWith: T, rowCountField: 2}},
			fixedWidth: {columns: [{name: payee, from: 1, to: 3}, {name: amount, from: 4, to: 8, decimals: 2}]}}}`)
		zip := pack.Zip("1.dat", "H\nAda0100+\nT 1\n", "2.dat", "H\r\nAda0100+\r\n\r\n--------\r\nBob0050-\r\nT 2\r\n")
		r.Holding(rig.Files{"a.zip": zip}).Refuse("1 row (a.zip/2.dat, line 5: amount=-0.50)")
	})

	It("may say that there are no rows, and counts those that where drops", func() {
		r := rig.NewDatasource(trailer).With(byFile).With("where: [{column: payee, operator: Equals, value: Ada}]")
		r.Holding(rig.Files{"a.csv": payments + "T,2,30.75\n", "b.csv": "payee,amount\nT,0,0.00\n", "c.csv": "T|0|\n"}).Refresh()
		Expect(r.Lines()).To(Equal(paid[:2]))
	})

	It("is asked of unchanged files once it is set, and makes a bad file like any other", func() {
		r := rig.NewDatasource(byFile)
		put(r, "a.csv", payments, time.Hour)
		r.Refresh()
		Expect(r.Refresh().FilesUnchanged).To(BeEquivalentTo(1))
		r.With(trailer).Refuse("a.csv: it has no trailer")
		put(r, "b.csv", payments+"T,2,30.75\n", time.Hour)
		Expect(r.With("files: {ifInvalid: Skip}").Refresh()).To(And(
			HaveField("RowsWritten", int64(2)), HaveField("Notes", ContainElement(HavePrefix("left out 1 bad file: a.csv: it has no trailer")))))
		Expect(r.Entries(book.Invalid)).To(ContainElement(And(HaveField("Name", "a.csv"), HaveField("Cause", ContainSubstring("no trailer")))))
	})

	It("ends a fixed-width file, whose columns get types", func() {
		r := rig.NewDatasource(`files: {csv: {skipRows: 1, trailer: {startsWith: "9", rowCountField: 1, sums: [{field: 2, column: amount, decimals: 2}],
			fields: [{from: 2, to: 4}, {from: 5, to: 12}]}}, fixedWidth: {columns: [{from: 1, to: 1}, {name: account, from: 2, to: 5},
			{name: day, from: 6, to: 13}, {name: amount, from: 14, to: 20, decimals: 2}]}}`).With("columns: [{name: day, type: date, format: yyyyMMdd}]")
		const records = "0BANK\n1001220261016001050+\n1034520261017002025-\n"
		r.Holding(rig.Files{"a.dat": records + "90020000975-\n"}).Refresh()
		Expect(r.Lines()).To(Equal([]string{"account:text|day:date|amount:decimal", "0012|2026-10-16|10.50", "0345|2026-10-17|-20.25"}))
		r.Holding(rig.Files{"a.dat": records + "90020000975+\n"}).Refuse("a sum of 0000975+ for amount, but the rows add up to -9.75")
	})
})

var _ = Describe("A control file", func() {
	const control = "files: {control: {suffix: .ctl, rowCountField: 1, sums: [{field: 2, column: amount}]}}"

	It("is no data, and may have its suffix in place of the extensions, over SFTP too", func() {
		r := rig.NewDatasource(control).With("files: {control: {checksumField: 3}}")
		packed := pack.Gzip(payments)
		r.Holding(rig.Files{"a.csv.gz": packed, "a.ctl": fmt.Sprintf("2|30.75|%x\n", md5.Sum([]byte(packed)))}).ServeBySFTP()
		for _, pattern := range []string{`"*"`, "a.csv.gz", "a.c*", "a.*"} {
			Expect(r.With("files: {pattern: " + pattern + "}").Refresh().FilesRead).To(BeEquivalentTo(1))
		}
		Expect(r.Lines()).To(Equal(paid))
	})

	It("covers all the entries of a zip, in any format", func() {
		r := rig.NewDatasource(control)
		zip := pack.Zip("1.csv", "amount;payee\n0,5;Bo\n", "2.json", `[{"payee": "Cy"}, {"payee": "Di", "amount": 1.125}]`)
		r.Holding(rig.Files{"a.zip": zip, "a.zip.ctl": "3 1,625"}).Refresh()
		r.Holding(rig.Files{"a.zip": zip, "a.zip.ctl": "3 1125.5"}).Refuse("a.zip: its control file a.zip.ctl states a sum of 1125.5")
	})

	It("is waited for, and its file loads late", func() {
		r := rig.NewDatasource(control).With(byFile).With(`{schedule: "0 6 * * *", variables: ["day = today .. today+1"], files: {pattern: "{day:dd}.csv", waitFor: 1h}}`)
		put(r.At("2026-10-16T06:00:00Z"), "16.csv", payments, time.Hour)
		Expect(r.Try(func(p *plan.Plan) { p.Run.MayWait = true })).To(HaveField("Outcome", v1alpha1.OutcomeNotReady))
		put(r, "16.ctl", "", time.Hour)
		Expect(r.FailTransiently()).To(MatchError(ContainSubstring("16.csv waits for 16.ctl, which is still empty")))
		Expect(r.Entries(book.NoFile)).To(ContainElement(HaveField("Cause", "16.csv waits for 16.ctl, which is still empty")))

		put(r, "16.ctl", "2,30.75", 2*time.Hour)
		put(r, "17.csv", payments, time.Hour)
		put(r, "17.ctl", "2,30.75", time.Hour)
		Expect(r.At("2026-10-17T06:00:00Z").Refresh().Notes).To(ContainElement("caught up on 1 late file: 2026-10-16 16.csv"))
	})

	DescribeTable("keeps its day owed while the day's other files load", func(key string) {
		r := rig.NewDatasource(control).With(`{mode: Append, keys: [` + key + `], schedule: "0 6 * * *", variables: ["day = today .. today+1"], files: {pattern: "{day:dd}*.csv"}}`)
		for _, name := range []string{"16a", "16b", "17a", "18a"} {
			put(r, name+".csv", payments, time.Hour)
			put(r, strings.Replace(name, "16b", "other", 1)+".ctl", "2,30.75", time.Hour)
		}
		r.At("2026-10-16T06:00:00Z").Refresh()
		r.At("2026-10-17T06:00:00Z").Refresh()
		Expect(r.Days()).To(ContainElement(HavePrefix("10-16 Incomplete 2")))
		Expect(r.Entries(book.Invalid)).To(HaveEach(HaveField("Cause", "16b.csv has no 16b.csv.ctl")))
		put(r, "16b.ctl", "2,30.75", time.Hour)
		Expect(r.At("2026-10-18T06:00:00Z").Refresh().Table.Rows).To(BeEquivalentTo(8))
		Expect(r.Days()).To(ContainElement(HavePrefix("10-16 Complete 4")))
	}, Entry(nil, "_file"), Entry(nil, "_param_day"))

	It("has its unchanged file read again when it changes", func() {
		r := rig.NewDatasource("files: {control: {suffix: .sha256}}").With(byFile)
		right := fmt.Sprintf("%x  a.csv\n", sha256.Sum256([]byte(payments)))
		put(r, "a.csv", payments, time.Hour)
		put(r, "a.csv.sha256", right, time.Hour)
		r.Refresh()
		Expect(r.Refresh().FilesUnchanged).To(BeEquivalentTo(1))
		put(r, "a.csv.sha256", fmt.Sprintf("%064d  a.csv\n", 0), time.Minute)
		r.Refuse("a.csv: its control file a.csv.sha256 states the SHA-256 0000", "but the file has "+right[:64])
		put(r, "a.csv.sha256", right, 0)
		r.Refresh()
		Expect(r.Refresh().FilesRead).To(BeEquivalentTo(1), "a control file that has only just been written may change again unseen")
	})

	It("goes with its file to a shard", func() {
		files := rig.Files{"a.csv": payments, "a.ctl": "2,30.75", "b.csv": payments, "b.ctl": "2,30.75"}
		r := rig.NewDatasource(control).Sharded(2).Holding(files)
		Expect(r.Start().Leave(1).End(0).RowsWritten).To(BeEquivalentTo(4))
		files["b.ctl"] = "3,30.75"
		Expect(r.Holding(files).Start().Pod(GinkgoT().Context(), 1)).Error().To(MatchError(ContainSubstring("b.csv: its control file b.ctl states a count of 3")))
	})
})
