// Package controller turns schedules into Runs and Runs into Jobs, and brings their results back into status.
//
// Each object's status has one writer. Package feed creates Runs and chooses each feed's active Run. Package run
// creates and follows that Run's Job.
package controller

import (
	"context"
	"errors"

	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/cache"
	"daybook.dev/daybook/internal/controller/cluster"
	"daybook.dev/daybook/internal/controller/feed"
	"daybook.dev/daybook/internal/controller/run"
	"daybook.dev/daybook/internal/plan/lookup"
)

// +kubebuilder:rbac:groups=daybook.dev,resources=calendars;connections;datasources;outputs,verbs=get;list;watch
// +kubebuilder:rbac:groups=daybook.dev,resources=runs,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=daybook.dev,resources=calendars/status;connections/status;datasources/status;outputs/status;runs/status,verbs=update
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=pods/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=get;create
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups="",resources=limitranges,verbs=list
// +kubebuilder:rbac:groups="",resources=events,verbs=list
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// Options are the manager's settings for its controllers.
type Options struct {
	run.Options
	Rules lookup.Rules
	Clock clock.PassiveClock
}

// Setup adds the controllers to a manager whose cache was made with cache.Options.
func Setup(ctx context.Context, mgr ctrl.Manager, options Options) error {
	if err := cache.AddIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}
	access := cluster.Access{
		Client: mgr.GetClient(), Live: mgr.GetAPIReader(), Recorder: mgr.GetEventRecorder("daybook"), Clock: options.Clock, Rules: options.Rules,
	}
	return errors.Join(
		ctrl.NewControllerManagedBy(mgr).For(&v1alpha1.Calendar{}).Complete(reconcile.AsReconciler(access.Client, calendarReconciler{access})),
		ctrl.NewControllerManagedBy(mgr).For(&v1alpha1.Connection{}).Complete(reconcile.AsReconciler(access.Client, connectionReconciler{access})),
		setupPods(mgr, access),
		feed.Setup(mgr, access, v1alpha1.KindDatasource),
		feed.Setup(mgr, access, v1alpha1.KindOutput),
		run.Setup(mgr, access, options.Options),
	)
}
