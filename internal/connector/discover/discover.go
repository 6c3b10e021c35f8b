// Package discover finds the files that a Datasource's folder and pattern match.
package discover

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"daybook.dev/daybook/internal/connector"
)

// The limits of one refresh.
const (
	MaxFiles = 100_000
	MaxNames = 1_000_000
)

// Combination is the location of the files for one value of each variable.
type Combination struct {
	// Label is the values as messages show them. It is empty when there are no variables.
	Label string
	// Folder is a plain path.
	Folder string
	// Glob is the pattern for doublestar, below Folder.
	Glob string
	// Pattern is Glob as messages show it.
	Pattern string
}

// String returns "day=2026-10-15 (in/sales_20261015.csv)", or the path alone when there is no label.
func (c Combination) String() string {
	where := path.Join(c.Folder, c.Pattern)
	if c.Label == "" {
		return where
	}
	return fmt.Sprintf("%s (%s)", c.Label, where)
}

// File is a file to read.
type File struct {
	connector.Entry
	// Name is the value of _file: the path below the fixed folder.
	Name string
	// Combination is the index of the first one that matches the file.
	Combination int
	// Companions has an entry for each of the Readiness's that is no marker.
	Companions []connector.Entry
	// WhyNot is set for a file that is not ready.
	WhyNot string
}

// Result is what Find found.
type Result struct {
	// Files are in path order, each once.
	Files []File
	// Matches holds each combination's matching paths, in order, including those that an earlier one also matches.
	Matches [][]string
	// Missing holds the String of each combination that matches nothing.
	Missing []string
	// NotReady gives the reason for each matching file that may still be uploading. Waiting holds each combination's
	// such files, in order. They are in no other field.
	NotReady []string
	Waiting  [][]File
	// Hint is set when nothing matches. It says what is there instead, for the end of a message:
	// "in/MI holds SALES_20261015.CSV, notes.txt".
	Hint string
}

// Find lists each folder once and matches its names. An absent folder holds no files, and any other failure of a
// listing is an error.
func Find(ctx context.Context, source connector.Source, fixedFolder string, combinations []Combination, ready Readiness) (Result, error) {
	w := &walk{
		source: source, ready: ready, searches: map[[2]string]*search{},
		pending: map[string]map[step]bool{}, files: map[string]File{}, companions: map[string]connector.Entry{},
	}
	searches := make([]*search, len(combinations))
	for i, c := range combinations {
		var err error
		if searches[i], err = w.add(i, c); err != nil {
			return Result{}, err
		}
	}
	if err := w.run(ctx); err != nil {
		return Result{}, err
	}

	result := Result{Matches: make([][]string, len(combinations)), Waiting: make([][]File, len(combinations))}
	above := strings.TrimSuffix(clean(fixedFolder), "/") + "/"
	for _, name := range slices.Sorted(maps.Keys(w.files)) {
		file := w.files[name]
		file.Name = strings.TrimPrefix(name, above)
		if file.Companions, file.WhyNot = ready.check(file.Entry, w.companions); file.WhyNot != "" {
			result.NotReady, w.files[name] = append(result.NotReady, file.WhyNot), file
		} else {
			result.Files = append(result.Files, file)
		}
	}
	for i, s := range searches {
		if s.combination == i {
			s.paths, result.Waiting[i] = w.sortOut(s.paths)
		}
		result.Waiting[i] = result.Waiting[s.combination]
		if result.Matches[i] = s.paths; len(s.paths) == 0 {
			result.Missing = append(result.Missing, combinations[i].String())
		}
	}
	if len(result.Files)+len(result.NotReady) == 0 && len(searches) > 0 {
		result.Hint = hint(ctx, source, searches[0])
	}
	return result, nil
}

// sortOut orders a search's paths, and takes out the files that are not ready.
func (w *walk) sortOut(paths []string) (ready []string, waiting []File) {
	slices.Sort(paths)
	for _, name := range slices.Compact(paths) {
		if file := w.files[name]; file.WhyNot != "" {
			waiting = append(waiting, file)
		} else {
			ready = append(ready, name)
		}
	}
	return ready, waiting
}

// clean normalises a folder's path. The root is "".
func clean(folder string) string {
	if folder = path.Clean(folder); folder == "." {
		return ""
	}
	return folder
}
