// Package resolve turns the templates of a spec into what a worker does at one time: a Refresh or a Delivery.
//
// Admission and the worker both call it, so a field that the worker resolves is checked here, as it is resolved.
// Other fields are checked in package check.
package resolve

import (
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/calendar/wallclock"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/findings"
)

var specPath = field.NewPath("spec")

// resolver parses and resolves the templates of one spec, and records their faults and previews.
type resolver struct {
	*findings.List
	declared placeholders.Declarations
	Scope    *placeholders.Scope
	run      placeholders.Run
	// paths gives the field of each kind of declaration, for messages.
	paths func(name string) *field.Path
	// ScopeOK is set when the variables and parameters are valid.
	ScopeOK bool
	// sampled is set when sample values replace ones that could not be computed. They give no previews.
	sampled bool
	// feed has the schedule and the Calendar.
	feed *v1alpha1.FeedSpec
}

// templated is a field's parsed template.
type templated struct {
	*placeholders.Template
	path *field.Path
}

func inSpec(name string) *field.Path { return specPath.Child(name) }

func newResolver(f *findings.List, declared placeholders.Declarations, zone string, run placeholders.Run, paths func(string) *field.Path) *resolver {
	r := &resolver{List: f, declared: declared, run: run, paths: paths}
	var err error
	if r.run.Zone, err = wallclock.Zone(zone); err != nil {
		f.Refuse(paths("timeZone"), zone, err)
		r.run.Zone, r.sampled = time.UTC, true
	}
	if err := placeholders.CheckText(run.Flow); err != nil {
		f.Refuse(paths("flow"), run.Flow, err)
		r.run.Flow, r.sampled = "", true
	}
	var faults []placeholders.Fault
	r.Scope, faults = placeholders.Declare(declared)
	r.report(faults)
	r.ScopeOK = len(faults) == 0
	return r
}

func (r *resolver) report(faults []placeholders.Fault) {
	for _, found := range faults {
		path := r.paths(string(found.Section))
		switch {
		case found.Section == placeholders.InInitialLastRefresh && r.declared.InitialLastRefresh == "":
			r.Required(path, found.Err.Error())
		case found.Section == placeholders.InInitialLastRefresh:
			r.Refuse(path, r.declared.InitialLastRefresh, found.Err)
		case found.Line == placeholders.Whole:
			r.AddCaused(field.Invalid(path, field.OmitValueType{}, found.Err.Error()), found.Err)
		case found.Section == placeholders.InVariables:
			r.Refuse(path.Index(found.Line), r.declared.Variables[found.Line], found.Err)
		default:
			r.Refuse(path.Index(found.Line), r.declared.Parameters[found.Line], found.Err)
		}
	}
}

// parse returns a field's template, whose Template is nil when it has a fault.
func (r *resolver) parse(path *field.Path, text string) templated {
	template, err := r.Scope.Parse(text)
	return r.parsed(path, text, template, err)
}

func (r *resolver) parsed(path *field.Path, text string, template *placeholders.Template, err error) templated {
	if err != nil {
		r.Refuse(path, text, err)
	} else if template.Warning != "" {
		r.Warn(path, "%s", template.Warning)
	}
	return templated{template, path}
}

// bind works out the values once every template is parsed. When it cannot, or a range has caught up,
// it returns sample values, so that the templates' own faults are still found. If that fails too, it returns nil.
func (r *resolver) bind() (values *placeholders.Values, upToDate bool) {
	r.report(r.Scope.Unused())
	if !r.ScopeOK {
		return nil, false
	}
	values, faults := r.bindOrIdle(r.run)
	r.report(faults)
	if values != nil && !values.UpToDate {
		return values, false
	}
	r.sampled = true
	return r.Scope.Sample(r.run), values != nil
}

// CheckInitialRanges refuses a range that would be empty from initialLastRefresh, though a later value is in use.
func (r *resolver) CheckInitialRanges() {
	if !r.ScopeOK || !r.Scope.UsesLastRefresh() || r.run.LastRefresh.IsZero() {
		return
	}
	first := r.run
	first.LastRefresh = time.Time{}
	_, faults := r.bindOrIdle(first)
	r.report(slices.DeleteFunc(faults, func(found placeholders.Fault) bool {
		return !errors.Is(found.Err, placeholders.ErrEmptyRange) || r.Refused(specPath.Child("variables").Index(found.Line))
	}))
}

// resolution gives a template's text for one combination.
type resolution func(t *placeholders.Template, values *placeholders.Values, combination int) (string, error)

func plainText(t *placeholders.Template, values *placeholders.Values, combination int) (string, error) {
	return t.Resolve(values, combination, placeholders.Plain)
}

// column is a field's text for each combination, or one text for them all. It is nil after a fault.
type column []string

func (c column) at(combination int) string { return c[min(combination, len(c)-1)] }

// resolve returns a field's texts and previews them. It stops at the first combination with a fault.
func (r *resolver) resolve(t templated, values *placeholders.Values, as resolution) column {
	if t.Template == nil || values == nil {
		return nil
	}
	texts := make(column, 1)
	if t.Varies() {
		texts = make(column, values.Len())
	}
	for i := range texts {
		var err error
		if texts[i], err = as(t.Template, values, i); err != nil {
			r.Refuse(t.path, t.String(), err)
			return nil
		}
	}
	if !r.sampled && len(r.Previews) < findings.MaxPreviews && strings.ContainsAny(t.String(), "{}‹") {
		r.Previews = append(r.Previews, findings.Preview{Field: placeholders.Shorten(t.path.String(), findings.MaxEchoed), Text: placeholders.Preview(texts)})
	}
	return texts
}

// checkBelow refuses a name or a pattern that is too long together with its folder.
func (r *resolver) checkBelow(folder, name templated, folders, names column) {
	if folders == nil || names == nil {
		return
	}
	for i := range max(len(folders), len(names)) {
		if err := placeholders.CheckBelow(folder.Template, name.Template, folders.at(i), names.at(i)); err != nil {
			r.Refuse(name.path, name.String(), err)
			return
		}
	}
}

// A slot is a placeholder whose value only the worker learns, such as {rows}. It is resolved to its mark, ‹rows›, which
// previews show and the worker fills in.
func mark(slot string) string { return "‹" + slot + "›" }

// braced finds a placeholder, with its name and what follows that, and passes over doubled braces.
var braced = lazy.Regexp(`\{\{|\}\}|\{ *(\w+)([^{}]*)\}`)

// withMarks returns a template with the mark of each slot in its place. An empty slot is none.
func (r *resolver) withMarks(path *field.Path, text string, slots []string) string {
	return braced().ReplaceAllStringFunc(text, func(found string) string {
		parts := braced().FindStringSubmatch(found)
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
