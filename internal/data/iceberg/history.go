package iceberg

import (
	"context"
	"slices"
	"strconv"
	"time"

	"daybook.dev/daybook/internal/book"
)

// Revision is one of a table's retained snapshots.
type Revision struct {
	Snapshot string
	// At is the logical time of its Run, and Committed is when it was made.
	At, Committed time.Time
}

// History is a table's retained snapshots, in the order of their commits.
type History struct {
	Revisions []Revision
	// Whole says that no snapshot has expired yet.
	Whole bool
}

// History returns the snapshots up to the one with the given id, or for "" all of them. It leaves out those that
// a rollback among them has undone.
func (t *Table) History(id string) (History, error) {
	if !t.state.Exists {
		return History{Whole: true}, nil
	}
	last, _, err := t.findSnapshot(id)
	if err != nil {
		return History{}, err
	}
	snapshots := t.metadata.Snapshots()
	history := History{Whole: snapshots[0].ParentSnapshotID == nil}
	var at time.Time
	var sequences []int64
	for _, stored := range snapshots {
		own, err := parseTime(summaryOf(&stored)[summaryRunAt])
		if err != nil {
			return History{}, damaged("the metadata of the table at "+t.location(), err)
		}
		if !own.IsZero() { // A commit from Expire has no time of its own, and keeps the previous one.
			at = own
		}
		if kept, err := strconv.ParseInt(summaryOf(&stored)[summaryRestored], 10, 64); err == nil {
			undone, _ := slices.BinarySearch(sequences, kept+1)
			history.Revisions, sequences = history.Revisions[:undone], sequences[:undone]
		}
		sequences = append(sequences, stored.SequenceNumber)
		history.Revisions = append(history.Revisions, Revision{strconv.FormatInt(stored.SnapshotID, 10), at, time.UnixMilli(stored.TimestampMs)})
		if stored.SnapshotID == last.SnapshotID {
			break
		}
	}
	return history, nil
}

// Lineage returns the table's retained commits, oldest first.
func (t *Table) Lineage() (lineage []book.Commit) {
	if !t.state.Exists {
		return nil
	}
	for _, s := range t.metadata.Snapshots() {
		lineage = append(lineage, book.Commit{Snapshot: strconv.FormatInt(s.SnapshotID, 10), Sequence: s.SequenceNumber})
	}
	return lineage
}

// restoration is what a rollback puts back beside the files and the columns.
type restoration struct {
	sequence              int64
	lastRefresh, latestAt string
}

// Restoring returns the change that makes the table as a retained snapshot left it: its rows, columns, Memory and times.
func (t *Table) Restoring(ctx context.Context, id string) (c Change, _ error) {
	stored, _, err := t.findSnapshot(id)
	if err != nil {
		return c, err
	}
	// Version N made the snapshot with the sequence number N.
	version, err := t.readVersion(ctx, int(stored.SequenceNumber))
	if err != nil {
		return c, err
	}
	properties := version.Properties()
	c.restores = &restoration{stored.SequenceNumber, properties[propertyLastRefresh], properties[propertyLatestAt]}
	if c.Columns, err = columnsOf(version.CurrentSchema(), properties); err != nil {
		return c, err
	}
	record, err := t.readRecord(ctx, summaryOf(stored)[summaryRecord])
	if c.Memory = record.Memory; err != nil && (!IsDamage(err) || !t.recovery.WithoutMemory) {
		return c, err
	}
	then, err := t.Snapshot(ctx, id)
	if err != nil {
		return c, err
	}
	now, err := t.Snapshot(ctx, "")
	c.Add, c.Remove = without(then.Files, now.Files), without(now.Files, then.Files)
	return c, err
}

func without(files, others []DataFile) []DataFile {
	isOther := pathsOf(others)
	return slices.DeleteFunc(slices.Clone(files), func(file DataFile) bool { return isOther[file.Path] })
}
