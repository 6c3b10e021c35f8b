package xlsx

import (
	"bytes"
	"math"
	"strconv"

	"daybook.dev/daybook/internal/data/infer"
)

const (
	// excelDigits is how many significant digits Excel takes, shows and compares. It stores 17, and the last two
	// are noise of the binary fraction.
	excelDigits = 15
	// maxDigits is the most that a decimal column holds. A longer number needs an exponent.
	maxDigits = 38
)

// appendNumber spells a stored number in decimal.
func appendNumber(out, stored []byte) (_ []byte, ok bool) {
	if isExact(stored) {
		return append(out, stored...), true
	}
	if rounded, ok := appendRounded(out, stored); ok {
		return rounded, true
	}
	return appendAsFloat(out, stored)
}

// appendRounded is a fast path for appendAsFloat. It rounds a number such as 12.559999999999999 by its digits, where
// those that go are so far from a half that the nearest float would round the same way.
func appendRounded(out, stored []byte) (_ []byte, ok bool) {
	const full, longest = 1e14, 24 // The least that has excelDigits, and a length that needs no exponent.
	digits, negative := cut(stored, "-")
	point := infer.DigitsEnd(digits, 0)
	if point == 0 || point > excelDigits || point+1 >= len(digits) || len(digits) > longest || digits[point] != '.' || infer.DigitsEnd(digits, point+1) < len(digits) {
		return out, false
	}
	var kept int64
	at := 0
	for ; at < len(digits) && (kept < full || at == point); at++ {
		if at != point {
			kept = 10*kept + int64(digits[at]-'0')
		}
	}
	switch {
	case kept == 0:
		return out, false
	case at == len(digits), digits[at] <= '2':
	case digits[at] >= '7':
		kept++
	default:
		return out, false
	}
	places := at - point - 1
	for ; places > 0 && kept%10 == 0; places-- {
		kept /= 10
	}
	var spelled [excelDigits + 1]byte
	return infer.AppendDecimal(out, negative, strconv.AppendInt(spelled[:0], kept, 10), places), true
}

// appendAsFloat spells the nearest float as Excel shows it.
func appendAsFloat(out, stored []byte) (_ []byte, ok bool) {
	value, ok := parseNumber(stored)
	if !ok || value == 0 {
		return append(out, '0'), ok
	}
	start := len(out)
	// At this size the 15 digits would end before the point, and digits before the point are never dropped.
	if math.Abs(value) < 1e15 {
		value, _ = strconv.ParseFloat(string(strconv.AppendFloat(out[start:], value, 'e', excelDigits-1, 64)), 64)
	} else if whole, rest, _ := bytes.Cut(stored, []byte(".")); isExact(whole) && len(bytes.Trim(rest, "0")) == 0 {
		return append(out, whole...), true
	}
	if out = strconv.AppendFloat(out, value, 'f', -1, 64); len(bytes.TrimPrefix(out[start:], []byte("-"))) > maxDigits {
		out = strconv.AppendFloat(out[:start], value, 'e', -1, 64)
	}
	return out, true
}

// isExact reports whether a number can be kept as stored: it is whole, or has too few digits for rounding noise.
func isExact(stored []byte) bool {
	digits := bytes.TrimPrefix(stored, []byte("-"))
	point := -1
	for i, b := range digits {
		if b == '.' && point < 0 {
			point = i
		} else if b < '0' || b > '9' {
			return false
		}
	}
	if point < 0 {
		return len(digits) > 0 && len(digits) <= maxDigits && (digits[0] != '0' || len(stored) == 1)
	}
	last := len(digits) - 1
	return point > 0 && point < last && last <= excelDigits && digits[last] != '0' && (digits[0] != '0' || point == 1)
}

func parseNumber(stored []byte) (float64, bool) {
	value, err := strconv.ParseFloat(string(stored), 64)
	return value, err == nil && !math.IsInf(value, 0) && !math.IsNaN(value) && !bytes.ContainsAny(stored, "xX_")
}

// parseIndex reads a small number that has no sign, or returns -1.
func parseIndex(digits []byte) (n int) {
	if len(digits) == 0 || len(digits) > 10 {
		return -1
	}
	for _, b := range digits {
		if b < '0' || b > '9' {
			return -1
		}
		n = 10*n + int(b-'0')
	}
	return n
}
