// Package deliver carries out an Output's Plan in three steps: choose rows, encode, send. Each kind of destination
// is a file of its own, behind the interface in destination.go. The Output's journal decides whether to send, and
// every Run ends by working out what is still owed.
package deliver

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/data/archive"
	"daybook.dev/daybook/internal/data/duckdb"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/plan/timing"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/keeper"
	"daybook.dev/daybook/internal/worker/runenv"
)

// askAgainAfter is when an agenda that could not be worked out is asked for again.
const askAgainAfter = time.Hour

// job is the Output at one time, and what every step may read.
type job struct {
	env      runenv.Env
	plan     *plan.Plan
	resolved *resolve.Delivery
	want     book.Want
	// isDated says that the rows are chosen by the want's day.
	isDated bool
	use     plan.TimeUse
	choice  timing.Choice

	db      *duckdb.Engine
	scratch *duckdb.Scratch
	keeper  *keeper.Keeper
	sources []source
	// signer unlocks the key of signWith once. shared is set while the values of forEach are sent.
	signer func() (*archive.Signer, error)
	shared *sharedStore
	// hidden has the Output's hidden files in each folder of the destination that has been listed.
	hidden map[string][]connector.Entry
	// proofs finds once the hidden files that would show that an Intent did not arrive.
	proofs func() (map[string]bool, error)
}

// Run carries out an Output's Plan. env.Scratch is the Run's own folder. After a failure the result tells how far it got.
func Run(ctx context.Context, p *plan.Plan, env runenv.Env) (result v1alpha1.RunResult, _ error) {
	j, err := open(ctx, p, env, keeper.Open)
	defer j.close()
	if j.keeper == nil {
		return result, err
	}
	if err == nil {
		err = noteOwed(ctx, j)
	}
	isOpen := err == nil
	switch {
	case j.keeper.IsAll():
		result.Outcome = v1alpha1.OutcomeUpToDate
	case isOpen:
		result, err = deliverOnce(ctx, j)
	default:
		tellFailure(ctx, j, book.Entry{}, err)
	}
	agenda := book.Agenda{AskAt: env.Now().Add(askAgainAfter)}
	if isOpen && !p.Run.DryRun && !p.Run.Overridden {
		switch work, failure := reviewDays(ctx, j, rulesOf(j)); {
		case failure == nil:
			agenda = work.Agenda()
		case j.keeper.IsAll():
			err = failure
		default:
			env.Log.Warn("working out which deliveries are owed", "error", failure)
		}
	}
	if err != nil {
		result.Outcome = ""
	}
	return j.keeper.Finish(ctx, result, agenda), err
}

// Owed returns what an Output owes, as a Sync finds it. For a Run by hand that is all, however old, and however lately
// it was tried. It writes and sends nothing.
func Owed(ctx context.Context, p *plan.Plan, env runenv.Env) (book.Work, error) {
	j, err := open(ctx, p, env, keeper.Rehearse)
	defer j.close()
	if errors.Is(err, errNoTable) {
		return book.Work{}, nil
	} else if err == nil {
		err = noteOwed(ctx, j)
	}
	if err != nil {
		return book.Work{}, err
	}
	rules := rulesOf(j)
	if p.Run.ByHand {
		rules.All, rules.Spec = true, ""
	}
	return reviewDays(ctx, j, rules)
}

// open returns what it has opened, also after a failure. The journal may then be open, to be told of it.
func open(ctx context.Context, p *plan.Plan, env runenv.Env, openBook func(context.Context, runenv.Env, *plan.Plan) (*keeper.Keeper, error)) (job, error) {
	j, err := job{env: env, signer: sync.OnceValues(func() (*archive.Signer, error) { return readSigner(env, p.Output) })}.of(p)
	if err != nil {
		return j, err
	}
	room := p.Output.Worker.ScratchSizeOrDefault()
	j.scratch, j.hidden = &duckdb.Scratch{Limit: room.Value()}, map[string][]connector.Entry{}
	if j.db, err = duckdb.Open(ctx, duckdb.Options{Dir: env.Scratch, MemoryLimit: env.MemoryLimit, Scratch: j.scratch, Zone: j.resolved.Zone}); err != nil {
		return j, err
	}
	var unopened error
	if j.sources, unopened = openSources(ctx, j); unopened == nil {
		j = j.madeUp()
	}
	j.keeper, err = openBook(ctx, env, p)
	j.proofs = sync.OnceValues(func() (map[string]bool, error) { return j.hiddenFilesOfIntents(ctx) })
	return j, cmp.Or(unopened, err)
}

func (j job) close() {
	for _, s := range j.sources {
		_ = s.Close()
	}
	if j.keeper != nil {
		_ = j.keeper.Close()
	}
	if j.db != nil {
		_ = j.db.Close()
	}
}

// of returns the job for a Plan of the same Output.
func (j job) of(p *plan.Plan) (_ job, err error) {
	if j.resolved, err = p.ResolveDelivery(); err == nil {
		j.plan, j.use, j.choice = p, p.TimeUse(), timing.ChoiceOf(p.Output, j.resolved)
		j.want, j.isDated = timing.DeliveryWant(p.Output, p.Run.At)
	}
	return j, err
}

// at returns the job that a Run with another time and number would have now.
func (j job) at(at time.Time, number int64) (job, error) {
	p := j.plan.For(at, number)
	for i := range p.Tables {
		p.Tables[i].Snapshot = ""
	}
	then, err := j.of(p)
	if err != nil {
		return then, err
	}
	return then.madeUp(), nil
}

// deliver calls the steps in order.
func deliver(ctx context.Context, a *attempt, from tables) (result v1alpha1.RunResult, _ error) {
	j := a.job
	defer j.scratch.Scope()()
	rows, err := chooseRows(ctx, j, from)
	if err != nil {
		return result, err
	}
	j.env.Meter.Begin(report.Progress{Rows: rows.count})
	switch to := destinationOf(j, from); {
	case rows.count == 0 && !writesEmpty(j):
		a.isEmpty = true
		result, err = withoutRows(j, from)
	case j.plan.Run.DryRun && j.resolved.ForEach != "":
		result, err = dryRunEach(ctx, j, rows)
	case j.plan.Run.DryRun:
		if result, err = to.check(ctx, rows); err == nil {
			result = asDryRun(result, rows)
		}
	default:
		result, err = a.send(ctx, to, rows)
	}
	return afterNotes(rows.notes, result), err
}

// afterNotes puts the notes of an earlier step before those of a result.
func afterNotes(notes []string, result v1alpha1.RunResult) v1alpha1.RunResult {
	result.Notes = slices.Concat(notes, result.Notes)
	return result
}
