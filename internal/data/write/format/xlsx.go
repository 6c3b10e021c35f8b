package format

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"daybook.dev/daybook/internal/lazy"
)

// XLSXOptions say how a workbook differs from the default, which is the zero value.
type XLSXOptions struct {
	// Field is where the spec gives them, for messages.
	Field        string
	Sheet, Title string
	Columns      []XLSXColumn
	Totals       []string
}

// XLSXColumn says how one column is shown. A zero Width fits its values.
type XLSXColumn struct {
	Name   string
	Format CellFormat
	Width  int
}

// SheetName returns the nearest name that Excel takes for a sheet.
func SheetName(name string) string {
	const longest = 31
	length := 0
	name = strings.Map(func(r rune) rune {
		switch length += utf16.RuneLen(r); {
		case length > longest:
			return -1
		case strings.ContainsRune(`\/?*[]:`, r), unicode.IsControl(r):
			return '-'
		default:
			return r
		}
	}, name)
	switch name = strings.Trim(name, "' "); {
	case name == "":
		return "Sheet1"
	case strings.EqualFold(name, "History"): // Excel keeps this one for itself.
		return name + "_"
	default:
		return name
	}
}

// CellFormat is one of Excel's codes for showing numbers or dates.
type CellFormat struct {
	Code   string
	IsDate bool
	// Groups says that it sets thousands apart, and Percent that it shows a hundred times the number.
	Groups, Percent bool
	// Digits is the most places that it has before the point, and Rest the most characters that it shows beside those.
	Digits, Rest int
}

// formatToken is what a code is made of. Excel calls a whole workbook damaged for one that it cannot read, so only
// the usual ones are taken.
var formatToken = lazy.Regexp(`(?i)^(?:` +
	`(?P<silent>\[(?:black|blue|cyan|green|magenta|red|white|yellow)\]|\[\$-[0-9a-f]{1,8}\]|\*.)|` +
	`(?P<literal>"[^"]*"|[\\_].|\[\$[^\]\["-]+(?:-[0-9a-f]{1,8})?\]|[-+/():\p{Sc} ])|` +
	`(?P<date>am/pm|s{1,2}\.0{1,3}|yyyy|yy|m{1,4}|d{1,4}|h{1,2}|s{1,2})|` +
	`(?P<number>[0#?]+(?:,[0#?]+)*,*(?:\.[0#?]*)?(?:e[-+]0+)?,*)|` +
	`(?P<mark>[.,%]))`)

// The groups of formatToken.
const (
	silentToken = iota + 1
	literalToken
	dateToken
	numberToken
	markToken
)

// ParseCellFormat checks a code.
func ParseCellFormat(code string) (CellFormat, error) {
	const mostSections = 3
	f := CellFormat{Code: code}
	if strings.ContainsFunc(code, unicode.IsControl) || !utf8.ValidString(code) {
		return f, errors.New("it holds a control character: remove it")
	}
	sections, shown, isNumber, hasPoint := 1, 0, false, false
	for rest := code; rest != ""; {
		if rest[0] == ';' {
			sections, shown, hasPoint, rest = sections+1, 0, false, rest[1:]
			continue
		}
		token := formatToken().FindStringSubmatch(rest)
		if token == nil {
			first, _ := utf8.DecodeRuneInString(rest)
			return f, fmt.Errorf(`%q has no meaning here: write a code such as #,##0.00 or dd/mm/yyyy, with any words in double quotes`, first)
		}
		if token[numberToken] != "" {
			if hasPoint {
				return f, errors.New("write a comma between thousands and a point before the places, as in #,##0.00: Excel shows the reader's own marks")
			}
			isNumber, hasPoint = true, strings.Contains(token[0], ".")
		}
		shown += f.take(token)
		f.Rest, rest = max(f.Rest, shown), rest[len(token[0]):]
	}
	switch {
	case sections > mostSections:
		return f, errors.New("it has more than three parts, which are for numbers above, below and at zero: remove the last")
	case isNumber == f.IsDate:
		return f, errors.New("it must show either a number, as #,##0.00 does, or a date, as dd/mm/yyyy does")
	default:
		return f, nil
	}
}

// take notes what a token does, and returns how many characters it shows beside a number's whole digits.
func (f *CellFormat) take(token []string) int {
	const longestName = len("September")
	switch text := strings.ToLower(token[0]); {
	case token[silentToken] != "":
		return 0
	case token[literalToken] != "":
		if symbol, isCurrency := strings.CutPrefix(text, "[$"); isCurrency {
			text, _, _ = strings.Cut(strings.TrimSuffix(symbol, "]"), "-")
		}
		return max(1, utf8.RuneCountInString(strings.Trim(text, `"\_`)))
	case token[dateToken] != "":
		if f.IsDate = true; text == "mmmm" || text == "dddd" {
			return longestName
		}
		return max(2, len(text))
	case token[numberToken] != "":
		whole, _, _ := strings.Cut(text, ".")
		f.Groups, f.Digits = f.Groups || strings.Contains(whole, ","), max(f.Digits, strings.Count(whole, "0")+strings.Count(whole, "?"))
		return len(text) - len(whole)
	default:
		f.Percent = f.Percent || token[markToken] == "%"
		return 1
	}
}
