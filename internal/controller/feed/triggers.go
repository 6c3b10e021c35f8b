package feed

import (
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/protocol/names"
	"daybook.dev/daybook/internal/protocol/report"
)

const maxRequestBytes = 256

// triggers each return the next Run to create, if any, and advance status past its cause. A Run's name depends only on
// that cause, so a retry after a lost status write finds the same Run.
var triggers = []func(*state) *v1alpha1.Run{
	(*state).scheduledRun, (*state).requestedRun, (*state).runAfterRefresh, (*state).bookRun, (*state).notifyRun,
}

func (s *state) newRun(name, trigger string, at time.Time) *v1alpha1.Run {
	return status.NewRun(s.feed, name, trigger, v1alpha1.RunSpec{At: status.Seconds(at)})
}

func (s *state) request() string {
	return report.Cut(s.feed.GetAnnotations()[v1alpha1.AnnotationRequestedAt], maxRequestBytes)
}

// requestedRun returns the Run for a new value of the annotation requestedAt.
func (s *state) requestedRun() *v1alpha1.Run {
	value := s.request()
	if value == "" || value == s.status.LastRequestedAt {
		return nil
	}
	s.status.LastRequestedAt = value
	if slices.ContainsFunc(s.runs, func(run *v1alpha1.Run) bool {
		isItsRun := run.Annotations[v1alpha1.AnnotationRequestedAt] == value
		if s.isNew() {
			// The annotation came from the backup too, and its Run may have been pruned long before.
			return isItsRun || run.Restored()
		}
		return isItsRun && run.Restored()
	}) {
		return nil
	}
	run := s.newRun(names.Requested(s.feed, value), v1alpha1.TriggerRequest, s.now)
	run.Annotations[v1alpha1.AnnotationRequestedAt] = value
	return run
}
