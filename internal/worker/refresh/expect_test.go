package refresh_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/volume"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/test/support/rig"
)

var _ = Describe("A source that may not be whole", func() {
	const byFile, stores = "{mode: Append, keys: [_file]}", `{variables: ["store = MI, RM"], files: {pattern: "{store}*"}}`
	prices := func(rows int) string { return "sku,price\n" + strings.Repeat("P,1.90\n", rows) }
	forced := func(r *rig.Datasource) v1alpha1.RunResult {
		r.Run.Force = true
		defer func() { r.Run.Force = false }()
		return r.Refresh()
	}

	DescribeTable("is refused when one of its files comes again much shorter", func(spec string) {
		r := rig.NewDatasource(spec).Holding(rig.Files{"MI1.csv": prices(300), "MI2.csv": prices(900)})
		r.Refresh()
		r.Holding(rig.Files{"MI1.csv": prices(12), "MI2.csv": prices(900)}).Refuse("MI1.csv would go from 300 rows to 12", "spec.expect.maxShrink")
		Expect(forced(r).Table.Rows).To(BeEquivalentTo(912))
		r.Holding(rig.Files{"MI1.csv": "", "MI2.csv": prices(900)}).With("expect: {maxShrink: 100%}").Refuse("MI1.csv is empty", "12 rows")
		Expect(r.With("expect: {emptyFiles: true}").Refresh().Table.Rows).To(BeEquivalentTo(900))
	},
		Entry("in a Snapshot", ""),
		Entry("by file", byFile),
		Entry("by a variable", `{mode: Append, keys: [_param_store], variables: ["store = MI"], files: {pattern: "{store}*"}}`),
	)

	It("is measured against the table when it comes again after months, or under another name", func() {
		r := rig.NewDatasource(byFile).CSV(prices(300))
		r.Refresh()
		r.At("2026-12-17T02:30:00Z").Holding(rig.Files{"b.csv": prices(1), "c.csv": ""}).Refuse("c.csv is empty", "emptyFiles")
		forced(r)
		r.CSV(prices(12)).Refuse("a.csv would go from 300 rows to 12")
		r = rig.NewDatasource(stores).With("{mode: Append, keys: [_param_store]}").Holding(rig.Files{"MI.csv": prices(300)})
		r.Refresh()
		r.Holding(rig.Files{"MI-v2.csv": prices(12)}).Refuse("the rows of _param_store=MI would go from 300 rows to 12")
	})

	It("is refused when a file of no bytes takes another's place in a Snapshot", func() {
		r := rig.NewDatasource("expect: {maxShrink: 100%}").Holding(rig.Files{"a.csv": prices(50), "b.csv": prices(50)})
		r.Refresh()
		r.Holding(rig.Files{"a.csv": prices(50), "c.csv": ""}).Refuse("c.csv is empty", "emptyFiles")
		Expect(r.With("expect: {maxShrink: 50%, emptyFiles: true}").Holding(rig.Files{"c.csv": ""}).Refresh().Table.Rows).To(BeZero())
	})

	It("is accepted when a month-to-date range starts over", func() {
		r := rig.NewDatasource(`{variables: ["day = start_of_month .. today"], files: {pattern: "{day:MMdd}.csv"}}`)
		files := rig.Files{"1101.csv": prices(50)}
		for day := 1; day <= 31; day++ {
			files[fmt.Sprintf("10%02d.csv", day)] = prices(50)
		}
		Expect(r.Holding(files).At("2026-10-31T12:00:00Z").Refresh().Table.Rows).To(BeEquivalentTo(1500))
		Expect(r.At("2026-11-02T12:00:00Z").Refresh().Table.Rows).To(BeEquivalentTo(50))
	})

	It("is held to its own sender's last line break", func() {
		r := rig.NewDatasource(byFile).With(stores).Holding(rig.Files{"MI1.csv": "n\n10\n", "RM1.csv": "n\n10"})
		r.Refresh()
		r.Holding(rig.Files{"RM2.csv": "n\n20"}).Refresh()
		r.Holding(rig.Files{"MI2.csv": "n\n2"}).Refuse("MI2.csv", "line break", "spec.expect.lastLineBreak")
		forced(r)
		By("reading the accepted file again, but no other like it")
		Expect(r.With("files: {csv: {nullValues: [x]}}").Refresh().FilesRead).To(BeEquivalentTo(1))
		r.Holding(rig.Files{"MI3.csv": "n\n3"}).Refuse("MI3.csv", "line break")
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		Expect(packer.Write([]byte("n\n3"))).To(Equal(3))
		Expect(packer.Close()).To(Succeed())
		r.Holding(rig.Files{"MI3.csv.gz": packed.String()}).Refresh()
		r.Holding(rig.Files{"MI4.csv": "n\n4", "MI4.csv.done": ""}).With("files: {markerSuffix: .done}").Refresh()
		r.Holding(rig.Files{"MI5.csv": "n\n5"}).With(`{files: {markerSuffix: ""}, expect: {lastLineBreak: false}}`).Refresh()
		rig.NewDatasource("expect: {lastLineBreak: true}").CSV("n\n1").Refuse("a.csv", "line break")
	})

	It("is refused when it alone of a first week lacks the line break", func() {
		files := rig.Files{"7.csv": "n\n7"}
		for day := range 6 {
			files[fmt.Sprint(day, ".csv")] = "n\n10\n"
		}
		rig.NewDatasource(byFile).Holding(files).Refuse("7.csv", "line break")
	})

	DescribeTable("keeps its last row when its footer is missing", func(footer string) {
		const rows, skipsOne = "store,net\nA,10.50\nB,20.25\n", "files: {csv: {skipFooter: 1}}"
		r := rig.NewDatasource(skipsOne).CSV(rows + footer)
		r.Refresh()
		r.CSV(rows + "C,5.00\n" + footer).Refresh()
		r.CSV(rows+"D,5.00\n").Refuse("a.csv, line 4", "skipFooter", "spec.expect.anyFooter")
		Expect(forced(r).Table.Rows).To(BeEquivalentTo(3))
		Expect(r.With("files: {csv: {nullValues: [x]}}").Refresh().Table.Rows).To(BeEquivalentTo(3))
		Expect(r.With("expect: {anyFooter: true}").Refresh().Table.Rows).To(BeEquivalentTo(2))
		rig.NewDatasource(skipsOne).Holding(rig.Files{"a.csv": rows + footer, "b.csv": rows}).Refuse("b.csv, line 3")
	},
		Entry("of words", "Printed on Monday\n"), Entry("with a count", "Z,2\n"), Entry("with a sum", "Total,30.75\n"),
		Entry("that fits the columns", "Checksum,8812\n"), Entry("with no label", ",30.75\n"),
	)

	It("is refused by shards as by one pod", func() {
		r := rig.NewDatasource(byFile).Sharded(2).Holding(rig.Files{"a.csv": prices(300), "b.csv": prices(300)})
		r.Start().Leave(0).End(1)
		run := r.Holding(rig.Files{"a.csv": prices(12), "b.csv": prices(301)}).Start().Leave(0)
		Expect(run.Fail(GinkgoT().Context(), 1)).To(MatchError(ContainSubstring("a.csv would go from 300 rows to 12")))
	})
})

var _ = Describe("An Append by file whose folder changes", func() {
	It("goes on if the files keep their keys, and fails if one would be loaded twice", func() {
		r := rig.NewDatasource(`{mode: Append, keys: [_file], files: {folder: old, pattern: "MI/*"}}`).Holding(rig.Files{"old/MI/a.csv": "n\n1\n"})
		r.Refresh()
		Expect(r.With("files: {folder: in}").Holding(rig.Files{"in/MI/a.csv": "n\n1\n"}).Refresh().Table.Rows).To(BeEquivalentTo(1))
		r.With(`files: {folder: in/MI, pattern: "*"}`).Refuse("in/MI/a.csv", "doubled")
	})
})

var _ = Describe("An Append whose mode is left out", func() {
	It("keeps its history until Snapshot is written", func() {
		r := rig.NewDatasource("{mode: Append, keys: [_file]}").CSV("n\n" + strings.Repeat("1\n", 325))
		r.Refresh()
		r.Object.Spec.Mode, r.Object.Spec.Keys, r.Run.Force = "", nil, true
		r.Holding(rig.Files{"b.csv": "n\n" + strings.Repeat("1\n", 75)}).Refuse("spec.mode", "325 rows")
		r.Run.Force = false
		Expect(r.With("mode: Snapshot").Refresh().Table.Rows).To(BeEquivalentTo(75))
		r.Object.Spec.Mode = ""
		r.Refresh()
	})

	DescribeTable("is known in a table that has not kept its mode", func(ctx SpecContext, spec string, refreshes int, isRefused bool) {
		r := rig.NewDatasource(spec)
		for n := range refreshes {
			r.CSV(fmt.Sprintf("n\n%d\n", n))
			Expect(os.Chtimes(filepath.Join(r.Dir, "inbox", "a.csv"), time.Time{}, time.Now().Add(-time.Hour))).To(Succeed())
			r.Refresh()
		}
		store, err := volume.Open(r.OnTableClaim(""))
		Expect(err).NotTo(HaveOccurred())
		defer store.Close()
		t, err := iceberg.Open(ctx, store, "shop/sales", iceberg.Owner{Namespace: "shop", Name: "sales"})
		Expect(err).NotTo(HaveOccurred())
		Expect(t.Commit(ctx, iceberg.Change{
			RunUID: "forgets", At: r.Plan().Run.At, Now: r.Env().Now(), Scratch: GinkgoT().TempDir(), Columns: t.Columns(), KeepSources: true,
		})).Error().NotTo(HaveOccurred())

		r.Object.Spec.Mode, r.Object.Spec.Keys = "", nil
		if r.CSV("n\n70\n"); isRefused {
			r.Refuse("spec.mode")
		} else {
			Expect(r.Refresh().RowsWritten).To(BeEquivalentTo(1))
		}
	},
		Entry("by rows of several commits", "{mode: Append, keys: ['n']}", 2, true),
		Entry("by what it knows of each file", "{mode: Append, keys: [_file]}", 1, true),
		Entry("but not taken for a Snapshot's", "", 2, false),
	)
})

var _ = Describe("A column that was dropped", func() {
	It("is not taken for the old name of one that comes later", func() {
		r := rig.NewDatasource("{mode: Append, keys: [id]}")
		for _, content := range []string{"id,old\n1,x\n", "id\n2\n", "id,new\n3,y\n"} {
			r.CSV(content).Refresh()
		}
		Expect(r.Lines()).To(Equal([]string{"id:integer|old:text|new:text", "1|x|∅", "2|∅|∅", "3|∅|y"}))
	})

	It("may give way to another in a Snapshot with force, but not to a message", func() {
		r := rig.NewDatasource("").CSV("id,old\n1,x\n")
		r.Refresh()
		r.CSV("id,new\n1,y\n").Refuse("aliases", "force")
		r.Run.Force = true
		r.Refresh()
		r.CSV("No records found\n").Refuse("a.csv", "No records found")
	})
})
