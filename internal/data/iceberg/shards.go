package iceberg

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/data/schema"
)

const (
	stagingInfix   = "-shards-"
	stagingPattern = stagingInfix + `[a-z0-9-]+`
)

// Staging is where the pods of one Run leave files for each other. Their names may hold lower-case letters, digits
// and hyphens. They are not part of the table, and CleanUp deletes those that are left behind.
type Staging struct {
	folder
	prefix string
}

// Staging returns a Run's staging area. It creates nothing.
func (t *Table) Staging(runUID string) Staging {
	return Staging{t.folder, ownPrefix + uuid.NewSHA1(uuid.NameSpaceOID, []byte(runUID)).String() + stagingInfix}
}

func (s Staging) pathOf(name string) string { return s.metadataPath(s.prefix + name) }

// WriteOnce creates a small file unless it exists, and returns the content of whichever write came first.
// The stored file begins with its checksum.
func (s Staging) WriteOnce(ctx context.Context, name string, content []byte) ([]byte, error) {
	err := s.store.CreateIfAbsent(ctx, s.pathOf(name), append([]byte(checksumOf(content)), content...))
	if errors.Is(err, fs.ErrExist) {
		return s.Read(ctx, name)
	}
	return content, err
}

// Read returns a small file. The error for an absent one wraps fs.ErrNotExist.
func (s Staging) Read(ctx context.Context, name string) ([]byte, error) {
	stored, err := s.read(ctx, s.pathOf(name))
	if err != nil {
		return nil, err
	}
	content := stored[min(len(stored), len(blankChecksum)):]
	if !bytes.HasPrefix(stored, []byte(checksumOf(content))) {
		return nil, s.damaged(name)
	}
	return content, nil
}

func (s Staging) damaged(name string) error {
	return damagef("%s, which one shard left for another, is damaged: start a new Run", s.pathOf(name))
}

// Upload copies a local file of any size, and returns the name that it gave it.
func (s Staging) Upload(ctx context.Context, localFile string) (string, error) {
	sum, err := checksumOfFile(localFile)
	if err != nil {
		return "", err
	}
	name := uuid.NewString() + "-" + sum
	return name, s.store.Deliver(ctx, connector.Delivery{Path: s.pathOf(name), LocalFile: localFile, CreateFolder: true, Token: name})
}

// Fetch returns a local path for a file: its own on a volume, and otherwise a copy's in dir.
func (s Staging) Fetch(ctx context.Context, name string, size int64, dir string) (string, error) {
	local, err := s.fetch(ctx, DataFile{Path: s.pathOf(name), Size: size}, dir)
	if IsDamage(err) {
		return "", s.damaged(name)
	}
	return local, err
}

// Names returns the set of the files' names.
func (s Staging) Names(ctx context.Context) (map[string]bool, error) {
	names := map[string]bool{}
	err := s.store.List(ctx, s.metadataPath(""), s.prefix, func(file connector.Entry) error {
		names[strings.TrimPrefix(path.Base(file.Path), s.prefix)] = true
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return names, nil
	}
	return names, err
}

// Remove deletes files. A missing one is not an error.
func (s Staging) Remove(ctx context.Context, names ...string) error {
	return inParallel(ctx, names, func(ctx context.Context, name string) error { return s.store.Remove(ctx, s.pathOf(name)) })
}

// SharedFile is a data file that one pod has uploaded for another to commit.
type SharedFile struct {
	Name       string
	Rows, Size int64
	metrics
}

// UploadForShare is Upload for a refresh that several pods share. Its files are ordered by share and then by
// number, whenever they were written.
func (t *Table) UploadForShare(ctx context.Context, share, number int, localFile string, columns schema.Columns) (DataFile, error) {
	id := uuid.New()
	binary.BigEndian.PutUint16(id[:], uint16(share))
	binary.BigEndian.PutUint32(id[2:], uint32(number))
	return t.upload(ctx, ownPrefix+id.String(), localFile, columns)
}

// HandOver describes an uploaded file for Adopt. Discard no longer deletes it.
func (t *Table) HandOver(file DataFile) SharedFile {
	delete(t.uncommitted, file.Path)
	return SharedFile{path.Base(file.Path), file.Rows, file.Size, file.metrics}
}

// Adopt lets t commit a file that was uploaded for the same version. Discard does not delete it, since another attempt
// may commit it too.
func (t *Table) Adopt(ctx context.Context, shared SharedFile, columns schema.Columns) (DataFile, error) {
	file := DataFile{Path: t.sharedPath(shared), Rows: shared.Rows, Size: shared.Size, metrics: shared.metrics, adopted: true}
	_, err := t.statChecked(ctx, file)
	return file.withStats(columns), err
}

func (t *Table) sharedPath(shared SharedFile) string {
	return path.Join(t.path, dataFolder, shared.Name)
}

// RemoveUnadopted deletes those of a Run's shared files that its commit did not take, and reports whether there is
// such a commit. Without one it deletes nothing, for a later attempt may still commit them.
func (t *Table) RemoveUnadopted(ctx context.Context, runUID string, files []SharedFile) (committed bool, _ error) {
	stored := t.snapshotOfRun(runUID)
	if stored == nil {
		return false, nil
	}
	snapshot, err := t.Snapshot(ctx, strconv.FormatInt(stored.SnapshotID, 10))
	if err != nil {
		return true, err
	}
	taken := pathsOf(snapshot.Files)
	unused := slices.DeleteFunc(slices.Clone(files), func(f SharedFile) bool { return taken[t.sharedPath(f)] })
	return true, inParallel(ctx, unused, func(ctx context.Context, f SharedFile) error { return t.store.Remove(ctx, t.sharedPath(f)) })
}
