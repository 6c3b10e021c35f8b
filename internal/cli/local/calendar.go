package local

import (
	"errors"
	"fmt"
	"io"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/manifest"
	"daybook.dev/daybook/internal/plan/timing"
)

// LoadCalendar returns the one Calendar in a manifest, or nil for no path.
func LoadCalendar(path string, stdin io.Reader) (*v1alpha1.CalendarSpec, error) {
	if path == "" {
		return nil, nil
	}
	set, err := manifest.Load([]string{path}, stdin, "default")
	if err != nil {
		return nil, err
	}
	if len(set.Faults) > 0 {
		return nil, errors.Join(set.Faults...)
	}
	var found []*v1alpha1.CalendarSpec
	for _, o := range set.Objects {
		if calendar, ok := o.Value.(*v1alpha1.Calendar); ok {
			found = append(found, &calendar.Spec)
		}
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("%s has %d Calendars: give --calendar a file with exactly one", path, len(found))
	}
	return found[0], nil
}

// StartsOutputs reports whether afterRefresh follows a Datasource's Run, which may be nil. It does not follow one that
// brought nothing on a closed day.
func (m *Manifests) StartsOutputs(refresh *v1alpha1.Run) bool {
	if refresh == nil {
		return false
	}
	source := m.worlds[refresh.Namespace].Datasources[refresh.Spec.DatasourceRef.Name]
	return !timing.ChangedNothing(refresh.Status.Result) || !timing.BusinessOf(source).Rests(refresh.At())
}

// bindCalendars gives feeds the Calendars that the files have so far.
func (m *Manifests) bindCalendars(feeds ...v1alpha1.Feed) {
	for _, feed := range feeds {
		feed.FeedSpec().BindCalendar(m.worlds[feed.GetNamespace()].Calendars)
	}
}
