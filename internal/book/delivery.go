package book

import (
	"cmp"
	"slices"
	"time"

	"daybook.dev/daybook/internal/calendar/wallclock"
)

// delivery is what is known of an Output's period.
type delivery struct {
	// Sent is the last Delivered, with the Reads and Incomplete of its last comparison. SentTime is when it was written.
	Sent     *Entry    `json:"sent,omitempty"`
	SentTime time.Time `json:"sentTime,omitzero"`
	// Intent is one that nothing has closed.
	Intent   *Entry `json:"intent,omitempty"`
	Outdated bool   `json:"outdated,omitempty"`
	Manual   bool   `json:"manual,omitempty"`
	// LeavesRows is that of the last Outdated. Leftover says that it was sent again all the same.
	LeavesRows bool `json:"leavesRows,omitempty"`
	Leftover   bool `json:"leftover,omitempty"`
	// Empty are the Reads that gave a held or skipped delivery no rows.
	Empty []Read `json:"empty,omitempty"`
	// Tries counts the Runs that have failed in a row. The others describe the last of them.
	Tries     int       `json:"tries,omitempty"`
	TriedRun  string    `json:"triedRun,omitempty"`
	TriedTime time.Time `json:"triedTime,omitzero"`
	TriedSpec string    `json:"triedSpec,omitempty"`

	Parts Parts `json:"parts,omitzero"`
}

const (
	leftoverReason = "the destination keeps rows that are gone: remove them, and then dismiss the day"
	stoppedReason  = "its Run stopped while it was sending"
	unknownReason  = "it is not known whether it arrived"
)

// keepsPartitions reports whether the rows that were left are in partitions, which no later delivery writes.
func (d *delivery) keepsPartitions() bool { return d.Leftover && len(d.Sent.Partitions) > 0 }

func (d *delivery) sentRevision() int {
	if d.Sent == nil {
		return 0
	}
	return d.Sent.Revision
}

func (f *fold) deliveryEntry(r *record, e Entry) {
	switch e.Kind {
	case Begun:
		r.Parts.RunUID, r.Dismissed = e.RunUID, ""
		if r.Parts.owe(e.Partitions); r.Sent == nil && r.Mark != Failed {
			r.Mark, r.Cause, r.Manual, r.Empty = Owed, stoppedReason, false, nil
		}
	case Intent:
		r.Intent, r.Dismissed = &e, ""
	case Delivered:
		if e.Revision = max(1, e.Revision); e.Revision >= r.sentRevision() {
			*r = record{Time: r.Time, At: r.At, delivery: delivery{
				Sent: &e, SentTime: f.segment.Time, Leftover: r.Leftover || r.LeavesRows || e.LeavesRows, Parts: r.Parts.ended(e.Partitions),
			}}
			f.lowerCompared(e.Reads)
		}
	case Failed, Refused:
		f.failure(r, e)
	case Outdated, Verified:
		r.comparison(e)
	case Held, Skipped:
		switch {
		case r.Intent != nil:
		case r.Sent == nil:
			r.Mark, r.Cause, r.Manual, r.Empty = e.Kind, e.Cause, e.Manual, e.Reads
			if f.lowerCompared(e.Reads); e.Kind == Skipped {
				r.Parts.giveUp()
			}
		case e.Kind == Skipped && e.Revision == r.Sent.Revision: // A later delivery has taken this one's place.
			r.Sent.Reads, r.Dismissed = nil, e.Cause
		}
	case Owed, Untold:
		if r.Sent == nil && r.Intent == nil && r.Mark == "" {
			r.Mark, r.Cause = e.Kind, e.Cause
		}
	}
}

// lowerCompared makes sure that a delivery of an older snapshot is compared.
func (f *fold) lowerCompared(reads []Read) {
	for _, read := range reads {
		if f.Compared[read.Journal] > read.Revision {
			f.Compared[read.Journal] = read.Revision
		}
	}
}

// closes reports whether a failure closes an Intent, which may be nil. If not, it notes what the failure says of it.
func closes(intent *Entry, failure Entry) bool {
	switch {
	case intent != nil && failure.Manual:
		intent.Fingerprint, intent.Deadline = "", time.Time{}
	case intent == nil || failure.RunUID != intent.RunUID:
	case failure.Kind == Refused:
		return true
	default:
		intent.Deadline = time.Time{} // Its Run has stopped, so no one need wait for it.
	}
	return false
}

func (f *fold) failure(r *record, e Entry) {
	if closes(r.Intent, e) {
		r.Intent = nil
	}
	for _, intent := range r.Parts.Open {
		if intent.RunUID == e.RunUID {
			intent.Deadline = time.Time{}
		}
	}
	if r.Sent != nil && !r.Outdated && !r.hasIntent() {
		if r.Mark == Failed {
			r.Mark, r.Cause, r.Tries = "", "", 0
		}
		return
	}
	if e.RunUID == "" || e.RunUID != r.TriedRun {
		r.Tries++
	}
	r.Mark, r.Cause = Failed, e.Cause
	r.TriedRun, r.TriedTime, r.TriedSpec = e.RunUID, f.segment.Time, f.segment.Feed.Spec
}

func (r *record) comparison(e Entry) {
	if r.Sent == nil {
		return
	}
	r.Sent.Reads, r.Outdated, r.Manual, r.LeavesRows = e.Reads, e.Kind == Outdated, e.Manual, e.LeavesRows
	r.Parts.owe(slices.DeleteFunc(slices.Clone(e.Partitions), func(value string) bool { return r.Parts.Sent[value] != Part{} }))
	if r.Mark, r.Cause = "", e.Cause; r.Outdated {
		r.Dismissed = ""
	} else {
		r.Sent.Incomplete, r.Tries = e.Incomplete, 0
	}
}

// isFenced reports whether the feed that this one was restored from may have sent the period's next revision.
func (b *Book) isFenced(r *record) bool {
	return !b.Fence.IsZero() && !r.At.After(b.Fence) && (r.Sent == nil || r.SentTime.Before(b.Fence))
}

func (b *Book) deliveryState(r *record) standing {
	s := standing{reason: r.Cause}
	if r.Sent != nil {
		s.rows = r.Sent.Rows
	}
	switch {
	case r.Intent != nil && r.Intent.Fingerprint != "": // The next try asks the destination.
		s.state, s.reason = StateFailed, cmp.Or(r.Cause, stoppedReason)
	case r.Intent != nil:
		return standing{state: StateFailed, reason: unknownReason, rows: s.rows, uncertain: true}
	case len(r.Parts.Open) > 0:
		s.state, s.reason = StateFailed, cmp.Or(r.Cause, stoppedReason)
		if s.uncertain, s.goesOn = r.Parts.doubt(); !s.goesOn {
			s.reason = unknownReason
		}
	case r.Mark == Failed:
		s.state = StateFailed
	case r.Outdated:
		s.state = StateOutdated
	case r.Leftover:
		return standing{state: StateOutdated, reason: leftoverReason, rows: s.rows}
	case r.Sent != nil && r.Sent.Incomplete:
		return standing{state: Incomplete, reason: cmp.Or(r.Cause, r.Sent.Cause), rows: s.rows}
	case r.Sent != nil:
		s.state = Complete
	case r.Mark == Owed, r.Mark == Held:
		s.state = Missing
	case r.Mark == Skipped:
		s.state = StateSkipped
	default:
		s.state = Unknown
	}
	// No feed would have sent again what is left to a person, and its cause must stay in sight.
	if s.state.IsTrouble() && b.isFenced(r) && (!r.Outdated || !r.Manual) {
		s.uncertain, s.goesOn, s.reason = true, false, "it may have been sent before the restore"
	}
	return s
}

// DayOf returns the day under which a period is known. An edit to the spec may have given its at another since.
func (b *Book) DayOf(p Period) string { return b.locate(p).Day }

// HasSent reports whether any of a day's periods was delivered.
func (b *Book) HasSent(date string) bool {
	return slices.ContainsFunc(b.day(date).Records, func(r *record) bool { return r.Sent != nil })
}

// Ask is a Run's wish to deliver a period.
type Ask struct {
	Period
	RunUID string
	// Revision is the Run's own. Zero means the first, and for a Run by hand the next.
	Revision int
	// ByHand says that a person asked for this very delivery, as repair does.
	ByHand bool
	// Repeatable says that sending a revision twice does no harm.
	Repeatable bool
	Now        time.Time
}

// Verdict says whether a Run may send.
type Verdict string

// The verdicts.
const (
	// Send means: append Intent, and send.
	Send Verdict = "Send"
	// AlreadySent means: report Decision.Sent, and send nothing.
	AlreadySent Verdict = "AlreadySent"
	// Busy means that another Run may be sending it, until the Deadline of Decision.Intent.
	Busy Verdict = "Busy"
	// Check means: ask the destination about Decision.Intent. Append it as Delivered, or as Refused and decide again.
	// If the destination cannot tell, send nothing.
	Check Verdict = "Check"
	// Fenced means that it may have gone before a restore. Append Owed, and send nothing.
	Fenced Verdict = "Fenced"
	// Unwanted means that a later delivery took its place, or that it was dismissed. Append Skipped.
	Unwanted Verdict = "Unwanted"
)

// Decision is the answer to an Ask.
type Decision struct {
	Verdict Verdict
	// Revision is the one that the verdict is about.
	Revision int
	// Sent is the period's last Delivered, and Intent its open one. Either may be nil. Do not change them.
	Sent, Intent *Entry
	// IsNew says that the book knows nothing of the period, and IsOutdated that Sent no longer has the right rows.
	IsNew, IsOutdated bool
	// IsResumed says that an earlier attempt of this Run has begun to send.
	IsResumed bool
	// IsLate is as in Due.
	IsLate bool
}

// Decide says whether a Run may send. Call it inside journal.Update, so that two Runs cannot both be told to.
func (b *Book) Decide(ask Ask) (Decision, error) {
	r := b.record(ask.Period)
	d := Decision{Verdict: Send, Revision: max(1, ask.Revision), Sent: r.Sent, Intent: r.Intent, IsOutdated: r.Outdated, IsLate: r.isLate()}
	d.IsNew = r.Mark == "" && r.Sent == nil && r.Intent == nil
	d.IsResumed = r.Intent != nil && r.Intent.RunUID == ask.RunUID || r.Parts.RunUID != "" && r.Parts.RunUID == ask.RunUID
	if ask.Revision == 0 && ask.ByHand {
		d.Revision = r.sentRevision() + 1
	}
	isOthers := r.Intent != nil && r.Intent.RunUID != ask.RunUID
	switch {
	case r.Sent != nil && (r.Sent.Revision >= d.Revision || ask.RunUID != "" && r.Sent.RunUID == ask.RunUID):
		d.Verdict, d.Revision = AlreadySent, r.Sent.Revision
	case isOthers && ask.Now.Before(r.Intent.Deadline):
		d.Verdict = Busy
	case r.Intent != nil && !ask.Repeatable && (!ask.ByHand || !isOthers):
		d.Verdict = Check
	case ask.ByHand:
	case r.Dismissed != "", r.At.Before(b.Superseded):
		d.Verdict = Unwanted
	case b.isFenced(r) && !ask.Repeatable:
		d.Verdict = Fenced
	}
	return d, b.err
}

// widen adds reads to a Line's. The result covers them all.
func widen(all, reads []Read) []Read {
	for _, read := range reads {
		i := slices.IndexFunc(all, func(r Read) bool { return r.Journal == read.Journal })
		if i < 0 {
			read.FirstTime, read.LastTime = time.Time{}, time.Time{}
			all = append(all, Read{Journal: read.Journal, Revision: read.Revision, Span: read.Span, TakenUntil: read.TakenUntil})
			continue
		}
		wide := &all[i]
		wide.Revision, wide.FirstDay = min(wide.Revision, read.Revision), min(wide.FirstDay, read.FirstDay)
		wide.TakenUntil = wallclock.Later(wide.TakenUntil, read.TakenUntil)
		if read.After.Before(wide.After) {
			wide.After = read.After
		}
		if wide.LastDay != "" && (read.LastDay == "" || read.LastDay > wide.LastDay) {
			wide.LastDay = read.LastDay
		}
		if !wide.Until.IsZero() && (read.Until.IsZero() || read.Until.After(wide.Until)) {
			wide.Until = read.Until
		}
	}
	return all
}

// SentSince returns an Output's deliveries for the days that have an at from since on, in the order of their days.
func (b *Book) SentSince(since time.Time) (sent []Entry, _ error) {
	for _, date := range b.dates() {
		if b.Lines[date].LastAt.Before(since) {
			continue
		}
		for _, r := range b.day(date).Records {
			if r.Sent != nil {
				sent = append(sent, *r.Sent)
			}
		}
	}
	return sent, b.err
}

// LastSent returns the delivery of an Output's last period that has one, or the zero Entry.
func (b *Book) LastSent() (Entry, error) {
	for _, date := range slices.Backward(b.dates()) {
		for _, r := range slices.Backward(b.day(date).Records) {
			if r.Sent != nil {
				return *r.Sent, b.err
			}
		}
	}
	return Entry{}, b.err
}

// Replaceable returns the periods in trouble from since on, whose place another delivery could take. Each is a Skipped
// entry that says so once it has a Cause, with the Partitions that were delivered.
func (b *Book) Replaceable(since time.Time) (entries []Entry, _ error) {
	b.troubled(since, func(p Period, r *record, _ standing) {
		e := Entry{Kind: Skipped, Want: Want{At: r.At, Period: p}, Revision: r.sentRevision()}
		if r.Sent != nil {
			e.Partitions = r.Sent.Partitions
		}
		if !r.hasIntent() && !r.keepsPartitions() {
			entries = append(entries, e)
		}
	})
	return entries, b.err
}

// LastDue returns the last of a feed's periods that was wanted by a time, if any, and whether another follows it.
func (b *Book) LastDue(until time.Time) (last Want, hasLater bool, _ error) {
	for _, date := range slices.Backward(b.dates()) {
		if b.Lines[date].FirstAt.After(until) {
			hasLater = true
			continue
		}
		for _, r := range slices.Backward(b.day(date).Records) {
			if !r.At.After(until) {
				return Want{At: r.At, Period: Period{date, r.Time}}, hasLater, b.err
			}
			hasLater = true
		}
	}
	return Want{}, hasLater, b.err
}

// HasFiles reports whether a Datasource has loaded anything in a span.
func (b *Book) HasFiles(span Span) (bool, error) {
	isLoaded := func(r *record) bool { return span.has(r) && r.files() != "" }
	for date, line := range b.Lines {
		if span.hasDay(date) && line.LastAt.After(span.After) && slices.ContainsFunc(b.day(date).Records, isLoaded) {
			return true, b.err
		}
	}
	return false, b.err
}
