package book

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"daybook.dev/daybook/internal/calendar/wallclock"
)

const (
	// keptTokens is how many segments a copy may fall behind before it has to start over.
	keptTokens    = 64
	keptRefreshes = 100
)

// Book is the fold of a journal. It holds a line for each day, and loads a day's details when they are needed. Once a
// load has failed, every method that returns an error returns that one. It is not safe for concurrent use.
type Book struct {
	Head
	load Loader
	days map[string]*day
	err  error
}

// Loader returns what Book.Details gave for a date whose Line had that Changed.
type Loader func(date string, changed int64) ([]byte, error)

// Head is all of a Book but its days' details. Its JSON is a stored format. Only the fold writes to it.
type Head struct {
	// ID is the first segment's token. N is the last segment's number, and Tokens ends with its token.
	ID     string   `json:"id"`
	N      int64    `json:"n"`
	Tokens []string `json:"tokens"`
	Output bool     `json:"output,omitempty"`
	// InParts says that the last segment was about one value of a delivery.
	InParts bool `json:"inParts,omitempty"`
	// FeedUID is that of the last writer on a cluster. Fence is when that feed was made, if another came before it.
	FeedUID string    `json:"feedUID,omitempty"`
	Fence   time.Time `json:"fence,omitzero"`
	// Since is the time up to which nothing falls due: when the book began, or the last time that was skipped.
	Since time.Time `json:"since"`
	// Latest is the latest at, backfills aside, and Schedule is the one that was then in force.
	Latest   time.Time `json:"latest,omitzero"`
	Schedule string    `json:"schedule,omitempty"`
	// Superseded is the at before which no period is in trouble.
	Superseded time.Time `json:"superseded,omitzero"`
	// Noticed is the number of the last notice that was written.
	Noticed int64 `json:"noticed,omitempty"`
	Progress

	// Commit is the last that was folded. Offset keeps revisions rising after a table has lost commits.
	Commit Commit `json:"commit,omitzero"`
	Offset int64  `json:"offset,omitempty"`
	// Refreshes are a Datasource's last hundred, backfills aside, oldest first.
	Refreshes []Refresh `json:"refreshes,omitempty"`
	// Revised are its last hundred commits that brought a late or corrected file, or took one back, oldest first.
	Revised []Revised `json:"revised,omitempty"`
	// Barred holds the fingerprints of the files that a rollback has barred, and when it did.
	Barred map[string]time.Time `json:"barred,omitempty"`
	// Compared has, by a source's ID, the revision up to which no delivery needs comparing.
	Compared map[string]int64 `json:"compared,omitempty"`

	Lines map[string]*Line `json:"lines"`
}

// Progress is the part of a Head that the Copy has too.
type Progress struct {
	// LastNumber and LastSuccess give a restored feed its Run number and its staleness back.
	LastNumber  int64     `json:"lastNumber,omitempty"`
	LastSuccess time.Time `json:"lastSuccess,omitzero"`
	// Revision rises with each commit. Corrections rises with each change that is not simply the next period loaded.
	Revision    int64 `json:"revision,omitempty"`
	Corrections int64 `json:"corrections,omitempty"`
}

// Refresh is how the refreshes for one at went. With neither flag, they found nothing and the spec allows that.
type Refresh struct {
	At     time.Time `json:"at"`
	Loaded bool      `json:"loaded,omitempty"`
	// Trouble says that one failed or lacked a file.
	Trouble bool `json:"trouble,omitempty"`
}

// Revised is a commit that changed the past. At is the earliest that first wanted one of the periods that it changed.
type Revised struct {
	Revision int64     `json:"revision"`
	At       time.Time `json:"at"`
}

// Line is what the Head knows of a day.
type Line struct {
	State State `json:"state"`
	// Changed is the segment that last changed the day.
	Changed int64 `json:"changed"`
	// First and Last are the first and last segments with an entry for it, and Touched is the time of the last.
	First   int64     `json:"first"`
	Last    int64     `json:"last"`
	Touched time.Time `json:"touched"`
	// FirstAt and LastAt span the ats that first wanted its periods.
	FirstAt time.Time `json:"firstAt"`
	LastAt  time.Time `json:"lastAt"`
	// Revision is the Book's when the day's files last changed.
	Revision int64 `json:"revision,omitempty"`
	// Filled is the Book's revision when a file last closed one of its gaps.
	Filled int64 `json:"filled,omitempty"`
	// Unchecked says that a correction to one of its loaded values may have been missed.
	Unchecked bool `json:"unchecked,omitempty"`
	// Reads has, for each source, the days that its deliveries read and their lowest revision.
	Reads []Read `json:"reads,omitempty"`
}

// New returns the Book that a stored Head describes. The zero Head, which needs no Loader, is an empty Book.
func New(head Head, load Loader) *Book {
	if head.Lines == nil {
		head.Lines = map[string]*Line{}
	}
	return &Book{Head: head, load: load, days: map[string]*day{}}
}

// Details returns what a Loader must give back for a date.
func (b *Book) Details(date string) ([]byte, error) { return marshal(b.day(date)), b.err }

// Err returns the error of a load that failed.
func (b *Book) Err() error { return b.err }

func (b *Book) dates() []string { return slices.Sorted(maps.Keys(b.Lines)) }

// day returns an empty day for a date that the book lacks, or cannot load.
func (b *Book) day(date string) *day {
	if d := b.days[date]; d != nil {
		return d
	}
	d := &day{}
	if line := b.Lines[date]; line != nil && b.err == nil {
		data, err := b.load(date, line.Changed)
		if err == nil {
			err = json.Unmarshal(data, d)
		}
		if err != nil {
			b.err = fmt.Errorf("reading the day %s: %w", date, err)
		}
	}
	b.days[date] = d
	return d
}

// locate returns the period under which an Output's at is known, since an edit to the spec can change its day.
func (b *Book) locate(p Period) Period {
	if !b.Output || p.Time.IsZero() {
		return p
	}
	for date, line := range b.Lines {
		if !p.Time.Before(line.FirstAt) && !p.Time.After(line.LastAt) && b.day(date).find(p.Time) != nil {
			return Period{date, p.Time}
		}
	}
	return p
}

// record returns an empty record for a period that the book lacks.
func (b *Book) record(p Period) *record {
	return cmp.Or(b.day(b.locate(p).Day).find(p.Time), &record{Time: p.Time, At: p.Time})
}

// Apply folds in the next segment.
func (b *Book) Apply(s Segment) error {
	if s.N != b.N+1 {
		return fmt.Errorf("segment %d cannot follow segment %d", s.N, b.N)
	}
	f := fold{Book: b, segment: s, latest: b.Latest, before: map[string][]byte{}, records: map[*record]outline{}}
	f.begin()
	f.forgetRestated()
	for _, e := range s.Entries {
		f.entry(e)
	}
	f.end()
	return b.err
}

// fold applies one segment.
type fold struct {
	*Book
	segment Segment
	// latest is Latest, before and records are the days and records that the segment touches, all as they were before it.
	latest  time.Time
	before  map[string][]byte
	records map[*record]outline
}

// outline is what tells whether a period has changed for those who read it.
type outline struct {
	state State
	files string
	gaps  int
}

func (f *fold) begin() {
	s := f.segment
	if s.N == 1 {
		f.ID, f.Output, f.Since = s.Token, s.Feed.Output, cmp.Or(s.Feed.Since, s.Time)
	}
	// A delivery's values share one place among the tokens, or the copy would start over after each.
	wasInParts := f.InParts
	if f.InParts = len(s.Entries) > 0 && f.isPart(s.Entries[0]); f.InParts && wasInParts {
		f.Tokens = f.Tokens[:len(f.Tokens)-1]
	}
	f.N, f.Tokens = s.N, tail(append(f.Tokens, s.Token), keptTokens)
	if s.Feed.UID != "" && s.Feed.UID != f.FeedUID {
		if f.FeedUID != "" {
			f.Fence = s.Feed.Created
			f.touchTrouble()
		}
		f.FeedUID, f.Noticed = s.Feed.UID, 0
	}
	if s.Commit != (Commit{}) {
		f.Offset = max(f.Offset, f.Revision+1-s.Commit.Sequence)
		f.Commit, f.Revision = s.Commit, s.Commit.Sequence+f.Offset
	}
}

func (f *fold) isPart(e Entry) bool { return f.Output && e.Value != "" }

// touch returns a day that is about to change.
func (f *fold) touch(date string) *day {
	d := f.day(date)
	if f.before[date] == nil {
		f.before[date] = marshal(d)
	}
	return d
}

// touchTrouble marks the days in trouble as changed, for a change to the Head on which their states depend.
func (f *fold) touchTrouble() {
	for date, line := range f.Lines {
		if line.State.IsTrouble() {
			f.day(date)
			f.before[date] = []byte{}
		}
	}
}

// edit returns the record that an entry is about to change.
func (f *fold) edit(e Entry) *record {
	r := f.touch(f.locate(e.Period).Day).findOrAdd(e.Time, e.At)
	if _, seen := f.records[r]; !seen {
		f.records[r] = f.outline(r)
	}
	return r
}

func (f *fold) outline(r *record) outline {
	o := outline{state: f.stateOf(r).state, files: r.files()}
	for _, v := range r.Values {
		if v.isGap() {
			o.gaps++
		}
	}
	return o
}

func (f *fold) entry(e Entry) {
	switch e.Kind {
	case noticed:
		f.Noticed, f.Since = max(f.Noticed, e.Number), wallclock.Later(f.Since, e.At)
		return
	case compared:
		for _, read := range e.Reads {
			put(&f.Compared, read.Journal, read.Revision)
		}
		return
	}
	f.LastNumber = max(f.LastNumber, e.Number)
	if e.Day == "" {
		return
	}
	date := f.locate(e.Period).Day
	if f.isPart(e) {
		f.before[date] = []byte{} // It counts as changed, which spares encoding all its values twice for each.
	}
	f.touch(date)
	if f.Lines[date] == nil {
		f.Lines[date] = &Line{First: f.N}
	}
	f.Lines[date].Last, f.Lines[date].Touched = f.N, f.segment.Time
	switch {
	case e.Aside:
		return
	case e.Kind == Dismissed:
		f.dismiss(e)
		return
	case f.isPart(e):
		f.edit(e).partEntry(e)
		return
	case f.Output:
		f.deliveryEntry(f.edit(e), e)
	default:
		f.edit(e).valueEntry(e)
		if e.Kind == RolledBack && e.Fingerprint != "" {
			put(&f.Barred, e.Fingerprint, f.segment.Time)
		} else if e.Kind == Loaded {
			delete(f.Barred, e.Fingerprint)
		}
	}
	f.advance(e)
}

func (f *fold) dismiss(e Entry) {
	for _, r := range f.day(e.Day).Records {
		e.Time = r.Time
		if r.Leftover {
			f.edit(e).Leftover = false
		}
		if f.stateOf(r).state.IsTrouble() {
			f.edit(e).Dismissed = cmp.Or(e.Cause, "dismissed")
		}
	}
}

// advance notes what an entry says of the feed as a whole.
func (f *fold) advance(e Entry) {
	if e.Supersedes && e.At.After(f.Superseded) {
		f.touchTrouble()
		f.Superseded = e.At
	}
	if e.Backfill || e.At.Before(f.Latest) {
		return
	}
	f.Latest, f.Schedule = e.At, f.segment.Feed.Schedule
	if e.Kind == Loaded || e.Kind == Delivered {
		f.LastSuccess = f.segment.Time
	}
	if f.Output || e.Kind == Skipped || e.Kind == Untold {
		return
	}
	if n := len(f.Refreshes); n == 0 || !f.Refreshes[n-1].At.Equal(e.At) {
		f.Refreshes = tail(append(f.Refreshes, Refresh{At: e.At}), keptRefreshes)
	}
	last := &f.Refreshes[len(f.Refreshes)-1]
	last.Loaded = last.Loaded || e.Kind == Loaded
	last.Trouble = last.Trouble || f.edit(e).Values[e.Value].isGap()
}

func (f *fold) end() {
	corrected := false
	var revisedAt time.Time
	for r, was := range f.records {
		now := f.outline(r)
		if now.files != was.files {
			if r.Revision = f.Revision; was.files != "" || r.At.Before(f.latest) {
				revisedAt = wallclock.Earlier(revisedAt, r.At)
			}
			if now.gaps < was.gaps {
				r.Filled = f.Revision
			}
		}
		isNext := was.state == Unknown && !now.state.IsTrouble() && !r.At.Before(f.latest)
		corrected = corrected || (now.state != was.state || now.files != was.files) && !isNext
	}
	if corrected && !f.Output {
		f.Corrections++
	}
	if !revisedAt.IsZero() {
		f.Revised = tail(append(f.Revised, Revised{f.Revision, revisedAt}), keptRefreshes)
	}
	for date, before := range f.before {
		if line := f.Lines[date]; line != nil && (line.Changed == 0 || len(before) == 0 || !bytes.Equal(before, marshal(f.days[date]))) {
			f.describe(line, f.days[date])
		}
	}
	oldest := f.segment.Time.Add(-max(DefaultRetention, f.segment.Feed.Retention))
	maps.DeleteFunc(f.Barred, func(_ string, since time.Time) bool { return since.Before(oldest) })
	for date, line := range f.Lines {
		if line.Touched.Before(oldest) {
			delete(f.Lines, date)
			delete(f.days, date)
		}
	}
}

func (f *fold) describe(line *Line, d *day) {
	*line = Line{State: f.worstOf(d), Changed: f.N, First: line.First, Last: line.Last, Touched: line.Touched}
	for i, r := range d.Records {
		if i == 0 || r.At.Before(line.FirstAt) {
			line.FirstAt = r.At
		}
		line.LastAt, line.Revision = wallclock.Later(line.LastAt, r.At), max(line.Revision, r.Revision)
		line.Filled = max(line.Filled, r.Filled)
		for _, v := range r.Values {
			line.Unchecked = line.Unchecked || v.Unchecked
		}
		if r.Sent != nil {
			line.Reads = widen(line.Reads, r.Sent.Reads)
		} else if r.Mark == Skipped {
			line.Reads = widen(line.Reads, r.Empty)
		}
	}
}

// marshal is for this package's own types, which always have a JSON form.
func marshal[T any](v T) []byte {
	data, _ := json.Marshal(v)
	return data
}

func put[V any](m *map[string]V, key string, v V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = v
}

func tail[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
