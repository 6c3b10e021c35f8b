package editor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"daybook.dev/daybook/internal/cli/manifest"
	"daybook.dev/daybook/internal/cli/ui/editor/yamltext"
	"daybook.dev/daybook/internal/lazy"
)

// described returns the fields at some paths and below them, with the types and the words of the kind's schema.
func (l layout) described(paths ...string) (fields []*Field) {
	for _, path := range paths {
		schema, steps := *manifest.Schema(l.text("kind")), yamltext.ParsePath(path)
		for _, step := range steps {
			schema = schema.Properties[step]
		}
		label := steps[len(steps)-1]
		if len(schema.Properties) > 0 && !strings.HasSuffix(label, "Ref") {
			label = ""
		}
		fields = append(fields, l.describe(path, label, schema)...)
	}
	return fields
}

func (l layout) describe(path, name string, schema spec.Schema) []*Field {
	f := &Field{Path: path, Label: labelOf(name), Control: controlText, Hint: strings.Join(strings.Fields(schema.Description), " ")}
	switch {
	case strings.HasSuffix(name, "Ref"):
		f.Path += ".name"
	case len(schema.Properties) > 0:
		return l.describeEach(path, name, schema)
	case schema.Items != nil && len(schema.Items.Schema.Properties) > 0:
		noun := strings.TrimSuffix(strings.ToLower(f.Label), "s")
		f = l.rows(path, f.Label, noun, "{}", func(row string) []*Field { return l.describeEach(row, "", *schema.Items.Schema) })
	case schema.Items != nil:
		f.Control, f.Hint, f.isLiteral = controlLines, f.Hint+" One on each line.", schema.Items.Schema.Type.Contains("integer")
		if options := optionsOf(*schema.Items.Schema); options != nil {
			f.Hint += " Of " + strings.Join(options, ", ") + "."
		}
	case schema.Type.Contains("boolean"): // A box could not tell false from a default that is true.
		f.Control, f.Options, f.isLiteral = controlChoice, []string{"", "true", "false"}, true
	case schema.Enum != nil:
		f.Control, f.Options = controlChoice, append([]string{""}, optionsOf(schema)...)
	case schema.MaxLength != nil && *schema.MaxLength > 4096:
		f.Control = controlCode
	default:
		f.isLiteral = schema.Type.Contains("integer")
	}
	return []*Field{f}
}

// describeEach puts the required fields first.
func (l layout) describeEach(path, name string, schema spec.Schema) (fields []*Field) {
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(schema.Properties)), func(key string) bool { return slices.Contains(schema.Required, key) })
	for _, key := range slices.Concat(schema.Required, optional) {
		fields = append(fields, l.describe(path+"."+key, strings.TrimSpace(name+" "+key), schema.Properties[key])...)
	}
	return fields
}

func optionsOf(schema spec.Schema) (options []string) {
	for _, value := range schema.Enum {
		options = append(options, fmt.Sprint(value))
	}
	return options
}

var (
	wordStart = lazy.Regexp(`[A-Z][a-z]+|[A-Z]+s?`)
	acronym   = lazy.Regexp(`\b(ca|kms|sql|tls|url)\b|^\w`)
)

// labelOf turns hostKeys into "Host keys", and siteURL into "Site URL".
func labelOf(name string) string {
	label := wordStart().ReplaceAllStringFunc(strings.TrimSuffix(name, "Ref"), func(word string) string {
		if strings.ToLower(word[1:]) == word[1:] {
			word = strings.ToLower(word)
		}
		return " " + word
	})
	return acronym().ReplaceAllStringFunc(label, strings.ToUpper)
}
