package job

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/protocol/handover"
	"daybook.dev/daybook/internal/protocol/report"
)

const podDeleted = "its pod was deleted before it ended"

// State is everything that says how a started Run is doing.
type State struct {
	// Events are about the object that NotStarted returns. The caller sets them, since they are costly to read.
	Events []corev1.Event

	job *batchv1.Job
	// allPods are oldest first. pods are the same or, with shards, the attempts of the one shard that is shown.
	allPods, pods []corev1.Pod
	// previous is the Run's saved progress. It keeps the cause of a failure after a deadline has deleted the pods.
	previous status.Progress
	shards   shardSummary
}

// NewState sorts the pods in place.
func NewState(job *batchv1.Job, pods []corev1.Pod, previous status.Progress) State {
	slices.SortFunc(pods, func(a, b corev1.Pod) int {
		// Timestamps are whole seconds, so the name breaks ties.
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	s := State{job: job, allPods: pods, pods: pods, previous: previous}
	s.selectShard()
	return s
}

// Starting is the progress of a Run whose Job was just created.
func Starting() status.Progress {
	return status.Pending(status.ReasonStarting, "waiting for its pod to start")
}

// Progress returns the Run's progress and, once the Job has ended, the worker's result if there is one.
func (s State) Progress() (status.Progress, *v1alpha1.RunResult) {
	switch end := endOf(s.job); {
	case end == nil && s.keepsPrevious():
		return s.previous, nil
	case end == nil:
		return s.withShards(s.underWay()), nil
	case end.Type == batchv1.JobComplete || s.shards.count == 0 && s.newestSuccess() != nil:
		progress, result := s.success()
		return s.withShards(progress), result
	default:
		return s.failure(end)
	}
}

// Attempts counts the Job's pods, including those that are gone.
func (s State) Attempts() int32 {
	return max(int32(len(s.allPods)), s.job.Status.Failed+s.job.Status.Succeeded)
}

// Eviction describes the latest pod that was evicted, or returns "".
func (s State) Eviction() string {
	for i := range slices.Backward(s.allPods) {
		if disruption := disruptionOf(&s.allPods[i]); disruption != nil {
			return causeOfDisruption(&s.allPods[i], disruption)
		}
	}
	return ""
}

// TransientError returns the error with which the worker ended the Job's last attempt, if it called that transient
// and nobody stopped it.
func (s State) TransientError() string {
	pod := s.newestPodIn(corev1.PodFailed)
	if pod == nil || WorkerExit(pod).ExitCode != handover.ExitTransient || pod.Status.Reason != "" || pod.DeletionTimestamp != nil {
		return ""
	}
	reported, _ := report.Decode(WorkerExit(pod).Message) // With no report there is no error.
	return reported.Error
}

// keepsPrevious reports a Job whose pods say less than the Run already knows. At a deadline they are deleted before
// the Job reports why, and that is not a failed attempt.
func (s State) keepsPrevious() bool {
	pod := s.newestPod()
	isStopping := condition(s.job, batchv1.JobFailureTarget) != nil || pod != nil && pod.DeletionTimestamp != nil && disruptionOf(pod) == nil
	if s.previous.IsTrouble() {
		return isStopping || pod == nil
	}
	return isStopping && (s.previous.Reason == status.ReasonStarting || s.previous.Reason == status.ReasonRunning)
}

func (s State) underWay() status.Progress {
	pod := s.newestPod()
	isFailing := condition(s.job, batchv1.JobFailureTarget) != nil
	if disruption := disruptionOf(pod); disruption != nil && !isFailing {
		return status.Running(status.ReasonRetrying, causeOfDisruption(pod, disruption))
	}
	if s.NotStarted() != nil {
		if cause := cmp.Or(startProblem(pod), currentWarning(s.Events)); cause != "" {
			return status.Pending(status.ReasonCannotStart, status.PodCannotStart+cause)
		}
	}
	if attempt := s.newestPodIn(corev1.PodFailed); attempt != nil && !s.isOutOfAttempts(attempt) {
		return status.Running(status.ReasonRetrying, "an attempt failed: "+causeOfFailure(attempt))
	}
	switch claims := s.job.Annotations[annotationClaims]; {
	case pod == nil && s.job.Status.Failed > 0 && !isFailing:
		return status.Running(status.ReasonRetrying, "an attempt failed: "+podDeleted)
	case s.NotStarted() == nil:
		return status.Running(status.ReasonRunning, "its pod is running")
	case claims != "" && awaitsVolumes(pod, s.Events):
		// Kubernetes reports a volume that does not attach only after two minutes.
		return status.Pending(status.ReasonStarting, "waiting for its node to attach and mount the volumes of its claims ("+claims+
			"): if this lasts, check those volumes and their storage driver")
	default:
		return Starting()
	}
}

// isOutOfAttempts reports a failed attempt that will not be retried: the Job is about to fail.
func (s State) isOutOfAttempts(attempt *corev1.Pod) bool {
	return WorkerExit(attempt).ExitCode == handover.ExitPermanent || ptr.Deref(cmp.Or(s.job.Spec.BackoffLimitPerIndex, s.job.Spec.BackoffLimit), 0) == 0
}

func (s State) success() (status.Progress, *v1alpha1.RunResult) {
	if pod := s.newestSuccess(); pod != nil {
		if reported, err := report.Decode(WorkerExit(pod).Message); err == nil && reported.Result.Outcome != "" {
			message := report.Success(&reported.Result)
			return status.Progress{Phase: v1alpha1.RunSucceeded, Reason: string(reported.Result.Outcome), Message: message}, s.resultOf(reported, pod)
		}
	}
	return status.Progress{Phase: v1alpha1.RunSucceeded, Reason: status.ReasonReportLost, Message: "the Job succeeded, but its report was lost"}, nil
}

func (s State) failure(end *batchv1.JobCondition) (status.Progress, *v1alpha1.RunResult) {
	var cause string
	var result *v1alpha1.RunResult
	if s.previous.IsTrouble() {
		cause = s.previous.Message
	}
	if end.Reason == batchv1.JobReasonDeadlineExceeded {
		if s.previous.Reason == status.ReasonStarting {
			cause = s.previous.Message
		}
		if pod := s.newestPod(); pod != nil && pod.Status.Reason == podLost {
			cause = causeOfFailure(pod)
		}
		return status.TimedOut(time.Duration(ptr.Deref(s.job.Spec.ActiveDeadlineSeconds, 0))*time.Second, cause), nil
	}
	if pod := s.newestPodIn(corev1.PodFailed); pod != nil {
		cause = causeOfFailure(pod)
		if reported, err := report.Decode(WorkerExit(pod).Message); err == nil {
			result = s.resultOf(reported, pod)
		}
	}
	cause = cmp.Or(cause, podDeleted+": "+status.RepeatAdvice)
	if end.Reason == batchv1.JobReasonPodFailurePolicy {
		return status.Failed(status.ReasonPermanentFault, cause), result
	}
	attempts := report.Count(max(1, s.job.Status.Failed), "attempt")
	if retries := s.job.Spec.BackoffLimitPerIndex; retries != nil {
		attempts = report.Count(*retries+1, "attempt") + " of shard " + ptr.Deref(s.job.Status.FailedIndexes, s.shards.shown)
	}
	return status.Failed(status.ReasonRetriesExhausted, fmt.Sprintf("gave up after %s: %s", attempts, cause)), result
}

func (s State) resultOf(reported report.Report, pod *corev1.Pod) *v1alpha1.RunResult {
	// One shard reports the page, and it may not be the one that is shown. A success's page does not tell of a failure.
	for _, other := range slices.Backward(s.allPods) {
		if s.shards.count > 0 && len(reported.Result.Page) == 0 && other.Status.Phase == pod.Status.Phase {
			its, _ := report.Decode(WorkerExit(&other).Message)
			reported.Result.Page = its.Result.Page
		}
	}
	if reported.Abridged {
		logOf := "job/" + s.job.Name
		if s.shards.count > 0 {
			logOf = pod.Name
		}
		const maxNotes = 99
		notes := reported.Result.Notes[:min(maxNotes, len(reported.Result.Notes))]
		reported.Result.Notes = slices.Concat(notes, []string{"this report was cut; the whole of it is in the log: kubectl logs " + logOf})
	}
	return &reported.Result
}

// NotStarted returns the pod that has yet to run, the Job while it has no pod, or nil.
func (s State) NotStarted() client.Object {
	switch pod := s.newestPod(); {
	case endOf(s.job) != nil:
		return nil
	case pod == nil:
		return s.job
	case pod.Status.Phase == corev1.PodPending:
		return pod
	default:
		return nil
	}
}

func (s State) newestPod() *corev1.Pod {
	if len(s.pods) == 0 {
		return nil
	}
	return &s.pods[len(s.pods)-1]
}

func (s State) newestPodIn(phase corev1.PodPhase) *corev1.Pod {
	for i := range slices.Backward(s.pods) {
		if s.pods[i].Status.Phase == phase {
			return &s.pods[i]
		}
	}
	return nil
}

// newestSuccess goes by the worker's container, since a sidecar that has crashed fails the pod.
func (s State) newestSuccess() *corev1.Pod {
	for i := range slices.Backward(s.pods) {
		if end := WorkerExit(&s.pods[i]); s.pods[i].Status.Phase == corev1.PodSucceeded || end.ExitCode == 0 && end.Message != "" {
			return &s.pods[i]
		}
	}
	return nil
}

func condition(job *batchv1.Job, name batchv1.JobConditionType) *batchv1.JobCondition {
	for i, c := range job.Status.Conditions {
		if c.Type == name && c.Status == corev1.ConditionTrue {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}

// endOf returns the condition that ended a Job, which Kubernetes sets only after its pods have stopped.
func endOf(job *batchv1.Job) *batchv1.JobCondition {
	return cmp.Or(condition(job, batchv1.JobComplete), condition(job, batchv1.JobFailed))
}

// Ended reports whether a Job is complete or has failed.
func Ended(job *batchv1.Job) bool { return endOf(job) != nil }

// Cancelled reports a Job that is being deleted and has not completed.
func Cancelled(job *batchv1.Job) bool {
	return job.DeletionTimestamp != nil && condition(job, batchv1.JobComplete) == nil
}

// PodsAreStale reports a list of pods that was read before the Job's end: some are missing or still running.
func PodsAreStale(job *batchv1.Job, pods []corev1.Pod) bool {
	return Ended(job) && (len(pods) < int(job.Status.Failed+job.Status.Succeeded) ||
		slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return !PodStopped(&pod) }))
}
