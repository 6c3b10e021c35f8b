package keeper

import (
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/internal/book"
)

// NoFileCause begins the cause of a value for which the source has no file, not even one that is still uploading.
const NoFileCause = "no file matches "

// KeepsBusinessDays reports whether the feed expects nothing on closed days.
func (k *Keeper) KeepsBusinessDays() bool { return k.business != nil }

// Unexpected says why nothing need come for a want, whose day is closed, or returns "".
func (k *Keeper) Unexpected(w book.Want) string {
	return k.business.Unexpected(w, func(at time.Time) []book.Want {
		if at = at.UTC(); !at.Equal(k.lastAsked) { // The wants of one Run are asked about together.
			k.lastAsked, k.lastWants = at, k.wantsAt(at)
		}
		return k.lastWants
	})
}

// Deferral is what a Run on a closed day leaves to the next Run on a business day.
type Deferral struct {
	// Until is the time of that Run.
	Until time.Time
	// wants are those that it has, and the last Run on a business day had not.
	wants map[book.Want]bool
}

func ofDay(w book.Want) book.Want { return book.Want{Period: book.Period{Day: w.Day}, Value: w.Value} }

// Has reports whether a want is not due yet.
func (d Deferral) Has(w book.Want) bool { return d.wants[ofDay(w)] }

// Cause is for the journal.
func (d Deferral) Cause() string {
	return "not due before the next business day, " + d.Until.Format(time.DateOnly)
}

// DeferralAt returns that of the feed's Run at a time. It is empty on a business day.
func (k *Keeper) DeferralAt(at time.Time) Deferral {
	previous, next, found := k.business.Around(at)
	if !found || k.plan.Run.Overridden {
		return Deferral{}
	}
	if k.plan.Datasource != nil {
		// This Run moves last_refresh on, so the next will not ask for the same.
		if resolved, err := k.resolveAt(at); err != nil || resolved.UsesLastRefresh {
			return Deferral{}
		}
	}
	d := Deferral{next, map[book.Want]bool{}}
	for _, w := range k.wantsAt(next) {
		d.wants[ofDay(w)] = true
	}
	for _, w := range k.wantsAt(previous) {
		delete(d.wants, ofDay(w))
	}
	return d
}

// Excuse says why an Output does not owe a delivery, or returns "".
func (k *Keeper) Excuse(w book.Want) string {
	if d := k.DeferralAt(w.At); d.Has(w) {
		return d.Cause()
	}
	return k.Unexpected(w)
}

// owedAt returns what is owed if the Run at a time is not made. A Datasource still looks for a closed day's data, which
// may be there, and only then says that none is expected.
func (k *Keeper) owedAt(at time.Time) []book.Want {
	if k.plan.Output != nil {
		return slices.DeleteFunc(k.wantsAt(at), func(w book.Want) bool { return k.Excuse(w) != "" })
	}
	return slices.DeleteFunc(k.wantsAt(at), k.DeferralAt(at).Has)
}

// closedSince ends the trouble of days that had no file, and that an edit has closed since.
func (k *Keeper) closedSince(b *book.Book) (entries []book.Entry, _ error) {
	wants, err := b.OwedValues(time.Time{})
	for _, w := range wants {
		why := k.Unexpected(w)
		if why == "" || b.Holding(w).Gap != book.NoFile {
			continue
		}
		days, _ := b.Days(book.Span{FirstDay: w.Day, LastDay: w.Day}) // OwedValues has read it.
		if len(days) > 0 && strings.HasPrefix(days[0].Reason, NoFileCause) {
			entries = append(entries, k.Stamp(book.Entry{Kind: book.NoFile, Want: w, Cause: why, Allowed: true, Backfill: true}))
		}
	}
	return entries, err
}
