package iceberg

import (
	"fmt"
	"slices"
	"strconv"

	icetable "github.com/apache/iceberg-go/table"

	"github.com/apache/iceberg-go"

	"daybook.dev/daybook/internal/data/schema"
)

const (
	// manifestFiles is the most files that one manifest lists, which bounds the cost of removing a file.
	manifestFiles = 256
	// smallManifests is how many that are under half full may accumulate before a commit merges them.
	smallManifests = 8
)

// layout is what a snapshot does with each manifest and data file.
type layout struct {
	// kept manifests go into the new snapshot as they are.
	kept []manifest
	// carried and removed are the files of all other manifests.
	carried, removed []DataFile
	added            []DataFile
	// rebuilds says that all earlier files are removed, though their manifests could not be read.
	rebuilds bool
	// merges says that the added files have the same rows as the removed ones.
	merges bool
}

// layOut decides which manifests a change rewrites. After a move that is all of them, so that other
// readers find the files where they are now.
func layOut(manifests []manifest, c Change, moved bool) (layout, error) {
	l := layout{added: slices.DeleteFunc(slices.Clone(c.Add), func(f DataFile) bool { return f.Rows == 0 })}
	toRemove := pathsOf(c.Remove)
	isRemoved := func(file DataFile) bool { return c.ReplaceAll || toRemove[file.Path] }
	small := func(m manifest) bool { return len(m.live) < manifestFiles/2 }
	merge := len(slices.DeleteFunc(slices.Clone(manifests), func(m manifest) bool { return !small(m) })) >= smallManifests

	for _, m := range manifests {
		rewritten := moved || len(m.live) == 0 || merge && small(m) || slices.ContainsFunc(m.live, isRemoved)
		if !rewritten {
			l.kept = append(l.kept, m)
			continue
		}
		for _, file := range m.live {
			if isRemoved(file) {
				l.removed = append(l.removed, file)
			} else {
				l.carried = append(l.carried, file)
			}
		}
	}
	if !c.ReplaceAll && len(l.removed) != len(toRemove) {
		return layout{}, fmt.Errorf("only %d of the %d files to remove are in the table", len(l.removed), len(toRemove))
	}
	return l, nil
}

// staying returns the old files that the new snapshot still has.
func (l layout) staying() []DataFile {
	files := slices.Clone(l.carried)
	for _, m := range l.kept {
		files = append(files, m.live...)
	}
	return files
}

// checkNoValuesLost refuses a change after which values in a file would read as null.
func (l layout) checkNoValuesLost(before, after schema.Columns) error {
	named, numbered := after.ByName(), byID(after)
	retyped := slices.DeleteFunc(slices.Clone(before), func(old schema.Column) bool {
		column, stays := named[schema.Fold(old.Name)]
		return !stays || column.ID == old.ID
	})
	for _, file := range l.staying() {
		for id, stats := range file.withStats(retyped).Stats {
			if stats.Nulls != file.Rows {
				return fmt.Errorf("column %q changes its type, but %s is not rewritten", byID(before)[id].Name, file.Path)
			}
		}
	}
	for _, file := range l.added {
		for id := range file.metrics.Values {
			if _, ok := numbered[id]; !ok {
				return fmt.Errorf("%s has the field id %d, which no column has", file.Path, id)
			}
		}
	}
	return nil
}

// summary returns the counts that Iceberg's readers expect on a snapshot.
func (l layout) summary() *icetable.Summary {
	properties := iceberg.Properties{"total-delete-files": "0", "total-position-deletes": "0", "total-equality-deletes": "0"}
	count := func(files []DataFile, filesKey, rowsKey, sizeKey string) {
		var rows, size int64
		for _, file := range files {
			rows, size = rows+file.Rows, size+file.Size
		}
		properties[filesKey] = strconv.Itoa(len(files))
		properties[rowsKey], properties[sizeKey] = strconv.FormatInt(rows, 10), strconv.FormatInt(size, 10)
	}
	count(append(l.staying(), l.added...), summaryFiles, summaryRows, "total-files-size")
	count(l.added, "added-data-files", "added-records", "added-files-size")
	if len(l.removed) == 0 && !l.rebuilds {
		return &icetable.Summary{Operation: icetable.OpAppend, Properties: properties}
	}
	count(l.removed, "deleted-data-files", "deleted-records", "removed-files-size")
	if l.merges {
		return &icetable.Summary{Operation: icetable.OpReplace, Properties: properties}
	}
	return &icetable.Summary{Operation: icetable.OpOverwrite, Properties: properties}
}
