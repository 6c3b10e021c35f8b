package job

import (
	"cmp"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"daybook.dev/daybook/internal/calendar/wallclock"
)

const (
	// podLost is the reason of a pod whose node never reported its end.
	podLost = "NodeLost"
	// deadlineMargin lets the Job's deadline come before its pod's.
	deadlineMargin = 30 * time.Second
	// stopMargin covers a pod's grace period, and clocks that differ.
	stopMargin = time.Minute
)

// podDeadline is for the kubelet, which enforces it even while it is cut off from the cluster.
func podDeadline(timeout time.Duration) *int64 {
	return new(int64(min(math.Ceil(timeout.Seconds()+deadlineMargin.Seconds()), math.MaxInt32)))
}

// Ending is the status that the manager gives to a pod whose kubelet will not.
type Ending struct {
	Phase     corev1.PodPhase
	Reason    string
	NotBefore time.Time
}

// EndingOf returns nil for a pod that has ended, or can be left to end by itself.
func EndingOf(pod *corev1.Pod) *Ending {
	switch {
	case PodStopped(pod) || pod.Labels[LabelRunUID] == "":
		return nil
	case waitsForSidecar(pod) && WorkerExit(pod).ExitCode == 0:
		return &Ending{Phase: corev1.PodSucceeded}
	case waitsForSidecar(pod):
		return &Ending{Phase: corev1.PodFailed}
	case pod.DeletionTimestamp != nil:
		return &Ending{Phase: corev1.PodFailed, Reason: podLost, NotBefore: stoppedBy(pod)}
	default:
		return nil
	}
}

// waitsForSidecar reports a pod whose worker has exited while an injected container goes on. Native sidecars are init
// containers, which the kubelet stops.
func waitsForSidecar(pod *corev1.Pod) bool {
	containers := pod.Status.ContainerStatuses
	return slices.ContainsFunc(containers, func(c corev1.ContainerStatus) bool { return c.Name == WorkerContainer && c.State.Terminated != nil }) &&
		slices.ContainsFunc(containers, func(c corev1.ContainerStatus) bool { return c.State.Terminated == nil })
}

// stoppedBy returns when a deleted pod has stopped, even on a node that never heard of the deletion. Until then its
// worker may be writing, so no other may take its place.
func stoppedBy(pod *corev1.Pod) time.Time {
	// The node may have started it without reporting that.
	start := cmp.Or(pod.Status.StartTime, pod.DeletionTimestamp)
	// A pod of an earlier release has no deadline.
	seconds := ptr.Deref(pod.Spec.ActiveDeadlineSeconds, int64(time.Hour.Seconds()))
	deadline := start.Add(time.Duration(seconds) * time.Second)
	return wallclock.Later(deadline, pod.DeletionTimestamp.Time).Add(stopMargin)
}
