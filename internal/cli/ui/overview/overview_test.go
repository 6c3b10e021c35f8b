package overview_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/cli/ui/days"
	"daybook.dev/daybook/internal/cli/ui/overview"
	"daybook.dev/daybook/internal/controller/status"
)

var now = time.Date(2026, 10, 18, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) *metav1.Time { return &metav1.Time{Time: now.Add(-d)} }

func feed(name string, status v1alpha1.FeedStatus, conditions ...metav1.Condition) v1alpha1.Feed {
	status.Conditions = conditions
	return &v1alpha1.Datasource{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name},
		Spec:       v1alpha1.DatasourceSpec{FeedSpec: v1alpha1.FeedSpec{Schedule: "0 18 * * *", TimeZone: "Europe/Rome", StaleAfter: "26h"}, Mode: v1alpha1.ModeAppend},
		Status:     v1alpha1.DatasourceStatus{FeedStatus: status},
	}
}

func run(namespace string, number, rows int64, isDry bool) v1alpha1.Run {
	return v1alpha1.Run{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace},
		Spec:       v1alpha1.RunSpec{DatasourceRef: &v1alpha1.Reference{Name: "sales"}, DryRun: isDry},
		Status: v1alpha1.RunStatus{
			Number: number, Phase: v1alpha1.RunSucceeded, StartTime: ago(time.Minute), CompletionTime: ago(15 * time.Second), Result: &v1alpha1.RunResult{RowsWritten: rows},
		},
	}
}

// gapIn gives a feed called gap nine days, of which the first two are in trouble, and the others no book.
func gapIn(feed v1alpha1.Feed, _ []v1alpha1.Run) (book.Copy, error) {
	if feed.GetName() != "gap" {
		return book.Copy{}, nil
	}
	var all []book.Day
	for i := range 9 {
		all = append(all, book.Day{Date: fmt.Sprint("2026-10-0", i+1), State: book.Complete})
	}
	all[0].State, all[1].State = book.StateFailed, book.Incomplete
	return book.Copy{Days: all}, nil
}

var _ = Describe("the overview", func() {
	It("shows freshness, last result and next time, with trouble first", func() {
		lastRun := func(missing *v1alpha1.MissingValues) *v1alpha1.RunSummary {
			return &v1alpha1.RunSummary{At: *ago(20 * time.Hour), Phase: v1alpha1.RunSucceeded, Message: "read 3 rows", Missing: missing}
		}
		rows := overview.Rows([]v1alpha1.Feed{
			feed("well", v1alpha1.FeedStatus{LastSuccessTime: ago(20 * time.Hour), LastRun: lastRun(nil)}, metav1.Condition{Type: "Fresh", Status: "True"}),
			feed("new", v1alpha1.FeedStatus{NextScheduleTime: ago(14 * time.Minute)}),
			feed("gap", v1alpha1.FeedStatus{LastRun: lastRun(&v1alpha1.MissingValues{Count: 2})}),
			feed("stale", v1alpha1.FeedStatus{LastSuccessTime: ago(30 * time.Hour)}, metav1.Condition{Type: "Fresh", Status: "False"}),
			feed("broken", v1alpha1.FeedStatus{}, metav1.Condition{Type: "Ready", Status: "False", Message: "no Connection"}),
			feed("forgotten", v1alpha1.FeedStatus{NextScheduleTime: ago(15 * time.Minute)}),
		}, nil, gapIn, now)
		Expect(rows).To(HaveExactElements(
			HaveField("Freshness", overview.Cell{State: days.Failed, Text: "stale", Detail: "succeeded 30h ago; staleAfter is 26h"}),
			HaveField("Problem", "no Connection"),
			HaveField("Next", overview.Cell{
				State: days.Failed, Text: "overdue by 15m",
				Detail: "no Run was made for Sun 2026-10-18 13:45 Europe/Rome: see the feed's Events, and whether the manager is running",
			}),
			And(HaveField("Last.Text", "2 values missing"), HaveField("NeedsAttention", true)),
			overview.Row{
				Name:      overview.Name{ID: "shop/datasource/well", Label: "datasource/well"},
				Freshness: overview.Cell{State: days.Succeeded, Text: "fresh", Detail: "succeeded 20h ago"},
				Last:      overview.Cell{State: days.Succeeded, Text: "succeeded", Detail: "Sat 2026-10-17 18:00: read 3 rows"},
				Next:      overview.Cell{Text: "in 4h", Detail: "Sun 2026-10-18 18:00 Europe/Rome"},
			},
			And(HaveField("Last.Text", "no record"), HaveField("Next.Text", "overdue by 14m"), HaveField("NeedsAttention", false)),
		))
	})

	It("plots a feed's own real Runs, in order", func() {
		runs := []v1alpha1.Run{run("shop", 3, 30, false), run("shop", 2, 0, true), run("other", 1, 99, false), run("shop", 1, 10, false), run("shop", 4, 0, false)}
		runs[4].Spec.Task = v1alpha1.TaskSync
		Expect(overview.Rows([]v1alpha1.Feed{feed("sales", v1alpha1.FeedStatus{})}, runs, gapIn, now)[0].Points).To(HaveExactElements(
			And(HaveField("Rows", int64(10)), HaveField("Seconds", int64(45))), HaveField("Rows", int64(30))))
	})

	It("counts the book's days in trouble, though they are not recent and no Run is kept", func() {
		rows := overview.Rows([]v1alpha1.Feed{feed("stock", v1alpha1.FeedStatus{}), feed("gap", v1alpha1.FeedStatus{})}, nil, gapIn, now)
		Expect(rows[0]).To(And(
			HaveField("Trouble", "2 days in trouble"), HaveField("LastTrouble", overview.Mark{Date: "2026-10-02", State: book.Incomplete}),
			HaveField("Recent", And(HaveLen(7), HaveEach(HaveField("State", book.Complete))))))
	})

	DescribeTable("says how a Run stands that has not ended, and puts first one that is not getting on", func(p status.Progress, state days.State, words string, place int) {
		queued, active := run("shop", 0, 0, false), run("shop", 0, 0, false)
		active.Name = "tonight"
		p.ApplyTo(&active, now)
		status.Pending(status.ReasonQueued, "queued").ApplyTo(&queued, now)
		active.Status.Number = 1
		feeds := []v1alpha1.Feed{feed("well", v1alpha1.FeedStatus{}), feed("sales", v1alpha1.FeedStatus{ActiveRun: &v1alpha1.ActiveRun{Name: active.Name}})}
		Expect(overview.Rows(feeds, []v1alpha1.Run{queued, active}, gapIn, now)[place].Next).To(Equal(overview.Cell{State: state, Text: words, Detail: "tonight: " + p.Message}))
	},
		Entry("no image", status.Pending(status.ReasonCannotStart, "ImagePullBackOff: not found"), days.Failed, "cannot start", 0),
		Entry("no claim", status.Pending(status.ReasonCannotStart, `0/1 nodes are available: persistentvolumeclaim "inbox" not found`), days.Failed, "cannot start", 0),
		Entry("no Connection", status.Pending(status.ReasonObjectAbsent, "waiting for someone"), days.Failed, "cannot start", 0),
		Entry("a failed attempt", status.Running(status.ReasonRetrying, "an attempt failed"), days.Missing, "retrying", 0),
		Entry("no file yet", status.Pending(status.ReasonWaitingForFiles, "waiting for files"), days.Running, "waiting", 1),
		Entry("at work", status.Running(status.ReasonRunning, "its pod is running"), days.Running, "running", 1),
	)

	DescribeTable("takes a wait for a node for trouble only once the book does", func(waited time.Duration, want overview.Cell) {
		active := run("shop", 0, 0, false)
		active.Name, active.Status.StartTime = "tonight", ago(waited)
		status.Pending(status.ReasonCannotStart, status.PodCannotStart+"0/3 nodes are available").ApplyTo(&active, now)
		Expect(overview.Rows([]v1alpha1.Feed{feed("sales", v1alpha1.FeedStatus{})}, []v1alpha1.Run{active}, gapIn, now)[0].Next).To(Equal(want))
	},
		Entry("a short one", 14*time.Minute, overview.Cell{State: days.Running, Text: "waiting to start", Detail: "tonight: 0/3 nodes are available"}),
		Entry("a long one", 15*time.Minute, overview.Cell{State: days.Failed, Text: "cannot start", Detail: "tonight: its pod cannot start: 0/3 nodes are available"}),
	)

	DescribeTable("gives the reason of the latest day in trouble, unless the last result has it", func(reason string) {
		refused := func(v1alpha1.Feed, []v1alpha1.Run) (book.Copy, error) {
			return book.Copy{Days: []book.Day{{Date: "2026-10-17", State: book.StateFailed, Reason: reason}}}, nil
		}
		told := v1alpha1.FeedStatus{LastRun: &v1alpha1.RunSummary{Message: "it was refused"}}
		Expect(overview.Rows([]v1alpha1.Feed{feed("untold", v1alpha1.FeedStatus{}), feed("told", told)}, nil, refused, now)).To(HaveExactElements(
			HaveField("Why", reason), HaveField("Why", "")))

		By("taking the whole of it from a kept Run")
		runs := []v1alpha1.Run{run("shop", 1, 0, false), run("shop", 2, 5, false)}
		status.Failed(status.ReasonPermanentFault, "it was refused").ApplyTo(&runs[0], now)
		Expect(overview.Rows([]v1alpha1.Feed{feed("sales", v1alpha1.FeedStatus{})}, runs, refused, now)).To(ConsistOf(HaveField("Why", "it was refused")))
	}, Entry("from a worker", "it was ref…"), Entry("from the manager", "Run 1: it was ref…"))

	DescribeTable("takes freshness and the last result from the journal where there is no status", func(since time.Duration, newest book.Day, freshness, last overview.Cell) {
		newest.Date, newest.At = "2026-10-17", ago(10*time.Hour).Time
		journal := func(v1alpha1.Feed, []v1alpha1.Run) (book.Copy, error) {
			older := book.Day{Date: "2026-10-16", State: book.Complete, At: ago(34 * time.Hour).Time}
			return book.Copy{Days: []book.Day{older, newest}, Progress: book.Progress{LastSuccess: ago(since).Time}}, nil
		}
		Expect(overview.Rows([]v1alpha1.Feed{feed("sales", v1alpha1.FeedStatus{})}, nil, journal, now)).To(ConsistOf(
			And(HaveField("Freshness", freshness), HaveField("Last", last))))
	},
		Entry("loaded", 10*time.Hour, book.Day{State: book.Complete, Rows: 4},
			overview.Cell{State: days.Succeeded, Text: "fresh", Detail: "succeeded 10h ago"},
			overview.Cell{State: days.Succeeded, Text: "complete", Detail: "Sun 2026-10-18 04:00: Read: 4 rows."}),
		Entry("lacking a file", 10*time.Hour, book.Day{State: book.Incomplete, Missing: 1},
			overview.Cell{State: days.Succeeded, Text: "fresh", Detail: "succeeded 10h ago"},
			overview.Cell{State: days.Missing, Text: "incomplete", Detail: "Sun 2026-10-18 04:00: It lacks 1 value."}),
		Entry("failed", 34*time.Hour, book.Day{State: book.StateFailed},
			overview.Cell{State: days.Failed, Text: "stale", Detail: "succeeded 34h ago; staleAfter is 26h"},
			overview.Cell{State: days.Failed, Text: "failed", Detail: "Sun 2026-10-18 04:00: The last try failed."}),
	)

	It("names the namespace when there are several", func() {
		other := feed("sales", v1alpha1.FeedStatus{})
		other.SetNamespace("other")
		Expect(overview.Names([]v1alpha1.Feed{feed("sales", v1alpha1.FeedStatus{}), other})).To(HaveExactElements(
			HaveField("Label", "shop/datasource/sales"), HaveField("Label", "other/datasource/sales")))
	})
})
