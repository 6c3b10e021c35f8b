package deliver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/timing"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/keeper"
)

// errNoTable is in the error for a source that has never been refreshed.
var errNoTable = errors.New("has no table yet")

func noTable(datasource, why string) error {
	return fault.Permanentf("Datasource %s %w (%s): refresh it first", datasource, errNoTable, why)
}

// source is the table and the journal of one of spec.from, open for reading.
type source struct {
	*keeper.Keeper
	name string
	// fetched has the local path of each data file that has been checked, and downloaded if need be.
	fetched map[string]string
}

// openSources returns each Datasource once, in order, and after a failure those that it opened.
func openSources(ctx context.Context, j job) (sources []source, _ error) {
	for _, t := range j.plan.Tables {
		if slices.ContainsFunc(sources, func(s source) bool { return s.name == t.Datasource }) {
			continue
		}
		opened, err := keeper.Source(ctx, j.env, j.plan, t)
		if t.Connection == "" && errors.Is(err, fs.ErrNotExist) {
			err = noTable(t.Datasource, err.Error())
		}
		if err != nil {
			return sources, err
		}
		sources = append(sources, source{opened, t.Datasource, map[string]string{}})
	}
	return sources, nil
}

// tableOf returns what the job's Plan says of a source.
func (j job) tableOf(s source) plan.Table {
	return j.plan.Tables[slices.IndexFunc(j.plan.Tables, func(t plan.Table) bool { return t.Datasource == s.name })]
}

func (j job) sourceOf(t plan.Table) source {
	return j.sources[slices.IndexFunc(j.sources, func(s source) bool { return s.name == t.Datasource })]
}

// dueBy returns the time up to which a source's refreshes count for the job.
func (j job) dueBy(s source) time.Time {
	if asOf := j.tableOf(s).AsOf; asOf != nil {
		return asOf.Until
	}
	round, _ := j.plan.Pace().RoundAt(j.plan.Run.At)
	return wallclock.Later(j.plan.Run.At, round.Due[s.name])
}

// waitsFor returns the periods of a source that make the job's day complete, and the last of them, without which there
// is nothing new to deliver. It reports false if the source's journal begins after them.
func (j job) waitsFor(s source) (all, last book.Span, _ bool, _ error) {
	t, until := j.tableOf(s), j.dueBy(s)
	days := j.filteredPeriods(s)
	isFiltered := days.LastDay != ""
	first, reachesBack := j.reachesBack(s)
	isOverdue := t.Schedule() != nil && !s.Book.Latest.IsZero() && s.Book.Latest.Before(t.Schedule().Latest(until))
	switch {
	case isFiltered && (s.Book.Lines[days.LastDay] != nil || isOverdue):
		last = days
		last.FirstDay = days.LastDay
		return days, last, true, nil
	case isFiltered: // Its last day is not expected, but those before may be.
		return days, days, s.Book.Knows(days), nil
	case days.FirstDay == "" && !reachesBack && j.isDated && t.Source != nil && t.Source.DayColumn != "" && s.Book.Lines[j.want.Day] != nil:
		days = book.Span{FirstDay: j.want.Day, LastDay: j.want.Day}
		if s.Book.Lines[j.want.Day].FirstAt.Before(until) {
			days.Until = until
		}
		return days, days, true, nil
	}
	due, _, err := s.Book.LastDue(until)
	last = book.Span{After: due.At.Add(-time.Second), Until: until}
	if round, _ := j.plan.Pace().RoundAt(j.plan.Run.At); isOverdue && !round.Due[s.name].IsZero() {
		last.After = round.Due[s.name].Add(-time.Second)
	}
	if t.Source != nil && !t.Source.Appends && t.Source.Dated && j.picksOneDay(s) && s.Book.Lines[j.want.Day] != nil && !s.Book.Lines[j.want.Day].LastAt.Before(due.At) {
		last.FirstDay, last.LastDay = j.want.Day, j.want.Day
	}
	switch {
	case days.FirstDay != "":
		all = days
		all.Until = until
	case reachesBack:
		all = book.Span{FirstDay: min(first, due.Day), Until: until}
	default:
		all = j.sincePreviousRun(t, last)
	}
	return all, last, due.Day != "", err
}

// sincePreviousRun widens a span to what an Append has had since the Output's last scheduled time.
func (j job) sincePreviousRun(t plan.Table, span book.Span) book.Span {
	if cron, _ := timing.Schedule(j.plan.Feed()); cron != nil && t.Source != nil && t.Source.Appends {
		if previous := cron.Latest(j.plan.Run.At.Add(-time.Second)); previous.Before(span.After) {
			span.After = previous
		}
	}
	return span
}

// arrival is how much of the data for one delivery has come.
type arrival struct {
	coverage book.Coverage
	// lack says what is not there, or has come too late to be read. bare are the sources that have loaded nothing for the delivery.
	lack string
	bare []string
	// isUntold says that a source has no record of the days.
	isUntold bool
}

// hasNothing reports whether some source has brought nothing for the delivery.
func (a arrival) hasNothing() bool { return a.coverage == book.NoData || len(a.bare) > 0 || a.isUntold }

func arrivalOf(j job) (arrival, error) {
	a := arrival{coverage: book.AllData}
	for _, s := range j.sources {
		all, last, isKnown, err := j.waitsFor(s)
		if err != nil {
			return a, err
		}
		hasNoNewDay := all.FirstDay == "" && all.LastDay != "" && s.Book.Lines[all.LastDay] == nil
		if a.isUntold = a.isUntold || !isKnown || hasNoNewDay; !isKnown || j.plan.IsIdle(s.name) {
			continue
		}
		// A Book's error comes again from its next call.
		coverage, _ := s.Book.Coverage(all, j.wanted(s))
		if own, _ := s.Book.Coverage(last, nil); own == book.NoData {
			coverage = own
		} else if coverage == book.NoData {
			coverage = book.SomeData
		}
		if a.lack == "" && j.lacksLateFiles(s) {
			a.lack = lackedThen(s)
		}
		hasFiles, err := s.Book.HasFiles(last)
		if err != nil {
			return a, err
		}
		if !hasFiles {
			a.bare = append(a.bare, s.name)
		}
		if coverage < a.coverage {
			a.coverage, a.lack = coverage, lackIn(s, all)
		}
	}
	return a, nil
}

func lackedThen(s source) string { return "Datasource " + s.name + " lacked values at that time" }

// lackIn describes the last day of a span that is in trouble.
func lackIn(s source, span book.Span) string {
	date := span.LastDay
	for day, line := range s.Book.Lines {
		isIn := day >= span.FirstDay && (span.LastDay == "" || day <= span.LastDay) && line.LastAt.After(span.After) &&
			(span.Until.IsZero() || !line.FirstAt.After(span.Until))
		if was := s.Book.Lines[date]; isIn && line.State.IsTrouble() && (was == nil || !was.State.IsTrouble() || day > date) {
			date = day
		}
	}
	days, _ := s.Book.Days(book.Span{FirstDay: date, LastDay: date}) // The caller has read it.
	switch {
	case date == "" || len(days) == 0:
		return fmt.Sprintf("Datasource %s has not been refreshed for it", s.name)
	case !days[0].State.IsTrouble():
		return lackedThen(s)
	case days[0].State == book.Incomplete && len(days[0].Names) > 0:
		return fmt.Sprintf("Datasource %s lacks %s for %s", s.name, report.Some(days[0].Names, "; "), date)
	default:
		return fmt.Sprintf("Datasource %s is %s for %s", s.name, days[0].State, date)
	}
}
