package iceberg

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"

	"daybook.dev/daybook/internal/book"
)

// Revision is one of a table's retained commits, with the snapshot that it ended in.
type Revision struct {
	Snapshot string
	// At is the logical time of its Run, and Committed is when it was made.
	At, Committed time.Time
}

// History is a table's retained commits, in order.
type History struct {
	Revisions []Revision
	// Whole says that no snapshot has expired yet.
	Whole bool
}

// History returns the commits up to that of the snapshot with the given id, or for "" all of them. It leaves out those that
// a rollback among them has undone.
func (t *Table) History(id string) (History, error) {
	if !t.state.Exists {
		return History{Whole: true}, nil
	}
	last, _, err := t.findSnapshot(id)
	if err != nil {
		return History{}, err
	}
	snapshots := t.commits()
	history := History{Whole: snapshots[0].ParentSnapshotID == nil}
	var at time.Time
	var versions []int
	for _, stored := range snapshots {
		own, err := parseTime(summaryOf(&stored)[summaryRunAt])
		if err != nil {
			return History{}, damaged("the metadata of the table at "+t.location(), err)
		}
		if !own.IsZero() { // A commit from Expire has no time of its own, and keeps the previous one.
			at = own
		}
		if kept, err := strconv.Atoi(summaryOf(&stored)[summaryRestored]); err == nil {
			undone, _ := slices.BinarySearch(versions, kept+1)
			history.Revisions, versions = history.Revisions[:undone], versions[:undone]
		}
		versions = append(versions, versionOfSnapshot(&stored))
		history.Revisions = append(history.Revisions, Revision{strconv.FormatInt(stored.SnapshotID, 10), at, time.UnixMilli(stored.TimestampMs)})
		if versionOfSnapshot(&stored) == versionOfSnapshot(last) {
			break
		}
	}
	return history, nil
}

// Lineage returns the table's retained commits, oldest first. Each has its version for a Sequence.
func (t *Table) Lineage() (lineage []book.Commit) {
	if !t.state.Exists {
		return nil
	}
	for _, s := range t.commits() {
		lineage = append(lineage, book.Commit{Snapshot: strconv.FormatInt(s.SnapshotID, 10), Sequence: int64(versionOfSnapshot(&s))})
	}
	return lineage
}

// commits returns the last snapshot of each retained commit. An earlier one is only for other readers, and was never current.
func (t *Table) commits() []icetable.Snapshot { return lastOfEachCommit(t.metadata.Snapshots()) }

func lastOfEachCommit(snapshots []icetable.Snapshot) (last []icetable.Snapshot) {
	for i := range snapshots {
		if i == len(snapshots)-1 || versionOfSnapshot(&snapshots[i]) != versionOfSnapshot(&snapshots[i+1]) {
			last = append(last, snapshots[i])
		}
	}
	return last
}

// versionOfSnapshot returns the N of the commit that made a snapshot. In format 1 that is its sequence number.
func versionOfSnapshot(snapshot *icetable.Snapshot) int {
	return summaryOf(snapshot).GetInt(summaryVersion, int(snapshot.SequenceNumber))
}

// restoration is what a rollback puts back beside the files and the columns.
type restoration struct {
	version               int
	lastRefresh, latestAt string
}

// Restoring returns the change that makes the table as a retained snapshot left it: its rows, columns, Memory and times.
func (t *Table) Restoring(ctx context.Context, id string) (c Change, _ error) {
	stored, _, err := t.findSnapshot(id)
	if err != nil {
		return c, err
	}
	properties, err := t.propertiesAt(ctx, stored)
	if err != nil {
		return c, err
	}
	c.restores = &restoration{versionOfSnapshot(stored), properties[propertyLastRefresh], properties[propertyLatestAt]}
	if c.Columns, err = t.columnsIn(stored, properties); err != nil {
		return c, err
	}
	record, err := t.expandRecord(ctx, summaryOf(stored)[summaryRecord])
	if c.Memory = record.Memory; err != nil && (!IsDamage(err) || !t.recovery.WithoutMemory) {
		return c, err
	}
	then, err := t.Snapshot(ctx, id)
	if err != nil {
		return c, err
	}
	now, err := t.Snapshot(ctx, "")
	c.Add, c.Remove = Without(then.Files, now.Files), Without(now.Files, then.Files)
	return c, err
}

// propertiesAt returns the properties that a commit left: from its record, or else from its version.
func (t *Table) propertiesAt(ctx context.Context, snapshot *icetable.Snapshot) (iceberg.Properties, error) {
	stored, err := t.readRecord(ctx, summaryOf(snapshot)[summaryRecord])
	if stored.Properties != nil || err != nil && !IsDamage(err) {
		return stored.Properties, err
	}
	number := versionOfSnapshot(snapshot)
	version, err := t.readVersion(ctx, number)
	// Once a version is deleted, a slow writer may leave another under its name.
	if errors.Is(err, fs.ErrNotExist) || err == nil && version.SnapshotByID(snapshot.SnapshotID) == nil {
		return nil, damagef("neither %s nor %s says how that refresh left the table: restore one of them from a backup, or choose another time",
			t.metadataPath(path.Base(summaryOf(snapshot)[summaryRecord])), t.versionPath(number))
	} else if err != nil {
		return nil, err
	}
	return version.Properties(), nil
}

// Without returns the files that are not among the others.
func Without(files, others []DataFile) []DataFile {
	isOther := pathsOf(others)
	return slices.DeleteFunc(slices.Clone(files), func(file DataFile) bool { return isOther[file.Path] })
}
