package refresh

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/data/iceberg"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/plan/resolve"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker/keeper"
	"daybook.dev/daybook/internal/worker/refresh/expect"
	"daybook.dev/daybook/internal/worker/runenv"
)

// Task is what a refresh starts from. Steps get it by value, and none changes it.
type Task struct {
	// Env.Scratch is a folder for this try alone.
	Env  runenv.Env
	Plan *plan.Plan
	Spec *v1alpha1.DatasourceSpec
	// ReadsAll forbids leaving out unchanged files.
	ReadsAll bool
	// isRehearsal stops the Steps before the commit.
	isRehearsal bool

	// lateOnly leaves out the Run's own range, and passesOver, if set, some of the owed values.
	lateOnly   bool
	passesOver func(book.Want) bool

	// Keeper is the feed's book, and Table the one beside it.
	Keeper *keeper.Keeper
	Table  runenv.Table
	// State, Columns and Memory are the table's, before the refresh.
	State   iceberg.State
	Columns schema.Columns
	Memory  expect.Memory
	// endsAppend says that this is the first Snapshot of a table that an Append has kept.
	endsAppend bool

	// Resolved is the Plan at the table's last_refresh, with the late values after its own. Targets go with its Combinations.
	Resolved *resolve.Refresh
	Targets  []Target
	own      int
	// late are the owed values that the Targets stand for, and unsafe is why any others are left out.
	late   []book.Want
	unsafe resolve.Hazard
	// bad holds the items that have failed before, by their fingerprints.
	bad map[string]book.BadFile
	// Result is the Run's before the first step. It says whether this is a backfill.
	Result v1alpha1.RunResult
}

// begin fills in the part of a Task that depends on its open table, and refuses a Run that would harm that table.
func begin(ctx context.Context, t Task) (_ Task, err error) {
	t.Result.Backfill = t.Plan.Run.Backfill || t.Plan.Run.At.Before(t.State.LatestAt)
	wants, err := owed(t)
	if err == nil && t.lateOnly && t.Plan.Run.Task == v1alpha1.TaskRepair {
		t.lateOnly = !needsOwnRange(t, wants)
	}
	if t.Result.Backfill = t.Result.Backfill || t.lateOnly; err != nil {
		return t, err
	}
	if t.lateOnly {
		t.Resolved = &resolve.Refresh{Zone: time.UTC} // The late values fill it in.
	} else {
		if t.Resolved, err = t.Plan.ResolveRefresh(t.State.LastRefresh); err != nil {
			return t, err
		}
		if err := t.FailUnlessDry(&t.Result, checkBackfill(t)); err != nil {
			return t, err
		}
	}
	t = withOwn(t)
	if t = t.WithLate(inTurn(t, wants)); t.lateOnly && len(t.Targets) == 0 && t.unsafe != resolve.NoHazard {
		return t, t.unsafe.Refusal("a repair is a backfill", false)
	}
	for _, target := range t.Targets {
		wants = append(wants, target.Want)
	}
	if t.bad, err = t.Keeper.Book.BadFiles(wants); err != nil {
		return t, err
	}
	if t.Memory, t.endsAppend, err = loadMemory(ctx, t); err != nil {
		return t, err
	}
	err = t.FailUnlessDry(&t.Result, checkMode(t))
	return t, err
}

func loadMemory(ctx context.Context, t Task) (memory expect.Memory, endsAppend bool, err error) {
	stored, err := t.Table.Memory(ctx)
	if err == nil && len(stored) > 0 {
		err = json.Unmarshal(stored, &memory)
	}
	if err != nil {
		return memory, false, err
	}
	endsAppend = t.IsSnapshot() && memory.Mode == v1alpha1.ModeAppend
	if t.IsSnapshot() && memory.Mode == "" {
		// Force can rebuild a table that cannot be read.
		if endsAppend, err = t.Table.ShowsAppend(ctx); err != nil && !t.Plan.Run.Force {
			return memory, false, err
		}
	}
	memory.SetMode(t.Spec.ModeOrDefault())
	return memory, endsAppend, nil
}

// checkBackfill refuses a Run for a past time that could overwrite newer rows.
func checkBackfill(t Task) error {
	if !t.Result.Backfill {
		return nil
	}
	why := "this Run is a backfill"
	if !t.Plan.Run.Backfill {
		why += ", as its time is before the table's latest (" + t.State.LatestAt.In(t.Resolved.Zone).Format(time.RFC3339) + ")"
	}
	return t.Resolved.BackfillHazard(t.Spec).Refusal(why, t.Plan.Run.Force)
}

// checkMode refuses to wipe an Append's history only because spec.mode was forgotten.
func checkMode(t Task) error {
	if !t.endsAppend || t.Spec.Mode != "" {
		return nil
	}
	return fault.Permanentf("spec.mode is left out, which would wipe the %s that the table has kept as an Append: "+
		"write mode: Append with its keys to keep them, or mode: Snapshot to give them up", report.Count(t.State.Rows, "row"))
}

// FailUnlessDry returns err. In a dry run it returns nil instead, and adds err to result as a note.
func (t Task) FailUnlessDry(result *v1alpha1.RunResult, err error) error {
	if err == nil || !t.Plan.Run.DryRun {
		return err
	}
	Note(result, "%s%v", report.WouldFailPrefix, err)
	return nil
}

// IsSnapshot reports whether the refresh replaces all of the table's rows.
func (t Task) IsSnapshot() bool { return t.Spec.ModeOrDefault() == v1alpha1.ModeSnapshot }

// ScratchSize is how many bytes the refresh may keep on disk.
func (t Task) ScratchSize() int64 {
	size := t.Spec.Worker.ScratchSizeOrDefault()
	return size.Value()
}

// KnownColumns returns the columns that new rows are held to. A table that was made only to hold last_refresh has none.
func (t Task) KnownColumns() schema.Columns {
	isData := func(c schema.Column) bool { return t.Resolved.Params.Index(c.Name) < 0 }
	if t.State.Rows == 0 && !slices.ContainsFunc(t.Columns, isData) {
		return nil
	}
	return t.Columns
}

// Sender joins the values that a combination has from lists, such as a branch. They tell who sent a file.
func (t Task) Sender(combination int) string { return t.joinValues(combination, true) }

// joinValues joins a combination's values: those of its lists, or else those of its ranges.
func (t Task) joinValues(combination int, ofLists bool) string {
	var values []string
	for i, c := range t.Resolved.Params {
		if (c.Type == schema.Text) == ofLists {
			values = append(values, t.Resolved.Combinations[combination].Values[i])
		}
	}
	return strings.Join(values, ", ")
}
