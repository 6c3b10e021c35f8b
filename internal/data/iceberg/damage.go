package iceberg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"daybook.dev/daybook/internal/fault"
)

// What to do about a file that is lost or damaged.
const (
	adviceForFile = "restore that file from a backup, or rebuild the table: " +
		"a Snapshot by a refresh with force, and an Append by loading it again into another spec.table.path"
	adviceForRecord  = "restore that file from a backup, or go on without it by a refresh with force"
	adviceForVersion = "restore that file from a backup, or give up its commit: " +
		"a Snapshot by a refresh with force, and any table by deleting " + hintName + " and what is left of that file"
)

// Recovery says which lost or damaged files a refresh with force can do without.
type Recovery struct {
	// FormerName lets the owner take over the table of the Datasource that it was renamed from. Its first commit does so.
	FormerName string
	// WithoutMemory lets Memory return nothing in place of an error.
	WithoutMemory bool
	// WithoutNewest opens the newest intact version. Its rows cannot be read, and a commit must replace them all.
	WithoutNewest bool
}

type damageError struct{ error }

func (d damageError) Unwrap() error { return d.error }

// IsDamage reports whether an error is about a lost or corrupt file of a table.
func IsDamage(err error) bool {
	_, is := errors.AsType[damageError](err)
	return is
}

func damagef(format string, args ...any) error { return damageError{fault.Permanentf(format, args...)} }

func damaged(what string, cause error) error {
	return damagef("%s is damaged (%w): %s", what, cause, adviceForFile)
}

// unreadable explains a failure to read a snapshot, which may have expired since the table was opened.
func (t *Table) unreadable(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		err = damagef("%w: if the snapshot expired while it was read, raise the Datasource's spec.table.retention; otherwise %s", err, adviceForFile)
	}
	return fmt.Errorf("reading the table at %s: %w", t.location(), err)
}

// fallBack points t at the last intact version before newest. lost says what is wrong with newest.
func (t *Table) fallBack(ctx context.Context, newest int, lost error) error {
	for _, version := range slices.Backward(slices.Sorted(maps.Keys(t.versions))) {
		metadata, err := t.readVersion(ctx, version)
		if IsDamage(err) {
			continue
		}
		if err == nil {
			err = t.setVersion(version, metadata)
		}
		t.version, t.lost = newest, lost
		return err
	}
	return damagef("no version up to %s is whole, so nothing shows whose table it is: restore the folder, or choose another spec.table.path",
		t.versionPath(newest))
}

// manifestsBefore returns the manifests of the current snapshot. A change that is forced and keeps no row
// can do without them, and then rebuilds the table.
func (t *Table) manifestsBefore(ctx context.Context, c Change) (manifests []manifest, rebuilds bool, err error) {
	if !t.state.Exists {
		return nil, false, nil
	}
	if err = t.lost; err == nil {
		manifests, err = t.manifestsOf(ctx, t.metadata.CurrentSnapshot())
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = damagef("%w: %s", err, adviceForFile)
	}
	if IsDamage(err) && c.Force && c.ReplaceAll {
		return nil, true, nil
	}
	return manifests, false, err
}
