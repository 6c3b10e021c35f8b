package book

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/internal/lazy"
)

// value is what is known of one value of a Datasource's period.
type value struct {
	// Files are those whose rows the table holds, and Bad those that it could not take. Both are by name.
	Files map[string]file    `json:"files,omitempty"`
	Bad   map[string]BadFile `json:"bad,omitempty"`
	// Gap is the kind of the entry that last told why the value is not loaded.
	Gap     Kind   `json:"gap,omitempty"`
	Cause   string `json:"cause,omitempty"`
	Allowed bool   `json:"allowed,omitempty"`
	// Unchecked says that it is loaded, but that a correction may have been missed since.
	Unchecked bool `json:"unchecked,omitempty"`
}

type file struct {
	SHA256 string `json:"sha256,omitempty"`
	Rows   int64  `json:"rows,omitempty"`
}

// BadFile is a file or a call that could not be loaded, and the last Run that found so.
type BadFile struct {
	Fingerprint string `json:"fingerprint"`
	Cause       string `json:"cause"`
	RunUID      string `json:"runUID,omitempty"`
	Transient   bool   `json:"transient,omitempty"`
}

// forgetRestated drops what the segment is about to tell anew: a bad file that it does not name was withdrawn. If the
// value's good files have gone with it, all were archived, and its rows are still lacking.
func (f *fold) forgetRestated() {
	for _, e := range f.segment.Entries {
		if !e.Aside && e.Day != "" && e.Value != "" {
			f.followRename(e)
		}
		if e.Aside || e.Day == "" || e.Kind != Loaded && e.Kind != Unchanged && e.Kind != NoFile {
			continue
		}
		v := f.edit(e).Values[e.Value]
		if v == nil {
			continue
		}
		isArchived := e.Kind == NoFile && !e.Supersedes && len(v.Files) > 0
		maps.DeleteFunc(v.Bad, func(name string, _ BadFile) bool {
			_, isLoaded := v.Files[name]
			return isLoaded || !isArchived
		})
		if len(v.Bad) == 0 {
			v.Bad = nil
		}
		if v.Unchecked = false; e.Replaces {
			v.Files = nil
		}
	}
}

// variableName finds each name in a value such as "store=MI, till=2".
var variableName = lazy.Regexp(`(^|, )\w+=`)

// followRename gives an entry's value what is known of it under its variables' earlier names.
func (f *fold) followRename(e Entry) {
	r := f.record(e.Period)
	if r.Values[e.Value] != nil || len(r.Values) == 0 {
		return
	}
	bare, end := variableName().ReplaceAllString(e.Value, "$1="), e.Value[strings.LastIndex(e.Value, "=")+1:]
	for _, was := range slices.Sorted(maps.Keys(r.Values)) {
		if strings.HasSuffix(was, end) && variableName().ReplaceAllString(was, "$1=") == bare {
			f.edit(e).Values[e.Value] = r.Values[was]
			delete(r.Values, was)
			return
		}
	}
}

func (r *record) valueEntry(e Entry) {
	if e.Kind == Skipped || e.Kind == Untold {
		if len(r.Values) == 0 || e.Kind == Untold && !r.valuesState().state.IsTrouble() && r.Revision == 0 {
			r.Mark, r.Cause = e.Kind, e.Cause
		}
		return
	}
	if e.Kind == Owed && r.Mark != "" {
		return
	}
	// A failure whose values could not be worked out has none, and gives way to entries that name them.
	if unnamed := r.Values[""]; e.Value != "" && unnamed != nil && len(unnamed.Files) == 0 {
		delete(r.Values, "")
	} else if e.Value == "" && e.Kind == Failed && unnamed == nil && len(r.Values) > 0 {
		return
	}
	r.Mark, r.Cause = "", ""
	if r.Values[e.Value] == nil {
		put(&r.Values, e.Value, &value{})
	}
	r.Values[e.Value].entry(e)
	r.Whole = r.Whole || e.Supersedes && (e.Kind == Loaded || e.Kind == Unchanged)
	if e.Kind == RolledBack {
		r.Dismissed = ""
	}
}

func (v *value) entry(e Entry) {
	isLoaded := len(v.Files) > 0
	switch e.Kind {
	case Loaded, Unchanged:
		_, isKnown := v.Files[e.Name]
		_, isFromBefore := v.Files[""]
		if e.Kind == Loaded || !isKnown && !isFromBefore {
			delete(v.Files, "")
			put(&v.Files, e.Name, file{e.SHA256, e.Rows})
		}
		v.Gap, v.Cause, v.Allowed = "", "", false
	case Invalid:
		put(&v.Bad, e.Name, BadFile{e.Fingerprint, e.Cause, e.RunUID, e.Transient})
		if _, corrects := v.Files[e.Name]; corrects || v.Files[""] != (file{}) {
			v.Unchecked = true
		}
		if !isLoaded {
			v.Gap, v.Cause, v.Allowed = Invalid, e.Cause, false
		}
	case RolledBack:
		delete(v.Files, e.Name)
		v.Gap, v.Cause, v.Allowed = RolledBack, e.Cause, false
		if e.Fingerprint != "" {
			put(&v.Bad, e.Name, BadFile{e.Fingerprint, e.Cause, e.RunUID, e.Transient})
		}
	case NoFile:
		if !isLoaded {
			v.Gap, v.Cause, v.Allowed = NoFile, e.Cause, e.Allowed
		}
	case Failed, Owed:
		v.Unchecked = v.Unchecked || isLoaded && !e.Backfill
		if !isLoaded && !v.Allowed && (e.Kind == Failed || v.Gap == "") {
			v.Gap, v.Cause = e.Kind, e.Cause
		}
	}
}

// isGap reports whether the table lacks rows that the value should have.
func (v *value) isGap() bool {
	if v == nil {
		return false
	}
	for name := range v.Bad {
		if _, isLoaded := v.Files[name]; !isLoaded {
			return true
		}
	}
	return v.Gap != "" && !v.Allowed
}

// reason also tells of a bad correction to a loaded file, which is no gap.
func (v *value) reason() string {
	if v.Cause != "" || len(v.Bad) == 0 {
		return v.Cause
	}
	return v.Bad[slices.Min(slices.Collect(maps.Keys(v.Bad)))].Cause
}

func (r *record) valuesState() (s standing) {
	var loaded, failed, invalid bool
	var failure, gap, remark string
	for _, name := range slices.Sorted(maps.Keys(r.Values)) {
		v := r.Values[name]
		for _, f := range v.Files {
			loaded, s.rows = true, s.rows+f.Rows
		}
		if v.isGap() {
			s.lacks, gap = append(s.lacks, name), cmp.Or(gap, v.reason())
		} else if len(v.Bad) > 0 {
			remark = cmp.Or(remark, v.reason())
		}
		if v.Gap == Failed {
			failed, failure = true, cmp.Or(failure, v.Cause)
		}
		invalid = invalid || v.Gap == Invalid
	}
	s.reason = cmp.Or(r.Cause, failure, gap, remark)
	switch {
	case r.Mark == Untold, r.Mark == "" && len(r.Values) == 0:
		s.state = Unknown
	case failed, invalid && !loaded:
		s.state = StateFailed
	case len(s.lacks) > 0 && loaded:
		s.state = Incomplete
	case len(s.lacks) > 0:
		s.state = Missing
	case loaded:
		s.state = Complete
	default:
		s.state = StateSkipped
	}
	return s
}

// files returns a text that changes with the content of the period's loaded files.
func (r *record) files() string {
	var all []string
	for label, v := range r.Values {
		for name, f := range v.Files {
			all = append(all, label+"\x00"+name+"\x00"+f.SHA256)
		}
	}
	slices.Sort(all)
	return strings.Join(all, "\x00")
}

// troubled visits the periods in trouble whose at is not before since, oldest day first.
func (b *Book) troubled(since time.Time, visit func(Period, *record, standing)) {
	for _, date := range b.dates() {
		if line := b.Lines[date]; !line.State.IsTrouble() || line.LastAt.Before(since) {
			continue
		}
		for _, r := range b.day(date).Records {
			if s := b.stateOf(r); s.state.IsTrouble() && !r.At.Before(since) {
				visit(Period{date, r.Time}, r, s)
			}
		}
	}
}

// OwedValues returns the values that a Datasource lacks and first wanted at since or later, oldest first. A refresh
// passes now less lateFor. Each has the at by which its names are to be resolved.
func (b *Book) OwedValues(since time.Time) (owed []Want, _ error) {
	b.troubled(since, func(p Period, r *record, s standing) {
		for _, name := range s.lacks {
			owed = append(owed, Want{r.At, p, name})
		}
	})
	return owed, b.err
}

// UncheckedValues is OwedValues for the loaded values that lack nothing, but of which a correction may have been missed.
func (b *Book) UncheckedValues(since time.Time) (unchecked []Want, _ error) {
	for _, date := range b.dates() {
		if line := b.Lines[date]; !line.Unchecked || line.LastAt.Before(since) {
			continue
		}
		for _, r := range b.day(date).Records {
			for _, name := range slices.Sorted(maps.Keys(r.Values)) {
				if v := r.Values[name]; v.Unchecked && !v.isGap() && !r.At.Before(since) {
					unchecked = append(unchecked, Want{r.At, Period{date, r.Time}, name})
				}
			}
		}
	}
	return unchecked, b.err
}

// Holding is what the table has of a value.
type Holding struct {
	IsLoaded bool
	// Files are the names of its files, as far as the journal has them.
	Files []string
	// Gap is the kind of the entry that last told why it is not loaded.
	Gap Kind
	// IsUnchecked says that the last Run that should have looked for a correction failed, or found a bad one.
	IsUnchecked bool
}

// Holding returns what the table has of a value. Ask Err afterwards.
func (b *Book) Holding(w Want) Holding {
	v := b.record(w.Period).Values[w.Value]
	if v == nil {
		return Holding{}
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(v.Files)), func(name string) bool { return name == "" })
	return Holding{IsLoaded: len(v.Files) > 0, Files: names, Gap: v.Gap, IsUnchecked: v.Unchecked}
}

// BadFiles returns the files of some values that were bad when last tried, by their fingerprints. Later values count.
func (b *Book) BadFiles(wants []Want) (map[string]BadFile, error) {
	files := map[string]BadFile{}
	for _, w := range wants {
		if v := b.record(w.Period).Values[w.Value]; v != nil {
			for _, bad := range v.Bad {
				files[bad.Fingerprint] = bad
			}
		}
	}
	return files, b.err
}

// IsBarred reports whether a rollback has barred the file with that fingerprint, for whichever period.
func (b *Book) IsBarred(fingerprint string) bool { return !b.Barred[fingerprint].IsZero() }

// RevisionAt returns a Datasource's revision as of the snapshot with that sequence number.
func (b *Book) RevisionAt(sequence int64) int64 { return sequence + b.Offset }

// Coverage says how much of a span a Datasource has loaded. Of several sources, take the least.
type Coverage int

// The coverages.
const (
	NoData Coverage = iota
	SomeData
	// AllData means that no period is in trouble. It is also the answer for the time before the book.
	AllData
)

// Coverage returns how much of a span is loaded. Only a value that isWanted is missed, and with nil all are.
func (b *Book) Coverage(span Span, isWanted func(value string) bool) (Coverage, error) {
	isShort := func(r *record) bool {
		s := b.stateOf(r)
		if r.Dismissed == "" && r.files() != "" { // A Snapshot's refresh stays as short as it was, whatever came later.
			s = r.valuesState()
		}
		return s.state.IsTrouble() && (len(s.lacks) == 0 || isWanted == nil || slices.ContainsFunc(s.lacks, isWanted))
	}
	var found, loaded, trouble bool
	dates := b.dates()
	for _, date := range dates {
		line := b.Lines[date]
		if !span.hasDay(date) || !line.LastAt.After(span.After) || !span.Until.IsZero() && line.FirstAt.After(span.Until) {
			continue
		}
		if line.State == Complete && span.hasAll(line) {
			found, loaded = true, true
			continue
		}
		for _, r := range b.day(date).Records {
			if span.has(r) {
				found, loaded, trouble = true, loaded || r.files() != "", trouble || isShort(r)
			}
		}
	}
	isBeforeBook := len(dates) == 0 || span.LastDay != "" && span.LastDay < dates[0]
	switch {
	case found && !trouble, isBeforeBook:
		return AllData, b.err
	case loaded:
		return SomeData, b.err
	default:
		return NoData, b.err
	}
}

// MadeUpFor returns the at of a Snapshot's first refresh that has all of a span's days, if its last one up to until was
// short of them. It reports whether that was so.
func (b *Book) MadeUpFor(span Span, until time.Time) (at time.Time, wasShort bool) {
	stood := func(at time.Time) (found, short bool) {
		for date, line := range b.Lines {
			if !span.hasDay(date) || at.Before(line.FirstAt) || at.After(line.LastAt) {
				continue
			}
			if r := b.day(date).find(at); r != nil {
				found, short = true, short || r.valuesState().state.IsTrouble()
			}
		}
		return found, short
	}
	later := slices.IndexFunc(b.Refreshes, func(r Refresh) bool { return r.At.After(until) })
	if later < 0 {
		later = len(b.Refreshes)
	}
	if later > 0 {
		_, wasShort = stood(b.Refreshes[later-1].At)
	}
	for i := later; wasShort && i < len(b.Refreshes); i++ {
		if found, short := stood(b.Refreshes[i].At); found && !short {
			return b.Refreshes[i].At, true
		}
	}
	return time.Time{}, wasShort
}

// hasTrouble reports whether a day that lies wholly in the span is in trouble. It loads no day.
func (b *Book) hasTrouble(span Span) bool {
	for date, line := range b.Lines {
		if line.State.IsTrouble() && span.hasDay(date) && span.hasAll(line) {
			return true
		}
	}
	return false
}

// Knows reports whether the book has any of a span's days.
func (b *Book) Knows(span Span) bool { return slices.ContainsFunc(b.dates(), span.hasDay) }

// TakenAt returns the first revision after a read whose late or corrected files may have taken rows from it, or 0.
func (b *Book) TakenAt(read Read) int64 {
	for _, r := range b.Revised {
		if r.Revision > read.Revision && !r.At.After(read.TakenUntil) {
			return r.Revision
		}
	}
	return 0
}

// FilledSince reports whether a late file has come, after a revision, for a day that was due by a time.
func (b *Book) FilledSince(until time.Time, revision int64) bool {
	for _, line := range b.Lines {
		if line.Filled > revision && !line.FirstAt.After(until) {
			return true
		}
	}
	return false
}

// FilesAfter returns the names of the files of the periods that fell due after a time. It reports false unless those
// tell their rows from the earlier periods': a month's file is also an earlier day's, and one from before the book has no name.
func (b *Book) FilesAfter(until time.Time) (names []string, areApart bool) {
	later, earlier := map[string]file{}, map[string]file{"": {}}
	for date := range b.Lines {
		for _, r := range b.day(date).Records {
			for _, v := range r.Values {
				_, isCovered := v.Files[""]
				if r.At.After(until) || isCovered && r.Filled > 0 { // A later day's file has filled it.
					maps.Copy(later, v.Files)
				} else {
					maps.Copy(earlier, v.Files)
				}
			}
		}
	}
	names = slices.Sorted(maps.Keys(later))
	return names, b.err == nil && !slices.ContainsFunc(names, func(name string) bool { _, found := earlier[name]; return found })
}

// ChangedSince reports whether a file in the span has changed after a revision.
func (b *Book) ChangedSince(span Span, revision int64) bool {
	return b.changedSince(span, revision, true)
}

func (b *Book) changedSince(span Span, revision int64, byPeriod bool) bool {
	isChanged := func(r *record) bool { return r.Revision > revision && span.has(r) }
	for date, line := range b.Lines {
		if line.Revision <= revision || !span.hasDay(date) || !span.Until.IsZero() && line.FirstAt.After(span.Until) {
			continue
		}
		if !byPeriod || slices.ContainsFunc(b.day(date).Records, isChanged) {
			return true
		}
	}
	return false
}
