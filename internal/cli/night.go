package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/cli/flags"
	"daybook.dev/daybook/internal/cli/local"
	"daybook.dev/daybook/internal/cli/reference"
	"daybook.dev/daybook/internal/plan/timing"
)

// night is run with -f.
type night struct {
	*runner
	here     *local.Runner
	now      time.Time
	areNamed bool
	// earlier are the refreshes that pollEarlier has made.
	earlier []*v1alpha1.Run
}

// run does all that is to be done for one feed.
func (n *night) run(ctx context.Context, f v1alpha1.Feed) error {
	at, spec := n.at.In(f.FeedSpec().TimeZone, n.now), flags.SpecFor(f, n.spec)
	if n.here.Present = (time.Time{}); n.at.String() != "" && !spec.Backfill {
		n.here.Present = at
	}
	output, isOutput := f.(*v1alpha1.Output)
	trigger := v1alpha1.TriggerSchedule
	switch {
	case n.areNamed || spec.Backfill || spec.Force || len(spec.Variables)+len(spec.Parameters) > 0:
		trigger = v1alpha1.TriggerCLI
	case f.FeedSpec().Suspend:
		if n.sayNotRun(f, "it is suspended"); spec.DryRun || at.After(n.now) {
			return nil
		}
		return n.here.Skip(ctx, f, at, "it was suspended")
	case isOutput && output.Spec.AfterRefresh:
		trigger = v1alpha1.TriggerRefresh
	}
	keepsUp := isOutput && trigger != v1alpha1.TriggerCLI && !spec.DryRun && !at.After(n.now.Add(time.Minute))
	n.chooseRefreshes(f, at)
	waits, failure := n.pollEarlier(ctx, trigger, f, spec, at)
	switch {
	case waits:
	case isOutput && n.waitsForSource(output):
		if keepsUp && output.Spec.Schedule == "" { // With a schedule, its time would fall due.
			failure = n.sync(ctx, output, at)
		} else {
			keepsUp = false
		}
	case n.skips(f, n.areNamed), trigger != v1alpha1.TriggerCLI && !spec.DryRun && n.isNotDue(ctx, f, at):
		if keepsUp {
			failure = n.sync(ctx, output, at)
		}
	case keepsUp && n.wouldRepeat(ctx, output, at):
		const reason = "it has delivered for that scheduled time"
		n.sayNotRun(f, reason)
		failure = cmp.Or(n.here.Skip(ctx, f, at, reason), n.sync(ctx, output, at))
	default:
		failure = errors.Join(failure, n.execute(ctx, trigger, f, spec, at))
	}
	if !keepsUp {
		return failure
	}
	due, err := n.due(ctx, f, at)
	if err != nil {
		return cmp.Or(failure, fmt.Errorf("%s: %w", reference.To(f), err))
	}
	for i := 0; i < len(due) && ctx.Err() == nil; i++ {
		failure = errors.Join(failure, n.execute(ctx, v1alpha1.TriggerBook, f, deliveryOf(due[i]), due[i].At))
	}
	return failure
}

// pollEarlier makes the Run of an earlier day, if that is still to get its files.
func (n *night) pollEarlier(ctx context.Context, trigger string, f v1alpha1.Feed, spec v1alpha1.RunSpec, now time.Time) (waits bool, _ error) {
	if trigger != v1alpha1.TriggerSchedule || spec.DryRun || now.After(n.now.Add(time.Minute)) {
		return false, nil
	}
	at, found := n.here.StillWaiting(ctx, f, now)
	if !found {
		return false, nil
	}
	fmt.Fprintf(n.env.Err, "%s: first making its Run for %s, which still lacks files\n", reference.To(f), at.In(zoneOf(f)).Format(minuteLayout))
	err := n.execute(ctx, trigger, f, spec, at)
	run := n.runs[len(n.runs)-1]
	n.earlier = append(n.earlier, run)
	return local.IsWaiting(run), err
}

// chooseRefreshes picks, for each of an Output's sources, the refresh of this call that it goes by. One for an earlier
// day starts no delivery for today, since the book owes that day's. A scheduled Output does not wait for a later time's files.
func (n *night) chooseRefreshes(f v1alpha1.Feed, at time.Time) {
	output, isOutput := f.(*v1alpha1.Output)
	if !isOutput {
		return
	}
	own, _ := timing.StandsFor(output.FeedSpec(), at)
	isScheduled := output.Spec.Schedule != "" && !output.Spec.AfterRefresh
	clear(n.refreshes)
	for _, run := range n.runs {
		switch source := run.Spec.DatasourceRef; {
		case source == nil:
		case isScheduled && n.here.Manifests.WaitsForLater(run, own):
		case !isScheduled && slices.Contains(n.earlier, run) && !local.IsWaiting(run):
		default:
			n.refreshes[[2]string{run.Namespace, source.Name}] = run
		}
	}
}

// isOnlyPoll reports whether an Output has sources with dueBy, and this call has brought them nothing.
func (n *night) isOnlyPoll(output *v1alpha1.Output) bool {
	polled := slices.DeleteFunc(output.SourceNames(), func(name string) bool { return !n.here.Manifests.HasDueBy(output.Namespace, name) })
	return len(polled) > 0 && !slices.ContainsFunc(polled, func(name string) bool {
		refresh := n.refreshes[[2]string{output.Namespace, name}]
		return refresh != nil && !timing.ChangedNothing(refresh.Status.Result)
	})
}

// waitsForSource also tells the user.
func (n *night) waitsForSource(output *v1alpha1.Output) bool {
	for _, name := range output.SourceNames() {
		if local.IsWaiting(n.refreshes[[2]string{output.Namespace, name}]) {
			n.sayNotRun(output, "datasource/"+name+" is waiting for its files")
			return true
		}
	}
	return false
}

func (n *night) sayNotRun(f v1alpha1.Feed, reason string) {
	fmt.Fprintf(n.env.Err, "%s was not run: %s; name it to run it\n", reference.To(f), reason)
}

// isNotDue reports whether a cluster would make no Run of a feed on that day, and tells the user. A feed with no days
// yet is run whatever its schedule, so that a new manifest can be tried.
func (n *night) isNotDue(ctx context.Context, f v1alpha1.Feed, at time.Time) bool {
	if output, ok := f.(*v1alpha1.Output); ok && output.Spec.AfterRefresh && output.Spec.Schedule == "" {
		if slices.ContainsFunc(n.here.Manifests.PaceOf(output).Leaders, func(name string) bool {
			return n.here.Manifests.StartsOutputs(n.refreshes[[2]string{output.Namespace, name}])
		}) {
			return false
		}
		n.sayNotRun(f, "no source that it follows was refreshed")
		return true
	}
	if _, isDue := timing.StandsFor(f.FeedSpec(), at); isDue {
		return false
	}
	days, _ := n.here.KnownDays(ctx, f) // Its Run says why those cannot be read.
	if len(days) > 0 {
		n.sayNotRun(f, "its schedule has no time on "+at.In(zoneOf(f)).Format(time.DateOnly))
	}
	return len(days) > 0
}

// wouldRepeat reports whether an earlier call has sent the mail, or inserted the rows, of the scheduled time that this
// one stands for. So cron may repeat a call in which another feed failed. After a mere poll, no delivery is repeated.
func (n *night) wouldRepeat(ctx context.Context, output *v1alpha1.Output, at time.Time) bool {
	if to := output.Spec.Database; output.Spec.Email == nil && (to == nil || to.Mode != v1alpha1.LoadInsert) && !n.isOnlyPoll(output) {
		return false
	}
	clocks := []v1alpha1.Feed{output}
	if output.Spec.Schedule == "" && output.Spec.AfterRefresh {
		clocks = nil
		for _, name := range n.here.Manifests.PaceOf(output).Leaders {
			if source, err := n.here.Manifests.Find(output.Namespace, name, v1alpha1.KindDatasource); err == nil {
				clocks = append(clocks, source)
			}
		}
	}
	days, _ := n.here.KnownDays(ctx, output) // Its Run says why those cannot be read.
	return slices.ContainsFunc(days, func(d book.Day) bool {
		return d.Revision > 0 && d.At.Before(at) && !slices.ContainsFunc(clocks, func(f v1alpha1.Feed) bool {
			earlier, _ := timing.StandsFor(f.FeedSpec(), d.At)
			now, _ := timing.StandsFor(f.FeedSpec(), at)
			return !earlier.Equal(now)
		})
	})
}

func (n *night) execute(ctx context.Context, trigger string, f v1alpha1.Feed, spec v1alpha1.RunSpec, at time.Time) error {
	run, err := n.here.Run(ctx, trigger, f, spec, at)
	if n.record(f, run); *n.output == "text" {
		printReport(n.env.out, subjectOf(f, spec), run)
	}
	if local.IsWaiting(run) {
		fmt.Fprintf(n.env.Err, "warning: %s: its files are due by %s, and nothing waits for them here: call again by then, and after\n",
			reference.To(f), run.Status.Due.Time.In(zoneOf(f)).Format(minuteLayout))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", subjectOf(f, spec), err)
	}
	return nil
}

// sync keeps the book of an Output that was not run.
func (n *night) sync(ctx context.Context, output *v1alpha1.Output, at time.Time) (err error) {
	_, isDue := timing.StandsFor(output.FeedSpec(), at)
	if source := n.failedSource(output); source != "" && (isDue || output.Spec.AfterRefresh) {
		err = n.here.Postpone(ctx, output, at, "datasource/"+source+" failed")
	}
	if days, _ := n.here.KnownDays(ctx, output); err == nil && len(days) > 0 {
		_, err = n.here.Run(ctx, v1alpha1.TriggerBook, output, v1alpha1.RunSpec{Task: v1alpha1.TaskSync}, at)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", reference.To(output), err)
	}
	return nil
}

// due returns the deliveries that an Output is to make up for now, oldest first.
func (n *night) due(ctx context.Context, output v1alpha1.Feed, at time.Time) ([]book.Due, error) {
	if days, err := n.here.KnownDays(ctx, output); book.CountTrouble(days) == 0 {
		return nil, err
	}
	work, err := n.here.Owed(ctx, output, v1alpha1.TriggerBook, at)
	return work.Due, err
}
