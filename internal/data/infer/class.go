package infer

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unicode"

	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/lazy"
)

// Class is what one cell looks like. It helps to tell data from titles, headers and totals, and never sets a type.
type Class uint8

// The classes.
const (
	ClassBlank Class = iota
	ClassWord
	ClassNumber
	classTime
	ClassBoolean
)

// IsTyped reports a number, a time or a boolean.
func (c Class) IsTyped() bool { return c > ClassWord }

var timeOfDay = lazy.Regexp(`^\d\d?:\d\d(:\d\d)?$`)

// ClassOf classifies a cell, with no help from the spec.
func ClassOf(cell []byte) Class {
	var s Parser
	switch cell = tabular.Trim(cell); {
	case len(cell) == 0:
		return ClassBlank
	case DigitsEnd(cell, 0) == len(cell):
		return ClassNumber
	case IsBoolean(cell):
		return ClassBoolean
	case !slices.ContainsFunc(cell, IsDigit):
		return ClassWord
	case s.Figure(cell, false).IsNumber():
		return ClassNumber
	case s.dateTime(cell).traits&failsToParse == 0, len(cell) <= len("00:00:00") && timeOfDay().Match(cell):
		return classTime
	default:
		return ClassWord
	}
}

// Figure is a cell's approximate value under each decimal mark, point and comma. It is only for checking totals.
type Figure [2]struct {
	Fits  bool
	Value float64
	// Places counts the digits after the decimal mark, and Digits the significant ones.
	Places, Digits int
}

// IsNumber reports whether the cell is a number under either mark.
func (a Figure) IsNumber() bool { return a[point].Fits || a[comma].Fits }

// IsZero reports whether the number is zero under both marks.
func (a Figure) IsZero() bool { return a[point].Value == 0 && a[comma].Value == 0 }

// Figure parses a trimmed cell. A canonical one always has a decimal point.
func (s *Parser) Figure(cell []byte, isCanonical bool) (a Figure) {
	if cell = tabular.Trim(bytes.TrimSuffix(cell, []byte("%"))); !slices.ContainsFunc(cell, IsDigit) {
		return a
	}
	s.amounts = !IsDigit(cell[0]) || !IsDigit(cell[len(cell)-1])
	for m := range a {
		n := s.number(cell, mark(m))
		if n.traits&failsToParse != 0 {
			continue
		}
		value := 0.0
		for _, digit := range n.digits {
			value = 10*value + float64(digit-'0')
		}
		if value /= math.Pow10(-n.shift); n.negative {
			value = -value
		}
		a[m].Fits, a[m].Value, a[m].Places, a[m].Digits = true, value, n.scale(), len(bytes.TrimRight(n.digits, "0"))
		if mark(m) == point && (isCanonical || n.traits&dependsOnMark == 0) {
			a[comma] = a[point]
			break
		}
	}
	return a
}

// IsCurrency reports a currency's code or abbreviation. A single letter could be anything.
func IsCurrency(name string) bool { return currencyNamed(name) != "" && len(name) > 1 }

// ShapeOf writes 9 for each digit and a for each letter, so that the codes of one column look alike.
func ShapeOf(cell []byte) string {
	return string(bytes.Map(func(r rune) rune {
		switch {
		case unicode.IsDigit(r):
			return '9'
		case unicode.IsLetter(r):
			return 'a'
		default:
			return r
		}
	}, tabular.Trim(cell)))
}

// IsCode reports a cell that is too short for a word or has a digit, such as A and S001.
func IsCode(cell string) bool {
	return cell != "" && (len(cell) <= 2 || strings.ContainsFunc(cell, unicode.IsDigit))
}
