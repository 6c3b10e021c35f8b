package iceberg

import (
	"context"
	"fmt"
	"slices"
)

const (
	// A file is small below both of these.
	smallBytes, smallRows = 1 << 20, 64 << 10
	// minAge is how many snapshots old a file's rows must be. Rows that each refresh reads again never get that old.
	minAge = 8
	// A merge takes from minFiles to maxFiles, and no more data than minFiles small files can hold.
	// That keeps bounds narrow, and a late correction cheap.
	minFiles, maxFiles = 8, 64
	// mergesPerCommit limits the work that compaction adds to one refresh.
	mergesPerCommit = 4
)

// MergeCandidates returns groups of adjacent small files that are worth merging, in the table as a change would leave it.
func (t *Table) MergeCandidates(ctx context.Context, c Change) ([][]DataFile, error) {
	if c.ReplaceAll || !t.state.Exists {
		return nil, nil
	}
	manifests, err := t.manifestsOf(ctx, t.metadata.CurrentSnapshot())
	if err != nil {
		return nil, err
	}
	l, err := layOut(manifests, c, false)
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(append(l.staying(), l.added...), func(f DataFile) bool { return f.sequence == 0 })
	slices.SortFunc(files, inTableOrder)
	return mergeCandidates(files, t.metadata.LastSequenceNumber()+1), nil
}

func mergeCandidates(files []DataFile, commit int64) (groups [][]DataFile) {
	for len(files) > 0 && len(groups) < mergesPerCommit {
		count := leadingGroup(files, commit)
		if count >= minFiles {
			groups = append(groups, files[:count])
		}
		files = files[max(count, 1):]
	}
	return groups
}

// leadingGroup counts the first files that can be merged into one.
func leadingGroup(files []DataFile, commit int64) int {
	var size, rows int64
	for i, file := range files {
		size, rows = size+file.Size, rows+file.Rows
		_, own := file.id()
		wanted := own && file.Size < smallBytes && file.Rows < smallRows && commit-file.sequence >= minAge
		if !wanted || i == maxFiles || size > minFiles*smallBytes || rows > minFiles*smallRows {
			return i
		}
	}
	return len(files)
}

// Merge replaces a group of files with one, after the rest of the change. Upload that with UploadInPlaceOf the group's first file.
func (c *Change) Merge(group []DataFile, merged DataFile) error {
	var rows int64
	for _, file := range group {
		rows += file.Rows
	}
	if merged.Rows != rows {
		return fmt.Errorf("%d files with %d rows were merged into one with %d", len(group), rows, merged.Rows)
	}
	c.merged, c.mergedFrom = append(c.merged, merged), append(c.mergedFrom, group...)
	return nil
}

// layOutMerges is layOut for the snapshot that holds a change's merges.
func layOutMerges(manifests []manifest, c Change, moved bool) (layout, error) {
	l, err := layOut(manifests, Change{Add: c.merged, Remove: c.mergedFrom}, moved)
	l.merges = true
	return l, err
}
