package infer

import (
	"bytes"
	"math/bits"
	"time"

	"daybook.dev/daybook/internal/data/tabular"
	"daybook.dev/daybook/internal/placeholders"
)

// Parser parses numbers and times as the spec says that a column's are written. Its zero value has no settings. It is
// not safe for concurrent use.
type Parser struct {
	// decimal and thousands are the declared marks, or 0.
	decimal, thousands byte
	layout             []placeholders.Token
	// amounts allows accounting style, such as ($5.00). currency is that of the last value that had one.
	amounts         bool
	currency        string
	digits, scratch []byte
}

// profile sums up one file's values of a column under each interpretation: as numbers with either decimal mark, as
// times and as booleans. An interpretation is given up at the first value that fails, so a text column costs little.
type profile struct {
	numbers         [2]valueStats
	times, booleans valueStats
	// canonical sums up the cells that their file types as numbers, whose decimal mark is known.
	canonical valueStats
	// texts are the cells that the file calls text.
	texts valueStats
	// values counts the cells that are not blank.
	values int
	// hasBlank says that a cell holds nothing, or only spaces, without being null.
	hasBlank bool
	// hasSpaces says that a value has spaces around it.
	hasSpaces bool
	// isText says that every interpretation has been given up, so that further values can show nothing new.
	isText bool
	// lastDate is the last observed cell that had the length of a date.
	lastDate    [len(time.DateOnly)]byte
	hasLastDate bool
}

func (p *profile) observe(cell []byte, s *Parser, at *Position) {
	if p.values > probedValues && p.booleans.has(failsToParse) && p.isNothingNew(cell) {
		p.values++
		return
	}
	value := tabular.Trim(cell)
	if len(value) == 0 {
		p.hasBlank = true
		return
	}
	if p.values++; p.values <= probedValues {
		p.probe(value, s, at)
	}
	if len(value) != len(cell) {
		p.hasSpaces = true
	}
	if p.numbers[point].traits&p.numbers[comma].traits&failsToParse == 0 && !p.observePlainNumber(value, s, at) {
		p.observeNumber(value, s, at)
	}
	if !p.times.has(failsToParse) {
		p.times.add(s.dateTime(value).traits, value, at)
		if len(cell) == len(p.lastDate) {
			p.lastDate, p.hasLastDate = [len(time.DateOnly)]byte(cell), true
		}
	}
	if !p.booleans.has(failsToParse) {
		p.booleans.add(booleanTraits(value), value, at)
	}
	p.isText = p.values >= probedValues && p.numbers[point].traits&p.numbers[comma].traits&p.times.traits&p.booleans.traits&failsToParse != 0
}

// isNothingNew is a fast path for the commonest cells: the same date again, or one more number like those so far.
func (p *profile) isNothingNew(cell []byte) bool {
	if !p.times.has(failsToParse) {
		return p.hasLastDate && string(cell) == string(p.lastDate[:])
	}
	f, other := &p.numbers[point], &p.numbers[comma]
	if f.traits&(parses|failsToParse) != parses || len(cell) > floatDigits {
		return false
	}
	whole := leadingDigits(cell)
	switch {
	case whole == 0 || whole > f.whole:
		return false
	case cell[0] == '0' && (whole < len(cell) || !f.has(padded) || !other.has(padded|failsToParse)):
		return false
	case whole == len(cell):
		return f.places&1 != 0 && (other.has(failsToParse) || other.places&1 != 0 && whole <= other.whole)
	}
	const decimal = dependsOnMark | surelyNumber | fractional
	places := len(cell) - whole - 1
	return other.has(failsToParse) && f.traits&decimal == decimal && cell[whole] == '.' && places > 0 && f.places&placesOf(places) != 0 &&
		(cell[len(cell)-1] != '0' || zeroEnding(places)&^f.traits == 0) && DigitsEnd(cell, whole+1) == len(cell)
}

// leadingDigits is DigitsEnd from the start, but quicker for numbers whose length varies.
func leadingDigits(cell []byte) int {
	if len(cell) > 8 || cap(cell) < 8 {
		return DigitsEnd(cell, 0)
	}
	return min(len(cell), bits.TrailingZeros64(tabular.LoadDigits(cell).Others())/8)
}

// probedValues is for how many of a file's first values an interpretation that was given up is still tried.
const probedValues = 10

// probe finds numbers and dates below an odd first value, such as a unit, so that the Run can say why they stay text.
func (p *profile) probe(value []byte, s *Parser, at *Position) {
	if p.numbers[point].has(failsToParse) && p.numbers[comma].has(failsToParse) {
		p.numbers[point].add((s.number(value, point).traits|s.number(value, comma).traits)&parses, value, at)
	}
	if p.times.has(failsToParse) {
		p.times.add(s.dateTime(value).traits&parses, value, at)
	}
}

func (p *profile) observeNumber(value []byte, s *Parser, at *Position) {
	for m := range p.numbers {
		if f := &p.numbers[m]; !f.has(failsToParse) {
			n := s.number(value, mark(m))
			f.add(n.traits, value, at)
			f.measure(n.whole(), n.scale())
			if n.traits&priced != 0 && f.prices.takes(s.currency) {
				f.prices = append(f.prices, price{newExample(n.traits, value, at), s.currency})
			}
		}
	}
}

// observePlainNumber is a fast path for observeNumber, for values such as -12 and 12.50. It reports whether it applied.
func (p *profile) observePlainNumber(value []byte, s *Parser, at *Position) bool {
	traits, start := parses, 0
	if value[0] == '-' {
		traits, start = parses|surelyNumber, 1
	}
	end := DigitsEnd(value, start)
	if end == start || len(value) > floatDigits || value[start] == '0' && end > start+1 {
		return false
	}
	whole := end - start - tabular.OneIf(value[start] == '0')
	if whole == 0 && start == 1 && allZeros(value[min(end+1, len(value)):]) {
		traits |= notPlain
	}
	if end == len(value) && !p.numbers[point].has(failsToParse) && !p.numbers[comma].has(failsToParse) && s.decimal|s.thousands == 0 {
		for m := range p.numbers {
			p.numbers[m].add(traits, value, at)
			p.numbers[m].measure(whole, 0)
		}
		return true
	}
	if end+1 >= len(value) || value[end] != '.' || !p.numbers[comma].has(failsToParse) || !s.allows(point) || DigitsEnd(value, end+1) < len(value) {
		return false
	}
	traits |= dependsOnMark | surelyNumber
	if !allZeros(value[end+1:]) {
		traits |= fractional
	}
	if value[len(value)-1] == '0' {
		traits |= zeroEnding(len(value) - end - 1)
	}
	f := &p.numbers[point]
	f.add(traits, value, at)
	f.measure(whole, len(value)-end-1)
	return true
}

func booleanTraits(value []byte) trait {
	// Checking the length rules out non-ASCII letters that fold to these.
	if len(value) == 4 && bytes.EqualFold(value, []byte("true")) || len(value) == 5 && bytes.EqualFold(value, []byte("false")) {
		return parses
	}
	return failsToParse
}

// IsBoolean reports true and false, in any letter case.
func IsBoolean(value []byte) bool { return booleanTraits(value) == parses }

// Profiler observes one column of one file. It is not safe for concurrent use.
type Profiler struct {
	profile
	parser Parser
	// hasWritten says that a typed file had a text cell, which is parsed as the cells of a CSV file are.
	hasWritten bool
	// typedDate is the last date in canonical spelling.
	typedDate    [len(time.DateOnly)]byte
	hasTypedDate bool
}

// Profiler returns an empty profile of the named column.
func (s *Spec) Profiler(column string) Profiler { return Profiler{parser: s.parser(column)} }

// Observe takes a cell that is not null, of a file whose cells have no types.
func (p *Profiler) Observe(cell []byte, at *Position) {
	if !p.isText {
		p.observe(cell, &p.parser, at)
	}
}

// Values returns how many cells were not blank. In a file without types the count stops once the column is text.
func (p *Profiler) Values() int { return p.values }

// IsTyped reports whether the column has had values, and only numbers or dates.
func (p *Profiler) IsTyped() bool {
	fits := func(f *valueStats) bool { return f.traits&(parses|failsToParse) == parses }
	return fits(&p.numbers[point]) || fits(&p.numbers[comma]) || fits(&p.times) || fits(&p.canonical) && !p.hasWritten
}

// observeTyped is ObserveTyped without its fast paths.
func (p *Profiler) observeTyped(cell []byte, k tabular.Kind, at *Position) (isWritten bool) {
	s := &p.parser
	canonical := Parser{decimal: '.', digits: s.digits, scratch: s.scratch}
	number, asTime, boolean := failsToParse, failsToParse, failsToParse
	switch {
	case k == tabular.KindString && s.layout == nil && looksISO(cell):
		if asTime = canonical.dateTime(cell).traits; asTime&failsToParse != 0 {
			return p.observeText(cell, at)
		}
	case k == tabular.KindTime:
		asTime = canonical.dateTime(cell).traits
	case k == tabular.KindBoolean:
		boolean = parses
	// A declared format such as yyyyMMdd applies to numbers too.
	case k == tabular.KindText, k == tabular.KindString, s.layout != nil:
		return p.observeText(cell, at)
	default:
		n := canonical.typedNumber(cell, k)
		number, s.digits, s.scratch = n.traits, canonical.digits, canonical.scratch
		p.canonical.measure(n.whole(), n.scale())
	}
	if asTime&failsToParse == 0 && len(cell) == len(p.typedDate) && s.layout == nil && looksISO(cell) {
		p.typedDate, p.hasTypedDate = [len(time.DateOnly)]byte(cell), true
	}
	p.values++
	p.canonical.add(number, cell, at)
	p.times.add(asTime, cell, at)
	p.booleans.add(boolean, cell, at)
	return false
}

func (p *Profiler) observeText(cell []byte, at *Position) (isWritten bool) {
	before := p.values
	if p.observe(cell, &p.parser, at); p.values == before {
		return false
	}
	p.texts.add(literal, cell, at)
	p.hasWritten = true
	return true
}

func looksISO(cell []byte) bool {
	return len(cell) >= len(time.DateOnly) && cell[4] == '-' && cell[7] == '-' && DigitsEnd(cell, 0) == 4 && DigitsEnd(cell, 8) == len(time.DateOnly)
}

func (s *Parser) typedNumber(cell []byte, k tabular.Kind) number {
	if IsNotFinite(cell) {
		return number{traits: parses | surelyNumber | floating | notFinite}
	}
	n := s.number(cell, point)
	n.traits &^= codeLike
	switch k {
	case tabular.KindFloat:
		n.traits = n.traits&^notFloat | floating
	case tabular.KindDecimal:
		n.traits |= fixedPoint
	}
	return n
}

// IsNotFinite reports NaN and the infinities, in canonical spelling.
func IsNotFinite(value []byte) bool {
	return string(value) == "NaN" || string(value) == "+Inf" || string(value) == "-Inf"
}

// ObserveTyped takes a cell that has a kind and is not null. It reports whether the cell must be parsed as
// written, because it is not in canonical spelling.
func (p *Profiler) ObserveTyped(cell []byte, k tabular.Kind, at *Position) (isWritten bool) {
	switch {
	case k == tabular.KindText, k == tabular.KindString && !looksISO(cell):
		if !p.isText || !p.hasWritten || len(cell) == 0 || len(tabular.Trim(cell)) < len(cell) {
			return p.observeText(cell, at)
		}
		p.values++
		return true
	case (k == tabular.KindNumber || k == tabular.KindDecimal) && p.parser.layout == nil && p.canonical.hasSeenTheLike(cell, k),
		(k == tabular.KindString || k == tabular.KindTime) && p.hasTypedDate && string(cell) == string(p.typedDate[:]):
		p.values++
		return false
	default:
		return p.observeTyped(cell, k, at)
	}
}

// hasSeenTheLike is a fast path for a number such as 12 or 12.50 that has no trait and no size that is new.
func (f *valueStats) hasSeenTheLike(cell []byte, k tabular.Kind) bool {
	whole, places, needed := leadingDigits(cell), 0, parses
	if whole == 0 || whole > f.whole || len(cell) > floatDigits || cell[0] == '0' {
		return false
	}
	if k == tabular.KindDecimal {
		needed |= fixedPoint
	}
	if whole < len(cell) {
		if places = len(cell) - whole - 1; places == 0 || cell[whole] != '.' || DigitsEnd(cell, whole+1) < len(cell) {
			return false
		}
		if needed |= dependsOnMark | surelyNumber | fractional; cell[len(cell)-1] == '0' {
			needed |= zeroEnding(places)
		}
	}
	return needed&^f.traits == 0 && f.places&placesOf(places) != 0
}
