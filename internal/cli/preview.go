package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/flags"
	"daybook.dev/daybook/internal/cli/local"
	"daybook.dev/daybook/internal/cli/queries"
	"daybook.dev/daybook/internal/cli/reference"
	"daybook.dev/daybook/internal/cli/terminal"
	"daybook.dev/daybook/internal/plan/timing"
)

const maxNextRuns = 10_000

// preview is what preview prints of one feed.
type preview struct {
	Kind     string      `json:"kind"`
	Name     string      `json:"name"`
	Previews []string    `json:"previews"`
	NextRuns []time.Time `json:"nextRuns"`

	feed v1alpha1.Feed
}

func previewCommand(env Env) *cobra.Command {
	var files flags.Files
	var at flags.Time
	var next int
	var watches bool
	cmd := &cobra.Command{
		Use:   "preview -f FILE...",
		Short: "Show resolved names and the coming runs",
		Long:  "Show what each field comes to, and the coming runs. It reads no data: run --dry-run tries the checks on the files.",
		Example: `  kubectl daybook preview -f sales.yaml
  kubectl daybook preview -f feeds/ --watch
  kubectl daybook preview -f sales.yaml --at 2026-10-24 --next 3 -o json`,
	}
	output := flags.Output(cmd, "text", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if next < 0 || next > maxNextRuns {
			return fmt.Errorf("--next is %d: write 0 to %d", next, maxNextRuns)
		}
		show := func(env Env) error {
			loaded, _, err := files.Load(cmd, args)
			if err != nil {
				return err
			}
			return printPreviews(cmd.Context(), env, loaded, &at, next, *output)
		}
		if watches && len(files.Paths) > 0 {
			return watchFiles(cmd.Context(), env, slices.Concat(files.Paths, args), show)
		}
		return show(env)
	}
	cmd.Flags().BoolVarP(&watches, "watch", "w", false, "show it again whenever the files change, until Ctrl-C")
	files.Register(cmd, env.Getenv)
	files.RegisterRules(cmd)
	at.Register(cmd)
	cmd.Flags().IntVar(&next, "next", 5, "how many coming runs to list")
	return cmd
}

func printPreviews(ctx context.Context, env Env, loaded *local.Manifests, at *flags.Time, next int, format string) error {
	previews, err := previewsOf(ctx, env, loaded, at, next)
	switch {
	case err != nil:
		return err
	case format != "text":
		return terminal.PrintData(env.Out, format, previews)
	}
	for _, p := range previews {
		fmt.Fprintf(env.Out, "%s\n%s%s", reference.To(p.feed), terminal.Indented(p.Previews), terminal.Indented(timing.WhenItRuns(p.feed, p.NextRuns)))
	}
	return nil
}

func previewsOf(ctx context.Context, env Env, loaded *local.Manifests, at *flags.Time, next int) ([]preview, error) {
	faults := loaded.Faults
	if len(loaded.Feeds)+len(faults) == 0 {
		return nil, local.ErrNoFeeds
	}
	queryFaults, err := queries.Faults(ctx, loaded)
	if err != nil {
		return nil, err
	}
	var previews []preview
	in := func(zone string) time.Time { return at.In(zone, env.Now()) }
	for _, o := range loaded.Objects {
		feed, isFeed := o.Value.(v1alpha1.Feed)
		if !isFeed {
			continue
		}
		verdict, _ := loaded.Check(feed, in)
		if found := queryFaults[feed]; found != nil {
			verdict.Overrule(found)
		}
		faults = append(faults, reportVerdict(env, loaded, o, verdict)...)
		previews = append(previews, preview{
			Kind: feed.FeedKind(), Name: feed.GetName(), Previews: previewLines(verdict), feed: feed,
			NextRuns: timing.NextRuns(feed.FeedSpec(), in(feed.FeedSpec().TimeZone), next),
		})
	}
	return previews, errors.Join(faults...)
}
