package iceberg

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	icetable "github.com/apache/iceberg-go/table"

	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
)

// ErrConflict says that another writer committed first, and nothing was changed.
var ErrConflict = errors.New("another writer changed the table first")

const unknownOutcome = "it is not known whether the commit was made, which the next attempt will see: %w"

// gracePeriod limits work that goes on after a Run is cancelled, within a pod's 30 seconds of grace.
const gracePeriod = 10 * time.Second

// Change is one commit. One that adds and removes nothing still records its Run and last_refresh.
type Change struct {
	// Columns are all of the table's columns from now on, as Assign returned them.
	Columns schema.Columns
	// Add holds files from this Table's Upload, and Remove files of its current snapshot.
	Add, Remove []DataFile
	// ReplaceAll removes every file that the table has.
	ReplaceAll bool
	// merged and mergedFrom are set by Merge.
	merged, mergedFrom []DataFile

	RunUID string
	// At becomes the table's LatestAt if it is later, unless Backfill is set.
	At       time.Time
	Backfill bool
	// LastRefresh becomes the table's, unless it is zero.
	LastRefresh time.Time
	// Result is any JSON, which FindRun gives back.
	Result json.RawMessage
	// Sources replace the table's. KeepSources keeps the table's instead, for a change that alters no row.
	Sources     Sources
	KeepSources bool
	// Memory is any JSON, which Table.Memory gives back until the next commit.
	Memory json.RawMessage
	// Entries take effect in the feed's journal with this commit. Table.Entries gives them back.
	Entries []book.Entry
	// restores is set by Restoring.
	restores *restoration
	// Force lets ReplaceAll rebuild a table whose manifests are lost or damaged.
	Force bool

	// Retention is how long a snapshot stays after it was replaced. Zero keeps them all.
	Retention time.Duration
	// Timeout is how long the Run may go on making attempts. FindRun finds it for that long, whatever later commits retain.
	Timeout time.Duration

	// Now is the time of the commit.
	Now time.Time
	// Scratch is a local folder for a temporary file.
	Scratch string
	// Then, if set, is called once the commit is certain, while the hint is being written. It may only read the Table.
	Then func()
}

// Committed is the table after a commit.
type Committed struct {
	State
	// Notes describe problems that did not stop the commit.
	Notes []string
	// CleanUpDue asks the caller to call CleanUp.
	CleanUpDue bool
}

// Commit makes the change atomically, and t is then at the new version.
// An error that wraps ErrConflict asks the caller to Discard, Open the table again and start over.
func (t *Table) Commit(ctx context.Context, c Change) (Committed, error) {
	due := t.cleanUpDue(c)
	if err := t.commit(ctx, c); err != nil {
		return Committed{}, fmt.Errorf("committing to the table at %s: %w", t.location(), err)
	}
	if c.Then != nil {
		var then sync.WaitGroup
		then.Go(c.Then)
		defer then.Wait()
	}
	ctx, cancel := withGrace(ctx)
	defer cancel()
	t.onlyVersionsDue = !due && c.Retention > 0 && len(t.oldVersions()) > 0
	committed := Committed{State: t.state, CleanUpDue: due || t.onlyVersionsDue}
	if err := t.WriteHint(ctx, c.Scratch); err != nil {
		// The hint may name a version that a clean-up would delete.
		committed.CleanUpDue = false
		committed.Notes = []string{fmt.Sprintf("readers that use %s may not see this refresh until the next one: %v", hintName, err)}
	}
	return committed, nil
}

func (t *Table) commit(ctx context.Context, c Change) error {
	manifests, rebuilds, err := t.manifestsBefore(ctx, c)
	if err != nil {
		return err
	}
	l, err := t.check(manifests, c)
	if err != nil {
		return fault.Permanentf("%w", err)
	}
	l.rebuilds = rebuilds
	metadata, needed, err := t.stage(ctx, c, l)
	if err != nil {
		return err
	}
	content, err := encodeVersion(metadata)
	if err != nil {
		return err
	}
	snapshotID := metadata.CurrentSnapshot().SnapshotID
	err = t.createVersion(ctx, t.version+1, snapshotID, content)
	if errors.Is(err, ErrConflict) {
		return err
	}
	// After any other error the request may still arrive, so the files must stay.
	for _, file := range slices.Concat(l.added, c.merged) {
		needed = append(needed, file.Path)
	}
	for _, path := range needed {
		delete(t.uncommitted, path)
	}
	if err != nil {
		return err
	}
	if err := t.confirm(ctx, t.version+1, snapshotID); err != nil {
		return err
	}
	clear(t.manifests)
	return t.setVersion(t.version+1, metadata)
}

// check lays out a change's first snapshot, and refuses a change that would damage the table.
func (t *Table) check(manifests []manifest, c Change) (layout, error) {
	moved := t.WasMoved()
	l, err := layOut(manifests, c, moved)
	if err == nil && len(c.merged) > 0 && len(l.added)+len(l.removed) == 0 {
		l, err = layOutMerges(manifests, c, moved)
	}
	if err != nil || c.restores != nil {
		return l, err
	}
	for _, file := range slices.Concat(l.added, c.merged) {
		if !t.uncommitted[file.Path] && !file.adopted {
			return layout{}, fmt.Errorf("%s was not uploaded for this commit", file.Path)
		}
	}
	return l, errors.Join(t.checkColumns(c.Columns), l.checkNoValuesLost(t.columns, c.Columns))
}

// createVersion is the commit itself. An error does not prove that it failed: the response may have been lost, or a
// retry may have found its own first attempt. So it compares the stored bytes, which hold a random snapshot id.
func (f folder) createVersion(ctx context.Context, version int, snapshotID int64, content []byte) error {
	path := f.versionPath(version)
	createErr := f.store.CreateIfAbsent(ctx, path, content)
	if createErr == nil {
		return nil
	}
	ctx, cancel := withGrace(ctx)
	defer cancel()
	switch stored, err := f.read(ctx, path); {
	case err == nil && bytes.Equal(stored, content):
		return nil
	case err == nil:
		// Its first attempt may have won so long ago that the name was cleaned up, and then taken by a slow writer.
		if _, later, err := f.versionAfter(ctx, version); err != nil || later != nil && later.SnapshotByID(snapshotID) != nil {
			return err
		}
		return fault.Transientf("%w", ErrConflict)
	case errors.Is(err, fs.ErrNotExist) && !errors.Is(createErr, fs.ErrExist):
		return createErr
	default:
		return fault.Transientf(unknownOutcome+"; then %w", createErr, err)
	}
}

// confirm checks that a version just created is in the table's history. Its name may have been free only
// because a clean-up had deleted it, long after this writer opened the table.
func (t *Table) confirm(ctx context.Context, version int, snapshotID int64) error {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	stamps, later, err := t.versionAfter(ctx, version)
	if err != nil {
		return err
	}
	if later != nil && later.SnapshotByID(snapshotID) == nil {
		// Its files are left to a clean-up, which can tell whether anything refers to them.
		return fault.Transientf("%w", errors.Join(ErrConflict, t.store.Remove(ctx, t.versionPath(version))))
	}
	t.versions = stamps
	return nil
}

// versionAfter returns the versions' time stamps, and the newest version if that is later than the one just tried.
func (f folder) versionAfter(ctx context.Context, tried int) (stamps map[int]time.Time, later icetable.Metadata, _ error) {
	newest, stamps, _, err := f.listVersions(ctx)
	if err == nil && newest > tried {
		later, err = f.readVersion(ctx, newest)
	}
	if err != nil {
		return nil, nil, fault.Transientf(unknownOutcome, err)
	}
	return stamps, later, nil
}

// withGrace returns a context that outlives ctx by at most gracePeriod.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), gracePeriod)
}
