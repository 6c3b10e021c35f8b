package iceberg

import (
	"cmp"
	"path"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"daybook.dev/daybook/internal/data/iceberg/bounds"
	"daybook.dev/daybook/internal/data/schema"
)

// DataFile is a Parquet file of a table.
type DataFile struct {
	// Path is where the file is now, relative to the store's root.
	Path       string
	Rows, Size int64
	// Stats has an entry, by field id, for each column of the snapshot. One that the file lacks is all null.
	Stats map[int]Stats

	metrics metrics
	// sequence is the sequence number of the commit that added the rows, and 0 for new rows.
	sequence int64
	// snapshotID and fileSequence are those of its manifest entry, which a rewritten manifest must keep.
	snapshotID   int64
	fileSequence *int64
	// adopted says that another pod uploaded it for this commit.
	adopted bool
}

// inTableOrder sorts by commit, and then by name.
func inTableOrder(a, b DataFile) int {
	return cmp.Or(cmp.Compare(a.sequence, b.sequence), cmp.Compare(a.Path, b.Path))
}

func pathsOf(files []DataFile) map[string]bool {
	paths := make(map[string]bool, len(files))
	for _, file := range files {
		paths[file.Path] = true
	}
	return paths
}

// id returns the UUID in the file's name, and whether Daybook wrote it.
func (file DataFile) id() (uuid.UUID, bool) {
	stem, own := strings.CutPrefix(strings.TrimSuffix(path.Base(file.Path), ".parquet"), ownPrefix)
	id, err := uuid.Parse(strings.TrimSuffix(stem, "-"+namedChecksum(file.Path)))
	return id, own && err == nil
}

// Stats says which values a column may hold in one file.
type Stats struct {
	// Nulls counts the nulls, and is -1 when that is not known. When it is the file's Rows there are no values.
	Nulls int64
	// Bounded says that every value is within Lower and Upper, both included. Floats are never bounded.
	Bounded bool
	// Lower and Upper are text that casts to the column's type: 12, 12.50, true, 2026-10-15,
	// 2026-10-15T08:30:00.5 and, with a zone, 2026-10-15T08:30:00Z. Text is ordered by its bytes.
	Lower, Upper string
}

// metrics are a file's statistics as a manifest holds them, by field id. Shards send them as JSON.
type metrics struct {
	Values, Nulls map[int]int64
	Lower, Upper  map[int][]byte
}

func (file DataFile) withStats(columns schema.Columns) DataFile {
	file.Stats = make(map[int]Stats, len(columns))
	m := file.metrics
	// Only in Daybook's own files does every column have a count.
	own := strings.HasPrefix(path.Base(file.Path), ownPrefix)
	for _, column := range columns {
		stats := Stats{Nulls: -1}
		if nulls, counted := m.Nulls[column.ID]; counted {
			stats.Nulls = nulls
		} else if _, present := m.Values[column.ID]; own && !present {
			stats.Nulls = file.Rows
		}
		lower, hasLower := bounds.Text(column, m.Lower)
		upper, hasUpper := bounds.Text(column, m.Upper)
		if hasLower && hasUpper {
			stats.Bounded, stats.Lower, stats.Upper = true, lower, upper
		}
		file.Stats[column.ID] = stats
	}
	return file
}

func (f folder) fromManifest(entry iceberg.ManifestEntry) (DataFile, error) {
	stored := entry.DataFile()
	filePath, err := f.resolve(stored.FilePath(), dataFolder)
	if err != nil {
		return DataFile{}, err
	}
	m := metrics{stored.ValueCounts(), stored.NullValueCounts(), stored.LowerBoundValues(), stored.UpperBoundValues()}
	return DataFile{
		Path: filePath, Rows: stored.Count(), Size: stored.FileSizeBytes(), metrics: m,
		sequence: entry.SequenceNum(), snapshotID: entry.SnapshotID(), fileSequence: entry.FileSequenceNum(),
	}, nil
}

func (f folder) forManifest(file DataFile) (iceberg.DataFile, error) {
	builder, err := iceberg.NewDataFileBuilder(*iceberg.UnpartitionedSpec, iceberg.EntryContentData,
		f.store.URI(file.Path), iceberg.ParquetFile, nil, nil, nil, file.Rows, file.Size)
	if err != nil {
		return nil, err
	}
	m := file.metrics
	return builder.ValueCounts(m.Values).NullValueCounts(m.Nulls).LowerBoundValues(m.Lower).UpperBoundValues(m.Upper).Build(), nil
}
