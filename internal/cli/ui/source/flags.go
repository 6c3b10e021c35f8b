package source

import (
	"maps"
	"path/filepath"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/cli/local"
	"daybook.dev/daybook/internal/cli/terminal"
)

// Flags implements ui.Source. The page holds its own terminal, so a command is pasted into another, in any folder.
func (f *Files) Flags(namespace string) string {
	paths := make([]string, len(f.Paths))
	for i, path := range f.Paths {
		if paths[i] = path; path != "-" {
			paths[i] = absolute(path)
		}
	}
	volumes := local.Volumes{}
	for _, claim := range f.claims() {
		volumes[claim] = claim
	}
	maps.Copy(volumes, f.Runner.Volumes)
	for claim, dir := range volumes {
		volumes[claim] = absolute(dir)
	}
	return strings.TrimSpace(volumes.Flags(paths, namespace) + " " + terminal.ShellWords(f.Limits...))
}

func (f *Files) claims() []string {
	claims := []string{v1alpha1.DefaultTableClaim}
	manifests, err := f.Load()
	if err != nil {
		return claims // The page's next request tells of it.
	}
	for _, o := range manifests.Objects {
		if c, ok := o.Value.(*v1alpha1.Connection); ok && c.Spec.Volume != nil {
			claims = append(claims, c.Spec.Volume.ClaimName)
		}
	}
	return claims
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}
