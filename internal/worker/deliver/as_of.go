package deliver

import (
	"fmt"
	"slices"
	"time"

	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/worker/runenv"
)

// snapshotAsOf returns the id of the snapshot that a table had at the Run's time, and a note if that is not its newest.
func snapshotAsOf(j job, opened runenv.Table, t plan.Table) (id, note string, _ error) {
	history, err := opened.History(t.Snapshot)
	if err != nil {
		return "", "", err
	}
	local := func(at time.Time) string { return at.In(j.resolved.Zone).Format(time.RFC3339) }
	chosen, found := revisionAsOf(history, *t.AsOf)
	newest := history.Revisions[len(history.Revisions)-1]
	// A backfill's snapshot of an Append table has the rows of later times too.
	lacksNewer := (!t.AsOf.Appends || chosen.Snapshot != newest.Snapshot) &&
		slices.ContainsFunc(history.Revisions, func(r iceberg.Revision) bool { return r.At.After(chosen.At) })
	switch {
	case !found && history.Whole:
		return "", "", fault.Permanentf("Datasource %s has no snapshot for %s, which is before its first refresh (%s), so no spec.table.retention "+
			"could have kept one: run for a later time, or %s", t.Datasource, local(j.plan.Run.At), local(history.Revisions[0].At), force)
	case !found:
		return "", "", fault.Permanentf("Datasource %s no longer has the snapshot for %s, and its oldest is from %s: "+
			"raise its spec.table.retention to keep more from now on, and run for a later time or %s",
			t.Datasource, local(j.plan.Run.At), local(history.Revisions[0].Committed), force)
	case t.AsOf.KeepsNewest && lacksNewer:
		return "", "", wouldReplaceNewer(j, t)
	case chosen.Snapshot != newest.Snapshot:
		note = fmt.Sprintf("read Datasource %s as its refresh for %s left it", t.Datasource, local(chosen.At))
	}
	return chosen.Snapshot, note, nil
}

const force = "set force (--force) to deliver its present rows all the same"

func wouldReplaceNewer(j job, t plan.Table) error {
	return fault.Permanentf("this Run is for a past time, and the destination has no date, so the rows that Datasource %s had at %s "+
		"would replace newer ones: put the date into the name or the partition, or %s", t.Datasource, j.plan.Run.At.In(j.resolved.Zone).Format(time.RFC3339), force)
}

// revisionAsOf returns the snapshot of a time, unless it never existed or may have expired.
func revisionAsOf(history iceberg.History, asOf plan.AsOf) (chosen iceberg.Revision, found bool) {
	until := asOf.Until
	isOfItsDay := func(r iceberg.Revision) bool { return !r.At.Before(asOf.Day) && !r.At.After(asOf.Until) }
	if !asOf.LateUntil.IsZero() && !slices.ContainsFunc(history.Revisions, isOfItsDay) {
		until = asOf.LateUntil.Add(-time.Nanosecond)
	}
	var hasLater bool
	for _, r := range history.Revisions {
		switch {
		case r.At.After(until):
			hasLater = true
		// A backfill of an earlier time counts if the table held it by then, or if it only adds to the rows of that time.
		case !r.At.Before(chosen.At), !r.Committed.After(asOf.Until), asOf.Appends && !hasLater:
			chosen.Snapshot, chosen.Committed, found = r.Snapshot, r.Committed, true
			chosen.At = wallclock.Later(chosen.At, r.At)
		}
	}
	// If snapshots have expired, the chosen one may be a backfill of an older time, made after the right one was removed.
	isCertain := history.Whole || !hasLater || !chosen.At.Before(asOf.Day) || !history.Revisions[0].Committed.After(asOf.Until)
	return chosen, found && isCertain
}

// shortfall is what the snapshot of a job's time lacks, in a table that has no column of days.
type shortfall struct {
	// hasLate says that late files have come for an Append since. canRead says that the present table has that time's
	// rows, but for the later files.
	hasLate, canRead bool
	later            []string
	// isLost says that the job's last refresh loaded nothing, and that no snapshot has its rows without later ones.
	isLost bool
}

// shortfallOf leaves out errors, which come again when the table or its Book is next read.
func (j job) shortfallOf(s source) (short shortfall) {
	t := j.tableOf(s)
	if t.AsOf == nil || t.Source == nil || t.Source.ByDays {
		return short
	}
	history, err := s.Table.History(t.Snapshot)
	if err != nil || len(history.Revisions) == 0 {
		return short
	}
	chosen, found := revisionAsOf(history, *t.AsOf)
	if !found && !history.Whole {
		chosen = iceberg.Revision{Snapshot: history.Revisions[0].Snapshot}
	}
	until := wallclock.Later(t.AsOf.Until, chosen.At)
	last, _, _ := s.Book.LastDue(until)
	if !t.Source.Appends {
		short.isLost = chosen.At.Before(last.At) && s.failedAt(last.At)
	} else if short.hasLate = s.Book.FilledSince(until, s.revisionOf(chosen.Snapshot)); short.hasLate {
		var areApart bool
		short.later, areApart = s.Book.FilesAfter(until)
		short.canRead = len(short.later) == 0 || t.Source.Accumulates && areApart
		short.isLost = !short.canRead && chosen.At.Before(last.At)
	}
	return short
}

// lacksLateFiles reports whether files have come late for an Append, and the job cannot read them.
func (j job) lacksLateFiles(s source) bool {
	if t := j.tableOf(s); t.Source == nil || !t.Source.Appends {
		return false
	}
	short := j.shortfallOf(s)
	return short.hasLate && !short.canRead
}

// failedAt reports whether the refresh for a time was in trouble, and loaded nothing.
func (s source) failedAt(at time.Time) bool {
	return slices.ContainsFunc(s.Book.Refreshes, func(r book.Refresh) bool { return r.At.Equal(at) && r.Trouble && !r.Loaded })
}

// revisionOf returns 0 for a snapshot that the table lacks.
func (s source) revisionOf(snapshot string) int64 {
	for _, commit := range s.Table.Lineage() {
		if commit.Snapshot == snapshot {
			return s.Book.RevisionAt(commit.Sequence)
		}
	}
	return 0
}
