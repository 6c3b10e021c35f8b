package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/lazy"
)

const (
	dataFolder     = "data"
	metadataFolder = "metadata"
	hintName       = "version-hint.text"
	// ownPrefix starts the name of every file that Daybook makes, except the versions and the hint.
	ownPrefix = "daybook-"
	// parallelRequests limits the concurrent requests of one table.
	parallelRequests = 8
)

var versionName = lazy.Regexp(`^v([1-9]\d{0,17})\.metadata\.json$`)

// folder is where a table is now, which need not be where its metadata was written.
type folder struct {
	store connector.TableStore
	path  string
}

func (f folder) location() string { return strings.TrimSuffix(f.store.URI(f.path), "/") }

func (f folder) metadataPath(name string) string { return path.Join(f.path, metadataFolder, name) }

func (f folder) versionPath(version int) string {
	return f.metadataPath(fmt.Sprintf("v%d.metadata.json", version))
}

// newName returns the stem of a file's name. Names from one process sort in the order of their creation.
func newName() string { return ownPrefix + uuid.Must(uuid.NewV7()).String() }

// resolve returns where a file that the metadata names is now. Only the last two levels of its URI count,
// so a table can be moved, and a copy never reads its original's files.
func (f folder) resolve(uri, level string) (string, error) {
	if path.Base(path.Dir(uri)) != level {
		return "", foreignChange(fmt.Sprintf("put %s outside the folder %s/", uri, level))
	}
	return path.Join(f.path, level, path.Base(uri)), nil
}

func versionOf(name string) (int, bool) {
	match := versionName().FindStringSubmatch(name)
	if match == nil {
		return 0, false
	}
	version, _ := strconv.Atoi(match[1]) // At most 18 digits.
	return version, true
}

// listVersions returns the highest N, or 0, and the store's time stamp for each, and says whether there is a hint.
func (f folder) listVersions(ctx context.Context) (newest int, stamps map[int]time.Time, hinted bool, _ error) {
	stamps = map[int]time.Time{}
	err := f.store.List(ctx, f.metadataPath(""), "v", func(entry connector.Entry) error {
		name := path.Base(entry.Path)
		hinted = hinted || name == hintName
		if version, ok := versionOf(name); ok {
			newest, stamps[version] = max(newest, version), entry.ModTime
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil, false, nil
	}
	return newest, stamps, hinted, err
}

// findNewest returns the highest listed version, or the hint's if that is higher. The hint is written only after
// its version, so if a second listing still lacks that version, it is lost.
func (f folder) findNewest(ctx context.Context) (int, map[int]time.Time, error) {
	listed, stamps, hinted, err := f.listVersions(ctx)
	if err != nil || !hinted {
		return listed, stamps, err
	}
	content, err := f.read(ctx, f.metadataPath(hintName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, nil, err
	}
	// A hint that is not a number is ignored, and the next commit replaces it.
	hint, _ := versionOf("v" + strings.TrimSpace(string(content)) + ".metadata.json")
	if hint > listed { // Another writer may have committed since the listing.
		if listed, stamps, _, err = f.listVersions(ctx); err != nil {
			return 0, nil, err
		}
	}
	if listed == 0 {
		return 0, nil, damagef("it has a %s but no v<N>.metadata.json: restore the folder, or choose another spec.table.path", hintName)
	}
	return max(listed, hint), stamps, nil
}

// read returns a small file. It tries again when that changes meanwhile, as the hint does with each commit.
func (f folder) read(ctx context.Context, path string) ([]byte, error) {
	const tries = 5
	for try := 1; ; try++ {
		entry, err := f.store.Stat(ctx, path)
		if err != nil {
			return nil, err
		}
		content := bytes.NewBuffer(make([]byte, 0, entry.Size))
		switch err := f.store.Download(ctx, entry, content); {
		case err == nil:
			return content.Bytes(), nil
		case !errors.Is(err, connector.ErrChanged) || try == tries:
			return nil, err
		}
	}
}

// WriteHint points version-hint.text at the newest version.
// It needs a folder for a temporary file. Commit calls it.
func (t *Table) WriteHint(ctx context.Context, scratch string) error {
	local, err := os.CreateTemp(scratch, "hint-")
	if err != nil {
		return err
	}
	defer os.Remove(local.Name())
	if err := local.Close(); err != nil {
		return err
	}
	// A later commit may have written its hint just before this one lands, so check for a newer version afterwards.
	for version := t.version; ; {
		if err := os.WriteFile(local.Name(), []byte(strconv.Itoa(version)), 0o600); err != nil {
			return err
		}
		hint := connector.Delivery{Path: t.metadataPath(hintName), LocalFile: local.Name(), Token: newName()}
		if err := t.store.Deliver(ctx, hint); err != nil {
			return err
		}
		// The very next version may have been cleaned up already.
		newest, _, _, err := t.listVersions(ctx)
		if err != nil || newest <= version {
			return err
		}
		version = newest
	}
}
