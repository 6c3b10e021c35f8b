// Package overview sums up each feed in a row. It does no I/O.
package overview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/cli/ui/days"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/timing"
	"daybook.dev/daybook/internal/protocol/report"
)

const (
	plottedRuns = 20
	recentDays  = 7
	// overdueAfter is that of the alert DaybookScheduleOverdue.
	overdueAfter = 15 * time.Minute
)

// Name is how the page refers to a feed.
type Name struct {
	ID string `json:"id"`
	// Label has the namespace only when there are several.
	Label string `json:"label"`
}

// Row is one feed.
type Row struct {
	Name
	NeedsAttention bool `json:"needsAttention"`
	// Problem says why the spec cannot run, or the book cannot be read.
	Problem string `json:"problem"`
	// Recent are the book's latest days.
	Recent []Mark `json:"recent"`
	// Trouble counts the days in trouble, of which LastTrouble is the latest.
	Trouble     string `json:"trouble"`
	LastTrouble Mark   `json:"lastTrouble"`
	// Why is that day's reason, unless another cell gives it.
	Why       string  `json:"why"`
	Freshness Cell    `json:"freshness"`
	Last      Cell    `json:"last"`
	Next      Cell    `json:"next"`
	Points    []Point `json:"points"`
}

// Mark is a day and its state.
type Mark struct {
	Date  string     `json:"date"`
	State book.State `json:"state"`
	Rows  int64      `json:"rows"`
	// Stuck is a Pending day that is in trouble.
	Stuck bool `json:"stuck"`
}

func markOf(d book.Day) Mark { return Mark{d.Date, d.State, d.Rows, d.Stuck} }

// Cell is a few words, and more below them.
type Cell struct {
	State  days.State `json:"state"`
	Text   string     `json:"text"`
	Detail string     `json:"detail"`
}

// Point is an ended Run in the plot.
type Point struct {
	At      string     `json:"at"`
	State   days.State `json:"state"`
	Rows    int64      `json:"rows"`
	Seconds int64      `json:"seconds"`
}

// ID returns "default/datasource/sales".
func ID(feed v1alpha1.Feed) string { return IDOf(feed.GetNamespace(), feed.FeedKind(), feed.GetName()) }

// IDOf is ID for an object of any kind.
func IDOf(namespace, kind, name string) string {
	return namespace + "/" + strings.ToLower(kind) + "/" + name
}

// Names returns a Name for each feed, in their order.
func Names(feeds []v1alpha1.Feed) []Name {
	isMixed := slices.ContainsFunc(feeds, func(feed v1alpha1.Feed) bool { return feed.GetNamespace() != feeds[0].GetNamespace() })
	names := make([]Name, len(feeds))
	for i, feed := range feeds {
		if names[i] = (Name{ID(feed), ID(feed)}); !isMixed {
			_, names[i].Label, _ = strings.Cut(names[i].ID, "/")
		}
	}
	return names
}

// Rows puts first the feeds that need attention. bookOf gives the book of a feed that has those Runs.
func Rows(feeds []v1alpha1.Feed, runs []v1alpha1.Run, bookOf func(v1alpha1.Feed, []v1alpha1.Run) (book.Copy, error), now time.Time) []Row {
	byFeed := map[string][]v1alpha1.Run{}
	for _, run := range runs {
		kind, name := run.Spec.Parent()
		parent := IDOf(run.Namespace, kind, name)
		byFeed[parent] = append(byFeed[parent], run)
	}
	rows := make([]Row, len(feeds))
	for i, name := range Names(feeds) {
		feed := feeds[i]
		zone := wallclock.ZoneOrUTC(feed.FeedSpec().TimeZone) // The condition Ready has any error.
		own := days.ByNumber(byFeed[name.ID])
		rows[i] = Row{Name: name, Freshness: freshness(feed, now), Last: last(feed, own, zone), Next: next(feed, own, now, zone), Points: points(own, zone)}
		if ready := meta.FindStatusCondition(feed.FeedStatus().Conditions, v1alpha1.ConditionReady); ready != nil && ready.Status == metav1.ConditionFalse {
			rows[i].Problem = ready.Message
		}
		if c := meta.FindStatusCondition(feed.FeedStatus().Conditions, v1alpha1.ConditionPublished); c != nil && c.Status == metav1.ConditionFalse {
			rows[i].Problem = cmp.Or(rows[i].Problem, c.Message)
		}
		known, err := bookOf(feed, own)
		if rows[i].recall(feed, feeds, known, now); err != nil {
			rows[i].Problem = cmp.Or(rows[i].Problem, err.Error())
		}
		rows[i].Why, rows[i].NeedsAttention = wholeReason(rows[i].Why, own), rows[i].urgency() > 0
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(b.urgency(), a.urgency()) })
	return rows
}

// recall adds what the book says. Manifests have no status, so there it also gives the freshness and the last result.
func (r *Row) recall(feed v1alpha1.Feed, feeds []v1alpha1.Feed, known book.Copy, now time.Time) {
	if success := known.Progress.LastSuccess; !success.IsZero() {
		r.Freshness = freshnessSince(success, feed, feeds, now)
	}
	if newest, found := newestResult(feed, known.Days, now); found && feed.FeedStatus().LastRun == nil {
		r.Last = newest
	}
	r.sumUp(known.Days)
}

func (r *Row) sumUp(all []book.Day) {
	for _, d := range all[max(0, len(all)-recentDays):] {
		r.Recent = append(r.Recent, markOf(d))
	}
	for _, d := range slices.Backward(all) {
		if d.InTrouble() {
			r.Trouble, r.LastTrouble = report.Count(book.CountTrouble(all), "day")+" in trouble", markOf(d)
			if !strings.Contains(r.Problem+r.Last.Detail+r.Next.Detail, days.Uncut(d.Reason)) {
				r.Why = d.Reason
			}
			return
		}
	}
}

// wholeReason takes a reason that the book has cut from a kept Run, since the journal would take a pod.
func wholeReason(reason string, runs []v1alpha1.Run) string {
	for _, run := range slices.Backward(runs) {
		if message := status.ProgressOf(&run).Message; days.Completes(message, reason) {
			return message
		}
	}
	return reason
}

func (r Row) urgency() int {
	switch {
	case r.Problem != "", r.Last.State == days.Failed, r.Freshness.State == days.Failed, r.Next.State == days.Failed:
		return 2
	case r.Trouble != "", r.Next.State == days.Missing:
		return 1
	default:
		return 0
	}
}

func freshness(feed v1alpha1.Feed, now time.Time) Cell {
	status := feed.FeedStatus()
	cell := Cell{Text: "no success on record"}
	if status.LastRun == nil {
		cell.Text = "no record"
	}
	if status.LastSuccessTime != nil {
		cell.Text = succeeded(status.LastSuccessTime.Time, now)
	}
	switch {
	case meta.IsStatusConditionFalse(status.Conditions, v1alpha1.ConditionFresh):
		return stale(feed, cell.Text)
	case meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionFresh):
		return Cell{days.Succeeded, "fresh", cell.Text}
	default:
		return cell
	}
}

func succeeded(at, now time.Time) string {
	return "succeeded " + duration.HumanDuration(max(0, now.Sub(at))) + " ago"
}

func stale(feed v1alpha1.Feed, since string) Cell {
	return Cell{days.Failed, "stale", fmt.Sprintf("%s; staleAfter is %s", since, feed.FeedSpec().StaleAfter)}
}

func last(feed v1alpha1.Feed, runs []v1alpha1.Run, zone *time.Location) Cell {
	summary := feed.FeedStatus().LastRun
	if summary == nil {
		return Cell{Text: "no record"}
	}
	cell := Cell{days.Succeeded, "succeeded", days.FormatTime(summary.At.Time, zone) + ": " + summary.Message}
	isSkipped := func(run v1alpha1.Run) bool {
		return run.Name == summary.Name && days.StateOf(&run) == days.Skipped
	}
	switch {
	case summary.Phase == v1alpha1.RunFailed:
		cell.State, cell.Text = days.Failed, "failed"
	case summary.Missing != nil:
		cell.State, cell.Text = days.Missing, report.Count(summary.Missing.Count, "value")+" missing"
	case slices.ContainsFunc(runs, isSkipped):
		cell.State, cell.Text = days.Skipped, "skipped"
	}
	return cell
}

// underway returns the Run that is worst off of those that have not ended. Of equals, it takes the first.
func underway(runs []v1alpha1.Run, now time.Time) (worst Cell) {
	ranks := map[days.State]int{days.Running: 1, days.Missing: 2, days.Failed: 3}
	for _, run := range runs {
		if run.Ended() || run.Restored() || run.DeletionTimestamp != nil || run.Spec.Show != nil {
			continue
		}
		if state, words, why := days.Underway(&run, now); ranks[state] > ranks[worst.State] {
			worst = Cell{state, words, strings.TrimSuffix(run.Name+": "+why, ": ")}
		}
	}
	return worst
}

func next(feed v1alpha1.Feed, runs []v1alpha1.Run, now time.Time, zone *time.Location) Cell {
	if cell := underway(runs, now); cell.State != "" {
		return cell
	}
	status := feed.FeedStatus()
	times := timing.NextRuns(feed.FeedSpec(), now, 1)
	if status.NextScheduleTime != nil {
		times = []time.Time{status.NextScheduleTime.Time}
	}
	switch {
	case status.ActiveRun != nil:
		return Cell{days.Running, "running", status.ActiveRun.Name}
	case len(times) == 0:
		return Cell{Text: strings.Join(timing.WhenItRuns(feed, nil), "; ")}
	case now.Sub(times[0]) >= overdueAfter:
		return Cell{days.Failed, "overdue by " + duration.HumanDuration(now.Sub(times[0])),
			"no Run was made for " + days.FormatTime(times[0], zone) + " " + zone.String() + ": see the feed's Events, and whether the manager is running"}
	case times[0].Before(now):
		return Cell{Text: "overdue by " + duration.HumanDuration(now.Sub(times[0])), Detail: days.FormatTime(times[0], zone) + " " + zone.String()}
	default:
		return Cell{Text: "in " + duration.HumanDuration(times[0].Sub(now)), Detail: days.FormatTime(times[0], zone) + " " + zone.String()}
	}
}

func points(runs []v1alpha1.Run, zone *time.Location) (all []Point) {
	for _, run := range runs {
		if !run.Ended() || run.Spec.DryRun || run.Spec.Task != "" {
			continue
		}
		point := Point{At: days.FormatTime(run.At(), zone), State: days.StateOf(&run)}
		if run.Status.Result != nil && point.State != days.Failed {
			point.Rows = run.Status.Result.RowsWritten
		}
		if start, end := run.Status.StartTime, run.Status.CompletionTime; start != nil && end != nil {
			point.Seconds = int64(end.Sub(start.Time).Seconds())
		}
		all = append(all, point)
	}
	return all[max(0, len(all)-plottedRuns):]
}
