package iceberg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"sort"
	"sync"
	"time"

	icetable "github.com/apache/iceberg-go/table"

	"github.com/apache/iceberg-go"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/lazy"
)

// cleanUpsPerRetention keeps clean-ups rare, since each reads every retained manifest.
const cleanUpsPerRetention = 4

// Each version lists all retained snapshots, so keeping them all would take the square of their number.
const (
	// keptVersions is how many of the newest stay.
	keptVersions = 10
	// versionGrace is how long any other stays after it was replaced, for a reader that has just learnt its name.
	versionGrace = 10 * time.Minute
)

const (
	stemPattern   = ownPrefix + uuidPattern + `(-` + checksumPattern + `)?`
	hiddenPattern = `\.daybook-[0-9a-f]{20}\.part`
)

// ownNames matches, for each of a table's folders, the names that Daybook gives there, except for versions and the hint.
var ownNames = map[string]func() *regexp.Regexp{
	dataFolder:     lazy.Regexp(`^(` + stemPattern + `\.parquet|` + hiddenPattern + `)$`),
	metadataFolder: lazy.Regexp(`^(` + stemPattern + `(-record\.json|-list\.avro|-m\d+\.avro|` + stagingPattern + `)|` + hiddenPattern + `)$`),
}

// cleanUpDue reports whether a commit should be followed by a search for unused files.
func (t *Table) cleanUpDue(c Change) bool {
	if c.Retention <= 0 || !t.state.Exists {
		return false
	}
	last, err := parseTime(t.metadata.Properties()[propertyCleanUp])
	return err != nil || c.Now.Sub(last).Abs() >= c.Retention/cleanUpsPerRetention
}

// CleanUp deletes the files that Daybook named, that no snapshot of t refers to, and that the store stamped more
// than the retention before t's version. Other writers are safe: one that opened an earlier version can no
// longer commit, and the files of any other are younger than this version. It also deletes old versions, and after most
// commits nothing else.
func (t *Table) CleanUp(ctx context.Context, retention time.Duration) error {
	if retention <= 0 || !t.state.Exists {
		return nil
	}
	err := inParallel(ctx, t.oldVersions(), t.store.Remove)
	if err == nil && !t.onlyVersionsDue {
		var unused []string
		if unused, err = t.unusedFiles(ctx, retention); err == nil {
			err = inParallel(ctx, unused, t.store.Remove)
		}
	}
	if err != nil {
		return fmt.Errorf("cleaning up the table at %s: %w", t.location(), err)
	}
	return nil
}

// oldVersions returns the paths of the versions that neither a reader nor a rollback needs.
func (t *Table) oldVersions() (paths []string) {
	needed := map[int]bool{t.spared: true}
	for _, snapshot := range t.metadata.Snapshots() {
		if summaryOf(&snapshot)[summaryRestorable] == "" {
			needed[versionOfSnapshot(&snapshot)] = true
		}
	}
	listed, cutoff := slices.Sorted(maps.Keys(t.versions)), t.versions[t.version].Add(-versionGrace)
	for i, version := range listed[:max(0, len(listed)-1)] {
		if version <= t.version-keptVersions && !needed[version] && isBefore(t.versions[listed[i+1]], cutoff) {
			paths = append(paths, t.versionPath(version))
		}
	}
	return paths
}

// Spare keeps a version out of this Table's clean-up: an engine may be about to read it, if a catalog has just pointed at it.
func (t *Table) Spare(uri string) { t.spared, _ = versionOf(path.Base(uri)) }

func (t *Table) unusedFiles(ctx context.Context, retention time.Duration) (unused []string, _ error) {
	version, err := t.store.Stat(ctx, t.versionPath(t.version))
	if err != nil {
		return nil, err
	}
	referenced, err := t.referencedNames(ctx)
	if err != nil {
		return nil, err
	}
	history := t.commits()
	oldestVersion := min(t.version+1-len(history), versionOfSnapshot(&history[0]))
	for level, own := range ownNames {
		err := t.store.List(ctx, path.Join(t.path, level), "", func(file connector.Entry) error {
			name := path.Base(file.Path)
			isUnused := own().MatchString(name) && !referenced[name]
			if number, ok := versionOf(name); ok && level == metadataFolder {
				isUnused = number < oldestVersion
			}
			if isUnused && !file.IsDir && !file.IsLink && isBefore(file.ModTime, version.ModTime.Add(-retention)) {
				unused = append(unused, file.Path)
			}
			return nil
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return unused, nil
}

// referencedNames returns the name of every file that a snapshot needs. Names survive a move of the table, unlike URIs.
func (t *Table) referencedNames(ctx context.Context) (map[string]bool, error) {
	referenced, manifests := map[string]bool{}, map[string]iceberg.ManifestFile{}
	history := t.metadata.Snapshots()
	for _, snapshot := range history {
		referenced[path.Base(snapshot.ManifestList)] = true
		referenced[path.Base(summaryOf(&snapshot)[summaryRecord])] = true
		referenced[path.Base(summaryOf(&snapshot)[summarySources])] = true
		referenced[path.Base(summaryOf(&snapshot)[summaryBase])] = true
	}
	// The sources may be in the record of a snapshot that has expired.
	if name := t.currentSummary(summarySources); name != "" {
		if stored, err := t.readRecord(ctx, name); stored.Delta != nil {
			referenced[path.Base(stored.Delta.Base)] = true
		} else if err != nil && !IsDamage(err) {
			return nil, err
		}
	}
	var mutex sync.Mutex
	err := inParallel(ctx, history, func(ctx context.Context, snapshot icetable.Snapshot) error {
		list, err := t.readManifestList(ctx, &snapshot)
		mutex.Lock()
		defer mutex.Unlock()
		for _, stored := range list {
			name := path.Base(stored.FilePath())
			referenced[name], manifests[name] = true, stored
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	err = inParallel(ctx, slices.Collect(maps.Values(manifests)), func(ctx context.Context, stored iceberg.ManifestFile) error {
		m, err := t.readManifest(ctx, stored)
		mutex.Lock()
		defer mutex.Unlock()
		for _, file := range m.live {
			referenced[path.Base(file.Path)] = true
		}
		return err
	})
	return referenced, err
}

// Version is one of a table's metadata files, as other engines read it.
type Version struct {
	// Folder is the table's URI, and URI that of the file.
	Folder, URI string
	icetable.Metadata
}

// Retains reports whether a file of the table's is a version whose snapshot has not expired.
func (v Version) Retains(uri string) bool {
	version, isVersion := versionOf(path.Base(uri))
	return isVersion && slices.ContainsFunc(v.Snapshots(), func(s icetable.Snapshot) bool { return versionOfSnapshot(&s) == version })
}

// Newest returns the table's newest version, which another writer may have made. A clean-up spares its files, so it
// is the one to give to a catalog. The table must exist.
func (t *Table) Newest(ctx context.Context) (Version, error) {
	listed, _, _, err := t.listVersions(ctx)
	if err != nil {
		return Version{}, err
	}
	metadata := t.metadata
	if listed != t.basis {
		metadata, err = t.readVersion(ctx, listed)
	}
	return Version{t.location(), t.store.URI(t.versionPath(listed)), metadata}, err
}

// Expire makes an empty commit that drops the snapshots past c.Retention, for CleanUp to follow. It reports whether
// it dropped any.
func (t *Table) Expire(ctx context.Context, c Change) (bool, error) {
	if !t.state.Exists || expirable(t.metadata, c.Now, c.Retention) == 0 {
		return false, nil
	}
	before := len(t.metadata.Snapshots())
	memory, err := t.Memory(ctx)
	if err != nil {
		return false, err
	}
	c.Columns, c.KeepSources, c.Memory = t.Columns(), true, memory
	committed, err := t.Commit(ctx, c)
	if err != nil {
		return false, err
	}
	t.onlyVersionsDue = false
	if len(committed.Notes) > 0 { // The hint may name a version that a clean-up would delete.
		return false, errors.New(committed.Notes[0])
	}
	return len(t.metadata.Snapshots()) <= before, nil
}

// expire leaves the snapshots that are past their retention out of the next version.
// The workers' clocks and the store's must agree, since either may be wrong.
func (d *draft) expire(ctx context.Context, next *icetable.MetadataBuilder, c Change) error {
	if c.Retention <= 0 || !d.state.Exists {
		return nil
	}
	history := d.metadata.Snapshots()
	count := expirable(d.metadata, c.Now, c.Retention)
	if count == 0 {
		return nil
	}
	// A file that was written just now tells the store's time.
	fresh, err := d.store.Stat(ctx, d.written[0])
	if err != nil {
		return err
	}
	var failures error
	count = sort.Search(count, func(i int) bool {
		replaced, err := d.stampOf(ctx, &history[i+1])
		failures = errors.Join(failures, err)
		return !isBefore(replaced, fresh.ModTime.Add(-c.Retention))
	})
	if count == 0 || failures != nil {
		return failures
	}
	var expired []int64
	for _, snapshot := range history[:count] {
		expired = append(expired, snapshot.SnapshotID)
	}
	kept := slices.Concat(history[count:], []icetable.Snapshot{d.snapshot})
	var unused []int
	for _, fields := range d.metadata.Schemas() {
		if !slices.ContainsFunc(kept, func(s icetable.Snapshot) bool { return s.SchemaID == nil || *s.SchemaID == fields.ID }) {
			unused = append(unused, fields.ID)
		}
	}
	// The log names the version of each kept commit but the new one. Build adds the last of those entries.
	next.TrimMetadataLogs(len(lastOfEachCommit(history[count:])) - 1)
	return errors.Join(next.RemoveSnapshots(expired, false), next.RemoveSchemas(unused))
}

// stampOf returns the store's time for a snapshot: that of its version, or else of its manifest list. It is zero if both are gone.
func (t *Table) stampOf(ctx context.Context, snapshot *icetable.Snapshot) (time.Time, error) {
	if stamp, ok := t.versions[versionOfSnapshot(snapshot)]; ok {
		return stamp, nil
	}
	list, err := t.store.Stat(ctx, t.metadataPath(path.Base(snapshot.ManifestList)))
	if errors.Is(err, fs.ErrNotExist) {
		return time.Time{}, nil
	}
	return list.ModTime, err
}

// expirable counts the oldest snapshots that have expired by the workers' clocks. The newest is never among them.
func expirable(metadata icetable.Metadata, now time.Time, retention time.Duration) (count int) {
	named := map[int64]bool{}
	for _, ref := range metadata.Refs() {
		named[ref.SnapshotID] = true
	}
	for history := metadata.Snapshots(); count < len(history)-1; count++ {
		replaced := time.UnixMilli(history[count+1].TimestampMs)
		if !replaced.Before(now.Add(-retention)) || named[history[count].SnapshotID] || mayBeRetried(&history[count], now) {
			break
		}
	}
	return count
}

// mayBeRetried protects a Run that began under a longer timeout than today's retention.
func mayBeRetried(snapshot *icetable.Snapshot, now time.Time) bool {
	until, err := parseTime(summaryOf(snapshot)[summaryRunUntil])
	return err != nil || !now.After(until)
}

// isBefore treats a missing time stamp as recent.
func isBefore(stamp, cutoff time.Time) bool { return !stamp.IsZero() && stamp.Before(cutoff) }
