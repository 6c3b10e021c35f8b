package publish

import (
	"fmt"
	"slices"

	"github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"
)

// These functions decide what to send to a REST catalog. held is its metadata, and table is the folder's.

// lastAdded is the id by which a commit knows the schema that it has just added.
const lastAdded = -1

// owed returns the snapshots after the catalog's. If there are none, or it has none of the table's, that is the current one.
func owed(held, table icetable.Metadata) []icetable.Snapshot {
	history := table.Snapshots()
	if current := held.CurrentSnapshot(); current != nil {
		at := slices.IndexFunc(history, func(s icetable.Snapshot) bool { return s.SnapshotID == current.SnapshotID })
		if at >= 0 && at < len(history)-1 {
			return history[at+1:]
		}
	}
	return []icetable.Snapshot{*table.CurrentSnapshot()}
}

// updatesTo returns the one commit that makes a snapshot and its columns the current ones, and drops the snapshots
// that the table does not have. It is empty if all that is so.
func updatesTo(held, table icetable.Metadata, snapshot icetable.Snapshot) (updates []icetable.Update, _ error) {
	schemas := table.Schemas()
	at := slices.IndexFunc(schemas, func(s *iceberg.Schema) bool { return snapshot.SchemaID != nil && s.ID == *snapshot.SchemaID })
	if at < 0 {
		return nil, fmt.Errorf("the table has no schema for its snapshot %d", snapshot.SnapshotID)
	}
	if held.Version() < table.Version() {
		updates = append(updates, icetable.NewUpgradeFormatVersionUpdate(table.Version()))
	}
	// A new entry's fields were numbered anew, so it may need a second schema at once.
	id, isKnown := schemaID(held, schemas[at])
	if snapshot.SchemaID = &id; !isKnown {
		updates = append(updates, icetable.NewAddSchemaUpdate(iceberg.NewSchema(id, schemas[at].Fields()...)), icetable.NewSetCurrentSchemaUpdate(lastAdded))
	} else if id != held.CurrentSchema().ID {
		updates = append(updates, icetable.NewSetCurrentSchemaUpdate(id))
	}
	if held.SnapshotByID(snapshot.SnapshotID) == nil {
		// A catalog refuses a history that runs backwards, and its own may be ahead. Readers take neither number from here
		// to choose rows.
		snapshot.SequenceNumber = max(snapshot.SequenceNumber, held.LastSequenceNumber()+1)
		snapshot.TimestampMs = max(snapshot.TimestampMs, held.LastUpdatedMillis()+1)
		updates = append(updates, icetable.NewAddSnapshotUpdate(&snapshot))
	}
	if current := held.CurrentSnapshot(); current == nil || current.SnapshotID != snapshot.SnapshotID {
		updates = append(updates, icetable.NewSetSnapshotRefUpdate(icetable.MainBranch, snapshot.SnapshotID, icetable.BranchRef, 0, 0, 0))
	}
	var gone []int64
	for _, s := range held.Snapshots() {
		if table.SnapshotByID(s.SnapshotID) == nil {
			gone = append(gone, s.SnapshotID)
		}
	}
	if len(gone) > 0 {
		updates = append(updates, icetable.NewRemoveSnapshotsUpdate(gone, false))
	}
	return updates, nil
}

// schemaID returns the id that the catalog has for a schema, or will give it.
func schemaID(held icetable.Metadata, wanted *iceberg.Schema) (id int, isKnown bool) {
	for _, known := range held.Schemas() {
		if known.Equals(wanted) {
			return known.ID, true
		}
		id = max(id, known.ID+1)
	}
	return id, false
}

// unchanged returns the conditions under which a commit to held is right.
func unchanged(held icetable.Metadata) []icetable.Requirement {
	var snapshot *int64
	if current := held.CurrentSnapshot(); current != nil {
		snapshot = &current.SnapshotID
	}
	return []icetable.Requirement{
		icetable.AssertTableUUID(held.TableUUID()), icetable.AssertRefSnapshotID(icetable.MainBranch, snapshot), icetable.AssertCurrentSchemaID(held.CurrentSchema().ID),
	}
}

// shows reports whether an engine reads the same rows from both.
func shows(held, table icetable.Metadata) bool {
	current := held.CurrentSnapshot()
	return current != nil && current.ManifestList == table.CurrentSnapshot().ManifestList && held.CurrentSchema().Equals(table.CurrentSchema())
}
