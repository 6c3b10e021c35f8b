package deliver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/protocol/report"
)

// attempt is one try at a Run's own delivery, and what the journal is told of it.
type attempt struct {
	job
	ask      book.Ask
	decision book.Decision
	data     arrival
	// abandoned is an Intent that this attempt found not to have arrived.
	abandoned *book.Entry
	// entry grows into the Intent, and then into Delivered.
	entry book.Entry
	// isEmpty says that there were no rows to write, and isTold that the journal has the outcome.
	isEmpty, isTold bool
}

// deliverOnce makes the Run's own delivery, unless the journal or the sources speak against it.
func deliverOnce(ctx context.Context, j job) (result v1alpha1.RunResult, err error) {
	run := j.plan.Run
	a := &attempt{
		job: j,
		ask: book.Ask{Period: j.want.Period, RunUID: run.UID, Revision: int(run.Revision), ByHand: run.ByHand, Repeatable: isRepeatable(j), Now: j.env.Now()},
	}
	a.entry = j.keeper.Stamp(book.Entry{Want: j.want, Backfill: run.Backfill, Aside: run.Overridden, Shape: shapeOf(j.plan)})
	defer func() {
		if err != nil && !a.isTold {
			tellFailure(ctx, j, book.Entry{Aside: a.entry.Aside, Revision: a.decision.Revision}, err)
		}
	}()
	if a.data, err = arrivalOf(j); err != nil {
		return result, err
	}
	if !run.DryRun && !run.Overridden {
		if result, err = a.decide(ctx); err != nil || result.Outcome != "" {
			return result, err
		}
	}
	if cause, areAll := j.plan.WhyIdle(); areAll && !run.DryRun {
		return a.leave(ctx, book.Entry{Kind: book.Skipped, Cause: cause})
	}
	from, err := openTables(ctx, j)
	if errors.Is(err, errNoTable) && a.data.coverage == book.NoData {
		_, _ = a.leave(ctx, book.Entry{Kind: book.Held, Cause: a.data.lack}) // The Run fails in any case.
	}
	if err != nil {
		// A time that was asked for by mistake is not owed.
		a.entry.Aside = a.entry.Aside || run.ByHand && a.decision.IsNew && errors.As(err, new(noSnapshot))
		return from.record(result), err
	}
	a.entry.Reads, a.entry.Incomplete, a.entry.Cause = from.reads(j), a.data.lack != "", a.data.lack
	if result, err = deliver(ctx, a, from); !a.isTold && (a.isEmpty || result.Outcome == v1alpha1.OutcomeSkipped) {
		result, err = a.tellUnsent(ctx, from, result, err)
	}
	return from.record(result), err
}

// tellFailure adds the Run's own period and a cause to an entry, and appends it as Failed.
func tellFailure(ctx context.Context, j job, e book.Entry, cause error) {
	e.Kind, e.Want, e.Cause, e.Backfill, e.Aside = book.Failed, j.want, cause.Error(), j.plan.Run.Backfill, e.Aside || j.plan.Run.Overridden
	if err := j.keeper.Tell(ctx, e); err != nil {
		j.env.Log.Warn("telling the journal of the failure", "error", err)
	}
}

// decide returns a result with an Outcome if nothing is to be sent.
func (a *attempt) decide(ctx context.Context) (result v1alpha1.RunResult, err error) {
	run := a.plan.Run
	if a.decision, err = a.keeper.Book.Decide(a.ask); err != nil {
		return result, err
	}
	if d := a.decision; d.Verdict == book.Check || d.Verdict == book.Send && d.Intent != nil && run.Revision > 0 {
		if err := a.askDestination(ctx); err != nil {
			return result, err
		}
	}
	switch d := a.decision; {
	case d.Verdict == book.AlreadySent && d.Sent.RunUID == run.UID, d.Verdict == book.AlreadySent && a.isTold:
		return v1alpha1.RunResult{
			Outcome: v1alpha1.OutcomeDelivered, Written: []string{d.Sent.Name}, RowsWritten: d.Sent.Rows, BytesWritten: d.Sent.Bytes,
			SnapshotsRead: snapshotsOf(d.Sent.Reads), Notes: []string{"an earlier attempt had made this delivery, so this one sent nothing"},
		}, nil
	case d.Verdict == book.AlreadySent:
		return v1alpha1.RunResult{
			Outcome: v1alpha1.OutcomeUpToDate, SnapshotsRead: snapshotsOf(d.Sent.Reads),
			Notes: []string{"this time was already delivered: to send it again, run output/" + a.plan.Name + " by name"},
		}, nil
	case d.Verdict == book.Busy:
		a.isTold = true
		return result, fault.Transientf("Run %s may be sending this very delivery, until %s", d.Intent.Run, d.Intent.Deadline.In(a.resolved.Zone).Format(time.RFC3339))
	case d.Verdict == book.Fenced:
		return a.leave(ctx, book.Entry{Kind: book.Owed, Cause: "it may have been sent before the restore: if it was not, " + repairAdvice(a.job)})
	case d.Verdict == book.Unwanted:
		return a.leave(ctx, book.Entry{Kind: book.Skipped, Cause: "it was dismissed, or " + replacedCause})
	case run.Revision > 0 && d.Sent == nil && a.keeper.Book.DayOf(a.want.Period) != a.want.Day &&
		slices.ContainsFunc(a.sources, a.picksOneDay) && a.keeper.Book.HasSent(a.want.Day):
		return a.leave(ctx, a.moved())
	case run.Revision == 1 && d.Sent == nil && !run.Force && a.lostSource() != "":
		return a.leaveLost(ctx)
	case run.ByHand:
		return result, nil
	case d.Sent == nil && a.data.hasNothing() && a.keeper.Excuse(a.want) != "":
		return a.leave(ctx, book.Entry{Kind: book.Skipped, Cause: a.keeper.Excuse(a.want)})
	case d.Sent == nil && rulesOf(a.job).Holds(run.At, a.data.coverage):
		return a.leave(ctx, book.Entry{Kind: book.Held, Cause: a.data.lack + ", and ifIncomplete is Wait"})
	case run.Revision == 0, d.IsNew, d.IsResumed:
		return result, nil
	}
	// The agenda that named this delivery may be out of date.
	rules := rulesOf(a.job)
	rules.Spec = ""
	work, err := reviewDays(ctx, a.job, rules)
	if err == nil && !slices.ContainsFunc(work.Due, func(due book.Due) bool { return due.At.Equal(run.At) }) {
		result = v1alpha1.RunResult{Outcome: v1alpha1.OutcomeSkipped, Notes: []string{"this delivery is no longer due"}}
	}
	return result, err
}

// leaveLost sends no earlier rows under the name of a time whose own are lost. That needs a person, unless a whole
// table is soon delivered again.
func (a *attempt) leaveLost(ctx context.Context) (v1alpha1.RunResult, error) {
	cause := notRefreshed(a.lostSource())
	if !a.use.Filters && a.isSoonFollowed() {
		return a.leave(ctx, book.Entry{Kind: book.Skipped, Cause: cause + ", and " + replacedCause})
	}
	return a.leave(ctx, book.Entry{Kind: book.Held, Manual: true, Cause: cause + ": " + force + ", or dismiss the day"})
}

// moved returns the entry for an owed delivery whose time, after an edit, would repeat another day.
func (a *attempt) moved() book.Entry {
	if a.keeper.Book.HasSent(a.keeper.Book.DayOf(a.want.Period)) {
		return book.Entry{Kind: book.Skipped, Cause: replacedCause}
	}
	return book.Entry{Kind: book.Held, Manual: true, Cause: "after an edit its time would repeat " + a.want.Day + ": run the Output with the --at that now gives this day"}
}

// askDestination closes an open Intent if the destination can tell what became of it, and decides again.
func (a *attempt) askDestination(ctx context.Context) (err error) {
	intent := *a.decision.Intent
	found, err := destinationOf(a.job, nil).find(ctx, intent)
	switch {
	case err != nil:
		return err
	case found == harmless:
		a.ask.Repeatable = true
	case found == arrived:
		a.isTold = true
		err = a.keeper.Append(ctx, deliveryOf(intent))
	case found == notArrived:
		if err = a.keeper.Append(ctx, refusalOf(intent, "its Run stopped before it arrived")); err == nil {
			a.abandoned = &intent
		}
	case a.decision.Verdict == book.Check:
		a.isTold = true
		err = fault.Permanentf("an earlier attempt stopped while it was sending %s, and it is not known whether that arrived: if it did not, %s",
			intent.Name, repairAdvice(a.job))
		tellFailure(ctx, a.job, book.Entry{Manual: true, Revision: intent.Revision}, err)
	}
	if err == nil {
		a.decision, err = a.keeper.Book.Decide(a.ask)
	}
	return err
}

func deliveryOf(intent book.Entry) book.Entry {
	intent.Kind, intent.Deadline, intent.Fingerprint = book.Delivered, time.Time{}, ""
	return intent
}

func refusalOf(intent book.Entry, cause string) book.Entry {
	return book.Entry{
		Kind: book.Refused, Run: intent.Run, RunUID: intent.RunUID, Number: intent.Number, Want: intent.Want, Name: intent.Name,
		Revision: intent.Revision, Backfill: intent.Backfill, Aside: intent.Aside, Cause: cause,
	}
}

func repairAdvice(j job) string {
	return fmt.Sprintf("send it with kubectl daybook repair output/%s --day %s", j.plan.Name, j.want.Day)
}

// leave tells the journal why nothing is sent, and ends the Run as Skipped.
func (a *attempt) leave(ctx context.Context, e book.Entry) (v1alpha1.RunResult, error) {
	a.isTold = true
	e.Want, e.Backfill, e.Aside = a.want, a.entry.Backfill, a.entry.Aside
	if a.decision.IsOutdated && a.decision.Verdict == book.Send {
		e.Kind = book.Failed // Only that puts off the next try.
	}
	entries := []book.Entry{a.keeper.Stamp(e)}
	if open := a.decision.Intent; open != nil && a.decision.Verdict == book.Send && open.Fingerprint != "" {
		entries = slices.Insert(entries, 0, refusalOf(*open, "it was not finished"))
	}
	return v1alpha1.RunResult{Outcome: v1alpha1.OutcomeSkipped, Notes: []string{e.Cause}}, a.keeper.Append(ctx, entries...)
}

// tellUnsent tells of a Run that had no rows, or that its destination skipped. With data still to come, it stays owed.
func (a *attempt) tellUnsent(ctx context.Context, from tables, result v1alpha1.RunResult, failure error) (v1alpha1.RunResult, error) {
	hasNoRows := a.isEmpty || slices.Contains(result.Notes, noPartition)
	e := book.Entry{Kind: book.Skipped, Cause: strings.Join(result.Notes, "; ")}
	whyIdle, _ := a.plan.WhyIdle()
	switch run := a.plan.Run; {
	case hasNoRows && (a.entry.Incomplete || from.lagBehind()):
		e = book.Entry{Kind: book.Held, Reads: a.entry.Reads, Cause: "there are no rows yet: " + cmp.Or(a.data.lack, "a source has changed since")}
	case hasNoRows && len(a.data.bare) > 0 && run.Revision > 0:
		return a.leave(ctx, book.Entry{Kind: book.Skipped, Reads: a.awaited(), Cause: notComingCause})
	case hasNoRows && whyIdle != "":
		return a.leave(ctx, book.Entry{Kind: book.Skipped, Cause: whyIdle})
	case failure != nil:
		return result, failure
	case hasNoRows:
		e.Reads = a.awaited()
	}
	_, err := a.leave(ctx, e)
	return result, cmp.Or(failure, err)
}

// send encodes the rows and delivers them, between Intent and Delivered.
func (a *attempt) send(ctx context.Context, to destination, rows chosenRows) (result v1alpha1.RunResult, err error) {
	e := &a.entry
	e.Rows, e.Revision, e.Supersedes = rows.count, max(1, a.decision.Revision), supersedes(a.job)
	if e.Partitions, err = partitionsOf(ctx, a.job, rows); err != nil {
		return result, err
	}
	if a.yieldsToLater() {
		switch later, err := overlapWithLater(ctx, a.job, rows, e.Partitions, a.decision.Sent != nil); {
		case err != nil:
			return result, err
		case later == wholly:
			a.decision.IsOutdated = false
			return a.leave(ctx, book.Entry{Kind: book.Skipped, Cause: replacedCause, Revision: e.Revision - 1})
		case later == partly && a.plan.Run.ByHand:
			return result, fault.Permanentf("%s", partlyCause)
		case later == partly:
			return a.leave(ctx, book.Entry{Kind: book.Held, Manual: true, Cause: partlyCause})
		}
	}
	emptied, err := emptiedPartitions(a.job, *e)
	if e.LeavesRows = len(emptied) > 0; err != nil {
		return result, err
	}
	var encoded payload
	if a.resolved.ForEach == "" {
		encoded, err = to.encode(ctx, rows)
	}
	if err == nil { // Only now, since the encoding may have worked it out.
		e.Digest, err = digestText(ctx, a.job, rows.digest)
	}
	switch {
	case err != nil:
		return result, err
	case a.repeatsItsDay():
		return a.leave(ctx, book.Entry{Kind: book.Skipped, Cause: "the same rows have already gone for that day"})
	case encoded == nil:
		return a.sendEach(ctx, rows, emptied)
	}
	out := &sending{id: a.id(), entry: e, abandoned: a.abandoned, gate: &connector.Gate{Before: func() error { return a.intend(ctx) }}}
	result, err = encoded.send(ctx, out)
	refused, unjournaled := out.gate.Close()
	if err = cmp.Or(unjournaled, err); refused && err != nil {
		a.isTold = a.keeper.Tell(ctx, refusalOf(*e, err.Error())) == nil
	}
	if err != nil || result.Outcome != v1alpha1.OutcomeDelivered {
		return result, err
	}
	return a.finish(ctx, result, out, emptied)
}

// yieldsToLater reports whether the delivery must leave alone what a later one has written.
func (a *attempt) yieldsToLater() bool {
	run := a.plan.Run
	return !run.Overridden && !run.Force && (!run.ByHand || run.Revision > 0)
}

// repeatsItsDay reports whether an owed delivery stands only for one more try at a day whose rows have gone since.
func (a *attempt) repeatsItsDay() bool {
	run := a.plan.Run
	if run.Revision != 1 || !a.yieldsToLater() {
		return false
	}
	sent, _ := a.keeper.Book.SentSince(run.At) // A Book's error comes again from its next call.
	return slices.ContainsFunc(sent, func(other book.Entry) bool {
		return other.Day == a.want.Day && other.Name == targetOf(a.job) && other.Digest == a.entry.Digest &&
			(!isScheduled(a.job, run.At) || !isScheduled(a.job, other.At))
	})
}

// finish ends a delivery that has arrived. emptied are the partitions whose rows are gone.
func (a *attempt) finish(ctx context.Context, result v1alpha1.RunResult, out *sending, emptied []string) (v1alpha1.RunResult, error) {
	e := out.entry
	if e.Incomplete {
		result.Notes = append(result.Notes, "this delivery is incomplete: "+a.data.lack)
	}
	if e.LeavesRows {
		result.Notes = append(result.Notes, "the destination keeps partitions whose rows are gone: "+report.Some(emptied, ", "))
	}
	return result, a.tellDelivered(ctx, out)
}

// id names a delivery to its destination.
func (a *attempt) id() string {
	p := a.plan
	if p.Run.Overridden {
		return p.Run.UID
	}
	name := p.Namespace + "/" + cmp.Or(p.Output.RenamedFrom, p.Name)
	if p.Output.Database != nil {
		name += "/" + p.Output.Database.Table
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s.%d.%x", p.Run.At.UTC().Format("20060102T150405Z"), a.entry.Revision, sum[:8])
}

func (a *attempt) intentOf(e book.Entry) book.Entry {
	e.Kind, e.Deadline = book.Intent, a.env.Now().Add(a.plan.Output.TimeoutOrDefault()).UTC()
	if a.resolved.Email == nil {
		e.Fingerprint = a.ownMark() // A later Run may have other tables, and so another mark.
	}
	return e
}

// intend appends the Intent, provided that no other Run has come between.
func (a *attempt) intend(ctx context.Context) error {
	intent := a.intentOf(a.entry)
	return a.keeper.Update(ctx, func(b *book.Book) ([]book.Entry, error) {
		now, err := b.Decide(a.ask)
		if err == nil && !intent.Aside && (now.Verdict != book.Send || now.Revision != intent.Revision) {
			a.isTold, err = true, fault.Transientf("another Run or attempt has begun this very delivery")
		}
		return []book.Entry{intent}, err
	})
}

func (a *attempt) tellDelivered(ctx context.Context, out *sending) error {
	a.isTold = true
	done := a.entry
	done.Kind = book.Delivered
	var entries []book.Entry
	for _, part := range out.parts {
		part.Kind, part.Want, part.Revision, part.Aside = book.Delivered, done.Want, done.Revision, true
		entries = append(entries, part)
	}
	entries = append(entries, done)
	if out.hasOtherRows {
		entries = append(entries, book.Entry{Kind: book.Outdated, Want: done.Want, Reads: done.Reads, Manual: true, Aside: done.Aside, Cause: changedCause + insertCause})
	}
	if out.outdated != nil {
		entries = append(entries, *out.outdated)
	}
	replaced, err := replacedBy(a.job, done)
	if err != nil {
		a.env.Log.Warn("finding the deliveries whose place this one takes", "error", err)
	}
	if err := a.keeper.Tell(ctx, append(entries, replaced...)...); err != nil {
		return fault.Transientf("%s was delivered, but the journal could not be told: %w", done.Name, err)
	}
	return nil
}
