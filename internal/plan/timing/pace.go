package timing

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/calendar/schedule"
	"daybook.dev/daybook/internal/calendar/wallclock"
)

// Pace says which sources start an Output with afterRefresh.
type Pace struct {
	// Leaders are the sources that are scheduled most often, or all of them when none has a schedule.
	// The Output runs once after all of them have refreshed.
	Leaders []string
	// Others are read as they are at that time.
	Others []string

	// schedules has one for each leader, or none. interval is the usual time between two refreshes of the quickest.
	schedules map[string]*schedule.Schedule
	interval  time.Duration
}

// paceEpoch is a Monday far from clock changes. Schedules are measured from it, so that a Pace does not vary with the date.
var paceEpoch = time.Date(2024, time.January, 8, 0, 0, 0, 0, time.UTC)

// PaceOf returns an Output's Pace. A source that is suspended or missing counts as one with no schedule.
func PaceOf(output *v1alpha1.Output, sources map[string]*v1alpha1.Datasource) Pace {
	names := output.SourceNames()
	if len(names) < 2 {
		return Pace{Leaders: names}
	}
	p := Pace{schedules: map[string]*schedule.Schedule{}}
	intervals := map[string]time.Duration{}
	for _, name := range names {
		if cron := ScheduleInForce(sources[name]); cron != nil {
			p.schedules[name], intervals[name] = cron, usualInterval(cron)
		}
	}
	if len(intervals) == 0 {
		return Pace{Leaders: names}
	}
	p.interval = slices.Min(slices.Collect(maps.Values(intervals)))
	for _, name := range names {
		// The margin is for months of different lengths.
		if interval, isScheduled := intervals[name]; isScheduled && interval <= p.interval+p.interval/8 {
			p.Leaders = append(p.Leaders, name)
		} else {
			p.Others = append(p.Others, name)
			delete(p.schedules, name)
		}
	}
	return p
}

// usualInterval is the median interval, so a schedule for working days counts as nightly.
func usualInterval(cron *schedule.Schedule) time.Duration {
	intervals := make([]time.Duration, 7)
	at := cron.Next(paceEpoch)
	for i := range intervals {
		next := cron.Next(at)
		intervals[i], at = next.Sub(at), next
	}
	slices.Sort(intervals)
	return intervals[len(intervals)/2]
}

// String says when the Output runs.
func (p Pace) String() string {
	list := func(names []string) string { return "datasource/" + strings.Join(names, " and datasource/") }
	text := "runs after each refresh of " + list(p.Leaders)
	if len(p.Leaders) > 1 {
		text = "runs once after " + list(p.Leaders) + " have each refreshed"
	}
	if len(p.Others) > 0 {
		text += ", with the latest of " + list(p.Others)
	}
	return text
}

// Round is the scheduled refreshes that share one delivery, such as those of one night.
type Round struct {
	// Due has the time of each leader that is scheduled in it.
	Due map[string]time.Time
	// End is when the next Round begins.
	End time.Time
}

// dueTime is one scheduled time of a leader.
type dueTime struct {
	source string
	at     time.Time
	// pause is the wall-clock time since the previous one, so daylight saving does not change it.
	pause time.Duration
	// rank breaks ties between equal pauses, deterministically.
	rank        time.Time
	beginsRound bool
}

// RoundAt returns the Round that has begun by a time. There is none unless several scheduled sources lead.
//
// A new Round begins at the longest pause between two times of the same leader. So 23:00 and 01:00 are one night.
func (p Pace) RoundAt(at time.Time) (Round, bool) {
	if len(p.schedules) < 2 {
		return Round{}, false
	}
	times := p.timesAround(at)
	previous := map[string]int{}
	for i, t := range times {
		if from, found := previous[t.source]; found {
			times[from+1+longestPause(times[from+1:i+1])].beginsRound = true
		}
		previous[t.source] = i
	}
	round := Round{Due: map[string]time.Time{}}
	for _, t := range times {
		if t.beginsRound || t.pause > p.interval*3/4 {
			if t.at.After(at) {
				round.End = t.at
				break
			}
			clear(round.Due)
		}
		round.Due[t.source] = t.at
	}
	return round, true
}

// timesAround returns, in order, enough of each leader's times to settle the Round of at.
func (p Pace) timesAround(at time.Time) (times []dueTime) {
	const eachSide = 3
	for _, name := range p.Leaders {
		cron := p.schedules[name]
		rank := cron.Next(paceEpoch)
		before, after := cron.Latest(at), cron.Next(at)
		for range eachSide {
			times = append(times, dueTime{source: name, at: before, rank: rank}, dueTime{source: name, at: after, rank: rank})
			before, after = cron.Latest(before.Add(-time.Second)), cron.Next(after)
		}
	}
	slices.SortStableFunc(times, func(a, b dueTime) int { return a.at.Compare(b.at) })
	zone := times[0].at.Location()
	for i := 1; i < len(times); i++ {
		if times[i].pause = times[i].at.Sub(times[i-1].at); p.interval >= 24*time.Hour {
			times[i].pause = wallclock.Reading(times[i].at.In(zone)).Sub(wallclock.Reading(times[i-1].at.In(zone)))
		}
	}
	return times
}

func longestPause(times []dueTime) (longest int) {
	for i, t := range times {
		if cmp.Or(cmp.Compare(t.pause, times[longest].pause), times[longest].rank.Compare(t.rank)) > 0 {
			longest = i
		}
	}
	return longest
}

// Leaders returns the sources whose refreshes a feed follows, or none while one of them is absent.
func Leaders(feed v1alpha1.Feed, datasources map[string]*v1alpha1.Datasource) (sources []*v1alpha1.Datasource) {
	output, ok := feed.(*v1alpha1.Output)
	if !ok || !output.Spec.AfterRefresh {
		return nil
	}
	for _, name := range PaceOf(output, datasources).Leaders {
		if sources = append(sources, datasources[name]); datasources[name] == nil {
			return nil
		}
	}
	return sources
}
