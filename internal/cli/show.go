package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/flags"
	"daybook.dev/daybook/internal/cli/manifest"
	"daybook.dev/daybook/internal/cli/queries"
	"daybook.dev/daybook/internal/cli/reference"
	"daybook.dev/daybook/internal/cli/remote"
	"daybook.dev/daybook/internal/cli/terminal"
	"daybook.dev/daybook/internal/protocol/report"
)

// shower carries out one call of sql, or of show, which is sql with one table and no query.
type shower struct {
	placeFlags
	at     flags.Time
	limit  int
	output *string
}

func showCommand(env Env) *cobra.Command {
	s := &shower{}
	return s.withFlags(env, &cobra.Command{
		Use:   "show [-f FILE...] NAME",
		Short: "Print the rows of a Datasource's table",
		Long: "Print the rows of a Datasource's table. On a cluster pods read them, and pass them through their logs,\n" +
			"encrypted to a key that only this process has.",
		Example: `  kubectl daybook show sales --limit 10
  kubectl daybook show sales -o csv > sales.csv
  kubectl daybook show -f sales.yaml sales --volume daybook-tables=./tables`,
		RunE:              s.show,
		ValidArgsFunction: flags.CompleteFeeds(&s.cluster, &s.files, v1alpha1.KindDatasource),
	})
}

func sqlCommand(env Env) *cobra.Command {
	s := &shower{}
	cmd := s.withFlags(env, &cobra.Command{
		Use:   "sql [-f FILE...] QUERY",
		Short: "Run a SELECT over Datasources' tables",
		Long: "Run one SELECT, in DuckDB's SQL, over the tables of a namespace's Datasources. A name with a dash or a dot needs\n" +
			"double quotes. On a cluster pods run it, and its rows come back encrypted, as those of show do.",
		Example: `  kubectl daybook sql 'SELECT product, sum(amount) FROM sales GROUP BY ALL'
  kubectl daybook sql 'DESCRIBE sales'
  kubectl daybook sql 'SELECT count(*) FROM "web-orders"' --at 2026-10-17
  kubectl daybook sql -f sales.yaml 'FROM sales WHERE amount > 100' -o csv > large.csv`,
		RunE:              s.sql,
		ValidArgsFunction: cobra.NoFileCompletions,
	})
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if strings.Contains(err.Error(), "\n") {
			return errors.New(`a query that begins with a comment looks like a flag: put it last, after --, as in sql -- "$(cat query.sql)"`)
		}
		return cmd.Root().FlagErrorFunc()(cmd, err)
	})
	return cmd
}

func (s *shower) withFlags(env Env, cmd *cobra.Command) *cobra.Command {
	s.env, s.output = env, flags.Output(cmd, "table", "csv", "json")
	s.files.Register(cmd, env.Getenv)
	s.cluster.Register(cmd)
	flags.RegisterLimits(cmd) // Unused, but it lets run and show be given the same flags.
	s.volumes = flags.Volumes(cmd)
	cmd.Flags().Var(&s.at, "at", "read tables as their refreshes up to this time left them: RFC 3339, or a date for its local midnight")
	cmd.Flags().IntVar(&s.limit, "limit", 0, "print only so many rows (default all)")
	cmd.PreRunE = func(*cobra.Command, []string) error { return flags.AtLeast("--limit", s.limit, 0) }
	return cmd
}

func (s *shower) show(cmd *cobra.Command, args []string) error {
	where, names, err := s.open(cmd, args)
	if err = cmp.Or(err, oneArgument("Datasource's name")(cmd, names)); err != nil {
		return err
	}
	return s.print(cmd.Context(), where, names, queries.Typed{})
}

func (s *shower) sql(cmd *cobra.Command, args []string) error {
	// A shell makes arguments of -f *.yaml.
	var files, texts []string
	for _, arg := range args {
		if _, err := os.Stat(arg); err == nil && manifest.HasExtension(arg) && len(s.files.Paths) > 0 {
			files = append(files, arg)
		} else {
			texts = append(texts, arg)
		}
	}
	if err := oneArgument("query")(cmd, texts); err != nil {
		return err
	}
	typed, err := queries.ParseTyped(cmd.Context(), texts[0])
	if err != nil {
		return err
	}
	where, _, err := s.open(cmd, files)
	if err != nil {
		return err
	}
	var names []string
	for _, name := range typed.Datasources {
		names = append(names, "datasource/"+name)
	}
	return s.print(cmd.Context(), where, names, typed)
}

// print finds each Datasource with the caller's own rights, and prints the query's result or, with no query, the one table.
func (s *shower) print(ctx context.Context, where place, names []string, typed queries.Typed) error {
	var feeds []v1alpha1.Feed
	for _, name := range names {
		found, err := where.find(ctx, name, v1alpha1.KindDatasource)
		if err != nil {
			return err
		}
		feeds = append(feeds, found)
	}
	first := feeds[0].(*v1alpha1.Datasource)
	at := s.at.In(first.Spec.TimeZone, s.env.Now())
	what := v1alpha1.ShowSpec{Query: typed.Query(at.In(zoneOf(first)))}
	for _, other := range feeds[1:] {
		if other.GetNamespace() != first.Namespace {
			return fmt.Errorf("%s is in namespace %s and %s in %s: a query reads only one namespace, which -n chooses",
				reference.To(first), first.Namespace, reference.To(other), other.GetNamespace())
		}
		what.With = append(what.With, v1alpha1.ShownTable{Name: other.GetName()})
	}
	if zone := zoneOf(first).String(); slices.ContainsFunc(feeds, func(f v1alpha1.Feed) bool { return zoneOf(f).String() != zone }) {
		fmt.Fprintf(s.env.Err, "warning: the Datasources have different time zones: the query uses %s, that of %s\n", zone, reference.To(first))
	}
	if s.at.String() != "" {
		what.AsOf = new(metav1.NewTime(at))
	}
	if s.limit > 0 {
		what.Limit = max(0, int64(s.limit)+1) // One more row tells whether the result was cut. The largest limit is none.
	}
	out := bufio.NewWriter(s.env.Out)
	printer := &terminal.FirstRows{RowPrinter: terminal.NewRowPrinter(*s.output, out), Limit: s.limit}
	var target terminal.RowPrinter = printer
	if typed.Describes {
		target, what.Limit = terminal.ColumnList{RowPrinter: printer}, 1
	}
	if err := where.rows(ctx, first, what, target); err != nil {
		return err
	}
	err := errors.Join(printer.End(), out.Flush())
	if printer.IsCut() {
		fmt.Fprintf(s.env.Err, "warning: there are more rows than --limit %d\n", s.limit)
	}
	return err
}

func (o onFiles) rows(ctx context.Context, ds *v1alpha1.Datasource, what v1alpha1.ShowSpec, printer terminal.RowPrinter) error {
	return o.runner.Show(ctx, ds, what, printer.Begin, printer.Row)
}

func (o *onCluster) rows(ctx context.Context, ds *v1alpha1.Datasource, what v1alpha1.ShowSpec, printer terminal.RowPrinter) error {
	progress := o.env.progress()
	defer progress.Clear()
	hasBegun := false
	err := o.remote.Show(ctx, ds, what, remote.Observer{Changed: func(run *v1alpha1.Run) {
		switch {
		case run.Ended():
			progress.Clear()
		case hasBegun && o.env.out.IsTerminal: // It would draw over the rows.
		case o.env.err.CanRedraw && !hasBegun || remote.IsHeldUp(run):
			progress.Show(reference.To(ds), remote.Message(run), report.Progress{})
		}
	}}, func(part *report.Shown) error {
		if !hasBegun {
			if err := printer.Begin(part.Columns); err != nil {
				return err
			}
		}
		hasBegun = true
		for _, row := range part.Rows {
			if err := printer.Row(row); err != nil {
				return err
			}
		}
		return nil
	})
	switch {
	case errors.Is(err, report.ErrGap):
		return fmt.Errorf("%w, as its node keeps less than the usual 10Mi: raise the kubelet's containerLogMaxSize, or ask for fewer with --limit", err)
	case err != nil && ctx.Err() != nil:
		return errors.New("interrupted")
	}
	return err
}
