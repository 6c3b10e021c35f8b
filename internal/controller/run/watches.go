package run

import (
	"context"

	"github.com/go-logr/logr"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/cache"
	"daybook.dev/daybook/internal/controller/cluster"
	"daybook.dev/daybook/internal/controller/job"
	"daybook.dev/daybook/internal/controller/slots"
	"daybook.dev/daybook/internal/controller/status"
)

// Options are the manager's settings for Runs.
type Options struct {
	WorkerImage string
	// MaxActiveRuns caps the Runs that have a Job at once, in all namespaces together. 0 means no cap.
	MaxActiveRuns   int
	TableClaimSize  resource.Quantity
	TableClaimClass string
	IsAutopilot     bool
}

// Setup adds the controller for Runs.
func Setup(mgr ctrl.Manager, access cluster.Access, options Options) error {
	holders := func(ctx context.Context) ([]job.Owner, error) { return cache.Busy(ctx, access.Client, cache.AnyRun) }
	r := &reconciler{Access: access, Options: options, slots: slots.New(holders, access.Clock, options.MaxActiveRuns)}
	specChanged := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.Run{}, builder.WithPredicates(skipHistory)).
		WithOptions(controller.Options{MaxConcurrentReconciles: cluster.Workers, LogConstructor: logger(mgr.GetLogger())}).
		Watches(&batchv1.Job{}, handler.EnqueueRequestsFromMapFunc(owningRun)).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(owningRun)).
		Watches(&v1alpha1.Run{}, handler.EnqueueRequestsFromMapFunc(r.runsRetrying), builder.WithPredicates(isQueued)).
		Watches(&v1alpha1.Datasource{}, handler.EnqueueRequestsFromMapFunc(r.activeRunsReading)).
		Watches(&v1alpha1.Output{}, handler.EnqueueRequestsFromMapFunc(r.activeRunsReading)).
		Watches(&v1alpha1.Datasource{}, r.runsWaiting(status.ReasonObjectAbsent), specChanged).
		Watches(&v1alpha1.Output{}, r.runsWaiting(status.ReasonObjectAbsent), specChanged).
		Watches(&v1alpha1.Connection{}, r.runsWaiting(status.ReasonObjectAbsent, status.ReasonWaitingForSlot)).
		WatchesRawSource(source.Func(r.slots.SetQueue)).
		Complete(r)
}

// skipHistory keeps the Runs that had ended before the manager started out of the queue.
var skipHistory = predicate.Funcs{CreateFunc: func(added event.CreateEvent) bool {
	run := added.Object.(*v1alpha1.Run)
	return !added.IsInInitialList || !run.Ended() || status.IsShow(run)
}}

// isQueued passes a new Run, to which one that waits to retry may have to give way.
var isQueued = predicate.Funcs{
	CreateFunc: func(added event.CreateEvent) bool { return status.IsOutstanding(added.Object.(*v1alpha1.Run)) },
	UpdateFunc: func(event.UpdateEvent) bool { return false },
	DeleteFunc: func(event.DeleteEvent) bool { return false },
}

func owningRun(_ context.Context, jobOrPod client.Object) []reconcile.Request {
	return cache.Request(jobOrPod.GetNamespace(), job.OwnerOf(jobOrPod).Run)
}

// activeRunsReading maps a feed to its active Run, and to those of the Outputs that may be waiting for it.
func (r *reconciler) activeRunsReading(ctx context.Context, feed client.Object) []reconcile.Request {
	feeds := []client.Object{feed}
	if _, isSource := feed.(*v1alpha1.Datasource); isSource {
		feeds = append(feeds, cache.Find(ctx, r.Client, &v1alpha1.OutputList{}, feed.GetNamespace(), cache.BySource, feed.GetName())...)
	}
	var requests []reconcile.Request
	for _, each := range feeds {
		if active := each.(v1alpha1.Feed).FeedStatus().ActiveRun; active != nil {
			requests = append(requests, cache.Request(feed.GetNamespace(), active.Name)...)
		}
	}
	return requests
}

// runsRetrying maps a Run to the one of the same feed that waits to retry.
func (r *reconciler) runsRetrying(ctx context.Context, added client.Object) (requests []reconcile.Request) {
	kind, name := added.(*v1alpha1.Run).Spec.Parent()
	for _, run := range cache.Find(ctx, r.Client, &v1alpha1.RunList{}, added.GetNamespace(), cache.ByReason, status.ReasonWaitingToRetry) {
		if ownKind, own := run.(*v1alpha1.Run).Spec.Parent(); ownKind == kind && own == name {
			requests = append(requests, cache.Request(run.GetNamespace(), run.GetName())...)
		}
	}
	return requests
}

// runsWaiting maps an object to the Runs of its namespace that wait for one of the reasons.
func (r *reconciler) runsWaiting(reasons ...string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		var requests []reconcile.Request
		for _, reason := range reasons {
			requests = append(requests, cache.Requests(ctx, r.Client, &v1alpha1.RunList{}, object.GetNamespace(), cache.ByReason, reason)...)
		}
		return requests
	})
}

// logger uses the same keys for a Run as its worker does, so that one search finds the lines of both.
func logger(base logr.Logger) func(*reconcile.Request) logr.Logger {
	base = base.WithValues("controller", "run")
	return func(request *reconcile.Request) logr.Logger {
		if request == nil {
			return base
		}
		return base.WithValues("run", request.Name, "namespace", request.Namespace)
	}
}
