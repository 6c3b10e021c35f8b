package local

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/manifest"
	"daybook.dev/daybook/internal/cli/terminal"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/plan"
)

// Volumes are the folders that stand for claims, by claim. The default is ./CLAIM.
type Volumes map[string]string

func (v Volumes) dir(claim string) string {
	return cmp.Or(v[claim], "./"+claim)
}

// WarnOfUnknown prints a warning for each claim that the manifests do not use.
func (v Volumes) WarnOfUnknown(w io.Writer, m *Manifests) {
	for claim := range v {
		isNamed := slices.ContainsFunc(m.Objects, func(o manifest.Object) bool {
			c, ok := o.Value.(*v1alpha1.Connection)
			return ok && c.Spec.Volume != nil && c.Spec.Volume.ClaimName == claim
		})
		if !isNamed && claim != v1alpha1.DefaultTableClaim {
			fmt.Fprintf(w, "warning: --volume %s: no Connection in the files has that claimName\n", claim)
		}
	}
}

// Flags returns those that point a suggested command at manifests, at these folders and at a namespace.
func (v Volumes) Flags(paths []string, namespace string) string {
	var words []string
	for _, path := range paths {
		words = append(words, "-f", path)
	}
	for _, claim := range slices.Sorted(maps.Keys(v)) {
		words = append(words, "--volume", claim+"="+v[claim])
	}
	if namespace != "default" {
		words = append(words, "-n", namespace)
	}
	return terminal.ShellWords(words...)
}

// mount creates each missing folder that the Plan writes to, as a cluster would a new claim. A dry run must create
// nothing, so it gets the folder named by empty in its place.
func (v Volumes) mount(p plan.Plan, empty string) (Volumes, error) {
	mounted, isDry := maps.Clone(v), p.Run.DryRun
	p.Run.DryRun = false // So that Claims reports what a real run would write.
	for _, claim := range p.Claims() {
		dir := v.dir(claim.Name)
		switch _, err := os.Stat(dir); {
		case !errors.Is(err, fs.ErrNotExist):
		case readsFilesFrom(&p, claim.Name):
			return nil, fault.Permanentf("there is no folder %s for the claim %s: name one with --volume %[2]s=DIR", dir, claim.Name)
		case claim.ReadOnly:
		case isDry:
			mounted[claim.Name] = empty
		default:
			if err := os.MkdirAll(dir, 0o775); err != nil {
				return nil, err
			}
		}
	}
	return mounted, nil
}

func readsFilesFrom(p *plan.Plan, claim string) bool {
	if p.Datasource == nil || p.Datasource.Files == nil {
		return false
	}
	source := p.Connections[p.Datasource.Files.ConnectionRef.Name].Volume
	return source != nil && source.ClaimName == claim
}
