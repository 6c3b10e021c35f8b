package files

import (
	"path"
	"slices"

	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/plan/timing"
	"daybook.dev/daybook/internal/worker/refresh"
)

// noteArchived keeps the rows of a day's file that has gone while the others stay. A new file beside them may be its
// correction, and so replaces the day as ever.
func (f found) noteArchived(t refresh.Task, listing *refresh.Listing) {
	isDated := slices.ContainsFunc(t.Resolved.Params, func(c schema.Column) bool { return c.Type != schema.Text && t.Spec.HasKey(c.Name) })
	if t.IsSnapshot() || t.Plan.Run.Force || !t.IsKeyedByValues() || !isDated {
		return
	}
	names := map[string]string{}
	for _, file := range f.Files {
		names[file.Path] = file.Name
	}
	for i, paths := range f.Matches {
		held := t.Targets[f.from+i].Files
		if len(paths) == 0 || len(paths) >= len(held) {
			continue
		}
		isListed := map[string]bool{}
		for _, path := range paths {
			isListed[names[path]] = true
		}
		if gone := slices.DeleteFunc(slices.Clone(held), func(name string) bool { return isListed[name] }); len(gone) == len(held)-len(paths) {
			listing.Edit(f.from+i, func(look *refresh.Look) { look.Archived, look.IsPartial = gone, true })
		}
	}
}

// noteWritten gives the time of a file that has one name every night, and whose rows add to the table's. Each writing
// of it may hold other rows.
func (f found) noteWritten(t refresh.Task, listing *refresh.Listing) {
	_, hasRange := timing.DayVariableOf(t.Spec)
	isAdded := func(key string) bool {
		return schema.Fold(key) == schema.FileColumn || t.Resolved.Params.Index(key) >= 0
	}
	isReplacedWhole := len(t.Spec.Keys) > 0 && !slices.ContainsFunc(t.Spec.Keys, func(key string) bool { return !isAdded(key) })
	if t.IsSnapshot() || hasRange || isReplacedWhole || f.from > 0 || !keepsItsNames(t) {
		return
	}
	for _, file := range f.Files {
		if c := f.combinations[file.Combination]; path.Base(file.Path) == path.Base(c.Pattern) && len(f.Matches[file.Combination]) == 1 {
			listing.Edit(file.Combination, func(look *refresh.Look) { look.Written = file.ModTime })
		}
	}
}
