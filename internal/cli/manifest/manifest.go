// Package manifest reads Daybook's objects and Secrets from files, and refuses what the API server would.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Set is what some files hold.
type Set struct {
	// Objects are those with no fault, in the files' order.
	Objects []Object
	// Faults each begin with file and line.
	Faults []error
	// Others counts the objects of other kinds, which were skipped.
	Others int

	namespace string
	seen      map[string]source
}

// Object is a Connection, Datasource, Output, Run or Secret.
type Object struct {
	Kind string
	// Value points to the kind's Go type. A Secret has its stringData in Data.
	Value metav1.Object

	source source
}

// String returns "datasource/sales".
func (o Object) String() string { return strings.ToLower(o.Kind) + "/" + o.Value.GetName() }

// At returns where a field such as spec.where[0].value is, or the nearest one around it. "" is the object.
func (o Object) At(field string) Position { return o.source.at(field) }

// Position is a line of a file.
type Position struct {
	File string
	Line int
}

func (p Position) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Load reads files, the .yaml, .yml and .json files directly in folders, and for "-" stdin. An object that
// names no namespace gets the given one. The error is about reading; what is wrong inside is in Faults.
func Load(paths []string, stdin io.Reader, namespace string) (*Set, error) {
	set := &Set{namespace: namespace, seen: map[string]source{}}
	files, err := expand(paths)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		var content []byte
		if file == "-" {
			file = "stdin"
			content, err = io.ReadAll(stdin)
		} else {
			content, err = os.ReadFile(file)
		}
		if err != nil {
			return nil, err
		}
		for _, d := range split(file, content) {
			set.addDocument(d)
		}
	}
	if len(set.Objects)+len(set.Faults)+set.Others == 0 {
		return nil, fmt.Errorf("there is no manifest in %s", strings.Join(paths, ", "))
	}
	return set, nil
}

// Err returns all the Faults, one on each line, or nil.
func (s *Set) Err() error { return errors.Join(s.Faults...) }

// HasExtension reports whether a name ends as a manifest's does.
func HasExtension(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// expand returns each file once.
func expand(paths []string) ([]string, error) {
	var files []string
	add := func(file string) {
		if file = filepath.Clean(file); !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
			add(path)
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if !entry.IsDir() && HasExtension(entry.Name()) && !strings.HasPrefix(entry.Name(), ".") {
				add(filepath.Join(path, entry.Name()))
			}
		}
	}
	return files, nil
}
