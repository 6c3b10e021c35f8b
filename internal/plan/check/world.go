package check

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/connections"
	"daybook.dev/daybook/internal/plan/findings"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/plan/valid"
)

// World is what a spec is checked against. Its maps are by name, in the object's namespace.
// An object that is not in them does not exist yet.
type World struct {
	At     time.Time
	Limits resolve.Limits
	// AllowedPodKeys are exact keys, or prefixes that end in "*". Daybook's own keys are never allowed.
	AllowedPodKeys []string
	Calendars      map[string]*v1alpha1.Calendar
	Connections    map[string]*v1alpha1.Connection
	Datasources    map[string]*v1alpha1.Datasource
	Outputs        map[string]*v1alpha1.Output
	// AccessModes are those of a SharedClaim. A claim that is not listed is not checked.
	AccessModes map[string][]corev1.PersistentVolumeAccessMode
}

// bindCalendars gives a feed and its sources the Calendars that they name.
func (w World) bindCalendars(feed v1alpha1.Feed) {
	feed.FeedSpec().BindCalendar(w.Calendars)
	for _, name := range feed.SourceNames() {
		if source := w.Datasources[name]; source != nil {
			source.Spec.BindCalendar(w.Calendars)
		}
	}
}

// kindOf returns the kind of a Connection, or the zero Kind when it does not exist.
func (w World) kindOf(name string) connections.Kind {
	if c := w.Connections[name]; c != nil {
		return connections.KindOf(&c.Spec)
	}
	return connections.Kind{}
}

// ConnectionNames returns the Connections that a feed's own spec names, each once.
func ConnectionNames(feed v1alpha1.Feed) []string {
	var names []string
	add := func(name string) {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	switch feed := feed.(type) {
	case *v1alpha1.Datasource:
		table, _ := TableLocation(feed)
		add(feed.Spec.SourceConnection())
		add(table)
		add(feed.Spec.Table.CatalogConnection())
	case *v1alpha1.Output:
		for _, block := range resolve.Destinations(&feed.Spec) {
			add(block.Connection)
		}
	}
	return names
}

func checkConnectionRef(f *findings.List, block *field.Path, name string, needs connections.Capability, w World) {
	path := block.Child("connectionRef", "name")
	if !valid.ObjectName(f, path, name) {
		return
	}
	if w.Connections[name] == nil {
		f.NotFound(block.Child("connectionRef"), v1alpha1.KindConnection, name)
	} else if kind := w.kindOf(name); kind.Type != "" {
		if err := kind.Require(needs); err != nil {
			f.Refuse(path, name, err)
		}
	}
}
