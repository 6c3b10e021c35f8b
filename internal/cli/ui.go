package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"daybook.dev/daybook/internal/cli/flags"
	"daybook.dev/daybook/internal/cli/local"
	"daybook.dev/daybook/internal/cli/ui"
	"daybook.dev/daybook/internal/cli/ui/source"
	"daybook.dev/daybook/internal/plan/resolve"
)

// page carries out one call of ui.
type page struct {
	placeFlags
	port uint16
}

func uiCommand(env Env) *cobra.Command {
	p := &page{placeFlags: placeFlags{env: env}}
	cmd := &cobra.Command{
		Use:   "ui [-f FILE...]",
		Short: "Serve a page with an overview, a calendar and a live editor",
		Long: "Serve a page about the feeds of a namespace, or with -f of manifests, until Ctrl-C.\n" +
			"It listens on loopback only, and acts with your rights for whoever has its URL.",
		Example: `  kubectl daybook ui
  kubectl daybook ui -A --port 8123
  kubectl daybook ui -f sales.yaml --volume inbox=./samples`,
		RunE: p.serve,
	}
	p.files.Register(cmd, env.Getenv)
	p.files.RegisterRules(cmd)
	p.cluster.Register(cmd)
	p.cluster.RegisterAllNamespaces(cmd)
	p.volumes = flags.Volumes(cmd)
	cmd.Flags().Uint16Var(&p.port, "port", 0, "the `PORT` on 127.0.0.1 (default a free one)")
	return cmd
}

func (p *page) serve(cmd *cobra.Command, args []string) error {
	rules, err := p.files.Rules(cmd)
	if err != nil {
		return err
	}
	options := ui.Options{Rules: rules, Now: p.env.Now}
	open := p.openCluster
	if len(p.files.Paths) > 0 {
		open = p.openFiles
	}
	if err := open(cmd, args, &options); err != nil {
		return err
	}
	// Report a source that cannot be read now, not later on the page.
	if _, err := options.Source.Objects(cmd.Context()); err != nil {
		return err
	}
	listening, err := ui.Listen(int(p.port))
	if err != nil {
		return fmt.Errorf("%w: choose another --port, or leave it out", err)
	}
	fmt.Fprintln(p.env.Out, listening.URL())
	fmt.Fprintln(p.env.Err, "Open this URL, and keep it to yourself. Ctrl-C stops the page.")
	return listening.Serve(cmd.Context(), options)
}

func (p *page) openCluster(cmd *cobra.Command, args []string, options *ui.Options) error {
	if len(args) > 0 {
		return errors.New("ui takes no argument: name manifests with -f, or a namespace with -n")
	}
	if err := flags.RefuseWithoutFiles(cmd, "volume"); err != nil {
		return err
	}
	cluster, namespace, err := p.cluster.Connect()
	if err != nil {
		return err
	}
	options.Source = &source.Cluster{Remote: cluster, Namespace: namespace, Scope: p.cluster.Scope, Now: p.env.Now}
	if options.Title = "namespace " + namespace; namespace == "" {
		options.Title = "all namespaces"
	}
	kubeContext, namespace, err := p.cluster.Context()
	options.Title, options.Namespace = strings.TrimPrefix(kubeContext+", "+options.Title, ", "), namespace
	if err != nil {
		return err
	}
	return p.pinCluster(cmd, kubeContext)
}

// pinCluster makes the page's commands name its cluster, since they are pasted later, and into another terminal.
func (p *page) pinCluster(cmd *cobra.Command, kubeContext string) (err error) {
	own := cmd.Flags()
	if kubeContext != "" {
		err = own.Set("context", kubeContext)
	}
	// The flag takes one file, where the variable may list several.
	if files := filepath.SplitList(cmp.Or(own.Lookup("kubeconfig").Value.String(), p.env.Getenv("KUBECONFIG"))); len(files) == 1 {
		file, failure := filepath.Abs(files[0])
		err = errors.Join(err, failure, own.Set("kubeconfig", file))
	}
	return err
}

func (p *page) openFiles(_ *cobra.Command, args []string, options *ui.Options) (err error) {
	p.cluster.WarnIfSet(p.env.Err)
	paths := slices.Concat(p.files.Paths, args)
	var piped []byte
	if slices.Contains(paths, "-") {
		if piped, err = io.ReadAll(p.env.In); err != nil {
			return err
		}
	}
	files := &source.Files{
		Paths: paths, Runner: local.Runner{Volumes: p.volumes, Now: p.env.Now, Watch: p.env.watch, Number: 1},
		Load: func() (*local.Manifests, error) {
			return local.Load(paths, bytes.NewReader(piped), p.files.Namespace, options.Rules)
		},
	}
	if limits := options.Rules.Limits; limits != resolve.DefaultLimits() {
		files.Limits = []string{"--max-values", fmt.Sprint(limits.MaxValues), "--max-api-calls", fmt.Sprint(limits.MaxAPICalls)}
	}
	loaded, err := files.Load()
	if err != nil {
		return err
	}
	p.volumes.WarnOfUnknown(p.env.Err, loaded)
	options.Source, options.Title, options.Namespace = files, strings.Join(paths, ", "), p.files.Namespace
	return nil
}
