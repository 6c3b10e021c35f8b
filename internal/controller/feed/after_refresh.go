package feed

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/timing"
	"daybook.dev/daybook/internal/protocol/names"
)

// runAfterRefresh goes through the sources' new refreshes in the order that they ended, and returns a Run for the first
// one after which a delivery is due. status.refreshesSeen holds a cursor for each source: the last refresh that was
// handled.
func (s *state) runAfterRefresh() *v1alpha1.Run {
	output, ok := s.feed.(*v1alpha1.Output)
	if !ok {
		return nil
	}
	if !output.Spec.AfterRefresh || output.Spec.Suspend {
		output.Status.RefreshesSeen = nil
		return nil
	}
	seen := s.cursors(output)
	output.Status.RefreshesSeen = seen

	for _, next := range s.refreshesAfter(seen) {
		isRepeat := seen[indexOfSource(seen, next.Datasource)].Refresh.At.Equal(&next.Refresh.At)
		at, members := advanceCursor(timing.PaceOf(output, s.world.Datasources), seen, next)
		if len(members) == 0 || s.areIdle(members) || isRepeat && next.Refresh.Unchanged && s.hasDelivered(output, at) {
			continue
		}
		run := s.newRun(names.AfterRefresh(output, at, next.Refresh), v1alpha1.TriggerRefresh, at)
		status.PinSnapshots(run, members)
		return run
	}
	return nil
}

// advanceCursor moves a source's cursor to its next refresh. If every leading source has then refreshed, it returns the
// refreshes to deliver and the delivery's time, which is the oldest of theirs.
func advanceCursor(pace timing.Pace, seen []v1alpha1.SeenRefresh, next v1alpha1.SeenRefresh) (at time.Time, members []v1alpha1.SeenRefresh) {
	cursor := &seen[indexOfSource(seen, next.Datasource)]
	before := cursor.Refresh
	cursor.Refresh, at = next.Refresh, next.Refresh.At.Time
	if !slices.Contains(pace.Leaders, next.Datasource) {
		return time.Time{}, nil
	}
	isRepeat := before.Number > 0 && before.At.Time.Equal(at)
	cursor.Waiting = cursor.Waiting || !isRepeat
	round, hasRound := pace.RoundAt(at)
	// An unscheduled refresh is delivered only once every other leader has had one too.
	isExtra := cursor.Waiting && before.Number > 0 && !before.At.Time.Before(round.Due[next.Datasource])

	for _, other := range seen {
		due, isDue := round.Due[other.Datasource]
		switch {
		case !slices.Contains(pace.Leaders, other.Datasource), hasRound && !isDue && other.Datasource != next.Datasource:
		case other.Refresh.Number == 0, other.Refresh.At.Time.Before(due):
			return time.Time{}, nil
		case hasRound && !other.Refresh.At.Time.Before(round.End):
			// This source is already in a later round. The worker finds its snapshot by the Run's time.
			at = earliest(at, due)
		case other.Waiting != cursor.Waiting && (isExtra || !hasRound):
			return time.Time{}, nil
		default:
			at, members = earliest(at, other.Refresh.At.Time), append(members, other)
		}
	}
	for _, member := range members {
		seen[indexOfSource(seen, member.Datasource)].Waiting = false
	}
	return at, members
}

// hasDelivered reports whether a time was delivered or has a Run outstanding. That saves starting a pod only to compare
// rows.
func (s *state) hasDelivered(output *v1alpha1.Output, at time.Time) bool {
	last := output.Status.LastDelivery
	return last != nil && last.At.Time.Equal(at) || slices.ContainsFunc(s.runs, func(run *v1alpha1.Run) bool {
		return status.Trigger(run) == v1alpha1.TriggerRefresh && status.IsOutstanding(run) && run.At().Equal(at)
	})
}

// cursors returns one for each source. A new cursor skips the refreshes from before the Output was created, resumed or
// given that source.
func (s *state) cursors(output *v1alpha1.Output) []v1alpha1.SeenRefresh {
	var seen []v1alpha1.SeenRefresh
	for _, source := range output.SourceNames() {
		if i := indexOfSource(output.Status.RefreshesSeen, source); i >= 0 {
			seen = append(seen, output.Status.RefreshesSeen[i])
			continue
		}
		cursor := v1alpha1.SeenRefresh{Datasource: source, Refresh: s.noRefreshYet()}
		for _, refresh := range s.refreshesOf(source) {
			if output.Generation > 1 || refresh.Ended.Time.Before(output.CreationTimestamp.Time) {
				cursor.Refresh = refresh
			}
		}
		seen = append(seen, cursor)
	}
	return seen
}

// noRefreshYet is the cursor before a source's first refresh. It has a time because the source's status may be restored
// after the Output, with refreshes that were delivered long ago.
func (s *state) noRefreshYet() v1alpha1.Refresh {
	since := s.feed.GetCreationTimestamp().Time
	if s.feed.GetGeneration() > 1 || s.now.Before(since) {
		since = s.now
	}
	return v1alpha1.Refresh{At: *status.Seconds(since), Ended: metav1.NewMicroTime(since.Truncate(time.Microsecond).Add(-time.Microsecond))}
}

func (s *state) refreshesAfter(seen []v1alpha1.SeenRefresh) []v1alpha1.SeenRefresh {
	var unseen []v1alpha1.SeenRefresh
	for _, cursor := range seen {
		for _, refresh := range s.refreshesOf(cursor.Datasource) {
			if refresh.Ended.After(cursor.Refresh.Ended.Time) {
				unseen = append(unseen, v1alpha1.SeenRefresh{Datasource: cursor.Datasource, Refresh: refresh})
			}
		}
	}
	slices.SortStableFunc(unseen, func(a, b v1alpha1.SeenRefresh) int { return a.Refresh.Ended.Compare(b.Refresh.Ended.Time) })
	return unseen
}

func (s *state) refreshesOf(name string) []v1alpha1.Refresh {
	if source := s.world.Datasources[name]; source != nil {
		return source.Status.Refreshes
	}
	return nil
}

func indexOfSource(seen []v1alpha1.SeenRefresh, name string) int {
	return slices.IndexFunc(seen, func(cursor v1alpha1.SeenRefresh) bool { return cursor.Datasource == name })
}
