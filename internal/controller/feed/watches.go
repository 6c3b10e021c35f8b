package feed

import (
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/cache"
	"daybook.dev/daybook/internal/controller/cluster"
	"daybook.dev/daybook/internal/controller/job"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/lookup"
)

// Setup adds the controller for Datasources or for Outputs.
func Setup(mgr ctrl.Manager, access cluster.Access, kind string) error {
	r := &reconciler{Access: access, kind: kind}
	feeds := ctrl.NewControllerManagedBy(mgr).
		For(lookup.NewFeed(r.kind)).
		WithOptions(controller.Options{MaxConcurrentReconciles: cluster.Workers}).
		Watches(&v1alpha1.Run{}, handler.EnqueueRequestsFromMapFunc(r.parentOfRun), builder.WithPredicates(concernsParent)).
		Watches(&batchv1.Job{}, handler.EnqueueRequestsFromMapFunc(r.parentOfOrphan)).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(r.parentOfOrphan)).
		Watches(&v1alpha1.Connection{}, r.feedsNaming(cache.ByConnection)).
		Watches(&v1alpha1.Calendar{}, r.feedsNaming(cache.ByCalendar), builder.WithPredicates(predicate.GenerationChangedPredicate{}))
	if r.kind == v1alpha1.KindOutput {
		feeds = feeds.Watches(&v1alpha1.Datasource{}, r.feedsNaming(cache.BySource))
	}
	return feeds.Complete(r)
}

// never is a time by which any outage is trouble.
var never = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// concernsParent filters out the status updates of a Run that is under way, unless they affect its feed.
var concernsParent = predicate.Funcs{UpdateFunc: func(change event.UpdateEvent) bool {
	before, run := change.ObjectOld.(*v1alpha1.Run), change.ObjectNew.(*v1alpha1.Run)
	return !status.IsOutstanding(before) || !status.IsOutstanding(run) || before.UID != run.UID ||
		status.Trigger(before) != status.Trigger(run) || status.IsBackfill(before) != status.IsBackfill(run) ||
		status.Stuck(before, never) != status.Stuck(run, never)
}}

func (r *reconciler) parentOfRun(_ context.Context, object client.Object) []reconcile.Request {
	if kind, name := object.(*v1alpha1.Run).Spec.Parent(); kind == r.kind {
		return cache.Request(object.GetNamespace(), name)
	}
	return nil
}

// parentOfOrphan maps the Job or pod of a deleted Run to its feed. That Run stays the active one until they have
// stopped.
func (r *reconciler) parentOfOrphan(ctx context.Context, object client.Object) []reconcile.Request {
	owner, run := job.OwnerOf(object), &v1alpha1.Run{}
	if owner.ParentKind != r.kind {
		return nil
	}
	if found, _ := lookup.Get(ctx, r.Client, object.GetNamespace(), owner.Run, run); found && string(run.UID) == owner.RunUID {
		return nil
	}
	return cache.Request(object.GetNamespace(), owner.Parent)
}

func (r *reconciler) feedsNaming(field string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		var feeds client.ObjectList = &v1alpha1.DatasourceList{}
		if r.kind == v1alpha1.KindOutput {
			feeds = &v1alpha1.OutputList{}
		}
		return cache.Requests(ctx, r.Client, feeds, object.GetNamespace(), field, object.GetName())
	})
}
