package run

import (
	"context"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/lookup"
)

// showLifetime is how long the encrypted rows stay in a pod's log if the CLI exits without deleting its Run.
const showLifetime = 15 * time.Minute

// startShow does not queue, and does not wait for absent objects. It bypasses the cache, so that it never fails for an
// object that exists.
func (r *reconciler) startShow(ctx context.Context, run *v1alpha1.Run) (status.Progress, error) {
	parent, err := lookup.Parent(ctx, r.Live, run)
	if err != nil {
		return status.Progress{}, err
	}
	world, err := r.Rules.World(ctx, r.Live, parent, r.Clock.Now())
	if err == nil && status.IsShow(run) {
		err = r.addTables(ctx, run.Namespace, run.Spec.Show.With, world)
	}
	if err != nil {
		return status.Progress{}, err
	}
	if err := r.markStarted(ctx, run, 0, false); err != nil {
		return status.Progress{}, err
	}
	return r.launch(ctx, run, parent, world)
}

// addTables adds the Datasources of a query's other tables, and the Connections that hold those.
func (r *reconciler) addTables(ctx context.Context, namespace string, tables []v1alpha1.ShownTable, world check.World) error {
	for _, table := range tables {
		ds := &v1alpha1.Datasource{}
		found, err := lookup.Get(ctx, r.Live, namespace, table.Name, ds)
		if found {
			lookup.AddFeed(world, ds)
			connection, _ := check.TableLocation(ds)
			err = r.Rules.AddConnection(ctx, r.Live, namespace, connection, world)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// expireShow deletes the CLI's show Run once its time is up, and until then returns the time left.
func (r *reconciler) expireShow(ctx context.Context, run *v1alpha1.Run) (time.Duration, error) {
	if !status.IsShow(run) || status.Trigger(run) == "" || run.Status.CompletionTime == nil {
		return 0, nil
	}
	if left := showLifetime - r.Clock.Since(run.Status.CompletionTime.Time); left > 0 {
		return left, nil
	}
	return 0, r.DeleteRun(ctx, run)
}
