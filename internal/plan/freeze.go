package plan

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/connections"
)

// Freeze checks a Run, its parent and their Connections, and returns the Run's Plan. Errors are permanent.
func Freeze(run *v1alpha1.Run, number int64, w check.World) (*Plan, error) {
	if run.Spec.Show != nil {
		return freezeShow(run, w)
	}
	if run.Spec.Task == v1alpha1.TaskNotify {
		return freezeNotify(run, w)
	}
	parent, at, err := check.Parent(run, number, w)
	if err != nil {
		return nil, err
	}
	p := &Plan{
		Version: FormatVersion,
		Run: Run{
			Name: run.Name, UID: string(run.UID), At: at.Truncate(time.Second).UTC(), Number: number,
			Backfill: run.Spec.Backfill, DryRun: run.Spec.DryRun, Force: run.Spec.Force, Looks: run.Status.Looks,
			PublicKey: run.Spec.PublicKey, Task: run.Spec.Task, Days: run.Spec.Days, RollbackTo: ptr.Deref(run.Spec.RollbackTo, metav1.Time{}).UTC(),
			Revision: run.Spec.Revision, Message: run.Spec.Message, ByHand: run.IsByHand(), Overridden: len(run.Spec.Variables)+len(run.Spec.Parameters) > 0,
		},
		Namespace: parent.GetNamespace(), Name: parent.GetName(), Limits: w.Limits.OrDefault(),
	}
	if err := p.addParent(parent, w); err != nil {
		return nil, err
	}
	p.Calendar = p.Feed().Calendar.DeepCopy()
	p.Feed().Calendar = p.Calendar
	if p.Output != nil {
		if err := check.DateOfRefresh(run, w.Outputs[p.Name], w); err != nil {
			return nil, err
		}
		p.chooseSnapshots(run, w)
	}
	if err := p.addConnections(check.ConnectionNames(parent), w); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Plan) addParent(parent v1alpha1.Feed, w check.World) error {
	switch parent := parent.(type) {
	case *v1alpha1.Datasource:
		p.Datasource, p.Tables = &parent.Spec, []Table{TableOf(parent)}
	case *v1alpha1.Output:
		p.Output = &parent.Spec
		for _, source := range parent.Spec.From {
			ds := w.Datasources[source.Name]
			if err := check.Table(ds, w); err != nil {
				return err
			}
			table := TableOf(ds)
			if ds.Status.Table != nil && p.Run.Task == "" {
				table.Snapshot = ds.Status.Table.Snapshot
			}
			p.Tables = append(p.Tables, table)
		}
	}
	return nil
}

// addConnections adds the named Connections and those of the tables, which are all known to exist.
func (p *Plan) addConnections(names []string, w check.World) error {
	for _, table := range p.Tables {
		names = append(names, table.Connection)
	}
	p.Connections = map[string]v1alpha1.ConnectionSpec{}
	for _, name := range names {
		if _, added := p.Connections[name]; added || name == "" {
			continue
		}
		if err := connections.Check(w.Connections[name]).Err(); err != nil {
			return fault.Permanentf("%s %q: %w", v1alpha1.KindConnection, name, err)
		}
		p.Connections[name] = *w.Connections[name].Spec.DeepCopy()
	}
	return nil
}
