package keeper

import (
	"context"
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/plan/timing"
)

// maxWants bounds what one notice or gap stands for. What is older than that many stays Unknown.
const maxWants = 50_000

// catchUp appends what has happened with no worker.
func (k *Keeper) catchUp(ctx context.Context) error {
	run := k.plan.Run
	if k.Feed.Output || k.IsAll() || !k.env.Present.IsZero() {
		if err := k.Begin(ctx); err != nil {
			return err
		}
	}
	if run.Overridden { // The Plan does not say what the feed's own Runs stand for.
		return nil
	}
	isSnapshot := k.plan.Datasource != nil && k.plan.Datasource.ModeOrDefault() == v1alpha1.ModeSnapshot
	err := k.Update(ctx, func(b *book.Book) ([]book.Entry, error) {
		return b.NoticeEntries(k.plan.Book.Notices, isSnapshot, k.noticed), nil
	})
	if err == nil && !run.Backfill {
		err = k.Update(ctx, k.gap)
	}
	if err == nil && k.business != nil && !k.Feed.Output {
		err = k.Update(ctx, k.closedSince)
	}
	if err != nil || run.Task != v1alpha1.TaskDismiss {
		return err
	}
	var dismissed []book.Entry
	for _, day := range run.Days {
		dismissed = append(dismissed, book.Entry{Kind: book.Dismissed, Want: book.Want{At: run.At, Period: book.Period{Day: day}}})
	}
	return k.Tell(ctx, dismissed...)
}

// noticed returns what the Runs of a notice stood for.
func (k *Keeper) noticed(n v1alpha1.Notice) []book.Want {
	times := append([]time.Time{n.From.Time}, k.scheduled(n.From.Time, n.To.Time)...)
	if n.To.After(n.From.Time) {
		times = append(times, n.To.Time)
	}
	return k.WantsAt(times...)
}

// gap returns the entries for the scheduled times before this Run of which the book has heard nothing.
func (k *Keeper) gap(b *book.Book) ([]book.Entry, error) {
	since, isKnown := b.GapSince(k.Feed.Schedule)
	// Without a cluster, a task that someone asks for has no time of its own up to which nights were missed.
	if run := k.plan.Run; !isKnown || k.plan.Feed().Suspend || k.Feed.UID == "" && run.Task != "" && run.ByHand {
		return nil, nil
	}
	const cause = "no Run was made for it"
	times := k.scheduled(wallclock.Later(since, b.Since), k.plan.Run.At)
	if k.Feed.UID == "" {
		last, _ := timing.StandsFor(k.plan.Feed(), since)
		own, _ := timing.StandsFor(k.plan.Feed(), k.plan.Run.At)
		times = slices.DeleteFunc(times, func(t time.Time) bool { return t.Equal(last) || t.Equal(own) && k.plan.Run.Task == "" })
	}
	wants := k.WantsAt(times...)
	entries, err := b.FellDue(wants, cause)
	for _, w := range wants {
		if !k.Feed.Output && b.Holding(w).IsLoaded { // Those Runs might have found a correction.
			entries = append(entries, book.Entry{Kind: book.Owed, Want: w, Cause: cause})
		}
	}
	return entries, err
}

// scheduled returns the scheduled times between two times, without those two.
func (k *Keeper) scheduled(after, before time.Time) (times []time.Time) {
	cron, _ := timing.Schedule(k.plan.Feed()) // A Plan's schedule is valid.
	if cron == nil {
		return nil
	}
	for at := cron.Next(after); !at.IsZero() && at.Before(before); at = cron.Next(at) {
		times = append(times, at)
	}
	return times[max(0, len(times)-maxWants):]
}

// WantsAt returns what the feed's Runs at rising times owe. Each want comes once, with the first of its times.
func (k *Keeper) WantsAt(times ...time.Time) (wants []book.Want) {
	seen := map[book.Want]bool{}
	for _, at := range slices.Backward(times) {
		if len(wants) >= maxWants {
			break
		}
		own := k.owedAt(at)
		slices.Reverse(own)
		wants = append(wants, own...)
	}
	slices.Reverse(wants)
	return slices.DeleteFunc(wants, func(w book.Want) bool {
		w.At = time.Time{}
		isRepeat := seen[w]
		seen[w] = true
		return isRepeat
	})
}

func (k *Keeper) wantsAt(at time.Time) []book.Want {
	if k.plan.Output != nil {
		want, _ := timing.DeliveryWant(k.plan.Output, at)
		return []book.Want{want}
	}
	resolved, err := k.resolveAt(at)
	if err != nil { // The Run at that time fails for the same reason, and says so.
		return nil
	}
	return timing.Wants(k.plan.Datasource, resolved, at)
}

func (k *Keeper) resolveAt(at time.Time) (*resolve.Refresh, error) {
	then := *k.plan
	then.Run.At = at
	return then.ResolveRefresh(k.Table.State().LastRefresh)
}
