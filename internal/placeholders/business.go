package placeholders

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"daybook.dev/daybook/internal/lazy"
)

var (
	// arithmetic is wider than the offsets that are allowed, so that -1/12 is refused and not printed.
	arithmetic     = lazy.Regexp(`[+-] *\d[-+*/.\d ]*$`)
	businessOffset = lazy.Regexp(`^([+-]) *(\d{1,5})(?: *\* *(\d{1,5}))?((?: */ *\d+)*) *`)
	bracketed      = lazy.Regexp(`\$\[([^\[\]]*)\]`)
)

// opensBusinessDate distinguishes ${yyyyMMdd} from a dollar sign before {{ or before a placeholder.
func opensBusinessDate(text string) bool {
	body, braced := strings.CutPrefix(text, "${")
	if !braced {
		return strings.HasPrefix(text, "$[")
	}
	_, isBuiltin := builtins[leadingName(strings.TrimSpace(body))]
	return !isBuiltin && !strings.HasPrefix(body, "{")
}

func (p *parser) businessDate(start int) (int, error) {
	rest, closer := p.template.text[start:], "}"
	if rest[1] == '[' {
		closer = "]"
	}
	body, _, closed := strings.Cut(rest[2:], closer)
	if !closed {
		return len(rest), fmt.Errorf("this %s is not closed: add %s", rest[:2], closer)
	}
	value, err := parseBusinessDate(body, closer == "]")
	p.template.parts = append(p.template.parts, part{value: value, start: start})
	return len(body) + 3, err
}

func isBusinessDate(body string) bool {
	_, err := parseBusinessDate(body, false)
	return err == nil
}

// strayBusinessDate warns of a $[…] that stands in a template, where it is only text.
func strayBusinessDate(t *Template) string {
	for _, p := range t.parts {
		if !strings.Contains(p.literal, "$[") {
			continue
		}
		for _, match := range bracketed().FindAllStringSubmatch(p.literal, -1) {
			if isBusinessDate(match[1]) {
				return brief(match[0]) + " is plain text here: it is a date only in parameters"
			}
		}
	}
	return ""
}

func parseBusinessDate(body string, fromNow bool) (*reference, error) {
	body = strings.TrimSpace(body)
	tail := arithmetic().FindString(body)
	format := strings.TrimSpace(strings.TrimSuffix(body, tail))
	switch format {
	case "bizdate":
		format = "yyyyMMdd"
	case "cyctime":
		format, fromNow = "yyyyMMddHHmmss", true
	}
	tokens, err := scanFormat(format)
	if err != nil {
		return nil, foreignFormat(format, err)
	}
	if shown := unitsShown(tokens); slices.Contains(shown, years) || slices.Contains(shown, days) {
		settleMinutes(tokens)
	}
	smallest := slices.Min(unitsShown(tokens))
	offsets, err := parseBusinessOffsets(tail, smallest)
	return &reference{offsets: offsets, layout: tokenLayout(tokens), moment: func(v *Values, _ int) moment {
		switch {
		case fromNow:
			return now(v)
		case smallest.elapsed():
			return moment{Time: yesterday(v).instant(v.run.Zone)}
		default:
			return yesterday(v)
		}
	}}, err
}

func unitsShown(tokens []Token) []unit {
	var units []unit
	for _, token := range tokens {
		if token.Field != "" {
			units = append(units, fields[token.Field].unit)
		}
	}
	return units
}

func parseBusinessOffsets(text string, smallest unit) ([]offset, error) {
	divisors := map[string]unit{"": smallest, "/24": hours, "/24/60": minutes, "/24/60/60": seconds}
	var offsets []offset
	for rest := text; rest != ""; {
		match := businessOffset().FindStringSubmatch(rest)
		if match == nil {
			return nil, notBusinessOffset(text)
		}
		u, known := divisors[strings.ReplaceAll(match[4], " ", "")]
		switch {
		case len(match[2]) > 1 && match[2][0] == '0':
			return nil, fmt.Errorf("the offset %s has a leading zero: drop it, or write '%s' for the text", match[1]+match[2], brief(text))
		case !known:
			return nil, notBusinessOffset(text)
		case u == seconds:
			return nil, errors.New("an offset cannot count seconds: write -1/24/60 for a minute, or -1/24 for an hour")
		}
		// Five digits always parse.
		n, _ := strconv.ParseInt(match[1]+match[2], 10, 64)
		factor, _ := strconv.ParseInt(cmp.Or(match[3], "1"), 10, 64)
		offsets = append(offsets, offset{n * factor, u})
		rest = rest[len(match[0]):]
	}
	return offsets, nil
}

func notBusinessOffset(text string) error {
	return fmt.Errorf("%q is not an offset: write -N, -7*N, -N/24 or -N/24/60, with at most %d digits", brief(text), maxOffsetDigits)
}

// foreignFormat gives the fix for a business date in another scheduler's syntax, or else the original error.
// That error is about single letters, and following its advice would turn hh24 into the hour and the text "24".
func foreignFormat(format string, found error) error {
	switch lower := strings.ToLower(format); {
	case strings.Contains(lower, "add_months("):
		return errors.New("there are no functions: for months, write a placeholder such as {today-1m:yyyyMMdd}")
	case strings.Contains(lower, "hh24"), strings.HasSuffix(lower, "mi"), strings.Contains(lower, "miss"), strings.Contains(lower, "mi:ss"):
		return errors.New("hh24 and mi are not part of a format: write HH and mm")
	default:
		return found
	}
}
