package iceberg

import (
	"context"
	"slices"
	"strconv"

	"github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"

	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
)

// Snapshot is a table's content after one commit.
type Snapshot struct {
	// ID is empty for a table that does not exist yet.
	ID      string
	Columns schema.Columns
	// Files are in a fixed order, oldest first. Read them by field id: a column that one lacks is null.
	Files []DataFile
	Rows  int64
}

// Snapshot returns the snapshot with the given id, with the columns that it had, or for "" the current one.
func (t *Table) Snapshot(ctx context.Context, id string) (Snapshot, error) {
	if id == "" && !t.state.Exists {
		return Snapshot{}, nil
	}
	if t.lost != nil {
		return Snapshot{}, t.unreadable(t.lost)
	}
	stored, columns, err := t.findSnapshot(id)
	if err != nil {
		return Snapshot{}, err
	}
	manifests, err := t.manifestsOf(ctx, stored)
	if err != nil {
		return Snapshot{}, t.unreadable(err)
	}
	snapshot := Snapshot{ID: strconv.FormatInt(stored.SnapshotID, 10), Columns: columns}
	for _, m := range manifests {
		for _, file := range m.live {
			snapshot.Files = append(snapshot.Files, file.withStats(columns))
			snapshot.Rows += file.Rows
		}
	}
	slices.SortFunc(snapshot.Files, inTableOrder)
	return snapshot, nil
}

func (t *Table) findSnapshot(id string) (*icetable.Snapshot, schema.Columns, error) {
	if id == "" {
		return t.metadata.CurrentSnapshot(), t.Columns(), nil
	}
	var stored *icetable.Snapshot
	if number, err := strconv.ParseInt(id, 10, 64); err == nil && t.state.Exists {
		stored = t.metadata.SnapshotByID(number)
	}
	if stored == nil {
		return nil, nil, fault.Permanentf("the table at %s has no snapshot %s: if it has expired, start a new Run and raise "+
			"the Datasource's spec.table.retention; if the table was restored or replaced, refresh its Datasource first", t.location(), id)
	}
	for _, fields := range t.metadata.Schemas() {
		if stored.SchemaID != nil && fields.ID == *stored.SchemaID {
			columns, err := columnsOf(fields, t.metadata.Properties())
			return stored, columns, err
		}
	}
	return nil, nil, fault.Permanentf("the table at %s has no schema for its snapshot %s", t.location(), id)
}

// snapshotOfRun returns the last snapshot that a Run committed, or nil.
func (t *Table) snapshotOfRun(uid string) *icetable.Snapshot {
	if uid == "" || !t.state.Exists {
		return nil
	}
	for _, snapshot := range t.commits() {
		if summaryOf(&snapshot)[summaryRunUID] == uid {
			return &snapshot
		}
	}
	return nil
}

// summaryOf returns the properties of a snapshot's summary. Another program's snapshot may have none.
func summaryOf(snapshot *icetable.Snapshot) iceberg.Properties {
	if snapshot == nil || snapshot.Summary == nil {
		return nil
	}
	return snapshot.Summary.Properties
}
