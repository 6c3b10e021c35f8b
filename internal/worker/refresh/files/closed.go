package files

import (
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/connector/discover"
	"daybook.dev/daybook/internal/worker/keeper"
	"daybook.dev/daybook/internal/worker/refresh"
)

// excuse takes out of what is missing the values of closed days, and those that are not due before the next business day.
func (f *found) excuse(t refresh.Task, listing *refresh.Listing) {
	if !t.Keeper.KeepsBusinessDays() {
		return
	}
	deferral, begun := deferralOf(t), map[string]bool{}
	for i := range f.combinations {
		if target := t.Targets[f.from+i]; len(f.Matches[i]) > 0 || target.IsLoaded {
			begun[target.Day] = true // What has partly come must not pass for whole.
		}
	}
	excused, defers := map[string]bool{}, false
	for i, c := range f.combinations {
		target := t.Targets[f.from+i]
		if len(f.Matches[i]) > 0 || listing.Looks[f.from+i].NotReady != "" {
			continue
		}
		why := t.Keeper.Unexpected(target.Want)
		if why == "" && !target.IsLate && !begun[target.Day] && deferral.Has(target.Want) {
			why, defers = deferral.Cause(), true
		}
		if why != "" {
			excused[c.String()] = true
			listing.Edit(f.from+i, func(look *refresh.Look) { look.Excuse = why })
		}
	}
	isExcused := func(label string) bool { return excused[label] }
	f.Missing, f.owed = slices.DeleteFunc(f.Missing, isExcused), slices.DeleteFunc(f.owed, isExcused)
	// A Snapshot stays as it is, and does not shrink to the days that are there.
	if defers && t.IsSnapshot() && len(f.owed)+len(f.NotReady) == 0 && (t.State.Exists || t.Spec.Files.Missing == v1alpha1.MissingFail) {
		f.Result, f.files = discover.Result{Matches: make([][]string, len(f.combinations))}, nil
	}
}

// deferralOf is empty once the next business day has come, so that a late Run cannot take back what that day found.
func deferralOf(t refresh.Task) keeper.Deferral {
	d := t.Keeper.DeferralAt(t.Plan.Run.At)
	if t.Result.Backfill || !t.Env.BookTime().Before(d.Until) || !t.Keeper.Book.Latest.Before(d.Until) {
		return keeper.Deferral{}
	}
	return d
}

// policy is spec.files.missing, except that a feed which keeps business days needs no file when it lacks none.
func (f *found) policy(t refresh.Task) v1alpha1.MissingPolicy {
	if t.Keeper.KeepsBusinessDays() && len(f.owed)+len(f.NotReady) == 0 {
		return v1alpha1.MissingAllow
	}
	return t.Spec.Files.Missing
}
