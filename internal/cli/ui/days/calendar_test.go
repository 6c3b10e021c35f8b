package days_test

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/cli/ui/days"
)

const the16th = "2026-10-16"

// october takes a day and an hour in Rome, before its clocks change on the 25th.
func october(day, hour int) time.Time { return time.Date(2026, 10, day, hour-2, 0, 0, 0, time.UTC) }

func datasource() v1alpha1.Feed {
	return &v1alpha1.Datasource{Spec: v1alpha1.DatasourceSpec{
		Variables: []string{"branch = MI, RM", "day = today-3 .. today"}, Mode: v1alpha1.ModeAppend, Keys: []string{"_file"},
		Files: &v1alpha1.FilesSource{ConnectionRef: v1alpha1.Reference{Name: "inbox"}, Pattern: "{branch}_{day:dd}.csv"},
	}}
}

func output() v1alpha1.Feed { return &v1alpha1.Output{} }

// calendar is that of a feed in Rome, as seen at 1:00 on 20 October.
func calendar(feed v1alpha1.Feed, known ...book.Day) *days.Calendar {
	GinkgoHelper()
	feed.SetName("sales")
	feed.FeedSpec().TimeZone = "Europe/Rome"
	c, err := days.New(days.History{Feed: feed, Days: known, Now: october(20, 1)})
	Expect(err).NotTo(HaveOccurred())
	return c
}

func opened(feed v1alpha1.Feed, d book.Day) (days.Detail, error) {
	d.Date = the16th
	return calendar(feed, d).Detail(the16th, "-n shop")
}

var _ = Describe("A sheet", func() {
	It("has two months in the feed's zone, and the trouble of the others", func() {
		c := calendar(datasource(), book.Day{Date: "2026-08-30", State: book.Complete}, book.Day{Date: "2026-08-31", State: book.Missing},
			book.Day{Date: "2026-09-01", State: book.StateFailed}, book.Day{Date: the16th, State: book.Incomplete, Rows: 2})
		sheet, err := c.Sheet("")
		Expect(err).NotTo(HaveOccurred())
		Expect(sheet).To(And(
			HaveField("Today", "2026-10-20"), HaveField("Earlier", "2026-09"), HaveField("Later", ""), HaveField("Meaning", ContainSubstring("variable day, in Europe/Rome")),
			HaveField("Trouble", ConsistOf(HaveField("Date", "2026-08-31"))),
			HaveField("Months", HaveExactElements(
				And(HaveField("Title", "September 2026"), HaveField("Blanks", 1), HaveField("Days", HaveLen(30))),
				And(HaveField("Title", "October 2026"), HaveField("Blanks", 3), HaveField("Days", HaveLen(31)))))))
		cells := sheet.Months[1].Days
		Expect(cells[15]).To(And(HaveField("State", book.Incomplete), HaveField("InTrouble", true), HaveField("Rows", int64(2))))
		Expect([]book.State{cells[19].State, cells[20].State}).To(Equal([]book.State{book.Unknown, days.Future}))
		Expect(c.Sheet("2026-09")).To(And(HaveField("Later", "2026-10"), HaveField("Trouble", ConsistOf(HaveField("Date", the16th)))))
	})

	It("refuses a bad month, day or zone", func() {
		c := calendar(output())
		Expect(c.Sheet("May")).Error().To(MatchError(ContainSubstring("such as 2026-10")))
		Expect(c.Detail("16; rm", "")).Error().To(MatchError(ContainSubstring("such as 2026-10-20")))
		c.Feed.FeedSpec().TimeZone = "Mars"
		Expect(days.New(c.History)).Error().To(MatchError(ContainSubstring("spec.timeZone")))
	})
})

var _ = Describe("A day", func() {
	DescribeTable("says how it stands, and offers repair only where something is owed", func(feed v1alpha1.Feed, d book.Day, summary string, verbs ...string) {
		var commands []OmegaMatcher
		for _, verb := range verbs {
			commands = append(commands, HaveField("Line", HavePrefix("kubectl daybook "+verb)))
		}
		Expect(opened(feed, d)).To(And(HaveField("State", d.State), HaveField("Summary", summary), HaveField("Commands", HaveExactElements(commands))))
	},
		Entry("loaded", datasource(), book.Day{State: book.Complete, Rows: 4}, "Read: 4 rows.", "history"),
		Entry("with no file", datasource(), book.Day{State: book.Missing, Missing: 1}, "Nothing was loaded.", "repair", "history"),
		Entry("failed", datasource(), book.Day{State: book.StateFailed, Rows: 1}, "The last try failed. Read: 1 row.", "repair", "history"),
		Entry("dismissed", datasource(), book.Day{State: book.StateSkipped}, "Nothing is expected for it.", "history"),
		Entry("queued", datasource(), book.Day{State: book.Pending}, "Its Run has not ended."),
		Entry("stuck", datasource(), book.Day{State: book.Pending, Stuck: true}, "Its Run is held up."),
		Entry("unknown", datasource(), book.Day{State: book.Unknown}, "The book has no record of it."),
		Entry("sent again", output(), book.Day{State: book.Complete, Rows: 5, Revision: 2}, "Delivered: 5 rows, as revision 2.", "history"),
		Entry("owed", output(), book.Day{State: book.Missing}, "A delivery is owed.", "repair output/sales", "history"),
		Entry("uncertain", output(), book.Day{State: book.StateFailed, Uncertain: true}, "It is not known whether a delivery went.", "repair", "history"),
		Entry("sent incomplete", output(), book.Day{State: book.Incomplete, Rows: 4, Revision: 1},
			"It was delivered while its sources lacked values. Delivered: 4 rows.", "repair", "history"),
		Entry("outdated", output(), book.Day{State: book.StateOutdated, Rows: 4, Revision: 1},
			"Its rows have changed since they were delivered. Delivered: 4 rows.", "repair", "history"),
	)

	It("names what it lacks and why, and the commands", func() {
		Expect(opened(datasource(), book.Day{
			State: book.Incomplete, Rows: 2, Missing: 4, Names: []string{"branch=RM"}, Reason: "no file", Cut: true,
			Times: []book.Stretch{{First: october(16, 1), Last: october(16, 3), State: book.Incomplete}, {First: october(16, 9), Last: october(16, 9), State: book.Missing}},
		})).To(And(
			HaveField("Title", "Friday 16 October 2026"), HaveField("Summary", "It lacks 4 values. Read: 2 rows."), HaveField("Reason", "no file"),
			HaveField("Lacks", HaveExactElements(
				"branch=RM", "Fri 2026-10-16 01:00 to Fri 2026-10-16 03:00: Incomplete", "Fri 2026-10-16 09:00: Missing", ContainSubstring("the rest"))),
			HaveField("Commands", HaveExactElements(
				HaveField("Line", "kubectl daybook repair datasource/sales --day 2026-10-16 -n shop"),
				HaveField("Line", "kubectl daybook history datasource/sales --from 2026-10-16 --to 2026-10-17 -n shop")))))
	})

	It("lists what its journal says was read or delivered, and no try", func() {
		Expect(days.Journal([]book.Entry{
			{Kind: book.Loaded, Name: "a.csv", Rows: 1}, {Kind: book.Loaded, Name: "a.csv", Rows: 1}, {Kind: book.Intent, Name: "Sales"},
			{Kind: book.Delivered, Name: "Sales", Rows: 2, Revision: 2, Recipients: []string{"a@example.com"}},
		})).To(HaveExactElements("a.csv: 1 row", "Sales: 2 rows to a@example.com, revision 2"))
	})

	It("lists a failure once and whole, and a file again after a rollback", func() {
		failed, loaded := book.Entry{Kind: book.Failed, Cause: "the server refused the login"}, book.Entry{Kind: book.Loaded, Name: "a.csv", Rows: 1}
		entries := []book.Entry{failed, failed, loaded, {Kind: book.RolledBack, Name: "a.csv"}, loaded}
		Expect(days.Journal(entries)).To(HaveExactElements("Failed: the server refused the login", "a.csv: 1 row", "RolledBack: a.csv", "a.csv: 1 row"))
		Expect(days.WholeReason("the server ref…", entries)).To(Equal(failed.Cause))
		Expect(days.WholeReason("the server", entries)).To(Equal("the server"))
		Expect(days.WholeReason("no file…", entries)).To(Equal("no file…"))
	})

	It("lists the latest lines of a long journal", func() {
		Expect(days.Journal(slices.Repeat([]book.Entry{{Kind: book.Delivered}}, days.MaxLines+2))).To(And(
			HaveLen(days.MaxLines+1), ContainElement("… the history has 2 earlier lines")))
	})

	It("has no journal to read before a worker has told of it", func() {
		Expect(calendar(datasource()).Detail(the16th, "")).To(HaveField("HasJournal", false))
		Expect(opened(datasource(), book.Day{State: book.Pending})).To(HaveField("HasJournal", false))
		Expect(opened(datasource(), book.Day{State: book.Pending, At: october(16, 1)})).To(HaveField("HasJournal", true))
	})

	It("lists its kept Runs, the newest first, and takes no state from them", func() {
		c := calendar(datasource(), book.Day{Date: the16th, State: book.Complete})
		ran := func(name string, day int, spec v1alpha1.RunSpec) {
			spec.At = &metav1.Time{Time: october(day, 1)}
			c.Runs = append(c.Runs, v1alpha1.Run{
				ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec, Status: v1alpha1.RunStatus{Number: int64(len(c.Runs) + 1), Phase: v1alpha1.RunFailed},
			})
		}
		ran("too-early", 16, v1alpha1.RunSpec{})
		ran("first", 17, v1alpha1.RunSpec{})
		ran("dry", 17, v1alpha1.RunSpec{DryRun: true})
		ran("sync", 17, v1alpha1.RunSpec{Task: v1alpha1.TaskSync})
		ran("last", 19, v1alpha1.RunSpec{})
		ran("too-late", 20, v1alpha1.RunSpec{})
		ran("repair", 20, v1alpha1.RunSpec{Task: v1alpha1.TaskRepair, Days: []string{the16th}})
		Expect(c.Detail(the16th, "")).To(And(HaveField("State", book.Complete), HaveField("Runs", HaveExactElements(
			HaveField("Name", "repair"), HaveField("Name", "last"), days.Run{Name: "first", State: days.Failed, At: "Sat 2026-10-17 01:00"}))))
	})
})
