package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/apache/iceberg-go"

	"daybook.dev/daybook/internal/book"
)

// record holds a commit's larger values. It has a file of its own because each metadata file repeats
// every snapshot's summary.
type record struct {
	Result json.RawMessage `json:"result,omitempty"`
	// Properties are those of the table's that a rollback puts back.
	Properties iceberg.Properties `json:"properties,omitzero"`
	Sources    Sources            `json:"sources,omitzero"`
	Memory     json.RawMessage    `json:"memory,omitempty"`
	// Delta stands in for Sources.Each and Memory.
	Delta *delta `json:"delta,omitempty"`
	// Entries come last, so that a reader of the other fields need not parse them.
	Entries []book.Entry `json:"entries,omitempty"`
}

// entriesStart is where a record's Entries begin. No text holds it, since its quotes would be escaped there.
const entriesStart = `,"entries":[{"kind":`

// Sources says which source files would change nothing if they were read again. Only a refresh interprets it.
type Sources struct {
	// All is one fingerprint for all the files together.
	All []byte `json:"all,omitempty"`
	// Each holds, end to end, the fingerprints of the files that can be skipped whichever other files are read.
	Each []byte `json:"each,omitempty"`
}

// IsZero reports whether there is no fingerprint.
func (s Sources) IsZero() bool { return len(s.All)+len(s.Each) == 0 }

// Sources returns the current snapshot's fingerprints. A lost or damaged record gives none, and then every file is
// read again.
func (t *Table) Sources(ctx context.Context) (Sources, error) {
	name := t.currentSummary(summarySources)
	if name == "" {
		return Sources{}, nil
	}
	stored, err := t.expandRecord(ctx, name)
	if err != nil && !IsDamage(err) {
		return Sources{}, fmt.Errorf("reading which files the table at %s holds: %w", t.location(), err)
	}
	return stored.Sources, nil
}

// ShowsAppend reports whether only an Append can have written the table: its rows come from several commits, or it
// has a fingerprint for each source file.
func (t *Table) ShowsAppend(ctx context.Context) (bool, error) {
	s, err := t.Snapshot(ctx, "")
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(s.Files, func(file DataFile) bool { return file.sequence != s.Files[0].sequence }) {
		return true, nil
	}
	sources, err := t.Sources(ctx)
	return len(sources.Each) > 0, err
}

// Memory returns the latest commit's Change.Memory. Checks of new files depend on it, so only a Recovery may do without.
func (t *Table) Memory(ctx context.Context) (json.RawMessage, error) {
	name := t.currentSummary(summaryRecord)
	if name == "" {
		return nil, nil
	}
	stored, err := t.expandRecord(ctx, name)
	if err != nil && (!IsDamage(err) || !t.recovery.WithoutMemory) {
		return nil, fmt.Errorf("reading what the table at %s knows of earlier files: %w", t.location(), err)
	}
	return stored.Memory, nil
}

// FindRun reports whether a Run has already committed, and returns the Change.Result that it stored.
// That attempt may have died just after its commit, so call WriteHint when it is found.
func (t *Table) FindRun(ctx context.Context, uid string) (result json.RawMessage, found bool, err error) {
	snapshot := t.snapshotOfRun(uid)
	if snapshot == nil {
		return nil, false, nil
	}
	stored, err := t.readRecord(ctx, summaryOf(snapshot)[summaryRecord])
	if err != nil {
		return nil, false, fmt.Errorf("reading what this Run committed earlier: %w", err)
	}
	return stored.Result, true, nil
}

// readRecord returns a record without its Entries. Its values are shared, and must not be changed.
func (t *Table) readRecord(ctx context.Context, name string) (record, error) {
	if cached, ok := t.records.Load(name); ok {
		return cached.(record), nil
	}
	stored, err := t.decodeRecord(ctx, name, func(content []byte) []byte {
		if rest, _, found := bytes.Cut(content, []byte(entriesStart)); found {
			return append(slices.Clip(rest), '}')
		}
		return content
	})
	if err == nil {
		t.records.Store(name, stored)
	}
	return stored, err
}

func (f folder) decodeRecord(ctx context.Context, name string, part func([]byte) []byte) (record, error) {
	recordPath := f.metadataPath(path.Base(name))
	content, err := f.read(ctx, recordPath)
	if errors.Is(err, fs.ErrNotExist) {
		return record{}, damagef("%s is lost: %s", recordPath, adviceForRecord)
	} else if err != nil {
		return record{}, err
	}
	var stored record
	if err := cmp.Or(verify(recordPath, checksumOf(content)), json.Unmarshal(part(content), &stored)); err != nil {
		return record{}, damagef("%s is damaged (%w): %s", recordPath, err, adviceForRecord)
	}
	return stored, nil
}

// currentSummary returns a value from the current snapshot's summary, or "".
func (t *Table) currentSummary(key string) string {
	if !t.state.Exists {
		return ""
	}
	return summaryOf(t.metadata.CurrentSnapshot())[key]
}

// Entries returns a commit's Change.Entries, and when it was made. A lost or damaged record gives none.
func (t *Table) Entries(ctx context.Context, commit book.Commit) ([]book.Entry, time.Time, error) {
	snapshot, _, err := t.findSnapshot(commit.Snapshot)
	if err != nil {
		return nil, time.Time{}, err
	}
	made, name := time.UnixMilli(snapshot.TimestampMs), summaryOf(snapshot)[summaryRecord]
	switch name {
	case "":
		return nil, made, nil
	case t.staged.name:
		return t.staged.entries, made, nil
	}
	stored, err := t.decodeRecord(ctx, name, slices.Clip)
	if err != nil && !IsDamage(err) {
		return nil, made, fmt.Errorf("reading what a commit to the table at %s loaded: %w", t.location(), err)
	}
	return stored.Entries, made, nil
}
