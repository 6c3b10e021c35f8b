package manifest

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// HasExtension reports whether a name ends as a manifest's does.
func HasExtension(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// file is one to read. One that was only found in a folder may be any program's.
type file struct {
	path    string
	isFound bool
}

// expand returns each file once. It leaves out the patches of the folders' kustomizations, which are no whole objects.
func expand(paths []string) ([]file, error) {
	var files []file
	isNamed, isListed, isPatch := map[string]bool{}, map[string]bool{}, map[string]bool{}
	add := func(path string) {
		if path = filepath.Clean(path); !isListed[path] {
			files, isListed[path] = append(files, file{path: path}), true
		}
	}
	for _, path := range paths {
		if !isFolder(path) {
			add(path)
			isNamed[filepath.Clean(path)] = true
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if isManifest(entry) {
				add(filepath.Join(path, entry.Name()))
			}
		}
		for _, patch := range kustomizationOf(path).patches() {
			isPatch[filepath.Join(path, patch)] = true
		}
	}
	for i := range files {
		files[i].isFound = !isNamed[files[i].path]
	}
	return slices.DeleteFunc(files, func(f file) bool { return f.isFound && isPatch[f.path] }), nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return path != "-" && err == nil && info.IsDir()
}

func isHidden(entry os.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") }

func isManifest(entry os.DirEntry) bool {
	return !entry.IsDir() && HasExtension(entry.Name()) && !isHidden(entry)
}

// Tree is some paths with all the folders below them, but for hidden ones and links.
type Tree struct {
	paths []string
	// Charts are the Helm charts with templates for Daybook's kinds. Templates are no YAML, so they are left out.
	Charts []string
}

// Walk returns the Tree of some files and folders.
func Walk(paths []string) (t Tree, _ error) {
	for _, path := range paths {
		if t.paths = append(t.paths, path); !isFolder(path) {
			continue
		}
		if err := t.descend(path, ""); err != nil {
			return t, err
		}
	}
	return t, nil
}

// Load is like the function of that name, but takes a file once for each namespace into which the Tree's kustomizations put it.
func (t *Tree) Load(stdin io.Reader, namespace string) (*Set, error) {
	return load(t.paths, place(t.paths), stdin, namespace)
}

// descend adds the folders below one. chart is set within a chart's templates.
func (t *Tree) descend(folder, chart string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	isChart := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == "Chart.yaml" })
	for _, entry := range entries {
		switch path := filepath.Join(folder, entry.Name()); {
		case chart != "" && isManifest(entry):
			if content, _ := os.ReadFile(path); ourAPIVersion.Match(content) && !slices.Contains(t.Charts, chart) {
				t.Charts = append(t.Charts, chart)
			}
		case !entry.IsDir() || isHidden(entry):
		case chart != "":
			err = t.descend(path, chart)
		case isChart && entry.Name() == "templates":
			err = t.descend(path, folder)
		default:
			t.paths = append(t.paths, path)
			err = t.descend(path, "")
		}
		if err != nil {
			return err
		}
	}
	return nil
}
