package resolve

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A slot is a placeholder whose value only the worker learns, such as {rows}. It is resolved to its mark, ‹rows›, which
// previews show and the worker fills in.
func mark(slot string) string { return "‹" + slot + "›" }

// braced finds a placeholder, with its name and what follows that, and passes over doubled braces.
var braced = regexp.MustCompile(`\{\{|\}\}|\{ *(\w+)([^{}]*)\}`)

// withMarks returns a template with the mark of each slot in its place. An empty slot is none.
func (r *resolver) withMarks(path *field.Path, text string, slots []string) string {
	return braced.ReplaceAllStringFunc(text, func(found string) string {
		parts := braced.FindStringSubmatch(found)
		if parts[1] == "" || !slices.Contains(slots, parts[1]) {
			return found
		}
		if strings.TrimSpace(parts[2]) != "" {
			r.Invalid(path, text, "%s takes no offset and no format: write {%[1]s}", parts[1])
		}
		return mark(parts[1])
	})
}

// parseLine is parse for a template that may hold slots.
func (r *resolver) parseLine(path *field.Path, text string, slots ...string) templated {
	template, err := r.Scope.Parse(r.withMarks(path, text, slots))
	return r.parsed(path, text, template, err)
}

// parseLines is parseLine for a text that may have several.
func (r *resolver) parseLines(path *field.Path, text string, slots ...string) templated {
	template, err := r.Scope.ParseInBody(r.withMarks(path, text, slots))
	return r.parsed(path, text, template, err)
}

func hasSlot(text, slot string) bool { return slot != "" && strings.Contains(text, mark(slot)) }
