package rules_test

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/xuri/excelize/v2"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/test/support/pack"
	"daybook.dev/daybook/test/support/rig"
	"daybook.dev/daybook/test/support/specs"
)

const (
	byFile   = "{mode: Append, keys: [_file]}"
	byDay    = `{mode: Append, keys: [_file], variables: ["day = today-1 .. today+1"], files: {pattern: "{day:dd}.csv"}}`
	skips    = "files: {ifInvalid: Skip}"
	positive = "expect: {rules: [{name: positive, sql: amount >= 0}]}"
	onlyKept = "where: [{column: kind, operator: Equals, value: keep}]"
	header   = "id,amount\n"
)

func withRule(sql string) *rig.Datasource {
	r := rig.NewDatasource("")
	r.Object.Spec.Expect.Rules = []v1alpha1.Rule{{Name: "r", SQL: sql}}
	return r
}

func forced(r *rig.Datasource) v1alpha1.RunResult {
	GinkgoHelper()
	r.Run.Force = true
	defer func() { r.Run.Force = false }()
	return r.Refresh()
}

func on(r *rig.Datasource, day int) *rig.Datasource {
	return r.At(fmt.Sprintf("2026-10-%02dT06:00:00Z", day))
}

func failure(r *rig.Datasource) string {
	GinkgoHelper()
	_, err := r.Try(nil)
	Expect(err).To(HaveOccurred())
	return err.Error()
}

var _ = Describe("A rule", func() {
	It("leaves the table as it was, and shows only a few rows and the columns that it names", func() {
		r := rig.NewDatasource(positive).CSV("id,holder,amount\n1,Ada,5.00\n")
		r.Refresh()
		r.CSV("id,holder,amount\n1,Ada,-1.50\n2,Bob,2.00\n3,Cy,\n4,Di,-4.00\n5,Ed,-5.00\n").Refuse()
		Expect(failure(r)).To(Equal(`the rule "positive" is not met by 4 rows (a.csv, line 2: amount=-1.50; a.csv, line 4: amount=null; ` +
			"a.csv, line 5: amount=-4.00; and 1 more): have the source corrected, change spec.expect, or accept it with a Run that has force"))
	})

	It("judges the whole of a long text, of which it shows the beginning", func() {
		r := withRule("note NOT LIKE '%y'").CSV("id,note\n1," + strings.Repeat("x", 1000) + "\n2," + strings.Repeat("x", 1000) + "y\n")
		Expect(failure(r)).To(MatchRegexp(`^the rule "r" is not met by 1 row \(a.csv, line 3: note=\W?x{10,200}[^xy]`))
	})

	It("is reported together with the others", func() {
		rig.NewDatasource(`expect: {unique: [id], rules: [{name: a, sql: id < amount}, {name: b, sql: id > 0}, {name: c, sql: amount < 3}]}`).
			CSV(header + "1,1\n1,5\n").
			Refuse(`"a" is not met by 1 row (a.csv, line 2: id=1, amount=1), and the rule "c" is not met by 1 row (a.csv, line 3: amount=5), and spec.expect.unique`)
	})

	DescribeTable("judges each row", func(sql, want string) {
		r := withRule(sql).CSV("id,Net amount,code,note\n1,5.00,12,\n2,,x=1,\n")
		if want == "" {
			Expect(r.Refresh().RowsWritten).To(BeEquivalentTo(2))
		} else {
			r.Refuse(want)
		}
	},
		Entry("letting blanks in where it says so", `"net amount" IS NULL OR "Net amount" >= 0 -- refunds come apart`, ""),
		Entry("by an added column", `_file LIKE '%.csv'`, ""),
		Entry("by a column that has no type yet", "note >= 0", "2 rows (a.csv, line 2: note=null"),
		Entry("by one that may be blank", "note IS NULL OR note >= 0", ""),
		Entry("where it cannot be worked out", "code::INTEGER > 0", `1 row (a.csv, line 3: code="x=1")`),
		Entry("with no column", "false", "2 rows (a.csv, line 2; a.csv, line 3)"),
	)

	DescribeTable("is refused, and no file blamed, when it is unsound", func(sql, want string) {
		r := withRule(sql).With(byFile).With(skips).Holding(rig.Files{"a.csv": header + "1,2\n", "b.csv": header + "2,2\n"})
		r.Refuse(`spec.expect.rules[0].sql, of the rule "r": `, want)
		Expect(r.Entries(book.Invalid)).To(BeEmpty())
	},
		Entry(nil, "amuont > 0", `there is no column "amuont"`),
		Entry(nil, "amount >", "syntax error"),
		Entry(nil, "amount", "it is no condition"),
		Entry(nil, "true) OR (true", "syntax error"),
		Entry(nil, "true; SELECT 1", "one condition on one row"),
		Entry(nil, "sum(amount) > 0", "aggregate"),
		Entry(nil, "row_number() OVER () > 0", "no subquery, window"),
		Entry(nil, "id IN (SELECT id FROM 'a.csv')", "no subquery"),
		Entry(nil, "COLUMNS(*) IS NOT NULL", "no subquery"),
		Entry(nil, "id > $least", "no parameters"),
		Entry(nil, "random() < 2", "random() is not allowed"),
		Entry(nil, "_file_modified_at < now()", "reads the clock, so a retry or a backfill would get other rows: compare with a _param_ column"),
	)

	It("does not compare numbers as text", func() {
		withRule("amount >= 0").CSV(header+"1,5\n2,6\n3,n/d\n").Refuse("the column amount is text", "a.csv, line 4")
		withRule("amount >= '10'").CSV(header + "1,5\n2,6\n3,n/d\n").Refuse("letter by letter")
	})

	It("gives way to force, for as long as the file and the checks stay the same", func() {
		r := rig.NewDatasource(positive).With("expect: {minRows: 2}").CSV(header + "1,-1\n")
		Expect(forced(r).Notes).To(ConsistOf("accepted by force: a.csv has 1 row, and spec.expect.minRows is 2",
			`accepted by force: the rule "positive" is not met by 1 row (a.csv, line 2: amount=-1)`))
		Expect(r.With("files: {csv: {nullValues: [x]}}").Refresh().FilesRead).To(BeEquivalentTo(1))
		r.With("expect: {minRows: 1}").Refuse("positive")
		forced(r)
		r.CSV(header + "1,-20\n").Refuse("amount=-20")
	})

	It("has unchanged files read again when it is added", func() {
		r := rig.NewDatasource(byFile).CSV(header + "1,-1\n")
		r.Age("a.csv", time.Hour)
		r.Refresh()
		r.With(positive).Refuse("a.csv, line 2")
	})

	It("is tried against the table's columns by a dry run that finds no file", func() {
		r := withRule("amount >").With(byFile).With("files: {missing: Allow}").Holding(nil)
		r.Run.DryRun = true
		Expect(r.Refresh().Notes).To(ConsistOf(ContainSubstring("syntax error")))
		r.Run.DryRun, r.Object.Spec.Expect.Rules[0].SQL = false, "amount > 0"
		r.CSV(header + "1,1\n").Refresh()
		r.Holding(nil).Run.DryRun = true
		Expect(r.With("expect: {unique: [id]}").Refresh().Notes).To(BeEmpty())
		Expect(r.With("expect: {unique: [di]}").Refresh().Notes).To(ConsistOf(HavePrefix(`a real run would fail: spec.expect.unique[0]: there is no column "di"`)))
	})
})

var _ = Describe("The line of a row", func() {
	const awkward = "Sales report for October\n\nkind,note,amount\nkeep,\"two\nlines\",1\n\ndrop,x,-2\nkind,note,amount\nkeep,\"a\r\nb\nc\",-3\nkeep,y,-4\n"

	workbook := func() string {
		sheets := excelize.NewFile()
		for cell, row := range map[string][]any{"A1": {"Sales report for October"}, "A3": {"kind", "amount"}, "A4": {"drop", -1}, "A5": {"keep", 1}, "A9": {"keep", -9}} {
			Expect(sheets.SetSheetRow("Sheet1", cell, &row)).To(Succeed())
		}
		return specs.Must(sheets.WriteToBuffer()).String()
	}

	DescribeTable("is the true one", func(name string, content func() string, want string) {
		rig.NewDatasource(positive).With(onlyKept).Holding(rig.Files{"0.csv": "kind,amount\ndrop,-1\nkeep,1\n", "1.csv": "kind,amount\n", name: content()}).Refuse(want)
	},
		Entry("in CSV", "a.csv", func() string { return awkward }, "2 rows (a.csv, line 9: amount=-3; a.csv, line 12: amount=-4)"),
		Entry("in an archive", "a.zip", func() string { return pack.Zip("x.csv", "kind,amount\nkeep,1\n", "y.csv", awkward) }, "(a.zip/y.csv, line 9: "),
		Entry("in a workbook", "a.xlsx", workbook, "1 row (a.xlsx, row 9: amount=-9)"),
		Entry("in JSON lines", "a.jsonl", func() string { return `{"kind":"keep","amount":1}` + "\n\n" + `{"kind":"keep"}` + "\n" }, "(a.jsonl, line 3: amount=null)"),
		Entry("in a JSON array", "a.json", func() string { return `[{"kind":"keep","amount":1},{"kind":"keep","amount":-2}]` }, "(a.json, record 2: amount=-2)"),
	)

	DescribeTable("is found among many row groups and data files, by shards as by one pod", func(ctx SpecContext, spec string) {
		files, want := rig.Files{}, []string{}
		for n, name := range []string{"a.csv", "b.csv", "c.csv"} {
			content, line := []byte("id,kind,note,amount\n"), 2
			for i := range 140_000 {
				kind, note, amount := []string{"keep", "keep", "drop"}[i%3], "a plain note, of some length", fmt.Sprint(i)
				if i%7 == 0 || i%11 == 0 {
					note = "two\nlines"
				}
				if i == 130_002+3*n {
					amount, want = "-1", append(want, fmt.Sprintf("%s, line %d: amount=-1.0", name, line))
				} else if i == 0 && n == 1 { // The other shares are written again with this one's type.
					amount = "0.5"
				}
				content, line = fmt.Appendf(content, "%d,%s,\"%s\",%s\n", n*140_000+i, kind, note, amount), line+1+strings.Count(note, "\n")
			}
			files[name] = string(content)
		}
		r := rig.NewDatasource(positive).With(spec).Sharded(2).Holding(files)
		message := "3 rows (" + strings.Join(want, "; ") + ")"
		r.Twin().Refuse(message)
		Expect(r.Start().Leave(0).Fail(ctx, 1)).To(MatchError(ContainSubstring(message)))
		Expect(r.InLake(".metadata.json")).To(BeEmpty())
	}, Entry("with where", "{mode: Append, keys: [_file], "+onlyKept+"}"), Entry("without", ""))
})

var _ = Describe("expect.unique", func() {
	const unique = "expect: {unique: [id]}"

	It("names both rows, and takes nulls for equal", func() {
		r := rig.NewDatasource(unique).Holding(rig.Files{"a.csv": header + "1,1\n,2\n", "b.csv": header + "2,1\n1,3\n,2\n"})
		r.Refuse("spec.expect.unique is not met by 2 rows (b.csv, line 3: id=1, as in a.csv, line 2; b.csv, line 4: id=null, as in a.csv, line 3)")
		Expect(r.With("expect: {unique: [_file, ID]}").Refresh().RowsWritten).To(BeEquivalentTo(5))
	})

	It("compares with the rows that stay in the table, and not with those that are replaced", func() {
		r := rig.NewDatasource(unique).With(byFile).Holding(rig.Files{"a.csv": header + "1,1\n2,1\n", "b.csv": header + "3,1\n"})
		r.Refresh()
		r.Holding(rig.Files{"a.csv": header + "1,5\n3,5\n"}).Refuse("1 row (a.csv, line 3: id=3, as in the table, from b.csv)")
		r.Holding(rig.Files{"a.csv": header + "1,5\n", "c.csv": header + "2,5\n"}).Refresh()
		Expect(r.Lines()[1:]).To(ConsistOf("1|5", "2|5", "3|1"))
	})

	It("passes over the rows that KeepLast leaves out", func() {
		r := rig.NewDatasource("{mode: Append, keys: [id], repeatedKeys: KeepLast, expect: {unique: [mail]}}").CSV("id,mail\n1,a\n1,b\n2,a\n2,a\n")
		Expect(r.Refresh().RowsWritten).To(BeEquivalentTo(2))
		r.CSV("id,mail\n3,c\n3,d\n4,d\n").Refuse(`(a.csv, line 4: mail="d", as in a.csv, line 3)`)
	})

	It("holds across shards", func(ctx SpecContext) {
		r := rig.NewDatasource(unique).With(byFile).Sharded(2).Holding(rig.Files{"a.csv": header + "1,1\n", "b.csv": header + "\n1,2\n"})
		Expect(r.Start().Leave(0).Fail(ctx, 1)).To(MatchError(ContainSubstring("(b.csv, line 3: id=1, as in a.csv, line 2)")))
		Expect(r.Start().Leave(0).End(1).Table.Rows).To(BeEquivalentTo(1))
	})

	It("does not blame a file for repeating one that is left out", func() {
		r, files := rig.NewDatasource(unique).With(byFile).With(skips), rig.Files{}
		for n := range 9 {
			files[fmt.Sprint(n, ".csv")] = fmt.Sprintf("%s%d,%d\n%d,%[3]d\n", header, n, n, n+1)
		}
		Expect(r.Holding(files).Refresh().Notes).To(ContainElement(HavePrefix("left out 4 bad files")))
		Expect(r.Lines()[1:]).To(ConsistOf("0|0", "1|0", "2|2", "3|2", "4|4", "5|4", "6|6", "7|6", "8|8", "9|8"))
	})

	It("blames a new file, and not the loaded one that is read again after it", func() {
		r := on(rig.NewDatasource(unique).With(byDay).With(skips), 17).Holding(rig.Files{"17.csv": header + "1,1\n"})
		r.Refresh()
		result := r.Holding(rig.Files{"16.csv": header + "1,2\n", "17.csv": header + "1,30\n"}).Refresh()
		Expect(result.Notes).To(ContainElement(HavePrefix("left out 1 bad file")))
		Expect(r.Lines()[1:]).To(ConsistOf("1|30"))
	})

	It("lets Skip leave out any number of files that repeat the table", func() {
		r, files := rig.NewDatasource(unique).With(byFile).With(skips), rig.Files{"z.csv": header + "2,1\n"}
		r.CSV(header + "1,1\n").Refresh()
		for n := range 8 {
			files[fmt.Sprint(n, ".csv")] = header + "1,1\n"
		}
		Expect(r.Holding(files).Refresh().Notes).To(ContainElement(HavePrefix("left out 8 bad files")))
		Expect(r.Lines()[1:]).To(ConsistOf("1|1", "2|1"))
	})
})

var _ = Describe("expect.minRows", func() {
	It("counts each file before where, and nothing on a night with nothing new", func() {
		long := "kind,n\nkeep,1\ndrop,2\ndrop,3\n"
		r := rig.NewDatasource("expect: {minRows: 3}").With(byFile).With(onlyKept).Holding(rig.Files{"a.csv": long})
		r.Age("a.csv", time.Hour)
		r.Refresh()
		Expect(r.Refresh().FilesUnchanged).To(BeEquivalentTo(1))
		r.Holding(rig.Files{"b.csv": long, "c.csv": "kind,n\nkeep,1\n"}).Refuse("c.csv has 1 row, and spec.expect.minRows is 3")
		Expect(r.With("files: {missing: Allow}").Holding(nil).Refresh().Outcome).To(Equal(v1alpha1.OutcomeNoData))
	})

	It("refuses a file of no bytes, also as the first", func() {
		rig.NewDatasource("expect: {minRows: 1}").With(byFile).CSV("").Refuse("a.csv has 0 rows")
	})
})

var _ = DescribeTable("A bad file", func(bad, cause string) {
	const checks = "expect: {minRows: 2, unique: [id], rules: [{name: positive, sql: amount >= 0}]}"
	first, tonight := rig.Files{"02.csv": header + "1,1\n2,1\n"}, rig.Files{"04.csv": header + "5,1\n6,1\n"}

	By("coming late, does not block tonight's")
	r := rig.NewDatasource(byDay).With(checks)
	on(r, 2).Holding(first).Refresh()
	files := rig.Files{"01.csv": header + bad}
	maps.Copy(files, tonight)
	for range 2 {
		Expect(on(r, 4).Holding(files).Refresh().Notes).To(ContainElement(And(HavePrefix("left out 1 bad file"), ContainSubstring("01.csv"), ContainSubstring(cause))))
		Expect(r.Lines()[1:]).To(ConsistOf("1|1", "2|1", "5|1", "6|1"))
	}

	By("in the Run's own range, fails it unless it is skipped")
	files["05.csv"] = header + bad
	delete(files, "01.csv")
	on(r, 5).Holding(files).Refuse("05.csv", cause)
	Expect(r.With(skips).Refresh().Table.Rows).To(BeEquivalentTo(4))
},
	Entry("that is short", "3,1\n", "minRows"),
	Entry("that breaks a rule", "3,1\n4,-1\n", "line 3: amount=-1"),
	Entry("that has words for numbers", "3,1\n4,lots\n", "line 3"),
	Entry("that repeats itself", "3,1\n3,1\n", "line 3: id=3"),
	Entry("that repeats the table", "3,1\n2,1\n", "from 02.csv"),
	Entry("that repeats tonight's", "3,1\n6,1\n", "04.csv"),
)

var _ = Describe("An API's answer", func() {
	const calls = `{mode: Append, keys: [id], variables: ["shop = a, b"], api: {path: "/{shop}"}}`

	It("is held to the checks, call by call, also in a dry run", func() {
		answers := rig.Answers{"/a": `[{"id": 1,` + "\n" + `"amount": 1}, {"id": 2, "amount": -2}]`}
		r := rig.NewAPIDatasource(calls, answers)
		r.With("expect: {minRows: 1}").Refuse("the answer for shop=b has 0 rows")
		r.With("expect: {minRows: 0}").With(positive).Refuse("1 row (shop=a: GET /a, record 2: amount=-2)")
		r.Run.DryRun = true
		Expect(r.Refresh().Notes).To(ContainElement(HavePrefix(`a real run would fail: the rule "positive" is not met by 1 row`)))
		Expect(r.With("expect: {rules: [{name: any, sql: id > 0}]}").Refresh().Notes).To(ContainElement(HavePrefix("spec.expect was tried only on the first 2 rows")))
	})

	It("is short when no call has a record", func() {
		rig.NewAPIDatasource(`{mode: Append, keys: [id], api: {path: /a}, expect: {minRows: 1}}`, nil).Refuse("the answer has 0 rows")
	})

	It("does not show a token that it echoes, even in part", func() {
		const token = "open-sesame-open-sesame"
		url := rig.ServeAPI(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `[{"note": "%s%s"}]`, strings.Repeat("x", 45), token)
		})
		r := withRule("length(note) < 9").Calling(url, "api: {path: /a}").LoggingIn(v1alpha1.HTTPAuth{Type: v1alpha1.AuthBearer}, map[string]string{"token": token})
		Expect(failure(r)).To(And(ContainSubstring("[hidden]"), Not(ContainSubstring("open-"))))
	})
})
