package expr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"daybook.dev/daybook/internal/data/schema"
	"daybook.dev/daybook/internal/lazy"
)

var (
	// numberLike leaves out codes such as 00184 and +39055, which are rightly ordered as text.
	numberLike = lazy.Regexp(`^-?((0|[1-9]\d*(,\d{3})*)([.,]\d+)?|\.\d+)([eE][-+]?\d+)?$`)
	dateLike   = lazy.Regexp(`^(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d)([T ]\d\d?:.*)?$`)
)

// LooksLikeDate reports whether a text is a date in any common spelling, with or without a time.
func LooksLikeDate(text string) bool { return dateLike().MatchString(text) }

// holdsDates reports whether a text column has dates that are not written as a spec writes them.
func holdsDates(c schema.Column) bool {
	return c.How() == schema.ReadingOpenOrder || c.How() == schema.ReadingDates
}

// SortsWrongly reports whether a text column has numbers or dates, whose order is not that of their letters.
func SortsWrongly(c schema.Column) bool {
	return holdsDates(c) || c.How() == schema.ReadingOpenMark || c.How() == schema.ReadingNumbers
}

// TextMisuse says what is wrong with comparing a column to one of some values, or returns "".
func TextMisuse(c schema.Column, orders bool, values ...string) string {
	if c.Type != schema.Text || c.Reading == schema.ReadingNone {
		return ""
	}
	i := slices.IndexFunc(values, func(value string) bool {
		if orders {
			return numberLike().MatchString(value) || dateLike().MatchString(value)
		}
		return holdsDates(c) && schema.Timestamp.Accepts(value) || c.How() == schema.ReadingOpenMark && numberLike().MatchString(value)
	})
	switch {
	case i < 0:
		return ""
	case orders:
		return fmt.Sprintf("the column %s is text, so against %q it would be ordered letter by letter, which puts 9 above 100", c.Name, values[i])
	default:
		return fmt.Sprintf("the column %s is text, in which %q would not equal the files' way of writing it", c.Name, values[i])
	}
}

// TextAdvice ends an error about a text column with how to fix it. otherwise is a second fix, or empty.
func TextAdvice(c schema.Column, otherwise string) string {
	advice := ": declare its type in the Datasource's spec.columns" + otherwise
	if strings.HasPrefix(c.Name, schema.ParamPrefix) || c.Name == schema.FileColumn {
		// Admission refuses a type for these.
		advice = ": list the values with In" + otherwise
	}
	if cause := cmp.Or(c.Cause, c.Detail()); cause != "" {
		advice += ". It is text because " + cause
	}
	return advice
}
