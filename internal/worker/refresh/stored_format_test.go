package refresh_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/test/support/readers"
	"daybook.dev/daybook/test/support/rig"
	"daybook.dev/daybook/test/support/specs"
)

var _ = Describe("A table of stored format 1 with reserved names", func() {
	// Its data files have the names of this header and _file. 1.csv brought the ids 1 and 2, and 2.csv brought 3.
	const header = "id,_Pos,_pos_,_file_\n"
	stored := os.DirFS("../../data/iceberg/testdata/format1-reserved")
	row := func(id int) string { return fmt.Sprintf("%d,p%[1]d,q%[1]d,f%[1]d\n", id) }
	shown := func(id int, file string) string { return fmt.Sprintf("%d|p%[1]d|q%[1]d|f%[1]d|%s", id, file) }
	rowsOf := func(r *rig.Datasource) []string {
		GinkgoHelper()
		lines := r.Lines("_Pos", "_pos_", "_file_", "_file")
		Expect(lines[0]).To(Equal("id:integer|_Pos:text|_pos_:text|_file_:text|_file:text"))
		return lines[1:]
	}
	copied := func(spec string) *rig.Datasource {
		r := rig.NewDatasource(spec)
		Expect(os.CopyFS(r.OnTableClaim("shop/sales"), stored)).To(Succeed())
		return r
	}

	DescribeTable("has its old rows replaced", func(keys string, want ...string) {
		r := copied("{mode: Append, keys: " + keys + "}")
		r.Holding(rig.Files{"1.csv": header + row(2)}).Refresh()
		Expect(rowsOf(r)).To(Equal(want))
	},
		Entry("by _file", "[_file]", shown(3, "2.csv"), shown(2, "1.csv")),
		Entry("by a reserved column of the source's", "[_pos]", shown(1, "1.csv"), shown(3, "2.csv"), shown(2, "1.csv")),
	)

	It("is refreshed by shards", func() {
		r := rig.NewDatasource("{mode: Append, keys: [_file, _pos]}").Sharded(2)
		Expect(os.CopyFS(filepath.Join(r.Dir, "lake/shop/sales"), stored)).To(Succeed())
		r.Holding(rig.Files{"1.csv": header + row(2), "3.csv": header + row(4)}).Start().Leave(1).End(0)
		Expect(rowsOf(r)).To(Equal([]string{shown(1, "1.csv"), shown(3, "2.csv"), shown(2, "1.csv"), shown(4, "3.csv")}))
	})

	It("is filtered by an Output, across old and new files", func() {
		s := rig.NewShop()
		Expect(os.CopyFS(filepath.Join(s.Claims, v1alpha1.DefaultTableClaim, "shop/sales"), stored)).To(Succeed())
		s.Load("3.csv", header+row(4))
		s.Output.Select = []string{"_file", "_pos", "_pos_", "_file_"}
		s.Where("_file", v1alpha1.AtLeast, "2.csv")
		Expect(s.Deliver()).Error().NotTo(HaveOccurred())
		Expect(os.ReadFile(s.Outbox("2026/daily_20261017.csv"))).To(BeEquivalentTo("_file,_Pos,_pos_,_file_\n2.csv,p3,q3,f3\n3.csv,p4,q4,f4\n"))
	})

	It("has its old files merged with new ones, in a commit that counts once", func(ctx context.Context) {
		r := stores{copied("{mode: Append, keys: [_file]}")}
		want := []string{shown(1, "1.csv"), shown(2, "1.csv"), shown(3, "2.csv")}
		var result v1alpha1.RunResult
		for day := 3; day <= 16; day++ {
			name := fmt.Sprint(day, ".csv")
			result, want = r.on(day).Holding(rig.Files{name: header + row(day+1)}).Refresh(), append(want, shown(day+1, name))
		}

		By("trying the Run that merged again")
		r.Runs--
		Expect(r.Refresh()).To(And(HaveField("Table", result.Table), HaveField("Notes", ConsistOf(ContainSubstring("already committed")))))
		Expect(r.LiveFiles()).To(HaveLen(9))
		Expect(rowsOf(r.Datasource)).To(Equal(want))
		loaded := map[string]int{}
		for _, entry := range r.Entries(book.Loaded) {
			loaded[entry.Name]++
		}
		Expect(loaded).To(And(HaveKey("16.csv"), HaveEach(1)))

		outside, err := readers.PyIceberg(ctx, readers.Request{Location: result.Table.Location, Filter: "_file__ = '2.csv'"})
		Expect(err).NotTo(HaveOccurred())
		Expect(outside.Rows).To(ConsistOf(WithTransform(rig.RowLine, HavePrefix(shown(3, "2.csv")))))
		Expect(outside.Files).To(Equal(1))

		By("rolling back to that commit, and then to format 1")
		r.on(17).Holding(rig.Files{"17.csv": header + row(18)}).Refresh()
		Expect(r.rollBackTo(16)).To(HaveField("Notes", ContainElement(HaveSuffix("undoes 1 commit"))))
		Expect(rowsOf(r.Datasource)).To(Equal(want))
		Expect(r.rollBackTo(2)).To(HaveField("LastRefresh.Time", BeTemporally("==", time.Date(2026, 10, 2, 6, 0, 0, 0, time.UTC))))
		Expect(rowsOf(r.Datasource)).To(Equal(want[:3]))
	})
})

var _ = It("A rollback to before the book began owes the days that it takes out", func() {
	s := newStores().put("a01", "b01", "a02", "b02", "a03", "b03", "a04", "b04")
	for day := 1; day <= 3; day++ {
		s.on(day).Refresh()
	}
	// Commits of that time have no entries, and neither have those whose record is lost.
	records := specs.Must(filepath.Glob(s.OnTableClaim("shop/sales/metadata/*-record.json")))
	for _, path := range append(records[1:], s.OnTableClaim("shop/sales/journal")) {
		Expect(os.RemoveAll(path)).To(Succeed())
	}
	s.Run.Force = true
	s.on(4).Refresh()
	s.Run.Force = false

	Expect(s.rollBackTo(1)).To(HaveField("Notes", ContainElements(
		"3 days owed again: 2026-10-02, 2026-10-03, 2026-10-04", ContainSubstring("none is barred"))))
	const owed = " Missing 0 store=a;store=b"
	Expect(s.Days()).To(Equal([]string{"10-01 Complete 2", "10-02" + owed, "10-03" + owed, "10-04" + owed}))
	s.Refresh()
	Expect(s.values()).To(HaveLen(8))
})
