package feed

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/timing"
)

const (
	// syncDelay gives an ordinary Run the chance to bring the book up to date, before a Sync is made for that.
	syncDelay = time.Minute
	// suspensionStep limits how often the skipped times of an idle feed are written to its status.
	suspensionStep = time.Hour
)

// openBook unpacks the copy of the days, and notes whether the feed has a past that its status lacks.
func (s *state) openBook() {
	kept := &s.status.Book
	if uid := string(s.feed.GetUID()); kept.FeedUID != uid {
		isRestored := kept.FeedUID != "" || s.isNew() && status.IsAppliedFromBackup(s.feed)
		if isRestored {
			// The request came from the backup too, and has had its Run.
			s.status.LastRequestedAt = s.request()
		}
		kept.FeedUID, kept.Since, kept.NoticedUntil = uid, *status.Seconds(s.now), *status.Seconds(s.now)
		kept.Behind, kept.SyncedGeneration = isRestored || s.feed.FeedSpec().RenamedFrom != "", 0
	}
	isOrphan := func(run *v1alpha1.Run) bool { return status.IsOrphan(s.feed, run) }
	if kept.SyncedGeneration == 0 && (slices.ContainsFunc(s.runs, (*v1alpha1.Run).Restored) || slices.ContainsFunc(s.runs, isOrphan)) {
		kept.Behind = true
	}
	s.runs = slices.DeleteFunc(s.runs, isOrphan)
	if s.status.ObservedGeneration != s.feed.GetGeneration() && kept.Failures > 0 {
		kept.NextTryTime.Reset() // The edit may be the fix.
	}
	var err error
	if s.copy, err = book.Open(*kept); err != nil {
		kept.Cursor, kept.Copy, kept.Behind = "", nil, true
	}
}

// isRestoring reports a feed with a past, from which no worker has reported yet.
func (s *state) isRestoring() bool {
	return s.status.Book.Behind && s.status.Book.SyncedGeneration == 0
}

// updateBook applies the page of the active Run, which has just ended, or adds the notice that stands in for it.
// It reports whether the copy was brought up to date.
func (s *state) updateBook(run *v1alpha1.Run) bool {
	kept, result := &s.status.Book, run.Status.Result
	if result != nil && result.JournalStore != nil {
		kept.Store = result.JournalStore
	}
	switch {
	case result != nil && len(result.Page) > 0:
		return s.receive(run)
	case run.Status.Phase == v1alpha1.RunFailed && isOwedAfterFailure(run):
		s.addNotice(s.noticeOfFailure(run))
	case run.Status.StartTime != nil && (result == nil || kept.Cursor != ""):
		s.fallBehind()
	}
	return false
}

func (s *state) receive(run *v1alpha1.Run) bool {
	kept := &s.status.Book
	var values []string
	if source, ok := s.feed.(*v1alpha1.Datasource); ok {
		values = timing.Values(&source.Spec, s.world.Limits, run.At())
	}
	received, err := book.Receive(kept, run.Status.Result.Page, values)
	if err != nil {
		s.fallBehind()
		return false
	}
	s.status.LastRunNumber = max(s.status.LastRunNumber, received.Progress.LastNumber)
	last, success := s.status.LastSuccessTime, received.Progress.LastSuccess
	// The journal knows of successes from before this status began, and whether a repair was one.
	asksJournal := kept.SyncedGeneration == 0 && (!status.IsRoutine(run) || run.Status.Phase == v1alpha1.RunFailed) || run.Spec.Task == v1alpha1.TaskRepair
	if asksJournal && !success.IsZero() && (last == nil || last.Time.Before(success)) {
		s.status.LastSuccessTime = status.Seconds(success)
	}
	s.copy, kept.Behind, kept.SyncedGeneration = received, false, max(1, run.Status.ParentGeneration)
	return true
}

// isOwedAfterFailure leaves out a person's Run that was refused: its mistake must not become something owed.
func isOwedAfterFailure(run *v1alpha1.Run) bool {
	isMistake := run.IsByHand() && status.ProgressOf(run).Reason == status.ReasonRefused
	return status.StandsForItsDays(run) && !isMistake
}

func (s *state) noticeOfFailure(run *v1alpha1.Run) v1alpha1.Notice {
	kind, progress := v1alpha1.NoticeFailed, status.ProgressOf(run)
	if progress.Reason == status.ReasonSourceFailed || run.Status.StartTime == nil && strings.Contains(progress.Message, status.WaitingForRefresh) {
		kind = v1alpha1.NoticeOwed
	}
	if status.Trigger(run) != v1alpha1.TriggerSchedule {
		// Notices with one cause are joined, and only a schedule can tell their times apart again.
		progress.Message = fmt.Sprintf("Run %d: %s", run.Status.Number, progress.Message)
	}
	notice := status.NoticeOf(s.feed, kind, run.At(), run.At(), progress.Message)
	notice.RunUID = string(run.UID)
	return notice
}

// noticeCancelled makes a deleted Run a failure, so that its delivery is not made again at once.
func (s *state) noticeCancelled(active *v1alpha1.ActiveRun) {
	if active.At != nil {
		notice := status.NoticeOf(s.feed, v1alpha1.NoticeFailed, active.At.Time, active.At.Time, fmt.Sprintf("Run %d was deleted", active.Number))
		notice.RunUID = active.UID
		s.addNotice(notice)
	} else if s.status.Book.Cursor != "" {
		s.fallBehind()
	}
}

func (s *state) addNotice(notice v1alpha1.Notice) {
	book.AddNotice(&s.status.Book, notice)
	if notice.Kind != v1alpha1.NoticeSkipped {
		s.delayBookRun(syncDelay)
	}
}

// fallBehind notes that a worker may have written to the journal without a page to tell of it.
func (s *state) fallBehind() {
	if kept := &s.status.Book; !kept.Behind {
		kept.Behind, kept.SyncedGeneration = true, max(1, kept.SyncedGeneration)
		s.delayBookRun(syncDelay)
	}
}

func (s *state) delayBookRun(delay time.Duration) {
	if next := &s.status.Book.NextTryTime; !next.After(s.now) {
		*next = *status.Seconds(s.now.Add(delay))
	}
}

// noticeSkipped keeps scheduled times from falling due later. Those from before a restore are left to fall due.
func (s *state) noticeSkipped(first, last time.Time, why string) {
	if since := s.status.Book.Since.Time; first.Before(since) {
		cron, _ := timing.Schedule(s.feed.FeedSpec()) // The feed's own check reports a fault.
		if cron == nil {
			return
		}
		first = cron.Next(since)
	}
	if !first.After(last) {
		s.addNotice(status.NoticeOf(s.feed, v1alpha1.NoticeSkipped, first, last, why))
	}
}

// noticeSuspension skips the times that have passed while the feed was suspended. A worker must know of them all, so
// none is put off once the feed is resumed or has a Run.
func (s *state) noticeSuspension() {
	kept, isSuspended := &s.status.Book, s.feed.FeedSpec().Suspend
	wasSuspended, until := kept.Suspended, kept.NoticedUntil.Time
	if kept.Suspended = isSuspended; !wasSuspended {
		if isSuspended {
			kept.NoticedUntil = *status.Seconds(s.now)
		}
		return
	}
	var first, last time.Time
	if cron, _ := timing.Schedule(s.feed.FeedSpec()); cron != nil {
		first, last = cron.Next(until), cron.Latest(s.now)
	}
	for _, leader := range s.leaders() {
		if refresh := leader.Status.LastRun; refresh != nil && !refresh.Backfill && refresh.At.After(last) {
			first, last = refresh.At.Time, refresh.At.Time
		}
	}
	isUrgent := !isSuspended || slices.ContainsFunc(s.runs, status.IsOutstanding)
	if last.After(until) && (isUrgent || last.Sub(until) >= suspensionStep) {
		s.noticeSkipped(first, last, "it was suspended")
		kept.NoticedUntil = *status.Seconds(last)
	}
}

// noticeFailedSource makes a delivery owed when the scheduled refresh that would have started it has failed. The worker
// finds that in the source's journal too, but not if either feed's book has yet to begin, or cannot be written.
func (s *state) noticeFailedSource() {
	leaders, kept := s.leaders(), &s.status.Book
	if len(leaders) != 1 || kept.Suspended || s.feed.FeedSpec().Suspend {
		return
	}
	refresh := leaders[0].Status.LastRun
	if refresh == nil || refresh.Phase != v1alpha1.RunFailed || refresh.Backfill || !refresh.At.After(kept.NoticedUntil.Time) {
		return
	}
	if cron := timing.ScheduleInForce(leaders[0]); cron != nil && cron.Latest(refresh.At.Time).Equal(refresh.At.Time) {
		cause := fmt.Sprintf("the refresh of Datasource %q failed (Run %d): %s", leaders[0].Name, refresh.Number, refresh.Message)
		s.addNotice(status.NoticeOf(s.feed, v1alpha1.NoticeOwed, refresh.At.Time, refresh.At.Time, cause))
		kept.NoticedUntil = refresh.At
	}
}

// leaders returns the sources whose refreshes start an Output with afterRefresh, or none if one of them is absent.
func (s *state) leaders() []*v1alpha1.Datasource { return timing.Leaders(s.feed, s.world.Datasources) }
