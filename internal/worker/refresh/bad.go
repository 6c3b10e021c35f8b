package refresh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/data/duckdb/upsert"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan/check"
)

// Items are read together, at no cost for the rare bad one. After a failure Blame tries each by itself, once, and
// tells the book of those that fail. The refresh then starts over, and Sift leaves them out.

// ErrBadItems asks for the refresh to start over, since the book now knows of bad items that it may do without.
var ErrBadItems = errors.New("some files or calls had to be left out")

// BadItem is an item that cannot be loaded.
type BadItem struct {
	Item
	Cause string
	// IsTransient says that the next try may succeed.
	IsTransient bool `json:",omitempty"`
}

// GeneralError is a failure that no item is to blame for, such as a refused login.
type GeneralError struct{ Err error }

func (e GeneralError) Error() string { return e.Err.Error() }
func (e GeneralError) Unwrap() error { return e.Err }

// listedError is a failure with what had been listed by then.
type listedError struct {
	error
	listing Listing
	// suspects are the items that it may be due to. Blame clears them.
	suspects []Item
}

func (e *listedError) Unwrap() error { return e.error }

// Suspect marks a failure as one that may be due to a span of the listed items.
func Suspect(listing Listing, span Span, err error) error {
	if err == nil {
		return nil
	}
	return &listedError{err, listing, listing.Items[span.From:span.To]}
}

// MayLeaveOut reports whether the refresh goes on without an item that is bad.
func (t Task) MayLeaveOut(item Item) bool {
	_, failedBefore := t.bad[item.Fingerprint]
	isFile := t.Spec.Files != nil
	return !t.IsSnapshot() && (t.Targets[item.Combination].IsLate ||
		isFile && (t.Spec.Files.IfInvalid == v1alpha1.IfInvalidSkip || failedBefore && !t.Plan.Run.Force))
}

// IsNew reports a file that the table lacks, and that is not known to be bad.
func (t Task) IsNew(file Item) bool {
	before, failedBefore := t.bad[file.Fingerprint]
	held := t.Targets[file.Combination].Holding
	isHeld := held.IsLoaded && (len(held.Files) == 0 || slices.Contains(held.Files, file.Name))
	return !isHeld && (!failedBefore || before.Transient) && !t.Keeper.Book.IsBarred(file.Fingerprint)
}

// Sift moves to a listing's bad items those that a rollback has barred, and those that have failed before and still do.
func (t Task) Sift(ctx context.Context, source Source, listing Listing) (Listing, error) {
	var again []Item
	var bad []BadItem
	for _, item := range listing.Items {
		before, failedBefore := t.bad[item.Fingerprint]
		switch isBarred := t.Keeper.Book.IsBarred(item.Fingerprint) && !t.Plan.Run.Force; {
		case isBarred && t.IsSnapshot():
			return listing, fault.Permanentf("%s: %s", item.Path, barredCause)
		case isBarred:
			bad = append(bad, BadItem{Item: item, Cause: item.Path + ": " + barredCause})
		case !failedBefore || !t.MayLeaveOut(item):
		case before.RunUID == t.Plan.Run.UID:
			bad = append(bad, BadItem{Item: item, Cause: before.Cause, IsTransient: before.Transient})
		default:
			// What was wrong may have been a key or a permission, which no fingerprint shows.
			again = append(again, item)
		}
	}
	still, err := screen(ctx, t, source, again)
	bad = append(bad, still...)
	isBad := map[string]bool{}
	for _, item := range bad {
		isBad[item.Fingerprint] = true
	}
	listing.Items = slices.DeleteFunc(slices.Clone(listing.Items), func(item Item) bool { return isBad[item.Fingerprint] })
	listing.AddBad(bad...)
	return listing, err
}

// Blame finds the items that a failure from Suspect is due to, and tells the book. It returns ErrBadItems if the refresh
// may do without all of them, and otherwise the failure.
func Blame(ctx context.Context, t Task, source Source, failure error) error {
	listed, ok := errors.AsType[*listedError](failure)
	if !ok || len(listed.suspects) == 0 || t.Plan.Run.DryRun || !mayBeOfItem(ctx, failure) || startsOver(failure) {
		return failure
	}
	t = t.WithLate(listed.listing.Late)
	bad, suspects := []BadItem(nil), listed.suspects
	listed.suspects = nil
	named := slices.IndexFunc(suspects, func(item Item) bool { return t.isNamedIn(item, failure) })
	// An API or a database is not asked again for the Run's own values, and a Snapshot cannot do without any file.
	tried := slices.DeleteFunc(slices.Clone(suspects), func(item Item) bool { return t.IsSnapshot() || t.Spec.AsksForRows() && !t.MayLeaveOut(item) })
	if fault.IsPermanent(failure) && len(suspects) > 1 && (named < 0 || t.Spec.Files != nil || t.MayLeaveOut(suspects[named])) {
		var err error
		if bad, err = screen(ctx, t, source, tried); err != nil {
			return failure
		}
	}
	if len(bad) == 0 {
		bad = culprits(suspects, failure)
	}
	if len(bad) == 0 {
		bad = blameTogether(t, suspects, named, failure)
	}
	var entries []book.Entry
	for i := range bad {
		bad[i].Cause = source.Scrub(bad[i].Cause)
		entries = append(entries, t.invalid(bad[i]))
	}
	first := slices.IndexFunc(bad, func(item BadItem) bool { return !t.MayLeaveOut(item.Item) })
	if first < 0 && len(bad) > 0 {
		return cmp.Or(t.Keeper.Tell(ctx, entries...), fmt.Errorf("%w: %s", ErrBadItems, bad[0].Cause))
	}
	listed.listing.AddBad(bad...)
	if first >= 0 && named >= 0 && t.MayLeaveOut(suspects[named]) {
		listed.error = fault.Permanentf("%s", bad[first].Cause)
	}
	return failure
}

// blameTogether is for items that fail only in company. It takes the one that the failure names, or else the late ones.
func blameTogether(t Task, suspects []Item, named int, failure error) (bad []BadItem) {
	// In a new table the first file sets the columns. If a second one differs too, that first may be the odd one.
	isUnsure := len(t.KnownColumns()) == 0 && len(suspects) > 1 && t.hasLeftOut()
	for i, item := range suspects {
		isLate := t.Targets[item.Combination].IsLate
		if i == named && (isLate || fault.IsPermanent(failure) && !isUnsure) || named < 0 && isLate && fault.IsPermanent(failure) && t.own > 0 {
			bad = append(bad, BadItem{Item: item, Cause: failure.Error(), IsTransient: !fault.IsPermanent(failure)})
		}
	}
	return bad
}

func (t Task) hasLeftOut() bool {
	for _, bad := range t.bad {
		if bad.RunUID == t.Plan.Run.UID {
			return true
		}
	}
	return false
}

func mayBeOfItem(ctx context.Context, err error) bool {
	_, isGeneral := errors.AsType[GeneralError](err)
	return !isGeneral && ctx.Err() == nil && !iceberg.IsDamage(err)
}

// isNamedIn reports whether a message is about an item: it has the file's whole path, or the call's values.
func (t Task) isNamedIn(item Item, failure error) bool {
	name, text := item.Path, " "+failure.Error()+" "
	if t.Spec.AsksForRows() {
		name = t.Resolved.Combinations[item.Combination].Label
	}
	return name == "" || slices.ContainsFunc([]string{":", ",", " ", ")"}, func(after string) bool {
		return strings.Contains(text, " "+name+after) || strings.Contains(text, "("+name+after)
	})
}

// screen returns the items that fail when each is read by itself.
func screen(ctx context.Context, t Task, source Source, items []Item) (bad []BadItem, _ error) {
	if len(items) == 0 {
		return nil, nil
	}
	dir, err := os.MkdirTemp(t.Env.Scratch, "screen-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	t.Env.Scratch, t.Env.Meter = dir, nil
	work, err := OpenWorkspace(ctx, t)
	if err != nil {
		return nil, err
	}
	defer work.Close()
	var outage error
	for _, item := range items {
		isLate := t.Targets[item.Combination].IsLate
		if err = outage; err == nil || !isLate {
			err = tryAlone(ctx, t, work, source, item)
		}
		switch {
		case err == nil:
			continue
		case !mayBeOfItem(ctx, err), !fault.IsPermanent(err) && !isLate:
			return nil, err
		case !fault.IsPermanent(err):
			outage = err // Each of the others would wait as long.
		}
		bad = append(bad, BadItem{Item: item, Cause: source.Scrub(err.Error()), IsTransient: !fault.IsPermanent(err)})
	}
	return bad, nil
}

// tryAlone takes one item through the checks, and changes nothing.
func tryAlone(ctx context.Context, t Task, work *Workspace, source Source, item Item) (err error) {
	own := t
	if own.Env.Scratch, err = os.MkdirTemp(t.Env.Scratch, "item-"); err != nil {
		return err
	}
	defer os.RemoveAll(own.Env.Scratch)
	batch, err := source.Read(ctx, own, Request{Items: []Item{item}, Span: Span{To: 1}, IsTrial: true})
	if err != nil {
		return err
	}
	if _, err := checkMinRows(t, batch, new(v1alpha1.RunResult)); err != nil {
		return err
	}
	memory, err := checkSources(ctx, t, work, Listing{}, batch)
	if err == nil && (t.Targets[item.Combination].IsLoaded || t.Spec.HasKey(schema.FileColumn)) {
		err = memory.CheckSources(expectation(t, batch))
	}
	if err != nil || !batch.Stage.HasColumns() {
		return err
	}
	types, err := DecideTypes(ctx, t, work, batch)
	refusesRepeats := len(t.Spec.Keys) > 0 && check.RepeatedKeys(t.Spec) == v1alpha1.RepeatedKeysFail
	if err != nil || !refusesRepeats && !t.Spec.Expect.ChecksRows() {
		return err
	}
	k, err := resolveKey(t, types.Columns, Listing{}, batch)
	if err != nil {
		return err
	}
	files, err := WriteLocal(ctx, own, work, batch, types)
	if err != nil || len(files) == 0 {
		return err
	}
	if _, err := checkAlone(ctx, own, work, batch, types, files, source.Scrub); err != nil || !refusesRepeats {
		return err
	}
	keys, err := upsert.KeysOfRows(ctx, work.engine, localPaths(files), k.columns)
	if err == nil {
		_, _, err = settleRepeats(ctx, t, types, files, keys)
	}
	if fault.IsPermanent(err) {
		return fault.Permanentf("%s: %w", batch.Origins[0].Name, err)
	}
	return err
}
