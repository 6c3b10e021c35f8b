package refresh

import (
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/plan/timing"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/keeper"
	"daybook.dev/daybook/internal/worker/refresh/expect"
)

// maxCause bounds a cause in the journal, where each of a Run's values repeats it.
const maxCause = 1000

// entry begins an entry about a combination.
func (t Task) entry(kind book.Kind, combination int) book.Entry {
	target := t.Targets[combination]
	target.At = t.Plan.Run.At
	return t.Keeper.Stamp(book.Entry{
		Kind: kind, Want: target.Want, Supersedes: t.IsSnapshot(),
		// A Run with variables of its own does not stand in for the feed's.
		Backfill: t.Result.Backfill || target.IsLate || t.Plan.Run.Overridden,
	})
}

func (t Task) invalid(bad BadItem) book.Entry {
	e := t.entry(book.Invalid, bad.Combination)
	e.Name, e.Bytes, e.Fingerprint, e.Cause = bad.Name, bad.Size, bad.Fingerprint, report.Cut(bad.Cause, maxCause)
	e.Transient = bad.IsTransient
	return e
}

// entriesOf tells the book of a refresh that succeeds. loads says that the items' rows go into the table.
func entriesOf(t Task, listing Listing, batch Batch, loads bool) (entries []book.Entry) {
	isLoaded := make([]bool, len(t.Targets))
	for i, item := range listing.Items {
		e := t.entry(book.Loaded, item.Combination)
		e.Name, e.Fingerprint, e.Bytes, e.SHA256 = item.Name, item.Fingerprint, batch.Sums[i].Bytes, batch.Sums[i].SHA256
		if t.Spec.AsksForRows() { // An answer may change at any time, so a rollback cannot bar it.
			e.Fingerprint = ""
		}
		e.Rows = expect.RowsIn(batch.Stage.Reads(i))
		if e.Replaces = t.replacesValue(listing.Looks[item.Combination]); !loads {
			e.Kind, e.Allowed, e.Replaces, e.Cause = book.NoFile, true, false, "it had no rows"
		}
		entries, isLoaded[item.Combination] = append(entries, e), true
	}
	// An unchanged Snapshot has all of the table's rows, which the first entry stands for.
	rows := t.State.Rows
	for i, target := range t.Targets {
		look := listing.Looks[i]
		if look.Held != "" && !isLoaded[i] {
			e := t.entry(book.Unchanged, i)
			if e.Name = look.Held; t.IsSnapshot() && len(listing.Items) == 0 {
				e.Rows, rows = rows, 0
			}
			entries = append(entries, e)
		}
		entries = append(entries, gapsOf(t, look, i)...)
		if look.Held != "" || isLoaded[i] {
			entries = append(entries, t.coveredEntries(target.covers, look)...)
		}
	}
	return entries
}

// coveredEntries tells of the earlier values that have the same names as one that the table now holds.
func (t Task) coveredEntries(earlier []book.Want, look Look) (entries []book.Entry) {
	for _, w := range earlier {
		e := book.Entry{Kind: book.Unchanged, Want: w, Backfill: true}
		if t.isOverwritten(w, look) {
			e.Kind, e.Cause = book.NoFile, overwrittenCause
		}
		if t.stillLacks(w, look) || e.Kind == book.NoFile && t.Keeper.Book.Holding(w).Gap == book.NoFile {
			continue
		}
		e.At = t.Plan.Run.At
		entries = append(entries, t.Keeper.Stamp(e))
	}
	return entries
}

const overwrittenCause = "its file was overwritten before it was read: if later files repeat its rows, dismiss the day, and otherwise have them sent again first"

// isOverwritten reports whether the file that an earlier value lacks has made way for that of a later scheduled time.
func (t Task) isOverwritten(earlier book.Want, look Look) bool {
	if !look.Written.After(earlier.At) || t.Keeper.Book.Holding(earlier).IsLoaded {
		return false
	}
	schedule, err := timing.Schedule(&t.Spec.FeedSpec)
	return err == nil && schedule != nil && !schedule.Next(earlier.At).After(t.Plan.Run.At)
}

// stillLacks reports whether an earlier value with the same names stays owed: for a bad item, or a file that it waited for too.
func (t Task) stillLacks(earlier book.Want, look Look) bool {
	before, err := t.Keeper.Book.BadFiles([]book.Want{earlier})
	return len(look.Bad) > 0 || slices.ContainsFunc(look.Waiting, func(file BadItem) bool {
		_, waited := before[file.Fingerprint]
		return waited || err != nil
	})
}

// replacesValue reports whether a combination's items take the place of all its earlier rows.
func (t Task) replacesValue(look Look) bool {
	return t.IsSnapshot() || t.Spec.AsksForRows() || !look.IsPartial && t.IsKeyedByValues()
}

// gapsOf tells of a combination's bad items, or that it has none at all. A late value that is still missing needs no entry.
func gapsOf(t Task, look Look, combination int) (entries []book.Entry) {
	if target := t.Targets[combination]; look.Missing != "" && (!target.IsLate || target.Gap != book.NoFile || target.IsUnchecked || look.NotReady != "") {
		e := t.entry(book.NoFile, combination)
		e.Cause, e.Allowed = keeper.NoFileCause+look.Missing, t.Spec.Files.Missing == v1alpha1.MissingAllow
		if look.Excuse != "" {
			e.Cause, e.Allowed, e.Supersedes = look.Excuse, true, false
		}
		if look.NotReady != "" {
			e.Cause, e.Allowed = look.NotReady, false
		}
		entries = append(entries, e)
	}
	for _, bad := range slices.Concat(look.Bad, look.Waiting) {
		entries = append(entries, t.invalid(bad))
	}
	return entries
}

// entriesOfFailure tells the book that the Run's own values are not loaded, each with the nearest cause.
func entriesOfFailure(t Task, listing Listing, failure error) (entries []book.Entry) {
	for i := range t.own {
		gaps := gapsOf(t, listing.Looks[i], i)
		if len(gaps) == 0 {
			e := t.entry(book.Failed, i)
			e.Cause = report.Cut(failure.Error(), maxCause)
			gaps = append(gaps, e)
		}
		entries = append(entries, gaps...)
	}
	return entries
}

// describeLooks notes the late values that are read, and the bad items that are not.
func describeLooks(t Task, listing Listing) (result v1alpha1.RunResult) {
	var late, causes, archived []string
	for _, item := range listing.Items {
		if target := t.Targets[item.Combination]; target.IsLate {
			late = append(late, target.Day+" "+item.Name)
		}
	}
	for i := range t.Targets {
		archived = append(archived, listing.Looks[i].Archived...)
		for _, bad := range listing.Looks[i].Bad {
			causes = append(causes, bad.Cause)
		}
	}
	noun := map[string]string{"files": "file", "api": "call", "database": "result"}[t.Spec.SourceBlocks()[0]]
	if len(late) > 0 {
		Note(&result, "caught up on %s: %s", report.Count(len(late), "late "+noun), report.Some(late, ", "))
	}
	if len(archived) > 0 && len(listing.Items) > 0 {
		Note(&result, "kept the rows of %s that went away, which force would remove: %s", report.Count(len(archived), "file"), report.Some(archived, ", "))
	}
	if causes = slices.Compact(causes); len(causes) > 0 {
		Note(&result, "left out %s: %s", report.Count(len(causes), "bad "+noun), report.Some(causes, "; "))
	}
	return result
}
