package lookup

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
)

// BindCalendars gives each feed the Calendar that it names, if that exists.
func BindCalendars(ctx context.Context, reader client.Reader, feeds ...v1alpha1.Feed) error {
	byNamespace := map[string]map[string]*v1alpha1.Calendar{}
	for _, feed := range feeds {
		if byNamespace[feed.GetNamespace()] == nil {
			byNamespace[feed.GetNamespace()] = map[string]*v1alpha1.Calendar{}
		}
		if err := addCalendar(ctx, reader, feed, byNamespace[feed.GetNamespace()]); err != nil {
			return err
		}
	}
	return nil
}

// addCalendar binds a feed's Calendar, which it fetches unless it is among those known.
func addCalendar(ctx context.Context, reader client.Reader, feed v1alpha1.Feed, known map[string]*v1alpha1.Calendar) error {
	spec := feed.FeedSpec()
	if ref := spec.CalendarRef; ref != nil && known[ref.Name] == nil {
		calendar := &v1alpha1.Calendar{}
		if found, err := Get(ctx, reader, feed.GetNamespace(), ref.Name, calendar); err != nil {
			return err
		} else if found {
			known[ref.Name] = calendar
		}
	}
	spec.BindCalendar(known)
	return nil
}
