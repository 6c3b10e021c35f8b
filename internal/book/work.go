package book

import (
	"cmp"
	"slices"
	"time"

	"daybook.dev/daybook/internal/calendar/wallclock"
)

const (
	firstRetry = time.Hour
	lastRetry  = 24 * time.Hour
	// agendaLength is how many deliveries a page names.
	agendaLength = 5
)

// Rules are the settings that decide what an Output owes.
type Rules struct {
	Now     time.Time
	LateFor time.Duration
	// RedeliverWithin is zero if an Outdated day is not sent again by itself.
	RedeliverWithin time.Duration
	// Wait means ifIncomplete: Wait.
	Wait bool
	// Repeatable is as in Ask, and Spec as in Feed: after an edit, a failed delivery is tried again at once.
	Repeatable bool
	Spec       string
	// All asks also for the days that are too old to be put right unasked, as repair does.
	All bool
	// Sources are the Books of the Output's sources.
	Sources []*Book
	// Coverage says how much of the data for one of the Output's periods is there.
	Coverage func(Period) (Coverage, error)
}

// Holds reports whether ifIncomplete: Wait still holds back the first delivery for an at.
func (r Rules) Holds(at time.Time, c Coverage) bool {
	return r.Wait && c != AllData && r.Now.Before(at.Add(r.LateFor))
}

// heldFor is how long a held delivery is owed. Once lateFor has released it, it has as long again, or at least a day.
func (r Rules) heldFor() time.Duration { return r.LateFor + max(r.LateFor, lastRetry) }

// Due is a delivery that is to be made.
type Due struct {
	At       time.Time `json:"at"`
	Revision int       `json:"revision"`
	// Tries counts the Runs that have failed at it.
	Tries int `json:"tries,omitempty"`
	// IsLate says that it is for values of forEach that came late, and repeats no other unless redeliver asks.
	IsLate bool `json:"late,omitempty"`
}

// Work is what an Output owes, oldest first. Superseded and dismissed periods are in none of its lists.
type Work struct {
	// Due may be sent now. Held wait for data, for another Run or for their next try.
	Due, Held []Due
	// Uncertain may have been sent already. Manual are too old, or may not be sent again unasked. Both wait for repair.
	Uncertain, Manual []Due
	agenda            Agenda
}

// Agenda is what an Output's worker tells the controller.
type Agenda struct {
	// Due are the next few deliveries to make Runs for.
	Due []Due `json:"due,omitempty"`
	// AskAt, if set, is when the passing of time makes something due.
	AskAt time.Time `json:"askAt,omitzero"`
	// Oldest is the earliest at that is due or held. Its sources must keep their snapshots since then.
	Oldest time.Time `json:"oldest,omitzero"`
	// Waiting says that a delivery waits for data. Seen sums up the sources as the worker saw them.
	Waiting bool  `json:"waiting,omitempty"`
	Seen    int64 `json:"seen,omitempty"`
}

// IsStale reports whether a worker should work out the agenda again, given the Progress of the sources' copies.
func (a Agenda) IsStale(now time.Time, sources []Progress) bool {
	return !a.AskAt.IsZero() && !now.Before(a.AskAt) || a.sum(sources) > a.Seen
}

func (a Agenda) sum(sources []Progress) (sum int64) {
	for _, source := range sources {
		if sum += source.Corrections; a.Waiting {
			sum += source.Revision
		}
	}
	return sum
}

// Agenda returns the part of the work that goes into a page.
func (w Work) Agenda() Agenda {
	w.agenda.Due = w.Due[:min(agendaLength, len(w.Due))]
	return w.agenda
}

// Work returns what an Output owes.
func (b *Book) Work(rules Rules) (w Work, err error) {
	var since time.Time
	if !rules.All {
		since = rules.Now.Add(-max(rules.heldFor(), rules.RedeliverWithin))
	}
	b.troubled(since, func(p Period, r *record, s standing) {
		if err == nil && !r.At.Before(b.Superseded) && (r.Sent == nil || r.Outdated || r.hasIntent()) {
			err = w.add(p, r, s, rules)
		}
	})
	for _, list := range [][]Due{w.Due, w.Held, w.Uncertain, w.Manual} {
		slices.SortFunc(list, func(a, b Due) int { return a.At.Compare(b.At) })
	}
	for _, due := range slices.Concat(w.Due, w.Held) {
		w.agenda.Oldest = wallclock.Earlier(w.agenda.Oldest, due.At)
	}
	var sources []Progress
	for _, source := range rules.Sources {
		sources = append(sources, source.Progress)
	}
	w.agenda.Seen = w.agenda.sum(sources)
	return w, cmp.Or(err, b.err)
}

func (w *Work) add(p Period, r *record, s standing, rules Rules) error {
	due := Due{At: r.At, Revision: r.sentRevision() + 1, Tries: r.Tries, IsLate: r.isLate()}
	hold := func(until time.Time) {
		w.Held, w.agenda.AskAt = append(w.Held, due), wallclock.Earlier(w.agenda.AskAt, until)
	}
	if deadline := r.busyUntil(); rules.Now.Before(deadline) {
		hold(deadline)
		return nil
	}
	coverage, err := rules.Coverage(p)
	if r.Sent == nil && r.Mark == Held && r.Empty != nil && coverage != AllData && !anyChanged(r.Empty, rules.Sources, nil, true) {
		coverage = NoData // The data that is there has been tried.
	}
	isHeld := r.Sent == nil && rules.Holds(r.At, coverage)
	// Repair is offered nothing that it could not send.
	mayOffer := !rules.All || coverage != NoData && !isHeld
	retry := r.TriedTime.Add(min(lastRetry, firstRetry<<min(max(0, r.Tries-1), 5)))
	switch {
	case mayOffer && s.uncertain && !rules.Repeatable && (rules.All || !s.goesOn):
		w.Uncertain = append(w.Uncertain, due)
	case mayOffer && (r.Manual || !rules.Now.Before(r.owedUntil(rules))):
		w.Manual = append(w.Manual, due)
	case isHeld:
		w.agenda.Waiting = true
		hold(r.At.Add(rules.LateFor))
	case coverage == NoData:
		w.agenda.Waiting = true
		hold(time.Time{})
	case r.Tries > 0 && r.TriedSpec == rules.Spec && rules.Now.Before(retry):
		hold(retry)
	default:
		w.Due = append(w.Due, due)
	}
	return err
}

func (r *record) owedUntil(rules Rules) time.Time {
	switch {
	case r.isLate():
		return r.At.Add(max(rules.LateFor, rules.RedeliverWithin))
	case r.Sent != nil:
		return r.At.Add(rules.RedeliverWithin)
	case rules.Wait:
		return r.At.Add(rules.heldFor())
	default:
		return r.At.Add(rules.LateFor)
	}
}

// ToCompare returns the Delivered entries whose digests must be computed again: their sources' files have changed, or
// their days are complete at last. Append Outdated or Verified for each, and with them done, which spares the next Run
// this search. Deliveries that were skipped for having no rows come as Skipped: append that again, or Held. It needs
// only the rules' Sources and Coverage.
func (b *Book) ToCompare(rules Rules) (deliveries, done []Entry, err error) {
	searched := false
	for _, date := range b.dates() {
		line := b.Lines[date]
		isSuspect := anyChanged(line.Reads, rules.Sources, b.Compared, false)
		if searched = searched || isSuspect; !isSuspect && !line.mayBeCompleted(rules.Sources) {
			continue
		}
		for _, r := range b.day(date).Records {
			p := Period{date, r.Time}
			if r.Sent == nil && r.Mark == Skipped && !r.At.Before(b.Superseded) && anyChanged(r.Empty, rules.Sources, b.Compared, true) {
				deliveries = append(deliveries, Entry{Kind: Skipped, Want: Want{At: r.At, Period: p}, Cause: r.Cause})
			}
			needs, failure := b.needsComparing(p, r, isSuspect, rules)
			if err = cmp.Or(err, failure); needs {
				deliveries = append(deliveries, *r.Sent)
			}
		}
	}
	mark := Entry{Kind: compared}
	for _, source := range rules.Sources {
		err, mark.Reads = cmp.Or(err, source.err), append(mark.Reads, Read{Journal: source.ID, Revision: source.Revision})
	}
	if searched {
		done = []Entry{mark}
	}
	return deliveries, done, cmp.Or(err, b.err)
}

// mayBeCompleted reports whether the day may hold an incomplete delivery whose sources now lack nothing.
func (l *Line) mayBeCompleted(sources []*Book) bool {
	if !l.FirstAt.Equal(l.LastAt) {
		return l.State.IsTrouble() && len(l.Reads) > 0
	}
	return l.State == Incomplete && !slices.ContainsFunc(l.Reads, func(read Read) bool {
		if read.Until.After(l.LastAt.AddDate(0, 0, 1)) { // Later days may bring it rows, but it does not lack them.
			read.Until = l.LastAt
		}
		return slices.ContainsFunc(sources, func(source *Book) bool { return source.ID == read.Journal && source.hasTrouble(read.Span) })
	})
}

func (b *Book) needsComparing(p Period, r *record, isSuspect bool, rules Rules) (bool, error) {
	switch {
	case r.Sent == nil, r.Sent.Reads == nil, r.At.Before(b.Superseded):
		return false, nil
	case isSuspect && anyChanged(r.Sent.Reads, rules.Sources, b.Compared, true):
		return true, nil
	case r.Sent.Incomplete && !r.Outdated:
		coverage, err := rules.Coverage(p)
		return coverage == AllData, err
	default:
		return false, nil
	}
}

func anyChanged(reads []Read, sources []*Book, compared map[string]int64, byPeriod bool) bool {
	for _, read := range reads {
		read.Revision = max(read.Revision, compared[read.Journal])
		for _, source := range sources {
			if source.ID == read.Journal && (source.TakenAt(read) > 0 || source.changedSince(read.Span, read.Revision, byPeriod)) {
				return true
			}
		}
	}
	return false
}

// GapSince returns the time after which scheduled times that the book lacks are a gap. There is none in a new book,
// or if the schedule has changed. Ask before appending the Run's own entries.
func (b *Book) GapSince(schedule string) (time.Time, bool) {
	return b.Latest, !b.Latest.IsZero() && schedule != "" && schedule == b.Schedule
}

// FellDue returns an Owed entry for each want of which the book knows nothing, unless it is from before the book or
// from a time that was skipped. The wants are those of a gap, or of the Refreshes of an Output's source.
func (b *Book) FellDue(wants []Want, cause string) (entries []Entry, _ error) {
	for _, w := range wants {
		r := b.record(w.Period)
		if w.At.After(b.Since) && r.Mark == "" && r.Values[w.Value] == nil && r.Sent == nil && r.Intent == nil {
			entries = append(entries, Entry{Kind: Owed, Want: w, Cause: cause})
		}
	}
	return entries, b.err
}
