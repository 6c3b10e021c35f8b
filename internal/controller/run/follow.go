package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/cache"
	"daybook.dev/daybook/internal/controller/job"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/lookup"
	"daybook.dev/daybook/internal/protocol/names"
)

const (
	// A pod that has yet to start is checked at growing intervals between these two.
	firstPodPoll   = 2 * time.Second
	slowestPodPoll = 30 * time.Second
	// jobPoll catches a Job that began and ended while its watch was down, for which no watch event comes.
	jobPoll = time.Minute
)

// getJob returns nil if there is no such Job. It tries the name of an Indexed Job too, since the feed's spec may
// have changed and so cannot say whether the Run has shards.
func getJob(ctx context.Context, reader client.Reader, namespace, name string) (*batchv1.Job, error) {
	for _, name := range slices.Compact([]string{name, names.IndexedJob(name)}) {
		into := &batchv1.Job{}
		if found, err := lookup.Get(ctx, reader, namespace, name, into); found || err != nil {
			return into, err
		}
	}
	return nil, nil
}

// follow gathers the state of the Run's Job and pods, and updates the Run from it.
func (r *reconciler) follow(ctx context.Context, run *v1alpha1.Run, current *batchv1.Job) (status.Progress, error) {
	if run.Status.StartTime == nil || run.Status.Job != current.Name { // The write that followed the Job's creation was lost.
		run.Status.StartTime = status.Seconds(r.Clock.Now())
	}
	run.Status.Job, run.Status.TimeZone, run.Status.NextLookTime = current.Name, job.TimeZone(current), nil
	if job.Cancelled(current) {
		// A Job that is deleted in the foreground outlasts its pod, and would report that pod as failed.
		return r.endWithoutJob(ctx, run)
	}
	pods, err := r.podsOf(ctx, current, run.Status.Attempts)
	if err != nil {
		return status.Progress{}, err
	}
	state := job.NewState(current, pods, status.ProgressOf(run))
	if subject := state.NotStarted(); subject != nil {
		if state.Events, err = r.eventsAbout(ctx, subject); err != nil {
			return status.Progress{}, err
		}
	}
	progress := applyJobState(run, current, state, r.Clock.Now())
	if cause := state.TransientError(); cause != "" && progress.Reason == status.ReasonRetriesExhausted && mayRetry(run) {
		return r.afterOutage(ctx, run, progress, cause)
	}
	return progress, nil
}

// applyJobState copies the attempts and the result into the Run's status, and decides when to check again.
func applyJobState(run *v1alpha1.Run, current *batchv1.Job, state job.State, now time.Time) status.Progress {
	if cause := state.Eviction(); cause != "" {
		// The evicted pod is about to be deleted, so the Run keeps the cause.
		status.ConditionsOf(&run.Status.ObjectStatus, run.Generation, now).Set(v1alpha1.ConditionDisrupted, metav1.ConditionTrue, "PodEvicted", cause)
	}
	progress, result := state.Progress()
	run.Status.Attempts, run.Status.Result = max(run.Status.Attempts, state.Attempts()), result

	switch until, isPoll := job.WaitsUntil(current); {
	case isPoll && (progress.Reason == string(v1alpha1.OutcomeNotReady) || progress.Reason == status.ReasonReportLost):
		return waitForFiles(run, until, now)
	case state.NotStarted() != nil:
		// Only Events say why a volume does not mount, and there are too many of them to watch.
		return progress.Requeue(min(max(now.Sub(run.Status.StartTime.Time)/4, firstPodPoll), slowestPodPoll))
	case !job.Ended(current):
		return progress.Requeue(jobPoll)
	default:
		return progress
	}
}

// podsOf returns a Job's pods from the cheapest source that has them all. The manager's cache holds no pod that has
// succeeded, so the API server's watch cache comes next. Both can lag behind the Job's end. A consistent read
// comes last, since it may scan the whole namespace.
func (r *reconciler) podsOf(ctx context.Context, current *batchv1.Job, seenBefore int32) ([]corev1.Pod, error) {
	var pods corev1.PodList
	namespace, ofJob := client.InNamespace(current.Namespace), client.MatchingLabels{batchv1.ControllerUidLabel: string(current.UID)}
	err := r.Client.List(ctx, &pods, namespace, client.MatchingFields{cache.ByJob: string(current.UID)})
	if err == nil && (current.Status.Succeeded > 0 || len(pods.Items) < int(seenBefore) || job.PodsAreStale(current, pods.Items)) {
		pods = corev1.PodList{}
		err = r.Live.List(ctx, &pods, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}, namespace, ofJob)
	}
	if err == nil && job.PodsAreStale(current, pods.Items) {
		pods = corev1.PodList{}
		err = r.Live.List(ctx, &pods, namespace, ofJob)
	}
	if err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	return pods.Items, nil
}

// endWithoutJob fails a Run whose Job someone has deleted, once its pods have stopped.
func (r *reconciler) endWithoutJob(ctx context.Context, run *v1alpha1.Run) (status.Progress, error) {
	const cause = "its Job was deleted before it ended"
	left, err := cache.Busy(ctx, r.Client, string(run.UID))
	if len(left) > 0 {
		return status.Running(status.ReasonStopping, cause+"; waiting for its pod to stop"), err
	}
	return status.Failed(status.ReasonJobDeleted, cause+": "+status.RepeatAdvice), err
}
