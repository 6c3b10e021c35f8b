package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/protocol/report"
)

// errUnjournaled stops a round, since no value may go unrecorded.
var errUnjournaled = errors.New("the journal could not be told")

// round is one attempt's pass over the values of forEach.
type round struct {
	*attempt
	// aside holds what the book leaves out: the values of a Run with parameters of its own.
	aside *book.Parts
	// later has the names that later deliveries have written.
	later map[string]bool
	// redelivers says that the spec asks for changed rows to be sent again.
	redelivers bool
}

// sendEach delivers the values that are owed. The period counts as delivered once none is.
func (a *attempt) sendEach(ctx context.Context, rows chosenRows, emptied []string) (result v1alpha1.RunResult, _ error) {
	shares, err := divide(ctx, a.job, rows)
	if err != nil {
		return result, err
	}
	r, err := newRound(ctx, a)
	if err != nil {
		return result, err
	}
	owed, err := r.begin(ctx, shares)
	if err != nil {
		return result, err
	}
	result, err = visitShares(ctx, owed, len(shares), func(s share) (v1alpha1.RunResult, error) { return r.deliver(ctx, s) })
	if left := len(shares) - len(owed); left > 0 {
		result.Notes = slices.Insert(result.Notes, 0, fmt.Sprintf("%d of %s had been delivered already", left, report.Count(len(shares), "value")))
	}
	if err != nil {
		return result, err
	}
	if len(r.parts().Sent) == 0 {
		result.Outcome = v1alpha1.OutcomeSkipped
		return result, nil
	}
	result.Outcome = v1alpha1.OutcomeDelivered
	e := &a.entry
	e.Name, e.ForEach = targetOf(a.job), a.resolved.ForEach
	for _, label := range slices.Sorted(maps.Keys(r.parts().Sent)) {
		if sent := r.parts().Sent[label]; countIn([]string{label}, e.Partitions) > 0 {
			e.Bytes += sent.Bytes
		} else if sent.Digest != book.Mixed && !slices.Contains(emptied, label) {
			emptied, e.LeavesRows = append(emptied, label), true
		}
	}
	out := &sending{entry: e, outdated: r.outdated(shares)}
	if out.outdated != nil {
		e.Digest = book.Mixed
	}
	return a.finish(ctx, result, out, emptied)
}

func newRound(ctx context.Context, a *attempt) (r *round, err error) {
	rules := rulesOf(a.job)
	r = &round{attempt: a, redelivers: rules.RedeliverWithin > 0 && rules.Now.Before(a.want.At.Add(rules.RedeliverWithin))}
	if a.yieldsToLater() && a.resolved.File != nil {
		r.later, err = a.keeper.Book.NamesSentAfter(a.want.At)
	}
	if a.entry.Aside {
		r.aside = &book.Parts{}
		day := a.keeper.Book.DayOf(a.want.Period)
		err = a.keeper.Entries(ctx, day, day, func(_ book.Segment, e book.Entry) error {
			if e.Value != "" && e.RunUID == a.entry.RunUID {
				r.aside.Add(e)
			}
			return nil
		})
	}
	return r, err
}

// parts does not fail: a Book that cannot load the day refuses every append, and so nothing is sent.
func (r *round) parts() *book.Parts {
	if r.aside != nil {
		return r.aside
	}
	parts, _ := r.keeper.Book.Parts(r.want.Period)
	return parts
}

// isOwed decides by what was last sent of a value. A second copy needs a person, or redeliver.
func (r *round) isOwed(s share) bool {
	run := r.plan.Run
	sent, wasSent := r.parts().Sent[s.label]
	// Repair asks before it repeats a delivery, and not before a first or a late one.
	asksForAll, isAgreed := run.ByHand && run.Revision == 0, run.ByHand && r.entry.Revision > 1 && !r.decision.IsLate
	switch {
	case r.later[targetOf(s.job)]:
		return false
	case !wasSent:
		return true
	case sent.RunUID == run.UID:
		return false
	case sent.Digest == s.digest:
		return asksForAll && sent.Revision < r.entry.Revision
	default:
		return asksForAll || isAgreed || r.redelivers && !r.isEdited(sent)
	}
}

// isEdited reports whether the spec, and not only the data, may have changed a value's rows.
func (r *round) isEdited(sent book.Part) bool {
	whole := r.decision.Sent
	return sent.Shape != r.entry.Shape && (whole == nil || whole.Shape != r.entry.Shape)
}

// begin tells the journal which values are to go, and returns them. Those that have failed come last.
func (r *round) begin(ctx context.Context, shares []share) ([]share, error) {
	begun := book.Entry{Kind: book.Begun, Want: r.want, Revision: r.entry.Revision, Backfill: r.entry.Backfill, Aside: r.entry.Aside}
	var fresh, failed []share
	for _, s := range shares {
		switch parts := r.parts(); {
		case parts.Open[s.label] == nil && !r.isOwed(s):
			continue
		case parts.Owed[s.label]:
			failed = append(failed, s)
		default:
			fresh = append(fresh, s)
		}
		begun.Partitions = append(begun.Partitions, s.label)
	}
	return append(fresh, failed...), r.keeper.Append(ctx, r.keeper.Stamp(begun))
}

// outdated returns the entry for values that stay as they were sent though their rows have changed, or nil.
func (r *round) outdated(shares []share) (e *book.Entry) {
	for _, s := range shares {
		sent, wasSent := r.parts().Sent[s.label]
		if !wasSent || sent.Digest == s.digest || r.later[targetOf(s.job)] {
			continue
		}
		if e == nil {
			e = &book.Entry{Kind: book.Outdated, Want: r.want, Reads: r.entry.Reads, Aside: r.entry.Aside, Backfill: true, Cause: changedCause}
		}
		if r.isEdited(sent) {
			e.Manual, e.Cause = true, changedCause+", and so has the spec"
		}
	}
	return e
}

// tell appends a value's entry. One with no Run is this Run's, and is written also after a cancellation.
func (r *round) tell(ctx context.Context, e book.Entry) (err error) {
	if e.RunUID == "" || e.RunUID == r.entry.RunUID {
		e = r.keeper.Stamp(e)
		err = r.keeper.Tell(ctx, e)
	} else {
		err = r.keeper.Append(ctx, e)
	}
	if err != nil {
		return fault.Transientf("%w: %w", errUnjournaled, err)
	}
	if r.aside != nil {
		r.aside.Add(e)
	}
	return nil
}

// deliver sends one value if it is owed, and tells the journal how that went.
func (r *round) deliver(ctx context.Context, s share) (result v1alpha1.RunResult, _ error) {
	e := r.entry
	e.Value, e.Rows, e.Digest, e.Partitions, e.Supersedes, e.LeavesRows = s.label, s.rows.count, s.digest, nil, false, false
	out := &sending{id: r.id() + "." + shortHash([]byte(s.label + " " + s.digest))[:16], entry: &e}
	mustSend, err := r.settle(ctx, s, out)
	if err != nil || !mustSend && !r.isOwed(s) {
		return result, err
	}
	result, refused, err := r.send(ctx, s, out)
	sent, wasSent := r.parts().Sent[s.label]
	if err == nil && result.Outcome == v1alpha1.OutcomeSkipped && wasSent && sent.Digest != s.digest {
		err = fault.Permanentf("its rows have changed, but %s is already there, and spec.file.ifExists is Skip: remove that file", e.Name)
	}
	switch {
	case errors.Is(err, errUnjournaled):
		return result, err
	case err != nil:
		failure := refusalOf(e, err.Error())
		if failure.Recipients = e.Recipients; !refused {
			failure.Kind = book.Failed
		}
		return result, cmp.Or(r.tell(ctx, failure), err)
	case result.Outcome == v1alpha1.OutcomeSkipped:
		return result, r.tell(ctx, book.Entry{Kind: book.Skipped, Want: e.Want, Name: e.Name, Aside: e.Aside, Cause: "its name is taken, and ifExists is Skip"})
	default:
		return result, r.tell(ctx, deliveryOf(e))
	}
}

// settle deals with a value's open Intent. It reports whether that calls for sending the value, whatever went before.
func (r *round) settle(ctx context.Context, s share, out *sending) (mustSend bool, _ error) {
	open := r.parts().Open[s.label]
	if open == nil {
		return false, nil
	}
	intent, isOthers := *open, open.RunUID != r.entry.RunUID
	if isOthers && r.env.Now().Before(intent.Deadline) {
		return false, fault.Transientf("Run %s may be sending it", intent.Run)
	}
	found, err := destinationOf(s.job, nil).find(ctx, intent)
	switch {
	case err != nil:
		return false, err
	case found == arrived:
		return false, r.tell(ctx, deliveryOf(intent))
	case found == notArrived:
		out.abandoned = &intent
		return false, r.tell(ctx, refusalOf(intent, "its Run stopped before it arrived"))
	case r.later[intent.Name]:
		return false, r.tell(ctx, book.Entry{Kind: book.Skipped, Want: intent.Want, Cause: replacedCause})
	case found == harmless, r.plan.Run.ByHand && isOthers:
		return true, nil
	}
	err = fault.Permanentf("it is not known whether %s arrived: if it did not, %s", intent.Name, repairAdvice(r.job))
	return false, cmp.Or(r.tell(ctx, book.Entry{Kind: book.Failed, Want: intent.Want, Manual: true, Aside: intent.Aside, Cause: err.Error()}), err)
}

// send reports whether the value passed its gate and was then refused.
func (r *round) send(ctx context.Context, s share, out *sending) (result v1alpha1.RunResult, refused bool, _ error) {
	if s.obstacle != nil {
		return result, false, fault.Permanentf("%w", s.obstacle)
	}
	open, sent := r.parts().Open[s.label], r.parts().Sent[s.label]
	encoded, err := destinationOf(s.job, nil).encode(ctx, s.rows)
	if err != nil {
		return result, false, err
	}
	out.gate = &connector.Gate{Before: func() error { return r.intend(ctx, *out.entry, open, sent) }}
	result, err = encoded.send(ctx, out)
	refused, unjournaled := out.gate.Close()
	return result, refused, cmp.Or(unjournaled, err)
}

// intend appends a value's Intent, provided that the book still says of it what it did.
func (r *round) intend(ctx context.Context, e book.Entry, open *book.Entry, sent book.Part) error {
	intent := r.intentOf(e)
	err := r.keeper.Update(ctx, func(*book.Book) ([]book.Entry, error) {
		if now := r.parts(); now.Open[e.Value] != open || now.Sent[e.Value] != sent {
			r.isTold = true
			return nil, errors.New("another Run or attempt has begun this very delivery")
		}
		return []book.Entry{intent}, nil
	})
	if err != nil {
		return fault.Transientf("%w: %w", errUnjournaled, err)
	}
	return nil
}
