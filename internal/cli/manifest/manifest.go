// Package manifest reads Daybook's objects and Secrets from files, and refuses what the API server would.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"daybook.dev/daybook/internal/protocol/report"
)

// Set is what some files hold.
type Set struct {
	// Objects are those with no fault, in the files' order.
	Objects []Object
	// Faults each begin with file and line.
	Faults []error
	// Others counts the documents of other programs, which were skipped.
	Others int

	namespace string
	seen      map[string]source
	// named holds the names that specs refer to.
	named   map[string]bool
	secrets []secretFaults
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

// Text returns the object's own document as it is written, with LF at its lines' ends. An item of a List has none.
func (o Object) Text() string {
	if o.source.prefix != "" {
		return ""
	}
	return strings.TrimLeft(strings.ReplaceAll(o.source.document.text, "\r\n", "\n"), "\n")
}

// Position is a line of a file.
type Position struct {
	File string
	Line int
}

func (p Position) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Load reads files, the .yaml, .yml and .json files directly in folders, and for "-" stdin. An object that
// names no namespace gets the given one. The error is about reading; what is wrong inside is in Faults.
func Load(paths []string, stdin io.Reader, namespace string) (*Set, error) {
	return load(paths, nil, stdin, namespace)
}

func load(paths []string, placed placement, stdin io.Reader, namespace string) (*Set, error) {
	set := &Set{namespace: namespace, seen: map[string]source{}, named: map[string]bool{}}
	files, err := expand(paths)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		var content []byte
		if file.path == "-" {
			file.path = "stdin"
			content, err = io.ReadAll(stdin)
		} else {
			content, err = os.ReadFile(file.path)
		}
		if err != nil {
			return nil, err
		}
		for _, imposed := range placed.namespacesOf(file.path) {
			for _, d := range split(file.path, content) {
				d.isFound, d.namespace = file.isFound, imposed
				set.addDocument(d)
			}
		}
	}
	for _, secret := range set.secrets {
		if set.named[secret.name] {
			set.Faults = append(set.Faults, secret.faults...)
		} else {
			set.Others++
		}
	}
	if len(set.Objects)+len(set.Faults)+set.Others == 0 {
		return nil, fmt.Errorf("there is no manifest in %s", report.Some(paths, ", "))
	}
	return set, nil
}

// Err returns all the Faults, one on each line, or nil.
func (s *Set) Err() error { return errors.Join(s.Faults...) }
