package job

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"daybook.dev/daybook/internal/protocol/report"
)

const (
	// exitKilled is the exit code of a process that got SIGKILL.
	exitKilled  = 137
	raiseMemory = "raise spec.worker.resources.limits.memory"
	// podEvicted is the reason of a pod that its kubelet stopped to free memory or disk.
	podEvicted = "Evicted"
	// evictedForTaint is the reason of DisruptionTarget on a node that has been unreachable for some minutes.
	evictedForTaint = "DeletionByTaintManager"
)

// PodStopped reports whether a pod has succeeded or failed.
func PodStopped(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// WorkerExit returns how the worker's container ended, or the zero value if it has not.
func WorkerExit(pod *corev1.Pod) corev1.ContainerStateTerminated {
	for _, container := range pod.Status.ContainerStatuses {
		if container.Name == WorkerContainer && container.State.Terminated != nil {
			return *container.State.Terminated
		}
	}
	return corev1.ContainerStateTerminated{}
}

// startProblem returns why a pod does not start, according to its own status.
func startProblem(pod *corev1.Pod) string {
	if pod == nil {
		return ""
	}
	for _, container := range pod.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil && waiting.Message != "" {
			return waiting.Reason + ": " + waiting.Message
		}
	}
	if unscheduled := podCondition(pod, corev1.PodScheduled, corev1.ConditionFalse); unscheduled != nil {
		return unscheduled.Message
	}
	return ""
}

func podCondition(pod *corev1.Pod, name corev1.PodConditionType, status corev1.ConditionStatus) *corev1.PodCondition {
	for i, condition := range pod.Status.Conditions {
		if condition.Type == name && condition.Status == status {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}

// currentWarning returns the latest warning that still applies. Mount warnings are obsolete once the volumes are
// mounted. Scheduling warnings are left to the pod's condition, which is cleared when they stop applying.
func currentWarning(events []corev1.Event) string {
	mounted := hasMounted(events)
	warnings := slices.DeleteFunc(slices.Clone(events), func(e corev1.Event) bool {
		return e.Type != corev1.EventTypeWarning || e.Reason == "FailedScheduling" ||
			mounted && (e.Reason == "FailedMount" || e.Reason == "FailedAttachVolume")
	})
	if len(warnings) == 0 {
		return ""
	}
	seen := func(e corev1.Event) int64 { return max(e.LastTimestamp.UnixMicro(), e.EventTime.UnixMicro()) }
	return slices.MaxFunc(warnings, func(a, b corev1.Event) int { return cmp.Compare(seen(a), seen(b)) }).Message
}

// hasMounted infers the mounts from the image pull, which the kubelet starts after them. The pod's status lags during a
// pull.
func hasMounted(events []corev1.Event) bool {
	return slices.ContainsFunc(events, isPull)
}

func isPull(e corev1.Event) bool { return e.Reason == "Pulling" || e.Reason == "Pulled" }

// ExplainsStart reports an Event that State.Events needs.
func ExplainsStart(e corev1.Event) bool {
	return (e.InvolvedObject.Kind == "Job" || e.InvolvedObject.Kind == "Pod") && (e.Type == corev1.EventTypeWarning || isPull(e))
}

// awaitsVolumes reports a pod that its kubelet has accepted and whose volumes are not yet mounted.
func awaitsVolumes(pod *corev1.Pod, events []corev1.Event) bool {
	return pod != nil && podCondition(pod, corev1.PodReadyToStartContainers, corev1.ConditionFalse) != nil && !hasMounted(events)
}

// disruptionOf returns the DisruptionTarget condition of a pod that is being evicted. The condition alone does not
// prove that: the eviction may never happen.
func disruptionOf(pod *corev1.Pod) *corev1.PodCondition {
	if pod == nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase != corev1.PodFailed && pod.DeletionTimestamp == nil {
		return nil
	}
	return podCondition(pod, corev1.DisruptionTarget, corev1.ConditionTrue)
}

func causeOfDisruption(pod *corev1.Pod, disruption *corev1.PodCondition) string {
	if disruption.Reason == evictedForTaint && (!PodStopped(pod) || pod.Status.Reason == podLost) {
		return fmt.Sprintf("the node of its pod %s is tainted, and has not reported that the pod stopped: "+
			"if that node is down, delete it or give it the taint %s", pod.Name, corev1.TaintNodeOutOfService)
	}
	cause := fmt.Sprintf("its pod %s was evicted (%s); another takes its place, and no retry is used up",
		pod.Name, strings.TrimRight(disruption.Message, ". "))
	switch {
	case disruption.Reason == corev1.PodReasonPreemptionByScheduler:
		return cause + ": if this recurs, set spec.worker.priorityClassName"
	case pod.Status.Reason == podEvicted:
		return cause + ": if this recurs, raise spec.worker.resources.requests"
	default:
		return cause
	}
}

// causeOfFailure prefers the node's reason for stopping the pod to the worker's error, which is then only a
// consequence.
func causeOfFailure(pod *corev1.Pod) string {
	end := WorkerExit(pod)
	reported, _ := report.Decode(end.Message)
	switch {
	case end.Reason == "OOMKilled":
		return "the worker ran out of memory: " + raiseMemory
	case pod.Status.Reason == podEvicted && strings.Contains(pod.Status.Message, `"`+scratchVolume+`"`):
		return "the worker ran out of scratch space: raise spec.worker.scratchSize"
	case pod.Status.Reason == podEvicted && strings.Contains(pod.Status.Message, "ephemeral") && disruptionOf(pod) == nil:
		return "the worker used more disk than its limit: raise spec.worker.resources.limits.ephemeral-storage, and the request with it"
	case pod.Status.Reason == podLost:
		return "the node of its pod " + pod.Name + " stopped answering"
	case pod.Status.Reason != "":
		return fmt.Sprintf("its pod was stopped (%s): %s", pod.Status.Reason, pod.Status.Message)
	case reported.Error != "":
		return reported.Error
	case end.ExitCode == 0 && end.Message != "":
		return "the worker succeeded, but an injected sidecar failed: see kubectl describe pod " + pod.Name
	case end.ExitCode == exitKilled && end.Reason == "Error" && pod.DeletionTimestamp == nil:
		// The container runtime may see the process exit before the kernel reports the OOM kill.
		return "the worker was killed, most likely because it ran out of memory: " + raiseMemory
	default:
		return strings.TrimSpace(fmt.Sprintf("the worker ended with exit code %d and no report: see kubectl logs %s %s", end.ExitCode, pod.Name, end.Message))
	}
}
