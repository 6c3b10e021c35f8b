package local

import (
	"cmp"
	"context"
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/plan"
	"daybook.dev/daybook/internal/protocol/report"
	"daybook.dev/daybook/internal/worker"
)

// Days returns the days that a feed's journal knows. There are none before its first Run.
func (r *Runner) Days(ctx context.Context, f v1alpha1.Feed) ([]book.Day, error) {
	known, err := r.Book(ctx, f)
	return known.Days, err
}

// Book is Days with the feed's progress.
func (r *Runner) Book(ctx context.Context, f v1alpha1.Feed) (book.Copy, error) {
	p, err := r.journalOf(f)
	if err != nil {
		return book.Copy{}, err
	}
	return worker.Book(ctx, p, r.workerEnv(r.Volumes, p.Namespace))
}

// KnownDays is Days for a night, which reads a journal again only after writing to it. It is not safe for concurrent use.
func (r *Runner) KnownDays(ctx context.Context, f v1alpha1.Feed) ([]book.Day, error) {
	if days, isRead := r.days[f]; isRead {
		return days, nil
	}
	days, err := r.Days(ctx, f)
	if r.days == nil {
		r.days = map[v1alpha1.Feed][]book.Day{}
	}
	if err == nil {
		r.days[f] = days
	}
	return days, err
}

// History visits a feed's entries for the days from first to last. An empty date sets no limit.
func (r *Runner) History(ctx context.Context, f v1alpha1.Feed, first, last string, visit func(report.Entry) error) error {
	p, err := r.journalOf(f)
	if err == nil {
		_, err = worker.History(ctx, p, r.workerEnv(r.Volumes, p.Namespace), v1alpha1.JournalQuery{FirstDay: first, LastDay: last}, visit)
	}
	return err
}

// Owed returns what an Output would owe after a Sync at a time, and changes nothing. For v1alpha1.TriggerCLI that is
// all of it, whatever its age.
func (r *Runner) Owed(ctx context.Context, output v1alpha1.Feed, trigger string, at time.Time) (book.Work, error) {
	p, err := r.freeze(output, r.newRun(output, v1alpha1.RunSpec{Task: v1alpha1.TaskSync}, trigger, at))
	if err != nil {
		return book.Work{}, err
	}
	p.Run.DryRun = true
	return worker.Owed(ctx, p, r.sizedEnv(r.Volumes, p.Namespace, p.Feed().Worker))
}

// oldestOwed returns the time of the oldest delivery that is owed from a Datasource's table, if any.
func (r *Runner) oldestOwed(ctx context.Context, ds v1alpha1.Feed) (oldest time.Time) {
	for _, output := range r.Manifests.worlds[ds.GetNamespace()].Outputs {
		if !slices.Contains(output.SourceNames(), ds.GetName()) {
			continue
		}
		// An Output that cannot be read says so in its own Run.
		if days, _ := r.KnownDays(ctx, output); book.CountTrouble(days) == 0 {
			continue
		}
		work, _ := r.Owed(ctx, output, v1alpha1.TriggerBook, cmp.Or(r.Present, r.Now()))
		oldest = wallclock.Earlier(oldest, work.Agenda().Oldest)
	}
	return oldest
}

// Skip tells a feed's book that a time is not wanted, and that nothing before it falls due.
func (r *Runner) Skip(ctx context.Context, f v1alpha1.Feed, at time.Time, cause string) error {
	r.watch(ctx, f)
	return r.notice(ctx, f, status.NoticeOf(f, v1alpha1.NoticeSkipped, at, at, cause))
}

// Postpone tells an Output's book that its delivery for a time is owed, since a source has failed.
func (r *Runner) Postpone(ctx context.Context, output *v1alpha1.Output, at time.Time, cause string) error {
	// If no source has a book, there may be no store to keep one in, and the source has said why.
	if !slices.ContainsFunc(output.SourceNames(), func(name string) bool {
		source := r.Manifests.worlds[output.Namespace].Datasources[name]
		return source != nil && r.hasDays(ctx, source)
	}) {
		return nil
	}
	r.watch(ctx, output)
	// A book that begins here owes only what comes after.
	return r.note(ctx, output, at, at.Add(-time.Second), cause)
}

// hasDays takes a journal that cannot be read for none: the feed's own Run reports that.
func (r *Runner) hasDays(ctx context.Context, f v1alpha1.Feed) bool {
	days, _ := r.KnownDays(ctx, f)
	return len(days) > 0
}

// notice appends what no worker knows to a feed's journal, if it has one. The spec need not be able to run.
func (r *Runner) notice(ctx context.Context, f v1alpha1.Feed, n v1alpha1.Notice) error {
	if days, err := r.KnownDays(ctx, f); len(days) == 0 {
		return err
	}
	return r.note(ctx, f, n.To.Time, r.Present, "", n)
}

// note is worker.Note for a Run at a time, by a book that takes present for now.
func (r *Runner) note(ctx context.Context, f v1alpha1.Feed, at, present time.Time, cause string, notices ...v1alpha1.Notice) error {
	p, err := r.journalOf(f)
	if err != nil {
		return err
	}
	delete(r.days, f)
	env := r.workerEnv(r.Volumes, p.Namespace)
	p.Run.At, p.Book.Notices, env.Present = at.UTC(), notices, present
	return worker.Note(ctx, p, env, cause)
}

func (r *Runner) journalOf(f v1alpha1.Feed) (*plan.Plan, error) {
	p, err := plan.OfJournal(f, r.Manifests.world(f.GetNamespace(), r.Now()))
	if err == nil {
		p.Run.At = r.Now()
	}
	return p, err
}
