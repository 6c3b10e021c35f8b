package feed

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/controller/status"
)

// finishActiveRun clears status.activeRun once that Run has ended or is gone, and records its result in the same write.
func (s *state) finishActiveRun() {
	switch run := s.activeRun(); {
	case s.activeRunGone:
		advice := status.RepeatAdvice
		if s.status.ActiveRun.At != nil {
			advice = "its work is still owed, and is made up for unless you run kubectl daybook repair --dismiss"
		}
		note := "Run " + s.status.ActiveRun.Name + " was deleted while it was active: " + advice
		s.events = append(s.events, status.Event{Type: corev1.EventTypeNormal, Reason: "RunCancelled", Note: note})
		s.noticeCancelled(s.status.ActiveRun)
		s.status.ActiveRun = nil
	case run != nil && run.Ended():
		s.status.ActiveRun, s.ended = nil, run
		if !run.Spec.DryRun {
			cursor := s.status.Book.Cursor
			hasPage := s.updateBook(run)
			s.record(run)
			s.paceBookRuns(run, hasPage, cursor != s.status.Book.Cursor)
		}
	}
}

// activateNextRun makes the first queued Run the active one and numbers it, unless a Run is active already.
func (s *state) activateNextRun() {
	for _, run := range s.runs {
		// After a restore without status, only the Runs know the last number.
		s.status.LastRunNumber = max(s.status.LastRunNumber, status.Number(run))
	}
	queue := s.runsWhere(status.IsOutstanding)
	if s.status.ActiveRun != nil || len(queue) == 0 {
		return
	}
	next := slices.MinFunc(queue, s.inQueueOrder)
	number := status.Number(next)
	if number == 0 && !status.IsOwnSync(next) {
		s.status.LastRunNumber++
		number = s.status.LastRunNumber
	}
	s.status.ActiveRun = &v1alpha1.ActiveRun{Name: next.Name, UID: string(next.UID), Number: number}
	if status.StandsForItsDays(next) && !next.IsByHand() {
		s.status.ActiveRun.At = status.Seconds(next.At())
	}
}

// inQueueOrder puts first a Run that has started already (its feed was deleted and created again), and backfills last.
// Runs for the book take turns with the others, so that neither can starve.
func (s *state) inQueueOrder(a, b *v1alpha1.Run) int {
	rank := func(run *v1alpha1.Run) int {
		switch {
		case status.Number(run) > 0:
			return 0
		case status.IsForBook(run) && (s.ended == nil || !status.IsForBook(s.ended)):
			return 1
		case status.IsForBook(run):
			return 3
		case run.Spec.Backfill:
			return 4
		default:
			return 2
		}
	}
	return cmp.Or(
		cmp.Compare(rank(a), rank(b)),
		a.At().Compare(b.At()),
		a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		cmp.Compare(a.Name, b.Name),
	)
}

// expiredRuns returns the Runs beyond the history limits. Call it only once the status is saved.
func (s *state) expiredRuns() []*v1alpha1.Run {
	history := s.runsWhere(func(run *v1alpha1.Run) bool {
		// Until its time is in status, only a scheduled Run's name prevents a duplicate.
		isRecorded := !status.IsUnrecorded(s.feed, run) && !status.IsActive(s.feed, run) && status.Number(run) <= s.status.LastRunNumber
		return run.Ended() && status.Trigger(run) != "" && isRecorded && run.DeletionTimestamp == nil
	})
	slices.SortFunc(history, func(a, b *v1alpha1.Run) int { return cmp.Compare(status.Number(b), status.Number(a)) })

	succeeded, failed := s.feed.FeedSpec().HistoryLimits()
	room := map[v1alpha1.RunPhase]int{v1alpha1.RunSucceeded: succeeded, v1alpha1.RunFailed: failed}
	var expired []*v1alpha1.Run
	for _, run := range history {
		var isExpired bool
		if status.IsOwnSync(run) {
			// A Sync is no part of the history. It is kept only while it is the latest, and says what is wrong.
			isExpired = run.Status.Phase == v1alpha1.RunSucceeded || s.status.Book.Failures == 0 || slices.ContainsFunc(history, func(other *v1alpha1.Run) bool {
				return status.IsOwnSync(other) && other.At().After(run.At())
			})
		} else {
			room[run.Status.Phase]--
			isExpired = room[run.Status.Phase] < 0
		}
		if isExpired {
			expired = append(expired, run)
		}
	}
	return expired
}
