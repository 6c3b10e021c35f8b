package book

import (
	"maps"
	"slices"
	"time"

	"daybook.dev/daybook/internal/calendar/wallclock"
)

// Mixed is the Digest of a delivery whose values went with the rows of different times, and of a value that has lost
// its rows. No rows have it.
const Mixed = "mixed"

// Parts is what is known of the values of a delivery with forEach. Each is known by its entries' Value.
type Parts struct {
	// RunUID is that of the last Begun.
	RunUID string `json:"runUID,omitempty"`
	// Owed has the values that are still to go, and whether a try at each has failed.
	Owed map[string]bool `json:"owed,omitempty"`
	// Open has the Intents that nothing has closed.
	Open map[string]*Entry `json:"open,omitempty"`
	Sent map[string]Part   `json:"sent,omitempty"`
}

// Part is what is kept of a value's last Delivered.
type Part struct {
	RunUID   string `json:"runUID,omitempty"`
	Revision int    `json:"revision"`
	Name     string `json:"name,omitempty"`
	Rows     int64  `json:"rows,omitempty"`
	Bytes    int64  `json:"bytes,omitempty"`
	Digest   string `json:"digest,omitempty"`
	Shape    string `json:"shape,omitempty"`
}

// Add takes in one value's entry.
func (p *Parts) Add(e Entry) {
	switch e.Kind {
	case Intent:
		put(&p.Open, e.Value, &e)
	case Delivered:
		put(&p.Sent, e.Value, Part{e.RunUID, e.Revision, e.Name, e.Rows, e.Bytes, e.Digest, e.Shape})
		delete(p.Open, e.Value)
		delete(p.Owed, e.Value)
	case Skipped:
		delete(p.Open, e.Value)
		delete(p.Owed, e.Value)
	case Failed, Refused:
		put(&p.Owed, e.Value, true)
		if closes(p.Open[e.Value], e) {
			delete(p.Open, e.Value)
		}
	}
}

// owe replaces the values that are still to go.
func (p *Parts) owe(values []string) {
	failed := p.Owed
	p.Owed = nil
	for _, value := range values {
		put(&p.Owed, value, failed[value])
	}
}

// giveUp owes nothing more. Whether the open ones arrived is left to a person.
func (p *Parts) giveUp() {
	p.Owed = nil
	for _, intent := range p.Open {
		intent.Fingerprint = ""
	}
}

// ended returns what is kept once a delivery of some values, which are sorted, is whole. Any other that was sent stays
// known, since it would get a second copy if its rows came back.
func (p *Parts) ended(values []string) (kept Parts) {
	for value, part := range p.Sent {
		if _, hasRows := slices.BinarySearch(values, value); !hasRows {
			part.Digest = Mixed
		}
		put(&kept.Sent, value, part)
	}
	return kept
}

// doubt reports whether a value may have gone unrecorded, and whether a Run would have others to deal with.
func (p *Parts) doubt() (isUncertain, hasOthers bool) {
	others := len(p.Owed)
	for value, intent := range p.Open {
		if intent.Fingerprint != "" {
			hasOthers = true
			continue
		}
		if _, isOwed := p.Owed[value]; isOwed {
			others--
		}
		isUncertain = true
	}
	return isUncertain, hasOthers || others > 0
}

// isLate reports whether the next revision is for values that the last one did not have. That is no second copy.
func (d *delivery) isLate() bool {
	if d.Sent == nil || d.Manual {
		return false
	}
	isNew := func(value string) bool {
		_, found := slices.BinarySearch(d.Sent.Partitions, value)
		return !found
	}
	for value := range d.Parts.Owed {
		if _, wasSent := d.Parts.Sent[value]; !wasSent && isNew(value) {
			return true
		}
	}
	for value, part := range d.Parts.Sent { // Its Run may have stopped just after the last of them.
		if part.Revision > d.Sent.Revision && isNew(value) {
			return true
		}
	}
	return false
}

// lacking returns the values that are owed or open.
func (p *Parts) lacking() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(p.Owed)), maps.Keys(p.Open)))))
}

// partEntry takes the same time however many values there are, since each of them has segments of its own.
func (r *record) partEntry(e Entry) {
	if e.Kind == Delivered && r.Sent != nil && r.Parts.Sent[e.Value].Digest != e.Digest {
		r.Sent.Digest = Mixed
	}
	r.Parts.Add(e)
}

// busyUntil returns when the last Run that may be sending will have been stopped.
func (r *record) busyUntil() (deadline time.Time) {
	if r.Intent != nil {
		deadline = r.Intent.Deadline
	}
	for _, intent := range r.Parts.Open {
		deadline = wallclock.Later(deadline, intent.Deadline)
	}
	return deadline
}

func (r *record) hasIntent() bool { return r.Intent != nil || len(r.Parts.Open) > 0 }

// Parts returns what is known of a period's values. Do not change it, and ask again after an append.
func (b *Book) Parts(p Period) (*Parts, error) { return &b.record(p).Parts, b.err }

// NamesSentAfter returns the names under which values were delivered for a later time than at.
func (b *Book) NamesSentAfter(at time.Time) (map[string]bool, error) {
	names := map[string]bool{}
	for date, line := range b.Lines {
		if !line.LastAt.After(at) {
			continue
		}
		for _, r := range b.day(date).Records {
			for _, part := range r.Parts.Sent {
				names[part.Name] = names[part.Name] || r.At.After(at)
			}
		}
	}
	return names, b.err
}
