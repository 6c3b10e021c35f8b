package deliver

import (
	"context"
	"slices"
	"time"

	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/plan"
)

// maxLaterRefreshes bounds the deliveries that each Run compares because a new file may hold rows for them.
const maxLaterRefreshes = 31

// dependsOn returns the periods of a source whose files may hold the job's rows.
func (j job) dependsOn(s source) book.Span {
	span, t := j.filteredPeriods(s), j.tableOf(s)
	if span.LastDay != "" {
		if last := j.newestDay(s); last != "" && last >= span.FirstDay && !j.endsInPast() {
			span.LastDay = min(span.LastDay, last) // Up to today, the days after it are new when they come, and not late.
		}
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

// newestDay returns a source's last day, provided that it has had just the refreshes that were due for the job.
func (j job) newestDay(s source) string {
	until, cron := j.dueBy(s), j.tableOf(s).Schedule()
	last, hasLater, _ := s.Book.LastDue(until) // A Book's error comes again from its next call.
	if hasLater || cron != nil && s.Book.Latest.Before(cron.Latest(until)) {
		return ""
	}
	return last.Day
}

// readOf returns what the journal keeps of a table that the job has read.
func (j job) readOf(t table) book.Read {
	read := book.Read{Datasource: t.name, Snapshot: t.snapshot.ID, Journal: t.Book.ID, Revision: t.revision, Span: j.dependsOn(t.source)}
	if described := j.tableOf(t.source); replacesRows(described) && read.LastDay != "" {
		read.TakenUntil = j.lateUntil(described, j.dueBy(t.source))
	}
	return read
}

// replacesRows reports whether a table is read as it is now, though its later files replace earlier rows.
func replacesRows(t plan.Table) bool {
	return t.AsOf == nil && t.Source != nil && !t.Source.Accumulates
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

// hasOnlyMovedOn reports whether a delivery differs only by rows that later refreshes have taken on to later days, as
// they do under a key of rows with the date of a row's last change. It was right for its time.
func hasOnlyMovedOn(ctx context.Context, j job, sent book.Entry, now tables, rows chosenRows) (bool, error) {
	canFollow := func(t table) bool { _, upToEnd := j.dateFilters(t); return len(upToEnd) > 0 }
	if !slices.ContainsFunc(j.plan.Tables, replacesRows) || !slices.ContainsFunc(now, canFollow) {
		return false, nil
	}
	if d, err := j.keeper.Book.Decide(book.Ask{Period: sent.Period}); err != nil || d.IsOutdated {
		return false, err
	}
	before, old, err := rowsAsRead(ctx, j, j.beforeTaken(sent.Reads))
	if err != nil || rows.count > old.count || !slices.EqualFunc(rows.Columns, old.Columns, isSameColumn) {
		return false, err
	}
	for i, t := range before {
		if corrected, err := wasCorrected(ctx, j, t, now[i]); err != nil || corrected {
			return false, err
		}
	}
	kept, err := j.db.CountShared(ctx, rows.Relation, old.Relation)
	if err != nil || kept == rows.count {
		return err == nil, err
	}
	distinct, err := j.db.CountShared(ctx, rows.Relation, rows.Relation)
	return kept == distinct, err
}

func isSameColumn(a, b schema.Column) bool { return a.Name == b.Name && a.Type == b.Type }

// beforeTaken moves reads on to the last snapshot before a late or corrected file may have taken rows from them. Until
// then, rows can only have moved on.
func (j job) beforeTaken(reads []book.Read) []book.Read {
	reads = slices.Clone(reads)
	for i, read := range reads {
		for _, s := range j.sources {
			if s.Book.ID != read.Journal || s.Book.ChangedSince(read.Span, read.Revision) {
				continue
			}
			taken := s.Book.TakenAt(read)
			for _, commit := range s.Table.Lineage() {
				if s.Book.RevisionAt(commit.Sequence) == taken-1 {
					reads[i].Snapshot = commit.Snapshot
				}
			}
		}
	}
	return reads
}

// wasCorrected reports whether, between two snapshots, a file that was due for the job has changed, or one of its rows has
// changed within its own file, or has come to a day that was already due.
func wasCorrected(ctx context.Context, j job, before, now table) (bool, error) {
	t, span := j.tableOf(now.source), j.dependsOn(now.source)
	if replacesRows(t) && span.LastDay == "" {
		span.Until = j.dueBy(now.source)
	}
	within, upToEnd := j.dateFilters(now)
	chosenBy := slices.Concat(within, upToEnd)
	if changed := now.Book.ChangedSince(span, before.revision); changed || !replacesRows(t) || len(t.Source.Keys) == 0 || len(chosenBy) == 0 {
		return changed, nil
	}
	reappears := func(keys []string, to []expr.Filter) (bool, error) {
		// Which file a row is in does not count, unless it is a key or is chosen by.
		columns := slices.DeleteFunc(slices.Clone(now.snapshot.Columns), func(c schema.Column) bool {
			is := func(name string) bool { return schema.Fold(name) == schema.Fold(c.Name) }
			isUsed := slices.ContainsFunc(keys, is) || slices.ContainsFunc(chosenBy, func(f expr.Filter) bool { return is(f.Column) })
			return !isUsed && (is(schema.FileColumn) || is(schema.FileModifiedAtColumn) || is(t.Source.DayColumn)) ||
				!slices.ContainsFunc(before.snapshot.Columns, func(old schema.Column) bool { return isSameColumn(c, old) })
		})
		was, err := before.fetch(ctx, j, iceberg.Without(before.snapshot.Files, now.snapshot.Files))
		if err != nil {
			return false, err
		}
		is, err := now.fetch(ctx, j, iceberg.Without(now.snapshot.Files, before.snapshot.Files))
		if err != nil {
			return false, err
		}
		return j.db.Reappears(ctx, duckdb.Scan(was, columns), duckdb.Scan(is, columns), keys, within, to)
	}
	then, err := j.lastDueAt(before)
	if err != nil {
		return false, err
	}
	_, due := then.dateFilters(now)
	if found, err := reappears(t.Source.Keys, due); err != nil || found || t.Source.Origin == "" {
		return found, err
	}
	return reappears(append(slices.Clone(t.Source.Keys), t.Source.Origin), nil)
}

// lastDueAt returns the Output's last job that was due before a snapshot's source had its next refresh.
func (j job) lastDueAt(t table) (job, error) {
	history, err := t.Table.History(t.snapshot.ID)
	if err != nil {
		return j, err
	}
	newest := slices.MaxFunc(history.Revisions, func(a, b iceberg.Revision) int { return a.At.Compare(b.At) })
	next := j.env.BookTime().Add(time.Second)
	if i := slices.IndexFunc(t.Book.Refreshes, func(r book.Refresh) bool { return r.At.After(newest.At) }); i >= 0 {
		next = t.Book.Refreshes[i].At
	}
	for until := next; ; {
		last, _, err := j.keeper.Book.LastDue(until.Add(-time.Second))
		if until = last.At; err != nil || !until.After(j.plan.Run.At) {
			return j, err
		}
		if then, err := j.at(until, j.plan.Run.Number); err != nil || then.dueBy(t.source).Before(next) {
			return then, err
		}
	}
}
