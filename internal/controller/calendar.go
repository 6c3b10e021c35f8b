package controller

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/cluster"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/check"
)

// calendarReconciler reports whether a Calendar's spec is valid.
type calendarReconciler struct{ cluster.Access }

func (r calendarReconciler) Reconcile(ctx context.Context, stored *v1alpha1.Calendar) (ctrl.Result, error) {
	calendar, now := stored.DeepCopy(), r.Clock.Now()
	status.ConditionsOf(&calendar.Status, calendar.Generation, now).SetReadiness(check.Calendar(calendar, now))
	return ctrl.Result{}, cluster.IgnoreStale(r.SaveStatus(ctx, stored, calendar))
}
