// Package lookup fetches from a cluster the objects that a spec names, for the checker.
package lookup

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/resolve"
)

// Rules are the manager's settings that the checker applies, and that a Plan carries.
type Rules struct {
	Limits         resolve.Limits
	AllowedPodKeys []string
	Proxy          connections.DefaultProxy
}

// Feeds lists the Datasources and then the Outputs. They are not given their Calendars.
func Feeds(ctx context.Context, reader client.Reader, options ...client.ListOption) (feeds []v1alpha1.Feed, _ error) {
	for _, list := range []client.ObjectList{&v1alpha1.DatasourceList{}, &v1alpha1.OutputList{}} {
		if err := reader.List(ctx, list, options...); err != nil {
			return nil, err
		}
		// Only a value that is no list can fail.
		_ = meta.EachListItem(list, func(item runtime.Object) error {
			feeds = append(feeds, item.(v1alpha1.Feed))
			return nil
		})
	}
	return feeds, nil
}

// NewFeed returns an empty object of the kind.
func NewFeed(kind string) v1alpha1.Feed {
	if kind == v1alpha1.KindOutput {
		return &v1alpha1.Output{}
	}
	return &v1alpha1.Datasource{}
}

// Parent returns a Run's Datasource or Output, or nil when there is none.
func Parent(ctx context.Context, reader client.Reader, run *v1alpha1.Run) (v1alpha1.Feed, error) {
	kind, name := run.Spec.Parent()
	feed := NewFeed(kind)
	if found, err := Get(ctx, reader, run.Namespace, name, feed); !found {
		return nil, err
	}
	return feed, nil
}

// NewWorld returns a World with these rules and no objects.
func (r Rules) NewWorld() check.World {
	return check.World{
		Limits: r.Limits, AllowedPodKeys: r.AllowedPodKeys,
		Calendars:   map[string]*v1alpha1.Calendar{},
		Connections: map[string]*v1alpha1.Connection{},
		Datasources: map[string]*v1alpha1.Datasource{},
		Outputs:     map[string]*v1alpha1.Output{},
	}
}

// World returns the feed, if there is one, with the Datasources, Calendars and Connections that it needs and that exist.
// The feed and its sources are given their Calendars.
func (r Rules) World(ctx context.Context, reader client.Reader, feed v1alpha1.Feed, at time.Time) (check.World, error) {
	world := r.NewWorld()
	world.At = at
	if feed == nil {
		return world, nil
	}
	AddFeed(world, feed)
	if err := addNamesakes(ctx, reader, feed, world); err != nil {
		return world, err
	}
	if err := addCalendar(ctx, reader, feed, world.Calendars); err != nil {
		return world, err
	}

	names := check.AllConnectionNames(feed)
	for _, name := range feed.SourceNames() {
		source := &v1alpha1.Datasource{}
		found, err := Get(ctx, reader, feed.GetNamespace(), name, source)
		if found {
			err = addCalendar(ctx, reader, source, world.Calendars)
		}
		if err != nil {
			return world, err
		}
		if found {
			world.Datasources[name] = source
			names = append(names, plan.TableOf(source).Connection)
		}
	}
	for _, name := range names {
		if err := r.AddConnection(ctx, reader, feed.GetNamespace(), name, world); err != nil {
			return world, err
		}
	}
	return world, nil
}

// AddConnection adds a Connection, if it exists, as a Run is to use it: with the manager's proxy.
func (r Rules) AddConnection(ctx context.Context, reader client.Reader, namespace, name string, world check.World) error {
	connection := &v1alpha1.Connection{}
	found, err := Get(ctx, reader, namespace, name, connection)
	if found {
		r.Proxy.ApplyTo(&connection.Spec)
		world.Connections[name] = connection
	}
	return err
}

// addNamesakes adds the other feeds that have, or had, a renamed feed's former name.
func addNamesakes(ctx context.Context, reader client.Reader, feed v1alpha1.Feed, world check.World) error {
	former := feed.FeedSpec().RenamedFrom
	if former == "" {
		return nil
	}
	var list client.ObjectList = &v1alpha1.DatasourceList{}
	if feed.FeedKind() == v1alpha1.KindOutput {
		list = &v1alpha1.OutputList{}
	}
	if err := reader.List(ctx, list, client.InNamespace(feed.GetNamespace())); err != nil {
		return fmt.Errorf("listing the %ss of %s: %w", feed.FeedKind(), feed.GetNamespace(), err)
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		other, ok := item.(v1alpha1.Feed)
		if ok && other.GetName() != feed.GetName() && (other.GetName() == former || other.FeedSpec().RenamedFrom == former) {
			AddFeed(world, other)
		}
		return nil
	})
}

// AddFeed puts a feed in a World, in place of any other of its kind and name.
func AddFeed(world check.World, feed v1alpha1.Feed) {
	switch feed := feed.(type) {
	case *v1alpha1.Datasource:
		world.Datasources[feed.Name] = feed
	case *v1alpha1.Output:
		world.Outputs[feed.Name] = feed
	}
}

// AddSharedClaim tells a World how the claim that a feed's shards write to can be mounted. The reader must not be
// a cache, since the manager may not list claims.
func AddSharedClaim(ctx context.Context, live client.Reader, feed v1alpha1.Feed, world *check.World) error {
	name, claim := check.SharedClaim(feed, *world), &corev1.PersistentVolumeClaim{}
	if name == "" {
		return nil
	}
	found, err := Get(ctx, live, feed.GetNamespace(), name, claim)
	if found {
		world.AccessModes = map[string][]corev1.PersistentVolumeAccessMode{name: claim.Spec.AccessModes}
	}
	return err
}

// Get reads an object and reports whether it exists. A name that no object can have is one that does not.
func Get(ctx context.Context, reader client.Reader, namespace, name string, into client.Object) (bool, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return false, nil
	}
	err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, into)
	if err != nil && !apierrors.IsNotFound(err) {
		return false, fmt.Errorf("reading %s/%s: %w", namespace, name, err)
	}
	return err == nil, nil
}
