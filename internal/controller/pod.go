package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"daybook.dev/daybook/internal/controller/cluster"
	"daybook.dev/daybook/internal/controller/job"
)

// annotationEnded has the kubelet look at the pod at once. A change of status alone it would undo.
const annotationEnded = "daybook.dev/ended-at-version"

// podReconciler ends the pods that Kubernetes would wait for without end. It needs no Run, since a pod can outlive its own.
type podReconciler struct{ cluster.Access }

func setupPods(mgr ctrl.Manager, access cluster.Access) error {
	mayNotEnd := predicate.NewPredicateFuncs(func(pod client.Object) bool { return job.EndingOf(pod.(*corev1.Pod)) != nil })
	return ctrl.NewControllerManagedBy(mgr).For(&corev1.Pod{}, builder.WithPredicates(mayNotEnd)).
		WithOptions(controller.Options{MaxConcurrentReconciles: cluster.Workers}).Complete(reconcile.AsReconciler(access.Client, podReconciler{access}))
}

// Reconcile sets the pod's last phase. The Job then counts it, the scheduler forgets it, and its kubelet stops what is
// left of it. Deleting it instead would lose its report and its log.
func (r podReconciler) Reconcile(ctx context.Context, pod *corev1.Pod) (ctrl.Result, error) {
	ending := job.EndingOf(pod)
	if ending == nil {
		return ctrl.Result{}, nil
	}
	if left := ending.NotBefore.Sub(r.Clock.Now()); left > 0 {
		return ctrl.Result{RequeueAfter: left}, nil
	}
	patch := client.MergeFromWithOptions(pod.DeepCopy(), client.MergeFromWithOptimisticLock{})
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, annotationEnded, pod.ResourceVersion)
	pod.Status.Phase, pod.Status.Reason = ending.Phase, ending.Reason
	if err := r.Client.Status().Patch(ctx, pod, patch); err != nil {
		return ctrl.Result{}, cluster.IgnoreStale(err)
	}
	log.FromContext(ctx).Info("Pod ended", "run", job.OwnerOf(pod).Run, "phase", ending.Phase, "reason", ending.Reason)
	return ctrl.Result{}, nil
}
