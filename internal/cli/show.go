package cli

import (
	"bufio"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/flags"
	"daybook.dev/daybook/internal/cli/local"
	"daybook.dev/daybook/internal/cli/reference"
	"daybook.dev/daybook/internal/cli/remote"
	"daybook.dev/daybook/internal/cli/terminal"
	"daybook.dev/daybook/internal/protocol/report"
)

// shower carries out one call of show.
type shower struct {
	placeFlags
	limit  int
	output *string
}

func showCommand(env Env) *cobra.Command {
	s := &shower{placeFlags: placeFlags{env: env}}
	cmd := &cobra.Command{
		Use:   "show [-f FILE...] NAME",
		Short: "Print the rows of a Datasource's table",
		Long: "Print the rows of a Datasource's table. On a cluster pods read them, and pass them through their logs,\n" +
			"encrypted to a key that only this process has.",
		Example: `  kubectl daybook show sales --limit 10
  kubectl daybook show sales -o csv > sales.csv
  kubectl daybook show -f sales.yaml sales --volume daybook-tables=./tables`,
		RunE:              s.run,
		ValidArgsFunction: flags.CompleteFeeds(&s.cluster, &s.files, v1alpha1.KindDatasource),
	}
	s.output = flags.Output(cmd, "table", "csv", "json")
	s.files.Register(cmd, env.Getenv)
	s.cluster.Register(cmd)
	flags.RegisterLimits(cmd) // Unused, but it lets run and show be given the same flags.
	s.volumes = flags.Volumes(cmd)
	cmd.Flags().IntVar(&s.limit, "limit", 0, "print only so many rows (default all)")
	return cmd
}

func (s *shower) run(cmd *cobra.Command, args []string) error {
	if err := flags.AtLeast("--limit", s.limit, 0); err != nil {
		return err
	}
	read := s.fromFiles
	if len(s.files.Paths) == 0 {
		read = s.fromCluster
	}
	out := bufio.NewWriter(s.env.Out)
	printer := terminal.NewRowPrinter(*s.output, out)
	if err := read(cmd, args, printer); err != nil {
		return err
	}
	return errors.Join(printer.End(), out.Flush())
}

func (s *shower) fromFiles(cmd *cobra.Command, args []string, printer terminal.RowPrinter) error {
	s.cluster.WarnIfSet(s.env.Err)
	loaded, names, err := s.files.Load(cmd, args)
	if err != nil {
		return err
	}
	if err := errors.Join(loaded.Err(), oneArgument("Datasource's name")(cmd, names)); err != nil {
		return err
	}
	table, err := loaded.Table(s.files.Namespace, names[0])
	if err != nil {
		return err
	}
	s.volumes.WarnOfUnknown(s.env.Err, loaded)
	here := local.Runner{Manifests: loaded, Volumes: s.volumes, Now: s.env.Now}
	return here.Show(cmd.Context(), table, s.limit, printer.Begin, printer.Row)
}

func (s *shower) fromCluster(cmd *cobra.Command, args []string, printer terminal.RowPrinter) error {
	args = reference.JoinKinds(args)
	if err := errors.Join(oneArgument("Datasource's name")(cmd, args), flags.RefuseWithoutFiles(cmd, "volume", "max-values", "max-api-calls")); err != nil {
		return err
	}
	cluster, namespace, err := s.cluster.Connect()
	if err != nil {
		return err
	}
	found, err := cluster.Find(cmd.Context(), namespace, args[0], v1alpha1.KindDatasource)
	if err != nil {
		return err
	}
	progress := s.env.progress()
	defer progress.Clear()
	hasBegun := false
	err = cluster.Show(cmd.Context(), found, v1alpha1.ShowSpec{Limit: int64(s.limit)}, remote.Observer{Changed: func(run *v1alpha1.Run) {
		switch {
		case run.Ended():
			progress.Clear()
		case hasBegun && s.env.out.IsTerminal: // It would draw over the rows.
		case s.env.err.CanRedraw && !hasBegun || remote.IsHeldUp(run):
			progress.Show(reference.To(found), remote.Message(run), report.Progress{})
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
	case err != nil && cmd.Context().Err() != nil:
		return errors.New("interrupted")
	}
	return err
}
