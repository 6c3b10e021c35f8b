package feed

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/timing"
)

// refreshesKept is ample, since the same manager passes each refresh to its Outputs as soon as it is recorded.
const refreshesKept = 10

// record copies the result of the active Run, which has just ended, into the feed's status.
func (s *state) record(run *v1alpha1.Run) {
	ended := status.ProgressOf(run).Event()
	ended.Reason, ended.Note = "Run"+string(run.Status.Phase), fmt.Sprintf("Run %s: %s", run.Name, ended.Note)
	succeeded := run.Status.Phase == v1alpha1.RunSucceeded
	if !succeeded || !status.IsOwnSync(run) {
		s.events = append(s.events, ended)
	}
	// A first delivery that was owed is as good as the Run that failed to make it, unless a later one has run.
	last := s.status.LastRun
	isFresh := succeeded && (status.IsRoutine(run) || status.IsForBook(run) && run.Spec.Revision == 1 && (last == nil || !last.At.After(run.At())))
	if s.isLastRun(run) {
		s.status.LastRun = new(status.Summary(run))
	}
	switch feed := s.feed.(type) {
	case *v1alpha1.Output:
		recordDelivery(&feed.Status, run)
	case *v1alpha1.Datasource:
		isFresh = isFresh && !foundNothing(run.Status.Result, feed.Status.Refreshes)
		if succeeded {
			recordRefresh(&feed.Status, run, s.now)
		} else if result := run.Status.Result; result != nil {
			feed.Status.Table = cmp.Or(result.Table, feed.Status.Table) // It may have loaded late values before it failed.
		}
	}
	if isFresh {
		s.status.LastSuccessTime = run.Status.CompletionTime
	}
}

// isLastRun reports whether a Run takes the place of status.lastRun. None may hide a failure that it did not put right.
func (s *state) isLastRun(run *v1alpha1.Run) bool {
	last := s.status.LastRun
	hasFailure := last != nil && last.Phase == v1alpha1.RunFailed
	switch run.Spec.Task {
	case "":
		return !hasFailure || last.Backfill || !run.At().Before(last.At.Time)
	case v1alpha1.TaskRepair:
		return status.IsRoutine(run) || hasFailure && run.Status.Phase == v1alpha1.RunSucceeded && !s.isOutOfStep() && book.CountTrouble(s.copy.Days) == 0
	default:
		return false
	}
}

// foundNothing reports a successful refresh that found no data, and so does not make the Datasource fresh.
func foundNothing(result *v1alpha1.RunResult, earlier []v1alpha1.Refresh) bool {
	switch {
	case result == nil:
		return false
	case result.Outcome == v1alpha1.OutcomeUpToDate:
		// It did not contact the source, so the previous answer stands.
		return len(earlier) > 0 && earlier[len(earlier)-1].FoundNothing
	case result.PagesRead > 0:
		return result.RowsRead == 0
	default:
		// A range of several days keeps finding old, unchanged files after the sender has stopped.
		return result.Outcome == v1alpha1.OutcomeNoData || result.FilesRead == 0 && result.Missing != nil
	}
}

func recordRefresh(source *v1alpha1.DatasourceStatus, run *v1alpha1.Run, now time.Time) {
	if result := run.Status.Result; result != nil {
		source.Table = cmp.Or(result.Table, source.Table)
		source.LastRefresh = cmp.Or(result.LastRefresh, source.LastRefresh)
		if run.Spec.Task == v1alpha1.TaskRollback && result.Outcome == v1alpha1.OutcomeCommitted {
			source.LastRefresh = result.LastRefresh
		}
	} else if source.Table != nil {
		// The report was lost. With no snapshot named, Outputs read the table's current one.
		source.Table.Snapshot = ""
	}
	if !status.IsRoutine(run) {
		return
	}
	ended := now.Truncate(time.Microsecond)
	if n := len(source.Refreshes); n > 0 {
		ended = wallclock.Later(source.Refreshes[n-1].Ended.Add(time.Microsecond), ended)
	}
	source.Refreshes = append(source.Refreshes, v1alpha1.Refresh{
		Number: run.Status.Number, At: *status.Seconds(run.At()), Ended: metav1.NewMicroTime(ended),
		Snapshot:  ptr.Deref(source.Table, v1alpha1.TableStatus{}).Snapshot,
		Unchanged: timing.ChangedNothing(run.Status.Result), FoundNothing: foundNothing(run.Status.Result, source.Refreshes),
	})
	source.Refreshes = source.Refreshes[max(0, len(source.Refreshes)-refreshesKept):]
}

// recordDelivery remembers the last delivery for the time of a refresh. A failure clears it, since the destination's
// contents are then unknown.
func recordDelivery(output *v1alpha1.OutputStatus, run *v1alpha1.Run) {
	isForRefresh := status.Trigger(run) == v1alpha1.TriggerRefresh || len(run.Spec.Parameters) == 0 &&
		slices.ContainsFunc(output.RefreshesSeen, func(cursor v1alpha1.SeenRefresh) bool { return cursor.Refresh.At.Time.Equal(run.At()) })
	switch {
	case !isForRefresh, run.Spec.Task != "":
	case run.Status.Phase == v1alpha1.RunSucceeded:
		output.LastDelivery = &v1alpha1.Delivery{At: *status.Seconds(run.At()), Snapshots: ptr.Deref(run.Status.Result, v1alpha1.RunResult{}).SnapshotsRead}
	default:
		output.LastDelivery = nil
	}
}
