package source

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/cli/local"
	"daybook.dev/daybook/internal/cli/ui"
	"daybook.dev/daybook/internal/protocol/report"
)

// Files is the ui.Source under -f.
type Files struct {
	Paths []string
	// Load is called for each request, so that the page follows edits to the files.
	Load func() (*local.Manifests, error)
	// Runner needs no Manifests: it gets those of each Load.
	Runner local.Runner
	// Limits are the flags by which the page was given other limits than the default.
	Limits []string
}

func (f *Files) runner() (_ *local.Runner, err error) {
	r := f.Runner
	r.Manifests, err = f.Load()
	return &r, err
}

// Objects implements ui.Source.
func (f *Files) Objects(context.Context) (ui.Objects, error) {
	r, err := f.runner()
	if err != nil {
		return ui.Objects{}, err
	}
	objects := ui.Objects{Feeds: r.Manifests.Feeds, Texts: map[metav1.Object]string{}, LastRefresh: r.LastRefresh, Obstacle: r.Obstacle}
	objects.Book = func(ctx context.Context, feed v1alpha1.Feed, _ []v1alpha1.Run) (book.Copy, error) {
		return r.Book(ctx, feed)
	}
	objects.Entries = func(ctx context.Context, feed v1alpha1.Feed, day string) (entries []book.Entry, _ error) {
		err := r.History(ctx, feed, day, day, func(e report.Entry) error { entries = append(entries, e.Entry); return nil })
		return entries, err
	}
	for _, o := range r.Manifests.Objects {
		objects.Texts[o.Value] = o.Text()
		switch value := o.Value.(type) {
		case *v1alpha1.Calendar:
			objects.Calendars = append(objects.Calendars, value)
		case *v1alpha1.Connection:
			objects.Connections = append(objects.Connections, value)
		}
	}
	for _, fault := range r.Manifests.Faults {
		objects.Faults = append(objects.Faults, fault.Error())
	}
	return objects, nil
}

// Runs implements ui.Source. There are none: only a cluster keeps them.
func (*Files) Runs(context.Context, v1alpha1.Feed) ([]v1alpha1.Run, error) { return nil, nil }

// DryRun implements ui.Source.
func (f *Files) DryRun(ctx context.Context, draft v1alpha1.Feed, at time.Time) (*v1alpha1.Run, error) {
	r, err := f.runner()
	if err != nil {
		return nil, err
	}
	if at.IsZero() {
		at = r.Now().Truncate(time.Second)
	}
	r.Manifests.Put(draft)
	run, _ := r.Run(ctx, v1alpha1.TriggerCLI, draft, v1alpha1.RunSpec{DryRun: true}, at) // The Run's status has the error.
	return run, nil
}
