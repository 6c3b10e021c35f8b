package manifest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/config/crd"
)

// schemas holds each kind's schema. They are embedded, so one that does not load is a bug.
var schemas = sync.OnceValue(func() map[string]*spec.Schema {
	all := map[string]*spec.Schema{}
	for kind := range kinds {
		var definition struct {
			Spec struct {
				Versions []struct {
					Schema struct{ OpenAPIV3Schema *spec.Schema }
				}
			}
		}
		content, err := crd.Bases.ReadFile(fmt.Sprintf("bases/%s_%ss.yaml", v1alpha1.GroupVersion.Group, strings.ToLower(kind)))
		if err := errors.Join(err, yaml.Unmarshal(content, &definition)); err != nil {
			panic(err)
		}
		all[kind] = definition.Spec.Versions[0].Schema.OpenAPIV3Schema
	}
	return all
})

// Schema returns that of one of Daybook's kinds.
func Schema(kind string) *spec.Schema { return schemas()[kind] }

// checkSchema runs the API server's own validator, after a pass that gives clearer messages for the commonest mistakes.
func checkSchema(kind string, object tree) []fieldError {
	schema := schemas()[kind]
	errs := checkShape("", object, schema)
	worded := slices.Clone(errs)
	for _, err := range validate.NewSchemaValidator(schema, nil, "", strfmt.Default).Validate(object).Errors {
		found := fieldError{text: err.Error()}
		if invalid, ok := errors.AsType[*openapierrors.Validation](err); ok {
			found.field = strings.TrimPrefix(invalid.Name, ".")
			found.text = strings.TrimPrefix(found.text, invalid.Name+" in body ")
		}
		if !slices.ContainsFunc(worded, func(f fieldError) bool { return f.field == found.field }) {
			errs = append(errs, found)
		}
	}
	slices.SortStableFunc(errs, func(a, b fieldError) int { return strings.Compare(a.field, b.field) })
	return errs
}

// checkShape finds unknown fields and text that lacks its quotes. It drops null fields, as the API server does.
func checkShape(path string, value any, schema *spec.Schema) []fieldError {
	if schema.Type.Contains("string") {
		return checkText(path, value)
	}
	var errs []fieldError
	switch value := value.(type) {
	case []any:
		for i := 0; i < len(value) && schema.Items != nil; i++ {
			errs = append(errs, checkShape(fmt.Sprintf("%s[%d]", path, i), value[i], schema.Items.Schema)...)
		}
	case tree:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			errs = append(errs, checkField(strings.TrimPrefix(path+"."+name, "."), value, name, schema)...)
		}
	}
	return errs
}

func checkField(path string, object tree, name string, schema *spec.Schema) []fieldError {
	property, isKnown := schema.Properties[name]
	switch {
	case !isKnown && len(schema.Properties) > 0:
		return []fieldError{{path, "unknown field" + suggest(name, slices.Sorted(maps.Keys(schema.Properties)))}}
	case object[name] == nil:
		delete(object, name)
	case isKnown:
		return checkShape(path, object[name], &property)
	case schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil:
		return checkShape(path, object[name], schema.AdditionalProperties.Schema)
	}
	return nil
}

func checkText(path string, value any) []fieldError {
	switch value := value.(type) {
	case tree:
		for name, inner := range value {
			if len(value) == 1 && inner == nil {
				return []fieldError{{path, fmt.Sprintf(`a value that starts with { needs quotes: write "{%s}"`, name)}}
			}
		}
		return []fieldError{{path, "this must be text, and a value that starts with { needs quotes"}}
	case bool:
		return []fieldError{{path, fmt.Sprintf("YAML reads this as %t, not as text: put it in quotes", value)}}
	case int64, float64:
		return []fieldError{{path, "YAML reads this as a number, not as text: put it in quotes"}}
	default:
		return nil
	}
}

// suggest returns the end of a message about a name that is not among the known ones.
func suggest(name string, known []string) string {
	if nearest := slices.MinFunc(known, func(a, b string) int { return distance(name, a) - distance(name, b) }); isNear(name, nearest) {
		return fmt.Sprintf(": did you mean %s?", nearest)
	}
	return ": choose from " + strings.Join(known, ", ")
}

func isNear(a, b string) bool { return distance(a, b) <= 2 }

func distance(a, b string) int {
	return levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b))
}
