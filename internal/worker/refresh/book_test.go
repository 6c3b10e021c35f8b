package refresh_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/worker"
	"daybook.dev/daybook/test/support/rig"
)

// stores is a Datasource with a file for each of two stores and each day.
type stores struct{ *rig.Datasource }

func newStores(specs ...string) stores {
	s := stores{rig.NewDatasource(`{mode: Append, keys: [_param_day], schedule: "0 6 * * *", variables: ["day = today .. today+1", "store = a, b"],
		files: {pattern: "{store}{day:dd}*.csv"}}`)}
	for _, spec := range specs {
		s.With(spec)
	}
	return s
}

// on sets the next Runs' time to the scheduled one on a day of October.
func (s stores) on(day int) stores {
	s.At(fmt.Sprintf("2026-10-%02dT06:00:00Z", day))
	return s
}

// put adds files whose one value is their own name.
func (s stores) put(names ...string) stores {
	for _, name := range names {
		s.write(name, "v,n\n"+name+",1\n")
	}
	return s
}

func (s stores) write(name, content string) stores {
	Expect(os.WriteFile(filepath.Join(s.Dir, "inbox", name+".csv"), []byte(content), 0o644)).To(Succeed())
	s.Age(name+".csv", time.Hour)
	return s
}

func (s stores) archive() stores { return stores{s.Holding(nil)} }

func (s stores) values() (values []string) {
	_, rows := s.Cells()
	for _, row := range rows {
		values = append(values, *row[0])
	}
	return values
}

func (s stores) task(run v1alpha1.RunSpec) (v1alpha1.RunResult, error) {
	ordinary := s.Run
	defer func() { s.Run = ordinary }()
	run.DatasourceRef, run.At = ordinary.DatasourceRef, ordinary.At
	s.Run = run
	return s.Try(nil)
}

func (s stores) rollBackTo(day int) (v1alpha1.RunResult, error) {
	return s.task(v1alpha1.RunSpec{Task: v1alpha1.TaskRollback, RollbackTo: &metav1.Time{Time: time.Date(2026, 10, day, 12, 0, 0, 0, time.UTC)}})
}

var repair = v1alpha1.RunSpec{Task: v1alpha1.TaskRepair}

const (
	broken   = "v,n\n\"cut short,1\n"
	twoDays  = `variables: ["day = today-1 .. today+1", "store = a, b"]`
	skipping = `files: {ifInvalid: Skip}`
)

func onCluster(p *plan.Plan) { p.Book.FeedUID = "feed" }

var _ = Describe("A refresh's book", func() {
	It("says which file was loaded, and still knows what a day lacks many nights later", func() {
		s := newStores("lateFor: 0s").put("a01")
		s.on(1).Refresh()
		for day := 2; day <= 3; day++ {
			s.archive().put("b01", fmt.Sprintf("a%02d", day), fmt.Sprintf("b%02d", day)).on(day).Refresh()
		}
		Expect(s.Days()).To(Equal([]string{"10-01 Incomplete 1 store=b", "10-02 Complete 2", "10-03 Complete 2"}))
		Expect(s.Entries(book.Loaded)[0]).To(And(HaveField("Run", "run-1"), HaveField("Name", "a01.csv"), HaveField("Value", "store=a"),
			HaveField("Rows", int64(1)), HaveField("Bytes", int64(10)), HaveField("SHA256", fmt.Sprintf("%x", sha256.Sum256([]byte("v,n\na01,1\n"))))))
	})

	It("counts a day's rows once after a variable is renamed", func() {
		s := newStores(twoDays).put("a01", "b01", "a02", "b02")
		s.on(2).Refresh()
		s.With(`{variables: ["day = today-1 .. today+1", "shop = a, b"], files: {pattern: "{shop}{day:dd}*.csv"}}`)
		s.put("a03", "b03").on(3).Refresh()
		Expect(s.values()).To(HaveLen(6))
		Expect(s.Days()).To(Equal([]string{"10-01 Complete 2", "10-02 Complete 2", "10-03 Complete 2"}))
	})

	It("refuses to load a day twice after a key's variable is renamed", func() {
		s := newStores(twoDays).put("a01", "b01", "a02", "b02", "a03", "b03")
		s.on(2).Refresh()
		s.With(`{variables: ["sold = today-1 .. today+1", "store = a, b"], keys: [_param_sold], files: {pattern: "{store}{sold:dd}*.csv"}}`)
		s.on(3).Refuse("the table's rows have _param_day and no _param_sold")
		Expect(s.values()).To(HaveLen(4))
	})

	It("says that a file lacks its marker, and owes it though missing is Allow", func() {
		s := newStores("files: {markerSuffix: .done, missing: Allow}").put("a01")
		s.on(1).Refresh()
		Expect(s.Entries(book.NoFile)).To(HaveExactElements(HaveField("Cause", "a01.csv has no a01.csv.done"), HaveField("Cause", "no file matches b01*.csv")))
		Expect(s.Days()).To(Equal([]string{"10-01 Missing 0 store=a"}))
	})

	It("refuses a backfill whose keys leave out one of two ranges", func() {
		s := newStores(`{variables: ["day = today .. today+1", "sent = today .. today+1"], files: {pattern: "a{day:dd}{sent:dd}.csv"}}`).put("a0101", "a0202")
		s.on(2).Refresh()
		s.on(1).Refuse("the _param_ column of each range")
		s.With("keys: [_param_day, _param_sent]")
		Expect(s.Refresh().Backfill).To(BeTrue())
	})

	It("tells a day with no file from one that failed and one that may have none", func() {
		s := newStores()
		s.on(1).Refuse("no file was found")
		s.put("a02").write("b02", broken).on(2).Refuse("b02.csv")
		s.With("{files: {missing: Allow}, lateFor: 0s}")
		Expect(s.on(3).Refresh().Outcome).To(Equal(v1alpha1.OutcomeNoData))
		Expect(s.Days()).To(Equal([]string{"10-01 Missing 0 store=a;store=b", "10-02 Failed 0 store=a;store=b", "10-03 Skipped 0"}))
	})

	It("leaves archived neighbours complete in a backfill, and last night's failure as it is", func() {
		s := newStores(twoDays, "{lateFor: 0s, files: {missing: Fail}}").put("a01", "b01", "a02", "b02")
		s.on(2).Refresh()
		s.archive().on(9).Refuse("no file")
		s.put("a03", "b03").Run.Backfill = true
		Expect(s.on(3).Refresh().Missing).To(BeNil())
		Expect(s.Days()).To(HaveExactElements("10-01 Complete 2", "10-02 Complete 2", "10-03 Complete 2", HavePrefix("10-08 Missing"), HavePrefix("10-09 Missing")))
	})

	It("starts from what a table with no journal holds", func() {
		s := newStores(twoDays).put("a01", "b01", "a02")
		s.on(2).Refresh()
		records, _ := filepath.Glob(s.OnTableClaim("shop/sales/metadata/*-record.json"))
		Expect(os.Remove(records[0])).To(Succeed())
		Expect(os.RemoveAll(s.OnTableClaim("shop/sales/journal"))).To(Succeed())
		Expect(s.Days()).To(Equal([]string{"10-01 Complete 2", "10-02 Unknown 1"}))
		Expect(s.OnTableClaim("shop/sales/journal")).NotTo(BeADirectory())
		Expect(s.put("b02").task(v1alpha1.RunSpec{Task: v1alpha1.TaskRepair, Force: true})).To(HaveField("Outcome", v1alpha1.OutcomeUpToDate))
		Expect(s.Entries(book.Unchanged)).To(ContainElement(And(HaveField("Day", "2026-10-01"), HaveField("At", time.Date(2026, 10, 1, 6, 0, 0, 0, time.UTC)))))
	})

	It("lets a late file replace only its own value's rows, under a key of rows", func() {
		row := func(name string) string { return "v,n\n" + name + ",1\n" }
		s := newStores(`keys: [_param_day, "n"]`).put("a01")
		s.on(1).Refresh()
		s.put("b01", "a02", "b02").on(2).Refresh()
		Expect(s.values()).To(ConsistOf("a01", "b01", "a02", "b02"))

		By("moving a key between two values that are both read")
		s.write("a02", "v,n\nother,2\n").write("b02", row("moved")).on(2).Refresh()
		Expect(s.values()).To(ConsistOf("a01", "b01", "other", "moved"))
	})

	DescribeTable("lets a month's key replace the rows of earlier days", func(keys string) {
		s := newStores(`{variables: ["day = today .. today+1", "m = start_of_month .. start_of_month+1m step 1m"], files: {pattern: "{m:MM}-{day:dd}.csv"}}`, keys)
		s.put("10-01").on(1).Refresh()
		s.on(2).Refuse("no file")
		s.put("10-02", "10-03").on(3).Refresh()
		Expect(s.values()).To(ConsistOf("10-03"))
	}, Entry(nil, `keys: [_param_m]`), Entry(nil, `keys: [_param_m, "n"]`))

	It("still finds a late value after the range has been moved", func() {
		s := newStores().put("a02")
		s.on(2).Refresh()
		s.With(`variables: ["day = today-1 .. today", "store = a, b"]`)
		s.put("b02", "a03", "b03").on(4).Refresh()
		Expect(s.Days()).To(Equal([]string{"10-02 Complete 2", "10-03 Complete 2"}))
	})

	It("loads no part of a late day under missing: Fail", func() {
		s := newStores(`files: {missing: Fail}`).put("a01")
		s.on(1).Refuse("there is a gap")
		s.put("a02", "b02").on(2).Refresh()
		Expect(s.values()).To(ConsistOf("a02", "b02"))
		s.put("b01", "a03", "b03").on(3).Refresh()
		Expect(s.Days()).To(Equal([]string{"10-01 Complete 2", "10-02 Complete 2", "10-03 Complete 2"}))
	})

	DescribeTable("starts with no range too", func(changes string, days ...string) {
		s := newStores(`{keys: [_file], variables: ["store = a, b"], files: {pattern: "{store}{today:dd}*.csv"}}`, changes)
		s.put("a01", "b01", "b01-more").on(1).Refresh()
		s.put("a02").on(2).Refresh()
		s.put("a04", "b04").on(4).Refresh()
		records, _ := filepath.Glob(s.OnTableClaim("shop/sales/metadata/*-record.json"))
		for _, record := range records {
			Expect(os.Remove(record)).To(Succeed())
		}
		Expect(os.RemoveAll(s.OnTableClaim("shop/sales/journal"))).To(Succeed())
		Expect(s.Days()).To(HaveExactElements(days))
	},
		Entry("by the date in its names", `{}`, "10-01 Complete 3", "10-02 Unknown 1", "10-04 Complete 2"),
		Entry("with no schedule", `{schedule: ""}`, "10-01 Complete 3", "10-02 Unknown 1", "10-04 Complete 2"),
		Entry("for a Snapshot's last refresh", `{mode: Snapshot, keys: []}`, "10-04 Complete 2"),
		Entry("but not from names with no date", `{files: {pattern: "{store}*.csv"}}`),
	)

	It("takes the entries of a commit whose worker died before it wrote the journal", func() {
		s := newStores().put("a01", "b01")
		s.on(1).Refresh()
		Expect(os.RemoveAll(s.OnTableClaim("shop/sales/journal"))).To(Succeed())
		s.put("a02", "b02").on(2).Refresh()
		Expect(s.Entries(book.Loaded)).To(HaveLen(4))
		Expect(s.Days()).To(Equal([]string{"10-01 Complete 2", "10-02 Complete 2"}))
	})

	It("gives a Sync the table, last_refresh and the days, with notices and dismissals", func() {
		s := newStores().put("a01")
		loaded := s.on(1).Refresh()
		Expect(s.task(v1alpha1.RunSpec{Task: v1alpha1.TaskDismiss, Days: []string{"2026-10-01"}})).Error().NotTo(HaveOccurred())
		at := metav1.Date(2026, 10, 2, 6, 0, 0, 0, time.UTC)
		s.on(3).Run.Task = v1alpha1.TaskSync
		result, err := s.Try(func(p *plan.Plan) {
			onCluster(p)
			p.Book.Notices = []v1alpha1.Notice{{Number: 1, Kind: v1alpha1.NoticeFailed, From: at, To: at, Cause: "timed out"}}
		})
		Expect(result, err).To(And(HaveField("Table", loaded.Table), HaveField("LastRefresh", loaded.LastRefresh)))
		var status v1alpha1.BookStatus
		Expect(book.Receive(&status, result.Page, nil)).To(HaveField("Days", HaveExactElements(
			HaveField("State", book.StateSkipped), And(HaveField("State", book.StateFailed), HaveField("Reason", "timed out")))))
	})

	It("goes to a renamed Datasource with the table, and is then refused to the old one", func() {
		s := newStores().put("a01")
		s.on(1).Refresh()
		s.Object.Name, s.Run.DatasourceRef.Name, s.Object.Spec.RenamedFrom = "takings", "takings", "sales"
		s.put("b01", "a02", "b02").on(2).Refresh()
		Expect(s.Days()).To(Equal([]string{"10-01 Complete 2", "10-02 Complete 2"}))
		s.Object.Name, s.Run.DatasourceRef.Name, s.Object.Spec.RenamedFrom = "sales", "sales", ""
		before := rig.FilesBelow(Default, s.OnTableClaim(""))
		_, err := s.Try(onCluster)
		Expect(err).To(MatchError(ContainSubstring("belongs to the Datasource shop/takings")))
		Expect(rig.FilesBelow(Default, s.OnTableClaim(""))).To(Equal(before))
	})
})

var _ = Describe("Late values", func() {
	DescribeTable("are loaded by a later refresh, and take no other store's rows", func(spec string) {
		s := newStores(spec).put("a01")
		s.on(1).Refresh()
		result := s.archive().put("b01", "a02", "b02").on(2).Refresh()
		Expect(result.Notes).To(ContainElement("caught up on 1 late file: 2026-10-01 b01.csv"))
		Expect(s.values()).To(ConsistOf("a01", "b01", "a02", "b02"))
		Expect(s.Days()).To(Equal([]string{"10-01 Complete 2", "10-02 Complete 2"}))
	},
		Entry("by day", ""), Entry("by file", "keys: [_file]"), Entry("by day and row", "keys: [_param_day, v]"),
	)

	It("are loaded although last_refresh has moved on", func() {
		s := newStores(`{variables: ["day = last_refresh .. today", "store = a, b"], initialLastRefresh: "2026-10-01"}`).put("a01")
		s.on(2).Refresh()
		s.archive().put("b01", "a02", "b02").on(3).Refresh()
		Expect(s.Days()).To(Equal([]string{"10-01 Complete 2", "10-02 Complete 2"}))
	})

	It("leave an archived file's rows when their day is still in the range", func() {
		s := newStores(twoDays).put("a01")
		s.on(1).Refresh()
		s.archive().put("b01").on(2).Refresh()
		Expect(s.values()).To(ConsistOf("a01", "b01"))
	})

	It("wait for repair after lateFor, which reads only what is owed", func() {
		s := newStores("lateFor: 1d").put("a01", "a02", "a04", "b04")
		s.on(1).Refresh()
		s.on(2).Refresh()
		s.put("b01", "b02").on(4).Refresh()
		Expect(s.values()).To(HaveLen(4))
		Expect(s.task(v1alpha1.RunSpec{Task: v1alpha1.TaskRepair, Days: []string{"2026-10-02"}})).To(And(HaveField("FilesRead", int64(1)), HaveField("Backfill", true)))
		Expect(s.task(repair)).To(HaveField("FilesRead", int64(1)))
		Expect(s.Days()).To(Equal([]string{"10-01 Complete 2", "10-02 Complete 2", "10-04 Complete 2"}))
		Expect(s.Refresh()).To(And(HaveField("FilesRead", BeZero()), HaveField("FilesUnchanged", int64(2))))
	})

	It("are not read where old rows could go over newer ones, but by a repair with force", func() {
		s := newStores("keys: [v]").put("a01")
		s.on(1).Refresh()
		s.put("b01", "a02", "b02").on(2).Refresh()
		_, err := s.task(repair)
		Expect(err).To(MatchError(ContainSubstring("could put old rows over newer ones")))
		Expect(s.task(v1alpha1.RunSpec{Task: v1alpha1.TaskRepair, Force: true})).To(HaveField("FilesRead", int64(1)))
	})

	It("come in batches within the cap", func() {
		s := newStores()
		for day := 1; day <= 3; day++ {
			s.on(day).Refuse("no file")
		}
		s.put("a01", "b01", "a02", "b02", "a03", "b03", "a04", "b04").on(4)
		Expect(s.Try(func(p *plan.Plan) { p.Limits.MaxValues = 3 })).To(HaveField("FilesRead", int64(3)))
		s.Run.Task = v1alpha1.TaskRepair
		Expect(s.Try(func(p *plan.Plan) { p.Limits.MaxValues = 2 })).To(HaveField("FilesRead", int64(5)))
		Expect(s.Days()).To(HaveEach(HaveSuffix("Complete 2")))
	})

	It("are loaded beside unchanged files, and on a night whose own files are missing", func() {
		s := newStores().put("a01", "a02")
		s.on(1).Refresh()
		s.on(2).Refresh()
		Expect(s.put("b01").Refresh()).To(And(HaveField("FilesRead", int64(1)), HaveField("FilesUnchanged", int64(1))))
		result, err := s.put("b02").on(3).Try(nil)
		Expect(err).To(MatchError(ContainSubstring("no file was found")))
		Expect(result.Table.Rows).To(BeEquivalentTo(4))
		Expect(s.Days()).To(Equal([]string{"10-01 Complete 2", "10-02 Complete 2", "10-03 Missing 0 store=a;store=b"}))
	})

	It("include the nights with no Run, and a correction that such a night would have read", func() {
		s := newStores(twoDays).put("a01", "b01", "a02", "b02")
		env := s.Env()
		env.Now = func() time.Time { return s.Run.At.Time }
		run := func(day int) {
			p := s.on(day).Plan()
			Expect(worker.Run(context.Background(), p, env)).Error().NotTo(HaveOccurred())
		}
		run(2)
		s.write("a02", "v,n\nright,1\n").put("a03", "b03", "a04", "b04", "a05", "b05")
		run(5)
		Expect(s.values()).To(And(HaveLen(10), ContainElements("right", "a03"), Not(ContainElement("a02"))))
	})

	It("are settled by the next refresh where the names have no date", func() {
		s := stores{rig.NewDatasource("{mode: Append, keys: [v]}")}
		s.on(1).Refuse("no file")
		s.put("x").on(2).Refresh()
		Expect(s.Days()).To(Equal([]string{"10-01 Complete 0", "10-02 Complete 1"}))
	})

	DescribeTable("of one name that is overwritten", func(keys string, written int, want ...string) {
		s := stores{rig.NewDatasource(`{mode: Append, schedule: "0 6 * * *", files: {pattern: orders.csv}, keys: ` + keys + `}`)}
		writeAt := func(content string, day, hour int) {
			s.write("orders", content)
			at := time.Date(2026, 10, day, hour, 0, 0, 0, time.UTC)
			Expect(os.Chtimes(filepath.Join(s.Dir, "inbox", "orders.csv"), at, at)).To(Succeed())
		}
		writeAt(broken, 1, 5)
		s.on(1).Refuse("orders.csv")
		writeAt("v,n\nnew,1\n", written, 5)
		s.on(2).Refresh()
		Expect(s.Days()).To(HaveExactElements(want))
	},
		Entry("stay in trouble, since their rows may be lost", "[v]", 2, "10-01 Missing 0", "10-02 Complete 1"),
		Entry("are settled by the file of their own time", "[v]", 1, "10-01 Complete 0", "10-02 Complete 1"),
		Entry("are settled where each file replaces the last", "[_file]", 2, "10-01 Complete 0", "10-02 Complete 1"),
	)

	It("include one whose file has no bytes, until it is sent again", func() {
		s := newStores().put("a01").write("b01", "")
		s.on(1).Refuse("b01.csv is empty", "emptyFiles")
		s.Refresh()
		Expect(s.Days()).To(Equal([]string{"10-01 Incomplete 1 store=b"}))
		s.put("b01", "a05", "b05").on(5).Refresh()
		Expect(s.values()).To(ConsistOf("a01", "b01", "a05", "b05"))
	})

	It("include a bad part that is archived with the good one", func() {
		s := newStores("files: {ifInvalid: Skip}").put("a01-1", "b01").write("a01-2", broken)
		s.on(1).Refresh()
		s.archive().put("a02", "b02").on(2).Refresh()
		Expect(s.Days()).To(Equal([]string{"10-01 Incomplete 2 store=a", "10-02 Complete 2"}))
		s.put("a01-2", "a03", "b03").on(3).Refresh()
		Expect(s.Days()).To(HaveExactElements("10-01 Complete 3", "10-02 Complete 2", "10-03 Complete 2"))
	})

	It("leave the rows of a part that is archived before the others", func() {
		s := newStores().put("a01-1", "a01-2", "b01")
		s.on(1).Refresh()
		Expect(s.archive().put("a01-2", "b01").Refresh().Notes).To(ContainElement(HaveSuffix("which force would remove: a01-1.csv")))
		Expect(s.values()).To(ConsistOf("a01-1", "a01-2", "b01"))
		Expect(s.Days()).To(Equal([]string{"10-01 Complete 3"}))
		Expect(s.task(v1alpha1.RunSpec{Force: true})).Error().NotTo(HaveOccurred())
		Expect(s.values()).To(ConsistOf("a01-2", "b01"))
	})

	It("are asked of an API again, where one that still fails stays a gap", func() {
		answers := rig.Answers{"/a01": "<html>", "/b01": "<html>", "/a02": `[{"v": "a02"}]`, "/b02": `[{"v": "b02"}]`}
		s := stores{rig.NewAPIDatasource(`{mode: Append, keys: [_param_day], variables: ["day = today .. today+1", "store = a, b"], api: {path: "{store}{day:dd}"}}`, answers)}
		s.on(1).Refuse("<html>")
		answers["/a01"] = `[{"v": "a01"}]`
		s.on(2).Refresh()
		Expect(s.Days()).To(Equal([]string{"10-01 Incomplete 1 store=b", "10-02 Complete 2"}))
		answers["/b01"] = `[{"v": "b01"}]`
		Expect(s.task(repair)).Error().NotTo(HaveOccurred())
		Expect(s.values()).To(ConsistOf("a01", "b01", "a02", "b02"))
		Expect(s.Entries(book.Loaded)).To(ContainElement(And(HaveField("Name", "GET /b01"), HaveField("SHA256", HaveLen(64)), HaveField("Bytes", int64(14)))))
	})

	It("are loaded by shards, which leave out a bad one", func() {
		s := newStores()
		s.Sharded(2)
		Expect(s.on(1).Start().Fail(context.Background(), 0)).To(MatchError(ContainSubstring("no file was found")))
		s.put("a01", "a02", "b02").write("b01", broken).on(2).Start().Leave(0).End(1)
		Expect(s.Days()).To(Equal([]string{"10-01 Incomplete 1 store=b", "10-02 Complete 2"}))
		Expect(s.Entries(book.Loaded)).To(And(HaveLen(3), HaveEach(HaveField("SHA256", HaveLen(64)))))
	})
})

var _ = Describe("A bad file", func() {
	many := "v,n\n" + strings.Repeat("x,1\n", 500)

	DescribeTable("is a gap with its cause under Skip, while the others load", func(spec, content, cause string) {
		s := newStores(skipping, spec).put("a01", "b01")
		s.on(1).Refresh()
		Expect(s.put("a02").write("b02", content).on(2).Refresh().Notes).To(ContainElement(And(HavePrefix("left out 1 bad file"), ContainSubstring(cause))))
		Expect(s.Days()).To(Equal([]string{"10-01 Complete 2", "10-02 Incomplete 1 store=b"}))
		Expect(s.Entries(book.Invalid)).To(HaveEach(And(HaveField("Name", "b02.csv"), HaveField("Cause", ContainSubstring(cause)))))
		s.put("b02", "a03", "b03").on(3).Refresh()
		Expect(s.Days()).To(HaveEach(HaveSuffix("Complete 2")))
	},
		Entry("cut short", "", broken, "quote"),
		Entry("of another kind", "", "p,q\n1,2\n", "none of the expected"),
		Entry("with a wrong type", "columns: [{name: 'n', type: integer}]", "v,n\nx,soon\n", "soon"),
		Entry("with a repeated key", "{keys: [_param_day, v], repeatedKeys: Fail}", many, "repeatedKeys"),
	)

	It("fails one Run, however many there are, and is then left out", func() {
		s := newStores().put("a01").write("b01", broken).write("b01x", broken)
		s.on(1).Refuse("b01.csv")
		s.Refresh()
		Expect(s.Days()).To(Equal([]string{"10-01 Incomplete 1 store=b"}))
	})

	It("never fails a Run when it is late", func() {
		s := newStores().put("a01")
		s.on(1).Refresh()
		s.write("b01", broken).put("a02", "b02").on(2).Refresh()
		Expect(s.Days()).To(Equal([]string{"10-01 Incomplete 1 store=b", "10-02 Complete 2"}))
	})

	It("keeps the rows that it would have replaced, also beside a good file of its store", func() {
		s := newStores(skipping).write("a01", many).put("a01x", "b01")
		s.on(1).Refresh()
		s.put("a01").write("a01x", "v,n\nnew,1\n").write("b01", broken)
		Expect(s.Refresh().Notes).To(ContainElement(And(HavePrefix("left out 2 bad files"), ContainSubstring("from 500 rows to 1"))))
		Expect(s.values()).To(And(HaveLen(502), ContainElements("new", "b01"), Not(ContainElement("a01x"))))
		Expect(s.Days()).To(Equal([]string{"10-01 Complete 502"}))
	})

	It("makes the refresh start over once, however many there are", func() {
		s := newStores(skipping).put("a01")
		for i := range 20 {
			s.write(fmt.Sprint("b01-", i), broken)
		}
		run := s.on(1).Start()
		env := s.Env()
		env.Log = run.Log
		Expect(worker.Run(context.Background(), run.Frozen, env)).To(HaveField("FilesRead", int64(1)))
		Expect(strings.Count(run.Logs.String(), "starting over")).To(Equal(1))
	})

	It("always fails a Snapshot, of which only the latest refresh is in trouble", func() {
		s := stores{rig.NewDatasource("")}.put("a").write("b", broken)
		s.on(1).Refuse("b.csv")
		s.on(2).Refuse("b.csv")
		Expect(s.Days()).To(Equal([]string{"10-01 Skipped 0", "10-02 Failed 0"}))
		Expect(s.put("b").on(3).task(repair)).To(HaveField("RowsWritten", int64(2)))
		s.With(skipping)
		Expect(check.Feed(s.Object, nil, check.World{At: s.Run.At.Time, Connections: s.Connections}).Err()).To(MatchError(ContainSubstring("spec.files.ifInvalid")))
	})
})

var _ = Describe("A rollback", func() {
	It("puts back the rows, the columns and last_refresh, owes the days again, and bars the bad file", func() {
		s := newStores(`variables: ["day = today-1 .. today+1", "store = a"]`).put("a01", "a02")
		good := s.on(2).Refresh()
		lines := s.Lines()
		s.write("a03", "v,n,extra\nwrong,1.5,x\n").on(3).Refresh()
		s.put("a04").on(4).Refresh()
		Expect(s.rollBackTo(2)).To(HaveField("LastRefresh", good.LastRefresh))
		Expect(s.Lines()).To(Equal(lines))
		Expect(s.Days()).To(Equal([]string{"10-01 Complete 1", "10-02 Complete 1", "10-03 Missing 0 store=a", "10-04 Missing 0 store=a"}))

		s.put("a05").on(5).Refresh()
		Expect(s.values()).To(ConsistOf("a01", "a02", "a04", "a05"))
		s.put("a03", "a06").on(6).Refresh()
		Expect(s.Days()).To(HaveEach(HaveSuffix("Complete 1")))
		Expect(s.rollBackTo(3)).Error().NotTo(HaveOccurred())
		Expect(s.Lines()).To(Equal(lines), "what the first rollback undid stays undone")
	})

	It("keeps a day's earlier rows when it undoes their correction", func() {
		s := newStores(twoDays).put("a01", "b01", "a02", "b02")
		s.on(2).Refresh()
		s.write("a02", "v,n\nwrong,1\n").on(3).Refresh()
		Expect(s.rollBackTo(2)).Error().NotTo(HaveOccurred())
		Expect(s.Days()).To(ContainElement("10-02 Incomplete 2 store=a"))
		s.Refresh()
		Expect(s.values()).To(ConsistOf("a01", "b01", "a02", "b02"))
	})

	It("fails a Snapshot's refreshes until the barred file changes", func() {
		s := stores{rig.NewDatasource("")}.put("a", "b")
		s.on(1).Refresh()
		s.write("b", "v,n\nwrong,1\n").on(2).Refresh()
		s.on(3).Refresh()
		Expect(s.rollBackTo(1)).Error().NotTo(HaveOccurred())
		Expect(s.Days()).To(Equal([]string{"10-01 Complete 2", "10-02 Skipped 0", "10-03 Missing 0"}))
		s.on(4).Refuse("b.csv", "rolled back")
		s.put("b").on(5).Refresh()
	})

	It("refuses a time before the oldest snapshot, and changes nothing in a dry run", func() {
		s := newStores().put("a02", "a03")
		s.on(2).Refresh()
		s.on(3).Refresh()
		before := rig.FilesBelow(Default, s.OnTableClaim(""))
		Expect(s.task(v1alpha1.RunSpec{Task: v1alpha1.TaskRollback, DryRun: true, RollbackTo: new(metav1.Date(2026, 10, 2, 7, 0, 0, 0, time.UTC))})).
			To(HaveField("Notes", ContainElement("1 day owed again: 2026-10-03")))
		Expect(rig.FilesBelow(Default, s.OnTableClaim(""))).To(Equal(before))
		_, err := s.rollBackTo(1)
		Expect(err).To(MatchError(ContainSubstring("no snapshot from up to")))
	})

	DescribeTable("finds a snapshot past its retention only while a delivery needs it", func(keep time.Duration, snapshots int) {
		s := newStores().put("a01", "a02", "a03")
		s.on(1).RefreshAsOf(time.Now().Add(-30 * 24 * time.Hour))
		s.on(2).RefreshAsOf(time.Now().Add(-29 * 24 * time.Hour))
		Expect(s.on(3).Try(func(p *plan.Plan) { p.Book.KeepSince = time.Now().Add(-keep) })).Error().NotTo(HaveOccurred())
		k := s.Book()
		defer k.Close()
		Expect(k.Table.Lineage()).To(HaveLen(snapshots))
	}, Entry("one is owed from then", 30*24*time.Hour, 3), Entry("only a later one is", 20*24*time.Hour, 2))
})
