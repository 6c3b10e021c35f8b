// Package local stands in for a cluster under -f: it checks manifests, and runs their feeds in this process.
package local

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/manifest"
	"daybook.dev/daybook/internal/cli/reference"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/lookup"
	"daybook.dev/daybook/internal/plan/timing"
)

// ErrNoFeeds is for a command that needs a feed.
var ErrNoFeeds = errors.New("the files have no Datasource and no Output")

// Manifests are the objects of some files.
type Manifests struct {
	*manifest.Set
	// Feeds are the Datasources and Outputs among them.
	Feeds []v1alpha1.Feed
	rules lookup.Rules
	// worlds are by namespace.
	worlds map[string]check.World
}

// Load reads manifests as manifest.Load does. The rules are those that a manager would check them by.
func Load(paths []string, stdin io.Reader, namespace string, rules lookup.Rules) (*Manifests, error) {
	set, err := manifest.Load(paths, stdin, namespace)
	if err != nil {
		return nil, err
	}
	return index(set, rules), nil
}

// Put makes an object known to checks and Runs, in place of any other of its kind and name.
func (m *Manifests) Put(object metav1.Object) {
	w, ok := m.worlds[object.GetNamespace()]
	if !ok {
		w = m.rules.NewWorld()
		m.worlds[object.GetNamespace()] = w
	}
	switch value := object.(type) {
	case *v1alpha1.Calendar:
		w.Calendars[value.Name] = value
		m.bindCalendars(m.Feeds...)
	case *v1alpha1.Connection:
		w.Connections[value.Name] = value
	case v1alpha1.Feed:
		lookup.AddFeed(w, value)
		m.Feeds = append(m.Feeds, value)
		m.bindCalendars(value)
	}
}

func (m *Manifests) world(namespace string, at time.Time) check.World {
	w := m.worlds[namespace]
	w.At = at
	return w
}

// Check returns the webhook's verdict on a new object, at the time that at gives for the object's zone. A Secret has none.
func (m *Manifests) Check(object metav1.Object, at func(timeZone string) time.Time) (verdict findings.Verdict, isChecked bool) {
	switch value := object.(type) {
	case *v1alpha1.Calendar:
		return check.Calendar(value, at("")), true
	case *v1alpha1.Connection:
		return connections.Check(value), true
	case v1alpha1.Feed:
		return check.Feed(value, nil, m.world(value.GetNamespace(), at(value.FeedSpec().TimeZone))), true
	case *v1alpha1.Run:
		return check.Run(value, m.world(value.Namespace, at(""))), true
	default:
		return findings.Verdict{}, false
	}
}

// position returns where a field of a feed is written.
func (m *Manifests) position(feed v1alpha1.Feed, field string) manifest.Position {
	for _, o := range m.Objects {
		if o.Value == metav1.Object(feed) {
			return o.At(field)
		}
	}
	return manifest.Position{}
}

func (m *Manifests) secret(namespace, name string) (map[string][]byte, error) {
	for _, o := range m.Objects {
		if secret, ok := o.Value.(*corev1.Secret); ok && secret.Namespace == namespace && secret.Name == name {
			return secret.Data, nil
		}
	}
	return nil, fmt.Errorf("the files have none of that name in namespace %s: add its manifest with another -f", namespace)
}

// Find returns the feed that KIND/NAME or NAME means, from the namespace if several have one. A kind, if given, is
// the only one to look among.
func (m *Manifests) Find(namespace, ref, kind string) (v1alpha1.Feed, error) {
	kind, name, err := reference.Parse(ref, kind)
	if err != nil {
		return nil, err
	}
	found := slices.DeleteFunc(slices.Clone(m.Feeds), func(f v1alpha1.Feed) bool { return f.GetName() != name || kind != "" && f.FeedKind() != kind })
	if here := slices.DeleteFunc(slices.Clone(found), func(f v1alpha1.Feed) bool { return f.GetNamespace() != namespace }); len(here) > 0 {
		found = here
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, fmt.Errorf("%s means several objects: write KIND/NAME, and choose the namespace with -n", ref)
	case len(m.Feeds) == 0:
		return nil, ErrNoFeeds
	case kind != "":
		ref = strings.ToLower(kind) + "/" + name
	}
	return nil, fmt.Errorf("%s is not in the files, which have %s", ref, strings.Join(reference.ToEach(m.Feeds), ", "))
}

// PaceOf says which sources start an Output with afterRefresh.
func (m *Manifests) PaceOf(output *v1alpha1.Output) timing.Pace {
	return timing.PaceOf(output, m.worlds[output.Namespace].Datasources)
}

// Choose returns each named feed once, or with no names every feed.
func (m *Manifests) Choose(namespace string, refs []string) ([]v1alpha1.Feed, error) {
	if len(refs) == 0 && len(m.Feeds) == 0 {
		return nil, ErrNoFeeds
	}
	if len(refs) == 0 {
		return m.Feeds, nil
	}
	var chosen []v1alpha1.Feed
	for _, ref := range reference.JoinKinds(refs) {
		found, err := m.Find(namespace, ref, "")
		if err != nil {
			return nil, err
		}
		if !slices.Contains(chosen, found) {
			chosen = append(chosen, found)
		}
	}
	return chosen, nil
}
