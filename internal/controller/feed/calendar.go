package feed

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/calendar/schedule"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/plan/timing"
	"daybook.dev/daybook/internal/protocol/names"
)

// status.observedSchedule reads "0 6 * * * in UTC", and if that is narrowed goes on with " on business days [3,-1]".
const (
	zoneSeparator = " in "
	daysSeparator = " on business days"
)

func observedSchedule(spec *v1alpha1.FeedSpec) string {
	observed := spec.Schedule + zoneSeparator + cmp.Or(spec.TimeZone, "UTC")
	if spec.IsNarrowed() {
		observed += daysSeparator
	}
	if len(spec.BusinessDayOfMonth) > 0 {
		places, _ := json.Marshal(spec.BusinessDayOfMonth) // Numbers always have a JSON form.
		observed += " " + string(places)
	}
	return observed
}

// previousSchedule reads status.observedSchedule, with the present Calendar. It is nil if there is none.
func (s *state) previousSchedule() *schedule.Schedule {
	own := s.feed.FeedSpec()
	spec := v1alpha1.FeedSpec{CalendarRef: own.CalendarRef, Calendar: own.Calendar}
	plain, places, isNarrowed := strings.Cut(s.status.ObservedSchedule, daysSeparator)
	if spec.Schedule, spec.TimeZone, _ = strings.Cut(plain, zoneSeparator); isNarrowed {
		spec.RunOn = v1alpha1.RunOnBusinessDays
		_ = json.Unmarshal([]byte(places), &spec.BusinessDayOfMonth) // There may be none.
	}
	cron, _ := timing.Schedule(&spec)
	return cron
}

// followCalendar moves the next time to where the Calendar has it now. Times that are overdue stay so if their days are
// open, and a past day that has been opened gets no Run. It reports false if no time is left.
func (s *state) followCalendar(cron *schedule.Schedule) bool {
	from := s.now
	if next := s.status.NextScheduleTime; !next.IsZero() {
		from = earliest(from, next.Add(-time.Second))
	}
	if last := s.status.LastScheduleTime; last != nil {
		from = wallclock.Later(last.Time, from)
	}
	if s.status.NextScheduleTime = status.Seconds(cron.Next(from)); s.status.NextScheduleTime.IsZero() {
		s.status.NextScheduleTime = nil
	}
	return s.status.NextScheduleTime != nil
}

// lacksCalendar reports a schedule in force whose days are unknown.
func (s *state) lacksCalendar() bool {
	_, err := timing.Schedule(s.feed.FeedSpec())
	return errors.Is(err, resolve.ErrCalendar) && !s.feed.FeedSpec().Suspend
}

// runWithoutCalendar returns the Run for the one time that was worked out before the Calendar went. That Run cannot
// start, which puts its day in trouble and so tells people. Later times are held, and caught up when the Calendar is back.
func (s *state) runWithoutCalendar() *v1alpha1.Run {
	next, last := s.status.NextScheduleTime, s.status.LastScheduleTime
	if next == nil || next.After(s.now) || last != nil && next.Sub(last.Time) <= time.Second ||
		s.status.ObservedSchedule != observedSchedule(s.feed.FeedSpec()) {
		return nil
	}
	at := next.Time
	if slices.ContainsFunc(s.runs, func(run *v1alpha1.Run) bool { return s.blocksSchedule(run) && !run.At().Equal(at) }) {
		return nil
	}
	s.status.LastScheduleTime, s.status.NextScheduleTime = status.Seconds(at), status.Seconds(at.Add(time.Second))
	return s.newRun(names.Scheduled(s.feed, at), v1alpha1.TriggerSchedule, at)
}

// noticeCalendar asks for a Sync when the Calendar of a feed in trouble is edited, since those days may be closed now.
func (s *state) noticeCalendar() {
	digest := timing.CalendarDigest(s.feed.FeedSpec())
	if was := s.status.ObservedCalendar; digest != was && was != "" && digest != "" && book.CountTrouble(s.copy.Days) > 0 {
		s.fallBehind()
	}
	if digest != "" || s.feed.FeedSpec().CalendarRef == nil {
		s.status.ObservedCalendar = digest
	}
}

// areIdle reports refreshes that brought nothing on their sources' closed days, and so call for no delivery.
func (s *state) areIdle(refreshes []v1alpha1.SeenRefresh) bool {
	return !slices.ContainsFunc(refreshes, func(seen v1alpha1.SeenRefresh) bool {
		source := s.world.Datasources[seen.Datasource]
		return source == nil || !seen.Refresh.Unchanged || !timing.BusinessOf(source).Rests(seen.Refresh.At.Time)
	})
}
