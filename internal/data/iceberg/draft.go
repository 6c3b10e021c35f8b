package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"time"

	icetable "github.com/apache/iceberg-go/table"

	"github.com/apache/iceberg-go"
	"golang.org/x/sync/errgroup"

	"daybook.dev/daybook/internal/fault"
)

// draft is a commit in progress: files that nothing refers to until its metadata file is created.
type draft struct {
	*Table
	// name is the prefix of its files' names.
	name   string
	fields *iceberg.Schema
	// summary is what each of its snapshots says of the commit.
	summary iceberg.Properties
	// snapshot is the latest: the table's current one, until the draft has its own.
	snapshot icetable.Snapshot
	// written are its files, which are stored side by side. They are there once writes has ended.
	written []string
	writes  errgroup.Group
}

// stage writes every file that a commit needs but its metadata file, and returns the metadata for that.
func (t *Table) stage(ctx context.Context, c Change, l layout) (metadata icetable.Metadata, written []string, err error) {
	next, err := t.nextVersion(c)
	if err != nil {
		return nil, nil, err
	}
	d := t.newDraft(next.CurrentSchema())
	if err := cmp.Or(d.write(ctx, next, c, l), d.writes.Wait()); err != nil {
		return nil, nil, err
	}
	if err := next.SetSnapshotRef(icetable.MainBranch, d.snapshot.SnapshotID, icetable.BranchRef); err != nil {
		return nil, nil, err
	}
	if err := d.expire(ctx, next, c); err != nil {
		return nil, nil, err
	}
	metadata, err = next.Build()
	return metadata, d.written, err
}

func (d *draft) write(ctx context.Context, next *icetable.MetadataBuilder, c Change, l layout) error {
	d.writes.SetLimit(parallelRequests)
	if err := d.writeRecord(ctx, c); err != nil {
		return err
	}
	manifests, err := d.addSnapshot(ctx, next, l, c.Now)
	if err == nil && len(c.merged) > 0 && !l.merges {
		// Incremental readers take an append's rows and pass over a replace. Of one overwrite they would take nothing.
		if l, err = layOutMerges(manifests, c, false); err == nil {
			d.name = newName()
			_, err = d.addSnapshot(ctx, next, l, c.Now)
		}
	}
	return err
}

func (t *Table) newDraft(fields *iceberg.Schema) *draft {
	d := &draft{Table: t, name: newName(), fields: fields, summary: iceberg.Properties{summaryVersion: strconv.Itoa(t.version + 1)}}
	if !t.state.Exists {
		return d
	}
	d.snapshot = icetable.Snapshot{
		SnapshotID: t.metadata.CurrentSnapshot().SnapshotID, TimestampMs: t.metadata.LastUpdatedMillis(),
		// Skip the numbers of lost versions, so that no sequence number is below its version.
		SequenceNumber: t.metadata.LastSequenceNumber() + int64(t.version-t.basis),
	}
	return d
}

// addSnapshot writes the snapshot that follows the latest, and returns its manifests.
func (d *draft) addSnapshot(ctx context.Context, next *icetable.MetadataBuilder, l layout, now time.Time) ([]manifest, error) {
	parent := d.snapshot
	d.snapshot = icetable.Snapshot{
		SnapshotID: 1 + rand.Int64N(math.MaxInt64), SequenceNumber: parent.SequenceNumber + 1,
		TimestampMs: now.UnixMilli(), SchemaID: &d.fields.ID, Summary: l.summary(),
	}
	if parent.SnapshotID != 0 {
		d.snapshot.ParentSnapshotID = &parent.SnapshotID
		// Readers refuse a history that runs backwards, as it would after a node with a fast clock.
		d.snapshot.TimestampMs = max(d.snapshot.TimestampMs, parent.TimestampMs+1)
	}
	maps.Copy(d.snapshot.Summary.Properties, d.summary)
	manifests, err := d.writeManifests(ctx, l)
	if err != nil {
		return nil, err
	}
	return manifests, next.AddSnapshot(new(d.snapshot)) // The builder keeps the pointer.
}

// create starts to write one of the draft's files, and returns its path.
func (d *draft) create(ctx context.Context, suffix string, content []byte) string {
	path := d.metadataPath(d.name + "-" + checksumOf(content) + suffix)
	d.track(path)
	d.written = append(d.written, path)
	isFirst := len(d.written) == 1
	d.writes.Go(func() error {
		// Nobody else has this name, so finding it taken means that the store's client sent the request twice.
		if err := d.store.CreateIfAbsent(ctx, path, content); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		if isFirst {
			return d.checkRefusesOverwrite(ctx, path)
		}
		return nil
	})
	return path
}

// checkRefusesOverwrite tries to create a file that exists. A store that allows it would let commits overwrite each other.
func (d *draft) checkRefusesOverwrite(ctx context.Context, path string) error {
	switch err := d.store.CreateIfAbsent(ctx, path, []byte("{}\n")); {
	case err == nil:
		return fault.Permanentf("the store ignores If-None-Match, so two refreshes could overwrite each other: " +
			"keep the table on a store with conditional writes, or on a volume")
	case errors.Is(err, fs.ErrExist):
		return nil
	default:
		return err
	}
}

func (d *draft) writeRecord(ctx context.Context, c Change) error {
	stored, err := d.shrink(ctx, record{
		Result: c.Result, Properties: restorableAfter(d.state, c), Sources: c.Sources, Memory: c.Memory, Entries: c.Entries,
	})
	if err != nil {
		return err
	}
	content, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	recordPath := d.create(ctx, "-record.json", content)
	summary := d.summary
	summary[summaryRunUID], summary[summaryRunAt] = c.RunUID, formatTime(c.At)
	summary[summaryRestorable] = "true"
	if stored.Delta != nil {
		summary[summaryBase] = stored.Delta.Base
	}
	if c.restores != nil {
		summary[summaryRestored] = strconv.Itoa(c.restores.version)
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

func (d *draft) writeManifests(ctx context.Context, l layout) ([]manifest, error) {
	var lines []line
	for _, file := range l.carried {
		lines = append(lines, line{file, iceberg.EntryStatusEXISTING})
	}
	for _, file := range l.added {
		file.sequence = cmp.Or(file.sequence, d.snapshot.SequenceNumber)
		file.snapshotID, file.fileSequence = d.snapshot.SnapshotID, new(d.snapshot.SequenceNumber) // A rollback adds files that had an entry before.
		lines = append(lines, line{file, iceberg.EntryStatusADDED})
	}
	for _, file := range l.removed {
		lines = append(lines, line{file, iceberg.EntryStatusDELETED})
	}
	manifests := slices.Clone(l.kept)
	for chunk := range slices.Chunk(lines, manifestFiles) {
		m, err := d.writeManifest(ctx, fmt.Sprintf("-m%d.avro", len(manifests)-len(l.kept)), chunk)
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, m)
	}
	return manifests, d.writeList(ctx, manifests)
}

func (d *draft) writeList(ctx context.Context, manifests []manifest) error {
	var list []iceberg.ManifestFile
	for _, m := range manifests {
		list = append(list, m.stored)
	}
	var content bytes.Buffer
	s := &d.snapshot
	if err := iceberg.WriteManifestList(icebergVersion, &content, s.SnapshotID, s.ParentSnapshotID, &s.SequenceNumber, 0, list); err != nil {
		return err
	}
	s.ManifestList = d.store.URI(d.create(ctx, "-list.avro", content.Bytes()))
	return nil
}

func (d *draft) writeManifest(ctx context.Context, suffix string, lines []line) (m manifest, _ error) {
	var content bytes.Buffer
	writer, err := iceberg.NewManifestWriter(icebergVersion, &content, *iceberg.UnpartitionedSpec, d.fields, d.snapshot.SnapshotID)
	if err != nil {
		return m, err
	}
	write := map[iceberg.ManifestEntryStatus]func(iceberg.ManifestEntry) error{
		iceberg.EntryStatusADDED: writer.Add, iceberg.EntryStatusEXISTING: writer.Existing, iceberg.EntryStatusDELETED: writer.Delete,
	}
	for _, l := range lines {
		file, err := d.forManifest(l.file)
		if err != nil {
			return m, err
		}
		if err := write[l.status](iceberg.NewManifestEntry(l.status, &l.file.snapshotID, &l.file.sequence, l.file.fileSequence, file)); err != nil {
			return m, err
		}
		if l.status != iceberg.EntryStatusDELETED {
			m.live = append(m.live, l.file)
		}
	}
	if err := writer.Close(); err != nil {
		return m, err
	}
	stored, err := writer.ToManifestFile(d.store.URI(d.create(ctx, suffix, content.Bytes())), int64(content.Len()))
	if err != nil {
		return m, err
	}
	m.stored = numbered(stored, d.snapshot.SequenceNumber)
	return m, nil
}

// numbered gives a new manifest its snapshot's sequence number, which iceberg-go fills in only for that snapshot's own list.
func numbered(m iceberg.ManifestFile, sequence int64) iceberg.ManifestFile {
	least := m.MinSequenceNum()
	if least < 0 { // It has no live file.
		least = sequence
	}
	return iceberg.NewManifestFile(icebergVersion, m.FilePath(), m.Length(), m.PartitionSpecID(), m.SnapshotID()).
		SequenceNum(sequence, least).Partitions(m.Partitions()).
		AddedFiles(m.AddedDataFiles()).ExistingFiles(m.ExistingDataFiles()).DeletedFiles(m.DeletedDataFiles()).
		AddedRows(m.AddedRows()).ExistingRows(m.ExistingRows()).DeletedRows(m.DeletedRows()).Build()
}
