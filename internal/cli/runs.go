package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/cli/flags"
	"daybook.dev/daybook/internal/cli/reference"
	"daybook.dev/daybook/internal/cli/remote"
	"daybook.dev/daybook/internal/cli/terminal"
	"daybook.dev/daybook/internal/controller/status"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/lookup"
	"daybook.dev/daybook/internal/protocol/report"
)

// detailLength keeps a row of runs to about one line.
const detailLength = 100

// lister carries out one call of runs.
type lister struct {
	env         Env
	flags       flags.Cluster
	output      *string
	onlyTrouble bool
}

func runsCommand(env Env) *cobra.Command {
	l := &lister{env: env}
	cmd := &cobra.Command{
		Use:   "runs [KIND/NAME...]",
		Short: "List Runs by time, with the command that fixes what failed or lacks values",
		Example: `  kubectl daybook runs
  kubectl daybook runs datasource/sales -o wide
  kubectl daybook runs -A --trouble`,
		RunE:              l.run,
		ValidArgsFunction: flags.CompleteFeeds(&l.flags, nil, ""),
	}
	l.flags.Register(cmd)
	l.flags.RegisterAllNamespaces(cmd)
	l.output = flags.Output(cmd, "table", "wide", "json", "yaml", "name")
	cmd.Flags().BoolVar(&l.onlyTrouble, "trouble", false, "list only the Runs that failed or lack values, and whose days are still in trouble")
	return cmd
}

func (l *lister) run(cmd *cobra.Command, args []string) error {
	if l.flags.AllNamespaces && len(args) > 0 {
		return errNameInAllNamespaces
	}
	cluster, namespace, err := l.flags.Connect()
	if err != nil {
		return err
	}
	histories, err := fetchHistories(cmd.Context(), cluster, namespace, args, l.env.Now())
	if err != nil {
		return err
	}
	var runs []*v1alpha1.Run
	var unexplained []feedDays
	var toRepair []v1alpha1.Feed
	rows := []terminal.Row{{Cells: l.columns("NAMESPACE", "FEED", "AT", "RESULT", "ROWS", "TOOK", "NUMBER", "NAME", "DETAIL")}}
	for _, h := range histories {
		rest := troubled(h.days)
		if slices.ContainsFunc(rest, func(d book.Day) bool { return d.State.IsTrouble() }) {
			toRepair = append(toRepair, h.feed)
		}
		for i := range h.runs {
			run := &h.runs[i]
			own := h.daysOf(run, l.env.Now())
			if len(troubled(own)) > 0 || !l.onlyTrouble {
				runs, rows = append(runs, run), append(rows, l.row(h.feed, run, own))
			}
			rest = slices.DeleteFunc(rest, func(d book.Day) bool {
				return slices.ContainsFunc(own, func(o book.Day) bool { return o.Date == d.Date })
			})
		}
		if len(rest) > 0 {
			unexplained = append(unexplained, feedDays{h.feed, rest})
		}
	}
	switch {
	case *l.output != "table" && *l.output != "wide":
		return printRuns(l.env.Out, *l.output, runs)
	case len(runs) == 0:
		fmt.Fprintf(l.env.Err, "No Runs%s found in %s.\n", map[bool]string{true: " in trouble"}[l.onlyTrouble],
			map[bool]string{true: "any namespace", false: "namespace " + namespace}[namespace == ""])
	default:
		terminal.PrintTable(l.env.out, rows)
	}
	if len(unexplained) > 0 {
		fmt.Fprintln(l.env.Out, "\nDays in trouble that no Run shows:")
		printDays(l.env.out, unexplained, l.flags.AllNamespaces)
	}
	printRepairs(l.env.out, toRepair, l.flags.Scope)
	return nil
}

// columns keeps those that the flags ask for.
func (l *lister) columns(cells ...string) []string {
	if *l.output != "wide" {
		cells = slices.Delete(cells, len(cells)-3, len(cells)-1)
	}
	if !l.flags.AllNamespaces {
		cells = cells[1:]
	}
	return cells
}

func (l *lister) row(feed v1alpha1.Feed, run *v1alpha1.Run, days []book.Day) terminal.Row {
	result, detail, rows, took := cmp.Or(string(run.Status.Phase), string(v1alpha1.RunPending)), remote.Message(run), "", ""
	switch {
	case lacksValues(run):
		result, detail = "Incomplete", report.Missing(run.Status.Result.Missing)
	case run.Status.Phase == v1alpha1.RunSucceeded && *l.output != "wide" && run.Status.Result != nil && run.Status.Result.RowsWritten > 0:
		detail = strings.Join(run.Status.Result.Written, ", ")
	}
	var marks []string
	colour := colourOf(run)
	if run.Spec.DryRun {
		marks, colour = append(marks, "dry run"), terminal.Plain
	} else if run.Spec.Backfill {
		marks = append(marks, "backfill")
	}
	if run.Spec.Task != "" {
		marks = append(marks, strings.ToLower(string(run.Spec.Task)))
	}
	if len(days) > 0 && len(troubled(days)) == 0 {
		marks, colour = append(marks, "superseded"), terminal.Plain
	}
	if len(marks) > 0 {
		result += " (" + strings.Join(marks, ", ") + ")"
	}
	if run.Status.Result != nil && run.Status.Phase == v1alpha1.RunSucceeded && !run.Spec.DryRun {
		rows = strconv.FormatInt(run.Status.Result.RowsWritten, 10)
	}
	if start, end := run.Status.StartTime, run.Status.CompletionTime; start != nil && end != nil {
		took = duration.HumanDuration(end.Sub(start.Time))
	}
	if *l.output != "wide" {
		detail = placeholders.Shorten(detail, detailLength)
	}
	at := run.At().In(zoneOf(feed)).Format("Mon " + minuteLayout + " MST")
	return terminal.Row{Colour: colour, Cells: l.columns(run.Namespace, reference.To(feed), at, result, rows, took, strconv.FormatInt(run.Status.Number, 10), run.Name, detail)}
}

// runHistory is a feed's days, and its Runs in the order of their times. Of a feed that is gone only the name is known.
type runHistory struct {
	feedDays
	runs []v1alpha1.Run
}

// daysOf returns what the book now says of the days of a Run that failed, lacks values or is stuck. Any other has none.
func (h runHistory) daysOf(run *v1alpha1.Run, now time.Time) []book.Day {
	isStuck := !run.Ended() && status.Stuck(run, now) != ""
	if !status.StandsForItsDays(run) || run.Status.Phase != v1alpha1.RunFailed && !lacksValues(run) && !isStuck {
		return nil
	}
	first, last := status.DaysAt(h.feed, run.At())
	days := slices.DeleteFunc(slices.Clone(h.days), func(d book.Day) bool { return d.Date < first || d.Date > last || d.State == book.Unknown })
	for i, d := range days {
		// An Output's day has a time for each Run, and its trouble may be another's.
		isOwn := func(s book.Stretch) bool { return !run.At().Before(s.First) && !run.At().After(s.Last) }
		if run.Spec.OutputRef != nil && !isStuck && len(d.Times) > 0 && !d.Cut && len(h.feed.FeedStatus().Book.Notices) == 0 && !slices.ContainsFunc(d.Times, isOwn) {
			days[i] = book.Day{State: book.Complete}
		}
	}
	return days
}

// fetchHistories returns those of the named feeds, or of all, sorted by namespace and name.
func fetchHistories(ctx context.Context, cluster *remote.Cluster, namespace string, references []string, now time.Time) (histories []runHistory, _ error) {
	feeds, err := namedOrAll(ctx, cluster, namespace, references)
	if err != nil {
		return nil, err
	}
	runs, err := cluster.Runs(ctx, namespace)
	if err != nil {
		return nil, err
	}
	grouped := runsByFeed(runs)
	for _, f := range feeds {
		days, _ := remote.Days(f, grouped[keyOf(f)], now) // The Runs are worth listing without a damaged copy, and days reports it.
		histories = append(histories, runHistory{feedDays{f, days}, grouped[keyOf(f)]})
		delete(grouped, keyOf(f))
	}
	for key, orphans := range grouped {
		if f := lookup.NewFeed(key.kind); len(references) == 0 {
			f.SetNamespace(key.namespace)
			f.SetName(key.name)
			histories = append(histories, runHistory{feedDays{feed: f}, orphans})
		}
	}
	for _, h := range histories {
		// Runs that have no number yet come last.
		slices.SortFunc(h.runs, func(a, b v1alpha1.Run) int {
			return cmp.Or(a.At().Compare(b.At()), cmp.Compare(cmp.Or(a.Status.Number, math.MaxInt64), cmp.Or(b.Status.Number, math.MaxInt64)))
		})
	}
	slices.SortFunc(histories, func(a, b runHistory) int {
		return cmp.Or(cmp.Compare(a.feed.GetNamespace(), b.feed.GetNamespace()), cmp.Compare(reference.To(a.feed), reference.To(b.feed)))
	})
	return histories, nil
}
