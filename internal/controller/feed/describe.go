package feed

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/timing"
	"daybook.dev/daybook/internal/protocol/report"
)

const (
	maxPreviews     = 20
	maxPreviewBytes = 1024
	// maxRequeue limits how late a timer can be after the machine was paused or its clock was changed.
	maxRequeue = 10 * time.Minute
)

// describe sets the conditions and the preview.
func (s *state) describe(stored v1alpha1.Feed, days []book.Day) {
	world := s.world
	next, isKnown := s.nextRunTime()
	world.At = next
	verdict := check.Feed(s.feed, nil, world)

	conditions := status.ConditionsOf(&s.status.ObjectStatus, s.feed.GetGeneration(), s.now)
	conditions.SetReadiness(verdict)
	s.setLastRunSucceeded(conditions)
	s.setFresh(conditions)
	conditions.SetPublished(s.feed)
	s.setDaysComplete(conditions, days)

	// Without a schedule the preview depends on the current time, so it is renewed only when status changes anyway.
	if isKnown || !equality.Semantic.DeepEqual(stored, s.feed) {
		s.status.Preview = nil
		for _, preview := range verdict.Previews[:min(maxPreviews, len(verdict.Previews))] {
			s.status.Preview = append(s.status.Preview, report.Cut(preview.String(), maxPreviewBytes))
		}
	}
}

// nextRunTime returns the time of the next Run or, if no schedule gives one, the current minute.
func (s *state) nextRunTime() (next time.Time, isKnown bool) {
	times := []*metav1.Time{s.status.NextScheduleTime}
	for _, source := range s.leaders() {
		times = append(times, source.Status.NextScheduleTime)
	}
	next = s.now.Truncate(time.Minute)
	for _, t := range times {
		if t != nil && (!isKnown || t.Time.Before(next)) {
			next, isKnown = t.Time, true
		}
	}
	return next, isKnown
}

func (s *state) setLastRunSucceeded(conditions status.Conditions) {
	last := s.status.LastRun
	if last == nil {
		conditions.Set(v1alpha1.ConditionLastRunSucceeded, metav1.ConditionUnknown, "NoRunYet", "no Run has ended yet")
		return
	}
	conditions.Set(v1alpha1.ConditionLastRunSucceeded, status.Succeeded(last.Phase), string(last.Phase),
		fmt.Sprintf("Run %s: %s", last.Name, last.Message))
}

// days returns the days as users see them, but for those that are merely Pending.
func (s *state) days() []book.Day {
	return status.Overlay(s.copy, s.feed, s.runsWhere(func(run *v1alpha1.Run) bool { return status.Stuck(run, s.now) != "" }), s.now)
}

func (s *state) setDaysComplete(conditions status.Conditions, days []book.Day) {
	count := book.CountTrouble(days)
	s.status.TroubleDays, s.status.Trouble = &count, book.SumUpTrouble(days)
	switch {
	case count > 0:
		conditions.Set(v1alpha1.ConditionDaysComplete, metav1.ConditionFalse, "DaysInTrouble", s.describeTrouble(days))
	case s.isRestoring() || s.copy.More:
		s.status.TroubleDays = nil
		conditions.Set(v1alpha1.ConditionDaysComplete, metav1.ConditionUnknown, "Syncing", "the days are being read from the journal")
	case s.status.Book.Cursor == "":
		s.status.TroubleDays = nil
		conditions.Set(v1alpha1.ConditionDaysComplete, metav1.ConditionUnknown, "NoDaysYet", "no Run has reported a day yet")
	default:
		conditions.Set(v1alpha1.ConditionDaysComplete, metav1.ConditionTrue, "DaysComplete", "no day is in trouble")
	}
}

// describeTrouble names the days in trouble, newest first, and the command that helps.
func (s *state) describeTrouble(days []book.Day) string {
	var listed []string
	verb := "repair"
	for _, day := range slices.Backward(days) {
		if !day.InTrouble() {
			continue
		}
		text := day.Date + " " + string(day.State)
		if detail := cmp.Or(report.Some(day.Names, "; "), day.Reason); detail != "" && len(listed) == 0 {
			text += " (" + report.Cut(detail, maxPreviewBytes) + ")"
		}
		if listed = append(listed, text); day.Stuck {
			verb = "runs" // A repair would meet what its Run is waiting for.
		}
	}
	return fmt.Sprintf("%s in trouble: %s: kubectl daybook %s %s/%s -n %s", report.Count(len(listed), "day"), report.Some(listed, ", "),
		verb, strings.ToLower(s.feed.FeedKind()), s.feed.GetName(), s.feed.GetNamespace())
}

func (s *state) setFresh(conditions status.Conditions) {
	staleAt, hasLimit := s.staleAt()
	succeeded := "succeeded"
	if s.feed.FeedKind() == v1alpha1.KindDatasource {
		succeeded = "succeeded and found data"
	}
	within := fmt.Sprintf("%s within staleAfter (%s)", succeeded, s.feed.FeedSpec().StaleAfter)
	switch {
	case !hasLimit:
		conditions.Remove(v1alpha1.ConditionFresh)
	case !s.now.Before(staleAt):
		if !meta.IsStatusConditionFalse(s.status.Conditions, v1alpha1.ConditionFresh) {
			s.events = append(s.events, status.Warning("Stale", "no Run has "+within))
		}
		conditions.Set(v1alpha1.ConditionFresh, metav1.ConditionFalse, "Stale", "no Run has "+within)
	case s.status.LastSuccessTime == nil:
		conditions.Set(v1alpha1.ConditionFresh, metav1.ConditionUnknown, "NoSuccessYet", "no Run has "+succeeded+" yet")
	default:
		conditions.Set(v1alpha1.ConditionFresh, metav1.ConditionTrue, "Fresh", "a Run has "+within)
	}
}

// staleAt returns when Fresh turns false, if the feed has staleAfter.
func (s *state) staleAt() (time.Time, bool) {
	since := s.feed.GetCreationTimestamp().Time
	if last := s.status.LastSuccessTime; last != nil {
		since = last.Time
	}
	staleAfter := s.feed.FeedSpec().StaleAfter.Or(0)
	if staleAfter <= 0 {
		return since, false
	}
	return timing.AfterOpenTime(s.feed, s.leaders(), since, staleAfter), true
}

// requeueAfter returns how long it is until the passing of time changes something, or 0 for never. A
// time that is overdue needs no timer: it waits for a Run, whose end triggers a reconcile.
func (s *state) requeueAfter(now time.Time) time.Duration {
	var after time.Duration
	wakeAt := func(t time.Time) {
		if until := min(max(t.Sub(now), time.Millisecond), maxRequeue); t.After(s.now) && (after == 0 || until < after) {
			after = until
		}
	}
	if next := s.status.NextScheduleTime; next != nil {
		wakeAt(next.Time)
	}
	if staleAt, hasLimit := s.staleAt(); hasLimit {
		wakeAt(staleAt)
	}
	wakeAt(s.status.Book.NextTryTime.Time)
	wakeAt(s.copy.Agenda.AskAt)
	for _, receiver := range s.status.Notified {
		if receiver.NextTryTime != nil {
			wakeAt(receiver.NextTryTime.Time)
		}
	}
	if active := s.activeRun(); active != nil {
		wakeAt(status.GraceEnd(active))
	}
	if spec := s.feed.FeedSpec(); spec.Suspend {
		if cron, _ := timing.Schedule(spec); cron != nil {
			wakeAt(cron.Next(s.now)) // Its day is then Skipped.
		}
	}
	return after
}
