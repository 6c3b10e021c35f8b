package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/cli/flags"
	"daybook.dev/daybook/internal/cli/reference"
	"daybook.dev/daybook/internal/cli/terminal"
	"daybook.dev/daybook/internal/plan/timing"
	"daybook.dev/daybook/internal/protocol/report"
)

// repairer carries out one call of repair.
type repairer struct {
	placeFlags
	dates                              []string
	isDry, yes, dismisses, force, only bool

	where   place
	answers *bufio.Scanner
	// repaired holds the Datasources that this call has looked at again. hasWork says that something was owed.
	repaired map[feedKey]bool
	hasWork  bool
	// allDays holds the Datasources to which --day applies only with --only, since it names a day of an Output with
	// other days' rows.
	allDays map[feedKey]bool
}

func repairCommand(env Env) *cobra.Command {
	r := &repairer{repaired: map[feedKey]bool{}, allDays: map[feedKey]bool{}}
	cmd := &cobra.Command{
		Use:   "repair [-f FILE...] [KIND/NAME...]",
		Short: "Load and deliver what is owed, whatever its age",
		Long: `Run exactly what is owed, however old: a Run for each Datasource that lacks values, and then one for each
delivery. A named Datasource brings its Outputs along, and a named Output its sources. At the end, list what is still
in trouble. On a cluster, a pod reads what an Output owes from its journal, as for history.

A delivery that was never made, or lacks a late value of forEach, is made as of its own time. One that has no data
yet, or that another Run is making, is held back.

A delivery whose rows have changed is made again if you agree, or on a cluster if redeliver asks for it. A database
Insert also needs its --day: remove the old rows first. A delivery that may have arrived is made if you agree. Ask the
receiver first, and if it has arrived, use --dismiss. With no answer on standard input and no --yes, repair sends
nothing again, and fails.

--day also takes in the deliveries that the day's late files change. If you name an Output that may hold several days,
its sources load all that they owe. --only prevents both, and names the days of those sources that it leaves.`,
		Example: `  kubectl daybook repair -A --dry-run
  kubectl daybook repair datasource/sales --day 2026-10-16
  kubectl daybook repair datasource/sales --day 2026-12-25 --dismiss
  kubectl daybook repair -f sales.yaml --yes`,
		RunE: r.run,
	}
	r.register(cmd, env, "")
	r.cluster.RegisterAllNamespaces(cmd)
	own := cmd.Flags()
	own.StringSliceVar(&r.dates, "day", nil, "keep to this `DATE`, as days shows it; may be repeated")
	own.BoolVar(&r.only, "only", false, "load and deliver no other day than those of --day, even where a delivery holds several")
	own.BoolVar(&r.isDry, "dry-run", false, "say what is owed now, and change nothing; it does not look for late files")
	own.BoolVarP(&r.yes, "yes", "y", false, "agree to every question")
	own.BoolVar(&r.force, "force", false, "also read unchanged files that were bad or rolled back, and late ones whose keys may replace newer rows; it does not affect Outputs")
	own.BoolVar(&r.dismisses, "dismiss", false, "mark the days of --day as not coming, in the named feeds alone; they become Skipped")
	return cmd
}

func (r *repairer) run(cmd *cobra.Command, args []string) (err error) {
	for _, day := range r.dates {
		if err := new(flags.Date).Set(day); err != nil {
			return fmt.Errorf("--day %s: %w", day, err)
		}
	}
	if r.dismisses && len(r.dates) == 0 {
		return errors.New("--dismiss needs --day, as in: repair datasource/sales --day 2026-12-25 --dismiss")
	}
	if r.only && len(r.dates) == 0 {
		return errors.New("--only needs --day, as in: repair output/month-to-date --day 2026-10-16 --only")
	}
	ctx := cmd.Context()
	if r.where, args, err = r.open(cmd, args); err != nil {
		return err
	}
	feeds, err := r.feeds(ctx, args)
	if err != nil {
		return err
	}
	defer r.where.finish(ctx)
	r.answers = bufio.NewScanner(cmd.InOrStdin())
	all, failure := daysOf(ctx, r.where, datasourcesFirst(feeds))
	for _, f := range all {
		if ctx.Err() != nil {
			return errors.Join(failure, errors.New("interrupted"))
		}
		failure = errors.Join(failure, r.repair(ctx, f))
	}
	if !r.hasWork && failure == nil {
		fmt.Fprintln(r.env.Out, "Nothing is owed.")
	}
	if r.hasWork && !r.isDry && !r.dismisses {
		r.printRemaining(ctx, datasourcesFirst(feeds))
	}
	return failure
}

// feeds returns the named ones with the Outputs that read them and the Datasources that they read, or else all.
func (r *repairer) feeds(ctx context.Context, names []string) ([]v1alpha1.Feed, error) {
	named, err := r.where.choose(ctx, names)
	if err != nil || len(names) == 0 || r.dismisses {
		return named, err
	}
	for _, f := range named {
		if output, ok := f.(*v1alpha1.Output); ok {
			for _, name := range readBeyondItsDay(output) {
				r.allDays[feedKey{output.Namespace, v1alpha1.KindDatasource, name}] = true
			}
		}
	}
	all, err := r.where.choose(ctx, nil)
	return slices.DeleteFunc(slices.Clone(all), func(f v1alpha1.Feed) bool {
		return !slices.ContainsFunc(named, func(n v1alpha1.Feed) bool { return keyOf(n) == keyOf(f) || reads(n, keyOf(f)) || reads(f, keyOf(n)) })
	}), err
}

// readBeyondItsDay returns the sources of which an Output may take the rows of other days than its own.
func readBeyondItsDay(output *v1alpha1.Output) []string {
	return slices.DeleteFunc(output.SourceNames(), func(name string) bool { return timing.DeliversOneDay(output, name) })
}

// reads reports whether a feed is an Output with that source.
func reads(f v1alpha1.Feed, source feedKey) bool {
	output, isOutput := f.(*v1alpha1.Output)
	return isOutput && source.kind == v1alpha1.KindDatasource && source.namespace == output.Namespace && slices.Contains(output.SourceNames(), source.name)
}

func (r *repairer) isChosen(date string) bool {
	return len(r.dates) == 0 || slices.Contains(r.dates, date)
}

func (r *repairer) troubled(f feedDays) []book.Day {
	takesAll := r.allDays[keyOf(f.feed)] && !r.only
	return slices.DeleteFunc(troubled(f.days), func(d book.Day) bool { return !takesAll && !r.isChosen(d.Date) })
}

// sayLeft names the days that --only keeps a source from loading, since the chosen delivery may lack just those.
func (r *repairer) sayLeft(f feedDays) {
	if !r.only || !r.allDays[keyOf(f.feed)] {
		return
	}
	var dates []string
	for _, d := range f.days {
		if d.State.IsTrouble() && !r.isChosen(d.Date) {
			dates = append(dates, d.Date)
		}
	}
	if len(dates) > 0 {
		r.say(f.feed, "leaves "+report.Count(len(dates), "other day")+" in trouble, as --only asks", []string{report.Some(dates, ", ")})
	}
}

// say prints what is about to be done to a feed, or in a dry run what would be.
func (r *repairer) say(f v1alpha1.Feed, what string, lines []string) {
	r.hasWork = true
	subject := reference.To(f)
	if r.cluster.AllNamespaces {
		subject += " in " + f.GetNamespace()
	}
	if verb, found := strings.CutPrefix(what, "will "); found && r.isDry {
		what = "would " + verb
	}
	fmt.Fprintf(r.env.Out, "%s: %s\n%s", subject, what, terminal.Indented(lines))
}

func (r *repairer) repair(ctx context.Context, f feedDays) error {
	var dates, lines []string
	var latest time.Time
	r.sayLeft(f)
	for _, d := range r.troubled(f) {
		line := strings.TrimSuffix(fmt.Sprintf("%s %s: %s", d.Date, d.State, detailOf(d, zoneOf(f.feed))), ": ")
		if d.State.IsTrouble() {
			dates, lines, latest = append(dates, d.Date), append(lines, line), d.At
		} else {
			r.say(f.feed, "a Run is held up, and no other can pass it", []string{line})
		}
	}
	for _, d := range f.days {
		if d.State == book.Pending && !d.Stuck && r.isChosen(d.Date) {
			r.say(f.feed, "a Run is queued, running or waiting to try again, and is left to finish", []string{d.Date + " Pending"})
		}
	}
	output, isOutput := f.feed.(*v1alpha1.Output)
	spec := v1alpha1.RunSpec{Task: v1alpha1.TaskRepair, Force: r.force}
	switch {
	case isOutput && !r.dismisses:
		return r.repairOutput(ctx, output, f.days)
	case len(dates) == 0:
		return nil
	case r.dismisses:
		r.say(f.feed, "will dismiss "+report.Count(len(dates), "day"), lines)
		spec = v1alpha1.RunSpec{Task: v1alpha1.TaskDismiss}
	default:
		r.say(f.feed, "will look again for what is owed of "+report.Count(len(dates), "day"), lines)
		r.repaired[keyOf(f.feed)] = true
		if repeatsRefresh(f.feed, latest, r.env.Now()) {
			spec.At = &metav1.Time{Time: latest}
		}
	}
	if len(r.dates) > 0 {
		spec.Days = dates
	}
	if r.isDry {
		return nil
	}
	return r.where.run(ctx, f.feed, spec)
}

// repeatsRefresh reports whether a Snapshot's repair is to have the at of the refresh that fell short. A new at could
// give it other names, and would make one more delivery.
func repeatsRefresh(f v1alpha1.Feed, at, now time.Time) bool {
	ds, ok := f.(*v1alpha1.Datasource)
	if !ok || ds.Spec.ModeOrDefault() != v1alpha1.ModeSnapshot || at.IsZero() {
		return false
	}
	cron := timing.ScheduleInForce(ds)
	return timing.ReadsByDate(&ds.Spec) || cron != nil && cron.Next(at).After(now)
}

func (r *repairer) repairOutput(ctx context.Context, output *v1alpha1.Output, before []book.Day) error {
	isAnySource := func(among map[feedKey]bool) bool {
		return slices.ContainsFunc(output.SourceNames(), func(name string) bool { return among[feedKey{output.Namespace, v1alpha1.KindDatasource, name}] })
	}
	follows := isAnySource(r.repaired)
	// A cluster keeps an Output's days up to date by itself, so only one in trouble is worth a pod.
	if !follows && len(r.files.Paths) == 0 && len(r.troubled(feedDays{output, before})) == 0 || len(before) == 0 && !follows {
		return nil
	}
	if !r.isDry {
		if err := r.where.run(ctx, output, v1alpha1.RunSpec{Task: v1alpha1.TaskSync}); err != nil {
			return err
		}
	}
	work, err := r.where.owed(ctx, output)
	if err != nil {
		return fmt.Errorf("%s: %w", reference.To(output), err)
	}
	owed := sortOwed(work, func(due book.Due) bool {
		// An Output's day need not be that of the source's rows, so what this call has just made outdated counts too.
		want, _ := timing.DeliveryWant(&output.Spec, due.At)
		wasOutdated := slices.ContainsFunc(before, func(d book.Day) bool { return d.Date == want.Day && d.State == book.StateOutdated })
		return r.isChosen(want.Day) || follows && !r.only && !isAnySource(r.allDays) && len(readBeyondItsDay(output)) > 0 && due.Revision > 1 && !wasOutdated
	})
	// On a cluster the manager sends these whatever the answer would be.
	if len(r.files.Paths) == 0 && !output.Spec.Suspend {
		isDue := func(due book.Due) bool { return slices.Contains(work.Due, due) }
		owed.wanted = slices.DeleteFunc(slices.Clone(owed.again), func(due book.Due) bool { return !isDue(due) })
		owed.again = slices.DeleteFunc(owed.again, isDue)
	}
	days, _ := r.where.days(ctx, output) // They only add reasons.
	chosen, failure := r.agree(output, owed, days)
	if r.isDry && follows {
		r.say(output, "will deliver what its sources' late files then make due, and ask before it sends anything again", nil)
	}
	for i := 0; i < len(chosen) && !r.isDry && ctx.Err() == nil; i++ {
		failure = errors.Join(failure, r.where.run(ctx, output, deliveryOf(chosen[i])))
	}
	return failure
}

// owedDeliveries are an Output's, by what repair does about them.
type owedDeliveries struct{ first, wanted, again, uncertain, held []book.Due }

func sortOwed(work book.Work, isChosen func(book.Due) bool) owedDeliveries {
	only := func(dues []book.Due, keeps func(book.Due) bool) []book.Due {
		dues = slices.DeleteFunc(slices.Clone(dues), func(due book.Due) bool { return !keeps(due) })
		slices.SortFunc(dues, byTime)
		return dues
	}
	certain := only(slices.Concat(work.Due, work.Manual), isChosen)
	isFirst := func(due book.Due) bool { return due.Revision == 1 || due.IsLate }
	return owedDeliveries{
		first: only(certain, isFirst), again: only(certain, func(due book.Due) bool { return !isFirst(due) }),
		uncertain: only(work.Uncertain, isChosen), held: only(work.Held, isChosen),
	}
}

func byTime(a, b book.Due) int { return a.At.Compare(b.At) }

// agree says what an Output owes, and returns, oldest first, the deliveries that are to be made.
func (r *repairer) agree(output *v1alpha1.Output, owed owedDeliveries, days []book.Day) (chosen []book.Due, failure error) {
	say := func(format string, dues []book.Due) bool {
		var lines []string
		for _, due := range dues {
			want, _ := timing.DeliveryWant(&output.Spec, due.At)
			line := fmt.Sprintf("%s, as the Run at %s", want.Day, due.At.In(zoneOf(output)).Format(minuteLayout))
			if i := slices.IndexFunc(days, func(d book.Day) bool { return d.Date == want.Day && d.Reason != "" }); i >= 0 {
				if days[i].FromRows && len(days[i].Names) > 0 {
					line += ": lacks " + report.Some(days[i].Names, "; ")
				}
				line += ": " + days[i].Reason
			}
			lines = append(lines, line)
		}
		if len(dues) > 0 {
			r.say(output, fmt.Sprintf(format, map[bool]string{true: "1 delivery", false: fmt.Sprint(len(dues), " deliveries")}[len(dues) == 1]), lines)
		}
		return len(dues) > 0
	}
	say("has to hold back %s, for data or for another Run", owed.held)
	repeats := "will repeat %s"
	if to := output.Spec.Database; to != nil && to.Mode == v1alpha1.LoadInsert {
		// A --day that was copied from the page has not met the advice below.
		repeats += ", and an Insert adds the rows again: remove the old ones first"
		// A blanket --yes must not double a table's rows.
		isNamed := func(due book.Due) bool {
			want, _ := timing.DeliveryWant(&output.Spec, due.At)
			return slices.Contains(r.dates, want.Day)
		}
		say("leaves %s, since an Insert would add the rows again: remove the old ones, and name the day with --day", slices.DeleteFunc(slices.Clone(owed.again), isNamed))
		owed.again = slices.DeleteFunc(owed.again, func(due book.Due) bool { return !isNamed(due) })
	}
	if say("will make %s", owed.first) {
		chosen = owed.first
	}
	if say("will repeat %s, as redeliver asks", owed.wanted) {
		chosen = append(chosen, owed.wanted...)
	}
	for _, risky := range []struct {
		format string
		dues   []book.Due
	}{{repeats, owed.again}, {"will make %s that may have arrived already", owed.uncertain}} {
		if !say(risky.format, risky.dues) {
			continue
		}
		agreed, err := r.ask(output)
		if failure = cmp.Or(failure, err); agreed {
			chosen = append(chosen, risky.dues...)
		}
	}
	slices.SortFunc(chosen, byTime)
	return chosen, failure
}

func (r *repairer) ask(output v1alpha1.Feed) (agreed bool, _ error) {
	if r.yes || r.isDry {
		return true, nil
	}
	fmt.Fprint(r.env.Err, "The receiver may act on a second copy. Send? [y/N] ")
	hasAnswer := r.answers.Scan()
	if !hasAnswer || !r.env.err.IsTerminal {
		fmt.Fprintln(r.env.Err)
	}
	if !hasAnswer {
		return false, fmt.Errorf("%s: nothing was sent again, since there was no answer: add --yes", reference.To(output))
	}
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(r.answers.Text()))), nil
}

func (r *repairer) printRemaining(ctx context.Context, feeds []v1alpha1.Feed) {
	all, _ := daysOf(ctx, r.where, feeds) // The same error has been reported.
	for i := range all {
		all[i].days = r.troubled(all[i])
	}
	if slices.ContainsFunc(all, func(f feedDays) bool { return len(f.days) > 0 }) {
		fmt.Fprintln(r.env.Out, "\nStill in trouble:")
		printDays(r.env.out, all, r.cluster.AllNamespaces)
		fmt.Fprintln(r.env.Out, "\nFor a day that is not coming, add --day DATE --dismiss.")
	}
}
