package resolve

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/placeholders"
)

// MaxForEach is the most values that forEach delivers in one Run.
const MaxForEach = 1000

// The most bytes of a value in a name as it stands, before a suffix, and in a subject or a body.
const (
	maxPlainName = 64
	maxStem      = 40
	maxValueText = 200
)

var (
	forEachPath = specPath.Child("forEach")

	isIdentifier = lazy.Regexp(`^[A-Za-z_]\w*$`)
	// A plain name has no dot, which could make an extension, and no ~, which only a suffix has.
	isPlainName = lazy.Regexp(`^[A-Za-z0-9][\w-]*$`)
	// isDevice matches what Windows takes for a device, with any extension.
	isDevice     = lazy.Regexp(`(?i)^(CON|PRN|AUX|NUL|COM\d|LPT\d)$`)
	unfitForStem = lazy.Regexp(`[^\pL\pM\p{Nd}-]+`)
)

// Value is one value of the column of forEach.
type Value struct {
	// Name stands for it in paths, and Text in a subject or a body.
	Name, Text string
	// HasSuffix says that Name is not simply the value.
	HasSuffix bool
}

// ValueOf takes nil for null. The Name depends on the value alone, so that tomorrow's file never takes another's place.
func ValueOf(cell *string) Value {
	if cell == nil {
		return Value{Name: "null~", HasSuffix: true}
	}
	text := *cell
	v := Value{Name: text, Text: placeholders.Shorten(strings.Map(visible, text), maxValueText)}
	if len(text) <= maxPlainName && isPlainName().MatchString(text) && !isDevice().MatchString(text) {
		return v
	}
	stem := strings.Trim(unfitForStem().ReplaceAllString(text, "_"), "_-")
	if stem = strings.ToValidUTF8(stem[:min(len(stem), maxStem)], ""); stem == "" {
		stem = "_"
	}
	sum := sha256.Sum256([]byte(text))
	v.Name, v.HasSuffix = fmt.Sprintf("%s~%x", stem, sum[:8]), true
	return v
}

func visible(r rune) rune {
	if unicode.IsGraphic(r) {
		return r
	}
	return ' '
}

// Label is how the book knows a value: "store=MI".
func (d *Delivery) Label(v Value) string { return d.ForEach + "=" + v.Name }

// For returns the delivery of one value.
func (d *Delivery) For(v Value) (_ *Delivery, err error) {
	one := *d
	if d.File != nil {
		one.File, err = d.File.withValue(mark(d.ForEach), v)
	} else {
		one.Email, err = d.Email.withValue(mark(d.ForEach), v)
	}
	return &one, err
}

// withValue returns the layout of one value's file.
func (l Layout) withValue(slot string, v Value) (Layout, error) {
	l.XLSX.Sheet, l.XLSX.Title = strings.ReplaceAll(l.XLSX.Sheet, slot, v.Text), strings.ReplaceAll(l.XLSX.Title, slot, v.Text)
	inner, _ := unwrapped(l.Name)
	l.Name = strings.ReplaceAll(l.Name, slot, v.Name)
	if now, _ := unwrapped(l.Name); now != strings.ReplaceAll(inner, slot, v.Name) {
		return l, fmt.Errorf("the value would give %s an archive's extension: put no dot just before the placeholder", l.Name)
	}
	return l, placeholders.CheckPath(l.Name)
}

// checkForEach is for what does not depend on the destination's templates.
func (r *resolver) checkForEach(spec *v1alpha1.OutputSpec) {
	column := spec.ForEach
	switch {
	case column == "":
	case spec.File == nil && spec.Email == nil:
		r.Forbidden(forEachPath, "it is for a file or an email: remove it, or for a dataset use partitionBy")
	case !isIdentifier().MatchString(column):
		r.Invalid(forEachPath, column, "write a column's name in ASCII letters, digits and _, with no braces: a query can give it one with AS")
	case r.Scope.Knows(column):
		r.Invalid(forEachPath, column, "{%s} is a parameter or a built-in name already: rename the parameter, or the column in a query", column)
	case spec.IfEmpty == v1alpha1.IfEmptyWrite:
		r.Forbidden(specPath.Child("ifEmpty"), "with no rows forEach has no value to write for: set Skip or Fail")
	case isConstant(spec, column):
		r.Invalid(forEachPath, column, "set gives this column one value: name a column of the table or the query")
	}
}

func isConstant(spec *v1alpha1.OutputSpec, column string) bool {
	return slices.ContainsFunc(spec.Set, func(c v1alpha1.NameValue) bool { return schema.Fold(c.Name) == schema.Fold(column) })
}
