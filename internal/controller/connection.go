package controller

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/cluster"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/connections"
)

// connectionReconciler reports whether a Connection's spec is valid. It cannot test the login, since the manager reads no Secrets.
type connectionReconciler struct{ cluster.Access }

func (r connectionReconciler) Reconcile(ctx context.Context, stored *v1alpha1.Connection) (ctrl.Result, error) {
	connection := stored.DeepCopy()
	connection.Status.Type = connections.KindOf(&connection.Spec).Type
	status.ConditionsOf(&connection.Status.ObjectStatus, connection.Generation, r.Clock.Now()).SetReadiness(connections.Check(connection))
	return ctrl.Result{}, cluster.IgnoreStale(r.SaveStatus(ctx, stored, connection))
}
