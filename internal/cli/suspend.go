package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/flags"
	"daybook.dev/daybook/internal/cli/reference"
	"daybook.dev/daybook/internal/cli/remote"

	"daybook.dev/daybook/internal/plan/timing"
)

// suspender carries out one call of suspend or resume.
type suspender struct {
	env          Env
	flags        flags.Cluster
	suspend, all bool
}

func suspendCommand(env Env) *cobra.Command {
	return (&suspender{env: env, suspend: true}).command("suspend", "Stop automatic runs; the times that pass meanwhile are skipped")
}

func resumeCommand(env Env) *cobra.Command {
	return (&suspender{env: env}).command("resume", "Start automatic runs again, from the present")
}

func (s *suspender) command(verb, short string) *cobra.Command {
	cmd := &cobra.Command{
		Use:               verb + " KIND/NAME...",
		Short:             short,
		Example:           fmt.Sprintf("  kubectl daybook %[1]s datasource/sales\n  kubectl daybook %[1]s --all -n finance", verb),
		RunE:              s.run,
		ValidArgsFunction: flags.CompleteFeeds(&s.flags, nil, ""),
	}
	s.flags.Register(cmd)
	s.flags.RegisterAllNamespaces(cmd)
	cmd.Flags().BoolVar(&s.all, "all", false, "every Datasource and Output of the namespace")
	return cmd
}

func (s *suspender) run(cmd *cobra.Command, args []string) error {
	if s.all == (len(args) > 0) || s.flags.AllNamespaces && !s.all {
		return fmt.Errorf("%s takes either KIND/NAME, such as datasource/sales, or --all; -A goes with --all", cmd.Name())
	}
	cluster, namespace, err := s.flags.Connect()
	if err != nil {
		return err
	}
	feeds, err := namedOrAll(cmd.Context(), cluster, namespace, args)
	if err != nil {
		return err
	}
	if len(feeds) == 0 {
		fmt.Fprintln(s.env.Err, "No Datasources or Outputs found.")
	}
	var failures []error
	for _, f := range feeds {
		failures = append(failures, s.set(cmd.Context(), cluster, f))
	}
	return errors.Join(failures...)
}

func (s *suspender) set(ctx context.Context, cluster *remote.Cluster, f v1alpha1.Feed) error {
	subject := reference.To(f)
	if s.flags.AllNamespaces {
		subject += " in " + f.GetNamespace()
	}
	if f.FeedSpec().Suspend == s.suspend {
		fmt.Fprintln(s.env.Out, subject, map[bool]string{true: "was already suspended", false: "was not suspended"}[s.suspend])
		return nil
	}
	calendar := f.FeedSpec().Calendar
	patch := fmt.Appendf(nil, `{"spec":{"suspend":%t}}`, s.suspend)
	if err := cluster.Client.Patch(ctx, f, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return fmt.Errorf("%s: %w", subject, err)
	}
	f.FeedSpec().Calendar = calendar // The patch has read the feed anew.
	outcome := map[bool]string{true: "suspended", false: "resumed"}[s.suspend]
	if active := f.FeedStatus().ActiveRun; s.suspend && active != nil {
		outcome += "; its active Run " + active.Name + " goes on"
	}
	for _, next := range timing.NextRuns(f.FeedSpec(), s.env.Now(), 1) {
		outcome += "; it next runs " + next.Format("Mon "+minuteLayout+" MST")
	}
	fmt.Fprintln(s.env.Out, subject, outcome)
	return nil
}
