package feed

import (
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/check"
)

// state is everything that decides a feed's next step. Its methods do no I/O: they change the feed's status in memory,
// and say which Runs to create and to prune.
type state struct {
	feed v1alpha1.Feed
	// status points into feed.
	status *v1alpha1.FeedStatus
	world  check.World
	runs   []*v1alpha1.Run
	// activeRunGone is true if the active Run was deleted and its pods have stopped.
	activeRunGone bool
	now           time.Time
	// copy is status.book.copy, unpacked. It is replaced, never changed.
	copy book.Copy
	// ended is the active Run, if its end has just been recorded.
	ended *v1alpha1.Run

	events []status.Event
}

// newState works on a copy of the feed.
func newState(stored v1alpha1.Feed, now time.Time) *state {
	feed := stored.DeepCopyObject().(v1alpha1.Feed)
	return &state{feed: feed, status: feed.FeedStatus(), now: now}
}

// isNew reports whether the feed has no status: it was just created, or restored without one.
func (s *state) isNew() bool { return s.status.ObservedGeneration < 1 }

func (s *state) clone() *state {
	clone := *s
	clone.feed = s.feed.DeepCopyObject().(v1alpha1.Feed)
	clone.status = clone.feed.FeedStatus()
	clone.runs, clone.events = slices.Clone(s.runs), slices.Clone(s.events)
	return &clone
}

func (s *state) addRun(run *v1alpha1.Run) {
	if !slices.ContainsFunc(s.runs, func(known *v1alpha1.Run) bool { return known.UID == run.UID }) {
		s.runs = append(s.runs, run)
	}
}

// activeRun returns the Run that status names as active, or nil if that is not among s.runs.
func (s *state) activeRun() *v1alpha1.Run {
	for _, run := range s.runs {
		if status.IsActive(s.feed, run) {
			return run
		}
	}
	return nil
}

func (s *state) runsWhere(keep func(*v1alpha1.Run) bool) []*v1alpha1.Run {
	return slices.DeleteFunc(slices.Clone(s.runs), func(run *v1alpha1.Run) bool { return !keep(run) })
}

func earliest(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
