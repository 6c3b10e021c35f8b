package refresh

import (
	"context"
	"errors"
	"maps"
	"os"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/worker/keeper"
	"daybook.dev/daybook/internal/worker/runenv"
)

// Body is what Run does with an open table and source: Steps, or a shard's part, which leads to Steps.
type Body func(context.Context, Task, Source) (v1alpha1.RunResult, error)

// ErrUnfinished is matched by an error after which a Body's caller goes on with the Run, so that it is no failure yet.
var ErrUnfinished = errors.New("the Run goes on")

const (
	// maxRaces is how often a refresh may lose the commit to other writers before it gives up.
	maxRaces = 10
	// maxSifts is how often it may start over for bad items. The last time it reads no late value.
	maxSifts = 6
)

// Run carries out a Datasource's Plan.
func Run(ctx context.Context, env runenv.Env, p *plan.Plan, open Opener, body Body) (v1alpha1.RunResult, error) {
	t := Task{Env: env, Plan: p, Spec: p.Datasource, lateOnly: p.Run.Task == v1alpha1.TaskRepair}
	first, err := pass(ctx, t, open, body)
	_, wasListed := errors.AsType[*listedError](err)
	switch {
	case t.lateOnly && err == nil && env.Shard == nil && !p.Run.DryRun:
		return repairRest(ctx, t, open, first)
	case t.lateOnly || !wasListed || !fault.IsPermanent(err) || len(first.late) == 0 || t.Spec.Files == nil:
		return first.result, err
	}
	// That tonight's files are missing or bad is no reason to leave out those that have come late.
	t.lateOnly, t.Env.Shard, t.passesOver = true, nil, func(w book.Want) bool { return !first.late[w] }
	second, lateErr := pass(ctx, t, open, Steps)
	if second.result.Page != nil {
		first.result.Page = second.result.Page
	}
	if lateErr != nil {
		Note(&first.result, "the late values stay owed: %v", lateErr)
	} else if second.result.Outcome == v1alpha1.OutcomeCommitted {
		first.result.Table, first.result.Notes = second.result.Table, append(first.result.Notes, second.result.Notes...)
	}
	return first.result, err
}

// repairRest reads the owed values that did not fit the caps, a batch to a commit.
func repairRest(ctx context.Context, t Task, open Opener, done passed) (v1alpha1.RunResult, error) {
	result, seen := done.result, done.late
	t.passesOver = func(w book.Want) bool { return seen[w] }
	for len(done.late) >= mostValues(t) {
		var err error
		if done, err = pass(ctx, t, open, Steps); len(done.late) == 0 && err == nil {
			break
		}
		maps.Copy(seen, done.late)
		if done.result.Outcome == v1alpha1.OutcomeCommitted {
			result.Outcome, result.Table = done.result.Outcome, done.result.Table
		}
		if result.Missing != nil && done.result.Missing != nil {
			result.Missing.Count += done.result.Missing.Count
		}
		if result, result.Page = Sum(result, done.result), done.result.Page; err != nil {
			return result, err
		}
	}
	return result, nil
}

// passed is how a pass ended, and the late values that it looked for.
type passed struct {
	result v1alpha1.RunResult
	late   map[book.Want]bool
}

// pass makes at most one commit. It starts over when another writer commits first, since that may change last_refresh,
// the columns' types and whether this Run is a backfill. It also does so on ErrBadItems and, once, on ErrNeedsAllFiles.
func pass(ctx context.Context, t Task, open Opener, body Body) (passed, error) {
	scratch := t.Env.Scratch
	for races, sifts := 1, 0; ; {
		var err error
		if t.Env.Scratch, err = os.MkdirTemp(scratch, "refresh-"); err != nil {
			return passed{}, err
		}
		done, err := try(ctx, t, open, body)
		switch {
		case errors.Is(err, ErrNeedsAllFiles) && !t.ReadsAll:
			t.Env.Log.Info("reading the unchanged files too", "reason", err)
			t.ReadsAll = true
		case errors.Is(err, ErrBadItems) && sifts < maxSifts:
			t.Env.Log.Info("starting over without the bad files or calls")
			if sifts++; sifts == maxSifts && !t.lateOnly {
				t.passesOver = func(book.Want) bool { return true }
			}
		case errors.Is(err, iceberg.ErrConflict) && races < maxRaces:
			t.Env.Log.Info("another writer changed the table: starting over")
			races++
		default:
			return done, err
		}
		if err := os.RemoveAll(t.Env.Scratch); err != nil {
			return done, err
		}
	}
}

func startsOver(err error) bool {
	return errors.Is(err, ErrNeedsAllFiles) || errors.Is(err, ErrBadItems) || errors.Is(err, iceberg.ErrConflict) || errors.Is(err, ErrUnfinished)
}

// try opens the table and its book, does the Run's work, and tells the book how that ended.
func try(ctx context.Context, t Task, open Opener, body Body) (done passed, err error) {
	if t.Keeper, err = keeper.Open(ctx, t.Env, t.Plan); err != nil {
		return done, err
	}
	t.Table = t.Keeper.Table
	defer closeTable(ctx, t)
	t, done.result, err = perform(ctx, t, open, body)
	done.late = lateValues(t)
	var untold error
	switch {
	case startsOver(err), err != nil && (ctx.Err() != nil || t.Resolved == nil && t.Plan.Run.Task == ""), err == nil && done.result.Outcome == "":
		// Without a page, the controller tells the book of a Run that ends so.
		return done, err
	case err == nil:
		untold = t.Keeper.FollowTable(ctx)
		catchUpCatalog(ctx, t, &done.result)
	default:
		var listing Listing
		if listed, ok := errors.AsType[*listedError](err); ok {
			listing = listed.listing
		}
		untold = t.Keeper.Tell(ctx, entriesOfFailure(t, listing, err)...)
	}
	if untold != nil {
		t.Env.Log.Warn("writing to the journal", "error", untold)
		return done, err
	}
	done.result = t.Keeper.Finish(ctx, done.result, book.Agenda{})
	return done, err
}

// catchUpCatalog follows a Run that made no commit, since the catalog may have missed an earlier one.
func catchUpCatalog(ctx context.Context, t Task, result *v1alpha1.RunResult) {
	if result.Table != nil && result.Table.Catalog == nil && !t.Plan.Run.DryRun && result.Outcome != v1alpha1.OutcomeNotReady {
		tellCatalog(ctx, t, result)
	}
}

// perform opens the source if there is anything to read. No credential is left in what it returns.
func perform(ctx context.Context, t Task, open Opener, body Body) (_ Task, result v1alpha1.RunResult, err error) {
	t.State, t.Columns = t.Table.State(), t.Table.Columns()
	if t.Keeper.IsAll() {
		return t, succeed(v1alpha1.RunResult{Outcome: v1alpha1.OutcomeUpToDate}, t.State, false), nil
	}
	if result, found, err := findEarlierCommit(ctx, t); found || err != nil {
		return t, result, err
	}
	if t.Plan.Run.Task == v1alpha1.TaskRollback {
		result, err = rollBack(ctx, t)
		return t, result, err
	}
	if t, err = begin(ctx, t); err != nil {
		return t, t.Result, err
	}
	if len(t.Targets) == 0 {
		return t, succeed(Sum(t.Result, v1alpha1.RunResult{Outcome: v1alpha1.OutcomeUpToDate}), t.State, t.Plan.Run.DryRun), nil
	}
	source, err := open(t)
	if err != nil {
		return t, t.Result, err
	}
	defer source.Close()
	result, err = body(ctx, t, source)
	if t.Resolved.UpToDate && result.Outcome == v1alpha1.OutcomeNoData {
		result.Outcome = v1alpha1.OutcomeUpToDate
	}
	return t, scrubNotes(result, source), source.ScrubError(Blame(ctx, t, source, err))
}

// closeTable cannot fail the Run: whatever it leaves behind is no part of the table.
func closeTable(ctx context.Context, t Task) {
	if err := errors.Join(t.Table.Discard(ctx), t.Keeper.Close()); err != nil {
		t.Env.Log.Warn("cleaning up after the refresh", "error", err)
	}
}
