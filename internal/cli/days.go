package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/book"
	"daybook.dev/daybook/internal/cli/flags"
	"daybook.dev/daybook/internal/cli/reference"
	"daybook.dev/daybook/internal/cli/terminal"
	"daybook.dev/daybook/internal/plan/timing"
	"daybook.dev/daybook/internal/protocol/report"
)

// maxUnknownDays keeps a mistyped year from filling a screen with days that the book does not have.
const maxUnknownDays = 1000

// dayLine is a day as -o json gives it.
type dayLine struct {
	Namespace string         `json:"namespace"`
	Feed      string         `json:"feed"`
	Day       string         `json:"day"`
	State     book.State     `json:"state"`
	Trouble   bool           `json:"trouble"`
	Rows      int64          `json:"rows"`
	Missing   int            `json:"missing"`
	Names     []string       `json:"names"`
	Reason    string         `json:"reason"`
	Times     []book.Stretch `json:"times,omitempty"`
	Cut       bool           `json:"cut,omitempty"`
	Revision  int            `json:"revision,omitempty"`
	Uncertain bool           `json:"uncertain,omitempty"`
}

// feedDays is some of a feed's days.
type feedDays struct {
	feed v1alpha1.Feed
	days []book.Day
}

// dayLister carries out one call of days.
type dayLister struct {
	placeFlags
	span        flags.Span
	onlyTrouble bool
	output      *string
}

func daysCommand(env Env) *cobra.Command {
	l := &dayLister{}
	cmd := &cobra.Command{
		Use:   "days [-f FILE...] [KIND/NAME...]",
		Short: "Show which days are complete, and which are in trouble",
		Example: `  kubectl daybook days datasource/sales
  kubectl daybook days -A --trouble
  kubectl daybook days -f sales.yaml --from 2026-10-01 --to 2026-11-01 -o json`,
		RunE: l.run,
	}
	l.register(cmd, env, "")
	l.cluster.RegisterAllNamespaces(cmd)
	l.span.Register(cmd)
	l.output = flags.Output(cmd, "text", "table", "json", "yaml")
	cmd.Flags().BoolVar(&l.onlyTrouble, "trouble", false, "list only the days in trouble")
	return cmd
}

func (l *dayLister) run(cmd *cobra.Command, args []string) error {
	first, last, err := l.span.Days()
	if err != nil {
		return err
	}
	where, names, err := l.open(cmd, args)
	if err != nil {
		return err
	}
	feeds, err := where.choose(cmd.Context(), names)
	if err != nil {
		return err
	}
	all, failure := daysOf(cmd.Context(), where, feeds)
	for _, f := range all {
		if status := f.feed.FeedStatus().Book; status.Behind {
			fmt.Fprintf(l.env.Err, "warning: %s: the cluster has yet to fetch some of its days from the journal\n", reference.To(f.feed))
		}
	}
	for i, f := range all {
		today := l.env.Now().In(zoneOf(f.feed)).Format(time.DateOnly)
		all[i].days = slices.DeleteFunc(withUnknown(timing.BusinessOf(f.feed).WithClosed(f.days), first, min(cmp.Or(last, today), today)), func(d book.Day) bool {
			return d.Date < first || last != "" && d.Date > last || l.onlyTrouble && !d.InTrouble()
		})
	}
	out := bufio.NewWriter(l.env.out)
	screen := l.env.out
	screen.Writer = out
	switch {
	case *l.output == "json" || *l.output == "yaml":
		return errors.Join(failure, terminal.PrintData(l.env.Out, *l.output, dayLines(all)))
	case countDays(all) == 0 && failure == nil:
		fmt.Fprintf(l.env.Err, "No days%s found.\n", map[bool]string{true: " in trouble"}[l.onlyTrouble])
		return nil
	case *l.output == "text" && screen.IsTerminal && len(feeds) == 1 && len(all) == 1 && !l.onlyTrouble:
		printCalendar(screen, all[0], first == "")
	default:
		printDays(screen, all, l.cluster.AllNamespaces)
	}
	if screen.IsTerminal || l.onlyTrouble {
		suggestRepair(screen, where, all)
	}
	return errors.Join(failure, out.Flush())
}

// daysOf goes on after a feed whose days cannot be read.
func daysOf(ctx context.Context, where place, feeds []v1alpha1.Feed) ([]feedDays, error) {
	all, failures := make([]feedDays, len(feeds)), make([]error, len(feeds))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range feeds {
		readers.Go(func() error {
			if days, err := where.days(ctx, f); err != nil {
				failures[i] = fmt.Errorf("%s: %w", reference.To(f), err)
			} else {
				all[i] = feedDays{f, days}
			}
			return nil
		})
	}
	_ = readers.Wait()
	all = slices.DeleteFunc(all, func(f feedDays) bool { return f.feed == nil })
	slices.SortStableFunc(all, func(a, b feedDays) int { return cmp.Compare(a.feed.GetNamespace(), b.feed.GetNamespace()) })
	return all, errors.Join(failures...)
}

// withUnknown adds the days from first that are before the book's, up to last.
func withUnknown(days []book.Day, first, last string) []book.Day {
	var unknown []book.Day
	date, err := time.Parse(time.DateOnly, first)
	for ; err == nil && len(unknown) < maxUnknownDays; date = date.AddDate(0, 0, 1) {
		day := date.Format(time.DateOnly)
		if day > last || len(days) > 0 && day >= days[0].Date {
			break
		}
		unknown = append(unknown, book.Day{Date: day, State: book.Unknown})
	}
	if unknown == nil {
		return days
	}
	return append(unknown, days...)
}

func troubled(days []book.Day) []book.Day {
	return slices.DeleteFunc(slices.Clone(days), func(d book.Day) bool { return !d.InTrouble() })
}

func countDays(all []feedDays) (count int) {
	for _, f := range all {
		count += len(f.days)
	}
	return count
}

func dayLines(all []feedDays) []dayLine {
	lines, none := make([]dayLine, 0, countDays(all)), []string{}
	for _, f := range all {
		feed := reference.To(f.feed)
		for _, d := range f.days {
			if d.Names == nil {
				d.Names = none
			}
			lines = append(lines, dayLine{f.feed.GetNamespace(), feed, d.Date, d.State, d.InTrouble(), d.Rows, d.Missing, d.Names, d.Reason, d.Times, d.Cut, d.Revision, d.Uncertain})
		}
	}
	return lines
}

func printDays(out terminal.Screen, all []feedDays, withNamespace bool) {
	skip := map[bool]int{false: 1}[withNamespace]
	rows := append(make([]terminal.Row, 0, countDays(all)+1), terminal.Row{Cells: []string{"NAMESPACE", "FEED", "DAY", "STATE", "ROWS", "DETAIL"}[skip:]})
	for _, f := range all {
		feed, zone := reference.To(f.feed), zoneOf(f.feed)
		for _, d := range f.days {
			count := ""
			if d.Rows > 0 || d.State == book.Complete {
				count = strconv.FormatInt(d.Rows, 10)
			}
			rows = append(rows, terminal.Row{Colour: lookOf(d).Colour, Cells: []string{f.feed.GetNamespace(), feed, d.Date, string(d.State), count, detailOf(d, zone)}[skip:]})
		}
	}
	if len(rows) > 1 {
		terminal.PrintTable(out, rows)
	}
}

// detailOf says what a day lacks, and why.
func detailOf(d book.Day, zone *time.Location) string {
	var parts, times []string
	for _, s := range d.Times {
		times = append(times, strings.Join(slices.Compact([]string{s.First.In(zone).Format("15:04"), s.Last.In(zone).Format("15:04")}), "–"))
	}
	// Most days have one time, which is not worth naming.
	if len(times) > 1 || len(times) == 1 && !d.Times[0].First.Equal(d.At) {
		parts = append(parts, "at "+report.Some(times, ", "))
	}
	if len(d.Names) > 0 {
		parts = append(parts, "lacks "+report.Some(d.Names, "; "))
	} else if d.Missing > 0 && d.Cut {
		parts = append(parts, "lacks "+report.Count(d.Missing, "value"))
	}
	if d.Reason != "" {
		parts = append(parts, d.Reason)
	}
	if d.Revision > 1 && !d.InTrouble() {
		parts = append(parts, fmt.Sprint("revision ", d.Revision))
	}
	return strings.Join(parts, ": ")
}

// looks give each state a mark of its own, for a terminal with no colours.
var looks = map[book.State]terminal.Look{
	book.Complete: {Mark: '✓', Colour: terminal.Green}, book.Incomplete: {Mark: '~', Colour: terminal.Yellow},
	book.Missing: {Mark: '!', Colour: terminal.Red}, book.StateFailed: {Mark: '✗', Colour: terminal.Red},
	book.StateOutdated: {Mark: '*', Colour: terminal.Yellow}, book.Pending: {Mark: '…'}, book.StateSkipped: {Mark: '-'}, book.Unknown: {Mark: '?'},
}

func lookOf(d book.Day) terminal.Look {
	look := looks[d.State]
	if look.Name = string(d.State); d.Stuck {
		look.Colour = terminal.Red
	}
	return look
}

// printCalendar draws a feed's months, or with isRecent the last three, and then lists all its days in trouble.
func printCalendar(out terminal.Screen, f feedDays, isRecent bool) {
	byDate := map[string]terminal.Look{}
	for _, d := range f.days {
		byDate[d.Date] = lookOf(d)
	}
	first, _ := time.Parse(time.DateOnly, f.days[0].Date) // The book holds only dates.
	last, _ := time.Parse(time.DateOnly, f.days[len(f.days)-1].Date)
	if recent := last.AddDate(0, -2, 1-last.Day()); isRecent && first.Before(recent) {
		first = recent
	}
	terminal.PrintCalendar(out, first, last, byDate)
	if f.days = troubled(f.days); len(f.days) > 0 {
		fmt.Fprintln(out)
		printDays(out, []feedDays{f}, false)
	}
}

// suggestRepair prints a command for each namespace with days in trouble.
func suggestRepair(out terminal.Screen, where place, all []feedDays) {
	var feeds []v1alpha1.Feed
	for _, f := range all {
		if slices.ContainsFunc(f.days, func(d book.Day) bool { return d.State.IsTrouble() }) {
			feeds = append(feeds, f.feed)
		}
	}
	printRepairs(out, feeds, where.scope)
}

// printRepairs takes feeds in the order of their namespaces.
func printRepairs(out terminal.Screen, feeds []v1alpha1.Feed, scope func(namespace string) string) {
	const maxNames = 3
	var commands []string
	for len(feeds) > 0 {
		namespace, count := feeds[0].GetNamespace(), 1
		for count < len(feeds) && feeds[count].GetNamespace() == namespace {
			count++
		}
		words := []string{"kubectl", "daybook", "repair"}
		if count <= maxNames {
			words = append(words, reference.ToEach(feeds[:count])...)
		}
		commands, feeds = append(commands, terminal.ShellWords(words...)+" "+scope(namespace)), feeds[count:]
	}
	if len(commands) > 0 {
		fmt.Fprintf(out, "\nOnce the cause is gone, fix with:\n%s", terminal.Indented(commands))
	}
}
