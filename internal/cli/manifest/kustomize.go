package manifest

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/yaml"
)

// kustomization is what tells which of a folder's files are objects, and in which namespace.
type kustomization struct {
	Namespace                    string
	Resources, Bases, Components []string
	Patches                      []struct{ Path string }
	PatchesStrategicMerge        []string
}

// kustomizationOf returns an empty one for a folder that has none.
func kustomizationOf(folder string) (k kustomization) {
	for _, name := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
		if content, err := os.ReadFile(filepath.Join(folder, name)); err == nil {
			_ = yaml.Unmarshal(content, &k) // Its faults are for kustomize to report.
			break
		}
	}
	return k
}

func (k kustomization) patches() []string {
	paths := k.PatchesStrategicMerge
	for _, patch := range k.Patches {
		paths = append(paths, patch.Path)
	}
	return paths
}

// parts are the files and folders that it is built from.
func (k kustomization) parts() []string { return slices.Concat(k.Resources, k.Bases, k.Components) }

// placement holds, by absolute path, the namespaces into which kustomizations put a file or a folder. "" leaves it in its own.
type placement map[string][]string

// place follows the kustomizations of some folders, from those that no other builds on.
func place(folders []string) placement {
	all, isPart := map[string]kustomization{}, map[string]bool{}
	for _, folder := range folders {
		folder = absolute(folder)
		all[folder] = kustomizationOf(folder)
		for _, part := range all[folder].parts() {
			isPart[filepath.Join(folder, part)] = true
		}
	}
	p := placement{}
	for _, folder := range folders {
		if folder = absolute(folder); !isPart[folder] {
			p.add(all, folder, "")
		}
	}
	return p
}

// add lets the outermost namespace win, as kustomize does.
func (p placement) add(all map[string]kustomization, path, namespace string) {
	if slices.Contains(p[path], namespace) {
		return
	}
	p[path] = append(p[path], namespace)
	for _, part := range all[path].parts() {
		p.add(all, filepath.Join(path, part), cmp.Or(namespace, all[path].Namespace))
	}
}

// namespacesOf returns one or more.
func (p placement) namespacesOf(path string) []string {
	if namespaces := p[absolute(path)]; namespaces != nil {
		return namespaces
	}
	return []string{""}
}

func absolute(path string) string {
	whole, _ := filepath.Abs(path) // It fails only without a working folder, and then no file can be read.
	return whole
}
