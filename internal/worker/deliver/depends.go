package deliver

import (
	"slices"
	"time"

	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/plan"
)

// maxLaterRefreshes bounds the deliveries that each Run compares because a new file may hold rows for them.
const maxLaterRefreshes = 31

// dependsOn returns the periods of a source whose files may hold the job's rows.
func (j job) dependsOn(s source) book.Span {
	span, t := j.filteredPeriods(s), j.tableOf(s)
	if span.LastDay != "" {
		return span
	}
	switch span.Until = j.dueBy(s); {
	case t.AsOf != nil && !t.AsOf.LateUntil.IsZero():
		span.Until = t.AsOf.LateUntil.Add(-time.Second)
	case t.AsOf == nil && t.Source != nil && t.Source.Appends && j.endsInPast() && !j.mayEndDays(t):
		span.Until = j.lateUntil(t, span.Until) // The rows are chosen by a date of their own, so a later file can bring more.
	}
	return span
}

// lateUntil returns the last refresh that may still bring rows for the job, which were due at a time.
func (j job) lateUntil(t plan.Table, due time.Time) time.Time {
	last, cron := due.Add(j.plan.Output.LateForOrDefault()), t.Schedule()
	for i := 0; cron != nil && i < maxLaterRefreshes; i++ {
		due = cron.Next(due).UTC()
	}
	if cron != nil && due.Before(last) {
		return due
	}
	return last
}

// picksDays reports whether any table has the days to choose from, so that the others only look things up.
func (j job) picksDays() bool {
	return slices.ContainsFunc(j.plan.Tables, func(t plan.Table) bool { return t.AsOf == nil || t.Source.ByDays })
}

// madeUpFor returns the later refresh of a Snapshot that has the job's rows, if the job's own lacked some. It reports
// whether there is or may yet be one.
func (j job) madeUpFor(s source) (time.Time, bool) {
	switch t := j.tableOf(s); {
	case j.picksDays() || t.Source.Appends:
	case t.Source.Dated && j.picksOneDay(s):
		return s.Book.MadeUpFor(book.Span{FirstDay: j.want.Day, LastDay: j.want.Day}, t.AsOf.Until)
	case !t.Source.Dated && j.endsInPast():
		return s.Book.MadeUpFor(book.Span{}, t.AsOf.Until)
	}
	return time.Time{}, false
}

// madeUp returns the job that reads those later refreshes.
func (j job) madeUp() job {
	p := *j.plan
	p.Tables = slices.Clone(p.Tables)
	for i, t := range p.Tables {
		if at, _ := j.madeUpFor(j.sourceOf(t)); !at.IsZero() {
			p.Tables[i].AsOf = &plan.AsOf{Until: at, Day: at}
		}
	}
	j.plan = &p
	return j
}

// awaited returns the Reads whose change may bring rows to a job that has none.
func (j job) awaited() (reads []book.Read) {
	for _, s := range j.sources {
		read := book.Read{Datasource: s.name, Journal: s.Book.ID, Revision: s.Book.Revision, Span: j.dependsOn(s)}
		if _, mayCome := j.madeUpFor(s); mayCome {
			read.Until = j.lateUntil(j.tableOf(s), read.Until)
		}
		reads = append(reads, read)
	}
	return reads
}
