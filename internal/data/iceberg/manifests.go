package iceberg

import (
	"bytes"
	"context"
	"fmt"
	"io"

	icetable "github.com/apache/iceberg-go/table"

	"github.com/apache/iceberg-go"
)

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
