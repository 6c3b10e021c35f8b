package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/flags"
)

// rollbacker carries out one call of rollback.
type rollbacker struct {
	placeFlags
	to    flags.Time
	isDry bool
}

func rollbackCommand(env Env) *cobra.Command {
	r := &rollbacker{}
	cmd := &cobra.Command{
		Use:   "rollback [-f FILE...] NAME --to TIME",
		Short: "Put a Datasource's table back as an earlier refresh left it",
		Long: "Make the snapshot of the last refresh with an at up to --to the current one, in a new commit. The days that\n" +
			"this undoes are owed again. The files of the first undone refresh are not read again until they change.",
		Example: `  kubectl daybook rollback sales --to 2026-10-17T02:30:00+02:00 --dry-run
  kubectl daybook rollback -f sales.yaml sales --to 2026-10-18`,
		RunE: r.run,
	}
	r.register(cmd, env, v1alpha1.KindDatasource)
	cmd.Flags().Var(&r.to, "to", "the latest time whose refresh stays: RFC 3339, or a date for its local midnight")
	cmd.Flags().BoolVar(&r.isDry, "dry-run", false, "say what would be undone, and change nothing")
	return cmd
}

func (r *rollbacker) run(cmd *cobra.Command, args []string) error {
	if r.to.String() == "" {
		return errors.New("rollback needs --to, as in: rollback sales --to 2026-10-17T02:30:00+02:00")
	}
	ctx := cmd.Context()
	where, names, err := r.open(cmd, args)
	if err = cmp.Or(err, oneArgument("Datasource's name")(cmd, names)); err != nil {
		return err
	}
	ds, err := where.find(ctx, names[0], v1alpha1.KindDatasource)
	if err != nil {
		return err
	}
	defer where.finish(ctx)
	to := metav1.NewTime(r.to.In(ds.FeedSpec().TimeZone, r.env.Now()))
	if err := where.run(ctx, ds, v1alpha1.RunSpec{Task: v1alpha1.TaskRollback, RollbackTo: &to, DryRun: r.isDry}); err != nil || r.isDry {
		return err
	}
	affected := []v1alpha1.Feed{ds}
	feeds, failure := where.choose(ctx, nil)
	for _, f := range feeds {
		// On a cluster the manager has the Outputs compare what they delivered.
		if len(r.files.Paths) > 0 && reads(f, keyOf(ds)) {
			affected, failure = append(affected, f), errors.Join(failure, where.run(ctx, f, v1alpha1.RunSpec{Task: v1alpha1.TaskSync}))
		}
	}
	all, err := daysOf(ctx, where, affected)
	for i := range all {
		all[i].days = troubled(all[i].days)
	}
	if countDays(all) > 0 {
		fmt.Fprintln(r.env.Out, "\nNow in trouble:")
		printDays(r.env.out, all, false)
		suggestRepair(r.env.out, where, all)
	}
	return errors.Join(failure, err)
}
