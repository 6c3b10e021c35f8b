package feed

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/timing"
	"daybook.dev/daybook/internal/protocol/names"
)

const (
	// maxBookDelay is the longest wait after Runs for the book that achieved nothing.
	maxBookDelay = time.Hour
	// busySyncDelay keeps an Output from following each refresh of a source that runs every few minutes with a Sync.
	busySyncDelay = 15 * time.Minute
)

// bookRun returns the Sync, the Repair or the owed delivery that the book calls for. A feed has one such Run at a time,
// but for the Repair, which gives way.
func (s *state) bookRun() *v1alpha1.Run {
	if slices.ContainsFunc(s.runs, func(run *v1alpha1.Run) bool {
		return status.IsForBook(run) && run.Spec.Task != v1alpha1.TaskRepair && (status.IsOutstanding(run) || status.IsActive(s.feed, run))
	}) {
		return nil
	}
	// A restored Datasource may seem invalid until a Sync has brought back its last_refresh.
	if !s.isRestoring() && !meta.IsStatusConditionTrue(s.status.Conditions, v1alpha1.ConditionReady) {
		return nil
	}
	if s.status.Book.NextTryTime.After(s.now) {
		// Late files do not wait for Syncs that keep failing, as they do while a catalog is down.
		if s.ended != nil && status.IsOwnSync(s.ended) && !s.isRestoring() {
			return s.restRun()
		}
		return nil
	}
	var run *v1alpha1.Run
	if due, isDue := s.nextDelivery(); isDue {
		run = s.newRun(s.nameForBook("owed"), v1alpha1.TriggerBook, due.At)
		run.Spec.Revision = int32(due.Revision)
	} else if s.isRestoring() || !slices.ContainsFunc(s.runs, willBringPage) && s.needsSync() {
		run = s.newRun(s.nameForBook("sync"), v1alpha1.TriggerBook, s.now)
		run.Spec.Task = v1alpha1.TaskSync
	} else {
		run = s.restRun()
	}
	return run
}

// nameForBook passes over the name of a Run that ended without being counted.
func (s *state) nameForBook(purpose string) string {
	for ; ; s.status.Book.Runs++ {
		name := names.ForBook(s.feed, purpose)
		if s.runNamed(name) == nil {
			return name
		}
	}
}

// nextDelivery returns the oldest on the agenda that no other Run will make.
func (s *state) nextDelivery() (book.Due, bool) {
	if s.feed.FeedSpec().Suspend || s.isOutOfStep() {
		return book.Due{}, false
	}
	for _, due := range s.copy.Agenda.Due {
		next := s.status.NextScheduleTime
		if (next == nil || next.After(due.At)) && !slices.ContainsFunc(s.runs, func(run *v1alpha1.Run) bool {
			return status.IsOutstanding(run) && status.StandsForItsDays(run) && run.At().Equal(due.At)
		}) {
			return due, true
		}
	}
	return book.Due{}, false
}

// isOutOfStep reports whether the copy or the journal lacks something that the other has. Skipped times can wait for
// the next Run, unless they crowd the status.
func (s *state) isOutOfStep() bool {
	kept := &s.status.Book
	return kept.Behind || s.copy.More || len(kept.Notices) > book.MaxNotices/2 ||
		slices.ContainsFunc(kept.Notices, func(n v1alpha1.Notice) bool { return n.Kind != v1alpha1.NoticeSkipped })
}

func (s *state) needsSync() bool {
	switch {
	case s.isOutOfStep():
		return true
	case s.feed.FeedSpec().Suspend:
		return false
	case status.OwesCatalog(s.feed):
		return true
	case s.status.Book.SyncedGeneration < s.feed.GetGeneration() && book.CountTrouble(s.copy.Days) > 0:
		return true
	case s.status.Book.Cursor == "":
		return false
	}
	var sources []book.Progress
	for _, name := range s.feed.SourceNames() {
		if source := s.world.Datasources[name]; source != nil {
			known, _ := book.Open(source.Status.Book) // The source replaces a copy that is damaged.
			sources = append(sources, known.Progress)
		}
	}
	return s.copy.Agenda.IsStale(s.now, sources)
}

// paceBookRuns decides, as a Run ends, how soon bookRun may make another. One of its own that leaves the reason for it
// in place puts off the next, for longer each time, so that no fault can make them loop.
func (s *state) paceBookRuns(run *v1alpha1.Run, hasPage, cursorMoved bool) {
	kept, hasReported := &s.status.Book, hasPage && run.Status.Phase == v1alpha1.RunSucceeded
	if status.IsForBook(run) {
		kept.Runs++
	}
	var achieved bool
	switch {
	case !status.IsForBook(run):
		if !hasReported {
			return
		}
		achieved = true
	case run.Spec.Task == v1alpha1.TaskRepair:
		achieved = hasReported && !timing.ChangedNothing(run.Status.Result)
	case !status.IsOwnSync(run):
		achieved = hasPage && !slices.ContainsFunc(s.copy.Agenda.Due, func(due book.Due) bool {
			return due.At.Equal(run.At()) && due.Revision == int(run.Spec.Revision)
		})
	case hasReported && !s.isOutOfStep() && s.hasBusySource():
		if achieved = true; len(s.copy.Agenda.Due) == 0 {
			s.delayBookRun(busySyncDelay)
		}
	default:
		achieved = hasReported && (s.copy.More && cursorMoved || !s.needsSync())
	}
	if achieved {
		kept.Failures = 0
		return
	}
	kept.NextTryTime = *status.Seconds(s.now.Add(min(syncDelay<<min(kept.Failures, 10), maxBookDelay)))
	kept.Failures++
}

// hasBusySource reports a source that refreshes so often that an agenda is stale as soon as it is made.
func (s *state) hasBusySource() bool {
	return slices.ContainsFunc(s.feed.SourceNames(), func(name string) bool {
		cron := timing.ScheduleInForce(s.world.Datasources[name])
		return cron != nil && cron.Next(s.now).Sub(cron.Latest(s.now)) < busySyncDelay
	})
}
