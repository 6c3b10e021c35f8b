package status

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/plan/resolve"
)

// annotationCalendar holds the spec of a Run's Calendar, as JSON. A Run that waits has a Plan for each of its Jobs, and an
// edit between two must not give it another day.
const annotationCalendar = "daybook.dev/calendar"

// FreezeCalendar notes a feed's valid Calendar on a Run that has neither one nor a Job yet. It reports whether it did.
func FreezeCalendar(run *v1alpha1.Run, spec *v1alpha1.FeedSpec) bool {
	if spec.Calendar == nil || run.Status.Looks > 0 || FrozenCalendar(run) != nil {
		return false
	}
	if _, err := resolve.BusinessDays(spec); err != nil {
		return false
	}
	text, _ := json.Marshal(spec.Calendar) // A spec always has a JSON form.
	metav1.SetMetaDataAnnotation(&run.ObjectMeta, annotationCalendar, string(text))
	return true
}

// FrozenCalendar returns what FreezeCalendar noted, or nil.
func FrozenCalendar(run *v1alpha1.Run) *v1alpha1.Calendar {
	text, calendar := run.Annotations[annotationCalendar], &v1alpha1.Calendar{}
	if text == "" || !HasStarted(run) || json.Unmarshal([]byte(text), &calendar.Spec) != nil {
		return nil
	}
	return calendar
}

// asSeenBy returns a feed with the Calendar that one of its Runs goes by.
func asSeenBy(run *v1alpha1.Run, feed v1alpha1.Feed) v1alpha1.Feed {
	frozen := FrozenCalendar(run)
	if frozen == nil || feed.FeedSpec().CalendarRef == nil {
		return feed
	}
	seen := feed.DeepCopyObject().(v1alpha1.Feed)
	seen.FeedSpec().Calendar = &frozen.Spec
	return seen
}
