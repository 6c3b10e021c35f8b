package flags

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"daybook.dev/daybook/internal/cli/local"
	"daybook.dev/daybook/internal/cli/manifest"
	"daybook.dev/daybook/internal/plan/lookup"
)

// Files are the flags of every command that reads manifests.
type Files struct {
	Paths     []string
	Namespace string
	// loaded are Paths, and the arguments that Load took for files.
	loaded  []string
	podKeys []string
	getenv  func(string) string
}

// Register adds -f and -n.
func (f *Files) Register(cmd *cobra.Command, getenv func(string) string) {
	cmd.Flags().StringArrayVarP(&f.Paths, "filename", "f", nil, "a manifest `FILE`, a folder of them, or - for standard input; may be repeated")
	cmd.Flags().StringVarP(&f.Namespace, "namespace", "n", "default", "the `NAMESPACE` of objects that name none")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json") // The flag exists.
	f.podKeys, f.getenv = []string{"*"}, getenv
}

// RegisterRules adds the flags that mirror the manager's own.
func (f *Files) RegisterRules(cmd *cobra.Command) {
	RegisterLimits(cmd)
	cmd.Flags().StringSliceVar(&f.podKeys, "allowed-pod-keys", f.podKeys, "the `KEYS` that worker.labels and worker.annotations may have, as on the manager")
}

// Rules returns what the flags of RegisterRules say.
func (f *Files) Rules(cmd *cobra.Command) (lookup.Rules, error) {
	limits, err := Limits(cmd, f.getenv)
	return lookup.Rules{Limits: limits, AllowedPodKeys: f.podKeys}, err
}

// Load reads the manifests. Arguments that are manifest files count too, so that `-f *.yaml` works; the
// others are returned.
func (f *Files) Load(cmd *cobra.Command, args []string) (*local.Manifests, []string, error) {
	if len(f.Paths) == 0 {
		return nil, nil, fmt.Errorf("%s needs -f FILE: it works on manifests, and does not reach a cluster", cmd.Name())
	}
	rules, err := f.Rules(cmd)
	if err != nil {
		return nil, nil, err
	}
	paths, names := f.Paths, []string(nil)
	for _, arg := range args {
		if _, err := os.Stat(arg); !strings.Contains(cmd.Use, "NAME") || err == nil && manifest.HasExtension(arg) {
			paths = append(paths, arg)
		} else {
			names = append(names, arg)
		}
	}
	f.loaded = paths
	loaded, err := local.Load(paths, cmd.InOrStdin(), f.Namespace, rules)
	return loaded, names, err
}

// Scope returns the flags that point a suggested command at the same manifests and folders, and at a namespace.
func (f *Files) Scope(volumes local.Volumes, namespace string) string {
	return volumes.Flags(f.loaded, namespace)
}

// Volumes adds the flag --volume, and returns its value.
func Volumes(cmd *cobra.Command) local.Volumes {
	volumes := volumesFlag{}
	cmd.Flags().Var(volumes, "volume", "the folder that stands for a claim (default ./CLAIM); may be repeated")
	return local.Volumes(volumes)
}

type volumesFlag local.Volumes

func (volumesFlag) String() string { return "" }
func (volumesFlag) Type() string   { return "CLAIM=DIR" }

func (v volumesFlag) Set(text string) error {
	claim, dir, _ := strings.Cut(text, "=")
	if claim == "" || dir == "" {
		return errors.New("write CLAIM=DIR, such as daybook-tables=./tables")
	}
	// A shell leaves the ~ after an = alone.
	if below, ok := strings.CutPrefix(dir, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		dir = home + "/" + below
	}
	v[claim] = dir
	return nil
}

// RefuseWithoutFiles refuses the first that is set of some flags that mean something only with -f.
func RefuseWithoutFiles(cmd *cobra.Command, flags ...string) error {
	if i := slices.IndexFunc(flags, cmd.Flags().Changed); i >= 0 {
		return fmt.Errorf("--%s needs -f FILE: on a cluster, the manager decides that", flags[i])
	}
	return nil
}
