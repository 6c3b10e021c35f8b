// Package valid checks the kinds of value that several fields share, such as names, durations and hosts.
// Each check records what it finds against the field that it is given.
package valid

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/placeholders"
	"daybook.dev/daybook/internal/plan/findings"
)

// ObjectName refuses a name that no object can have.
func ObjectName(f *findings.List, path *field.Path, name string) bool {
	valid := len(validation.IsDNS1123Subdomain(name)) == 0
	if !valid {
		f.Invalid(path, name, "an object's name is lower-case letters, digits, - and ., with a letter or a digit at each end")
	}
	return valid
}

var inWords = lazy.Regexp(`^(\d{1,4}) ?([dw])[a-z]*$`)

// Duration checks a duration of at least a second. An empty one is accepted.
func Duration(f *findings.List, path *field.Path, duration v1alpha1.Duration) {
	text := string(duration)
	parsed, err := duration.Parse()
	switch match := inWords().FindStringSubmatch(text); {
	case text == "":
	case err != nil && match != nil:
		days, _ := strconv.Atoi(match[1]) // Four digits always parse.
		if match[2] == "w" {
			days *= 7
		}
		f.Invalid(path, text, "a duration counts d, h, m and s: %s is %dd", text, days)
	case err != nil:
		f.Invalid(path, text, "write a duration in d, h, m and s, such as 90m, 1h30m or 14d")
	case parsed < time.Second:
		f.Invalid(path, text, "it must be at least 1s")
	}
}

// NameSet finds a column that is named twice.
type NameSet map[string]bool

// Column checks a column's name, which must not be among those seen, and adds it to them.
func Column(f *findings.List, path *field.Path, name string, seen NameSet) {
	folded := schema.Fold(name)
	switch {
	case folded == "":
		f.Required(path, "write a column's name")
	case seen[folded]:
		f.Invalid(path, name, "this column is named twice, since letter case does not count: remove one")
	}
	seen[folded] = true
}

// Columns checks a list of columns.
func Columns(f *findings.List, path *field.Path, names []string) {
	seen := NameSet{}
	for i, name := range names {
		Column(f, path.Index(i), name, seen)
	}
}

// Delimiter checks a CSV delimiter.
func Delimiter(f *findings.List, path *field.Path, d string) {
	if d == "" || d == `\t` {
		return
	}
	switch r, size := utf8.DecodeRuneInString(d); {
	case size != len(d):
		f.Invalid(path, d, `write one character, or \t for a tab`)
	case r == '"' || r == '\r' || r == '\n' || r == 0 || r == unicode.ReplacementChar:
		f.Invalid(path, d, `this character cannot separate fields: write one such as ; or |, or \t for a tab`)
	}
}

// FixedPath checks a folder that is not a template, and must lie below its Connection's top.
func FixedPath(f *findings.List, path *field.Path, folder string) {
	if err := cmp.Or(placeholders.CheckText(folder), placeholders.CheckPath(placeholders.Tidy(folder))); err != nil {
		f.Refuse(path, folder, err)
	}
	switch {
	case strings.HasPrefix(folder, "/"), strings.Contains(folder, "://"):
		f.Invalid(path, folder, "write a folder below the top of the volume or bucket, as in data/sales")
	case strings.ContainsAny(folder, "{}"):
		f.Invalid(path, folder, "this is not a template: write a fixed folder, with no braces")
	}
}

// MarkerSuffix checks the suffix that a marker file adds to name, the data file's template.
func MarkerSuffix(f *findings.List, path *field.Path, suffix, name string) {
	switch err := placeholders.CheckText(suffix); {
	case err != nil:
		f.Refuse(path, suffix, err)
	case strings.ContainsAny(suffix, `/\{}*?`):
		f.Invalid(path, suffix, "write the plain text that is added to a file's name, such as .done")
	case suffix != "" && strings.HasSuffix(name, suffix):
		f.Invalid(path, suffix, "the data files' own names end with this: name the data files, and give here what their markers add")
	}
}

// Join lists words for a message.
func Join[S ~string](words []S, separator string) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return strings.Join(texts, separator)
}
