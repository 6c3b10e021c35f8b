package local

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/reference"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/worker"
)

// Show passes on the columns of a Datasource's table, or of a query's result, and then the rows. It opens only tables, so
// it works even if their sources are broken.
func (r *Runner) Show(ctx context.Context, ds *v1alpha1.Datasource, what v1alpha1.ShowSpec, begin func(schema.Columns) error, row func([]*string) error) error {
	world := r.Manifests.worlds[ds.Namespace]
	for _, table := range append([]v1alpha1.ShownTable{{Name: ds.Name}}, what.With...) {
		if each := world.Datasources[table.Name]; each != nil {
			if name := plan.TableOf(each).Connection; name != "" && world.Connections[name] == nil {
				return fmt.Errorf("the table of %s is on Connection %s, which is not in the files", reference.To(each), name)
			}
		}
	}
	p, err := plan.OfRows(ds, &what, world)
	if err != nil {
		return err
	}
	return worker.Show(ctx, p, r.sizedEnv(r.Volumes, ds.Namespace, ds.Spec.Worker), int(what.Limit), begin, row)
}

// LastRefresh returns what a Datasource's status would say, from its table.
func (r *Runner) LastRefresh(ctx context.Context, ds *v1alpha1.Datasource) (*metav1.Time, error) {
	p, err := r.journalOf(ds)
	if err != nil {
		return nil, err
	}
	at, err := worker.LastRefresh(ctx, p, r.workerEnv(r.Volumes, p.Namespace))
	if err != nil || at.IsZero() {
		return nil, err
	}
	return &metav1.Time{Time: at}, nil
}
