// Package keeper has the steps with which every Run keeps its feed's book: Open, then the Run's own work, then Finish.
package keeper

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/connector"
	"daybook.dev/daybook/internal/data/journal"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/timing"
	"daybook.dev/daybook/internal/worker/runenv"
)

// grace is how long a cancelled Run goes on to tell the journal, within a pod's 30 seconds.
const grace = 10 * time.Second

// Keeper is a feed's open journal. Close it.
type Keeper struct {
	*journal.Journal
	// Feed is what the journal is told of the feed.
	Feed book.Feed
	// Table is a Datasource's, at its newest version, and need not exist. For an Output only its Store is set.
	Table runenv.Table

	env      runenv.Env
	plan     *plan.Plan
	readOnly bool
	// home is where an Output's journal is.
	home *v1alpha1.JournalStore

	// business is nil for a feed that expects every day. lastWants are those of the Run at lastAsked.
	business  *timing.Business
	lastAsked time.Time
	lastWants []book.Want
}

// Open opens the journal of a Plan's feed, and appends what has happened since the last Run: the table's commits, the
// Plan's notices, the scheduled times that had no Run, and the days of a Dismiss. A dry run keeps all that in memory.
func Open(ctx context.Context, env runenv.Env, p *plan.Plan) (*Keeper, error) {
	return open(ctx, env, p, p.Run.DryRun)
}

// Rehearse is Open with every append kept in memory.
func Rehearse(ctx context.Context, env runenv.Env, p *plan.Plan) (*Keeper, error) {
	return open(ctx, env, p, true)
}

func open(ctx context.Context, env runenv.Env, p *plan.Plan, readOnly bool) (*Keeper, error) {
	k := newKeeper(env, p, readOnly)
	err := k.openOwn(ctx)
	if err == nil {
		err = k.followRenaming(ctx)
	}
	if err == nil {
		err = k.catchUp(ctx)
	}
	return k.unless(err)
}

// Read opens the journal of a Plan's feed as it stands, and creates nothing. The Plan needs no Run.
func Read(ctx context.Context, env runenv.Env, p *plan.Plan) (*Keeper, error) {
	k := newKeeper(env, p, true)
	err := k.openOwn(ctx)
	if errors.Is(err, fs.ErrNotExist) && k.Table.Store == nil { // Not even the store's folder exists yet.
		k.Journal, err = journal.Open(ctx, nowhere{}, "", k.options())
	}
	return k.unless(err)
}

// Source opens the journal and the table of one of an Output's sources, and creates nothing.
func Source(ctx context.Context, env runenv.Env, p *plan.Plan, t plan.Table) (*Keeper, error) {
	k := newKeeper(env, p, true)
	k.Feed = book.Feed{}
	return k.unless(k.openTable(ctx, t))
}

func newKeeper(env runenv.Env, p *plan.Plan, readOnly bool) *Keeper {
	spec := p.Feed()
	feed := book.Feed{Output: p.Output != nil, UID: p.Book.FeedUID, Created: p.Book.FeedCreated, Retention: spec.JournalRetentionOrDefault()}
	if spec.Schedule != "" {
		feed.Schedule = spec.Schedule + " " + spec.TimeZone
	}
	if spec.IsNarrowed() {
		feed.Schedule += fmt.Sprint(" on business days ", spec.BusinessDayOfMonth)
	}
	if p.Output != nil && len(spec.BusinessDayOfMonth) > 0 { // An edit that moves the month's day does not owe it again.
		feed.Schedule += timing.CalendarDigest(spec)
	}
	if p.Output != nil && p.Output.AfterRefresh { // Turning it on, or following other sources, owes nothing for the past.
		for _, t := range p.Tables {
			feed.Schedule += " after " + t.Datasource
		}
		if run := p.Run; !run.ByHand && run.Task == "" && run.At.Before(env.BookTime()) {
			feed.Since = run.At // Having followed a refresh for a past time, it owes those after that one.
		}
	}
	specs, _ := json.Marshal(plan.Plan{Datasource: p.Datasource, Output: p.Output, Calendar: p.Calendar, Connections: p.Connections}) // A Plan always has a JSON form.
	sum := sha256.Sum256(specs)
	feed.Spec = hex.EncodeToString(sum[:8])
	return &Keeper{Feed: feed, env: env, plan: p, readOnly: readOnly, business: timing.BusinessOf(p.Parent())}
}

func (k *Keeper) unless(err error) (*Keeper, error) {
	if err != nil {
		return nil, errors.Join(err, k.Close())
	}
	return k, nil
}

func (k *Keeper) options() journal.Options {
	return journal.Options{Feed: k.Feed, Now: k.env.BookTime, ReadOnly: k.readOnly}
}

func (k *Keeper) openOwn(ctx context.Context) error {
	if k.plan.Output != nil {
		return k.openOutput(ctx)
	}
	return k.openTable(ctx, k.plan.Tables[0])
}

// openTable opens the table first, so that nothing is written beside one that is another feed's.
func (k *Keeper) openTable(ctx context.Context, t plan.Table) error {
	openBoth := func() (err error) {
		if err = k.Close(); err == nil {
			k.Table, err = k.env.OpenTable(ctx, k.plan, t)
		}
		if err != nil {
			return err
		}
		var ahead sync.WaitGroup
		if !k.readOnly {
			ahead.Go(func() { k.Table.ReadAhead(ctx) })
		}
		// The Book loads days until Finish, which comes also after a cancellation.
		k.Journal, err = journal.Open(outlive(ctx), k.Table.Store, journal.OfTable(t.Path), k.options())
		ahead.Wait()
		return err
	}
	if err := openBoth(); err != nil {
		return err
	}
	if last := k.Book.Commit; last.Sequence > 0 && !slices.Contains(k.Table.Lineage(), last) {
		// Either the table has lost that commit, or it was made just now.
		if err := openBoth(); err != nil {
			return err
		}
	}
	if k.plan.Datasource != nil {
		if err := k.seed(ctx); err != nil {
			return err
		}
	}
	return k.FollowTable(ctx)
}

// FollowTable appends the entries of the table's commits that the journal lacks. Call it after a commit.
func (k *Keeper) FollowTable(ctx context.Context) error {
	return k.Follow(ctx, k.Table.Lineage(), k.Table.Entries)
}

// openOutput opens the journal where the cluster says that it is; or else in whichever of its sources' stores has it,
// or else in the first of them.
func (k *Keeper) openOutput(ctx context.Context) error {
	var stores []string
	if pinned := k.plan.Book.Store; pinned != nil {
		stores = []string{pinned.Connection}
	} else {
		for _, t := range k.plan.Tables {
			if !slices.Contains(stores, t.Connection) {
				stores = append(stores, t.Connection)
			}
		}
	}
	if len(stores) > 1 {
		stores = append(stores, stores[0])
	}
	dir := journal.OfOutput(k.plan.Namespace, cmp.Or(k.plan.Output.RenamedFrom, k.plan.Name))
	for _, name := range stores {
		if err := k.Close(); err != nil {
			return err
		}
		store, err := k.env.OpenTableStore(ctx, name, k.plan.Store(plan.Table{Connection: name}))
		if err != nil {
			return err
		}
		k.Table.Store, k.home = store, &v1alpha1.JournalStore{Connection: name}
		if k.Journal, err = journal.Open(outlive(ctx), store, dir, k.options()); err != nil || k.Book.N > 0 {
			return err
		}
	}
	return nil
}

// IsAll reports whether keeping the book is all that the Run is for.
func (k *Keeper) IsAll() bool {
	return k.plan.Run.Task == v1alpha1.TaskSync || k.plan.Run.Task == v1alpha1.TaskDismiss
}

// Stamp returns an entry with the Run's name, UID and number.
func (k *Keeper) Stamp(e book.Entry) book.Entry {
	e.Run, e.RunUID, e.Number = k.plan.Run.Name, k.plan.Run.UID, k.plan.Run.Number
	return e
}

// Tell stamps entries and appends them, for a short while also after the Run was cancelled.
func (k *Keeper) Tell(ctx context.Context, entries ...book.Entry) error {
	stamped := make([]book.Entry, len(entries))
	for i, e := range entries {
		stamped[i] = k.Stamp(e)
	}
	return k.Append(outlive(ctx), stamped...)
}

// Finish saves a checkpoint if one is due, and returns the result with its page. Call it also after a failure. It cannot fail the
// Run: the controller asks again for a page that is missing. A Datasource has the zero Agenda.
func (k *Keeper) Finish(ctx context.Context, result v1alpha1.RunResult, agenda book.Agenda) v1alpha1.RunResult {
	if k.readOnly {
		return result
	}
	if k.IsCheckpointDue() {
		if err := k.Checkpoint(outlive(ctx)); err != nil {
			k.env.Log.Warn("saving the journal's checkpoint", "error", err)
		}
	}
	if result.JournalStore = k.home; k.plan.Book.FeedUID == "" {
		return result // Only a cluster keeps a copy.
	}
	page, err := k.Book.Page(k.plan.Book.Cursor, timing.Values(k.plan.Datasource, k.plan.Limits, k.plan.Run.At), agenda)
	if err != nil {
		k.env.Log.Warn("reading the days that have changed", "error", err)
		return result
	}
	result.Page = page
	return result
}

// Close ends the connection to the store.
func (k *Keeper) Close() error {
	store := k.Table.Store
	if k.Table.Store = nil; store == nil {
		return nil
	}
	return store.Close()
}

// outlive returns a context that ends a grace period after ctx does.
func outlive(ctx context.Context) context.Context {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later
}

// nowhere is a store with no files, for reading only.
type nowhere struct{ journal.Store }

func (nowhere) List(context.Context, string, string, func(connector.Entry) error) error { return nil }

func (nowhere) Stat(context.Context, string) (connector.Entry, error) {
	return connector.Entry{}, fs.ErrNotExist
}
