// Command reference prints docs/reference/fields.md from the folder of generated CRDs that it is given.
package main

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

const preface = `# API reference

<!-- make generate writes this page from the comments in api/v1alpha1. -->

Every field of ~daybook.dev/v1alpha1~, as ~kubectl explain~ shows it. All kinds are namespaced. A *reference* is
~{name: NAME}~, and names an object in the same namespace. A duration is written ~90m~ or ~14d~. A required field is
needed only where its parent is set.

[Connection](#connection) · [Datasource](#datasource) · [Output](#output) ·
[Datasource and Output](#datasource-and-output) · [Run](#run) · [Calendar](#calendar)
`

var halves = []string{"spec", "status"}

type kind struct {
	names  apiextensionsv1.CustomResourceDefinitionNames
	schema schema
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: reference FOLDER")
	}
	kinds := map[string]kind{}
	for _, plural := range []string{"calendars", "connections", "datasources", "outputs", "runs"} {
		var err error
		if kinds[plural], err = load(filepath.Join(os.Args[1], "daybook.dev_"+plural+".yaml")); err != nil {
			log.Fatal(err)
		}
	}
	shared := takeShared(kinds["datasources"].schema, kinds["outputs"].schema)
	const alsoShared = " It also has [the shared fields](#datasource-and-output)."

	fmt.Print(strings.ReplaceAll(preface, "~", "`"))
	printKind(kinds["connections"], "")
	printKind(kinds["datasources"], alsoShared)
	printKind(kinds["outputs"], alsoShared)
	printSection("Datasource and Output", "Both kinds have these fields.", shared)
	printKind(kinds["runs"], "")
	printKind(kinds["calendars"], "")
}

func load(path string) (kind, error) {
	var crd apiextensionsv1.CustomResourceDefinition
	content, err := os.ReadFile(path)
	if err := errors.Join(err, yaml.Unmarshal(content, &crd)); err != nil {
		return kind{}, err
	}
	return kind{crd.Spec.Names, *crd.Spec.Versions[0].Schema.OpenAPIV3Schema}, nil
}

// takeShared moves the fields that are the same in two kinds out of both.
func takeShared(a, b schema) schema {
	shared := schema{Properties: map[string]schema{}}
	for _, half := range halves {
		ofA, ofB, ofBoth := a.Properties[half].Properties, b.Properties[half].Properties, map[string]schema{}
		for name, field := range ofA {
			if reflect.DeepEqual(field, ofB[name]) {
				ofBoth[name] = field
				delete(ofA, name)
				delete(ofB, name)
			}
		}
		shared.Properties[half] = schema{Properties: ofBoth, Required: a.Properties[half].Required}
	}
	return shared
}

func printKind(k kind, more string) {
	about := prose(k.schema.Description) + more
	if len(k.names.ShortNames) > 0 {
		about += " Short name: " + codes(k.names.ShortNames) + "."
	}
	printSection(k.names.Kind, about, k.schema)
}

// printSection gives spec and status a table each, and one more for each of their fields that has fields.
func printSection(title, about string, object schema) {
	fmt.Printf("\n## %s\n\n%s\n", title, about)
	for _, half := range halves {
		parent := object.Properties[half]
		printTable(title+": `"+half+"`", rows(parent, "", false))
		for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
			inner, suffix := fieldsOf(name, parent.Properties[name])
			printTable(title+": `"+half+"."+name+suffix+"`", rows(inner, "", true))
		}
	}
}

func printTable(heading string, rows []string) {
	if len(rows) > 0 {
		fmt.Printf("\n### %s\n\n| Field | Type | Meaning |\n|---|---|---|\n%s\n", heading, strings.Join(rows, "\n"))
	}
}
