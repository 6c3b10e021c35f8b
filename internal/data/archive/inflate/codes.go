package inflate

import "math/bits"

const (
	longestCode = 15
	// Codes of up to tableBits are looked up at once. Longer ones are rare by their nature.
	tableBits = 11
	tableMask = 1<<tableBits - 1

	endSymbol                   = 256
	mostLiterals, mostDistances = 286, 30
)

// entry is what a code means. From the lowest, it has a byte for the bits that it takes with its extra ones, a byte for
// those of the code alone, 16 bits for its base value, 16 for the mask of its extra bits, and its kind. It is 0 for no code.
type entry uint64

const (
	isLiteral entry = 1 << (48 + iota)
	isMatch
	isEnd
)

func (e entry) bits() uint32 { return uint32(uint8(e)) }
func (e entry) base() int    { return int(uint16(e >> 16)) }

// value returns the literal, length or distance of the code at the start of word.
func (e entry) value(word uint64) int { return e.base() + int(uint16(word>>(e>>8&63))&uint16(e>>32)) }

func newEntry(kind entry, base, extra int) entry {
	return kind | entry(1<<extra-1)<<32 | entry(base)<<16 | entry(extra)
}

// literalEntry and distanceEntry return a symbol's entry, without the length of its code.
func literalEntry(symbol int) entry {
	switch n := symbol - endSymbol - 1; {
	case symbol < endSymbol:
		return newEntry(isLiteral, symbol, 0)
	case symbol == endSymbol:
		return isEnd
	case symbol >= mostLiterals:
		return 0
	case symbol == mostLiterals-1:
		return newEntry(isMatch, longestMatch, 0)
	case n < 4:
		return newEntry(isMatch, 3+n, 0)
	default:
		return newEntry(isMatch, 3+(4+n%4)<<(n/4-1), n/4-1)
	}
}

func distanceEntry(symbol int) entry {
	switch {
	case symbol >= mostDistances:
		return 0
	case symbol < 2:
		return newEntry(isMatch, 1+symbol, 0)
	default:
		return newEntry(isMatch, 1+(2+symbol%2)<<(symbol/2-1), symbol/2-1)
	}
}

// huffman is a canonical Huffman code.
type huffman struct {
	table [1 << tableBits]entry
	// sorted holds the entries in the order of their codes, and counts how many have each length.
	sorted [mostLiterals + 2]entry
	counts [longestCode + 1]int
}

// build takes the length of each symbol's code, and reports whether they make a code. Only one of no symbol, or of one
// with one bit, may leave patterns unused.
func (h *huffman) build(lengths []uint8, entryOf func(symbol int) entry) bool {
	clear(h.counts[:])
	for _, length := range lengths {
		h.counts[length]++
	}
	var starts [longestCode + 2]int
	unused := 1
	for length := 1; length <= longestCode; length++ {
		starts[length+1], unused = starts[length]+h.counts[length], 2*unused-h.counts[length]
	}
	if used := starts[longestCode+1]; unused != 0 && (used > 1 || used != h.counts[1]) {
		return false
	}
	for symbol, length := range lengths {
		if length > 0 {
			h.sorted[starts[length]] = entryOf(symbol) + entry(length)<<8 + entry(length)
			starts[length]++
		}
	}
	// The table doubles with each length, since a shorter code stands for all patterns that start with it.
	h.table[0] = 0
	code, rest := 0, h.sorted[:]
	for length := 1; length <= tableBits; length++ {
		copy(h.table[1<<(length-1):], h.table[:1<<(length-1)])
		for _, e := range rest[:h.counts[length]] {
			h.table[bits.Reverse16(uint16(code))>>(16-length)] = e
			code++
		}
		code, rest = 2*code, rest[h.counts[length]:]
	}
	return true
}

// read takes a code and its extra bits.
func (h *huffman) read(in *input) (_ entry, value int) {
	word := in.peek()
	e := h.table[word&tableMask]
	// code counts from the first code of its length, and passed is how many are shorter.
	for length, code, passed := 1, 0, 0; e == 0 && length <= longestCode; length++ {
		if code = 2*code + int(word>>(length-1)&1); code < h.counts[length] {
			e = h.sorted[passed+code]
		}
		code, passed = code-h.counts[length], passed+h.counts[length]
	}
	in.bit += int(e.bits())
	return e, e.value(word)
}

// codes are those of one block.
type codes struct {
	literals, distances huffman
	areFixed            bool
}

func (c *codes) useFixed() {
	if c.areFixed {
		return
	}
	var lengths [mostLiterals + 2 + mostDistances + 2]uint8
	symbol := 0
	for _, run := range []struct {
		end    int
		length uint8
	}{{144, 8}, {256, 9}, {280, 7}, {288, 8}, {len(lengths), 5}} {
		for ; symbol < run.end; symbol++ {
			lengths[symbol] = run.length
		}
	}
	c.areFixed = c.literals.build(lengths[:mostLiterals+2], literalEntry) && c.distances.build(lengths[mostLiterals+2:], distanceEntry)
}

// lengthEntry is for the code in which a header gives the lengths. Its last symbols repeat a length, or a zero.
func lengthEntry(symbol int) entry {
	switch symbol {
	case 16:
		return newEntry(isMatch, 3, 2)
	case 17:
		return newEntry(isEnd, 3, 3)
	case 18:
		return newEntry(isEnd, 11, 7)
	default:
		return newEntry(isLiteral, symbol, 0)
	}
}

// readCodes takes the header of a block that has its own codes, and reports whether it is valid.
func (c *codes) readCodes(in *input) bool {
	c.areFixed = false
	literals, distances, given := endSymbol+1+in.take(5), 1+in.take(5), 4+in.take(4)
	order := [...]int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
	var ofLengths [len(order)]uint8
	for _, symbol := range order[:given] {
		ofLengths[symbol] = uint8(in.take(3))
	}
	lengthCode := &c.distances // It is not needed once the distances are known.
	if literals > mostLiterals || distances > mostDistances || !lengthCode.build(ofLengths[:], lengthEntry) {
		return false
	}
	lengths := make([]uint8, 0, mostLiterals+mostDistances)
	for len(lengths) < literals+distances {
		switch e, value := lengthCode.read(in); {
		case e&isLiteral != 0:
			lengths = append(lengths, uint8(value))
		case e&isEnd != 0:
			lengths = append(lengths, make([]uint8, value)...)
		case e&isMatch != 0 && len(lengths) > 0:
			for range value {
				lengths = append(lengths, lengths[len(lengths)-1])
			}
		default:
			return false
		}
	}
	return len(lengths) == literals+distances && c.literals.build(lengths[:literals], literalEntry) && c.distances.build(lengths[literals:], distanceEntry)
}
