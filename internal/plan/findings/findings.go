// Package findings collects the faults, warnings and previews of a check, and formats them for people.
package findings

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/placeholders"
)

// Limits on length: the API server cuts long warnings, and a long refusal is hard to read.
const (
	previewLine   = 119
	MaxLine       = 256
	warningsTotal = 4000
	MaxEchoed     = 80
	maxFaults     = 50
	MaxPreviews   = 20
)

// Preview shows what a templated field gives.
type Preview struct {
	// Field is the path in the spec: spec.files.pattern.
	Field string `json:"field"`
	// Text is "now: x", "7 values: a … b", or for afterRefresh a sentence.
	Text string `json:"text"`
}

// String returns "field: text".
func (p Preview) String() string { return p.Field + ": " + p.Text }

// line fits the preview on a warning's line by shortening its values.
func (p Preview) line() string {
	const between = " … "
	if len(p.String()) <= previewLine {
		return p.String()
	}
	count, values, found := strings.Cut(p.Text, ": ")
	if !found {
		return placeholders.Shorten(p.String(), MaxLine)
	}
	head := p.Field + ": " + count + ": "
	room := previewLine - len(head)
	if first, last, several := strings.Cut(values, between); several {
		room = (room - len(between)) / 2
		return head + placeholders.Shorten(first, room) + between + placeholders.Shorten(last, room)
	}
	return head + placeholders.Shorten(values, room)
}

// Verdict is what the checker found.
type Verdict struct {
	Faults   field.ErrorList
	Warnings []string
	// Previews has one for each field that holds a placeholder, 20 at most.
	Previews []Preview
	// Absent lists the named objects that do not exist, as in `Connection "partner"`. Each also has a warning.
	Absent []string
}

// AdmissionWarnings returns the previews and then the warnings, in lines that the API server will not cut.
func (v Verdict) AdmissionWarnings() []string {
	var all []string
	for _, preview := range v.Previews {
		all = append(all, preview.line())
	}
	for _, warning := range v.Warnings {
		all = append(all, placeholders.Shorten(strings.Join(strings.Fields(warning), " "), MaxLine))
	}
	total := 0
	for i, line := range all {
		if total += len(line); total > warningsTotal {
			return append(all[:i], fmt.Sprintf("and %d more", len(all)-i))
		}
	}
	return all
}

// Err returns nil, or a permanent error with every fault in the words that the API server prints.
func (v Verdict) Err() error {
	if len(v.Faults) == 0 {
		return nil
	}
	return fault.Permanentf("%w", v.Faults.ToAggregate())
}

// Usable is like Err, but an object that does not exist is an error too.
func (v Verdict) Usable() error {
	switch {
	case len(v.Faults) > 0 || len(v.Absent) == 0:
		return v.Err()
	case len(v.Absent) == 1:
		return fault.Permanentf("%s does not exist: create it, or fix the name", v.Absent[0])
	default:
		return fault.Permanentf("%s do not exist: create them, or fix the names", strings.Join(v.Absent, " and "))
	}
}

// absent ends the warning about an object that does not exist.
const absent = " does not exist yet"

// IsOfAbsent reports whether a warning is that of NotFound.
func IsOfAbsent(warning string) bool { return strings.HasSuffix(warning, absent) }

// RefuseAbsent turns each warning of NotFound into a fault, with the words that follow the object's name. That
// includes the objects for which no Run would wait, and which are therefore not in Absent.
func (v *Verdict) RefuseAbsent(detail string) {
	for _, warning := range v.Warnings {
		if text, isAbsent := strings.CutSuffix(warning, absent); isAbsent {
			path, object, _ := strings.Cut(text, ": ")
			v.Faults = append(v.Faults, &field.Error{Type: field.ErrorTypeInvalid, Field: path, BadValue: field.OmitValueType{}, Detail: object + " " + detail})
		}
	}
	v.Warnings = slices.DeleteFunc(v.Warnings, IsOfAbsent)
}

// Overrule adds a fault from a surer check, in place of the warnings about its field.
func (v *Verdict) Overrule(found *field.Error) {
	v.Faults = append(v.Faults, found)
	v.Warnings = slices.DeleteFunc(v.Warnings, func(warning string) bool { return strings.HasPrefix(warning, found.Field+": ") })
}

// List collects the findings of one check. Each method records one against a field.
type List struct {
	Verdict
	// timed holds the faults that the same spec may not have at another time.
	timed field.ErrorList
}

// Add records faults as they are.
func (f *List) Add(faults ...*field.Error) { f.Faults = append(f.Faults, faults...) }

// Refuse records an error against a field's value.
func (f *List) Refuse(path *field.Path, value string, err error) {
	f.AddCaused(field.Invalid(path, placeholders.Shorten(value, MaxEchoed), err.Error()), err)
}

// AddCaused records a fault. Its cause says whether it depends on the time.
func (f *List) AddCaused(found *field.Error, cause error) {
	if placeholders.DependsOnTime(cause) {
		f.timed = append(f.timed, found)
	} else {
		f.Add(found)
	}
}

// Invalid refuses a field's value, and says how to fix it.
func (f *List) Invalid(path *field.Path, value, format string, args ...any) {
	f.Refuse(path, value, fmt.Errorf(format, args...))
}

// Conceal refuses a value without repeating it, since it is long or may hold a credential.
func (f *List) Conceal(path *field.Path, detail string) {
	f.Add(field.Invalid(path, field.OmitValueType{}, detail))
}

// Required reports a field that must be set.
func (f *List) Required(path *field.Path, detail string) { f.Add(field.Required(path, detail)) }

// Forbidden reports a field that must not be set.
func (f *List) Forbidden(path *field.Path, detail string) { f.Add(field.Forbidden(path, detail)) }

// Warn records a warning.
func (f *List) Warn(path *field.Path, format string, args ...any) {
	f.Warnings = append(f.Warnings, path.String()+": "+fmt.Sprintf(format, args...))
}

// NotFound records, once, that a field names an object which does not exist.
func (f *List) NotFound(path *field.Path, kind, name string) {
	if object := fmt.Sprintf("%s %q", kind, name); !slices.Contains(f.Absent, object) {
		f.Absent = append(f.Absent, object)
		f.Warn(path, "%s%s", object, absent)
	}
}

// Refused reports whether a field already has a fault.
func (f *List) Refused(path *field.Path) bool {
	return slices.ContainsFunc(slices.Concat(f.Faults, f.timed), func(found *field.Error) bool { return found.Field == path.String() })
}

// HasFaults reports whether anything was refused.
func (f *List) HasFaults() bool { return len(f.Faults)+len(f.timed) > 0 }

// ForgiveTime turns the faults that depend on the time into warnings.
func (f *List) ForgiveTime() {
	for _, found := range f.timed {
		f.Warnings = append(f.Warnings, found.Field+": a run now would fail: "+found.Detail)
	}
	f.timed = nil
}

// ForgiveAll turns every fault into a warning.
func (f *List) ForgiveAll() {
	f.timed, f.Faults = slices.Concat(f.Faults, f.timed), nil
	f.ForgiveTime()
}

// Result returns the Verdict, with at most 50 faults.
func (f *List) Result() Verdict {
	v := f.Verdict
	v.Faults = slices.Concat(v.Faults, f.timed)
	if more := len(v.Faults) - maxFaults; more > 0 {
		v.Faults = append(v.Faults[:maxFaults], field.Invalid(field.NewPath("spec"), field.OmitValueType{}, fmt.Sprintf("and %d more faults", more)))
	}
	return v
}
