// Package book turns a feed's journal entries into days, and days into what to do. It reads no clock and does no I/O.
//
// A worker has a Book, which package journal stores. The controller, the CLI and the page have a Copy, which is kept
// in the feed's status and filled by pages. docs/contributing/book.md has the design.
package book

import "time"

// Period is one of a day's times, or the whole day. An Output has one for each at.
type Period struct {
	// Day is a date in the feed's zone, such as 2026-10-15.
	Day string `json:"day,omitempty"`
	// Time is zero for a whole day.
	Time time.Time `json:"time,omitzero"`
}

// Start returns the period's time, or else its day's midnight in a zone. A bad date gives the zero time.
func (p Period) Start(zone *time.Location) time.Time {
	if !p.Time.IsZero() {
		return p.Time
	}
	day, _ := time.ParseInLocation(time.DateOnly, p.Day, zone)
	return day
}

// Want is one value of one period, and the at of a Run that reads or delivers it.
type Want struct {
	At time.Time `json:"at,omitzero"`
	Period
	// Value names the other variables' values, as in "store=MI". It is empty if there are none.
	Value string `json:"values,omitempty"`
}

// Kind says what an entry tells.
type Kind string

// A Datasource's entries. For each value that it looks at, a refresh tells of every file that it sees, in one
// segment, as Loaded, Unchanged or Invalid; or else it says NoFile.
const (
	// Loaded is a file or a call whose rows the commit holds.
	Loaded Kind = "Loaded"
	// Unchanged is a file that the table held already. With no Name, it is rows from before the journal.
	Unchanged Kind = "Unchanged"
	// NoFile is a value with no file. A loaded value stays loaded.
	NoFile Kind = "NoFile"
	// Invalid is a bad file, with its Fingerprint and Cause.
	Invalid Kind = "Invalid"
	// RolledBack takes a file out of the table. With a Fingerprint, the file counts as bad until it changes.
	RolledBack Kind = "RolledBack"
)

// An Output's entries. With forEach, each value has its own Intent, Delivered, Refused, Failed or Skipped, which has a
// Value. The period's Delivered follows once none is owed.
const (
	// Begun comes before the values of a delivery with forEach. Its Partitions are those that are to go.
	Begun Kind = "Begun"
	// Held is a delivery that waits for its source's days to be complete.
	Held Kind = "Held"
	// Intent comes just before the step that cannot be taken back. Delivered or Refused closes it.
	Intent Kind = "Intent"
	// Delivered is a file, a mail or a load that has arrived.
	Delivered Kind = "Delivered"
	// Refused is a failure after Intent in which, for certain, nothing arrived. It needs the Intent's RunUID.
	Refused Kind = "Refused"
	// Outdated says that the rows now differ from those delivered. It needs the Reads of the comparison.
	Outdated Kind = "Outdated"
	// Verified says that they do not. It needs Reads and Incomplete.
	Verified Kind = "Verified"
)

// The entries of both kinds of feed.
const (
	// Owed is a value or a delivery that fell due and had no Run.
	Owed Kind = "Owed"
	// Failed is a try that failed. It never unloads a value, undoes a delivery or closes an Intent.
	Failed Kind = "Failed"
	// Skipped is a period that is not wanted. It never replaces what was loaded or delivered. With Reads, it is a
	// delivery that had no rows, and is looked at again when those change.
	Skipped Kind = "Skipped"
	// Dismissed ends the trouble of every period of a Day.
	Dismissed Kind = "Dismissed"
	// Untold is a period of which too little is known, such as a partly loaded day from before the journal.
	Untold Kind = "Untold"
)

// Bookkeeping, which belongs to no day.
const (
	noticed  Kind = "Noticed"
	compared Kind = "Compared"
)

// Entry is one fact in the journal, and one line of history. Its JSON is a stored format.
type Entry struct {
	Kind Kind `json:"kind"`
	// Run, RunUID, Number and Want.At are those of the Run that made the entry, also for a late value.
	Run    string `json:"run,omitempty"`
	RunUID string `json:"runUID,omitempty"`
	Number int64  `json:"number,omitempty"`
	Want

	// Name is the file, the call, the subject or the table.
	Name       string   `json:"name,omitempty"`
	Rows       int64    `json:"rows,omitempty"`
	Bytes      int64    `json:"bytes,omitempty"`
	SHA256     string   `json:"sha256,omitempty"`
	Recipients []string `json:"recipients,omitempty"`
	Reads      []Read   `json:"snapshots,omitempty"`
	Cause      string   `json:"cause,omitempty"`

	// Backfill marks a Run that fills in the past: it is not the feed's latest, and makes no delivery fall due.
	Backfill bool `json:"backfill,omitempty"`
	// Aside keeps an entry out of the days, as for a delivery with parameters of its own.
	Aside bool `json:"aside,omitempty"`
	// Supersedes ends the trouble of every period with an earlier at. Set it on all entries of a Snapshot, and on
	// Delivered where older rows must not follow newer ones.
	Supersedes bool `json:"supersedes,omitempty"`

	// Fingerprint is any text that changes when a file, or the way to read it, does. On Intent, it says that the
	// destination can be asked, and how.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Allowed, on NoFile, means missing: Allow.
	Allowed bool `json:"allowed,omitempty"`
	// Transient, on Invalid, says that the file may be good, as when its download broke off.
	Transient bool `json:"transient,omitempty"`
	// Replaces, on Loaded, says that the rows of the value's earlier files have left the table.
	Replaces bool `json:"replaces,omitempty"`

	// Revision counts the deliveries for one at, from 1. Intent and Delivered need it, and so does a failed redelivery.
	Revision int `json:"revision,omitempty"`
	// Digest is of the rows, and Shape of the parts of the spec that choose and shape them.
	Digest string `json:"digest,omitempty"`
	Shape  string `json:"shape,omitempty"`
	// Partitions are those that the delivery replaced, or its values. On Outdated they are values that were never sent.
	Partitions []string `json:"partitions,omitempty"`
	// ForEach, on a period's Delivered, says that it only sums up those of that column's values.
	ForEach string `json:"forEach,omitempty"`
	// Incomplete says that a source's days lacked values.
	Incomplete bool `json:"incomplete,omitempty"`
	// Manual, on Outdated, leaves the redelivery to a person. On Held it does the same for a first delivery, and on
	// Failed it says that the destination could not tell.
	Manual bool `json:"manual,omitempty"`
	// LeavesRows, on Outdated, says that sending again would not remove the rows that are gone. On Delivered, it did not.
	LeavesRows bool `json:"leavesRows,omitempty"`
	// Deadline, on Intent, is when its Run will have been stopped.
	Deadline time.Time `json:"deadline,omitzero"`
}

// Read is the state of a source that a delivery read, and the part of it on which the rows depend.
type Read struct {
	Datasource string `json:"datasource,omitempty"`
	Snapshot   string `json:"snapshot,omitempty"`
	// Journal is the ID of the source's Book, and Revision is its RevisionAt that snapshot.
	Journal  string `json:"journal,omitempty"`
	Revision int64  `json:"revision,omitempty"`
	Span
	// TakenUntil, if set, says that a late or corrected file of any period first wanted by then may take rows away.
	TakenUntil time.Time `json:"takenUntil,omitzero"`
}

// Span chooses periods of a source. A zero field sets no limit.
type Span struct {
	FirstDay string `json:"firstDay,omitempty"`
	LastDay  string `json:"lastDay,omitempty"`
	// After and Until limit the at of the Run that first wanted the period. Until is included.
	After time.Time `json:"after,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// FirstTime and LastTime limit the periods that are times. Both are included.
	FirstTime time.Time `json:"firstTime,omitzero"`
	LastTime  time.Time `json:"lastTime,omitzero"`
}

// has is for a record of one of the span's days.
func (s Span) has(r *record) bool {
	return s.hasAt(r.At) && (r.Time.IsZero() || !r.Time.Before(s.FirstTime) && (s.LastTime.IsZero() || !r.Time.After(s.LastTime)))
}

// hasAll reports whether the span has every period of one of its days, as far as the Line tells.
func (s Span) hasAll(line *Line) bool {
	return s.FirstTime.IsZero() && s.LastTime.IsZero() && s.hasAt(line.FirstAt) && s.hasAt(line.LastAt)
}

func (s Span) hasDay(date string) bool {
	return date >= s.FirstDay && (s.LastDay == "" || date <= s.LastDay)
}

func (s Span) hasAt(at time.Time) bool {
	return at.After(s.After) && (s.Until.IsZero() || !at.After(s.Until))
}

// Segment is the entries of one append. Its JSON is a stored format.
type Segment struct {
	// N counts from 1. Token is random, and tells the segment from one with the same N in a restored journal.
	N     int64     `json:"n"`
	Token string    `json:"token"`
	Time  time.Time `json:"time"`
	Feed  Feed      `json:"feed"`
	// Commit is set if the entries took effect with one of the table's commits.
	Commit  Commit  `json:"commit,omitzero"`
	Entries []Entry `json:"entries,omitempty"`
}

// Feed is what a writer knows of its feed. Each segment holds it, so that the fold depends on nothing else.
type Feed struct {
	Output bool `json:"output,omitempty"`
	// UID and Created are empty without a cluster.
	UID     string    `json:"uid,omitempty"`
	Created time.Time `json:"created,omitzero"`
	// Schedule is any text that changes with the schedule or its zone, and Spec any that changes with the spec.
	Schedule string `json:"schedule,omitempty"`
	Spec     string `json:"spec,omitempty"`
	// Since, if set, is when a new book begins, in place of the present.
	Since time.Time `json:"since,omitzero"`
	// Retention is journalRetention. Days are kept for that long, and for at least DefaultRetention.
	Retention time.Duration `json:"retention,omitempty"`
}

// DefaultRetention is how long entries are kept unless the spec says otherwise.
const DefaultRetention = 400 * 24 * time.Hour

// Commit names a snapshot of a Datasource's table.
type Commit struct {
	Snapshot string `json:"snapshot,omitempty"`
	// Sequence rises with each commit, as Iceberg's sequence number does.
	Sequence int64 `json:"sequence,omitempty"`
}

// Undo returns the entries that take back those of one commit. With bar, its files are not read again until they change.
func Undo(commit []Entry, bar bool, cause string) (undo []Entry) {
	for _, e := range commit {
		if e.Kind != Loaded {
			continue
		}
		back := Entry{Kind: RolledBack, Want: e.Want, Name: e.Name, SHA256: e.SHA256, Cause: cause, Backfill: true}
		if bar {
			back.Fingerprint = e.Fingerprint
		}
		undo = append(undo, back)
	}
	return undo
}

// Files are the files that a table held at some time. Add the entries up to then, in order.
type Files struct {
	// byValue holds each value's files by name, and sums the SHA-256 that each name last had.
	byValue map[Want]*value
	sums    map[string]string
}

func (w Want) timeless() Want { return Want{Period: Period{w.Day, w.Time.UTC()}, Value: w.Value} }

// Add takes in an entry.
func (f *Files) Add(e Entry) {
	if f.byValue == nil {
		f.byValue, f.sums = map[Want]*value{}, map[string]string{}
	}
	v := f.byValue[e.timeless()]
	if v == nil || e.Replaces {
		v = &value{}
		f.byValue[e.timeless()] = v
	}
	if v.entry(e); e.Kind == Loaded {
		f.sums[e.Name] = e.SHA256
	} else if e.Kind == RolledBack {
		delete(f.sums, e.Name)
	}
}

// Undo is the function Undo for a table that goes back to these files. A file that was only read again stays loaded,
// and a value that goes back to earlier rows keeps those while it is owed.
func (f *Files) Undo(commit []Entry, bar bool, cause string) (undo []Entry) {
	var kept []Entry
	for _, e := range commit {
		if e.Kind == Unchanged && e.Supersedes { // A Snapshot's refresh stands for the whole table, whatever it read.
			e.Kind = Loaded
		}
		var earlier map[string]file
		if v := f.byValue[e.timeless()]; v != nil {
			earlier = v.Files
		}
		if e.Kind != Loaded || e.SHA256 != "" && earlier[e.Name].SHA256 == e.SHA256 {
			continue
		}
		undo = append(undo, Undo([]Entry{e}, bar && f.sums[e.Name] != e.SHA256, cause)...)
		if _, wasThere := earlier[e.Name]; wasThere || e.Replaces && len(earlier) > 0 {
			rest := Entry{Kind: Unchanged, Want: e.Want, Backfill: true}
			for name, file := range earlier {
				if name == e.Name || name == "" || len(earlier) == 1 {
					rest.Rows += file.Rows
				}
			}
			kept = append(kept, rest)
		}
	}
	return append(kept, undo...)
}
