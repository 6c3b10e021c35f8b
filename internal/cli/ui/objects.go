package ui

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/cli/ui/overview"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/lookup"
)

// Objects are what a Source holds.
type Objects struct {
	Feeds       []v1alpha1.Feed
	Calendars   []*v1alpha1.Calendar
	Connections []*v1alpha1.Connection
	// Texts has the objects as their files spell them. A cluster keeps none.
	Texts map[metav1.Object]string
	// LastRefresh reads that of a Datasource from its table. It is nil on a cluster, where the status has it.
	LastRefresh func(ctx context.Context, ds *v1alpha1.Datasource) (*metav1.Time, error)
	// Faults are those of manifests that could not be read.
	Faults []string
	// Book reads that of one of the Feeds. runs are that feed's. A cluster leaves the Progress to the status.
	Book func(ctx context.Context, feed v1alpha1.Feed, runs []v1alpha1.Run) (book.Copy, error)
	// Obstacle says why a Run of one of the Feeds could not start. It is nil on a cluster, where the status or a Run says.
	Obstacle func(feed v1alpha1.Feed) error
	// Entries reads a day of its journal.
	Entries func(ctx context.Context, feed v1alpha1.Feed, day string) ([]book.Entry, error)
	// EntriesTakePod says that each call of Entries starts one.
	EntriesTakePod bool
}

func (o Objects) feed(id string) (v1alpha1.Feed, error) {
	for _, feed := range o.Feeds {
		if overview.ID(feed) == id {
			return feed, nil
		}
	}
	return nil, fmt.Errorf("there is no %s: choose another", id)
}

func (o Objects) world(namespace string, rules lookup.Rules) check.World {
	w := rules.NewWorld()
	for _, calendar := range o.Calendars {
		if calendar.Namespace == namespace {
			w.Calendars[calendar.Name] = calendar
		}
	}
	for _, connection := range o.Connections {
		if connection.Namespace == namespace {
			w.Connections[connection.Name] = connection
		}
	}
	for _, feed := range o.Feeds {
		if feed.GetNamespace() == namespace {
			lookup.AddFeed(w, feed)
		}
	}
	return w
}
