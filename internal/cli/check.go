package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/flags"
	"daybook.dev/daybook/internal/cli/local"
	"daybook.dev/daybook/internal/cli/manifest"
	"daybook.dev/daybook/internal/cli/queries"
	"daybook.dev/daybook/internal/cli/terminal"
	"daybook.dev/daybook/internal/plan/findings"
)

// checker carries out one call of check.
type checker struct {
	env                   Env
	files                 flags.Files
	at                    flags.Time
	isRecursive, isStrict bool
}

func checkCommand(env Env) *cobra.Command {
	c := &checker{env: env}
	cmd := &cobra.Command{
		Use:   "check -f FILE...",
		Short: "Give the verdict that kubectl apply would get, and parse each query",
		Long: "Check manifests as the API server and Daybook's webhook would, parse each query, and list each fault with its line.\n" +
			"Whether you may use the Secrets and claims that they name is known only to a cluster.",
		Example: `  kubectl daybook check -f sales.yaml
  kubectl daybook check -R -f . --strict
  kustomize build overlays/prod | kubectl daybook check -f -`,
		RunE: func(cmd *cobra.Command, args []string) error {
			loaded, err := c.load(cmd, args)
			if err != nil {
				return err
			}
			return c.check(cmd.Context(), loaded)
		},
	}
	c.files.Register(cmd, env.Getenv)
	c.files.RegisterRules(cmd)
	c.at.Register(cmd)
	cmd.Flags().BoolVarP(&c.isRecursive, "recursive", "R", false, "read the subfolders of each folder too")
	cmd.Flags().BoolVar(&c.isStrict, "strict", false, "fail if an object is named that the files do not define, other than a Secret or a claim")
	return cmd
}

func (c *checker) load(cmd *cobra.Command, args []string) (*local.Manifests, error) {
	if !c.isRecursive || len(c.files.Paths) == 0 {
		loaded, _, err := c.files.Load(cmd, args)
		return loaded, err
	}
	rules, err := c.files.Rules(cmd)
	if err != nil {
		return nil, err
	}
	tree, err := manifest.Walk(slices.Concat(c.files.Paths, args))
	if err != nil {
		return nil, err
	}
	for _, chart := range tree.Charts {
		fmt.Fprintf(c.env.Err, "warning: a chart's templates were not checked: run helm template %s | kubectl daybook check -f -\n", terminal.ShellWords(chart))
	}
	return local.LoadTree(tree, cmd.InOrStdin(), c.files.Namespace, rules)
}

func (c *checker) check(ctx context.Context, loaded *local.Manifests) error {
	queryFaults, err := queries.Faults(ctx, loaded)
	if err != nil {
		return err
	}
	faults, checked := loaded.Faults, 0
	for _, o := range loaded.Objects {
		verdict, isChecked := loaded.Check(o.Value, func(zone string) time.Time { return c.at.In(zone, c.env.Now()) })
		if !isChecked {
			continue
		}
		checked++
		if feed, ok := o.Value.(v1alpha1.Feed); ok && queryFaults[feed] != nil {
			verdict.Overrule(queryFaults[feed])
		}
		// An object that seems absent may be in the files, and have failed to load.
		if c.isStrict && len(loaded.Faults) == 0 {
			verdict.RefuseAbsent("is not in these files, in namespace " + o.Value.GetNamespace() + ": add its manifest, or fix the name")
		}
		if len(verdict.Faults) == 0 {
			fmt.Fprintf(c.env.Out, "%s is valid%s\n%s", o, c.whereIs(o), terminal.Indented(previewLines(verdict)))
		}
		faults = append(faults, reportVerdict(c.env, loaded, o, verdict)...)
	}
	const nothing = "the files have no Calendar, Connection, Datasource, Output or Run"
	switch {
	case checked+len(faults) > 0:
	case c.isStrict:
		return errors.New(nothing + ": name the right folder, or add -R for its subfolders")
	default:
		fmt.Fprintln(c.env.Err, "warning: "+nothing)
	}
	return errors.Join(distinct(faults)...)
}

// whereIs tells apart the copies that overlays make of a base.
func (c *checker) whereIs(o manifest.Object) string {
	if !c.isRecursive || o.Value.GetNamespace() == c.files.Namespace {
		return ""
	}
	return " in namespace " + o.Value.GetNamespace()
}

// distinct keeps one of the same fault that a base has in each overlay.
func distinct(faults []error) []error {
	isSaid := map[string]bool{}
	return slices.DeleteFunc(faults, func(fault error) bool {
		wasSaid := isSaid[fault.Error()]
		isSaid[fault.Error()] = true
		return wasSaid
	})
}

// reportVerdict prints a verdict's warnings and returns its faults, each with its line.
func reportVerdict(env Env, loaded *local.Manifests, o manifest.Object, verdict findings.Verdict) []error {
	for _, warning := range verdict.Warnings {
		// An object that seems absent may be in the files, and have failed to load.
		if len(loaded.Faults) == 0 || !findings.IsOfAbsent(warning) {
			field, _, _ := strings.Cut(warning, ":")
			fmt.Fprintf(env.Err, "warning: %s: %s: %s\n", o.At(field), o, warning)
		}
	}
	var faults []error
	for _, fault := range verdict.Faults {
		faults = append(faults, fmt.Errorf("%s: %s: %w", o.At(fault.Field), o, fault))
	}
	return faults
}

func previewLines(verdict findings.Verdict) []string {
	lines := []string{}
	for _, preview := range verdict.Previews {
		lines = append(lines, preview.String())
	}
	return lines
}
