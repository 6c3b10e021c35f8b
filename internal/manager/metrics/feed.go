package metrics

import (
	"cmp"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
)

// phaseDeleted is for a deleted Run, which stays the active one until its pods have stopped.
const phaseDeleted = "Deleted"

// feedState is all that a feed's series are read from.
type feedState struct {
	feed   v1alpha1.Feed
	totals totals
	// last and active are the Runs with the names that status gives, and job is the active one's. Each may be nil.
	last, active *v1alpha1.Run
	job          *batchv1.Job
}

type emitter func(of *series, value float64, labels ...string)

// export omits a series whose value is unknown, since a 0 would be taken for a measurement.
func (s feedState) export(out chan<- prometheus.Metric) {
	shared := labelsOf(s.feed)
	emit := func(of *series, value float64, labels ...string) { out <- of.sample(value, shared, labels) }
	status := s.feed.FeedStatus()
	emit(runsTotal, float64(s.totals.succeeded), resultSucceeded)
	emit(runsTotal, float64(s.totals.failed), resultFailed)
	emit(rowsTotal, float64(s.totals.rows))
	emit(skippedTotal, float64(status.SkippedTimes))
	emit(ready, oneIf(meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady)))
	emit(suspended, oneIf(s.feed.FeedSpec().Suspend))
	if fresh := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionFresh); fresh != nil {
		emit(stale, oneIf(fresh.Status == metav1.ConditionFalse))
	}
	if published := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionPublished); published != nil {
		emit(unpublished, oneIf(published.Status == metav1.ConditionFalse))
	}
	if next := status.NextScheduleTime; next != nil {
		emit(nextSchedule, float64(next.Unix()))
	}
	if success := status.LastSuccessTime; success != nil {
		emit(lastSuccess, float64(success.Unix()))
	}
	emit(bookFailures, float64(status.Book.Failures))
	if len(status.Notified) > 0 {
		worst := slices.MaxFunc(status.Notified, func(a, b v1alpha1.ReceiverStatus) int { return cmp.Compare(a.Failures, b.Failures) })
		emit(notifyFailures, float64(worst.Failures))
	}
	for _, trouble := range status.Trouble {
		emit(troubleDays, float64(trouble.Days), trouble.State)
		emit(troubleSince, float64(trouble.Since.Unix()), trouble.State)
	}
	if status.LastRun != nil {
		s.exportLastRun(emit, status.LastRun)
	}
	if status.ActiveRun != nil {
		s.exportActiveRun(emit, status.ActiveRun)
	}
}

func (s feedState) exportLastRun(emit emitter, summary *v1alpha1.RunSummary) {
	emit(lastFailed, oneIf(summary.Phase == v1alpha1.RunFailed))
	if summary.Missing != nil {
		emit(lastMissing, float64(summary.Missing.Count))
	} else if s.feed.FeedKind() == v1alpha1.KindDatasource && summary.Phase == v1alpha1.RunSucceeded {
		emit(lastMissing, 0)
	}
	if s.last == nil || s.last.Status.Number != summary.Number {
		return
	}
	if rows, isKnown := rowsOf(s.last); isKnown {
		emit(lastRows, float64(rows))
	}
	if duration, isKnown := durationOf(s.last); isKnown {
		emit(lastDuration, duration.Seconds())
	}
	if lateness, isKnown := latenessOf(s.last); isKnown {
		emit(lastLateness, lateness.Seconds())
	}
}

func (s feedState) exportActiveRun(emit emitter, active *v1alpha1.ActiveRun) {
	if s.active == nil || string(s.active.UID) != active.UID || s.active.DeletionTimestamp != nil {
		emit(activeInfo, 1, phaseDeleted, active.Name)
		return
	}
	status := s.active.Status
	emit(activeInfo, 1, string(cmp.Or(status.Phase, v1alpha1.RunPending)), active.Name)
	if status.Job == "" || status.StartTime == nil || status.Phase == v1alpha1.RunWaiting {
		return
	}
	timeout := s.feed.FeedSpec().TimeoutOrDefault()
	if s.job != nil && s.job.Spec.ActiveDeadlineSeconds != nil {
		// A Job keeps the timeout that it was made with.
		timeout = time.Duration(*s.job.Spec.ActiveDeadlineSeconds) * time.Second
	}
	emit(activeDeadline, float64(status.StartTime.Add(timeout).Unix()))
}

func rowsOf(run *v1alpha1.Run) (rows int64, isKnown bool) {
	if run.Status.Phase != v1alpha1.RunSucceeded || run.Status.Result == nil {
		return 0, false
	}
	return run.Status.Result.RowsWritten, true
}

func durationOf(run *v1alpha1.Run) (duration time.Duration, isKnown bool) {
	start, end := run.Status.StartTime, run.Status.CompletionTime
	if start == nil || end == nil {
		return 0, false
	}
	return max(0, end.Sub(start.Time)), true
}

// latenessOf is unknown for a backfill, which is late on purpose.
func latenessOf(run *v1alpha1.Run) (lateness time.Duration, isKnown bool) {
	if run.Status.StartTime == nil || run.Spec.Backfill || run.Status.Result != nil && run.Status.Result.Backfill {
		return 0, false
	}
	return max(0, run.Status.StartTime.Sub(run.At())), true
}
