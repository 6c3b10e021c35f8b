package iceberg

import (
	"bytes"
	"context"
	"fmt"
	"io"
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
	columns, err := t.columnsIn(stored, t.metadata.Properties())
	return stored, columns, err
}

// columnsIn returns a snapshot's columns, with the readings that the properties give.
func (t *Table) columnsIn(snapshot *icetable.Snapshot, properties iceberg.Properties) (schema.Columns, error) {
	for _, fields := range t.metadata.Schemas() {
		if snapshot.SchemaID != nil && fields.ID == *snapshot.SchemaID {
			return columnsOf(fields, properties)
		}
	}
	return nil, fault.Permanentf("the table at %s has no schema for its snapshot %d", t.location(), snapshot.SnapshotID)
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

// manifest is a list of data files, with those that were removed left out.
type manifest struct {
	stored iceberg.ManifestFile
	live   []DataFile
}

// ReadAhead reads the list of the table's files, which a commit needs. An error is left for the call that needs it.
func (t *Table) ReadAhead(ctx context.Context) {
	if t.state.Exists && t.lost == nil {
		_, _ = t.manifestsOf(ctx, t.metadata.CurrentSnapshot())
	}
}

func (t *Table) manifestsOf(ctx context.Context, snapshot *icetable.Snapshot) ([]manifest, error) {
	if manifests, ok := t.manifests[snapshot.SnapshotID]; ok {
		return manifests, nil
	}
	list, err := t.readManifestList(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	manifests, err := mapInParallel(ctx, list, t.readManifest)
	if err != nil {
		return nil, err
	}
	t.manifests[snapshot.SnapshotID] = manifests
	return manifests, nil
}

func (f folder) readManifestList(ctx context.Context, snapshot *icetable.Snapshot) ([]iceberg.ManifestFile, error) {
	list, err := readAvro(ctx, f, snapshot.ManifestList, iceberg.ReadManifestList)
	if err != nil {
		return nil, err
	}
	// Avro that was cut off between two blocks reads without an error, so compare the counts.
	listed := 0
	for _, stored := range list {
		listed += int(stored.AddedDataFiles() + stored.ExistingDataFiles())
	}
	if total := summaryOf(snapshot).GetInt(summaryFiles, 0); listed < total {
		return nil, damaged(snapshot.ManifestList, fmt.Errorf("it lists %d of its %d files", listed, total))
	}
	return list, nil
}

func (f folder) readManifest(ctx context.Context, stored iceberg.ManifestFile) (manifest, error) {
	if stored.ManifestContent() != iceberg.ManifestContentData {
		return manifest{}, foreignChange("added delete files to it")
	}
	entries, err := readAvro(ctx, f, stored.FilePath(), func(content io.Reader) ([]iceberg.ManifestEntry, error) {
		return iceberg.ReadManifest(stored, content, true)
	})
	if err != nil {
		return manifest{}, err
	}
	if listed := int(stored.AddedDataFiles() + stored.ExistingDataFiles()); len(entries) < listed {
		return manifest{}, damaged(stored.FilePath(), fmt.Errorf("it lists %d of its %d files", len(entries), listed))
	}
	m := manifest{stored: stored}
	for _, e := range entries {
		file, err := f.fromManifest(e)
		if err != nil {
			return manifest{}, err
		}
		m.live = append(m.live, file)
	}
	return m, nil
}

func readAvro[T any](ctx context.Context, f folder, uri string, decode func(io.Reader) ([]T, error)) ([]T, error) {
	path, err := f.resolve(uri, metadataFolder)
	if err != nil {
		return nil, err
	}
	content, err := f.read(ctx, path)
	if err != nil {
		return nil, err
	}
	if err := verify(path, checksumOf(content)); err != nil {
		return nil, damaged(path, err)
	}
	decoded, err := decode(bytes.NewReader(content))
	if err != nil {
		return nil, damaged(path, err)
	}
	return decoded, nil
}
