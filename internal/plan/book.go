package plan

import (
	"maps"
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/check"
)

// AddBook adds what the cluster knows of the feed's book. readers are the Outputs that read the feed. Errors are
// permanent.
func (p *Plan) AddBook(feed v1alpha1.Feed, readers []*v1alpha1.Output, w check.World) error {
	kept := feed.FeedStatus().Book.DeepCopy()
	p.Book = Book{
		FeedUID: string(feed.GetUID()), FeedCreated: kept.Since.UTC(),
		Cursor: kept.Cursor, Notices: kept.Notices, Store: kept.Store, KeepSince: oldestOwed(readers),
	}
	if kept.Store == nil || kept.Store.Connection == "" {
		return nil
	}
	if w.Connections[kept.Store.Connection] == nil {
		return fault.Permanentf("the Output's journal is on Connection %q, which does not exist: create that again, "+
			"or delete the Output and apply it again to begin a new journal", kept.Store.Connection)
	}
	return p.addConnections([]string{kept.Store.Connection}, w)
}

// oldestOwed returns the earliest time for which one of the Outputs owes a delivery, or the zero time.
func oldestOwed(outputs []*v1alpha1.Output) (oldest time.Time) {
	for _, output := range outputs {
		known, _ := book.Open(output.Status.Book) // The Output replaces a copy that is damaged.
		oldest = wallclock.Earlier(oldest, known.Agenda.Oldest)
		for _, notice := range output.Status.Book.Notices {
			if notice.Kind == v1alpha1.NoticeFailed || notice.Kind == v1alpha1.NoticeOwed {
				oldest = wallclock.Earlier(oldest, notice.From.Time)
			}
		}
	}
	return oldest.UTC()
}

// OnlyKeepsBook reports a Run that reaches no source and no destination: its tables, catalog and journal are all that it opens.
func (p *Plan) OnlyKeepsBook() bool {
	return p.Run.Task == v1alpha1.TaskSync || p.Run.Task == v1alpha1.TaskDismiss || p.Run.Task == v1alpha1.TaskRollback
}

// Reached returns the names of the Connections that the Run opens, sorted. The others only help to resolve the spec.
func (p *Plan) Reached() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Connections)), func(name string) bool {
		isStore := p.Book.Store != nil && p.Book.Store.Connection == name || slices.ContainsFunc(p.Tables, func(t Table) bool { return t.Connection == name })
		isCatalog := p.Datasource != nil && p.Datasource.Table.CatalogConnection() == name
		return p.OnlyKeepsBook() && !isStore && !isCatalog
	})
}
