package manifest

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"daybook.dev/daybook/api/v1alpha1"
)

const product = "daybook"

var (
	// These tell whose a document is where it cannot be parsed.
	ourAPIVersion = regexp.MustCompile(`(?im)(^|[{,]|^\s*- |^\s+")\s*"?apiVersion"?\s*:\s*["']?` + product)
	ourKind       = regexp.MustCompile(`(?m)^kind:\s*["']?(` + strings.Join(slices.Sorted(maps.Keys(kinds)), "|") + `)\b`)
	secretKind    = regexp.MustCompile(`(?m)^kind:\s*["']?` + kindSecret + `\b`)
	word          = regexp.MustCompile(`[a-z]+`)
)

// mayBeOurs is for a document that is not valid YAML.
func (d document) mayBeOurs() bool {
	return !d.isFound || ourAPIVersion.MatchString(d.text) || ourKind.MatchString(d.text) || secretKind.MatchString(d.text)
}

// lacksHeader reports whether a document without apiVersion or kind was meant as a manifest, unlike Helm's values or a
// kustomization.
func (d document) lacksHeader(object tree, apiVersion, kind string) bool {
	if kinds[kind] != nil || kind == kindSecret || isMisspelt(apiVersion, kind) {
		return true
	}
	return !d.isFound && (object == nil || object["spec"] != nil || object["metadata"] != nil)
}

// isMisspelt reports whether an apiVersion was meant as Daybook's. Other projects have kinds of the same names.
func isMisspelt(apiVersion, kind string) bool {
	group, _, _ := strings.Cut(strings.ToLower(apiVersion), "/")
	name, domain, _ := strings.Cut(group, ".")
	switch {
	case isNear(group, v1alpha1.GroupVersion.Group), name == product && !strings.Contains(domain, "."):
		return true
	case kinds[kind] != nil && !strings.Contains(group, "."): // Only Kubernetes' own groups have no dot.
		return true
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(kinds)), func(known string) bool { return isNear(kind, known) }) &&
		slices.ContainsFunc(word.FindAllString(strings.ToLower(apiVersion), -1), func(w string) bool { return w[0] == product[0] && isNear(w, product) })
}

// noteNames records each name that a spec refers to.
func (s *Set) noteNames(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			s.noteNames(item)
		}
	case tree:
		if name, ok := value["name"].(string); ok {
			s.named[name] = true
		}
		for _, inner := range value {
			s.noteNames(inner)
		}
	}
}

// secretFaults are those of a Secret that was found in a folder. They count only if some spec names it.
type secretFaults struct {
	name   string
	faults []error
}
