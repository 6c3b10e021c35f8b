package deliver

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/plan/timing"
)

const (
	defaultRedeliverWithin = 14 * 24 * time.Hour
	notComingCause         = "its source has no data for that time, and expects none"
)

func rulesOf(j job) book.Rules {
	spec := j.plan.Output
	rules := book.Rules{
		Now: j.env.BookTime(), LateFor: spec.LateForOrDefault(), Wait: spec.IfIncomplete == v1alpha1.IfIncompleteWait,
		Repeatable: isRepeatable(j), Spec: j.keeper.Feed.Spec,
		Coverage: func(p book.Period) (book.Coverage, error) {
			if then, err := j.at(p.Time, j.plan.Run.Number); err == nil {
				data, err := arrivalOf(then)
				return data.coverage, err
			}
			return book.AllData, nil // Its Run fails, and says why.
		},
	}
	if spec.Redeliver != nil {
		rules.RedeliverWithin = spec.Redeliver.Within.Or(defaultRedeliverWithin)
	} else if (spec.Dataset != nil || isMode(j, v1alpha1.LoadReplacePartition)) && holdsDay(j) {
		rules.RedeliverWithin = defaultRedeliverWithin
	}
	for _, s := range j.sources {
		rules.Sources = append(rules.Sources, s.Book)
	}
	return rules
}

// reviewDays compares the deliveries whose sources have changed, and returns what is owed.
func reviewDays(ctx context.Context, j job, rules book.Rules) (book.Work, error) {
	suspects, entries, err := j.keeper.Book.ToCompare(rules)
	if err != nil {
		return book.Work{}, err
	}
	for _, sent := range suspects {
		review := compare
		if sent.Kind == book.Skipped {
			review = recheck
		}
		e, err := review(ctx, j, sent)
		if err != nil {
			return book.Work{}, fmt.Errorf("comparing the delivery for %s: %w", sent.Day, err)
		}
		entries = append(entries, e)
	}
	if err := j.keeper.Tell(ctx, entries...); err != nil {
		return book.Work{}, err
	}
	work, err := j.keeper.Book.Work(rules)
	if err != nil {
		return work, err
	}
	if entries = notComing(j, work.Due); len(entries) == 0 {
		return work, nil
	}
	if err := j.keeper.Tell(ctx, entries...); err != nil {
		return work, err
	}
	return j.keeper.Book.Work(rules)
}

// notComing returns a Skipped entry for each delivery that waited for a refresh which will now never be made.
func notComing(j job, owed []book.Due) (entries []book.Entry) {
	for _, due := range owed {
		if !j.plan.Output.AfterRefresh || due.Revision > 1 || due.Tries > 0 {
			continue
		}
		then, err := j.at(due.At, j.plan.Run.Number)
		if err != nil {
			continue
		}
		data, err := arrivalOf(then)
		if cause := then.whyNotComing(data); err == nil && cause != "" {
			entries = append(entries, book.Entry{Kind: book.Skipped, Want: then.want, Cause: cause, Reads: then.awaited()})
		}
	}
	return entries
}

// whyNotComing returns "" if the job has new data. Beside a table from which it picks its own days, one that is read as
// of a time only looks things up, and may be as an earlier refresh left it.
func (j job) whyNotComing(data arrival) string {
	for _, s := range j.sources {
		switch t := j.tableOf(s); {
		case j.picksDays() && t.AsOf != nil && !t.Source.ByDays:
		case j.hasLeftOut(s):
			return notRefreshed(s.name) + ", and " + replacedCause
		case slices.Contains(data.bare, s.name):
			return notComingCause
		}
	}
	return ""
}

func notRefreshed(datasource string) string {
	return "Datasource " + datasource + " was not refreshed for that time"
}

// lostSource names a source that has no snapshot with the job's rows, unless it only looks things up.
func (j job) lostSource() string {
	if j.picksDays() {
		return ""
	}
	for _, s := range j.sources {
		if j.shortfallOf(s).isLost {
			return s.name
		}
	}
	return ""
}

// isSoonFollowed reports whether the Output's next delivery is past, or due within a day of its sources' next refreshes.
func (j job) isSoonFollowed() bool {
	if j.plan.Output.AfterRefresh {
		return true
	}
	cron, _ := timing.Schedule(j.plan.Feed()) // Freeze has checked it.
	if cron == nil {
		return false
	}
	at := j.plan.Run.At
	until := wallclock.Later(at, j.env.BookTime())
	for _, t := range j.plan.Tables {
		if t.Schedule() != nil {
			until = wallclock.Later(until, t.Schedule().Next(at))
		}
	}
	return !cron.Next(at).After(until.Add(24 * time.Hour))
}

// hasLeftOut reports whether the job would read a snapshot of a source whose refresh for that time made none.
func (j job) hasLeftOut(s source) bool {
	t := j.tableOf(s)
	if t.AsOf == nil || t.Source.ByDays || !s.failedAt(t.AsOf.Until) || j.isMadeUpByLateFiles(s) {
		return false
	}
	history, err := s.Table.History("")
	return err == nil && !slices.ContainsFunc(history.Revisions, func(r iceberg.Revision) bool { return r.At.Equal(t.AsOf.Until) })
}

// isMadeUpByLateFiles reports whether the job's refresh was the first to want files that an Append has had since, and
// no later refresh of the same period has a delivery with them.
func (j job) isMadeUpByLateFiles(s source) bool {
	asOf := j.tableOf(s).AsOf
	// A Book's error comes again from its next call.
	hasCome, _ := s.Book.HasFiles(book.Span{After: asOf.Until.Add(-time.Second), Until: asOf.Until})
	_, hasLater, _ := s.Book.LastDue(asOf.Until)
	isFollowed := !hasLater && slices.ContainsFunc(s.Book.Refreshes, func(r book.Refresh) bool { return r.Loaded && r.At.After(asOf.Until) })
	return asOf.Appends && hasCome && !isFollowed && !j.lacksLateFiles(s)
}

// noteOwed tells the journal of the refreshes that an Output has not followed.
func noteOwed(ctx context.Context, j job) error {
	if spec := j.plan.Output; !spec.AfterRefresh || spec.Suspend || j.plan.Run.Overridden || j.plan.Run.Backfill {
		return nil
	}
	return j.keeper.Update(ctx, func(b *book.Book) (entries []book.Entry, _ error) {
		causes := unfollowed(j, b)
		for _, at := range slices.SortedFunc(maps.Keys(causes), time.Time.Compare) {
			owed, err := b.FellDue(j.keeper.WantsAt(at), causes[at])
			if entries = append(entries, owed...); err != nil {
				return nil, err
			}
		}
		return entries, nil
	})
}

// unfollowed returns, with their causes, the times after the Output's latest for which a refresh made a delivery due.
func unfollowed(j job, b *book.Book) map[time.Time]string {
	since, isSameSpec := b.GapSince(j.keeper.Feed.Schedule)
	causes, pace := map[time.Time]string{}, j.plan.Pace()
	for _, s := range j.sources {
		refreshes := s.Book.Refreshes
		if !slices.Contains(pace.Leaders, s.name) {
			continue
		} else if !isSameSpec { // The Output may not have followed this source until now.
			refreshes = refreshes[max(0, len(refreshes)-1):]
		}
		for _, r := range refreshes {
			at := r.At.UTC()
			round, hasRound := pace.RoundAt(at)
			if hasRound && round.Due[s.name].Equal(at) {
				at = slices.MinFunc(slices.Collect(maps.Values(round.Due)), time.Time.Compare).UTC()
			} else if len(pace.Leaders) > 1 {
				continue
			}
			// The Run for a later refresh may be queued, or wait for another source.
			isPast := (at.Before(j.plan.Run.At) || at.Equal(j.plan.Run.At) && j.plan.Run.ByHand) && (!hasRound || !round.End.After(j.plan.Run.At))
			switch {
			case !at.After(since), at.Equal(j.plan.Run.At) && !j.keeper.IsAll():
			case r.Trouble && !r.Loaded:
				causes[at] = "its source failed: Datasource " + s.name + " loaded nothing"
			case r.Loaded && isPast && isSameSpec:
				causes[at] = cmp.Or(causes[at], "no Run was made for it")
			}
		}
	}
	return causes
}
