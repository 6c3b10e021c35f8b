package infer

import (
	"bytes"
	"math/big"
	"strings"

	"daybook.dev/daybook/internal/data/tabular"
)

// Total is the exact sum of a column. It is kept under each decimal mark for as long as all values fit that mark.
type Total struct {
	parser, canonical Parser
	sums              [2]exact
	isUnfit           [2]bool
	term              exact
	// reading is the column's in the table. hasMarks says that some value's size depends on it.
	reading  string
	hasMarks bool
}

// NewTotal returns a Total that reads values as those of a column that is declared as a number.
func (s *Spec) NewTotal(column string) *Total {
	t := &Total{parser: Parser{decimal: firstByte(s.CSV.Decimal), thousands: firstByte(s.CSV.Thousands), amounts: true}}
	if i := s.table.Index(s.Rename(column)); i >= 0 {
		t.reading = s.table[i].How()
	}
	return t
}

// Add takes a trimmed value that is not empty. It reports whether one mark still fits all values.
func (t *Total) Add(value []byte, isCanonical bool) bool {
	var n number
	for m := range t.sums {
		switch {
		case t.isUnfit[m]:
			continue
		case isCanonical:
			n = t.canonical.number(value, point)
		default:
			n = t.parser.number(withoutPlus(value), mark(m))
			t.hasMarks = t.hasMarks || n.traits&dependsOnMark != 0
		}
		if t.isUnfit[m] = !n.isExact(); !t.isUnfit[m] {
			t.sums[m].add(t.term.set(n))
		}
	}
	return !t.isUnfit[point] || !t.isUnfit[comma]
}

// Agreement is how a figure compares with a Total.
type Agreement int

// The agreements.
const (
	NoNumber Agreement = iota
	Differs
	// Unsure is for values such as 1,250 that agree under one decimal mark, while the table may yet take the other.
	Unsure
	Agrees
)

// Compare compares a figure with the sum. If it has no places, its last digits are taken for that many. sum is for a
// message: with Unsure it has both.
func (t *Total) Compare(figure string, places int) (sum string, _ Agreement) {
	isUnfit := t.isUnfit
	if t.hasMarks && isUnfit == [2]bool{} { // The table will read values such as 1.250 with the mark that it remembers.
		isUnfit = [2]bool{point: t.reading == readingComma, comma: t.reading == readingPoint}
	}
	var under [2]Agreement
	for m := range under {
		if !isUnfit[m] && figure != "" {
			under[m] = t.compareUnder(mark(m), withoutPlus([]byte(figure)), places)
		}
	}
	best := max(under[point], under[comma])
	if best == Agrees && under[point] != under[comma] && t.hasMarks && isUnfit == [2]bool{} {
		return t.text(int(point)) + " with a decimal point, and to " + t.text(int(comma)) + " with a decimal comma", Unsure
	}
	return t.text(tabular.OneIf(isUnfit[point] || t.parser.decimal == ',')), best
}

func (t *Total) compareUnder(m mark, figure []byte, places int) Agreement {
	n := t.parser.number(figure, m)
	if !n.isExact() {
		// Another program may have written the figure, with the other mark.
		n = (&Parser{amounts: true}).number(figure, comma-m)
	}
	if !n.isExact() {
		return NoNumber
	}
	if n.shift == 0 {
		n.shift = -places
	}
	n.negative = !n.negative
	if t.term.set(n).add(&t.sums[m]); t.term.digits.Sign() != 0 {
		return Differs
	}
	return Agrees
}

func (t *Total) text(m int) string {
	sum := &t.sums[m]
	digits := strings.TrimLeft(sum.digits.String(), "-0")
	return strings.Replace(string(AppendDecimal(nil, sum.digits.Sign() < 0, []byte(digits), sum.scale)), ".", markBytes[m:m+1], 1)
}

// withoutPlus takes off the sign that a mainframe writes after a number.
func withoutPlus(value []byte) []byte {
	if len(value) > 1 && value[len(value)-1] == '+' && IsDigit(value[0]) {
		return bytes.TrimSpace(value[:len(value)-1])
	}
	return value
}

func (n number) isExact() bool { return n.traits&(failsToParse|tooLong) == 0 }

// exact is the number digits × 10^-scale.
type exact struct {
	digits big.Int
	scale  int
	spare  big.Int
}

func (e *exact) set(n number) *exact {
	if len(n.digits) <= SmallDecimalDigits {
		_, low, _ := Unscaled(n.digits, 0)
		e.digits.SetUint64(low)
	} else {
		e.digits.SetString(string(n.digits), 10)
	}
	if e.scale = -n.shift; n.negative {
		e.digits.Neg(&e.digits)
	}
	return e
}

func (e *exact) add(term *exact) {
	if term.scale > e.scale {
		e.digits.Mul(&e.digits, powerOfTen(term.scale-e.scale))
		e.scale = term.scale
	}
	if term.scale == e.scale {
		e.digits.Add(&e.digits, &term.digits)
		return
	}
	e.digits.Add(&e.digits, e.spare.Mul(&term.digits, powerOfTen(e.scale-term.scale)))
}

func powerOfTen(exponent int) *big.Int {
	if exponent < len(smallPowers) {
		return smallPowers[exponent]
	}
	return new(big.Int).Exp(smallPowers[1], big.NewInt(int64(exponent)), nil)
}

var smallPowers = [...]*big.Int{big.NewInt(1), big.NewInt(10), big.NewInt(100), big.NewInt(1000), big.NewInt(10_000)}
