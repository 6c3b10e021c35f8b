package plan

import (
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/check"
)

func freezeShow(run *v1alpha1.Run, w check.World) (p *Plan, _ error) {
	feed, err := check.Show(run, w)
	if err != nil {
		return nil, err
	}
	reader := feed
	switch journal := run.Spec.Show.Journal; {
	case journal == nil:
		if p, err = OfRows(feed.(*v1alpha1.Datasource), run.Spec.Show, w); err == nil {
			reader, err = check.Reader(p.datasourcesIn(w), w)
		}
	case journal.Owed:
		return freezeOwed(run, w)
	default:
		p, err = OfJournal(feed, w)
	}
	if err != nil {
		return nil, err
	}
	p.Run = Run{Name: run.Name, UID: string(run.UID), At: run.At().Truncate(time.Second).UTC(), DryRun: true, Show: run.Spec.Show, PublicKey: run.Spec.PublicKey}
	// Someone is waiting for the answer, and can ask again.
	own := reader.FeedSpec()
	p.Feed().Worker, p.Feed().Timeout, p.Feed().Retries = own.Worker, own.Timeout, new(int32(0))
	return p, nil
}

// datasourcesIn returns the Datasource of each table.
func (p *Plan) datasourcesIn(w check.World) (all []*v1alpha1.Datasource) {
	for _, t := range p.Tables {
		all = append(all, w.Datasources[t.Datasource])
	}
	return all
}

// freezeOwed returns the Plan of a Sync that changes nothing.
func freezeOwed(run *v1alpha1.Run, w check.World) (*Plan, error) {
	sync := run.DeepCopy()
	sync.Spec.Show, sync.Spec.Task = nil, v1alpha1.TaskSync
	p, err := Freeze(sync, 0, w)
	if err == nil {
		p.Run.Show, p.Output.Retries = run.Spec.Show, new(int32(0))
	}
	return p, err
}

// OfRows is OfTable with what to show, and with the other tables that this names. Errors are permanent.
func OfRows(ds *v1alpha1.Datasource, show *v1alpha1.ShowSpec, w check.World) (*Plan, error) {
	p, err := OfTable(ds, w)
	if err != nil {
		return nil, err
	}
	p.Run.Show, p.Tables[0].Snapshot, p.Datasource.Worker.ScratchSize = show, show.Snapshot, ds.Spec.Worker.ScratchSize
	for _, wanted := range show.With {
		other := w.Datasources[wanted.Name]
		if other == nil {
			return nil, fault.Permanentf("namespace %s has no %s %q, and a query reads only one namespace", ds.Namespace, v1alpha1.KindDatasource, wanted.Name)
		}
		if err := check.Table(other, w); err != nil {
			return nil, err
		}
		table := TableOf(other)
		table.Snapshot = wanted.Snapshot
		p.Tables = append(p.Tables, table)
	}
	return p, p.addConnections(nil, w)
}

// OfTable returns a Plan that knows only where a Datasource's table is, and its zone. Errors are permanent.
func OfTable(ds *v1alpha1.Datasource, w check.World) (*Plan, error) {
	p, err := OfJournal(ds, w)
	if err == nil {
		p.Datasource = &v1alpha1.DatasourceSpec{FeedSpec: v1alpha1.FeedSpec{TimeZone: ds.Spec.TimeZone, RenamedFrom: ds.Spec.RenamedFrom}}
		p.Calendar = nil
	}
	return p, err
}

// OfJournal returns a Plan that opens a feed's journal and tables, even if its source or destination is broken. It has
// none of their Connections or Secrets. Errors are permanent.
func OfJournal(feed v1alpha1.Feed, w check.World) (*Plan, error) {
	p := &Plan{Version: FormatVersion, Namespace: feed.GetNamespace(), Name: feed.GetName(), Limits: w.Limits.OrDefault()}
	var sources []*v1alpha1.Datasource
	switch feed := feed.(type) {
	case *v1alpha1.Datasource:
		if p.Datasource, sources = feed.Spec.DeepCopy(), append(sources, feed); p.Datasource.Files != nil {
			p.Datasource.Files.Decrypt = nil
		}
	case *v1alpha1.Output:
		p.Output = feed.Spec.DeepCopy()
		for _, name := range feed.SourceNames() {
			if sources = append(sources, w.Datasources[name]); w.Datasources[name] == nil {
				return nil, fault.Permanentf("its journal is beside the table of %s %q, which does not exist", v1alpha1.KindDatasource, name)
			}
		}
	}
	p.Calendar = p.Feed().Calendar
	for _, ds := range sources {
		if err := check.Table(ds, w); err != nil {
			return nil, err
		}
		p.Tables = append(p.Tables, TableOf(ds))
	}
	var pinned []string
	if p.Book.Store = feed.FeedStatus().Book.Store; p.Book.Store != nil && p.Book.Store.Connection != "" {
		if pinned = []string{p.Book.Store.Connection}; w.Connections[pinned[0]] == nil {
			return nil, fault.Permanentf("its journal is on %s %q, which does not exist", v1alpha1.KindConnection, pinned[0])
		}
	}
	if err := p.addConnections(pinned, w); err != nil {
		return nil, err
	}
	return p, nil
}
