package infer

import (
	"slices"
	"strings"
	"unicode"

	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/lazy"
)

// The words for "no value". Some of the rare ones can also be real data.
const (
	usualNullWords = "na|nan|nil|none|null|unknown"
	rareNullWords  = "missing|tbd|tba|pending|void|nd|ka|nc|ns|so|sd|nv|nvt|undefined|inf|infinity"
)

var nullWords = strings.Split(usualNullWords+"|"+rareNullWords, "|")

var (
	// blankDate is what databases and forms have for no date.
	blankDate = lazy.Regexp(`^(0{4}[-/.]?00[-/.]?00|00[-/.]00[-/.]00(00)?)([ T]00:00(:00)?)?$`)
	// noAnswer tells n/a from yes and no, which are words too.
	noAnswer = lazy.Regexp(`(?i)^(\PL*|#.*|\pL[./] ?\pL\.?|\\N|` + usualNullWords + `)$`)
	infinity = lazy.Regexp(`(?i)^[-+]?(inf|infinity|∞)$`)
)

// IsNullMarker reports a cell such as n/a, - or #DIV/0!, which data has among its numbers. The search for headers and
// totals ignores such cells. It erases nothing, so it can be generous. The cell must not be empty.
func IsNullMarker(cell string) bool {
	letters := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsMark(r) || r == '∑' {
			return r
		}
		return -1
	}, strings.ToLower(cell))
	return slices.Contains(nullWords, letters) || strings.Trim(cell, "-–—?.*") == "" || cell == `\N` || cell[0] == '#' && strings.ContainsAny(cell, "!?")
}

// mayMeanNothing reports whether a message may advise listing a value in nullValues, which would erase it from a
// column of type t. So unlike IsNullMarker it is false for whatever could carry information, such as inf or <5.
func mayMeanNothing(value string, t schema.Type) bool {
	isAmount := func(r rune) bool { return unicode.IsNumber(r) || unicode.Is(unicode.Sc, r) }
	switch {
	case value == "#DIV/0!", t.IsTime() && (value == "0" || blankDate().MatchString(value)):
		return true
	case strings.ContainsFunc(value, isAmount), infinity().MatchString(value), IsBoolean([]byte(value)):
		return false
	default:
		return t != schema.Boolean || noAnswer().MatchString(value)
	}
}
