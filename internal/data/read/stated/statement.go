package stated

import (
	"encoding/csv"
	"strings"
	"unicode"
	"unicode/utf8"

	"daybook.dev/daybook/api/v1alpha1"
	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/fault"
	"daybook.dev/daybook/internal/lazy"
	"daybook.dev/daybook/internal/protocol/report"
)

// Statement is the fields of a trailer or a control file.
type Statement struct {
	// File is the data file's name, and Place says where the fields are: "its trailer, on line 5,".
	File, Place string
	Fields      []string
}

// label is what may stand before a figure, as in ROWS=3.
var label = lazy.Regexp(`^\pL[\pL\d ._-]*[=:]\s*`)

// field returns a field by its number, from 1, or "".
func (s Statement) field(number int32) string {
	if int(number) > len(s.Fields) {
		return ""
	}
	return label().ReplaceAllString(strings.TrimSpace(s.Fields[number-1]), "")
}

func (s Statement) lacks(what string, number int32, setting string) error {
	found := "has only " + report.Count(len(s.Fields), "field")
	if int(number) <= len(s.Fields) {
		found = "has " + tabular.Quote(s.field(number)) + " there"
	}
	return fault.Permanentf("%s: %s should have %s in field %d, and %s: have it corrected, or change %s", s.File, s.Place, what, number, found, setting)
}

// Split cuts a line at the positions if there are any, and otherwise at the delimiter. If it lacks that, a usual one does.
func Split(line, delimiter string, positions []v1alpha1.Positions) (fields []string) {
	if len(positions) > 0 {
		chars := []rune(line)
		for _, p := range positions {
			fields = append(fields, string(chars[min(int(p.From)-1, len(chars)):min(int(p.To), len(chars))]))
		}
		return fields
	}
	for _, separator := range []string{delimiter, "\t", "|", ";", ","} {
		if separator == " " {
			break
		}
		if separator == "" || !strings.Contains(line, separator) || separator == "," && delimiter != "," && isSpaced(line) {
			continue
		}
		r := csv.NewReader(strings.NewReader(line))
		r.Comma, _ = utf8.DecodeRuneInString(separator)
		r.LazyQuotes, r.TrimLeadingSpace = true, !unicode.IsSpace(r.Comma)
		if fields, err := r.Read(); err == nil {
			return fields
		}
	}
	return strings.Fields(line)
}

var spacedFigures = lazy.Regexp(`^[^,]*\s[+-]?\d[\d.]*,\d`)

// isSpaced reports a line whose first comma is inside a number, as in "END 3 1,250.00".
func isSpaced(line string) bool { return spacedFigures().MatchString(line) }

// Starts reports whether a line starts with a text, perhaps after spaces or a quote.
func Starts(line, start string) (rest string, ok bool) {
	if rest, ok = strings.CutPrefix(line, start); ok {
		return rest, true
	}
	return strings.CutPrefix(strings.ReplaceAll(strings.TrimSpace(line), `"`, ""), start)
}

// StartsWithWord is Starts, but T is not the start of Tea.
func StartsWithWord(line, start string) bool {
	rest, ok := Starts(line, start)
	last, _ := utf8.DecodeLastRuneInString(start)
	next, _ := utf8.DecodeRuneInString(rest)
	return ok && (!unicode.IsLetter(last) || !unicode.IsLetter(next))
}
