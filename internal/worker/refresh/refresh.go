// Package refresh brings a Datasource's source into its table. Start at Steps, which calls every step in order.
//
// A step takes values and returns one. Its Result holds the counts and notes that it adds to the Run's, and is valid
// after a failure too. The packages below this one implement Source.
package refresh

import (
	"context"

	"daybook.dev/daybook/api/v1alpha1"
)

// Steps is a refresh, from the listing to the commit. After a failure the result tells how far it got.
func Steps(ctx context.Context, t Task, source Source) (result v1alpha1.RunResult, err error) {
	listing, err := List(ctx, t, source)
	if result = Sum(t.Result, listing.Result); err != nil {
		return result, err
	}
	result, err = load(ctx, t.WithLate(listing.Late), source, listing, result)
	return result, Suspect(listing, Span{To: len(listing.Items)}, err)
}

// List asks a source what there is to read.
func List(ctx context.Context, t Task, source Source) (Listing, error) {
	listing, err := source.List(ctx, t)
	if !listing.IsFixed {
		listing.Late, listing.IsFixed = t.late, true
	}
	return listing, Suspect(listing, Span{}, err)
}

// load takes what was listed into the table.
func load(ctx context.Context, t Task, source Source, listing Listing, result v1alpha1.RunResult) (v1alpha1.RunResult, error) {
	batch, err := source.Read(ctx, t, Request{Items: listing.Items, Span: Span{To: len(listing.Items)}})
	if result = Sum(result, batch.Result); err != nil {
		return result, err
	}
	verdict, err := source.Review(t, listing, batch)
	if result = Sum(result, verdict.Result); err == nil {
		t.Memory, err = checkMinRows(t, batch, &result)
	}
	switch {
	case err != nil:
		return result, err
	case verdict.Next == Stop && t.Plan.Run.DryRun:
		return previewNoRows(ctx, t, source, result)
	case verdict.Next == Stop && result.Outcome == v1alpha1.OutcomeNotReady:
		return succeed(result, t.State, false), nil
	case verdict.Next == Stop:
		return succeed(Sum(result, describeLooks(t, listing)), t.State, false), t.Keeper.Tell(ctx, entriesOf(t, listing, batch, false)...)
	case t.Plan.Run.DryRun:
		return preview(ctx, t, batch, result, source.Scrub)
	}
	// With CommitNoRows, this goes to the commit as it is.
	d := draft{listing, batch, changeWithoutRows(t), t.Memory, result}
	if verdict.Next == Load {
		if d, err = loadRows(ctx, t, d, source.Scrub); err != nil {
			return d.result, err
		}
	}
	d.change.Entries = entriesOf(t, listing, batch, verdict.Next == Load)
	d.result = scrubNotes(Sum(d.result, describeLooks(t, listing)), source)
	if t.isRehearsal {
		return describeRehearsal(t, d), nil
	}
	return commit(ctx, t, d)
}

// loadRows returns the draft with the change that the batch's rows make, once they have passed every check.
func loadRows(ctx context.Context, t Task, d draft, scrub func(string) string) (draft, error) {
	work, err := OpenWorkspace(ctx, t)
	if err != nil {
		return d, err
	}
	defer work.Close()
	if d.memory, err = checkSources(ctx, t, work, d.listing, d.batch); err != nil {
		return d, err
	}
	types, err := DecideTypes(ctx, t, work, d.batch)
	if d.result = Sum(d.result, types.Result); err != nil {
		return d, err
	}
	work.returnMemory()
	written, err := write(ctx, t, work, d.batch, types)
	if err == nil && t.Spec.Expect.ChecksRows() {
		written.local, err = localCopies(ctx, t, work, written)
	}
	if err != nil {
		return d, err
	}
	work.returnMemory()
	values, err := examine(ctx, t, work, d.batch, types, written.local, scrub)
	if err != nil {
		return d, generalIfOfSpec(err)
	}
	merged, err := merge(ctx, t, work, d.listing, d.batch, types, written)
	if d.result = Sum(d.result, merged.result); err != nil {
		return d, err
	}
	if d.memory, err = checkValues(ctx, t, work, d.memory, d.batch, values, merged.staying(work.old.Files), &d.result); err != nil {
		return d, err
	}
	if d.memory, err = checkRows(t, d.memory, d.batch, merged); err != nil {
		return d, err
	}
	d.change = merged.change
	return compact(ctx, t, work, d)
}
