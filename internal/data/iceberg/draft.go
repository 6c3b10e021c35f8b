package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"

	icetable "github.com/apache/iceberg-go/table"

	"github.com/apache/iceberg-go"

	"daybook.dev/daybook/internal/fault"
)

// draft is a commit in progress: files that nothing refers to until its metadata file is created.
type draft struct {
	*Table
	// name is the prefix of its files' names.
	name     string
	fields   *iceberg.Schema
	snapshot icetable.Snapshot
	written  []string
}

// stage writes every file that a commit needs but its metadata file, and returns the metadata for that.
func (t *Table) stage(ctx context.Context, c Change, l layout) (metadata icetable.Metadata, written []string, err error) {
	next, err := t.nextVersion(c)
	if err != nil {
		return nil, nil, err
	}
	d := &draft{Table: t, name: newName(), fields: next.CurrentSchema()}
	d.snapshot = icetable.Snapshot{
		SnapshotID: 1 + rand.Int64N(math.MaxInt64), SequenceNumber: 1,
		TimestampMs: c.Now.UnixMilli(), SchemaID: &d.fields.ID, Summary: l.summary(),
	}
	if t.state.Exists {
		d.snapshot.ParentSnapshotID = &t.metadata.CurrentSnapshot().SnapshotID
		// Skip the numbers of lost versions, so that version N still has the sequence number N.
		d.snapshot.SequenceNumber = t.metadata.LastSequenceNumber() + 1 + int64(t.version-t.basis)
		// Readers refuse a history that runs backwards, as it would after a node with a fast clock.
		d.snapshot.TimestampMs = max(d.snapshot.TimestampMs, t.metadata.LastUpdatedMillis()+1)
	}
	if err := d.writeRecord(ctx, c); err != nil {
		return nil, nil, err
	}
	if err := d.writeManifests(ctx, l); err != nil {
		return nil, nil, err
	}
	if err := errors.Join(next.AddSnapshot(&d.snapshot), next.SetSnapshotRef(icetable.MainBranch, d.snapshot.SnapshotID, icetable.BranchRef)); err != nil {
		return nil, nil, err
	}
	if err := d.expire(ctx, next, c); err != nil {
		return nil, nil, err
	}
	metadata, err = next.Build()
	return metadata, d.written, err
}

// create writes one of the draft's files and returns its path.
func (d *draft) create(ctx context.Context, suffix string, content []byte) (string, error) {
	path := d.metadataPath(d.name + "-" + checksumOf(content) + suffix)
	d.track(path)
	d.written = append(d.written, path)
	// Nobody else has this name, so finding it taken means that the store's client sent the request twice.
	if err := d.store.CreateIfAbsent(ctx, path, content); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return path, nil
}

// writeRecord also tries to overwrite the record, since a store that allows it would let commits overwrite each other.
func (d *draft) writeRecord(ctx context.Context, c Change) error {
	content, err := json.Marshal(record{Result: c.Result, Sources: c.Sources, Memory: c.Memory, Entries: c.Entries})
	if err != nil {
		return err
	}
	recordPath, err := d.create(ctx, "-record.json", content)
	if err != nil {
		return err
	}
	switch err := d.store.CreateIfAbsent(ctx, recordPath, []byte("{}\n")); {
	case err == nil:
		return fault.Permanentf("the store ignores If-None-Match, so two refreshes could overwrite each other: " +
			"keep the table on a store with conditional writes, or on a volume")
	case !errors.Is(err, fs.ErrExist):
		return err
	}
	summary := d.snapshot.Summary.Properties
	summary[summaryRunUID], summary[summaryRunAt] = c.RunUID, formatTime(c.At)
	if c.restores != nil {
		summary[summaryRestored] = strconv.FormatInt(c.restores.sequence, 10)
	}
	if c.Timeout > 0 {
		summary[summaryRunUntil] = formatTime(c.Now.Add(c.Timeout))
	}
	summary[summaryRecord] = path.Join(metadataFolder, path.Base(recordPath))
	d.staged.name, d.staged.entries = summary[summaryRecord], c.Entries
	if earlier := d.currentSummary(summarySources); c.KeepSources && earlier != "" {
		summary[summarySources] = earlier
	} else if !c.Sources.IsZero() {
		summary[summarySources] = summary[summaryRecord]
	}
	return nil
}

// line is an entry to write to a manifest.
type line struct {
	file   DataFile
	status iceberg.ManifestEntryStatus
}

func (d *draft) writeManifests(ctx context.Context, l layout) error {
	var lines []line
	for _, file := range l.carried {
		lines = append(lines, line{file, iceberg.EntryStatusEXISTING})
	}
	for _, file := range l.added {
		file.sequence = cmp.Or(file.sequence, d.snapshot.SequenceNumber)
		file.snapshotID, file.fileSequence = d.snapshot.SnapshotID, nil // A rollback adds files that had an entry before.
		lines = append(lines, line{file, iceberg.EntryStatusADDED})
	}
	for _, file := range l.removed {
		lines = append(lines, line{file, iceberg.EntryStatusDELETED})
	}
	var list []iceberg.ManifestFile
	for _, m := range l.kept {
		list = append(list, m.stored)
	}
	for chunk := range slices.Chunk(lines, manifestFiles) {
		stored, err := d.writeManifest(ctx, fmt.Sprintf("-m%d.avro", len(list)-len(l.kept)), chunk)
		if err != nil {
			return err
		}
		list = append(list, stored)
	}
	var content bytes.Buffer
	s := &d.snapshot
	if err := iceberg.WriteManifestList(icebergVersion, &content, s.SnapshotID, s.ParentSnapshotID, &s.SequenceNumber, 0, list); err != nil {
		return err
	}
	listPath, err := d.create(ctx, "-list.avro", content.Bytes())
	s.ManifestList = d.store.URI(listPath)
	return err
}

func (d *draft) writeManifest(ctx context.Context, suffix string, lines []line) (iceberg.ManifestFile, error) {
	var content bytes.Buffer
	writer, err := iceberg.NewManifestWriter(icebergVersion, &content, *iceberg.UnpartitionedSpec, d.fields, d.snapshot.SnapshotID)
	if err != nil {
		return nil, err
	}
	write := map[iceberg.ManifestEntryStatus]func(iceberg.ManifestEntry) error{
		iceberg.EntryStatusADDED: writer.Add, iceberg.EntryStatusEXISTING: writer.Existing, iceberg.EntryStatusDELETED: writer.Delete,
	}
	for _, l := range lines {
		file, err := d.forManifest(l.file)
		if err != nil {
			return nil, err
		}
		if err := write[l.status](iceberg.NewManifestEntry(l.status, &l.file.snapshotID, &l.file.sequence, l.file.fileSequence, file)); err != nil {
			return nil, err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	manifestPath, err := d.create(ctx, suffix, content.Bytes())
	if err != nil {
		return nil, err
	}
	return writer.ToManifestFile(d.store.URI(manifestPath), int64(content.Len()))
}
