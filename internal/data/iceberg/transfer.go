package iceberg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/data/schema"
)

// Upload copies a local Parquet file into the table's folder, where nothing refers to it until it is
// committed. Its fields must have the ids and the types of columns, which come from Assign.
// Those with reserved names are renamed, in the local file too. A file with no rows is not copied, and Commit skips it.
func (t *Table) Upload(ctx context.Context, localFile string, columns schema.Columns) (DataFile, error) {
	return t.upload(ctx, newName(), localFile, columns)
}

// UploadInPlaceOf is Upload for rows that the table already has. They keep the place of old, which the change must remove.
func (t *Table) UploadInPlaceOf(ctx context.Context, old DataFile, localFile string, columns schema.Columns) (DataFile, error) {
	id := uuid.Must(uuid.NewV7())
	if oldID, own := old.id(); own {
		// The first half is a time, which orders the files of one commit. The second is random.
		copy(id[:len(id)/2], oldID[:])
	}
	file, err := t.upload(ctx, ownPrefix+id.String(), localFile, columns)
	file.sequence = old.sequence
	return file, err
}

func (t *Table) upload(ctx context.Context, name, localFile string, columns schema.Columns) (DataFile, error) {
	file, err := prepare(localFile, columns, t.storedNames(columns))
	if err != nil {
		return DataFile{}, fmt.Errorf("preparing a new data file: %w", err)
	}
	sum, err := checksumOfFile(localFile)
	if err != nil {
		return DataFile{}, fmt.Errorf("reading a new data file: %w", err)
	}
	file.Path = path.Join(t.path, dataFolder, name+"-"+sum+".parquet")
	if file = file.withStats(columns); file.Rows == 0 {
		return file, nil
	}
	t.track(file.Path)
	delivery := connector.Delivery{Path: file.Path, LocalFile: localFile, CreateFolder: true, Token: name}
	if err := t.store.Deliver(ctx, delivery); err != nil {
		return DataFile{}, fmt.Errorf("writing to the table at %s: %w", t.location(), err)
	}
	return file, nil
}

// Divert has the table use another store from now on, which must show the same files.
func (t *Table) Divert(store connector.TableStore) { t.store = store }

func (t *Table) track(path string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.uncommitted[path] = true
}

// Discard removes what was uploaded through t and is certainly not committed. It is safe after any outcome
// of Commit, so defer it, and it works for a few seconds even when ctx has ended.
func (t *Table) Discard(ctx context.Context) error {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	var failures []error
	for path := range t.uncommitted {
		failures = append(failures, t.store.Remove(ctx, path))
		delete(t.uncommitted, path)
	}
	return errors.Join(failures...)
}

// Fetch returns a local path for each file: its own on a volume, and otherwise a copy's in dir.
// Each has been compared with its checksum.
func (t *Table) Fetch(ctx context.Context, files []DataFile, dir string) ([]string, error) {
	paths, err := mapInParallel(ctx, files, func(ctx context.Context, file DataFile) (string, error) { return t.fetch(ctx, file, dir) })
	if err != nil {
		return nil, t.unreadable(err)
	}
	return paths, nil
}

func (f folder) fetch(ctx context.Context, file DataFile, dir string) (string, error) {
	entry, err := f.statChecked(ctx, file)
	if err != nil {
		return "", err
	}
	sum := newChecksum()
	local, inPlace := f.store.LocalPath(file.Path)
	switch {
	case !inPlace:
		local = filepath.Join(dir, path.Base(file.Path))
		err = f.save(ctx, entry, local, sum)
	case namedChecksum(file.Path) != "":
		err = f.store.Download(ctx, entry, sum)
	}
	if err != nil {
		return "", err
	}
	if err := verify(file.Path, sum.String()); err != nil {
		return "", damaged(file.Path, err)
	}
	return local, nil
}

func (f folder) save(ctx context.Context, entry connector.Entry, localFile string, sum checksum) error {
	local, err := os.Create(localFile)
	if err != nil {
		return err
	}
	return errors.Join(f.store.Download(ctx, entry, io.MultiWriter(local, sum)), local.Close())
}

// statChecked refuses a file that no longer has the size that it was written with.
func (f folder) statChecked(ctx context.Context, file DataFile) (connector.Entry, error) {
	entry, err := f.store.Stat(ctx, file.Path)
	if err == nil && entry.Size != file.Size {
		err = damaged(file.Path, fmt.Errorf("it has %d bytes, and had %d", entry.Size, file.Size))
	}
	return entry, err
}

// mapInParallel returns the results in the order of the items. It stops at the first error.
func mapInParallel[T, R any](ctx context.Context, items []T, do func(context.Context, T) (R, error)) ([]R, error) {
	results := make([]R, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for i, item := range items {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				results[i], err = do(ctx, item)
			}
			return err
		})
	}
	return results, group.Wait()
}

func inParallel[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	_, err := mapInParallel(ctx, items, func(ctx context.Context, item T) (struct{}, error) { return struct{}{}, do(ctx, item) })
	return err
}
