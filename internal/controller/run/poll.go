package run

import (
	"context"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/due"
	"daybook.dev/daybook/internal/protocol/names"
	"daybook.dev/daybook/internal/protocol/report"
)

// waitForFiles schedules the next poll after one that found files missing or lost its report. Repeating the latter is
// safe, since a worker finds its Run's earlier commit.
func waitForFiles(run *v1alpha1.Run, until, now time.Time) status.Progress {
	next := wallclock.Earlier(now.Add(due.PollInterval), until)
	if files := run.Status.Due; files != nil && run.Status.StartTime.Before(&files.Time) && files.Time.Time.Before(next) {
		next = files.Time.Time
	}
	noteOverdue(run)
	waitUntil(run, next)
	run.Status.Outage = nil

	message := []string{"waiting for files until " + until.Format(time.RFC3339)}
	if result := run.Status.Result; result != nil {
		if result.Missing != nil {
			message = append(message, report.Missing(result.Missing))
		}
		message = append(message, result.Notes...)
	}
	return status.Progress{Phase: v1alpha1.RunWaiting, Reason: status.ReasonWaitingForFiles, Message: strings.Join(message, "; ")}
}

// waitUntil leaves a Run with no Job until a time, at which it gets a new one.
func waitUntil(run *v1alpha1.Run, next time.Time) {
	run.Status.Looks++
	run.Status.Job, run.Status.NextLookTime = "", status.Seconds(next)
}

// betweenPolls deletes the last poll's Job, which status has recorded by now, and starts the next poll when it is due.
func (r *reconciler) betweenPolls(ctx context.Context, run *v1alpha1.Run) (status.Progress, error) {
	last, err := getJob(ctx, r.Live, run.Namespace, names.JobOfPoll(run, run.Status.Looks-1))
	if err == nil && last != nil {
		err = client.IgnoreNotFound(r.Client.Delete(ctx, last, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	}
	if err != nil {
		return status.Progress{}, fmt.Errorf("removing the last poll's Job: %w", err)
	}
	if err := r.slots.Release(ctx, client.ObjectKeyFromObject(run)); err != nil {
		return status.Progress{}, err
	}
	parent, others, err := r.queueOf(ctx, run)
	if err != nil {
		return status.Progress{}, err
	}
	if end, givesWay := restGivesWay(run, others); givesWay {
		return end, nil
	}
	if run.Status.Outage != nil && parent != nil {
		if end, givesWay := giveWay(run, parent, others, r.Clock.Now()); givesWay {
			run.Status.NextLookTime = nil
			return end, nil
		}
		if next := parent.FeedStatus().NextScheduleTime; next != nil && next.Before(run.Status.NextLookTime) {
			return status.ProgressOf(run).Requeue(next.Sub(r.Clock.Now())), nil
		}
	}
	if left := run.Status.NextLookTime.Sub(r.Clock.Now()); left > 0 {
		return status.ProgressOf(run).Requeue(left), nil
	}
	run.Status.NextLookTime = nil
	return r.start(ctx, run)
}
