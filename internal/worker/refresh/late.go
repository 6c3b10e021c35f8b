package refresh

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/plan/sqltext"
	"daybook.dev/daybook/internal/plan/timing"
)

// Target is a combination as the book knows it.
type Target struct {
	book.Want
	book.Holding
	// IsLate says that it is no part of the Run's own range.
	IsLate bool
	// covers are owed values that stand for the same files or call, as do all times of a pattern with no date.
	covers []book.Want
}

// Fingerprint stands for the item of a source that is asked for each value.
func (t Target) Fingerprint() string { return fmt.Sprintf("%s %d %s", t.Day, t.Time.Unix(), t.Value) }

// valueOf leaves out of a want the Run that had it.
func valueOf(w book.Want) book.Want {
	w.At, w.Time = time.Time{}, w.Time.UTC()
	return w
}

// Own is how many combinations are the Run's own. The late ones follow them.
func (t Task) Own() int { return t.own }

// owed returns the values that the Run should also look for.
func owed(t Task) ([]book.Want, error) {
	run := t.Plan.Run
	var since time.Time
	if run.Task != v1alpha1.TaskRepair {
		lateFor := t.Spec.LateForOrDefault()
		if lateFor == 0 || t.Result.Backfill && !t.lateOnly || run.Overridden || run.DryRun || t.IsSnapshot() {
			return nil, nil
		}
		since = run.At.Add(-lateFor)
	}
	wants, err := t.Keeper.Book.OwedValues(since)
	scope, _ := resolve.ScopeOf(t.Spec)
	if keyed := (resolve.Refresh{Params: resolve.ParamColumns(scope)}); err == nil && keyed.BackfillHazard(t.Spec) == resolve.NoHazard {
		var unchecked []book.Want
		unchecked, err = t.Keeper.Book.UncheckedValues(since)
		wants = append(wants, unchecked...)
	}
	return slices.DeleteFunc(wants, func(w book.Want) bool {
		return len(run.Days) > 0 && !slices.Contains(run.Days, w.Day) || t.passesOver != nil && t.passesOver(valueOf(w))
	}), err
}

// withOwn adds the targets of the Run's own range.
func withOwn(t Task) Task {
	t.own = len(t.Resolved.Combinations)
	for _, w := range timing.Wants(t.Spec, t.Resolved, t.Plan.Run.At) {
		t.Targets = append(t.Targets, Target{Want: w, Holding: t.Keeper.Book.Holding(w)})
	}
	return t
}

// needsOwnRange reports whether what a Repair owes is read by an ordinary refresh, as for a Snapshot.
func needsOwnRange(t Task, wants []book.Want) bool {
	resolved, err := t.Plan.ResolveRefresh(t.State.LastRefresh)
	if err != nil || len(wants) == 0 || t.Result.Backfill {
		return false
	}
	t.Resolved = resolved
	if t = withOwn(t); t.IsSnapshot() {
		return true
	}
	isOwed := map[book.Want]bool{}
	for _, w := range wants {
		isOwed[valueOf(w)] = true
	}
	t = t.WithLate(wants)
	return slices.ContainsFunc(t.Targets[:t.own], func(own Target) bool {
		return len(own.covers) > 0 || isOwed[valueOf(own.Want)] && newPast(t).hazard(resolved) != resolve.NoHazard
	})
}

// WithLate returns the Task with as many of those values after its own as are safe to read and fit the caps. The same
// values give the same combinations in every shard.
func (t Task) WithLate(wants []book.Want) Task {
	resolved := *t.Resolved
	resolved.Combinations, t.Targets, t.late = slices.Clone(resolved.Combinations[:t.own]), slices.Clone(t.Targets[:t.own]), nil
	t.Resolved, t.unsafe = &resolved, resolve.NoHazard
	isOwn, byValue := map[book.Want]bool{}, map[string][]int{}
	for i, target := range t.Targets {
		t.Targets[i].covers, isOwn[valueOf(target.Want)], byValue[target.Value] = nil, true, append(byValue[target.Value], i)
	}
	if len(wants) == 0 {
		return t
	}
	past := newPast(t)
	for _, w := range wants {
		if isOwn[valueOf(w)] {
			continue
		}
		then, c, found := past.find(w)
		same := slices.IndexFunc(byValue[w.Value], func(i int) bool { return past.isCovered(c, resolved.Combinations[i]) })
		switch {
		case same >= 0 && (found || past.followsOn):
			target := &t.Targets[byValue[w.Value][same]]
			target.covers = append(target.covers, w)
		case !found:
			continue
		case past.hazard(then) != resolve.NoHazard:
			t.unsafe = past.hazard(then)
			continue
		case len(t.Targets) >= past.most:
			continue
		default:
			if !past.hasRange {
				byValue[w.Value] = append(byValue[w.Value], len(t.Targets))
			}
			resolved.Zone, resolved.Params, resolved.FixedFolder = then.Zone, then.Params, then.FixedFolder
			resolved.Combinations = append(resolved.Combinations, c)
			t.Targets = append(t.Targets, Target{Want: w, Holding: t.Keeper.Book.Holding(w), IsLate: true})
		}
		t.late = append(t.late, w)
	}
	return t
}

// inTurn starts a list that is over the caps at another place for each Run, so that values which never come cannot
// keep the others out.
func inTurn(t Task, wants []book.Want) []book.Want {
	if t.own+len(wants) <= mostValues(t) || len(wants) == 0 || t.lateOnly {
		return wants
	}
	start := int(crc32.ChecksumIEEE([]byte(t.Plan.Run.UID+t.Plan.Run.At.String()))) % len(wants)
	return slices.Concat(wants[start:], wants[:start])
}

func mostValues(t Task) int {
	limits := t.Plan.Limits.OrDefault()
	if t.Spec.API != nil {
		return min(limits.MaxValues, limits.MaxAPICalls)
	}
	return limits.MaxValues
}

// past resolves the spec as of earlier Runs.
type past struct {
	task     Task
	most     int
	hasRange bool
	// restarts says that only the variables use last_refresh, so that a range can be started again at an owed period.
	restarts bool
	// followsOn says that each refresh takes in all since the last that succeeded, with no range to tell days by.
	followsOn bool
	resolved  map[[2]time.Time]resolution
}

type resolution struct {
	*resolve.Refresh
	positions map[book.Want]int
}

func newPast(t Task) past {
	_, hasRange := timing.DayVariableOf(t.Spec)
	scope, _ := resolve.ScopeOf(t.Spec)
	inTemplates := hasLastRefreshInTemplates(t)
	return past{
		task: t, most: mostValues(t), hasRange: hasRange, restarts: hasRange && scope.UsesLastRefresh() && !inTemplates,
		followsOn: !hasRange && inTemplates, resolved: map[[2]time.Time]resolution{},
	}
}

func hasLastRefreshInTemplates(t Task) bool {
	const name = "last_refresh"
	rest := *t.Spec
	rest.Variables, rest.InitialLastRefresh, rest.Database = nil, "", nil
	if source := t.Spec.Database; source != nil { // A query may well have a column of that name.
		statement, err := sqltext.Parse(source.Query, t.Plan.Connections[source.ConnectionRef.Name].Database.Driver)
		if err == nil && statement.HasName(name) {
			return true
		}
	}
	text, _ := json.Marshal(rest) // A spec always has a JSON form.
	return strings.Contains(strings.ToLower(string(text)), name)
}

// find returns the combination that a value had. It reports false if the spec no longer has that value.
func (p past) find(w book.Want) (_ *resolve.Refresh, c resolve.Combination, found bool) {
	lastRefresh := p.task.State.LastRefresh
	if zone, err := timing.Zone(&p.task.Spec.FeedSpec); p.restarts && err == nil {
		lastRefresh = w.Start(zone)
		// A range may also begin just after last_refresh.
		for _, start := range []time.Time{lastRefresh, lastRefresh.AddDate(0, 0, -1)} {
			if r := p.resolve(w.At, start.UTC()); r.has(w) {
				lastRefresh = start
				break
			}
		}
	}
	r := p.resolve(w.At, lastRefresh.UTC())
	if !r.has(w) && p.hasRange { // An edit may have moved the range, so that another time now wants the value.
		r = p.resolve(r.shift(w), lastRefresh.UTC())
	}
	if !r.has(w) {
		return nil, c, false
	}
	return r.Refresh, r.Combinations[r.positions[valueOf(w)]], true
}

func (r resolution) has(w book.Want) bool {
	_, found := r.positions[valueOf(w)]
	return found
}

// shift returns the time at which the range would end with a value's period.
func (r resolution) shift(w book.Want) time.Time {
	var last time.Time
	for known := range r.positions {
		last = wallclock.Later(last, known.Start(time.UTC))
	}
	if last.IsZero() {
		return w.At
	}
	return w.At.Add(w.Start(time.UTC).Sub(last))
}

func (p past) resolve(at, lastRefresh time.Time) resolution {
	r, known := p.resolved[[2]time.Time{at, lastRefresh}]
	if known {
		return r
	}
	then := *p.task.Plan
	then.Run.At = at
	if refresh, err := then.ResolveRefresh(lastRefresh); err == nil {
		r = resolution{refresh, map[book.Want]int{}}
		for i, w := range timing.Wants(then.Datasource, refresh, at) {
			r.positions[valueOf(w)] = i
		}
	}
	p.resolved[[2]time.Time{at, lastRefresh}] = r
	return r
}

// isCovered reports whether reading one combination now gives all that an earlier one would have.
func (p past) isCovered(earlier, now resolve.Combination) bool {
	return !p.hasRange && (p.followsOn || reflect.DeepEqual(earlier, now))
}

// hazard is what reading a late value would risk. Only a Repair with force takes a risk.
func (p past) hazard(then *resolve.Refresh) resolve.Hazard {
	fixed := resolve.Refresh{Params: then.Params, UsesLastRefresh: then.UsesLastRefresh && !p.restarts}
	hazard, run := fixed.BackfillHazard(p.task.Spec), p.task.Plan.Run
	if hazard == resolve.HazardUndatedKeys && run.Force && run.Task == v1alpha1.TaskRepair {
		return resolve.NoHazard
	}
	return hazard
}

// lateValues returns the values that the Task reads beside its own.
func lateValues(t Task) map[book.Want]bool {
	values := map[book.Want]bool{}
	for _, target := range t.Targets[t.own:] {
		values[valueOf(target.Want)] = true
		for _, w := range target.covers {
			values[valueOf(w)] = true
		}
	}
	return values
}
