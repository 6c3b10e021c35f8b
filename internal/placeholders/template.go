package placeholders

import (
	"fmt"
	"slices"
	"strings"
)

// The limits of one template, in bytes.
const (
	MaxTemplate = 4 << 10
	MaxResolved = 64 << 10
)

// Template is a parsed text.
type Template struct {
	text  string
	parts []part
	// limit is the most bytes that it may resolve to.
	limit int
	// Warning is set for a text that is valid but probably not what its writer meant.
	Warning string
}

// part is literal text or, when it has a value, a placeholder.
type part struct {
	literal string
	value   *reference
	// start is where the part begins in the template's text.
	start int
}

// reference is a placeholder with its name looked up. It has either a text or a moment.
type reference struct {
	text    func(v *Values, combination int, inName bool) string
	moment  func(v *Values, combination int) moment
	offsets []offset
	layout  layout
	isEpoch bool
	// varies is set for a variable, and constant for a value that is the same in every Run.
	varies, constant bool
}

// Destination says how text is escaped for where it is used, such as a glob or a URL.
type Destination struct {
	// Literal escapes the template's own text, and Value what its placeholders give. Nil changes nothing.
	Literal, Value func(string) string
	// InName makes {flow} fit for a name or a folder.
	InName bool
}

var (
	// Plain leaves all text as it is.
	Plain  = Destination{}
	inPath = Destination{InName: true}
)

// Resolve returns the template's text for one combination of the variables.
func (t *Template) Resolve(v *Values, combination int, to Destination) (string, error) {
	buf := make([]byte, 0, len(t.text)+32)
	for _, p := range t.parts {
		start, escape := len(buf), to.Literal
		if p.value == nil {
			buf = append(buf, p.literal...)
		} else {
			var err error
			if buf, err = p.value.append(buf, v, combination, to.InName); err != nil {
				return "", at(t.text, p.start, err)
			}
			escape = to.Value
		}
		if escape != nil {
			buf = append(buf[:start], escape(string(buf[start:]))...)
		}
		if len(buf) > t.limit {
			return "", t.tooLong(fmt.Errorf("it resolves to more than %d bytes: shorten it or its values", t.limit))
		}
	}
	return string(buf), nil
}

func (r *reference) append(buf []byte, v *Values, combination int, inName bool) ([]byte, error) {
	if r.text != nil {
		return append(buf, r.text(v, combination, inName)...), nil
	}
	m, err := r.moment(v, combination).shift(r.offsets, &v.run)
	if err != nil {
		return nil, err
	}
	return r.layout(buf, m, v.run.Zone), nil
}

// tooLong marks a length error as time-dependent, unless every value is the same in every Run.
func (t *Template) tooLong(err error) error {
	if t.any(func(r *reference) bool { return !r.constant }) {
		return timeDependent{err}
	}
	return err
}

func (t *Template) any(test func(*reference) bool) bool {
	return slices.ContainsFunc(t.parts, func(p part) bool { return p.value != nil && test(p.value) })
}

// String returns the text as it was written.
func (t *Template) String() string { return t.text }

// HasPlaceholder reports whether the template is more than fixed text.
func (t *Template) HasPlaceholder() bool { return t.any(func(*reference) bool { return true }) }

// Varies reports whether the template uses a variable. If not, all combinations give the same text.
func (t *Template) Varies() bool { return t.any(func(r *reference) bool { return r.varies }) }

// IsEpoch reports whether the template is one placeholder in an epoch format, and so a number in JSON.
func (t *Template) IsEpoch() bool {
	return len(t.parts) == 1 && t.parts[0].value != nil && t.parts[0].value.isEpoch
}

var braceDoubler = strings.NewReplacer("{", "{{", "}", "}}")

// Escape returns the template that resolves to text.
func Escape(text string) string { return braceDoubler.Replace(text) }

var fileNameEscaper = strings.NewReplacer(
	"{date}", "{date}", "{datetime}", "{datetime}", "{run_id}", "{run_id}", "{flow}", "{flow}", "{", "{{", "}", "}}")

// EscapeFileName is Escape, but {date}, {datetime}, {run_id} and {flow} stay placeholders.
func EscapeFileName(text string) string { return fileNameEscaper.Replace(text) }

// previewed is the most bytes of one value in a preview.
const previewed = 400

// Preview sums up the different texts that a template gives: "now: x", or "7 values: a … b".
func Preview(texts []string) string {
	if len(texts) == 0 {
		return "no values"
	}
	seen := make(map[string]struct{}, len(texts))
	var last string
	for _, text := range texts {
		if _, repeated := seen[text]; !repeated {
			seen[text], last = struct{}{}, text
		}
	}
	if len(seen) == 1 {
		return "now: " + previewOf(last)
	}
	return fmt.Sprintf("%d values: %s … %s", len(seen), previewOf(texts[0]), previewOf(last))
}

// previewOf fits a text on one line, though a string in a body may have several.
func previewOf(text string) string { return withoutLayout.Replace(Shorten(text, previewed)) }
