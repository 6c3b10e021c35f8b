package files

import (
	"context"
	"maps"
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/connector/discover"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/refresh"
)

// addLate adds the files that have come for the late values, as far as there is room. It leaves out those that the
// table has.
func (s *source) addLate(ctx context.Context, t refresh.Task, own found, ready discover.Readiness, listing *refresh.Listing) error {
	if t.Own() == len(t.Targets) {
		return nil
	}
	late, err := s.find(ctx, t, refresh.Span{From: t.Own(), To: len(t.Targets)}, ready, listing)
	if fault.IsPermanent(err) && t.Own() > 0 {
		refresh.Note(&listing.Result, "the late values stay owed: %v", err)
		return nil
	}
	if late.Missing = late.owed; t.Own() == 0 {
		listing.Result = describeGaps(late.Result)
	}
	if t.Plan.Run.DryRun {
		listing.Result.Found = append(listing.Result.Found, describeMatches(late.combinations, late.Matches)...)
	}
	if err != nil || t.Plan.Run.DryRun {
		return err
	}
	isOwn := map[string]bool{}
	for _, file := range own.Files {
		isOwn[file.Path] = true
	}
	late.files = slices.DeleteFunc(late.files, func(file refresh.Item) bool {
		held := t.Targets[file.Combination].Files
		if t.Targets[file.Combination].IsUnchecked {
			held = nil
		} else if len(held) > 0 {
			listing.Edit(file.Combination, func(look *refresh.Look) { look.IsPartial = true })
		}
		return isOwn[file.Path] || slices.Contains(held, file.Name)
	})
	if t.Spec.Files.Missing == v1alpha1.MissingFail && !t.Plan.Run.Force {
		late.keepWholePeriods(t, listing)
	}
	if late.files, err = s.sift(ctx, t, late, listing); err != nil {
		return err
	}
	// The rows take room too, so late files get half of what is left. A value's files come together or not at all.
	sizes, room, put := map[int]int64{}, (t.ScratchSize()-bytesOf(listing.Items))/2, 0
	for _, file := range late.files {
		sizes[file.Combination] += file.Size
	}
	for i, combination := range slices.Sorted(maps.Keys(sizes)) {
		if sizes[combination] <= room || i == 0 {
			room -= sizes[combination]
			continue
		}
		delete(sizes, combination)
		delete(listing.Looks, combination)
		late.Matches[combination-late.from], put = nil, put+1
	}
	if put > 0 {
		refresh.Note(&listing.Result, "%s left for the next Run, for lack of scratch space", report.Count(put, "late value"))
	}
	listing.Items = append(listing.Items, slices.DeleteFunc(late.files, func(file refresh.Item) bool {
		_, fits := sizes[file.Combination]
		return !fits
	})...)
	late.noteHeld(listing)
	late.noteWaiting(t, ready, listing)
	return nil
}

// keepWholePeriods leaves out the files of a period that still lacks one, as missing: Fail does in a Run's own range.
func (f *found) keepWholePeriods(t refresh.Task, listing *refresh.Listing) {
	hasGap := map[book.Period]bool{}
	for i, paths := range f.Matches {
		if target := t.Targets[f.from+i]; len(paths) == 0 && !target.IsLoaded {
			hasGap[target.Period] = true
		}
	}
	f.files = slices.DeleteFunc(f.files, func(file refresh.Item) bool {
		waits := hasGap[t.Targets[file.Combination].Period]
		if waits {
			delete(listing.Looks, file.Combination)
			f.Matches[file.Combination-f.from] = nil
		}
		return waits
	})
}
