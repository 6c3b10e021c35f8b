package infer

import "daybook.dev/daybook/internal/data/tabular"

// ObserveTyped takes a cell that has a kind and is not null. It reports whether the cell must be parsed as
// written, because it is not in canonical spelling.
func (p *Profiler) ObserveTyped(cell []byte, k tabular.Kind, at *Position) (isWritten bool) {
	switch {
	case k == tabular.KindText && p.isText && p.hasWritten && len(cell) > 0 && len(tabular.Trim(cell)) == len(cell):
		p.values++
		return true
	case k == tabular.KindText:
		return p.observeText(cell, at)
	case (k == tabular.KindNumber || k == tabular.KindDecimal) && p.parser.layout == nil && p.canonical.hasSeenTheLike(cell, k):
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
