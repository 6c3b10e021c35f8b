package plan

import (
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/calendar/schedule"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/plan/check"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/plan/timing"
)

// AsOf asks for a table as it stood at a Run's time. Only the table knows which snapshot that is.
type AsOf struct {
	// Until is the latest time that the snapshot's refresh may stand for. Day is the local midnight before it.
	Until time.Time `json:"until"`
	Day   time.Time `json:"day"`
	// LateUntil, if set, allows a refresh before that time when there is none between Day and Until.
	LateUntil time.Time `json:"lateUntil,omitzero"`
	// Appends says that a backfill adds to the table, and does not replace it.
	Appends bool `json:"appends,omitempty"`
	// KeepsNewest refuses an older snapshot, which would overwrite newer rows at the destination.
	KeepsNewest bool `json:"keepsNewest,omitempty"`
}

// Source is what an Output's worker needs of a Datasource's spec, to read its table as of any time.
type Source struct {
	// Schedule is empty while it is suspended.
	Schedule string `json:"schedule,omitempty"`
	TimeZone string `json:"timeZone,omitempty"`
	Appends  bool   `json:"appends,omitempty"`
	// RunOn, BusinessDayOfMonth and Calendar are set if the schedule is narrowed.
	RunOn              v1alpha1.RunOn         `json:"runOn,omitempty"`
	BusinessDayOfMonth []int32                `json:"businessDayOfMonth,omitempty"`
	Calendar           *v1alpha1.CalendarSpec `json:"calendar,omitempty"`
	// DayColumn is that of its first range of dates or times. ByDays says that rows never move from one day to another.
	DayColumn string `json:"dayColumn,omitempty"`
	ByDays    bool   `json:"byDays,omitempty"`
	// Dated says that it has a range, or one date in its files' names.
	Dated bool `json:"dated,omitempty"`
	// Accumulates says that a later refresh adds rows, and replaces only what a correction does.
	Accumulates bool `json:"accumulates,omitempty"`
	// Keys are those by which any other Append replaces rows. Origin, if there is one, is a column that a row keeps when
	// its own file or call is corrected, and loses when a later one replaces it.
	Keys   []string `json:"keys,omitempty"`
	Origin string   `json:"origin,omitempty"`
	// IdleFor is the time of a Run that follows a refresh whose range was empty.
	IdleFor time.Time `json:"idleFor,omitzero"`
}

func sourceOf(ds *v1alpha1.Datasource) *Source {
	s := &Source{TimeZone: ds.Spec.TimeZone, Appends: ds.Spec.ModeOrDefault() == v1alpha1.ModeAppend}
	if !ds.Spec.Suspend {
		s.Schedule = ds.Spec.Schedule
	}
	if ds.Spec.IsNarrowed() {
		s.RunOn, s.BusinessDayOfMonth, s.Calendar = ds.Spec.RunOn, slices.Clone(ds.Spec.BusinessDayOfMonth), ds.Spec.Calendar.DeepCopy()
	}
	if day, found := timing.DayVariableOf(&ds.Spec); found && s.Appends {
		s.DayColumn = schema.ParamPrefix + day.Name
		s.ByDays = ds.Spec.HasKey(s.DayColumn) || ds.Spec.HasKey(schema.FileColumn)
	}
	s.Dated = timing.ReadsByDate(&ds.Spec)
	hasNewNames := s.Dated || ds.Spec.Files != nil && strings.ContainsAny(ds.Spec.Files.Pattern, "*?[")
	s.Accumulates = s.ByDays || s.Appends && ds.Spec.HasKey(schema.FileColumn) && hasNewNames
	if s.Appends && !s.Accumulates {
		for _, key := range ds.Spec.Keys {
			s.Keys = append(s.Keys, strings.TrimSpace(key))
		}
		if s.Origin = s.DayColumn; s.Origin == "" && hasNewNames {
			s.Origin = schema.FileColumn
		}
	}
	return s
}

// datasource returns as much of a table's Datasource as the Plan knows.
func (t Table) datasource() *v1alpha1.Datasource {
	ds := &v1alpha1.Datasource{}
	if ds.Name = t.Datasource; t.Source != nil {
		ds.Spec.Schedule, ds.Spec.TimeZone = t.Source.Schedule, t.Source.TimeZone
		ds.Spec.RunOn, ds.Spec.BusinessDayOfMonth, ds.Spec.Calendar = t.Source.RunOn, t.Source.BusinessDayOfMonth, t.Source.Calendar
	}
	return ds
}

// Schedule returns that of a table's Datasource, or nil.
func (t Table) Schedule() *schedule.Schedule { return timing.ScheduleInForce(t.datasource()) }

func (p *Plan) output() *v1alpha1.Output {
	output := &v1alpha1.Output{Spec: *p.Output}
	output.Name = p.Name
	return output
}

// Pace says which sources start an Output's Runs. It is the zero Pace without afterRefresh.
func (p *Plan) Pace() timing.Pace {
	if !p.Output.AfterRefresh {
		return timing.Pace{}
	}
	sources := map[string]*v1alpha1.Datasource{}
	for _, t := range p.Tables {
		sources[t.Datasource] = t.datasource()
	}
	return timing.PaceOf(p.output(), sources)
}

// For returns the Plan that an Output's Run with another time and number would have.
func (p *Plan) For(at time.Time, number int64) *Plan {
	other := *p
	other.Run.At, other.Run.Number, other.Tables = at, number, slices.Clone(p.Tables)
	other.readAsOf(v1alpha1.TriggerBook, false)
	return &other
}

// runTime is what decides which snapshots an Output's Run reads.
type runTime struct {
	at   time.Time
	zone *time.Location
	// wholeDay says that at is a bare date, and stands for that day's delivery.
	wholeDay bool
	pace     timing.Pace
}

// chooseSnapshots says for each table which of its snapshots an Output's Run reads.
func (p *Plan) chooseSnapshots(run *v1alpha1.Run, w check.World) {
	output := w.Outputs[p.Name]
	for i, t := range p.Tables {
		if p.Tables[i].Source = sourceOf(w.Datasources[t.Datasource]); run.Spec.Revision > 0 {
			p.Tables[i].Snapshot = "" // It was found to be owed from the newest data.
		}
	}
	p.noteIdleSources(run, w)
	if !p.Run.Force {
		// With a revision, the worker knows from the journal what was delivered later.
		p.readAsOf(run.Labels[v1alpha1.LabelTrigger], run.Spec.Revision == 0 && mayFollowNewer(run, output))
	}
}

func (p *Plan) readAsOf(trigger string, mayFollowNewer bool) {
	t, use := p.runTime(trigger), p.TimeUse()
	for i, table := range p.Tables {
		if table.Source == nil || table.Source.Appends && use.ChoosesRows {
			continue // The Output picks its own days, and should have their corrections.
		}
		asOf := t.asOf(table.datasource())
		asOf.Appends, asOf.KeepsNewest = table.Source.Appends, mayFollowNewer && !use.ChoosesRows && !use.KeepsApart
		p.Tables[i].AsOf = &asOf
	}
}

// mayFollowNewer reports whether the rows of a later time may have been delivered before this Run. The controller's
// own Runs go in order, and an Output without a status has no record of what it delivered.
func mayFollowNewer(run *v1alpha1.Run, output *v1alpha1.Output) bool {
	trigger, status := run.Labels[v1alpha1.LabelTrigger], output.Status
	switch {
	case run.Spec.Backfill:
		return true
	case run.Spec.At == nil, trigger != "" && trigger != v1alpha1.TriggerCLI:
		return false
	default:
		return status.LastRun == nil || status.LastSuccessTime != nil && status.LastSuccessTime.After(run.At())
	}
}

func (p *Plan) runTime(trigger string) runTime {
	zone, _ := timing.Zone(p.Feed()) // Freeze has checked both.
	cron, _ := timing.Schedule(p.Feed())
	t := runTime{at: p.Run.At, zone: zone, pace: p.Pace()}
	day, nextDay := t.dayOf(t.at)
	if !t.at.Equal(day) || trigger == v1alpha1.TriggerSchedule || trigger == v1alpha1.TriggerRefresh {
		return t
	}
	// A bare date asks for that day's delivery, so it must read the rows that the day's scheduled Run read.
	var own time.Time
	if round, found := t.pace.RoundAt(day.Add(-time.Second)); found {
		own = round.End
	} else if cron != nil {
		own = cron.Next(day.Add(-time.Second))
	}
	if t.wholeDay = own.IsZero() || !own.Before(nextDay); !t.wholeDay {
		t.at = own
	}
	return t
}

func (t runTime) dayOf(at time.Time) (start, end time.Time) {
	year, month, day := at.In(t.zone).Date()
	midnight := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	return wallclock.Instant(midnight, t.zone).UTC(), wallclock.Instant(midnight.AddDate(0, 0, 1), t.zone).UTC()
}

func (t runTime) asOf(source *v1alpha1.Datasource) AsOf {
	until := t.at
	round, hasRound := t.pace.RoundAt(until)
	if due := round.Due[source.Name]; due.After(until) {
		until = due
	}
	day, nextDay := t.dayOf(until)
	asOf := AsOf{Until: until.UTC(), Day: day}

	// The day's refresh may be later than the Run: it failed and was repeated, or the Run only names the day.
	cron := timing.ScheduleInForce(source)
	isDueBefore := cron != nil && !cron.Latest(until).Before(day)
	if !isDueBefore && !t.wholeDay && (hasRound || len(t.pace.Leaders) < 2) {
		return asOf
	}
	if asOf.LateUntil = nextDay; cron != nil {
		next := cron.Next(until)
		if !isDueBefore {
			next = cron.Next(next)
		}
		if next.Before(nextDay) {
			asOf.LateUntil = next.UTC()
		}
	}
	return asOf
}

// TimeUse is what an Output's time decides.
type TimeUse struct {
	// ChoosesRows says that its filters or its query exclude later rows.
	ChoosesRows bool
	// Filters says that its rows depend on the time at all, as under a lower bound alone.
	Filters bool
	// KeepsApart says that one time's delivery does not replace another's.
	KeepsApart bool
}

// TimeUse compares two Runs between which every part of a date and time differs.
func (p *Plan) TimeUse() TimeUse {
	output, spec, at, number := p.output(), p.Output, p.Run.At, p.Run.Number
	a, b := resolve.OutputAt(output, at, number), resolve.OutputAt(output, at.AddDate(1, 4, 0).Add(73*time.Hour+61*time.Second), number+1)
	if a == nil || b == nil {
		return TimeUse{KeepsApart: true}
	}
	var use TimeUse
	for i, filter := range a.Where {
		isUpperBound := slices.Contains([]v1alpha1.Operator{v1alpha1.Equals, v1alpha1.In, v1alpha1.LessThan, v1alpha1.AtMost}, filter.Operator)
		use.ChoosesRows = use.ChoosesRows || isUpperBound && !slices.Equal(filter.Values, b.Where[i].Values)
		use.Filters = use.Filters || !slices.Equal(filter.Values, b.Where[i].Values)
	}
	for _, found := range check.ParameterUse().FindAllStringSubmatch(spec.Query, -1) {
		i := slices.IndexFunc(a.Parameters, func(c expr.Constant) bool { return strings.EqualFold(c.Name, found[1]) })
		use.ChoosesRows = use.ChoosesRows || i >= 0 && a.Parameters[i] != b.Parameters[i]
	}
	use.Filters = use.Filters || use.ChoosesRows
	switch {
	case a.File != nil:
		use.KeepsApart = a.File.Folder != b.File.Folder || a.File.Name != b.File.Name
	case a.Dataset != nil:
		use.KeepsApart = a.Dataset.Prefix != b.Dataset.Prefix || len(spec.Dataset.PartitionBy) > 0 && !slices.Equal(a.Set, b.Set)
	case a.Database != nil:
		use.KeepsApart = a.Database.Mode == v1alpha1.LoadInsert || a.Database.Mode != v1alpha1.LoadReplace && !slices.Equal(a.Set, b.Set)
	default:
		use.KeepsApart = true
	}
	return use
}
