package keeper

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/timing"
)

// seed starts the journal of a table that has none, from the rows that it holds. A day with every value is Complete.
func (k *Keeper) seed(ctx context.Context) error {
	if k.Book.N > 0 || k.Table.State().Rows == 0 {
		return nil
	}
	zone, err := timing.Zone(k.plan.Feed())
	if err != nil {
		return fault.Permanentf("spec.timeZone: %w", err)
	}
	latest := k.Table.State().LatestAt
	rows, err := k.heldRows(ctx, iceberg.Revision{At: latest}, zone)
	if fault.IsPermanent(err) { // The refresh may yet repair the table, or says what is wrong with it.
		k.env.Log.Warn("reading which days the table holds", "error", err)
		return nil
	} else if err != nil {
		return err
	}
	entries := k.seedEntries(rows, latest, zone)
	return k.Update(ctx, func(b *book.Book) ([]book.Entry, error) {
		if b.N > 0 {
			return nil, nil
		}
		return entries, nil
	})
}

// Unseed returns the entries that take back the commits between two revisions, where those have no entries of their own.
// Each value whose number of rows they changed is owed again.
func (k *Keeper) Unseed(ctx context.Context, from, to iceberg.Revision, zone *time.Location, cause string) (entries []book.Entry, _ error) {
	had, err := k.heldRows(ctx, from, zone)
	if err != nil {
		return nil, err
	}
	left, err := k.heldRows(ctx, to, zone)
	for _, e := range k.seedEntries(had, from.At, zone) {
		if e.Kind == book.Unchanged && e.Rows != left[e.Period][e.Value] {
			entries = append(entries, book.Entry{Kind: book.RolledBack, Want: e.Want, Cause: cause, Backfill: true})
		}
	}
	return entries, err
}

func (k *Keeper) seedEntries(rows held, latest time.Time, zone *time.Location) (entries []book.Entry) {
	newestFirst := slices.SortedFunc(maps.Keys(rows), func(a, b book.Period) int { return b.Start(zone).Compare(a.Start(zone)) })
	expected, latest := k.expected(rows), cmp.Or(latest, k.env.BookTime())
	cron, _ := timing.Schedule(k.plan.Feed())
	for _, period := range newestFirst {
		// Each period was wanted about as long after its start as the newest.
		age := newestFirst[0].Start(zone).Sub(period.Start(zone))
		at := latest.Add(-age)
		if period.Time.IsZero() {
			at = latest.In(zone).AddDate(0, 0, -int(age.Round(24*time.Hour)/(24*time.Hour)))
		}
		if cron != nil {
			at = wallclock.Earlier(latest, cmp.Or(cron.Next(at.Add(-time.Second)), at))
		}
		if age > book.DefaultRetention || len(entries) >= maxWants {
			break
		}
		want := book.Want{At: at.UTC(), Period: period}
		for _, want.Value = range slices.Sorted(maps.Keys(rows[period])) {
			entries = append(entries, book.Entry{Kind: book.Unchanged, Want: want, Rows: rows[period][want.Value], Backfill: true})
		}
		if want.Value = ""; slices.ContainsFunc(expected, func(value string) bool { return rows[period][value] == 0 }) {
			entries = append(entries, book.Entry{Kind: book.Untold, Want: want, Cause: "some values had no rows before the book began", Backfill: true})
		}
	}
	return entries
}

// expected returns the values that a complete period has: the spec's, or where that does not say, all that any has.
func (k *Keeper) expected(rows held) []string {
	spec, all := k.plan.Datasource, map[string]int64{}
	for _, values := range rows {
		maps.Copy(all, values)
	}
	listed := timing.Values(spec, k.plan.Limits, k.env.BookTime())
	if !k.plan.Run.Overridden && slices.ContainsFunc(listed, func(value string) bool { return all[value] > 0 }) {
		return listed
	}
	return slices.Collect(maps.Keys(all))
}
