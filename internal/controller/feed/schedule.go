package feed

import (
	"fmt"
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/calendar/schedule"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/timing"
	"daybook.dev/daybook/internal/protocol/names"
	"daybook.dev/daybook/internal/protocol/report"
)

// scheduledRun returns the Run for the next scheduled time that is due, if any.
//
// status.nextScheduleTime is the oldest time not yet handled. Missed times get their Runs one at a time, so catchUp
// applies to the times missed during a long Run just as it does to downtime.
func (s *state) scheduledRun() *v1alpha1.Run {
	if s.lacksCalendar() {
		return s.runWithoutCalendar()
	}
	cron := s.syncSchedule()
	if cron == nil {
		return nil
	}
	s.adoptScheduledRuns(cron)
	if s.status.NextScheduleTime.After(s.now) || slices.ContainsFunc(s.runs, s.blocksSchedule) {
		return nil
	}
	backlog, why := s.catchUp(cron)
	s.skip(cron, backlog, why)
	if len(backlog.Due) == 0 {
		return nil
	}
	at := backlog.Due[0]
	s.advancePast(cron, at)
	return s.newRun(names.Scheduled(s.feed, at), v1alpha1.TriggerSchedule, at)
}

// catchUp splits the unhandled times into due and skipped, and returns the reason for skipping.
func (s *state) catchUp(cron *schedule.Schedule) (_ schedule.Backlog, why string) {
	policy := s.feed.CatchUpOrDefault()
	return cron.CatchUp(s.status.NextScheduleTime.Time, s.now, schedule.Policy(policy)), "catchUp is " + string(policy)
}

func (s *state) blocksSchedule(run *v1alpha1.Run) bool {
	return status.IsOutstanding(run) && (status.Trigger(run) == v1alpha1.TriggerSchedule || status.IsRoutine(run) && status.IsActive(s.feed, run))
}

// syncSchedule returns the schedule in force, or nil, and updates status to match. A schedule that is new, edited or
// resumed starts from now.
func (s *state) syncSchedule() *schedule.Schedule {
	spec := s.feed.FeedSpec()
	cron, err := timing.Schedule(spec)
	if err != nil || cron == nil || spec.Suspend {
		s.dropBacklog()
		s.status.NextScheduleTime, s.status.ObservedSchedule = nil, ""
		return nil
	}
	observed := observedSchedule(spec)
	if s.status.ObservedSchedule != observed || s.status.NextScheduleTime == nil {
		s.dropBacklog()
		from := s.now
		if s.status.LastScheduleTime != nil {
			from = wallclock.Later(s.status.LastScheduleTime.Time, from)
		}
		s.status.NextScheduleTime, s.status.ObservedSchedule = status.Seconds(cron.Next(from)), observed
	}
	if spec.IsNarrowed() && !s.followCalendar(cron) {
		return nil
	}
	return cron
}

// dropBacklog counts as skipped the times that were still due under the previous schedule.
func (s *state) dropBacklog() {
	cron := s.previousSchedule()
	if cron == nil || s.status.NextScheduleTime == nil {
		return
	}
	s.adoptScheduledRuns(cron)
	s.skipUntil(cron, s.now, "the schedule was changed or suspended")
}

// adoptScheduledRuns advances past the times that have a Run but are not in status: the manager stopped between the two
// writes, or the status came from a backup.
func (s *state) adoptScheduledRuns(cron *schedule.Schedule) {
	unrecorded := s.runsWhere(func(run *v1alpha1.Run) bool { return status.IsUnrecorded(s.feed, run) && !run.At().After(s.now) })
	slices.SortFunc(unrecorded, func(a, b *v1alpha1.Run) int { return a.At().Compare(b.At()) })
	for _, run := range unrecorded {
		backlog, why := s.catchUp(cron)
		if len(backlog.Due) == 0 || !backlog.Due[0].Equal(run.At()) {
			why = "a later time has its Run"
		}
		s.skipUntil(cron, run.At().Add(-time.Second), why)
		s.advancePast(cron, run.At())
	}
}

// skipUntil skips every unhandled time up to and including end.
func (s *state) skipUntil(cron *schedule.Schedule, end time.Time, why string) {
	if first := s.status.NextScheduleTime.Time; !first.After(end) {
		backlog := cron.CatchUp(first, end, schedule.Latest)
		s.skip(cron, schedule.Backlog{Skipped: backlog.Skipped + len(backlog.Due), LastSkipped: cron.Latest(end)}, why)
	}
}

func (s *state) skip(cron *schedule.Schedule, backlog schedule.Backlog, why string) {
	if backlog.Skipped == 0 {
		return
	}
	s.status.SkippedTimes += int64(backlog.Skipped)
	s.events = append(s.events, status.Warning("TimesSkipped", fmt.Sprintf("skipped %s, from %s to %s: %s",
		report.Count(backlog.Skipped, "scheduled time"),
		s.status.NextScheduleTime.In(backlog.LastSkipped.Location()).Format(time.RFC3339), backlog.LastSkipped.Format(time.RFC3339), why)))
	s.noticeSkipped(s.status.NextScheduleTime.Time, backlog.LastSkipped, why)
	s.advancePast(cron, backlog.LastSkipped)
}

// advancePast records that every time up to at has been handled.
func (s *state) advancePast(cron *schedule.Schedule, at time.Time) {
	s.status.LastScheduleTime = status.Seconds(at)
	s.status.NextScheduleTime = status.Seconds(wallclock.Later(cron.Next(at), s.status.NextScheduleTime.Time))
}
