package placeholders

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// layout appends a moment's text to a buffer.
type layout func(buf []byte, m moment, zone *time.Location) []byte

var keywords = map[string]layout{
	"epoch": func(buf []byte, m moment, zone *time.Location) []byte {
		return strconv.AppendInt(buf, m.instant(zone).Unix(), 10)
	},
	"epoch_ms": func(buf []byte, m moment, zone *time.Location) []byte {
		return strconv.AppendInt(buf, m.instant(zone).UnixMilli(), 10)
	},
	"iso": appendISO,
	"utc": func(buf []byte, m moment, zone *time.Location) []byte {
		return m.instant(zone).UTC().AppendFormat(buf, time.RFC3339)
	},
}

func appendISO(buf []byte, m moment, zone *time.Location) []byte {
	t := m.instant(zone)
	if _, offset := t.Zone(); offset%60 != 0 {
		// Local mean times have seconds in their offsets, without which this would be another instant.
		return t.AppendFormat(buf, "2006-01-02T15:04:05-07:00:00")
	}
	return t.AppendFormat(buf, "2006-01-02T15:04:05-07:00")
}

// appendPlain is the layout of a placeholder with no format.
func appendPlain(buf []byte, m moment, zone *time.Location) []byte {
	if m.isDate {
		return m.AppendFormat(buf, time.DateOnly)
	}
	return appendISO(buf, m, zone)
}

func appendStamp(buf []byte, m moment, _ *time.Location) []byte {
	return m.AppendFormat(buf, "2006-01-02_150405")
}

func parseLayout(format string, isDate bool) (layout, error) {
	if keyword, ok := keywords[format]; ok {
		return keyword, nil
	}
	if word := strings.ToLower(strings.TrimSpace(format)); keywords[word] != nil {
		return nil, fmt.Errorf("unknown format %q: write :%s", brief(format), word)
	}
	if indexUnquoted(format, '\'', "%") >= 0 {
		return parseStrftime(format, isDate)
	}
	tokens, err := CompileFormat(format)
	if err != nil {
		return nil, err
	}
	return tokenLayout(tokens), nil
}

// directive is a strftime verb or, when that is 0, a literal.
type directive struct {
	verb     byte
	unpadded bool
	literal  string
}

const verbs = "aAbBdDeFgGHIjmMpRSTuUVwWyYzZ%"

func tokenLayout(tokens []Token) layout {
	directives := make([]directive, len(tokens))
	for i, token := range tokens {
		directives[i] = directive{verb: fields[token.Field].verb, literal: token.Literal}
	}
	return directiveLayout(directives)
}

func parseStrftime(format string, isDate bool) (layout, error) {
	var directives []directive
	for {
		literal, rest, found := strings.Cut(format, "%")
		directives = append(directives, directive{literal: literal})
		if !found {
			return directiveLayout(directives), nil
		}
		rest, unpadded := strings.CutPrefix(rest, "-")
		switch {
		case rest == "":
			return nil, errors.New("the format ends in %: write %% for a percent sign")
		case rest[0] == 's':
			return nil, errors.New("%s is not allowed in a format: use :epoch")
		case strings.IndexByte(verbs, rest[0]) < 0:
			return nil, fmt.Errorf("%%%.1s is not allowed in a format: after %% comes one of %s", rest, verbs)
		case isDate && (rest[0] == 'z' || rest[0] == 'Z'):
			return nil, fmt.Errorf("a date has no zone for %%%c: use now, or the format :iso", rest[0])
		}
		directives = append(directives, directive{verb: rest[0], unpadded: unpadded})
		format = rest[1:]
	}
}

func directiveLayout(directives []directive) layout {
	return func(buf []byte, m moment, _ *time.Location) []byte {
		for _, d := range directives {
			buf = d.append(buf, m.Time)
		}
		return buf
	}
}

// goLayouts holds the verbs that are more than one number.
var goLayouts = map[byte]string{
	'a': "Mon", 'A': "Monday", 'b': "Jan", 'B': "January", 'p': "PM", 'z': "-0700", 'Z': "MST", '%': "%",
	'D': "01/02/06", 'F': time.DateOnly, 'R': "15:04", 'T': time.TimeOnly,
}

func (d directive) append(buf []byte, t time.Time) []byte {
	if d.verb == 0 {
		return append(buf, d.literal...)
	}
	n, width := number(d.verb, t)
	if width == 0 {
		return t.AppendFormat(buf, goLayouts[d.verb])
	}
	pad := byte('0')
	if d.verb == 'e' {
		pad = ' '
	}
	for limit := 10; width > 1 && !d.unpadded; width, limit = width-1, limit*10 {
		if n < limit {
			buf = append(buf, pad)
		}
	}
	return strconv.AppendInt(buf, int64(n), 10)
}

// number returns a verb's value and its padded width, which is 0 for a verb that is no number.
func number(verb byte, t time.Time) (n, width int) {
	switch verb {
	case 'Y':
		return t.Year(), 4
	case 'y':
		return t.Year() % 100, 2
	case 'm':
		return int(t.Month()), 2
	case 'd', 'e':
		return t.Day(), 2
	case 'j':
		return t.YearDay(), 3
	case 'H':
		return t.Hour(), 2
	case 'I':
		return (t.Hour()+11)%12 + 1, 2
	case 'M':
		return t.Minute(), 2
	case 'S':
		return t.Second(), 2
	case 'G':
		year, _ := t.ISOWeek()
		return year, 4
	case 'g':
		year, _ := t.ISOWeek()
		return year % 100, 2
	case 'V':
		_, week := t.ISOWeek()
		return week, 2
	case 'u':
		return sinceMonday(t) + 1, 1
	case 'w':
		return int(t.Weekday()), 1
	case 'U':
		return (t.YearDay() + 6 - int(t.Weekday())) / 7, 2
	case 'W':
		return (t.YearDay() + 6 - sinceMonday(t)) / 7, 2
	default:
		return 0, 0
	}
}
