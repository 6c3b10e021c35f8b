package xlsx

import (
	"strconv"
	"strings"

	"daybook.dev/daybook/internal/lazy"
)

// style is what a number format says of a number's meaning.
type style struct {
	date, clock, elapsed bool
	// digits is how many a whole number is filled up to with leading zeros, or 0.
	digits uint8
}

// readStyles returns the styles that cells point to.
func (w *workbook) readStyles() ([]style, error) {
	if w.stylesPart == "" {
		return nil, nil
	}
	s := w.scan(w.stylesPart)
	custom := map[int]style{}
	var formats []int
	formatID := func() int {
		id, _ := strconv.Atoi(s.attribute("numFmtId")) // Without one it is 0, General.
		return id
	}
	for s.child(1) {
		if s.is("numFmts") {
			for s.child(2) && s.hasRoom(len(custom)) {
				custom[formatID()] = styleOf(s.attribute("formatCode"))
			}
		} else if s.is("cellXfs") {
			for s.child(2) && s.hasRoom(len(formats)) {
				formats = append(formats, formatID())
			}
		}
	}
	styles := make([]style, len(formats))
	for i, id := range formats {
		var found bool
		if styles[i], found = custom[id]; !found {
			styles[i] = builtIn(id)
		}
	}
	return styles, s.finish()
}

// builtIn knows the formats that a workbook need not spell out. Those from 27 to 36 and from 50 are East Asian and Thai.
func builtIn(id int) style {
	switch id {
	case 14, 15, 16, 17, 27, 28, 29, 30, 31, 34, 35, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58, 71, 72, 73, 74, 81:
		return style{date: true}
	case 18, 19, 20, 21, 32, 33, 45, 47, 75, 76, 78, 80:
		return style{clock: true}
	case 22, 77:
		return style{date: true, clock: true}
	case 46, 79:
		return style{elapsed: true}
	default:
		return style{}
	}
}

var (
	// decoration is all in a format that does not stand for a part of the value: literals, padding, and in
	// brackets a colour, condition, currency or locale. The brackets of elapsed time are told apart later.
	decoration  = lazy.Regexp(`(?s)"[^"]*"?|[\\_*].|\[[^\]]*\]?`)
	elapsedUnit = lazy.Regexp(`^\[(h+|m+|s+)\]$`)
	fraction    = lazy.Regexp(`([s\x00])[.,]0+`)
	zeroFilled  = lazy.Regexp(`^0[0 -]*0$`)
	halfDay     = strings.NewReplacer("am/pm", "h", "a/p", "h", "general", "#")
)

// styleOf reads a custom format. The first of its sections that shows the value decides.
func styleOf(code string) style {
	const elapsed = "\x00"
	code = decoration().ReplaceAllStringFunc(strings.ToLower(code), func(found string) string {
		if elapsedUnit().MatchString(found) {
			return elapsed
		}
		return ""
	})
	for section := range strings.SplitSeq(fraction().ReplaceAllString(halfDay.Replace(code), "$1"), ";") {
		clock := strings.ContainsAny(section, "hs")
		// An m is a minute beside hours or seconds; e and b are years of other calendars, and aaa is a weekday.
		date := strings.ContainsAny(section, "ydeb") || strings.Contains(section, "mmm") || strings.Contains(section, "aaa") ||
			!clock && strings.Contains(section, "m")
		switch {
		case zeroFilled().MatchString(section):
			return style{digits: uint8(min(strings.Count(section, "0"), maxDigits))}
		case strings.ContainsAny(section, "0#?"):
			return style{}
		case strings.Contains(section, elapsed):
			return style{elapsed: true}
		case date || clock:
			return style{date: date, clock: clock}
		}
	}
	return style{}
}
