package ui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/ui/days"
	"daybook.dev/daybook/internal/cli/ui/editor"
	"daybook.dev/daybook/internal/cli/ui/overview"
	"daybook.dev/daybook/internal/plan/check"
)

// editable returns the objects that a draft can start from.
func (o Objects) editable() (all []metav1.Object) {
	for _, feed := range o.Feeds {
		all = append(all, feed)
	}
	for _, connection := range o.Connections {
		all = append(all, connection)
	}
	for _, calendar := range o.Calendars {
		all = append(all, calendar)
	}
	return all
}

func idOf(object metav1.Object) string {
	return overview.IDOf(object.GetNamespace(), editor.KindOf(object), object.GetName())
}

func (a *api) starts(ctx context.Context, _ struct{}) (names []overview.Name, _ error) {
	objects, err := a.objects(ctx, time.Second)
	for _, kind := range editor.Kinds {
		names = append(names, overview.Name{ID: kind, Label: "a new " + kind})
	}
	for _, object := range objects.editable() {
		names = append(names, overview.Name{ID: idOf(object), Label: strings.TrimPrefix(idOf(object), a.Namespace+"/")})
	}
	return names, err
}

// start returns the YAML of an object, or of a new one of a kind.
func (a *api) start(ctx context.Context, r struct{ From string }) (string, error) {
	objects, err := a.objects(ctx, time.Second)
	if err != nil {
		return "", err
	}
	if slices.Contains(editor.Kinds, r.From) {
		return editor.New(r.From, objects.world(a.Namespace, a.Rules))
	}
	for _, object := range objects.editable() {
		if idOf(object) != r.From {
			continue
		} else if text := objects.Texts[object]; text != "" {
			return text, nil
		}
		return editor.From(object)
	}
	return "", fmt.Errorf("there is no %s: choose another", r.From)
}

type draftRequest struct {
	editor.Request
	// Namespace is that of the object which the draft started from. Its text may not name it.
	Namespace string
}

func (a *api) review(ctx context.Context, r draftRequest) (editor.Answer, error) {
	objects, err := a.objects(ctx, previewCacheAge)
	if err != nil {
		return editor.Answer{}, err
	}
	env := editor.Environment{
		Namespace: cmp.Or(r.Namespace, a.Namespace), Now: a.Now(), World: func(namespace string) check.World { return objects.world(namespace, a.Rules) },
	}
	if objects.LastRefresh != nil {
		env.LastRefresh = func(ds *v1alpha1.Datasource) (*metav1.Time, error) { return a.lastRefreshOnce(ctx, objects, ds) }
	}
	return editor.Review(r.Request, env), nil
}

// tableReading is what one stored Datasource's table gave. Each read of the Source makes new Datasources, so it lasts as long as they do.
type tableReading struct {
	of          *v1alpha1.Datasource
	lastRefresh *metav1.Time
	err         error
}

// lastRefreshOnce spares each keystroke the opening of a table, which may be far away.
func (a *api) lastRefreshOnce(ctx context.Context, o Objects, ds *v1alpha1.Datasource) (*metav1.Time, error) {
	if r := a.reading.Load(); r != nil && r.of == ds {
		return r.lastRefresh, r.err
	}
	at, err := o.LastRefresh(ctx, ds)
	if ctx.Err() == nil {
		a.reading.Store(&tableReading{ds, at, err})
	}
	return at, err
}

func (a *api) dryRun(ctx context.Context, r draftRequest) (editor.Findings, error) {
	reviewed, err := a.review(ctx, r)
	if err == nil {
		err = reviewed.DryRunErr
	}
	if err != nil {
		return editor.Findings{}, err
	}
	if reviewed.IsUpToDate {
		return editor.Findings{State: days.Succeeded, Headline: "the range is empty, or has caught up with last_refresh: there is nothing to look for"}, nil
	}
	if r.At == "" {
		reviewed.At = time.Time{} // The cluster's clock may be behind this one.
	}
	run, err := a.Source.DryRun(ctx, reviewed.Feed, reviewed.At)
	if err != nil {
		return editor.Findings{}, err
	}
	return editor.FindingsOf(reviewed.Feed, run), nil
}
