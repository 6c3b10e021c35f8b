package status

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
)

// The reasons of a Run's condition Succeeded. A Run that succeeded has its outcome as the reason.
const (
	ReasonQueued           = "Queued"
	ReasonObjectAbsent     = "ObjectAbsent"
	ReasonWaitingForSource = "WaitingForSource"
	ReasonWaitingForFiles  = "WaitingForFiles"
	ReasonWaitingToRetry   = "WaitingToRetry"
	ReasonWaitingForSlot   = "WaitingForSlot"
	ReasonStarting         = "Starting"
	ReasonCannotStart      = "CannotStart"
	ReasonRunning          = "Running"
	ReasonRetrying         = "Retrying"
	ReasonStopping         = "Stopping"

	ReasonReportLost       = "ReportLost"
	ReasonRefused          = "Refused"
	ReasonRestored         = "Restored"
	ReasonSourceFailed     = "SourceFailed"
	ReasonPermanentFault   = "LastingFault"
	ReasonRetriesExhausted = "RetriesExhausted"
	ReasonTimedOut         = "TimedOut"
	ReasonJobDeleted       = "JobDeleted"
)

// RepeatAdvice ends the message about a Run that someone interrupted.
const RepeatAdvice = "create another Run to repeat it"

// WaitingForRefresh begins the message of a Run that waits for a source. It stays in the message if the Run times out.
const WaitingForRefresh = "waiting for a refresh of Datasource"

// PodCannotStart begins the message of a Run whose pod has not started for a known cause.
const PodCannotStart = "its pod cannot start: "

// Progress is a Run's phase, with the reason and message of its condition Succeeded.
type Progress struct {
	Phase           v1alpha1.RunPhase
	Reason, Message string
	// RequeueAfter is set when the Run waits for something that no watch reports.
	RequeueAfter time.Duration
}

// Pending returns a Progress in that phase.
func Pending(reason, message string) Progress {
	return Progress{Phase: v1alpha1.RunPending, Reason: reason, Message: message}
}

// Running returns a Progress in that phase.
func Running(reason, message string) Progress {
	return Progress{Phase: v1alpha1.RunRunning, Reason: reason, Message: message}
}

// Failed returns a Progress in that phase.
func Failed(reason, message string) Progress {
	return Progress{Phase: v1alpha1.RunFailed, Reason: reason, Message: message}
}

// TimedOut returns the failure of a Run that exceeded spec.timeout. The cause may be empty.
func TimedOut(timeout time.Duration, cause string) Progress {
	return Failed(ReasonTimedOut, strings.TrimSuffix(fmt.Sprintf("not done within spec.timeout (%s): %s", timeout, cause), ": "))
}

// Requeue returns p with RequeueAfter set.
func (p Progress) Requeue(after time.Duration) Progress {
	p.RequeueAfter = after
	return p
}

// ProgressOf reads back what ApplyTo has written.
func ProgressOf(run *v1alpha1.Run) Progress {
	p := Progress{Phase: run.Status.Phase}
	if condition := meta.FindStatusCondition(run.Status.Conditions, v1alpha1.ConditionSucceeded); condition != nil {
		p.Reason, p.Message = condition.Reason, condition.Message
	}
	return p
}

// ApplyTo sets the Run's status.
func (p Progress) ApplyTo(run *v1alpha1.Run, now time.Time) {
	run.Status.Phase, run.Status.At, run.Status.Number = p.Phase, Seconds(run.At()), Number(run)
	if run.Ended() {
		run.Status.CompletionTime = Seconds(now)
	}
	Conditions{&run.Status.ObjectStatus, run.Generation, now}.Set(v1alpha1.ConditionSucceeded, Succeeded(p.Phase), p.Reason, p.Message)
}

// Succeeded returns a phase as the status of a condition.
func Succeeded(phase v1alpha1.RunPhase) metav1.ConditionStatus {
	switch phase {
	case v1alpha1.RunSucceeded:
		return metav1.ConditionTrue
	case v1alpha1.RunFailed:
		return metav1.ConditionFalse
	default:
		return metav1.ConditionUnknown
	}
}

// IsTrouble reports a Run that has failed, cannot start or is being retried.
func (p Progress) IsTrouble() bool {
	return p.Phase == v1alpha1.RunFailed || p.Reason == ReasonCannotStart || p.Reason == ReasonRetrying || p.Reason == ReasonWaitingToRetry
}

// Event is a Kubernetes Event, to be emitted once the status that it describes is saved.
type Event struct{ Type, Reason, Note string }

// Warning returns an Event of that type.
func Warning(reason, note string) Event { return Event{corev1.EventTypeWarning, reason, note} }

// Event returns the Event that announces p.
func (p Progress) Event() Event {
	if p.IsTrouble() {
		return Warning(p.Reason, p.Message)
	}
	return Event{corev1.EventTypeNormal, p.Reason, p.Message}
}
