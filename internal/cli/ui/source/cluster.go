// Package source gives the page its objects, Runs and days, from a cluster or from manifests.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/cli/remote"
	"daybook.dev/daybook/internal/cli/ui"
	"daybook.dev/daybook/internal/cli/ui/editor"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/protocol/report"
)

const (
	// podTimeout is how long the page waits for a pod. A stand-in that is twice as old was abandoned.
	podTimeout    = 5 * time.Minute
	createTimeout = 10 * time.Second
)

// Cluster is the ui.Source that acts with the caller's rights.
type Cluster struct {
	Remote *remote.Cluster
	// Namespace is empty for all.
	Namespace string
	// Scope returns the flags that point a command at this cluster and a namespace.
	Scope func(namespace string) string
	Now   func() time.Time

	readings readings
}

// Objects implements ui.Source.
func (c *Cluster) Objects(ctx context.Context) (ui.Objects, error) {
	feeds, err := c.Remote.Feeds(ctx, c.Namespace)
	if err != nil {
		return ui.Objects{}, remote.Explain(err)
	}
	objects := ui.Objects{Feeds: slices.DeleteFunc(feeds, editor.IsStandIn), Entries: c.entries, EntriesTakePod: true}
	objects.Book = func(_ context.Context, feed v1alpha1.Feed, runs []v1alpha1.Run) (book.Copy, error) {
		days, err := remote.Days(feed, runs, c.Now())
		return book.Copy{Days: days}, err
	}
	var calendars v1alpha1.CalendarList
	// A role from before there were Calendars is enough for feeds that name none.
	if err := c.Remote.Client.List(ctx, &calendars, client.InNamespace(c.Namespace)); err != nil && !apierrors.IsForbidden(err) {
		return objects, err
	}
	for i := range calendars.Items {
		objects.Calendars = append(objects.Calendars, &calendars.Items[i])
	}
	var connections v1alpha1.ConnectionList
	err = c.Remote.Client.List(ctx, &connections, client.InNamespace(c.Namespace))
	for i := range connections.Items {
		objects.Connections = append(objects.Connections, &connections.Items[i])
	}
	return objects, err
}

// entries has a pod read the journal, as history does. It gives up on one that cannot start.
func (c *Cluster) entries(ctx context.Context, feed v1alpha1.Feed, day string) (entries []book.Entry, _ error) {
	if known, found := c.readings.get(feed, day); found {
		return known, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, podTimeout,
		fmt.Errorf("the journal was not read in %s: see kubectl get events %s", podTimeout, c.Scope(feed.GetNamespace())))
	defer cancel()
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	observer := remote.Observer{Changed: func(run *v1alpha1.Run) {
		if why := status.Stuck(run, c.Now()); why != "" {
			giveUp(errors.New(why))
		}
	}}
	err := c.Remote.History(ctx, feed, day, day, observer, func(e report.Entry) error { entries = append(entries, e.Entry); return nil })
	if err != nil {
		return nil, fmt.Errorf("reading the journal: %w", cmp.Or(context.Cause(ctx), err))
	}
	c.readings.put(feed, day, entries)
	return entries, nil
}

// Runs implements ui.Source.
func (c *Cluster) Runs(ctx context.Context, feed v1alpha1.Feed) ([]v1alpha1.Run, error) {
	if feed != nil {
		list, err := c.Remote.RunsOf(ctx, feed)
		return list.Items, err
	}
	return c.Remote.Runs(ctx, c.Namespace)
}

// Flags implements ui.Source.
func (c *Cluster) Flags(namespace string) string { return c.Scope(namespace) }

// DryRun implements ui.Source. A Run needs a stored parent. The real feed would spend a Run number on it and hold
// back its own Runs meanwhile, so the parent is a temporary stand-in.
func (c *Cluster) DryRun(ctx context.Context, draft v1alpha1.Feed, at time.Time) (ended *v1alpha1.Run, err error) {
	if c.Namespace != "" && draft.GetNamespace() != c.Namespace {
		return nil, fmt.Errorf("metadata.namespace is %s, and this page is for %s: change it, or start the page with -n or -A", draft.GetNamespace(), c.Namespace)
	}
	ctx, cancel := context.WithTimeout(ctx, podTimeout)
	defer cancel()
	if err := c.sweep(ctx, draft.GetNamespace()); err != nil {
		return nil, err
	}
	standIn := editor.StandIn(draft)
	// Do not cancel the creation: it might still succeed, under a generated name that nobody learns.
	uncancelled, stop := context.WithTimeout(context.WithoutCancel(ctx), createTimeout)
	defer stop()
	if err := c.Remote.Client.Create(uncancelled, standIn); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, c.discard(ctx, standIn)) }()
	spec := v1alpha1.RunSpec{DryRun: true}
	if !at.IsZero() {
		spec.At = &metav1.Time{Time: at}
	}
	run := remote.NewRun(standIn, spec)
	if ended, err = c.Remote.Await(ctx, run); errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, fmt.Errorf("the dry run did not end in %s: see kubectl get events %s", podTimeout, c.Scope(draft.GetNamespace()))
	}
	return ended, err
}

// discard works even when the page has gone. The stand-in's Run, Job and pod go with it.
func (c *Cluster) discard(ctx context.Context, standIn v1alpha1.Feed) error {
	if err := c.Remote.Discard(ctx, standIn); err != nil {
		return fmt.Errorf("deleting the dry run's %s %s: %w", standIn.FeedKind(), standIn.GetName(), err)
	}
	return nil
}

// sweep deletes the stand-ins of pages that were killed.
func (c *Cluster) sweep(ctx context.Context, namespace string) error {
	feeds, err := c.Remote.Feeds(ctx, namespace)
	for _, feed := range feeds {
		if editor.IsStandIn(feed) && c.Now().Sub(feed.GetCreationTimestamp().Time) > 2*podTimeout {
			err = errors.Join(err, c.discard(ctx, feed))
		}
	}
	return err
}
