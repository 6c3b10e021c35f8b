package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/flags"
	"daybook.dev/daybook/internal/cli/local"
	"daybook.dev/daybook/internal/cli/reference"
	"daybook.dev/daybook/internal/cli/remote"
	"daybook.dev/daybook/internal/protocol/report"
)

// runner carries out one call of run.
type runner struct {
	placeFlags
	waits  bool
	at     flags.Time
	number int64
	// spec holds the flags that are fields of a Run, with the lines for all the feeds.
	spec   v1alpha1.RunSpec
	output *string

	// runs are this call's. refreshes holds those of Datasources, by namespace and name.
	runs      []*v1alpha1.Run
	refreshes map[[2]string]*v1alpha1.Run
}

func runCommand(env Env) *cobra.Command {
	r := &runner{refreshes: map[[2]string]*v1alpha1.Run{}}
	cmd := &cobra.Command{
		Use:   "run [-f FILE...] [KIND/NAME...]",
		Short: "Refresh Datasources and deliver Outputs, on the cluster or in this process",
		Long: "Create a Run for each named object, and follow it. Ctrl-C stops only the following.\n\n" +
			"With -f, run the named objects on this machine, with the code that a cluster's Jobs run. With no name, do what\n" +
			"a cluster would at that time: refresh every Datasource, with its late values, and make each Output's deliveries.\n" +
			"Secrets then come from the same files, and a claim is a folder.",
		Example: `  kubectl daybook run datasource/sales
  kubectl daybook run datasource/sales --dry-run
  kubectl daybook run datasource/sales --backfill --var 'day = 2026-09-01 .. 2026-10-01'
  kubectl daybook run -f sales.yaml -f secret.yaml
  kubectl daybook run -f sales.yaml --volume inbox=./samples --at 2026-10-18`,
		RunE: r.run,
	}
	r.register(cmd, env, "")
	r.at.Register(cmd)
	r.output = flags.Output(cmd, "text", "json", "yaml", "name")
	flags.RegisterOverrides(cmd, &r.spec)
	cmd.Flags().BoolVar(&r.spec.Backfill, "backfill", false, "fill in the past: leave last_refresh alone, and trigger no Output")
	cmd.Flags().BoolVar(&r.spec.DryRun, "dry-run", false, "connect and report, and change nothing")
	cmd.Flags().BoolVar(&r.waits, "wait", true, "follow a cluster's Run to its end")
	cmd.Flags().Int64Var(&r.number, "run-id", 1, "the Run's number, which is {run_id}")
	return cmd
}

func (r *runner) run(cmd *cobra.Command, args []string) error {
	if len(r.files.Paths) == 0 {
		return r.runOnCluster(cmd, args)
	}
	if !r.waits {
		return errors.New("--wait=false is for a cluster: with -f, this process does the work")
	}
	r.cluster.WarnIfSet(r.env.Err)
	loaded, names, err := r.files.Load(cmd, args)
	if err != nil {
		return err
	}
	if err := errors.Join(loaded.Err(), flags.AtLeast("--run-id", r.number, 1)); err != nil {
		return err
	}
	feeds, err := loaded.Choose(r.files.Namespace, names)
	if err != nil {
		return err
	}
	if err := flags.CheckOverrides(r.spec, feeds); err != nil {
		return err
	}
	r.volumes.WarnOfUnknown(r.env.Err, loaded)
	n := &night{runner: r, now: r.env.Now(), areNamed: len(names) > 0, here: &local.Runner{
		Manifests: loaded, Volumes: r.volumes, Now: r.env.Now, Watch: r.env.watch, Number: r.number, AtFlag: r.at.String(),
	}}
	defer n.here.Notify(cmd.Context(), r.env.Err)
	return r.runAll(cmd.Context(), feeds, n.run)
}

func (r *runner) runOnCluster(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("run needs KIND/NAME, such as datasource/sales, or -f FILE to run manifests on this machine")
	}
	if err := flags.RefuseWithoutFiles(cmd, "volume", "run-id", "max-values", "max-api-calls", "allowed-pod-keys"); err != nil {
		return err
	}
	cluster, namespace, err := r.cluster.Connect()
	if err != nil {
		return err
	}
	feeds, err := cluster.FindAll(cmd.Context(), namespace, args)
	if err != nil {
		return err
	}
	if err := flags.CheckOverrides(r.spec, feeds); err != nil {
		return err
	}
	return r.runAll(cmd.Context(), feeds, func(ctx context.Context, f v1alpha1.Feed) error {
		if r.skips(f, true) {
			return nil
		}
		run, err := r.createAndFollow(ctx, cluster, f)
		r.record(f, run)
		return err
	})
}

// createAndFollow returns no Run if none was made.
func (r *runner) createAndFollow(ctx context.Context, cluster *remote.Cluster, f v1alpha1.Feed) (*v1alpha1.Run, error) {
	run := remote.NewRun(f, flags.SpecFor(f, r.spec))
	// Without --at the cluster's clock decides, not this machine's.
	if r.at.String() != "" {
		run.Spec.At = &metav1.Time{Time: r.at.In(f.FeedSpec().TimeZone, r.env.Now())}
	}
	if err := cluster.Create(ctx, run); err != nil {
		return nil, fmt.Errorf("%s: %w", reference.To(f), err)
	}
	fmt.Fprintf(r.env.Err, "%s: created Run %s\n", reference.To(f), run.Name)
	if !r.waits {
		return run, nil
	}
	return run, (&follower{
		env: r.env, scope: r.cluster.Scope(f.GetNamespace()), runs: []*v1alpha1.Run{run}, progress: r.env.progress(),
		subject: func(*v1alpha1.Run) string { return reference.To(f) }, printsEnded: *r.output == "text",
	}).follow(ctx, cluster, run.ResourceVersion)
}

func datasourcesFirst(chosen []v1alpha1.Feed) []v1alpha1.Feed {
	// Datasource sorts before Output.
	return slices.SortedStableFunc(slices.Values(chosen), func(a, b v1alpha1.Feed) int { return cmp.Compare(a.FeedKind(), b.FeedKind()) })
}

func (r *runner) runAll(ctx context.Context, feeds []v1alpha1.Feed, execute func(context.Context, v1alpha1.Feed) error) error {
	var failures []error
	for _, f := range datasourcesFirst(feeds) {
		made := len(r.runs)
		if ctx.Err() != nil {
			failures = append(failures, fmt.Errorf("%s was not run: interrupted", reference.To(f)))
		} else {
			failures = append(failures, execute(ctx, f))
		}
		for _, run := range r.runs[made:] {
			if err := report.WouldFail(run.Status.Result); err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", reference.To(f), err))
			}
		}
	}
	return errors.Join(append(failures, printRuns(r.env.Out, *r.output, r.runs))...)
}

// record keeps a Run, if one was made, for -o and for the Outputs that follow it.
func (r *runner) record(f v1alpha1.Feed, run *v1alpha1.Run) {
	if run == nil {
		return
	}
	if r.runs = append(r.runs, run); f.FeedKind() == v1alpha1.KindDatasource {
		r.refreshes[[2]string{f.GetNamespace(), f.GetName()}] = run
	}
}

// skips also tells the user.
func (r *runner) skips(f v1alpha1.Feed, isNamed bool) bool {
	reason := r.reasonToSkip(f, isNamed)
	if reason != "" {
		fmt.Fprintf(r.env.Err, "%s was not run: %s\n", reference.To(f), reason)
	}
	return reason != ""
}

// reasonToSkip says why an Output must not run after this call's refreshes, or returns "".
func (r *runner) reasonToSkip(f v1alpha1.Feed, isNamed bool) string {
	output, ok := f.(*v1alpha1.Output)
	if !ok {
		return ""
	}
	if source := r.failedSource(output); source != "" {
		return "datasource/" + source + " failed"
	}
	for _, source := range output.SourceNames() {
		switch refresh := r.refreshes[[2]string{output.Namespace, source}]; {
		case refresh == nil:
		case refresh.Spec.DryRun && !isNamed && refresh.Status.Result.Table == nil:
			return "datasource/" + source + " has no table yet, and a dry run makes none"
		case output.Spec.AfterRefresh && !isNamed && (refresh.Spec.Backfill || refresh.Status.Result.Backfill):
			return "the refresh of datasource/" + source + " was a backfill; name the Output to run it"
		}
	}
	return ""
}

// failedSource returns the name of a source whose refresh has failed in this call, if any.
func (r *runner) failedSource(output *v1alpha1.Output) string {
	for _, source := range output.SourceNames() {
		if refresh := r.refreshes[[2]string{output.Namespace, source}]; refresh != nil && refresh.Status.Phase == v1alpha1.RunFailed {
			return source
		}
	}
	return ""
}
