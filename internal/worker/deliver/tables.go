package deliver

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/data/expr"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/plan"
)

// table is a source at the snapshot that a delivery reads.
type table struct {
	source
	snapshot iceberg.Snapshot
	// revision is the source's, as of the newest snapshot that could be read.
	revision int64
	// lastDay, if it has a column, leaves out the days that were not due yet.
	lastDay expr.Filter
	// laterFiles are left out for the same reason, where no column has the day.
	laterFiles []string
	// note says that the rows are those of an earlier time, or is empty.
	note string
}

// tables has each Datasource of spec.from once, in order.
type tables []table

// noSnapshot is the refusal of a time whose rows cannot be read.
type noSnapshot struct{ error }

func (n noSnapshot) Unwrap() error { return n.error }

// openTables returns the tables that it opened, also after a failure.
func openTables(ctx context.Context, j job) (from tables, err error) {
	for _, s := range j.sources {
		t, next := j.tableOf(s), table{source: s, revision: s.Book.Revision}
		if state := s.Table.State(); !state.Exists {
			return from, noTable(s.name, "nothing is at "+state.Location)
		}
		if pinned := s.revisionOf(t.Snapshot); pinned > 0 {
			next.revision = min(next.revision, pinned)
		}
		if t.AsOf != nil {
			if t.Snapshot, err = chooseAsOf(j, t, &next); err != nil {
				return from, noSnapshot{err}
			}
		} else if j.isOpenEnded(t, s) {
			last, hasLater, _ := s.Book.LastDue(j.dueBy(s)) // A Book's error comes again from its next call.
			if hasLater && last.Day != "" {
				next.endAt(j, t, last)
			}
		}
		if next.snapshot, err = s.Table.Snapshot(ctx, t.Snapshot); err != nil {
			return from, err
		}
		if next.snapshot.Columns.Index(next.lastDay.Column) < 0 {
			next.lastDay = expr.Filter{}
		}
		if next.snapshot.Columns.Index(schema.FileColumn) < 0 {
			next.laterFiles = nil
		}
		from = append(from, next)
	}
	return from, nil
}

// chooseAsOf returns the snapshot to read for a time. Of a table by days that is the newest, up to the last day due.
func chooseAsOf(j job, t plan.Table, into *table) (id string, err error) {
	last, hasLater, err := into.Book.LastDue(t.AsOf.Until)
	if err != nil {
		return "", err
	}
	if short := j.shortfallOf(into.source); short.canRead {
		if len(short.later) == 0 {
			return t.Snapshot, nil
		} else if t.AsOf.KeepsNewest {
			return "", wouldReplaceNewer(j, t)
		}
		into.laterFiles, into.note = short.later, fmt.Sprintf("read Datasource %s up to %s, with files that came late", t.Datasource, last.Day)
		return t.Snapshot, nil
	}
	if t.Source == nil || !t.Source.ByDays || last.Day == "" || isLate(into.Book, *t.AsOf) {
		id, into.note, err = snapshotAsOf(j, into.Table, t)
		return id, err
	}
	if !hasLater {
		return t.Snapshot, nil
	} else if t.AsOf.KeepsNewest {
		return "", wouldReplaceNewer(j, t)
	}
	into.endAt(j, t, last)
	return t.Snapshot, nil
}

// endAt leaves out the periods after one.
func (t *table) endAt(j job, described plan.Table, last book.Want) {
	bound := last.Day
	if !last.Time.IsZero() {
		bound = last.Time.In(j.resolved.Zone).Format(time.RFC3339)
	}
	t.lastDay = expr.Filter{Column: described.Source.DayColumn, Operator: v1alpha1.AtMost, Values: []string{bound}}
	t.note = fmt.Sprintf("read Datasource %s up to %s, with later corrections", described.Datasource, bound)
}

// isOpenEnded reports whether a table by days would give the job the rows of days that were not due yet.
func (j job) isOpenEnded(t plan.Table, s source) bool {
	return t.Source != nil && t.Source.ByDays && !j.plan.Run.Force && j.filteredPeriods(s).LastDay == "" && !j.mayEndDays(t) && !j.endsInPast()
}

// isLate reports whether the refresh of a Run's day came only after the Run's time.
func isLate(b *book.Book, asOf plan.AsOf) bool {
	last, _, _ := b.LastDue(asOf.Until) // The caller has read it.
	late, _, _ := b.LastDue(asOf.LateUntil.Add(-time.Second))
	return last.At.Before(asOf.Day) && late.At.After(asOf.Until)
}

func (from tables) index(datasource string) int {
	return slices.IndexFunc(from, func(t table) bool { return t.name == datasource })
}

// reads returns what the journal keeps of the tables.
func (from tables) reads(j job) (reads []book.Read) {
	for _, t := range from {
		reads = append(reads, j.readOf(t))
	}
	return reads
}

// lagBehind reports whether a source has had a commit since the snapshot that the Plan names.
func (from tables) lagBehind() bool {
	return slices.ContainsFunc(from, func(t table) bool { return t.revision < t.Book.Revision })
}

func snapshotsOf(reads []book.Read) (snapshots []v1alpha1.SnapshotRead) {
	for _, read := range reads {
		snapshots = append(snapshots, v1alpha1.SnapshotRead{Datasource: read.Datasource, Snapshot: read.Snapshot})
	}
	return snapshots
}

// fetch returns local paths for data files, and downloads each once in a Run.
func (t table) fetch(ctx context.Context, j job, files []iceberg.DataFile) ([]string, error) {
	// Two tables' files may have one name.
	dir := filepath.Join(j.env.Scratch, "table-"+strconv.Itoa(slices.IndexFunc(j.sources, func(s source) bool { return s.name == t.name })))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("making a scratch folder: %w", err)
	}
	lacking := slices.DeleteFunc(slices.Clone(files), func(f iceberg.DataFile) bool { return t.fetched[f.Path] != "" })
	var downloads int64
	for _, file := range lacking {
		if _, inPlace := t.Table.Store.LocalPath(file.Path); !inPlace {
			downloads += file.Size
		}
	}
	if err := j.scratch.Reserve(downloads); err != nil {
		return nil, fmt.Errorf("downloading %d bytes of Datasource %s: %w", downloads, t.name, err)
	}
	paths, err := t.Table.Fetch(ctx, lacking, dir)
	for i, local := range paths {
		t.fetched[lacking[i].Path] = local
	}
	paths = make([]string, len(files))
	for i, file := range files {
		paths[i] = t.fetched[file.Path]
	}
	return paths, err
}

// record returns a result with what was read added: the snapshots, their rows, and first among the notes, the tables'.
func (from tables) record(result v1alpha1.RunResult) v1alpha1.RunResult {
	var notes []string
	for _, t := range from {
		result.SnapshotsRead = append(result.SnapshotsRead, v1alpha1.SnapshotRead{Datasource: t.name, Snapshot: t.snapshot.ID})
		if t.note != "" {
			notes = append(notes, t.note)
		}
	}
	result.RowsRead = from.rows()
	return afterNotes(notes, result)
}

func (from tables) rows() (count int64) {
	for _, t := range from {
		count += t.snapshot.Rows
	}
	return count
}

// secret returns bytes that only those know who can read all the tables.
func (j job) secret() (secret []byte) {
	for _, t := range j.plan.Tables {
		secret = append(secret, j.sourceOf(t).Table.Secret()...)
	}
	return secret
}
