package status

import (
	"cmp"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/plan/timing"
)

// grace is how long a Run may wait for what usually passes, before its days are in trouble.
const grace = 15 * time.Minute

// Days returns a feed's days as users see them: its copy of the book, with its notices and its unended Runs laid over
// it. Runs of other feeds are ignored.
func Days(feed v1alpha1.Feed, runs []*v1alpha1.Run, now time.Time) ([]book.Day, error) {
	known, err := book.Open(feed.FeedStatus().Book)
	return Overlay(known, feed, runs, now), err
}

// Overlay is Days for a copy that is open already.
func Overlay(known book.Copy, feed v1alpha1.Feed, runs []*v1alpha1.Run, now time.Time) []book.Day {
	var unended []book.Unended
	for _, run := range runs {
		kind, name := run.Spec.Parent()
		isOwn := kind == feed.FeedKind() && name == feed.GetName() && run.Namespace == feed.GetNamespace()
		if isOwn && IsOutstanding(run) && StandsForItsDays(run) {
			seen := asSeenBy(run, feed)
			first, last := DaysAt(seen, run.At())
			unended = append(unended, book.Unended{At: run.At(), FirstDay: first, LastDay: last, Stuck: blocked(run, now)})
			if cause := overdue(run, now); cause != "" {
				for _, day := range DueDays(seen, run.At()) {
					unended = append(unended, book.Unended{At: run.At(), FirstDay: day, LastDay: day, Stuck: cause})
				}
			}
		}
	}
	return known.Overlay(feed.FeedStatus().Book.Notices, unended)
}

// StandsForItsDays reports a Run that refreshes or delivers the days that its time and its feed's spec give.
func StandsForItsDays(run *v1alpha1.Run) bool {
	return run.Spec.Task == "" && !run.Spec.DryRun && len(run.Spec.Variables)+len(run.Spec.Parameters) == 0
}

// Stuck says why a Run that has not ended puts its days in trouble, or returns "".
func Stuck(run *v1alpha1.Run, now time.Time) string {
	return cmp.Or(blocked(run, now), overdue(run, now))
}

// blocked is Stuck for a Run that cannot work.
func blocked(run *v1alpha1.Run, now time.Time) string {
	switch progress, outage := ProgressOf(run), run.Status.Outage; {
	case outage != nil && !now.Before(blockedGraceEnd(run)):
		return outage.Cause
	case progress.Reason == ReasonCannotStart && now.Before(blockedGraceEnd(run)):
		return ""
	case progress.Reason == ReasonCannotStart, progress.Reason == ReasonObjectAbsent:
		return progress.Message
	default:
		return ""
	}
}

// GraceEnd returns when the passing of time alone makes a Run's wait trouble, or else the zero time.
func GraceEnd(run *v1alpha1.Run) time.Time {
	return wallclock.Earlier(blockedGraceEnd(run), dueGraceEnd(run))
}

// blockedGraceEnd is GraceEnd for a wait for a server, a node or a volume.
func blockedGraceEnd(run *v1alpha1.Run) time.Time {
	switch progress, status := ProgressOf(run), run.Status; {
	case status.Outage != nil:
		return status.Outage.Since.Add(grace)
	case progress.Reason == ReasonCannotStart && status.StartTime != nil && passesByItself(progress.Message):
		return status.StartTime.Add(grace)
	default:
		return time.Time{}
	}
}

var (
	usualWait   = lazy.Regexp(`nodes are available|no nodes available|FailedAttachVolume|Multi-Attach`)
	absentClaim = lazy.Regexp(`persistentvolumeclaim "([^"]+)" (?:not found|is being deleted)`)
)

// passesByItself reports a pod's usual wait for a new node, or for a claim to be bound or moved. The scheduler begins
// with the same words for a claim that is absent. The manager makes the default claim, which the scheduler may see late.
func passesByItself(message string) bool {
	claim := absentClaim().FindStringSubmatch(message)
	return usualWait().MatchString(message) && (claim == nil || claim[1] == v1alpha1.DefaultTableClaim)
}

// wantsAt returns what a feed's Run for a time stands for.
func wantsAt(feed v1alpha1.Feed, at time.Time) (wants []book.Want) {
	switch feed := feed.(type) {
	case *v1alpha1.Output:
		want, _ := timing.DeliveryWant(&feed.Spec, at)
		wants = append(wants, want)
	case *v1alpha1.Datasource:
		lastRefresh := ptr.Deref(feed.Status.LastRefresh, metav1.Time{}).Time
		// The CLI does not know the manager's caps, and must give the same days.
		const widest = math.MaxInt16
		var f findings.List
		resolved := resolve.Datasource(&f, &feed.Spec, connections.Kind{}, resolve.Limits{MaxValues: widest, MaxAPICalls: widest}, at, lastRefresh)
		if f.Result().Usable() == nil && feed.Spec.SourceConnection() != "" {
			wants = timing.Wants(&feed.Spec, resolved.Refresh(), at)
		}
	}
	return wants
}

// DaysAt returns the first and the last day that a feed's Run for a time stands for. If the spec does not resolve,
// both are the date of that time.
func DaysAt(feed v1alpha1.Feed, at time.Time) (first, last string) {
	wants := wantsAt(feed, at)
	if len(wants) == 0 {
		date := at.In(wallclock.ZoneOrUTC(feed.FeedSpec().TimeZone)).Format(time.DateOnly)
		return date, date
	}
	first, last = wants[0].Day, wants[0].Day
	for _, want := range wants {
		first, last = min(first, want.Day), max(last, want.Day)
	}
	return first, last
}

// NoticeOf returns the notice about a feed's times from one to another, both included.
func NoticeOf(feed v1alpha1.Feed, kind v1alpha1.NoticeKind, from, to time.Time, cause string) v1alpha1.Notice {
	notice := v1alpha1.Notice{Kind: kind, From: *Seconds(from), To: *Seconds(to), Cause: cause}
	if notice.FirstDay, notice.LastDay = DaysAt(feed, from); !to.Equal(from) {
		_, notice.LastDay = DaysAt(feed, to)
	}
	return notice
}
