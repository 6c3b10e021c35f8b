package tabular

import "encoding/binary"

// Digits is eight bytes of text in one word, with each digit as its value. Working on all at once spares the loop over a
// number's characters, whose end the processor cannot foresee.
type Digits uint64

// LoadDigits takes the first eight bytes of text, which has at least that capacity.
func LoadDigits(text []byte) Digits {
	return Digits(binary.LittleEndian.Uint64(text[:8]) ^ 0x3030303030303030)
}

// Others has the high bit set of the first byte that is no digit, and maybe of later ones.
func (d Digits) Others() uint64 { return uint64((d+0x7676767676767676)|d) & 0x8080808080808080 }

// Number returns the value of eight digits.
func (d Digits) Number() int64 {
	d = (d*10 + d>>8) & 0x00ff00ff00ff00ff
	d = (d*100 + d>>16) & 0x0000ffff0000ffff
	return int64(uint32(d*10000 + d>>32))
}
